//! Damped least squares: each step turns all joints at once by `W Jᵀ (J W Jᵀ + λ² I)⁻¹ e`.
//!
//! `W` holds each joint's mobility, and leaves out the directions that its limit forbids. The damping grows with the
//! error, which keeps steps short near singular poses and for targets that cannot be met, with no test that could flicker.

use std::mem::replace;

use glam::{Mat3, Quat, Vec3};
use sinew_core::{Random, math};

use super::limit::outer;
use super::linkage::{Link, Linkage, MAX_LINKS, TOLERANCE};

pub(super) const DEFAULT_STEPS: u16 = 300;
pub(super) const DEFAULT_RESTARTS: u8 = 16;
pub(super) const MAX_EFFECTORS: usize = 8;
/// A position and a rotation for each effector.
const MAX_TASKS: usize = 2 * MAX_EFFECTORS;
const MAX_ROWS: usize = 3 * MAX_TASKS;

/// λ² is this times the error times the sum of its levers. That sum bounds the curvature which the Jacobian leaves
/// out, so steps do not overshoot.
const DAMPING_PER_CURVATURE: f32 = 0.5;
/// Added to λ², to keep the equations solvable.
const MIN_DAMPING: f32 = 1e-5;
/// A turn of one radian counts as a miss by this share of the body's size.
const ROTATION_LEVER: f32 = 0.25;
/// How often a step is found again after joints have met their stops.
const STOP_PASSES: usize = 3;

/// A miss by this share of the body's size is not worth another start.
const NEAR_ENOUGH: f32 = 8e-4;
/// A new start differs from the last in proportion to the miss, so that a near miss cannot lead to a distant pose.
const SCATTER_PER_MISS: f32 = 20.0;
/// A new start is dropped unless it cuts its error to this share in every so many steps.
const PROMISING: f32 = 0.92;
const REVIEW_STEPS: u16 = 10;
/// A step of fewer radians than this has found a minimum.
const STALLED: f32 = 1e-5;

/// Each task's miss, times its gain.
type Errors = [Vec3; MAX_TASKS];

fn total(vectors: &[Vec3]) -> f32 {
    vectors.iter().map(|vector| vector.length_squared()).sum::<f32>().sqrt()
}

#[derive(Clone, Copy)]
pub(super) enum Wanted {
    Position(Vec3),
    Rotation(Quat),
}

/// Three rows of the Jacobian.
#[derive(Clone, Copy)]
struct Task {
    link: usize,
    wanted: Wanted,
    /// Scales its rows and its error.
    gain: f32,
    /// Bit `n` is set if link `n` moves it.
    movers: u64,
}

pub(super) struct Problem {
    tasks: [Task; MAX_TASKS],
    count: usize,
    /// The length that errors are measured against.
    size: f32,
    /// How far the root may move.
    max_shift: f32,
}

impl Problem {
    pub(super) fn new(size: f32, max_shift: f32) -> Self {
        let unused = Task { link: 0, wanted: Wanted::Position(Vec3::ZERO), gain: 0.0, movers: 0 };
        Self { tasks: [unused; MAX_TASKS], count: 0, size, max_shift }
    }

    /// Adds a wish whose squared error counts `priority` times.
    pub(super) fn add(&mut self, linkage: &Linkage, link: usize, wanted: Wanted, priority: f32) {
        if priority > 0.0 {
            let unit = if let Wanted::Position(_) = wanted { self.size.recip() } else { ROTATION_LEVER };
            let movers = linkage.lineage(link).fold(0, |movers, link| movers | 1 << link);
            self.tasks[self.count] = Task { link, wanted, gain: unit * priority.sqrt(), movers };
            self.count += 1;
        }
    }

    /// Takes up to `steps` steps. If limits trap those short of the targets, it starts again from up to `restarts`
    /// other poses, always the same ones, and keeps the first that gets there.
    pub(super) fn solve(&self, linkage: &mut Linkage, steps: u16, restarts: u8) {
        let home = linkage.links()[0].offset;
        let mut errors = self.descend(linkage, steps, home, f32::INFINITY);
        if restarts == 0 || total(&errors) <= NEAR_ENOUGH || linkage.links().iter().all(|link| link.limit.is_none()) {
            return;
        }
        let (mut best, mut random) = (linkage.clone(), Random::new(0));
        for attempt in 1..=restarts {
            // The task that misses most is always started again, and each other with a chance in proportion.
            let worst = errors.iter().map(|error| error.length()).fold(0.0, f32::max);
            let share = (total(&errors) * SCATTER_PER_MISS * f32::from(attempt)).min(1.0);
            let mut trial = best.clone();
            for (task, error) in self.tasks().iter().zip(errors) {
                if error.length() >= random.between(0.0, worst) {
                    trial.scatter(task.link, share, &mut random);
                }
            }
            let trial_errors = self.descend(&mut trial, steps, home, PROMISING);
            if total(&trial_errors) <= NEAR_ENOUGH {
                *linkage = trial;
                return;
            }
            if total(&trial_errors) < total(&errors) {
                (best, errors) = (trial, trial_errors);
            }
        }
    }

