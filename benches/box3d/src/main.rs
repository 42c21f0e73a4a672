//! Box3D at its default settings and four sub-steps, through its C interface.
//!
//! Every `unsafe` block here is a call into that interface. It copies definitions during the call, and the world,
//! bodies, hulls and meshes are never freed, so each id and pointer stays good.

use std::ptr::null_mut;

use boxddd_sys::ffi::*;
use glam::{Quat, Vec3};
use sinew_bench_common::scene::{self, Change, JointKind, Kind, Scene, Shape};
use sinew_bench_common::{Engine, Motion, count_in_parallel};

const SUB_STEPS: i32 = 4;

struct Box3d {
    world: b3WorldId,
    bodies: Vec<b3BodyId>,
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

fn add_shape(body: b3BodyId, def: &b3ShapeDef, shape: &Shape, position: Vec3, rotation: Quat) {
    let place = |point: Vec3| vector(position + rotation * point);
    let corners: Vec<Vec3> = match *shape {
        Shape::Sphere { radius } => {
            unsafe { b3CreateSphereShape(body, def, &b3Sphere { center: vector(position), radius }) };
            return;
        }
        Shape::Capsule { radius, half_height } => {
            let [center1, center2] = [-half_height, half_height].map(|y| place(Vec3::Y * y));
            unsafe { b3CreateCapsuleShape(body, def, &b3Capsule { center1, center2, radius }) };
            return;
        }
        Shape::Mesh { ref vertices, ref triangles } => {
            return add_mesh(body, def, vertices.iter().map(|&vertex| place(vertex.into())).collect(), triangles);
        }
        Shape::Heightfield { ref heights, size } => return add_heightfield(body, def, heights, size),
        Shape::Compound { ref children } => {
            for child in children {
                let turn = rotation * Quat::from_array(child.rotation);
                add_shape(body, def, &child.shape, position + rotation * Vec3::from(child.position), turn);
            }
            return;
        }
        Shape::Box { half_extents: [x, y, z] } => {
            let frame = b3Transform { p: vector(position), q: quaternion(rotation) };
            let hull = unsafe { b3MakeTransformedBoxHull(x, y, z, frame) };
            unsafe { b3CreateHullShape(body, def, (&raw const hull).cast()) };
            return;
        }
        Shape::Cylinder { .. } | Shape::Cone { .. } => unreachable!("the runner turns round shapes into hulls"),
        Shape::Hull { ref points } => points.iter().copied().map(Vec3::from).collect(),
    };
    let corners: Vec<b3Vec3> = corners.into_iter().map(place).collect();
    let hull = unsafe { b3CreateHull(corners.as_ptr(), corners.len() as i32, corners.len() as i32) };
    assert!(!hull.is_null(), "Box3D refused a hull");
    unsafe { b3CreateHullShape(body, def, hull) };
}

fn add_mesh(body: b3BodyId, def: &b3ShapeDef, mut vertices: Vec<b3Vec3>, triangles: &[[u32; 3]]) {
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
    assert!(!mesh.is_null(), "Box3D refused a mesh");
    unsafe { b3CreateMeshShape(body, def, mesh, vector(Vec3::ONE)) };
}

/// Box3D's heightfields start at a corner, so this one moves its body, which must be unrotated and static.
fn add_heightfield(body: b3BodyId, def: &b3ShapeDef, rows: &[Vec<f32>], [x, z]: [f32; 2]) {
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
    let frame = unsafe { b3Body_GetTransform(body) };
    let corner = Vec3::from(array(frame.p)) - Vec3::new(x, 0.0, z) / 2.0;
    unsafe { b3Body_SetTransform(body, vector(corner), frame.q) };
    unsafe { b3CreateHeightFieldShape(body, def, b3CreateHeightField(&field)) };
}

fn add_body(world: b3WorldId, spec: &scene::Body) -> b3BodyId {
    let def = b3BodyDef {
        type_: match spec.kind {
            Kind::Dynamic => b3BodyType_b3_dynamicBody,
            Kind::Static => b3BodyType_b3_staticBody,
            Kind::Kinematic => b3BodyType_b3_kinematicBody,
        },
        position: vector(spec.position),
        rotation: quaternion(Quat::from_array(spec.rotation)),
        linearVelocity: vector(spec.velocity),
        angularVelocity: vector(spec.angular_velocity),
        linearDamping: spec.linear_damping,
        angularDamping: spec.angular_damping,
        gravityScale: spec.gravity_scale,
        isBullet: spec.bullet,
        ..unsafe { b3DefaultBodyDef() }
    };
    let body = unsafe { b3CreateBody(world, &def) };
    let mut shape = unsafe { b3DefaultShapeDef() };
    assert!(spec.mass.is_none(), "this peer takes densities, not masses");
    shape.density = spec.density;
    shape.baseMaterial.friction = spec.friction;
    shape.baseMaterial.restitution = spec.restitution;
    add_shape(body, &shape, &spec.shape, Vec3::ZERO, Quat::IDENTITY);
    body
}

fn add_joint(world: b3WorldId, spec: &scene::Joint, a: b3BodyId, b: b3BodyId) {
    let turn = spec.axis.map_or(Quat::IDENTITY, |axis| Quat::from_rotation_arc(Vec3::Z, axis.into()));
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
    match spec.kind {
        JointKind::Ball => {
            let def = unsafe { b3DefaultSphericalJointDef() };
            unsafe { b3CreateSphericalJoint(world, &b3SphericalJointDef { base: joined(def.base), ..def }) };
        }
        JointKind::Hinge => {
            let mut def = unsafe { b3DefaultRevoluteJointDef() };
            def.base = joined(def.base);
            def.enableLimit = spec.limits.is_some();
            [def.lowerAngle, def.upperAngle] = spec.limits.unwrap_or_default();
            unsafe { b3CreateRevoluteJoint(world, &def) };
        }
    }
}

impl Engine for Box3d {
    fn new(scene: &Scene, threads: usize) -> Self {
        let def = b3WorldDef {
            gravity: vector(scene.gravity),
            enableSleep: scene.sleep,
            workerCount: threads as u32,
            ..unsafe { b3DefaultWorldDef() }
        };
        let world = unsafe { b3CreateWorld(&def) };
        let bodies: Vec<_> = scene.bodies.iter().map(|body| add_body(world, body)).collect();
        let (indices, ground) = (scene.indices(), unsafe { b3CreateBody(world, &b3DefaultBodyDef()) });
        for joint in &scene.joints {
            let a = joint.a.as_deref().map_or(ground, |name| bodies[indices[name]]);
            add_joint(world, joint, a, bodies[indices[joint.b.as_str()]]);
        }
        Self { world, bodies, step_seconds: (1.0 / scene.hz) as f32, threads }
    }

    fn apply(&mut self, body: usize, change: Change) {
        let body = self.bodies[body];
        match change {
            Change::Position(to) => unsafe { b3Body_SetTransform(body, vector(to), b3Body_GetTransform(body).q) },
            Change::Velocity(velocity) => unsafe { b3Body_SetLinearVelocity(body, vector(velocity)) },
        }
    }

    fn forbid_sleep(&mut self) {
        unsafe { b3World_EnableSleeping(self.world, false) };
    }

    fn step(&mut self) {
        unsafe { b3World_Step(self.world, self.step_seconds, SUB_STEPS) };
    }

    fn cast(&self, rays: &[scene::Ray]) -> usize {
        let world = self.world;
        count_in_parallel(rays, self.threads, |ray| {
            let reach = vector(Vec3::from(ray.direction) * ray.length);
            unsafe { b3World_CastRayClosest(world, vector(ray.origin), reach, b3DefaultQueryFilter()) }.hit
        })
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
