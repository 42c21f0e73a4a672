//! How far a part may turn against its parent.

use sinew_core::glam::{Mat3, Quat, Vec2, Vec3, Vec4};
use sinew_core::{StateHasher, math};

/// A swing-twist joint's range. It has a frame on each part; the twist is about their X, and the swing is the angle
/// between the two X axes. An elbow is a wide twist within a narrow swing.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct JointLimits {
    /// The joint's frame in the parent's. Its X is the middle of the cone.
    pub on_parent: Quat,
    /// The joint's frame in the part's own.
    pub on_part: Quat,
    /// The least and the greatest twist.
    pub twist_degrees: [f32; 2],
    /// The half angles of the cone, about the frame's Y and Z.
    pub swing_degrees: [f32; 2],
}

impl Default for JointLimits {
    fn default() -> Self {
        Self {
            on_parent: Quat::IDENTITY,
            on_part: Quat::IDENTITY,
            twist_degrees: [-20.0, 20.0],
            swing_degrees: [40.0; 2],
        }
    }
}

/// A joint's rotation as a swing and then a twist, in radians.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Bend {
    pub twist: f32,
    /// The rotation vector's parts about Y and Z.
    pub swing: Vec2,
}

impl Bend {
    /// Of the frame on the part, in the frame on the parent.
    pub fn of(rotation: Quat) -> Self {
        let axis = rotation * Vec3::X;
        let about = Vec2::new(-axis.z, axis.y);
        let swing = about.normalize_or(Vec2::X) * math::atan2(about.length(), axis.x);
        Self { twist: 2.0 * math::atan2(rotation.x * rotation.w.signum(), rotation.w.abs()), swing }
    }
}

impl JointLimits {
    /// The rotation of the joint, given that of the part in its parent's frame.
    #[inline]
    pub(crate) fn joint_rotation(&self, part_in_parent: Quat) -> Quat {
        self.on_parent.conjugate() * part_in_parent * self.on_part
    }

    /// By how many radians a part's rotation in its parent's frame lies outside the limits, in twist or in swing.
    pub fn excess(&self, part_in_parent: Quat) -> f32 {
        let Bend { twist, swing } = Bend::of(self.joint_rotation(part_in_parent));
        let [low, high] = self.twist_degrees.map(f32::to_radians);
        let fullness = (swing / Vec2::from(self.swing_degrees.map(f32::to_radians))).length();
        (low - twist).max(twist - high).max(swing.length() * (1.0 - fullness.max(1.0).recip()))
    }

    pub(super) fn check(&self) -> Result<(), &'static str> {
        let [low, high] = self.twist_degrees;
        if ![self.on_parent, self.on_part].iter().all(|frame| frame.length_squared().is_normal()) {
            Err("the joint's frames must be finite rotations")
        } else if !(-180.0 <= low && low < high && high <= 180.0) {
            Err("`twist_degrees` must rise, from -180 at least to 180 at most")
        } else if !self.swing_degrees.iter().all(|angle| (1.0..=170.0).contains(angle)) {
            Err("`swing_degrees` must be from 1 to 170")
        } else {
            Ok(())
        }
    }

    /// Frames that are of unit length already keep their bits.
    pub(super) fn normalise(&mut self) {
        for frame in [&mut self.on_parent, &mut self.on_part] {
            if (frame.length_squared() - 1.0).abs() > 1e-5 {
                *frame = frame.normalize();
            }
        }
    }

    pub(super) fn hash_into(&self, hasher: &mut StateHasher) {
        hasher.add(&[self.on_parent, self.on_part].map(Vec4::from)).add(&[self.twist_degrees, self.swing_degrees]);
    }
}

/// The rotation whose X is `x`, and whose Y is as near to `y` as it can be.
pub(super) fn frame_along(x: Vec3, y: Vec3) -> Quat {
    let x = x.normalize_or(Vec3::X);
    let y = y.reject_from_normalized(x);
    let y = if y.length_squared() > 1e-8 { y.normalize() } else { x.any_orthonormal_vector() };
    Quat::from_mat3(&Mat3::from_cols(x, y, x.cross(y))).normalize()
}
