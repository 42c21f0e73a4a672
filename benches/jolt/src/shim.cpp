// The calls that main.rs makes. Shapes and the world are never freed.

#include <Jolt/Jolt.h>

#include <Jolt/Core/JobSystemSingleThreaded.h>
#include <Jolt/Core/JobSystemThreadPool.h>
#include <Jolt/Core/TempAllocator.h>
#include <Jolt/Physics/Collision/BroadPhase/BroadPhaseLayerInterfaceTable.h>
#include <Jolt/Physics/Collision/BroadPhase/ObjectVsBroadPhaseLayerFilterTable.h>
#include <Jolt/Physics/Collision/GroupFilter.h>
#include <Jolt/Physics/Collision/ObjectLayerPairFilterTable.h>
#include <Jolt/Physics/PhysicsSystem.h>

#include <algorithm>
#include <cmath>
#include <vector>

namespace bench {

using namespace JPH;

constexpr ObjectLayer kStatic = 0, kMoving = 1;
constexpr uint kLayers = 2;
// Room for each body.
constexpr uint kPairsPerBody = 32, kContactsPerBody = 12, kScratchBytesPerBody = 24 << 10;
constexpr uint kLeastScratchBytes = 32 << 20;

struct Pose {
    float position[3], rotation[4];
};

struct BodySpec {
    Pose pose;
    float velocity[3], angular_velocity[3];
    float friction, restitution, linear_damping, angular_damping, gravity_scale;
    // 0 is static, 1 kinematic and 2 dynamic.
    uint32_t motion_type;
    bool bullet, can_sleep, jointed;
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

struct World {
    BroadPhaseLayerInterfaceTable trees{kLayers, kLayers};
    ObjectLayerPairFilterTable pairs{kLayers};
    Ref<Partners> partners = new Partners;
    PhysicsSystem system;
    TempAllocator *scratch;
    JobSystem *jobs;
    std::vector<Body *> bodies;
};

const Shape *keep(const ShapeSettings &settings) {
    const ShapeSettings::ShapeResult result = settings.Create();
    if (result.HasError()) {
        std::fprintf(stderr, "Jolt refused a shape: %s\n", result.GetError().c_str());
        std::exit(2);
    }
    result.Get()->AddRef();
    return result.Get();
}

const Shape *solid(ConvexShapeSettings &&settings, float density) {
    settings.SetDensity(density);
    return keep(settings);
}

float rounding(float smallest_half_extent) { return std::min(cDefaultConvexRadius, 0.5f * smallest_half_extent); }

extern "C" {

World *jolt_world(uint32_t bodies, uint32_t threads, const float *gravity) {
    RegisterDefaultAllocator();
    Factory::sInstance = new Factory;
    RegisterTypes();

    auto *world = new World;
    world->trees.MapObjectToBroadPhaseLayer(kStatic, BroadPhaseLayer(kStatic));
    world->trees.MapObjectToBroadPhaseLayer(kMoving, BroadPhaseLayer(kMoving));
    world->pairs.EnableCollision(kStatic, kMoving);
    world->pairs.EnableCollision(kMoving, kMoving);
    auto *filter = new ObjectVsBroadPhaseLayerFilterTable(world->trees, kLayers, world->pairs, kLayers);
    world->system.Init(bodies, 0, kPairsPerBody * bodies, kContactsPerBody * bodies, world->trees, *filter, world->pairs);
    world->system.SetGravity(vector(gravity));
    world->scratch = new TempAllocatorImpl(kLeastScratchBytes + kScratchBytesPerBody * bodies);
    if (threads == 1) {
        world->jobs = new JobSystemSingleThreaded(cMaxPhysicsJobs);
    } else {
        world->jobs = new JobSystemThreadPool(cMaxPhysicsJobs, cMaxPhysicsBarriers, threads - 1);
    }
    world->partners->of_body.resize(bodies);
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
    settings.mMotionQuality = spec->bullet ? EMotionQuality::LinearCast : EMotionQuality::Discrete;
    settings.mAllowSleeping = spec->can_sleep;
    settings.mCollisionGroup = CollisionGroup(spec->jointed ? world->partners : nullptr, world->bodies.size(), 0);
    BodyInterface &bodies = world->system.GetBodyInterfaceNoLock();
    world->bodies.push_back(bodies.CreateBody(settings));
    bodies.AddBody(world->bodies.back()->GetID(), EActivation::Activate);
}

// A ball joint has no axis, and a free hinge no limits.
void jolt_add_joint(World *world, uint32_t a, uint32_t b, const float *anchor, const float *axis, const float *limits,
                    bool collide) {
    Body &first = *world->bodies[a], &second = *world->bodies[b];
    if (axis == nullptr) {
        PointConstraintSettings ball;
        ball.mPoint1 = ball.mPoint2 = vector(anchor);
        world->system.AddConstraint(ball.Create(first, second));
    } else {
        HingeConstraintSettings hinge;
        hinge.mPoint1 = hinge.mPoint2 = vector(anchor);
        hinge.mHingeAxis1 = hinge.mHingeAxis2 = vector(axis).Normalized();
        hinge.mNormalAxis1 = hinge.mNormalAxis2 = hinge.mHingeAxis1.GetNormalizedPerpendicular();
        if (limits != nullptr) {
            hinge.mLimitsMin = limits[0];
            hinge.mLimitsMax = limits[1];
        }
        world->system.AddConstraint(hinge.Create(first, second));
    }
    if (!collide) {
        world->partners->of_body[a].push_back(b);
        world->partners->of_body[b].push_back(a);
    }
}

void jolt_optimise(World *world) { world->system.OptimizeBroadPhase(); }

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
        if (body->IsDynamic()) {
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
