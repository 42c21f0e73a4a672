// The calls that main.rs makes. Shapes and the world are never freed.

#include <Jolt/Jolt.h>

#include <Jolt/Core/JobSystemSingleThreaded.h>
#include <Jolt/Core/JobSystemThreadPool.h>
#include <Jolt/Core/TempAllocator.h>
#include <Jolt/Physics/Collision/BroadPhase/BroadPhaseLayerInterfaceTable.h>
#include <Jolt/Physics/Collision/BroadPhase/ObjectVsBroadPhaseLayerFilterTable.h>
#include <Jolt/Physics/Collision/CollisionCollectorImpl.h>
#include <Jolt/Physics/Collision/GroupFilter.h>
#include <Jolt/Physics/Collision/ObjectLayerPairFilterTable.h>
#include <Jolt/Physics/PhysicsSystem.h>
#include <Jolt/Physics/SoftBody/SoftBodyCreationSettings.h>
#include <Jolt/Physics/SoftBody/SoftBodyMotionProperties.h>
#include <Jolt/Physics/Vehicle/VehicleCollisionTester.h>
#include <Jolt/Physics/Vehicle/WheeledVehicleController.h>

#include <algorithm>
#include <cmath>
#include <vector>

namespace bench {

using namespace JPH;

constexpr ObjectLayer kStatic = 0, kMoving = 1;
constexpr uint kLayers = 2;
// Room for each part of a moving body.
constexpr uint kPairsPerPart = 32, kContactsPerPart = 12, kScratchBytesPerPart = 24 << 10;
constexpr uint kLeastParts = 1024, kLeastScratchBytes = 32 << 20;
constexpr uint32_t kTheWorld = UINT32_MAX;

struct Pose {
    float position[3], rotation[4];
};

struct BodySpec {
    Pose pose;
    float velocity[3], angular_velocity[3];
    float friction, restitution, linear_damping, angular_damping, gravity_scale, mass;
    // 0 is static, 1 kinematic and 2 dynamic.
    uint32_t motion_type;
    bool bullet, can_sleep, jointed;
};

enum class JointKind : uint32_t { Ball, Hinge, Slider, Fixed };

struct Motor {
    float speed, max_force;
};

struct JointSpec {
    JointKind kind;
    uint32_t a, b;
    float anchor[3], axis[3];
    // Either may be null.
    const float *limits;
    const Motor *motor;
    bool collide;
};

struct WheelSpec {
    float position[3], radius, width, travel, stiffness, damping;
};

struct SoftSpec {
    const float (*points)[3];
    const uint32_t (*triangles)[3], (*edges)[2], (*tetrahedra)[4];
    uint32_t point_count, triangle_count, edge_count, tetrahedron_count;
    // The gas is a pressure times a volume.
    float mass, gas, friction;
    bool can_sleep;
};

struct BodyMotion {
    Pose pose;
    float velocity[3], angular_velocity[3];
    bool asleep;
};

Vec3 vector(const float *v) { return Vec3(v[0], v[1], v[2]); }
Quat quaternion(const float *q) { return Quat(q[0], q[1], q[2], q[3]).Normalized(); }
void store(Vec3Arg v, float *to) { v.StoreFloat3(reinterpret_cast<Float3 *>(to)); }

// Keeps joined bodies from colliding. A body's group is its index.
struct Partners final : GroupFilter {
    std::vector<std::vector<uint32_t>> of_body;

