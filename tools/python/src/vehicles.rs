//! A vehicle's readings as plain data.

use serde_json::{Value, json};
use sinew::hecs::Entity;
use sinew::vehicle::WheelState;
use sinew_sim::Playing;

use crate::{Outcome, arrays};

pub fn describe(playing: &Playing<'_>, entity: Entity) -> Outcome<Value> {
    let (vehicle, pose) = (playing.sim.vehicle(entity)?, playing.sim.pose(entity)?);
    let wheel = |wheel: WheelState| {
        let ground = wheel.ground.map(|ground| {
            let name = playing.sim.entity_of_body(ground.collider.body).and_then(|entity| playing.name_of(entity));
            json!({ "name": name, "normal": ground.normal, "material": ground.material, "friction": ground.friction })
        });
        let WheelState { radius, width, compression, steer, spin, load, slip_ratio, slip_angle, skid, .. } = wheel;
        json!({
            "pose": arrays::pose_row(pose * wheel.pose), "radius": radius, "width": width, "compression": compression,
            "steer": steer, "spin": spin, "load": load, "slip_ratio": slip_ratio, "slip_angle": slip_angle, "skid": skid,
            "ground": ground,
        })
    };
    let wheels = Vec::from_iter(vehicle.wheels().map(wheel));
    Ok(
        json!({ "speed": vehicle.speed(), "gear": vehicle.gear(), "engine_speed": vehicle.engine_speed(), "wheels": wheels }),
    )
}
