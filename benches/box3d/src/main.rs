//! Box3D at its default settings and four sub-steps, through its C interface.
//!
//! Every `unsafe` block here is a call into that interface. It copies definitions during the call, the world, hulls
//! and meshes are never freed, and a checked scene names nothing after removing it, so each id and pointer is good.

mod query;

use std::ptr::null_mut;

use boxddd_sys::ffi::*;
use glam::{Quat, Vec3};
use sinew_bench_common::scene::{self, Change, JointKind, Kind, Scene, Shape};
use sinew_bench_common::{Engine, Motion, Query, Refusal};

const SUB_STEPS: i32 = 4;
/// Box3D would simplify a hull with more.
const MAX_HULL_CORNERS: usize = 128;

struct Box3d {
    world: b3WorldId,
    bodies: Vec<b3BodyId>,
    joints: Vec<b3JointId>,
    step_seconds: f32,
    threads: usize,
}

fn vector(value: impl Into<[f32; 3]>) -> b3Vec3 {
    let [x, y, z] = value.into();
    b3Vec3 { x, y, z }
}

fn array(value: b3Vec3) -> [f32; 3] {
    [value.x, value.y, value.z]
}

fn quaternion(value: Quat) -> b3Quat {
    b3Quat { v: vector(value.xyz()), s: value.w }
}

fn add_shape(body: b3BodyId, def: &b3ShapeDef, shape: &Shape, position: Vec3, rotation: Quat) -> Result<(), Refusal> {
    let place = |point: Vec3| vector(position + rotation * point);
    let corners: Vec<Vec3> = match *shape {
        Shape::Sphere { radius } => {
            unsafe { b3CreateSphereShape(body, def, &b3Sphere { center: vector(position), radius }) };
            return Ok(());
        }
        Shape::Capsule { radius, half_height } => {
            let [center1, center2] = [-half_height, half_height].map(|y| place(Vec3::Y * y));
            unsafe { b3CreateCapsuleShape(body, def, &b3Capsule { center1, center2, radius }) };
            return Ok(());
        }
        Shape::Mesh { ref vertices, ref triangles } => {
            return add_mesh(body, def, vertices.iter().map(|&vertex| place(vertex.into())).collect(), triangles);
        }
        Shape::Heightfield { ref heights, size } => return add_heightfield(body, def, heights, size),
        Shape::Compound { ref children } => {
            for child in children {
                let turn = rotation * Quat::from_array(child.rotation);
                add_shape(body, def, &child.shape, position + rotation * Vec3::from(child.position), turn)?;
            }
            return Ok(());
        }
        Shape::Box { half_extents: [x, y, z] } => {
            let frame = b3Transform { p: vector(position), q: quaternion(rotation) };
            let hull = unsafe { b3MakeTransformedBoxHull(x, y, z, frame) };
            unsafe { b3CreateHullShape(body, def, (&raw const hull).cast()) };
            return Ok(());
        }
        Shape::Cylinder { .. } | Shape::Cone { .. } => return Err("it has no cylinders or cones".into()),
        Shape::Hull { ref points } => points.iter().copied().map(Vec3::from).collect(),
    };
    let corners: Vec<b3Vec3> = corners.into_iter().map(place).collect();
    let hull = unsafe { b3CreateHull(corners.as_ptr(), corners.len() as i32, corners.len() as i32) };
    if hull.is_null() || corners.len() > MAX_HULL_CORNERS {
        return Err(format!("it cannot make a hull of these {} points", corners.len()).into());
    }
    unsafe { b3CreateHullShape(body, def, hull) };
    Ok(())
}

fn add_mesh(
    body: b3BodyId,
    def: &b3ShapeDef,
    mut vertices: Vec<b3Vec3>,
    triangles: &[[u32; 3]],
) -> Result<(), Refusal> {
    let mut indices: Vec<i32> = triangles.as_flattened().iter().map(|&index| index as i32).collect();
    let mesh = b3MeshDef {
        vertices: vertices.as_mut_ptr(),
        indices: indices.as_mut_ptr(),
        materialIndices: null_mut(),
        weldTolerance: 1e-4,
        vertexCount: vertices.len() as i32,
        triangleCount: triangles.len() as i32,
        weldVertices: true,
        useMedianSplit: false,
        identifyEdges: true,
    };
    let mesh = unsafe { b3CreateMesh(&mesh, null_mut(), 0) };
    if mesh.is_null() {
        return Err("it cannot make this mesh".into());
    }
    unsafe { b3CreateMeshShape(body, def, mesh, vector(Vec3::ONE)) };
    Ok(())
}