    bool CanCollide(const CollisionGroup &a, const CollisionGroup &b) const override {
        const auto &partners = of_body[a.GetGroupID()];
        return std::find(partners.begin(), partners.end(), b.GetGroupID()) == partners.end();
    }
};

struct Link {
    // Null once it is removed.
    Constraint *constraint;
    uint32_t a, b;
    bool keeps_apart;
};

struct World {
    BroadPhaseLayerInterfaceTable trees{kLayers, kLayers};
    ObjectLayerPairFilterTable pairs{kLayers};
    Ref<Partners> partners = new Partners;
    PhysicsSystem system;
    TempAllocator *scratch;
    JobSystem *jobs;
    // Null once they are removed.
    std::vector<Body *> bodies;
    std::vector<Body *> soft_bodies;
    std::vector<Link> links;
    std::vector<std::vector<uint32_t>> links_of_body;
};

const Shape *keep(const ShapeSettings &settings) {
    const ShapeSettings::ShapeResult result = settings.Create();
    if (result.HasError()) {
        return nullptr;
    }
    result.Get()->AddRef();
    return result.Get();
}

const Shape *solid(ConvexShapeSettings &&settings, float density) {
    settings.SetDensity(density);
    return keep(settings);
}

float rounding(float smallest_half_extent) { return std::min(cDefaultConvexRadius, 0.5f * smallest_half_extent); }

Constraint *constraint(const JointSpec &spec, Body &first, Body &second) {
    const Vec3 anchor = vector(spec.anchor), axis = vector(spec.axis).Normalized();
    // What hinges and sliders share.
    const auto axial = [&](auto &settings) {
        settings.mPoint1 = settings.mPoint2 = anchor;
        settings.mNormalAxis1 = settings.mNormalAxis2 = axis.GetNormalizedPerpendicular();
        if (spec.limits != nullptr) {
            settings.mLimitsMin = spec.limits[0];
            settings.mLimitsMax = spec.limits[1];
        }
        if (spec.motor != nullptr) {
            settings.mMotorSettings.SetForceLimit(spec.motor->max_force);
            settings.mMotorSettings.SetTorqueLimit(spec.motor->max_force);
        }
        return settings.Create(first, second);
    };
    switch (spec.kind) {
    case JointKind::Ball: {
        PointConstraintSettings ball;
        ball.mPoint1 = ball.mPoint2 = anchor;
        return ball.Create(first, second);
    }
    case JointKind::Hinge: {
        HingeConstraintSettings settings;
        settings.mHingeAxis1 = settings.mHingeAxis2 = axis;
        auto *hinge = static_cast<HingeConstraint *>(axial(settings));
        if (spec.motor != nullptr) {
            hinge->SetMotorState(EMotorState::Velocity);
            hinge->SetTargetAngularVelocity(spec.motor->speed);
        }
        return hinge;
    }
    case JointKind::Slider: {
        SliderConstraintSettings settings;
        settings.mSliderAxis1 = settings.mSliderAxis2 = axis;
        auto *slider = static_cast<SliderConstraint *>(axial(settings));
        if (spec.motor != nullptr) {
            slider->SetMotorState(EMotorState::Velocity);
            slider->SetTargetVelocity(spec.motor->speed);
        }
        return slider;
    }
    default: {
        FixedConstraintSettings weld;
        weld.mPoint1 = weld.mPoint2 = anchor;
        return weld.Create(first, second);
    }
    }
}

extern "C" {

World *jolt_world(uint32_t bodies, uint32_t moving_parts, uint32_t threads, const float *gravity) {
    RegisterDefaultAllocator();
    Factory::sInstance = new Factory;
    RegisterTypes();

    auto *world = new World;
    world->trees.MapObjectToBroadPhaseLayer(kStatic, BroadPhaseLayer(kStatic));
    world->trees.MapObjectToBroadPhaseLayer(kMoving, BroadPhaseLayer(kMoving));
    world->pairs.EnableCollision(kStatic, kMoving);
    world->pairs.EnableCollision(kMoving, kMoving);
    auto *filter = new ObjectVsBroadPhaseLayerFilterTable(world->trees, kLayers, world->pairs, kLayers);
    const uint parts = std::max(moving_parts, kLeastParts);
    world->system.Init(bodies, 0, kPairsPerPart * parts, kContactsPerPart * parts, world->trees, *filter, world->pairs);
    world->system.SetGravity(vector(gravity));
    world->scratch = new TempAllocatorImpl(kLeastScratchBytes + kScratchBytesPerPart * parts);
    if (threads == 1) {
        world->jobs = new JobSystemSingleThreaded(cMaxPhysicsJobs);
    } else {
        world->jobs = new JobSystemThreadPool(cMaxPhysicsJobs, cMaxPhysicsBarriers, threads - 1);
    }
    world->partners->of_body.resize(bodies);
    world->links_of_body.resize(bodies);
    return world;
}

const Shape *jolt_sphere(float radius, float density) { return solid(SphereShapeSettings(radius), density); }

const Shape *jolt_box(const float *half, float density) {
    return solid(BoxShapeSettings(vector(half), rounding(vector(half).ReduceMin())), density);
}

const Shape *jolt_capsule(float radius, float half_height, float density) {
    return solid(CapsuleShapeSettings(half_height, radius), density);
}

const Shape *jolt_cylinder(float radius, float half_height, float density) {
    return solid(CylinderShapeSettings(half_height, radius, rounding(std::min(radius, half_height))), density);
}

const Shape *jolt_hull(const Float3 *points, uint32_t count, float density) {
    Array<Vec3> corners;
    std::transform(points, points + count, std::back_inserter(corners), [](const Float3 &p) { return Vec3(p); });
    return solid(ConvexHullShapeSettings(corners), density);
}

const Shape *jolt_mesh(const Float3 *vertices, uint32_t vertex_count, const uint32_t *indices, uint32_t triangles) {
    IndexedTriangleList list;
    for (const uint32_t *corner = indices; corner < indices + 3 * triangles; corner += 3) {
        list.emplace_back(corner[0], corner[1], corner[2]);
    }
    return keep(MeshShapeSettings(VertexList(vertices, vertices + vertex_count), std::move(list)));
}

// Jolt's heightfields are square, with a side that its block size divides. The padding collides with nothing.
const Shape *jolt_heightfield(const float *heights, uint32_t columns, uint32_t rows, const float *size) {
    const uint32_t side = AlignUp(std::max(columns, rows), 4);
    std::vector<float> padded(side * side, HeightFieldShapeConstants::cNoCollisionValue);
    for (uint32_t row = 0; row < rows; ++row) {
        std::copy_n(heights + row * columns, columns, padded.begin() + row * side);
    }
    const Vec3 corner(-0.5f * size[0], 0, -0.5f * size[1]), cell(size[0] / (columns - 1), 1, size[1] / (rows - 1));
    return keep(HeightFieldShapeSettings(padded.data(), corner, cell, side));
}

const Shape *jolt_compound(const Shape *const *shapes, const Pose *poses, uint32_t count) {
    StaticCompoundShapeSettings settings;
    for (uint32_t child = 0; child < count; ++child) {
        settings.AddShape(vector(poses[child].position), quaternion(poses[child].rotation), shapes[child]);
    }
    return keep(settings);
}

void jolt_add_body(World *world, const Shape *shape, const BodySpec *spec) {
    const auto type = static_cast<EMotionType>(spec->motion_type);
    const ObjectLayer layer = type == EMotionType::Static ? kStatic : kMoving;
    BodyCreationSettings settings(shape, vector(spec->pose.position), quaternion(spec->pose.rotation), type, layer);
    settings.mLinearVelocity = vector(spec->velocity);
    settings.mAngularVelocity = vector(spec->angular_velocity);
    settings.mFriction = spec->friction;
    settings.mRestitution = spec->restitution;
    settings.mLinearDamping = spec->linear_damping;
    settings.mAngularDamping = spec->angular_damping;
    settings.mGravityFactor = spec->gravity_scale;
    if (spec->mass > 0) {
        settings.mOverrideMassProperties = EOverrideMassProperties::CalculateInertia;
        settings.mMassPropertiesOverride.mMass = spec->mass;
    }
    settings.mMotionQuality = spec->bullet ? EMotionQuality::LinearCast : EMotionQuality::Discrete;
    settings.mAllowSleeping = spec->can_sleep;
    settings.mCollisionGroup = CollisionGroup(spec->jointed ? world->partners : nullptr, world->bodies.size(), 0);
    BodyInterface &bodies = world->system.GetBodyInterfaceNoLock();
    world->bodies.push_back(bodies.CreateBody(settings));
    bodies.AddBody(world->bodies.back()->GetID(), EActivation::Activate);
}

void jolt_add_joint(World *world, const JointSpec *spec) {
    const uint32_t a = spec->a, b = spec->b;
    Body &first = a == kTheWorld ? Body::sFixedToWorld : *world->bodies[a];
    const Link link{constraint(*spec, first, *world->bodies[b]), a, b, !spec->collide && a != kTheWorld};
    world->system.AddConstraint(link.constraint);
    for (const uint32_t body : {a, b}) {
        if (body != kTheWorld) {
            world->links_of_body[body].push_back(world->links.size());
        }
    }
    world->links.push_back(link);
    if (link.keeps_apart) {
        world->partners->of_body[a].push_back(b);
        world->partners->of_body[b].push_back(a);
    }
}

// Its wheels are rays, which is the fastest of Jolt's three ways.
void jolt_add_car(World *world, uint32_t body, const WheelSpec *wheels, float max_steer, float throttle, float steer) {
    VehicleConstraintSettings settings;
    auto *engine = new WheeledVehicleControllerSettings;
    settings.mController = engine;
    for (int index = 0; index < 4; ++index) {
        const WheelSpec &spec = wheels[index];
        auto *wheel = new WheelSettingsWV;
        wheel->mPosition = vector(spec.position) + Vec3(0, spec.travel, 0);
        wheel->mRadius = spec.radius;
        wheel->mWidth = spec.width;
        wheel->mSuspensionMinLength = 0;
        wheel->mSuspensionMaxLength = spec.travel;
        wheel->mSuspensionSpring = SpringSettings(ESpringMode::StiffnessAndDamping, spec.stiffness, spec.damping);
        wheel->mMaxSteerAngle = index < 2 ? max_steer : 0;
        settings.mWheels.push_back(wheel);
    }
    for (const int left : {0, 2}) {
        VehicleDifferentialSettings axle;
        axle.mLeftWheel = left;
        axle.mRightWheel = left + 1;
        axle.mEngineTorqueRatio = 0.5f;
        engine->mDifferentials.push_back(axle);
    }
    auto *car = new VehicleConstraint(*world->bodies[body], settings);
    car->SetVehicleCollisionTester(new VehicleCollisionTesterRay(kMoving));
    // Its right is the scene's -X.
    static_cast<WheeledVehicleController *>(car->GetController())->SetDriverInput(throttle, -steer, 0, 0);
    world->system.AddConstraint(car);
    world->system.AddStepListener(car);
}

void jolt_remove_joint(World *world, uint32_t joint) {
    Link &link = world->links[joint];
    if (link.constraint == nullptr) {
        return;
    }
    world->system.GetBodyInterfaceNoLock().ActivateConstraint(static_cast<TwoBodyConstraint *>(link.constraint));
    world->system.RemoveConstraint(link.constraint);
    link.constraint = nullptr;
    if (link.keeps_apart) {
        auto &of_a = world->partners->of_body[link.a], &of_b = world->partners->of_body[link.b];
        of_a.erase(std::find(of_a.begin(), of_a.end(), link.b));
        of_b.erase(std::find(of_b.begin(), of_b.end(), link.a));
    }
}

void jolt_remove_body(World *world, uint32_t index) {
    for (const uint32_t joint : world->links_of_body[index]) {
        jolt_remove_joint(world, joint);
    }
    BodyInterface &bodies = world->system.GetBodyInterfaceNoLock();
    const BodyID id = world->bodies[index]->GetID();
    // Jolt leaves it to the game to wake what lay on a body.
    AABox around = world->bodies[index]->GetWorldSpaceBounds();
    around.ExpandBy(Vec3::sReplicate(world->system.GetPhysicsSettings().mSpeculativeContactDistance));
    bodies.RemoveBody(id);
    bodies.DestroyBody(id);
    bodies.ActivateBodiesInAABox(around, SpecifiedBroadPhaseLayerFilter(BroadPhaseLayer(kMoving)), {});
    world->bodies[index] = nullptr;
}

void jolt_optimise(World *world) { world->system.OptimizeBroadPhase(); }

// Its edges and volumes are as stiff as the default iterations make them.
void jolt_add_soft_body(World *world, const SoftSpec *spec) {
    Ref<SoftBodySharedSettings> shared = new SoftBodySharedSettings;
    for (uint32_t index = 0; index < spec->point_count; ++index) {
        const float *point = spec->points[index];
        shared->mVertices.emplace_back(Float3(point[0], point[1], point[2]), Float3(0, 0, 0), spec->point_count / spec->mass);
    }
    std::for_each_n(spec->triangles, spec->triangle_count, [&](auto &it) { shared->AddFace({it[0], it[1], it[2]}); });
    std::for_each_n(spec->edges, spec->edge_count, [&](auto &it) { shared->mEdgeConstraints.emplace_back(it[0], it[1]); });
    std::for_each_n(spec->tetrahedra, spec->tetrahedron_count,
                    [&](auto &it) { shared->mVolumeConstraints.emplace_back(it[0], it[1], it[2], it[3]); });
    shared->CalculateEdgeLengths();
    shared->CalculateVolumeConstraintVolumes();
    shared->Optimize();
    SoftBodyCreationSettings settings(shared, RVec3::sZero(), Quat::sIdentity(), kMoving);
    settings.mPressure = spec->gas;
    settings.mFriction = spec->friction;
    settings.mLinearDamping = 0;
    settings.mAllowSleeping = spec->can_sleep;
    BodyInterface &bodies = world->system.GetBodyInterfaceNoLock();
    world->soft_bodies.push_back(bodies.CreateSoftBody(settings));
    bodies.AddBody(world->soft_bodies.back()->GetID(), EActivation::Activate);
}

void jolt_soft_points(World *world, uint32_t index, float (*points)[3]) {
    const Body &body = *world->soft_bodies[index];
    for (const auto &vertex : static_cast<const SoftBodyMotionProperties *>(body.GetMotionProperties())->GetVertices()) {
        store(body.GetCenterOfMassTransform() * vertex.mPosition, *points++);
    }
}

// False if Jolt ran out of room and dropped contacts.
bool jolt_step(World *world, float seconds) {
    return world->system.Update(seconds, 1, world->scratch, world->jobs) == EPhysicsUpdateError::None;
}

void jolt_set_position(World *world, uint32_t body, const float *position) {
    world->system.GetBodyInterfaceNoLock().SetPosition(world->bodies[body]->GetID(), vector(position), EActivation::Activate);
}

void jolt_set_velocity(World *world, uint32_t body, const float *velocity) {
    world->system.GetBodyInterfaceNoLock().SetLinearVelocity(world->bodies[body]->GetID(), vector(velocity));
}

void jolt_forbid_sleep(World *world) {
    for (Body *body : world->bodies) {
        if (body != nullptr && body->IsDynamic()) {
            body->SetAllowSleeping(false);
            world->system.GetBodyInterfaceNoLock().ActivateBody(body->GetID());
        }
    }
}

// The other engines give the hit's normal too, so this works it out.
bool jolt_cast(const World *world, const float *origin, const float *reach, float *normal) {
    const RRayCast ray(vector(origin), vector(reach));
    RayCastResult hit;
    if (!world->system.GetNarrowPhaseQueryNoLock().CastRay(ray, hit)) {
        return false;
    }
    const Body *body = world->bodies[hit.mBodyID.GetIndex()];
    store(body->GetWorldSpaceSurfaceNormal(hit.mSubShapeID2, ray.GetPointOnRay(hit.mFraction)), normal);
    return true;
}

bool jolt_cast_shape(const World *world, const Shape *shape, const float *origin, const float *reach) {
    const RShapeCast cast(shape, Vec3::sReplicate(1), RMat44::sTranslation(vector(origin)), vector(reach));
    ShapeCastSettings settings;
    settings.mBackFaceModeTriangles = EBackFaceMode::CollideWithBackFaces;
    settings.mUseShrunkenShapeAndConvexRadius = true;
    ClosestHitCollisionCollector<CastShapeCollector> first;
    world->system.GetNarrowPhaseQueryNoLock().CastShape(cast, settings, vector(origin), first);
    return first.HadHit();
}

// Jolt reports each triangle, so this stops at the first hit of all, which is the least that it can do.
bool jolt_overlap(const World *world, const Shape *shape, const float *origin) {
    CollideShapeSettings settings;
    settings.mBackFaceMode = EBackFaceMode::CollideWithBackFaces;
    AnyHitCollisionCollector<CollideShapeCollector> any;
    const RMat44 place = RMat44::sTranslation(vector(origin));
    world->system.GetNarrowPhaseQueryNoLock().CollideShape(shape, Vec3::sReplicate(1), place, settings, vector(origin), any);
    return any.HadHit();
}

BodyMotion jolt_motion(const World *world, uint32_t index) {
    const Body &body = *world->bodies[index];
    BodyMotion motion;
    store(body.GetPosition(), motion.pose.position);
    body.GetRotation().GetXYZW().StoreFloat4(reinterpret_cast<Float4 *>(motion.pose.rotation));
    store(body.GetLinearVelocity(), motion.velocity);
    store(body.GetAngularVelocity(), motion.angular_velocity);
    motion.asleep = !body.IsActive();
    return motion;
}
}

}  // namespace bench
