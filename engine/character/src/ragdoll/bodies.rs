//! Makes and changes the bodies.

use sinew_anim::ik::arc;
use sinew_anim::{ModelPose, Pose};
use sinew_core::glam::Vec3;
use sinew_core::{Isometry, Transform};
use sinew_physics::{Body, BodyId, BodyKind, Collider, Material, Physics, Shape, View};

use super::limb::{Gap, Limb, Limbs};
use super::{Mode, Phase, Ragdoll, RagdollSettings};
use crate::{Anatomy, BodyPart, Error};

const FRICTION: f32 = 0.7;
/// Flesh does not roll as a capsule does.
const ROLLING_RESISTANCE: f32 = 0.1;
/// In 1/s.
const ANGULAR_DAMPING: f32 = 0.5;

/// A part's frame in world space.
pub(super) fn frame_of(part: &BodyPart, pose: &ModelPose, placement: &Transform) -> Isometry {
    let frame = part.frame_in(pose);
    Isometry::new(placement.transform_point(frame.position), (placement.rotation * frame.rotation).normalize())
}

impl Ragdoll {
    /// Adds a body for each part, in a pose. They carry `user_data`. [`attach`](Self::attach) comes next.
    #[doc(hidden)]
    pub fn new(
        anatomy: &Anatomy,
        settings: RagdollSettings,
        (pose, placement): (&ModelPose, &Transform),
        user_data: u64,
        physics: &mut View<&mut Physics>,
    ) -> Result<Self, Error> {
        let scale = Self::check(&settings, placement)?;
        let size = 2.0 * scale * anatomy.rest_bounds().half_extents().max_element();
        let (limbs, phase, lying) = (Vec::new(), Phase::Standing, Pose::default());
        let mut ragdoll = Self {
            settings,
            scale,
            size,
            limbs: Limbs(limbs),
            phase,
            lying,
            hit: 0.0,
            has_history: false,
            is_coarse: false,
            walker: None,
            has_parked_walker: false,
            given_mass: None,
            yielding: 0.0,
            pace: Vec3::ZERO,
            last_blow: 0.0,
            needs_clearing: false,
            is_pinned: false,
            balance: None,
            aimed_at: placement.position,
        };
        let outcome = ragdoll.add_limbs(anatomy, pose, placement, user_data, physics);
        if outcome.is_err() {
            ragdoll.remove(physics);
        }
        outcome.map(|()| ragdoll)
    }

    /// Refuses what [`new`](Self::new) would, and gives the scale.
    #[doc(hidden)]
    pub fn check(settings: &RagdollSettings, placement: &Transform) -> Result<f32, Error> {
        settings.check()?;
        let scale = placement.scale.x;
        let is_uniform = scale > 0.0 && placement.scale.abs_diff_eq(Vec3::splat(scale), 1e-3 * scale);
        is_uniform.then_some(scale).ok_or_else(|| Error::invalid("ragdoll", "its scale must be positive and uniform"))
    }

    fn capsule_of(&self, part: &BodyPart) -> Result<Collider, Error> {
        let capsule = part.capsule.scaled(self.scale);
        let shape = match 0.5 * capsule.from.distance(capsule.to) {
            0.0 => Shape::sphere(capsule.radius),
            half_height => Shape::capsule(capsule.radius, half_height),
        };
        let material = Material::default().friction(FRICTION).rolling_resistance(ROLLING_RESISTANCE * capsule.radius);
        let offset = Isometry::new(capsule.centre(), arc(Vec3::Y, capsule.to - capsule.from));
        Ok(Collider::new(shape?).offset(offset).material(material))
    }

    /// A balanced part has no damping, which would be a torque from nowhere, and a balanced foot has a flat sole.
    pub(super) fn restate_build(
        &self,
        anatomy: &Anatomy,
        part: usize,
        before: Mode,
        physics: &mut Physics,
    ) -> Result<(), Error> {
        let (id, is_balanced) = (self.limbs[part].body, self.limbs[part].driven == Mode::Balanced);
        if is_balanced == (before == Mode::Balanced) {
            return Ok(());
        }
        physics.set_body(id, physics.body(id)?.angular_damping(if is_balanced { 0.0 } else { ANGULAR_DAMPING }))?;
        let Some(sole) = self.sole_of(anatomy, part)? else { return Ok(()) };
        let collider = if is_balanced { sole } else { self.capsule_of(&anatomy.parts()[part])? };
        Ok(physics.set_colliders(id, [collider.layers(self.settings.layers).mask(self.settings.mask)])?)
    }

