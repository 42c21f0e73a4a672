//! A walker, as Rapier's character controller on a kinematic capsule.

use rapier3d::control::{CharacterAutostep, CharacterLength, KinematicCharacterController};
use rapier3d::prelude::*;
use sinew_bench_common::scene;

pub struct Walker {
    controller: KinematicCharacterController,
    body: RigidBodyHandle,
    capsule: SharedShape,
    wanted: Vector,
    falling: Vector,
}

impl Walker {
    pub fn new(world: &mut PhysicsWorld, spec: &scene::Walker) -> Self {
        let capsule = SharedShape::capsule_y(spec.height / 2.0 - spec.radius, spec.radius);
        let centre = Vector::from(spec.position) + Vector::Y * spec.height / 2.0;
        let body = RigidBodyBuilder::kinematic_position_based().translation(centre);
        let controller = KinematicCharacterController {
            autostep: Some(CharacterAutostep {
                max_height: CharacterLength::Absolute(spec.step_height),
                ..Default::default()
            }),
            max_slope_climb_angle: spec.max_slope_degrees.to_radians(),
            min_slope_slide_angle: spec.max_slope_degrees.to_radians(),
            ..Default::default()
        };
        let body = world.insert(body, ColliderBuilder::new(capsule.clone())).0;
        Self { controller, body, capsule, wanted: spec.velocity.into(), falling: Vector::ZERO }
    }

    pub fn advance(&mut self, world: &mut PhysicsWorld) {
        let (seconds, pose) = (world.integration_parameters.dt, *world.bodies[self.body].position());
        self.falling += world.gravity * seconds;
        let others = world.query_pipeline_with_filter(QueryFilter::default().exclude_rigid_body(self.body));
        let wanted = (self.wanted + self.falling) * seconds;
        let moved = self.controller.move_shape(seconds, &others, &*self.capsule, &pose, wanted, |_| {});
        if moved.grounded {
            self.falling = Vector::ZERO;
        }
        world.bodies[self.body].set_next_kinematic_translation(pose.translation + moved.translation);
    }
}
