//! A car, as Rapier's ray-cast vehicle controller.

use rapier3d::control::{DynamicRayCastVehicleController, WheelTuning};
use rapier3d::prelude::*;
use sinew_bench_common::scene::{Drive, Vehicle};

/// It has no engine, so full throttle pulls with this acceleration at rest, in m/s², which fades to none at this speed, in m/s.
const PULL: f32 = 9.0;
const TOP_SPEED: f32 = 25.0;
const FRICTION: f32 = 0.9;

pub struct Car {
    controller: DynamicRayCastVehicleController,
    /// Of each wheel at rest, in N.
    pull: f32,
}

impl Car {
    pub fn new(world: &PhysicsWorld, body: RigidBodyHandle, spec: &Vehicle, drive: Drive) -> Self {
        let (mut controller, mass) = (DynamicRayCastVehicleController::new(body), world.bodies[body].mass());
        controller.index_forward_axis = 2;
        for (index, wheel) in spec.wheels.iter().enumerate() {
            let tuning = WheelTuning {
                suspension_stiffness: wheel.spring.stiffness / mass,
                suspension_compression: wheel.spring.damping / mass,
                suspension_damping: wheel.spring.damping / mass,
                max_suspension_travel: wheel.travel,
                max_suspension_force: f32::MAX,
                friction_slip: FRICTION,
                ..WheelTuning::default()
            };
            let top = Vector::from(wheel.position) + Vector::Y * wheel.travel;
            let added = controller.add_wheel(top, -Vector::Y, -Vector::X, wheel.travel, wheel.radius, &tuning);
            added.steering = if index < 2 { drive.steer * spec.max_steer } else { 0.0 };
        }
        Self { controller, pull: drive.throttle * PULL * mass / spec.wheels.len() as f32 }
    }

    pub fn advance(&mut self, world: &mut PhysicsWorld) {
        let pull = self.pull * (1.0 - self.controller.current_vehicle_speed / TOP_SPEED);
        self.controller.wheels_mut().iter_mut().for_each(|wheel| wheel.engine_force = pull);
        let PhysicsWorld { broad_phase, narrow_phase, bodies, colliders, integration_parameters, .. } = world;
        let filter = QueryFilter::default().exclude_rigid_body(self.controller.chassis);
        let others = broad_phase.as_query_pipeline_mut(narrow_phase.query_dispatcher(), bodies, colliders, filter);
        self.controller.update_vehicle(integration_parameters.dt, others);
    }
}
