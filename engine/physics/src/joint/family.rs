//! Sets of bodies, such as a ragdoll's, in which only chosen pairs collide.

use serde::{Deserialize, Serialize};

use super::Joints;
use crate::error::check;
use crate::store::{Bodies, NONE, State};
use crate::{BodyId, Error, Physics};

const MOST_MEMBERS: usize = u64::BITS as usize;

/// A body's place in its family.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Kin {
    /// Names the family: its first body, which need not exist any more.
    head: BodyId,
    member: u32,
    /// A bit for each member that it collides with.
    meets: u64,
}

impl Joints {
    #[inline]
    fn kin_of(&self, body: u32) -> Option<&Kin> {
        self.kin.get(body as usize)?.as_ref()
    }

    /// Whether two bodies are of one family, and have not been let meet.
    #[inline]
    pub(super) fn are_estranged(&self, a: u32, b: u32) -> bool {
        let both = self.kin_of(a).zip(self.kin_of(b));
        both.is_some_and(|(a, b)| a.head == b.head && a.meets >> b.member & 1 == 0)
    }

    #[inline]
    pub(crate) fn are_kin(&self, a: u32, b: u32) -> bool {
        self.kin_of(a).zip(self.kin_of(b)).is_some_and(|(a, b)| a.head == b.head)
    }

    pub(super) fn set_kin(&mut self, body: u32, kin: Option<Kin>) {
        if kin.is_some() {
            self.kin.grow(body as usize + 1, None);
        }
        self.kin.get_mut(body as usize).into_iter().for_each(|place| *place = kin);
    }

    /// Each body that is in a family.
    pub(super) fn families(&self) -> impl Iterator<Item = (u32, Kin)> {
        (0..NONE).zip(&self.kin).filter_map(|(body, kin)| Some((body, (*kin)?)))
    }

    pub(super) fn load_kin(&mut self, saved: &[(BodyId, Kin)], bodies: &Bodies) -> Result<(), Error> {
        for &(body, kin) in saved {
            check::that((kin.member as usize) < MOST_MEMBERS, "a place in a family", "below 64", kin.member)?;
            self.set_kin(bodies.slot(body)?, Some(kin));
        }
        Ok(())
    }
}

impl State {
    fn set_meeting(&mut self, bodies: [u32; 2], meet: bool) {
        self.change_joints_between(bodies, |state| {
            let members = bodies.map(|body| state.joints.kin_of(body).map_or(0, |kin| kin.member));
            for (body, other) in bodies.into_iter().zip([members[1], members[0]]) {
                if let Some(kin) = &mut state.joints.kin[body as usize] {
                    kin.meets = kin.meets & !(1 << other) | u64::from(meet) << other;
                }
            }
        });
    }
}

impl Physics {
    /// Makes a family of up to 64 bodies. They pass through one another, but for the pairs that
    /// [`set_meeting`](Self::set_meeting) lets collide. It may take in other families, but only whole ones.
    ///
    /// ```
    /// # use sinew_core::Workers;
    /// # use sinew_physics::{Body, Physics, Shape};
    /// # let mut physics = Physics::new();
    /// let shelf = physics.add_body([0.0; 3], Body::fixed(), [Shape::cuboid([1.0, 0.1, 1.0])?])?;
    /// let ghost = physics.add_body([0.0, 0.2, 0.0], Body::dynamic(), [Shape::sphere(0.1)?])?;
    /// let ball = physics.add_body([0.5, 0.2, 0.0], Body::dynamic(), [Shape::sphere(0.1)?])?;
    /// physics.add_family(&[shelf, ghost, ball])?;
    /// physics.set_meeting(shelf, ball, true)?;
    /// for _ in 0..60 {
    ///     physics.step(&mut Workers::serial(), 1.0 / 60.0)?;
    /// }
    /// assert!(physics.state(ghost)?.pose.position.y < -4.0 && physics.state(ball)?.pose.position.y > 0.19);
    /// # Ok::<(), sinew_physics::Error>(())
    /// ```
    pub fn add_family(&mut self, members: &[BodyId]) -> Result<(), Error> {
        check::that(members.len() <= MOST_MEMBERS, "a family's size", "at most 64", members.len())?;
        for (index, &id) in members.iter().enumerate() {
            let (slot, joints) = (self.state.bodies.slot(id)?, &self.state.joints);
            let is_left_behind = |other| joints.are_kin(slot, other) && members.iter().all(|id| id.slot != other);
            let splits_one = joints.kin_of(slot).is_some() && joints.families().any(|(other, _)| is_left_behind(other));
            if splits_one || members[..index].contains(&id) {
                return Err(Error::AlreadyInFamily);
            }
        }
        members.iter().for_each(|id| self.state.joints.set_kin(id.slot, None));
        for (member, id) in members.iter().enumerate() {
            self.state.joints.set_kin(id.slot, Some(Kin { head: members[0], member: member as u32, meets: u64::MAX }));
            members[..member].iter().for_each(|other| self.state.set_meeting([other.slot, id.slot], false));
            self.state.wake(id.slot);
        }
        Ok(())
    }

    /// Says whether two bodies of one family collide, and wakes them if that is a change.
    pub fn set_meeting(&mut self, a: BodyId, b: BodyId, meet: bool) -> Result<(), Error> {
        let slots = [self.state.bodies.slot(a)?, self.state.bodies.slot(b)?];
        let heads = slots.map(|slot| self.state.joints.kin_of(slot).map(|kin| kin.head));
        if a == b || heads[0].is_none() || heads[0] != heads[1] {
            return Err(Error::NotInOneFamily);
        }
        if self.state.joints.are_estranged(slots[0], slots[1]) == meet {
            slots.into_iter().for_each(|slot| self.state.wake(slot));
            self.state.set_meeting(slots, meet);
        }
        Ok(())
    }
}
