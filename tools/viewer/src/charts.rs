//! The numbers that are charted for every step of a run, however long.

use std::collections::HashMap;

use sinew::physics::BodyId;
use sinew::{BodyKind, Isometry, Simulation, Stage};

use crate::chunk::{Chunk, Column, Rows};

/// A body that has stayed this near one pose for this long is at rest, so its speed is jitter.
const STILL_SECONDS: f64 = 1.0;
/// Metres.
const STILL_DISTANCE: f32 = 0.01;
/// The sine of half of one degree.
const STILL_HALF_ANGLE_SINE: f32 = 0.008_726_535;

/// In milliseconds, metres, m/s and joules.
const TIME_QUANTUM: f64 = 1e-3;
const MEASURES: [Column; 6] = [
    Column::whole("contacts"),
    Column::whole("awake"),
    Column::stepped("penetration", 1, 1e-5),
    Column::stepped("jitter", 1, 1e-6),
    Column::stepped("kinetic", 1, 1e-5),
    Column::smooth("energy", 1, 1e-5),
];

pub(crate) struct Charts {
    columns: Vec<Column>,
    /// For each awake body, the pose that it has stayed near, and the step since which it has.
    anchors: HashMap<BodyId, (Isometry, u64)>,
    energy: Option<f64>,
}

impl Charts {
    pub fn new() -> Self {
        let stages = Stage::ALL.iter().map(|stage| Column::stepped(stage.name(), 1, TIME_QUANTUM));
        Self { columns: stages.chain(MEASURES).collect(), anchors: HashMap::new(), energy: None }
    }

    /// Adds a frame to `chunk`, and gives the measures by which a step can be among the worst.
    pub fn measure(&mut self, sim: &Simulation, step: u64, chunk: &mut Chunk) -> [(&'static str, f64); 4] {
        let (physics, mut row, mut milliseconds) = (sim.physics(), Rows::default(), 0.0);
        for &stage in Stage::ALL {
            let time = sim.stage_times().get(stage).as_secs_f64() * 1e3;
            milliseconds += time;
            row.number(time);
        }
        let penetration = f64::from(physics.contact_points().map(|contact| contact.depth).fold(0.0, f32::max));
        let (jitter, (kinetic, potential), counts) = (self.jitter(sim, step), energies(sim), physics.counts());
        let energy = kinetic + potential;
        row.number(counts.contacts as f64).number(counts.awake as f64);
        row.number(penetration).number(jitter).number(kinetic).number(energy);
        chunk.table("charts", &self.columns, &row);
        chunk.end_frame();

        let gain = energy - self.energy.replace(energy).unwrap_or(energy);
        [("time", milliseconds), ("penetration", penetration), ("jitter", jitter), ("energy", gain)]
    }

    /// The RMS speed of the awake bodies that are at rest.
    fn jitter(&mut self, sim: &Simulation, step: u64) -> f64 {
        let (physics, wait) = (sim.physics(), (STILL_SECONDS * sim.clock().hz()) as u64);
        self.anchors.retain(|&id, _| physics.contains(id));
        let (mut sum, mut count) = (0.0, 0);
        for &id in physics.moved().iter().filter(|&&id| is_dynamic(sim, id)) {
            let Ok(state) = physics.state(id) else { continue };
            let (anchor, since) = self.anchors.entry(id).or_insert((state.pose, step));
            if !is_near(anchor, &state.pose) {
                (*anchor, *since) = (state.pose, step);
            } else if step - *since >= wait {
                (sum, count) = (sum + f64::from(state.velocity.length_squared()), count + 1);
            }
        }
        (sum / f64::from(count.max(1))).sqrt()
    }
}

fn is_dynamic(sim: &Simulation, id: BodyId) -> bool {
    sim.physics().body(id).is_ok_and(|body| body.kind == BodyKind::Dynamic)
}

fn is_near(a: &Isometry, b: &Isometry) -> bool {
    a.position.distance(b.position) <= STILL_DISTANCE
        && (a.rotation.conjugate() * b.rotation).xyz().length() <= STILL_HALF_ANGLE_SINE
}

/// The kinetic energy of all dynamic bodies, and their potential energy against the origin.
fn energies(sim: &Simulation) -> (f64, f64) {
    let (physics, gravity) = (sim.physics(), sim.settings().gravity);
    let of_body = |id| {
        let body = physics.body(id).ok().filter(|body| body.kind == BodyKind::Dynamic && body.enabled)?;
        let height = -gravity.dot(physics.centre_of_mass(id).ok()?);
        Some((physics.kinetic_energy(id).ok()?, physics.mass(id).ok()? * body.gravity_scale * height))
    };
    let bodies = physics.bodies().filter_map(of_body);
    bodies.fold((0.0, 0.0), |sums, (kinetic, potential)| (sums.0 + f64::from(kinetic), sums.1 + f64::from(potential)))
}
