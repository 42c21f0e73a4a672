//! Measures each row's position and direction, and how the rows act on one another.

use glam::Vec3;
use sinew_core::lanes::{Part, Simd, Wide, WideMat3, WideQuat, WideVec3};

use super::angles::{atan2, nearest_turn};
use super::block::{Block, Spatial};
use crate::joint::layout::Coordinate::{self, Cone, Length, SwingY, SwingZ, TurnX, TurnY, TurnZ, Twist, X, Y, Z};
use crate::joint::layout::Layout;
use crate::solver::{SharedRows, Symmetric};

/// A row whose coupling is below this share of the bodies' greatest holds only rounding noise.
const NOISE: f32 = 2e-6;
/// The least 1 + cos(swing) that is divided by. Twist has no meaning where the axes are opposed.
const LEAST_ALIGNMENT: f32 = 0.01;
/// In rad/s. No gap is whirled at more than half this, which any sub-step can follow.
const WHIRLING: f32 = 60.0;
/// An anchor within this share of the radius of gyration from the axis of a spin stays in place.
const NEAR_AXIS: f32 = 0.1;
/// The least sine that is divided by.
const LEAST_SINE: f32 = 1e-6;

#[inline(always)]
pub(super) fn measure<S: Simd>(part: Part<S>, block: &mut Block, layout: &Layout, shared: &SharedRows<'_>) {
    for side in 0..2 {
        let (inverse_inertia, inverse_mass) = Symmetric::from_response(block.read(part, side, &shared.response));
        inverse_inertia.store(part, &mut block.sides[side].inverse_inertia);
        part.store_vec3(&mut block.sides[side].inverse_mass, inverse_mass);
    }
    let impulses = block.impulses(part, layout);
    let before = block.combine(part, layout, &impulses);
    let moments_before = [block.sides[0].moment(part, before), block.sides[1].moment(part, before)];

    place_rows(part, block, layout, shared);
    couple_rows(part, block, layout);

    // The bodies will be given the old impulses again, and are owed the difference.
    let after = block.combine(part, layout, &impulses);
    for index in 0..2 {
        let side = &mut block.sides[index];
        let spin = side.spin_from(part, side.moment(part, after) - moments_before[index]);
        part.store_vec3(&mut side.replay_spin, spin);
    }
    if !layout.pattern.pinned {
        part.store_vec3(&mut block.replay_impulse, after.linear - before.linear);
    }
}

/// Writes the rows that a layout has, and passes over the others.
struct Rows<'a, S: Simd> {
    part: Part<S>,
    block: &'a mut Block,
    layout: &'a Layout,
}

impl<S: Simd> Rows<'_, S> {
    #[inline(always)]
    fn set(&mut self, coordinate: Coordinate, position: Wide<S>, direction: WideVec3<S>) {
        if self.layout.pattern.has(coordinate) {
            let row = self.layout.row_of(coordinate);
            self.part.store(&mut self.block.rows[row].position, position);
            self.part.store_vec3(&mut self.block.directions[row], direction);
        }
    }

    /// The angle about the second frame's X that is left when the swing is taken away.
    #[inline(always)]
    fn twist(&mut self, relative: WideQuat<S>, direction: WideVec3<S>) {
        let mut reference = self.part.load(&self.block.twist);
        if self.layout.pattern.has(Twist) && !self.layout.pattern.springy {
            let [low, high] = &self.block.limits[self.layout.row_of(Twist)];
            reference = reference.clamp(self.part.load(low), self.part.load(high));
        }
        // Of the quaternion's two signs, this one keeps the precision of small angles.
        let angle = nearest_turn(2.0 * atan2(relative.v.x * relative.w.signum(), relative.w.abs()), reference);
        self.part.store(&mut self.block.twist, angle);
        self.set(Twist, angle, direction);
    }

    /// Each swing is twice the angle of the axis's stereographic projection, which holds up to half a turn.
    #[inline(always)]
    fn swings(&mut self, frame: WideMat3<S>, axis: WideVec3<S>, local: WideVec3<S>, alignment: Wide<S>) {
        for (coordinate, across, towards) in [(SwingY, -local.z, -frame.z_axis), (SwingZ, local.y, frame.y_axis)] {
            let scale = 2.0 / (alignment * alignment + across * across);
            let gradient = (towards * alignment - frame.x_axis * across) * scale;
            self.set(coordinate, 2.0 * atan2(across, alignment), axis.cross(gradient));
        }
    }

    /// The rotation vector from the motor's target to the second frame.
    #[inline(always)]
    fn turns(&mut self, relative: WideQuat<S>, frame: WideMat3<S>) {
        let error = self.part.load_quat(&self.block.target).conjugate() * relative;
        let sine = error.v.length().max(LEAST_SINE);
        let vector = error.v * (2.0 * atan2(sine, error.w.abs()) / sine).copysign(error.w);
        self.set(TurnX, vector.x, frame.x_axis);
        self.set(TurnY, vector.y, frame.y_axis);
        self.set(TurnZ, vector.z, frame.z_axis);
    }
}

