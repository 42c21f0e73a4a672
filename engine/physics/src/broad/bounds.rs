//! Moves pieces to their bodies' poses, and gives new boxes to those that would leave theirs in the coming step.
#![expect(unsafe_code, reason = "tasks write the rows of their own bodies and pieces")]

use sinew_core::lanes::{BLOCK, Column, Part, Row, Simd, Wide, WideVec3};
use sinew_core::{Aabb, PerWorker, SharedSlice, Team, dispatch, zone};

use crate::settings::CONTACT_MARGIN;
use crate::store::{Bodies, Pieces, State, set_bits};
use crate::wide::{Fields, Slots, used_lanes};

const BODIES_PER_TASK: usize = 256;
/// The room to spare on each side of a moving piece's box: a share of its size, up to a length in metres.
const SPARE_SHARE: f32 = 0.125;
const MAX_SPARE: f32 = 0.025;
/// A new box reaches this many further steps along the motion, up to a length in metres. Longer ones would find more
/// pairs than they save searches.
const STEPS_AHEAD: f32 = 1.5;
const MAX_AHEAD: f32 = 0.6;
/// A box is replaced when it has this many times the room that a new one would get.
const TOO_ROOMY: f32 = 4.0;

#[derive(Default)]
struct Fitter {
    pieces: Vec<u32>,
    refits: Vec<(u32, Aabb)>,
}

#[derive(Default)]
pub(crate) struct Refit {
    fitters: PerWorker<Fitter>,
    refits: Vec<(u32, Aabb)>,
}

impl Refit {
    pub(crate) fn awake_bodies(&mut self, team: &Team<'_>, state: &mut State) {
        let awake = std::mem::take(&mut state.bodies.awake);
        self.bodies(team, state, &awake);
        state.bodies.awake = awake;
    }

    /// `slots` must not repeat.
    pub(crate) fn bodies(&mut self, team: &Team<'_>, state: &mut State, slots: &[u32]) {
        let (mut poses, mut travel) =
            (std::mem::take(&mut state.pieces.pose), std::mem::take(&mut state.bodies.travel));
        let pass = Pass {
            bodies: &state.bodies,
            pieces: &state.pieces,
            poses: SharedSlice::new(poses.untracked()),
            travel: SharedSlice::new(travel.untracked()),
            step_seconds: state.step_seconds,
            longest_shift: state.settings.max_speed * state.step_seconds,
        };
        self.fitters.prepare(team);
        let (fitters, level) = (&self.fitters, team.level());
        team.for_each_range(slots.len(), BODIES_PER_TASK, |range, worker| {
            zone!("refit");
            let Fitter { pieces, refits } = &mut *fitters.get(worker);
            pieces.clear();
            for &slot in &slots[range] {
                pieces.extend(pass.pieces.chain(pass.bodies.links[slot as usize].first_piece));
            }
            dispatch!(level, simd => for block in pieces.chunks(BLOCK) {
                pass.fit(simd, block, refits);
            });
        });
        (state.pieces.pose, state.bodies.travel) = (poses, travel);

        zone!("move_boxes");
        for fitter in self.fitters.iter_mut() {
            self.refits.append(&mut fitter.refits);
        }
        self.refits.sort_unstable_by_key(|&(piece, _)| piece);
        for (piece, bounds) in self.refits.drain(..) {
            state.pieces.set_bounds(piece, &bounds);
            // A body that is not awake gets new boxes only by an edit, which has dropped its pairs.
            let body = state.pieces.get(piece).body;
            state.bodies.refitted[body as usize] = state.bodies.is_awake(body);
        }
    }
}

struct Pass<'a> {
    bodies: &'a Bodies,
    pieces: &'a Pieces,
    poses: SharedSlice<'a, Row>,
    travel: SharedSlice<'a, Row>,
    step_seconds: f32,
    longest_shift: f32,
}

