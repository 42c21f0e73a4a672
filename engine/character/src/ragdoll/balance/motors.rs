//! A balanced body's motors, which have a person's strength, and its flat soles.

use sinew_anim::ik::arc;
use sinew_core::glam::{Quat, Vec3};
use sinew_core::{Isometry, math};
use sinew_physics::{Collider, RotationMotor, Shape, Spring};

use super::{Mode, Ragdoll};
use crate::{Anatomy, Error, Segment};

/// A motor's damping over its stiffness, in seconds.
const DAMPING_SECONDS: f32 = 0.07;
/// No joint is told to turn faster, in rad/s. A leg's target whose spin changes by more in one step has been cut.
const FASTEST_TURN: f32 = 20.0;
const SOLE_FRICTION: f32 = 1.0;
/// Its arms begin to reach out at a lean of so many metres, and are out at so many.
const REACHING_LEAN: [f32; 2] = [0.4, 0.7];
/// They point so far down for each metre that they point towards the fall.
const REACHING_DOWN: f32 = 0.6;
/// And keep this share of where they were, so that they stay apart.
const REACHING_SHARE: f32 = 0.85;
/// What a falling body's legs keep of their stiffness and strength, so that they give way under it.
const FALLING_LEGS: f32 = 0.06;

/// In N·m/rad, and the most torque in N·m.
fn stiffness_and_strength(segment: Segment) -> [f32; 2] {
    match segment {
        Segment::Abdomen => [900.0, 200.0],
        Segment::Chest => [900.0, 150.0],
        Segment::Thigh | Segment::Shin => [500.0, 200.0],
        Segment::Foot => [400.0, 150.0],
        Segment::UpperArm => [120.0, 50.0],
        Segment::Head | Segment::Forearm => [80.0, 35.0],
        _ => [25.0, 10.0],
    }
}

impl Ragdoll {
    /// Whether a balanced body's animation jumps to these frames, as at the end of a take that is no true loop.
    pub(in crate::ragdoll) fn is_cut(&self, anatomy: &Anatomy, frames: &[Isometry], seconds: f32) -> bool {
        let Some(biped) = anatomy.biped().filter(|_| self.has_history && self.limbs[0].driven == Mode::Balanced) else {
            return false;
        };
        let most = FASTEST_TURN / self.units(anatomy, biped).time * seconds;
        biped.legs.into_iter().flatten().any(|part| {
            let parent = anatomy.parts()[part].parent.unwrap_or(0);
            let (limb, above) = (&self.limbs[part], &self.limbs[parent]);
            let spin = limb.goal_spin_in(above);
            let turn = frames[parent].rotation.conjugate() * frames[part].rotation * limb.target.rotation.conjugate();
            // For angles this small, twice the vector part is the rotation vector.
            (2.0 * turn.w.signum() * turn.xyz()).distance(spin * seconds) > most
        })
    }

    /// `spin` is that of the part's goal in its joint's frame.
    pub(in crate::ragdoll) fn balancing_motor(
        &self,
        anatomy: &Anatomy,
        [index, parent]: [usize; 2],
        spin: Vec3,
        seconds: f32,
    ) -> Option<RotationMotor> {
        let (balance, biped) = self.balance.zip(anatomy.biped())?;
        let (units, part, limb) = (self.units(anatomy, biped), &anatomy.parts()[index], &self.limbs[index]);
        let mut turn = biped.axes[parent] * balance.smoothed.turn_of(biped, index);
        if part.segment == Segment::UpperArm {
            let [begun, whole] = REACHING_LEAN;
            let share =
                balance.falling.map_or(math::smoothstep((balance.lean.length() - begun) / (whole - begun)), |_| 1.0);
            let way = balance.lean.normalize_or_zero() - Vec3::Y * REACHING_DOWN;
            let (from, to) =
                (limb.goal.rotation * part.capsule.centre(), self.shown_rotation(anatomy, parent).conjugate() * way);
            turn = if share > 0.0 { math::rotation_to_vector(arc(from, to)) * (share * REACHING_SHARE) } else { turn };
        }
        let spin = spin.clamp_length_max(FASTEST_TURN / units.time);
        let goal = part.limits.joint_rotation(math::rotation_from_vector(turn) * limb.goal.rotation);
        let tone = if balance.falling.is_some() && biped.place_in_leg(index).is_some() { FALLING_LEGS } else { 1.0 };
        let [stiffness, strength] = stiffness_and_strength(part.segment).map(|it| it * units.torque * tone);
        let stiffness = stiffness * self.settings.stiffness;
        let spring = Spring::stiffness(stiffness, stiffness * DAMPING_SECONDS * units.time);
        // The target is where the step ends, and the spring pulls throughout it.
        let midway = goal * math::rotation_from_vector(-0.5 * seconds * spin);
        Some(RotationMotor::rotation(midway, spring).moving_at(spin).max_torque(strength * self.settings.strength))
    }

    /// A part's rotation in the world after the last step.
    fn shown_rotation(&self, anatomy: &Anatomy, part: usize) -> Quat {
        anatomy.lineage(part).fold(Quat::IDENTITY, |below, above| self.limbs[above].shown.rotation * below)
    }

    /// The box that takes the place of a foot's capsule.
    pub(in crate::ragdoll) fn sole_of(&self, anatomy: &Anatomy, part: usize) -> Result<Option<Collider>, Error> {
        let Some((biped, (side, 2))) = anatomy.biped().and_then(|it| Some((it, it.place_in_leg(part)?))) else {
            return Ok(None);
        };
        let (sole, axes) = (biped.soles[side], biped.axes[part]);
        let collider = Collider::new(Shape::cuboid(sole.half_extents() * self.scale)?).friction(SOLE_FRICTION);
        Ok(Some(collider.offset(Isometry::new(axes * sole.centre() * self.scale, axes))))
    }

    /// A bit for each earlier part that this one collides with: each shin and foot with those of the other leg.
    pub(in crate::ragdoll) fn leg_rivals(anatomy: &Anatomy, part: usize) -> u64 {
        let other = |biped: &crate::anatomy::Biped| match biped.place_in_leg(part)? {
            (_, 0) => None,
            (side, _) => Some(biped.legs[1 - side][1..].iter().map(|part| 1 << part).sum::<u64>()),
        };
        anatomy.biped().and_then(other).unwrap_or(0) & anatomy.strangers(part)
    }
}