/// By how much the second frame's X lies outside the cone of the first `frame`, and the turn that adds to that. The
/// swing, as a rotation vector, must lie within an ellipse.
#[inline(always)]
pub(super) fn cone<S: Simd>(
    part: Part<S>,
    block: &Block,
    frame: WideMat3<S>,
    axis: WideVec3<S>,
) -> (Wide<S>, WideVec3<S>) {
    let local = frame.transpose_mul(axis);
    let sine = (local.y * local.y + local.z * local.z).sqrt();
    let (swing, inverse_sine) = (atan2(sine, local.x), sine.recip_above(LEAST_SINE));
    let (about_y, about_z) = (sine.gt(LEAST_SINE).select(-local.z * inverse_sine, 1.0), local.y * inverse_sine);
    let outwards = frame.y_axis * about_y + frame.z_axis * about_z;

    let (tight_y, tight_z) = (part.load(&block.cone[0]), part.load(&block.cone[1]));
    let allowed_squared = (about_y * about_y * tight_y + about_z * about_z * tight_z).recip();
    // The rim of an ellipse is not square to its radius.
    let slant = about_y * about_z * (tight_z - tight_y) * allowed_squared * swing / sine.max(LEAST_ALIGNMENT);
    (swing - allowed_squared.sqrt(), outwards + axis.cross(outwards) * slant)
}

/// The square of a body's spin, as far as that leaves its anchor in place. One that swings gets shorter sub-steps.
#[inline(always)]
fn whirl<S: Simd>(part: Part<S>, block: &Block, shared: &SharedRows<'_>, side: usize, lever: WideVec3<S>) -> Wide<S> {
    let (spin, [xx, yy, zz, ..]) =
        (block.read(part, side, &shared.velocity).back(), &block.sides[side].inverse_inertia);
    let turning = part.load(xx) + part.load(yy) + part.load(zz);
    let per_square_metre =
        turning / (3.0 * NEAR_AXIS * NEAR_AXIS * block.sides[side].mobility(part)).max(f32::MIN_POSITIVE);
    (spin.length_squared() - spin.cross(lever).length_squared() * per_square_metre).max(0.0)
}

