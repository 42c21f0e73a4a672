//! The tables of rigid bodies: characters' walkers and ragdolls, and all others.

use sinew::glam::Vec4;
use sinew::physics::{BodyId, Error};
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