    /// Gives the errors that are left. It gives up when a review finds more than `progress` of the last one's error.
    fn descend(&self, linkage: &mut Linkage, steps: u16, home: Vec3, progress: f32) -> Errors {
        let (mut errors, mut reviewed) = (self.errors(linkage), f32::INFINITY);
        for step in 0..steps {
            if step.is_multiple_of(REVIEW_STEPS) && total(&errors) > progress * replace(&mut reviewed, total(&errors)) {
                break;
            }
            if total(&errors) <= TOLERANCE {
                break;
            }
            let (turns, shift) = self.step(linkage, &errors, self.damping(linkage, &errors), home);
            let turns = &turns[..linkage.links().len()];
            for (link, &turn) in turns.iter().enumerate() {
                linkage.turn(link, math::rotation_from_vector(turn));
            }
            let root = &mut linkage.links_mut()[0];
            root.offset = home + (root.offset + shift - home).clamp_length_max(self.max_shift);
            linkage.place_from(0);
            errors = self.errors(linkage);
            if total(turns) + shift.length() / self.size <= STALLED {
                break;
            }
        }
        errors
    }

    fn errors(&self, linkage: &Linkage) -> Errors {
        let mut errors = Errors::default();
        for (error, task) in errors.iter_mut().zip(self.tasks()) {
            let link = &linkage.links()[task.link];
            let miss = match task.wanted {
                Wanted::Position(position) => position - link.position,
                Wanted::Rotation(rotation) => math::rotation_to_vector(rotation * link.frame.conjugate()),
            };
            *error = miss * task.gain;
        }
        errors
    }

    fn damping(&self, linkage: &Linkage, errors: &Errors) -> f32 {
        let curvature = |(task, error): (&Task, &Vec3)| {
            let end = linkage.links()[task.link].position;
            let lever = |link: &Link| match task.wanted {
                Wanted::Position(_) => link.mobility * end.distance(link.position),
                Wanted::Rotation(_) => link.mobility * ROTATION_LEVER,
            };
            let levers: f32 = linkage.lineage(task.link).map(|link| lever(&linkage.links()[link])).sum();
            error.length() * task.gain * levers
        };
        DAMPING_PER_CURVATURE * self.tasks().iter().zip(errors).map(curvature).fold(0.0, f32::max) + MIN_DAMPING
    }

    fn tasks(&self) -> &[Task] {
        &self.tasks[..self.count]
    }

    /// Each link's turn as a rotation vector, and the root's shift.
    fn step(&self, linkage: &Linkage, errors: &[Vec3], damping: f32, home: Vec3) -> ([Vec3; MAX_LINKS], Vec3) {
        let count = linkage.links().len();
        let mut freedoms = [Freedom::default(); MAX_LINKS];
        for (index, freedom) in freedoms[..count].iter_mut().enumerate() {
            *freedom = Freedom::of_link(linkage, index);
        }
        let mut root_freedom = self.root_freedom(linkage.links()[0].offset - home);

        let (mut turns, mut shift) = ([Vec3::ZERO; MAX_LINKS], Vec3::ZERO);
        for _ in 0..=STOP_PASSES {
            let mut system = System::new(errors, self.count, damping);
            for (link, freedom) in freedoms[..count].iter().enumerate() {
                system.add(freedom.matrix, |task| self.turning_block(linkage, task, link));
            }
            system.add(root_freedom.matrix, |task| self.shifting_block(task));
            let forces = system.solve();

            let pull = |block: &dyn Fn(usize) -> Option<Mat3>| -> Vec3 {
                (0..self.count).filter_map(|task| Some(block(task)?.transpose() * forces[task])).sum()
            };
            shift = root_freedom.matrix * pull(&|task| self.shifting_block(task));
            let mut stopped = root_freedom.meet_stops(shift);
            for (link, freedom) in freedoms[..count].iter_mut().enumerate() {
                turns[link] = freedom.matrix * pull(&|task| self.turning_block(linkage, task, link));
                stopped |= freedom.meet_stops(turns[link]);
            }
            if !stopped {
                break;
            }
        }
        (turns, shift)
    }

    fn root_freedom(&self, shifted: Vec3) -> Freedom {
        // Moving by its full allowance costs the root as much as a turn of one radian costs a joint.
        let mobility = self.max_shift.min(self.size) * self.max_shift.min(self.size);
        let at_stop = shifted.length() >= self.max_shift * (1.0 - TOLERANCE);
        let stops = [if at_stop { shifted.normalize_or_zero() } else { Vec3::ZERO }, Vec3::ZERO];
        Freedom { matrix: Mat3::IDENTITY * mobility, mobility, stops }
    }

