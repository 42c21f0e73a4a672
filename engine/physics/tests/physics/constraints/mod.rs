//! Callers' constraint rows and sub-step forces, against closed forms.

mod forces;
mod rows;
mod sleep;

use std::sync::Arc;

use glam::Vec3;
use sinew_core::Workers;
use sinew_physics::{Body, BodyId, Collider, ConstraintRow, Physics, RowImpulse, RowMeasure};

const GRAVITY: f32 = 9.81;
const AT_CENTRES: [Vec3; 2] = [Vec3::ZERO; 2];

/// The rows between two bodies.
type Constraint = (Option<BodyId>, BodyId, Vec<ConstraintRow>);

/// A world, with what a caller keeps from step to step.
struct Rig {
    physics: Physics,
    workers: Workers,
    hz: f32,
    /// Whether it has so many awake bodies that the passes solve all that is not badly strained.
    is_crowded: bool,
    impulses: Vec<Vec<RowImpulse>>,
    /// For each of its constraints.
    measure: Option<Arc<RowMeasure>>,
}

fn rigs() -> impl Iterator<Item = Rig> {
    [(30.0, false), (60.0, false), (240.0, false), (60.0, true)].into_iter().map(|(hz, crowded)| Rig::new(hz, crowded))
}

impl Rig {
    fn new(hz: f32, is_crowded: bool) -> Self {
        let mut rig = Self {
            physics: Physics::new(),
            workers: Workers::serial(),
            hz,
            is_crowded,
            impulses: Vec::new(),
            measure: None,
        };
        for _ in 0..if is_crowded { 320 } else { 0 } {
            rig.point(Vec3::ZERO, Body::dynamic().mass(1.0).gravity_scale(0.0).can_sleep(false));
        }
        rig
    }

    /// A body with no shape, whose moments are 1 kg·m² unless it has its own.
    fn point(&mut self, position: impl Into<Vec3>, body: Body) -> BodyId {
        let body = if body.inertia.is_some() { body } else { body.inertia([1.0; 3]) };
        self.physics.add_body(position.into(), body, [] as [Collider; 0]).unwrap()
    }

    fn step(&mut self, constraints: impl FnOnce(&Physics) -> Vec<Constraint>) {
        let mut ids = Vec::new();
        for (index, (a, b, mut rows)) in constraints(&self.physics).into_iter().enumerate() {
            for (row, last) in rows.iter_mut().zip(self.impulses.get(index).into_iter().flatten()) {
                *row = row.warm_start(last.warm_start);
            }
            ids.push(self.physics.apply_constraint(a, b, &rows).unwrap());
            self.measure.iter().for_each(|it| self.physics.remeasure_constraint(ids[index], it.clone()).unwrap());
        }
        self.physics.step(&mut self.workers, self.hz.recip()).unwrap();
        self.impulses = ids.into_iter().map(|id| self.physics.constraint_impulses(id).unwrap().to_vec()).collect();
    }

    fn run(&mut self, seconds: f32, constraints: impl Fn(&Physics) -> Vec<Constraint>) {
        (0..(seconds * self.hz).round() as u32).for_each(|_| self.step(&constraints));
    }

    /// A row's mean force in the latest step.
    fn force(&self, constraint: usize, row: usize) -> f32 {
        self.impulses[constraint][row].impulse * self.hz
    }

    fn velocity(&self, id: BodyId) -> Vec3 {
        self.physics.state(id).unwrap().velocity
    }

    #[track_caller]
    fn assert_near(&self, got: f32, wanted: f32, tolerance: f32) {
        let Self { hz, is_crowded, .. } = self;
        assert!(
            (got - wanted).abs() <= tolerance,
            "got {got}, wanted {wanted} ± {tolerance} at {hz} Hz, crowded: {is_crowded}"
        );
    }
}

fn at(physics: &Physics, id: BodyId) -> Vec3 {
    physics.centre_of_mass(id).unwrap()
}

/// Keeps two centres of mass `length` apart. The world's is the origin.
fn rod(physics: &Physics, a: Option<BodyId>, b: BodyId, length: f32) -> ConstraintRow {
    rod_along(at(physics, b) - a.map_or(Vec3::ZERO, |a| at(physics, a)), length)
}

fn rod_along(span: Vec3, length: f32) -> ConstraintRow {
    ConstraintRow::linear(span.normalize(), AT_CENTRES).error(span.length() - length)
}

fn rope(physics: &Physics, a: Option<BodyId>, b: BodyId, length: f32) -> Constraint {
    (a, b, vec![rod(physics, a, b, length).bounds(f32::NEG_INFINITY, 0.0)])
}
