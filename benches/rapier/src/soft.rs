//! Soft bodies with Rapier's cheapest model of each: edges, with volume constraints where it is closed.

use rapier3d::prelude::*;
use sinew_bench_common::soft::{Particles, SoftBody as Spec};

/// In metres, as Sinew's cloth has.
const RADIUS: f32 = 0.005;

pub fn insert(world: &mut PhysicsWorld, spec: &Spec, can_sleep: bool) -> (SoftBodyHandle, Vec<[u32; 3]>) {
    let particles = spec.particles();
    let points = particles.points.iter().copied().map(Vector::from).collect();
    let builder = SoftBodyBuilder::new(points).surface(particles.triangles.clone()).edges(particles.edges());
    let builder = match spec {
        Spec::Cloth { .. } => builder,
        Spec::Solid { .. } => builder.cells(particles.tetrahedra),
        Spec::Balloon { .. } => builder.volume_preservation(true),
    };
    (
        world.insert_soft_body(builder.mass(spec.mass()).particle_radius(RADIUS).can_sleep(can_sleep)),
        particles.triangles,
    )
}

pub fn read(world: &PhysicsWorld, (handle, triangles): &(SoftBodyHandle, Vec<[u32; 3]>)) -> Particles {
    let points = world.soft_bodies[*handle].particle_positions().map(Into::into).collect();
    Particles { points, triangles: triangles.clone(), ..Particles::default() }
}