    fn add_limbs(
        &mut self,
        anatomy: &Anatomy,
        pose: &ModelPose,
        placement: &Transform,
        user_data: u64,
        physics: &mut View<&mut Physics>,
    ) -> Result<(), Error> {
        for (index, part) in anatomy.parts().iter().enumerate() {
            let (mass, frame) = (self.mass_of(anatomy, part), frame_of(part, pose, placement));
            let collider = self.capsule_of(part)?.layers(self.settings.layers).mask(self.settings.mask);
            let body = Body::kinematic()
                .mass(mass)
                .inertia([self.inertia_of(anatomy, part); 3])
                .angular_damping(ANGULAR_DAMPING);
            let own = part.parent.map_or(frame, |parent| self.limbs[parent].goal_in_world.inverse_mul(&frame));
            self.limbs.0.push(Limb {
                body: physics.add_body(frame, body.user_data(user_data), [collider])?,
                joint: None,
                mode: self.settings.mode,
                weight: 1.0,
                driven: Mode::Animated,
                is_dynamic: false,
                stun: 0.0,
                collides_with: 0,
                slack: Vec3::ZERO,
                load: self.load_of(anatomy, index),
                target: own,
                gap: Gap::default(),
                goal: own,
                goal_in_world: frame,
                goal_motion: [Vec3::ZERO; 2],
                shown: own,
                shown_before: own,
            });
        }
        Ok(())
    }

    /// Tells it which body or walker is its character's own, if any. Its parts pass through that one.
    #[doc(hidden)]
    pub fn attach(
        &mut self,
        anatomy: &Anatomy,
        own: Option<BodyId>,
        physics: &mut View<&mut Physics>,
    ) -> Result<(), Error> {
        let walker = own.filter(|&body| physics.is_walker(body));
        self.has_parked_walker &= self.walker == walker;
        self.walker = walker;
        self.limbs.iter_mut().for_each(|limb| limb.collides_with = 0);
        physics.add_family(&self.bodies().chain(own).collect::<Vec<_>>())?;
        self.match_masses(anatomy, physics)?;
        if self.wants_balance() { self.park_walker(physics) } else { Ok(()) }
    }

    /// Takes its bodies out of the world, and gives its walker back.
    #[doc(hidden)]
    pub fn remove(&self, physics: &mut Physics) {
        self.bodies().for_each(|body| drop(physics.remove_body(body)));
        let Some(walker) = self.walker else { return };
        if self.has_parked_walker {
            drop(physics.body(walker).and_then(|body| physics.set_body(walker, body.enabled(true))));
        }
        drop(physics.stand_for_family(walker, false));
        drop(self.give_back_mass(walker, physics));
    }

    /// Far away, a ragdoll has no collisions with itself.
    #[doc(hidden)]
    pub fn set_coarse(&mut self, on: bool, physics: &mut View<&mut Physics>) -> Result<(), Error> {
        // A change would wake it.
        if on != self.is_coarse && !self.is_asleep(physics) {
            self.is_coarse = on;
            (0..self.limbs.len()).try_for_each(|part| self.restate_body(part, physics))?;
        }
        Ok(())
    }

    /// Whether a part has no body for now: far away, the root stands for all the parts that are only animated.
    pub(super) fn is_left_out(&self, part: usize) -> bool {
        self.is_coarse && part > 0 && !self.limbs.iter().any(|limb| limb.is_dynamic)
    }

    /// Makes a part's body what its limb says. One that starts to be dynamic takes its goal's place and motion.
    pub(super) fn restate_body(&self, part: usize, physics: &mut View<&mut Physics>) -> Result<(), Error> {
        let limb = &self.limbs[part];
        let old = physics.body(limb.body)?;
        let mut body = old.enabled(!self.is_left_out(part));
        body.kind = if limb.is_dynamic { BodyKind::Dynamic } else { BodyKind::Kinematic };
        if body.enabled && !old.enabled {
            physics.teleport(limb.body, limb.goal_in_world)?;
        }
        if body.kind != old.kind {
            let [velocity, spin] = if limb.is_dynamic { limb.goal_motion } else { [Vec3::ZERO; 2] };
            let lever = physics.centre_of_mass(limb.body)? - physics.state(limb.body)?.pose.position;
            body = body.velocity(velocity + spin.cross(lever)).angular_velocity(spin);
        }
        if body != old {
            physics.set_body(limb.body, body)?;
        }
        Ok(())
    }
}