/// Box3D's heightfields start at a corner, so this one moves its body, which must be unrotated and static.
fn add_heightfield(body: b3BodyId, def: &b3ShapeDef, rows: &[Vec<f32>], [x, z]: [f32; 2]) -> Result<(), Refusal> {
    let frame = unsafe { b3Body_GetTransform(body) };
    if array(frame.q.v) != [0.0; 3] || unsafe { b3Body_GetType(body) } != b3BodyType_b3_staticBody {
        return Err("its adapter has no turned or moving heightfields".into());
    }
    let mut heights = rows.concat();
    let field = b3HeightFieldDef {
        globalMinimumHeight: heights.iter().copied().fold(f32::INFINITY, f32::min),
        globalMaximumHeight: heights.iter().copied().fold(f32::NEG_INFINITY, f32::max),
        heights: heights.as_mut_ptr(),
        materialIndices: null_mut(),
        scale: vector([x / (rows[0].len() - 1) as f32, 1.0, z / (rows.len() - 1) as f32]),
        countX: rows[0].len() as i32,
        countZ: rows.len() as i32,
        clockwiseWinding: false,
    };
    let corner = Vec3::from(array(frame.p)) - Vec3::new(x, 0.0, z) / 2.0;
    unsafe { b3Body_SetTransform(body, vector(corner), frame.q) };
    unsafe { b3CreateHeightFieldShape(body, def, b3CreateHeightField(&field)) };
    Ok(())
}

fn add_body(world: b3WorldId, spec: &scene::Body) -> Result<b3BodyId, Refusal> {
    let def = b3BodyDef {
        type_: match spec.kind {
            Kind::Dynamic => b3BodyType_b3_dynamicBody,
            Kind::Static => b3BodyType_b3_staticBody,
            Kind::Kinematic => b3BodyType_b3_kinematicBody,
        },
        position: vector(spec.position),
        rotation: quaternion(Quat::from_array(spec.rotation)),
        angularVelocity: vector(spec.angular_velocity),
        linearDamping: spec.linear_damping,
        angularDamping: spec.angular_damping,
        gravityScale: spec.gravity_scale,
        isBullet: spec.bullet,
        ..unsafe { b3DefaultBodyDef() }
    };
    let body = unsafe { b3CreateBody(world, &def) };
    let mut shape = unsafe { b3DefaultShapeDef() };
    // No moving body has been stepped yet, so a static one has none to look for.
    shape.invokeContactCreation = false;
    shape.density = spec.density;
    shape.baseMaterial.friction = spec.friction;
    shape.baseMaterial.restitution = spec.restitution;
    add_shape(body, &shape, &spec.shape, Vec3::ZERO, Quat::IDENTITY)?;
    if let Some(mass) = spec.mass.filter(|_| spec.kind == Kind::Dynamic) {
        let solid = unsafe { b3Body_GetMassData(body) };
        let b3Matrix3 { cx, cy, cz } = solid.inertia;
        let [cx, cy, cz] = [cx, cy, cz].map(|column| vector(Vec3::from(array(column)) * (mass / solid.mass)));
        unsafe { b3Body_SetMassData(body, b3MassData { mass, inertia: b3Matrix3 { cx, cy, cz }, ..solid }) };
    }
    // A definition's velocity is the origin's, and the scene's is the centre of mass's.
    unsafe { b3Body_SetLinearVelocity(body, vector(spec.velocity)) };
    Ok(body)
}