impl Pass<'_> {
    #[inline(always)]
    fn fit<S: Simd>(&self, simd: S, block: &[u32], refits: &mut Vec<(u32, Aabb)>) {
        let pieces = Slots::of(block, |&piece| piece);
        let bodies = Slots::of(block, |&piece| self.pieces.get(piece).body);
        let reaches = Column(pieces.0.map(|piece| self.pieces.get(piece).reach));
        for part in Part::covering(simd, block.len()) {
            let (body, local) = (bodies.gather(part, &self.bodies.pose), pieces.gather(part, &self.pieces.local));
            let position = body.front() + body.rotation().rotate(local.front());
            let (rotation, radius) = (body.rotation() * local.rotation(), local.fourth());
            Fields::new(position, radius, rotation.v, rotation.w).store(|lane, row| {
                // SAFETY: a piece belongs to one body, and a body to one task.
                *unsafe { self.poses.get_mut(pieces.at(part, lane)) } = row;
            });

            let (shift, swing) = self.look_ahead(part, &bodies);
            let (form, axes) = (pieces.gather(part, &self.pieces.form), rotation.to_matrix());
            let (half, up) = (form.front(), axes.y_axis);
            let disc = WideVec3::new(sine_of(up.x), sine_of(up.y), sine_of(up.z)) * form.fourth();
            let extent = axes.x_axis.abs() * half.x + up.abs() * half.y + axes.z_axis.abs() * half.z + disc;
            let centre = position + axes * form.back();

            let zero = WideVec3::zero(simd);
            let (back, ahead) = (shift.min(zero), shift.max(zero));
            // The box around a turned box is far larger than a roundish hull, so the ball about its origin trims it.
            let ball = part.load(&reaches);
            let ball = everywhere(ball.gt(0.0).select(ball - radius, f32::INFINITY));
            // However it turns, it stays in the ball about its body's centre of mass.
            let orbit = everywhere(bodies.gather(part, &self.bodies.traits).back().x);
            let (margin, swing) = (everywhere(radius + 0.5 * CONTACT_MARGIN), everywhere(swing));
            let min = ((centre - extent).max(position - ball) - swing).max(body.front() - orbit) - margin + back;
            let max = ((centre + extent).min(position + ball) + swing).min(body.front() + orbit) + margin + ahead;
            let steps_ahead = (MAX_AHEAD / shift.length()).min(STEPS_AHEAD);
            let size = extent.x.max(extent.y).max(extent.z) + radius;
            let spare = everywhere((size * (2.0 * SPARE_SHARE)).min(MAX_SPARE));
            let excess = (spare + shift.abs() * steps_ahead) * TOO_ROOMY;

            let mut old = [Row::ZERO; BLOCK];
            for (lane, row) in old.iter_mut().enumerate().take(Wide::<S>::LANES) {
                let bounds = &self.pieces.bounds[pieces.at(part, lane)];
                *row = Row::new(bounds.min.extend(0.0), bounds.max.extend(0.0));
            }
            let old = Fields::load(simd, |lane| &old[lane]);
            let (room_below, room_above) = (min - old.front(), old.back() - max);
            let worst = room_below.min(room_above).min(excess - room_below.max(room_above));
            let misfits = worst.x.min(worst.y).min(worst.z).lt(0.0).bits() & used_lanes(part, block.len());
            if misfits != 0 {
                let (min, max) = (min - spare + back * steps_ahead, max + spare + ahead * steps_ahead);
                for lane in set_bits(misfits) {
                    refits.push((pieces.at(part, lane) as u32, Aabb { min: min.lane(lane), max: max.lane(lane) }));
                }
            }
        }
    }

    /// Works out and records the shift and swing that the bodies are expected to make.
    #[inline(always)]
    fn look_ahead<S: Simd>(&self, part: Part<S>, bodies: &Slots) -> (WideVec3<S>, Wide<S>) {
        let velocity = bodies.gather(part, &self.bodies.velocity);
        let core_reach = bodies.gather(part, &self.bodies.traits).back().x;
        let shift = velocity.front() * self.step_seconds;
        let shift = shift * (self.longest_shift / shift.length()).min(1.0);
        let swing = velocity.back().length() * self.step_seconds * core_reach;
        Fields::new(shift, swing, shift, swing).store(|lane, row| {
            // SAFETY: a body belongs to one task.
            unsafe { self.travel.get_mut(bodies.at(part, lane)) }.0[4..].copy_from_slice(&row.0[4..]);
        });
        (shift, swing)
    }
}

#[inline(always)]
fn sine_of<S: Simd>(cosine: Wide<S>) -> Wide<S> {
    (1.0 - cosine * cosine).max(0.0).sqrt()
}

#[inline(always)]
fn everywhere<S: Simd>(value: Wide<S>) -> WideVec3<S> {
    WideVec3::new(value, value, value)
}