    /// How a task changes as a link turns, if it does.
    fn turning_block(&self, linkage: &Linkage, task: usize, link: usize) -> Option<Mat3> {
        let task = &self.tasks[task];
        (task.movers >> link & 1 == 1).then(|| match task.wanted {
            Wanted::Position(_) => {
                let lever = (linkage.links()[task.link].position - linkage.links()[link].position) * task.gain;
                Mat3::from_cols(Vec3::X.cross(lever), Vec3::Y.cross(lever), Vec3::Z.cross(lever))
            }
            Wanted::Rotation(_) => Mat3::IDENTITY * task.gain,
        })
    }

    /// How a task changes as the root moves, if it does.
    fn shifting_block(&self, task: usize) -> Option<Mat3> {
        matches!(self.tasks[task].wanted, Wanted::Position(_)).then(|| Mat3::IDENTITY * self.tasks[task].gain)
    }
}

/// One link's block of `W`, and the stops that it touches but has not yet pushed against.
#[derive(Clone, Copy, Default)]
struct Freedom {
    matrix: Mat3,
    mobility: f32,
    stops: [Vec3; 2],
}

impl Freedom {
    fn of_link(linkage: &Linkage, index: usize) -> Self {
        let link = &linkage.links()[index];
        let mobility = link.mobility;
        let Some(limit) = link.limit else {
            return Self { matrix: Mat3::IDENTITY * mobility, mobility, stops: [Vec3::ZERO; 2] };
        };
        let (rest_frame, turn) =
            (Mat3::from_quat(linkage.parent_frame(index) * link.rest), link.rest.conjugate() * link.rotation);
        let matrix = rest_frame * limit.freedom(turn) * rest_frame.transpose() * mobility;
        Self { matrix, mobility, stops: limit.stops(turn).map(|stop| rest_frame * stop) }
    }

    /// Takes away each direction in which `motion` pushes against a stop, and says whether there was any.
    fn meet_stops(&mut self, motion: Vec3) -> bool {
        let mut stopped = false;
        for stop in self.stops.iter_mut().filter(|stop| stop.dot(motion) > 0.0) {
            self.matrix -= outer(*stop) * self.mobility;
            (*stop, stopped) = (Vec3::ZERO, true);
        }
        stopped
    }
}

/// The equations `(J W Jᵀ + λ² I) f = e`, of which only the lower triangle is kept, row after row.
struct System {
    lower: [f32; MAX_ROWS * (MAX_ROWS + 1) / 2],
    right: [f32; MAX_ROWS],
    tasks: usize,
    damping: f32,
}

fn at(row: usize, column: usize) -> usize {
    row * (row + 1) / 2 + column
}

impl System {
    fn new(errors: &[Vec3], tasks: usize, damping: f32) -> Self {
        let mut system = Self { lower: [0.0; _], right: [0.0; _], tasks, damping };
        for row in 0..3 * tasks {
            (system.lower[at(row, row)], system.right[row]) = (damping, errors[row / 3][row % 3]);
        }
        system
    }

    /// Adds one link's part of `J W Jᵀ`.
    fn add(&mut self, freedom: Mat3, block: impl Fn(usize) -> Option<Mat3>) {
        for (first, left) in (0..self.tasks).filter_map(|task| Some((task, block(task)? * freedom))) {
            for (second, right) in (0..=first).filter_map(|task| Some((task, block(task)?))) {
                let product = left * right.transpose();
                for row in 3 * first..3 * first + 3 {
                    for column in 3 * second..(3 * second + 3).min(row + 1) {
                        self.lower[at(row, column)] += product.col(column % 3)[row % 3];
                    }
                }
            }
        }
    }

    /// By Cholesky's method.
    fn solve(&mut self) -> [Vec3; MAX_TASKS] {
        let Self { lower, right, .. } = self;
        let rows = 3 * self.tasks;
        for row in 0..rows {
            for column in 0..=row {
                let known: f32 = (0..column).map(|k| lower[at(row, k)] * lower[at(column, k)]).sum();
                let rest = lower[at(row, column)] - known;
                // No pivot can be less than the damping, except by rounding.
                lower[at(row, column)] =
                    if column == row { rest.max(self.damping).sqrt() } else { rest / lower[at(column, column)] };
            }
            let known: f32 = (0..row).map(|k| lower[at(row, k)] * right[k]).sum();
            right[row] = (right[row] - known) / lower[at(row, row)];
        }
        for row in (0..rows).rev() {
            let known: f32 = (row + 1..rows).map(|k| lower[at(k, row)] * right[k]).sum();
            right[row] = (right[row] - known) / lower[at(row, row)];
        }
        std::array::from_fn(|task| Vec3::from_slice(&right[3 * task..]))
    }
}
