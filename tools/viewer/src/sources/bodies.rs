//! The tables of rigid bodies: characters' walkers and ragdolls, all others, and vehicles' wheels.

use sinew::glam::{Vec3, Vec4};
use sinew::hecs::Entity;
use sinew::physics::{BodyId, Error};
use sinew::vehicle::VehicleState;
use sinew::{BodyKind, Mode, Simulation};

use super::{Capture, QUANTUM, Source, looks};
use crate::catalogue::is_of_a_character;
use crate::chunk::{Column, Rows};

/// In m/s and rad/s.
const SPEED_QUANTUM: f64 = 1e-3;
/// The least reach by which a quaternion is scaled, so that a small body's has three good decimals.
const MIN_REACH: f32 = 0.5;

const COLUMNS: [Column; 12] = [
    Column::whole("name"),
    Column::whole("look"),
    Column::whole("kind"),
    Column::whole("mode"),
    Column::whole("flags"),
    Column::whole("island"),
    Column::stepped("mass", 1, 1e-4),
    Column::stepped("centre", 3, 1e-3),
    Column::smooth("position", 3, QUANTUM),
    Column::smooth("rotation", 4, QUANTUM),
    Column::stepped("velocity", 3, SPEED_QUANTUM),
    Column::stepped("spin", 3, SPEED_QUANTUM),
];

const ASLEEP: u8 = 1;
const DISABLED: u8 = 2;

pub(super) struct Bodies;

impl Source for Bodies {
    fn capture(&mut self, capture: &mut Capture<'_>) {
        let (sim, islands) = (capture.sim, capture.sim.physics().islands());
        for (table, of_characters) in [("bodies", false), ("character_colliders", true)] {
            let mut rows = Rows::default();
            for id in sim.physics().bodies().filter(|&id| is_of_a_character(sim, id) == of_characters) {
                add_row(capture, id, islands[id.index()], &mut rows).expect("a body that is listed exists");
            }
            capture.chunk.table(table, &COLUMNS, &rows);
        }
        let mut rows = Rows::default();
        for (entity, vehicle) in sim.vehicles() {
            add_wheels(capture, entity, vehicle, &mut rows).expect("a vehicle's body exists");
        }
        capture.chunk.table("wheels", &COLUMNS, &rows);
    }
}

fn add_row(capture: &mut Capture<'_>, id: BodyId, island: usize, rows: &mut Rows) -> Result<(), Error> {
    let (sim, physics) = (capture.sim, capture.sim.physics());
    let (state, body, colliders) = (physics.state(id)?, physics.body(id)?, physics.colliders(id)?);
    let (mass, centre) = (physics.mass(id)?, state.pose.inverse_transform_point(physics.centre_of_mass(id)?));
    let name = capture.catalogue.name_of_body(sim, id);
    let kind = match body.kind {
        BodyKind::Dynamic => "dynamic",
        BodyKind::Static => "static",
        _ if physics.is_walker(id) => "walker",
        _ => "kinematic",
    };
    let flags = [(state.asleep, ASLEEP), (!body.enabled, DISABLED)];

    rows.number(capture.chunk.text(&name)).number(looks::number(capture.assets, colliders));
    rows.number(capture.chunk.text(kind)).number(capture.chunk.text(mode(sim, id).unwrap_or_default()));
    rows.number(flags.iter().filter(|(on, _)| *on).map(|(_, bit)| bit).sum::<u8>());
    rows.number(island as f64).number(mass).numbers(centre).numbers(state.pose.position);
    rows.numbers(Vec4::from(state.pose.rotation) * looks::reach(colliders).max(MIN_REACH));
    rows.numbers(state.velocity).numbers(state.angular_velocity);
    Ok(())
}

/// Each is drawn as a body is, and tells its own state when it is clicked.
fn add_wheels(capture: &mut Capture<'_>, entity: Entity, vehicle: &VehicleState, rows: &mut Rows) -> Result<(), Error> {
    let (physics, owner) = (capture.sim.physics(), capture.name(entity));
    let (state, is_enabled) = (physics.state(vehicle.body())?, physics.body(vehicle.body())?.enabled);
    let readings =
        [("speed", vehicle.speed()), ("gear", vehicle.gear().into()), ("engine speed", vehicle.engine_speed())];
    readings.into_iter().for_each(|(key, value)| capture.property(&owner, "Vehicle", key, value));
    for (index, wheel) in vehicle.wheels().enumerate().filter(|_| is_enabled) {
        let (name, pose, look) =
            (format!("{owner} wheel {index}"), state.pose * wheel.pose, [looks::of_wheel(&wheel)?]);
        rows.number(capture.chunk.text(&name)).number(looks::number(capture.assets, &look));
        rows.number(capture.chunk.text("wheel")).number(capture.chunk.text("")).number(u8::from(state.asleep) * ASLEEP);
        rows.number(0).number(0).numbers(Vec3::ZERO).numbers(pose.position);
        rows.numbers(Vec4::from(pose.rotation) * wheel.radius.max(MIN_REACH));
        rows.numbers(physics.velocity_at(vehicle.body(), pose.position)?).numbers(pose.rotation * Vec3::X * wheel.spin);
        if capture.is_detailed {
            let readings = [("load", wheel.load), ("slip ratio", wheel.slip_ratio), ("slip angle", wheel.slip_angle)];
            readings.into_iter().for_each(|(key, value)| capture.property(&name, "Wheel", key, value));
        }
    }
    Ok(())
}

/// How a part of a ragdoll is driven.
fn mode(sim: &Simulation, id: BodyId) -> Option<&'static str> {
    let ragdoll = sim.ragdoll(sim.bone_of_body(id)?.0).ok()?;
    Some(match ragdoll.mode(ragdoll.bodies().position(|part| part == id)?)? {
        Mode::Animated => "animated",
        Mode::Powered => "powered",
        Mode::Limp => "limp",
        Mode::Balanced => "balanced",
        _ => return None,
    })
}