#[inline(always)]
fn place_rows<S: Simd>(part: Part<S>, block: &mut Block, layout: &Layout, shared: &SharedRows<'_>) {
    let pattern = layout.pattern;
    let [rotation_a, rotation_b] = block.read_rotations(part, shared);
    let lever_a = rotation_a.rotate(part.load_vec3(&block.sides[0].anchor));
    let lever_b = rotation_b.rotate(part.load_vec3(&block.sides[1].anchor));
    let shift = block.read(part, 1, &shared.delta).front() - block.read(part, 0, &shared.delta).front();
    // In this order, an anchor in the world cancels exactly however far it is from the origin.
    let gap = ((part.load_vec3(&block.start_offset) - lever_a) + lever_b) + shift;

    // A sliding joint pushes the first body where the second's anchor now is.
    let slides = !pattern.pinned && !pattern.has(Length);
    let (mut reach_a, mut reach_b) = (if slides { lever_a + gap } else { lever_a }, lever_b);
    if pattern.pinned {
        // Both are pushed at one point, or a joint that gapes would change their angular momentum.
        let [a, b] = [block.sides[0].mobility(part), block.sides[1].mobility(part)];
        let share = a / (a + b).max(f32::MIN_POSITIVE);
        // A wheel that is pushed beside its anchor whirls the gap round with it, so a fast one draws the point to itself.
        let pull_a = whirl(part, block, shared, 0, lever_a);
        let pull_b = whirl(part, block, shared, 1, lever_b);
        let share = share + (pull_b * (1.0 - share) - pull_a * share) / (WHIRLING * WHIRLING + pull_a + pull_b);
        (reach_a, reach_b) = (lever_a + gap * share, lever_b - gap * (1.0 - share));
    }
    part.store_vec3(&mut block.sides[0].lever, reach_a);
    part.store_vec3(&mut block.sides[1].lever, reach_b);
    if pattern.pinned {
        for row in 0..3 {
            part.store(&mut block.rows[row].position, [gap.x, gap.y, gap.z][row]);
        }
    }
    let mut rows = Rows { part, block, layout };
    if pattern.has(Length) {
        rows.set(Length, gap.length(), gap.normalize_or(WideVec3::splat(part.simd, Vec3::Y)));
    }
    if !pattern.needs_frames() {
        return;
    }

    let rotation_a = rotation_a * part.load_quat(&rows.block.frames[0]);
    let rotation_b = rotation_b * part.load_quat(&rows.block.frames[1]);
    let (frame_a, frame_b) = (rotation_a.to_matrix(), rotation_b.to_matrix());
    if slides {
        rows.set(X, gap.dot(frame_a.x_axis), frame_a.x_axis);
        rows.set(Y, gap.dot(frame_a.y_axis), frame_a.y_axis);
        rows.set(Z, gap.dot(frame_a.z_axis), frame_a.z_axis);
    }
    let (relative, axis) = (rotation_a.conjugate() * rotation_b, frame_b.x_axis);
    let local = frame_a.transpose_mul(axis);
    let alignment = (1.0 + local.x).max(LEAST_ALIGNMENT);
    if pattern.has(Twist) || pattern.counts_turns {
        rows.twist(relative, if pattern.axle { frame_a.x_axis } else { (frame_a.x_axis + axis) * alignment.recip() });
    }
    if pattern.axle {
        // Held at zero, the swings equal their sines.
        rows.set(SwingY, -local.z, frame_a.y_axis);
        rows.set(SwingZ, local.y, frame_a.z_axis);
    } else if pattern.has(SwingY) || pattern.has(SwingZ) {
        rows.swings(frame_a, axis, local, alignment);
    }
    if pattern.has(Cone) {
        let (excess, direction) = cone(part, rows.block, frame_a, axis);
        rows.set(Cone, excess, direction);
    }
    if pattern.has(TurnX) {
        rows.turns(relative, frame_b);
    }
}

/// Fills the couplings, and eliminates the locked rows from those of the rows after them.
#[inline(always)]
fn couple_rows<S: Simd>(part: Part<S>, block: &mut Block, layout: &Layout) {
    for row in 0..layout.rows {
        let direction = if layout.is_world_axis(row) {
            WideVec3::splat(part.simd, Vec3::AXES[row])
        } else {
            part.load_vec3(&block.directions[row])
        };
        let mut impulse = Spatial::zero(part.simd);
        *(if layout.coordinates[row].is_linear() { &mut impulse.linear } else { &mut impulse.angular }) = direction;
        let parting = block.parting(part, impulse);
        for other in row..layout.rows {
            let speed = block.project(part, layout, other, parting);
            block.set_coupling(part, row, other, speed);
        }
    }

    let (linear_noise, angular_noise) = noise(part, block);
    for row in 0..layout.rows {
        let own = block.coupling(part, row, row);
        let noise = if layout.coordinates[row].is_linear() { linear_noise } else { angular_noise };
        let mass = own.gt(noise).select(own.recip(), 0.0);
        part.store(&mut block.rows[row].mass, mass);
        if row >= layout.locked {
            block.set_coupling(part, row, row, own.max(noise));
            continue;
        }
        for later in row + 1..layout.rows {
            let share = block.coupling(part, row, later) * mass;
            for other in later..layout.rows {
                let rest = block.coupling(part, later, other) - share * block.coupling(part, row, other);
                block.set_coupling(part, later, other, rest);
            }
        }
    }
}

/// The couplings of a linear and of an angular row that cannot be told from zero.
#[inline(always)]
fn noise<S: Simd>(part: Part<S>, block: &Block) -> (Wide<S>, Wide<S>) {
    let mut linear = Wide::splat(part.simd, f32::MIN_POSITIVE / NOISE);
    let mut angular = linear;
    for side in &block.sides {
        let [xx, yy, zz, ..] = &side.inverse_inertia;
        let (turning, moving) = (part.load(xx) + part.load(yy) + part.load(zz), part.load_vec3(&side.inverse_mass));
        linear += moving.x + moving.y + moving.z + turning * part.load_vec3(&side.lever).length_squared();
        angular += turning;
    }
    (linear * NOISE, angular * NOISE)
}