fn add_joint(world: b3WorldId, spec: &scene::Joint, a: b3BodyId, b: b3BodyId) -> b3JointId {
    let own_axis = if spec.kind == JointKind::Slider { Vec3::X } else { Vec3::Z };
    let turn = Quat::from_rotation_arc(own_axis, spec.axis.into());
    let frame_in = |body| {
        let b3Transform { p, q } = unsafe { b3Body_GetTransform(body) };
        let back = Quat::from_xyzw(q.v.x, q.v.y, q.v.z, q.s).conjugate();
        b3Transform { p: vector(back * (Vec3::from(spec.anchor) - Vec3::from(array(p)))), q: quaternion(back * turn) }
    };
    let joined = |base: b3JointDef| b3JointDef {
        bodyIdA: a,
        bodyIdB: b,
        localFrameA: frame_in(a),
        localFrameB: frame_in(b),
        collideConnected: spec.collide,
        ..base
    };
    let motor = spec.motor.map(|motor| (motor.speed, motor.max_force));
    match spec.kind {
        JointKind::Ball => {
            let def = unsafe { b3DefaultSphericalJointDef() };
            unsafe { b3CreateSphericalJoint(world, &b3SphericalJointDef { base: joined(def.base), ..def }) }
        }
        JointKind::Hinge => {
            let mut def = unsafe { b3DefaultRevoluteJointDef() };
            (def.base, def.enableLimit, def.enableMotor) = (joined(def.base), spec.limits.is_some(), motor.is_some());
            [def.lowerAngle, def.upperAngle] = spec.limits.unwrap_or_default();
            (def.motorSpeed, def.maxMotorTorque) = motor.unwrap_or_default();
            unsafe { b3CreateRevoluteJoint(world, &def) }
        }
        JointKind::Slider => {
            let mut def = unsafe { b3DefaultPrismaticJointDef() };
            (def.base, def.enableLimit, def.enableMotor) = (joined(def.base), spec.limits.is_some(), motor.is_some());
            [def.lowerTranslation, def.upperTranslation] = spec.limits.unwrap_or_default();
            (def.motorSpeed, def.maxMotorForce) = motor.unwrap_or_default();
            unsafe { b3CreatePrismaticJoint(world, &def) }
        }
        JointKind::Fixed => {
            let def = unsafe { b3DefaultWeldJointDef() };
            unsafe { b3CreateWeldJoint(world, &b3WeldJointDef { base: joined(def.base), ..def }) }
        }
    }
}

impl Engine for Box3d {
    fn new(scene: &Scene, threads: usize) -> Result<Self, Refusal> {
        if !scene.walkers.is_empty() || !scene.cars().is_empty() {
            return Err("its adapter has no walkers or vehicles".into());
        }
        let def = b3WorldDef {
            gravity: vector(scene.gravity),
            enableSleep: scene.sleep,
            workerCount: threads as u32,
            ..unsafe { b3DefaultWorldDef() }
        };
        let world = unsafe { b3CreateWorld(&def) };
        let bodies = scene.bodies.iter().map(|body| add_body(world, body)).collect::<Result<Vec<_>, _>>()?;
        let ground = unsafe { b3CreateBody(world, &b3DefaultBodyDef()) };
        let joints = (scene.links())
            .map(|(joint, a, b)| add_joint(world, joint, a.map_or(ground, |a| bodies[a]), bodies[b]))
            .collect();
        unsafe { b3World_RebuildStaticTree(world) };
        Ok(Self { world, bodies, joints, step_seconds: (1.0 / scene.hz) as f32, threads })
    }

    fn apply(&mut self, change: Change) {
        let Self { bodies, joints, .. } = self;
        match change {
            Change::Position(body, to) => unsafe {
                b3Body_SetTransform(bodies[body], vector(to), b3Body_GetTransform(bodies[body]).q);
            },
            Change::Velocity(body, velocity) => unsafe { b3Body_SetLinearVelocity(bodies[body], vector(velocity)) },
            Change::RemoveBody(body) => unsafe { b3DestroyBody(bodies[body]) },
            Change::RemoveJoint(joint) => unsafe { b3DestroyJoint(joints[joint], true) },
        }
    }

    fn forbid_sleep(&mut self) {
        unsafe { b3World_EnableSleeping(self.world, false) };
    }

    fn step(&mut self) {
        unsafe { b3World_Step(self.world, self.step_seconds, SUB_STEPS) };
    }

    fn ask(&self, query: &Query, rays: &[scene::Ray]) -> usize {
        query::ask(self.world, query, rays, self.threads)
    }

    fn motion(&self, body: usize) -> Motion {
        let body = self.bodies[body];
        let b3Transform { p, q } = unsafe { b3Body_GetTransform(body) };
        Motion {
            position: array(p),
            rotation: [q.v.x, q.v.y, q.v.z, q.s],
            velocity: array(unsafe { b3Body_GetLinearVelocity(body) }),
            angular_velocity: array(unsafe { b3Body_GetAngularVelocity(body) }),
            asleep: !unsafe { b3Body_IsAwake(body) },
        }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    sinew_bench_common::main::<Box3d>()
}
