//! Sets of bodies, such as a ragdoll's, in which only chosen pairs collide.

use serde::{Deserialize, Serialize};

use super::Joints;
use crate::error::check;
use crate::lists::NONE;
use crate::store::{Bodies, State};
use crate::{BodyId, Error, Physics};

const MOST_MEMBERS: usize = u64::BITS as usize;

/// A body's place in its family.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Membership {
    /// Names the family: its first body, which need not exist any more.
    head: BodyId,
    member: u32,
    /// A bit for each member that it collides with.
    #[serde(rename = "meets")]
    collides_with: u64,
}

impl Joints {
    #[inline]
    fn membership_of(&self, body: u32) -> Option<&Membership> {
        self.memberships.get(body as usize)?.as_ref()
    }

    /// Whether two bodies are of one family, whose rule keeps them from colliding.
    #[inline]
    pub(super) fn family_filters_out(&self, a: u32, b: u32) -> bool {
        let both = self.membership_of(a).zip(self.membership_of(b));
        both.is_some_and(|(a, b)| a.head == b.head && a.collides_with >> b.member & 1 == 0)
    }

    /// What names a body's family.
    #[inline]
    pub(crate) fn family_of(&self, body: u32) -> Option<BodyId> {
        Some(self.membership_of(body)?.head)
    }

    #[inline]
    pub(crate) fn share_family(&self, a: u32, b: u32) -> bool {
        self.membership_of(a).zip(self.membership_of(b)).is_some_and(|(a, b)| a.head == b.head)
    }

    pub(super) fn set_membership(&mut self, body: u32, membership: Option<Membership>) {
        if membership.is_some() {
            self.memberships.grow(body as usize + 1, None);
        }
        self.memberships.get_mut(body as usize).into_iter().for_each(|place| *place = membership);
    }

    /// Each body that is in a family.
    pub(super) fn families(&self) -> impl Iterator<Item = (u32, Membership)> {
        (0..NONE).zip(&self.memberships).filter_map(|(body, membership)| Some((body, (*membership)?)))
    }

    pub(super) fn load_families(&mut self, saved: &[(BodyId, Membership)], bodies: &Bodies) -> Result<(), Error> {
        for &(body, membership) in saved {
            check::that(
                (membership.member as usize) < MOST_MEMBERS,
                "a place in a family",
                "below 64",
                membership.member,
            )?;
            self.set_membership(bodies.slot(body)?, Some(membership));
        }
        Ok(())
    }
}

impl State {
    fn set_family_collision(&mut self, bodies: [u32; 2], collide: bool) {
        self.change_joints_between(bodies, |state| {
            let members = bodies.map(|body| state.joints.membership_of(body).map_or(0, |membership| membership.member));
            for (body, other) in bodies.into_iter().zip([members[1], members[0]]) {
                if let Some(membership) = &mut state.joints.memberships[body as usize] {
                    membership.collides_with = membership.collides_with & !(1 << other) | u64::from(collide) << other;
                }
            }
        });
    }
}

impl Physics {
    /// Makes a family of up to 64 bodies. They pass through one another, but for the pairs that
    /// [`set_family_collision`](Self::set_family_collision) lets collide. It may take in other families, but only whole
    /// ones.
    ///
    /// ```
    /// # use sinew_core::Workers;
    /// # use sinew_physics::{Body, Physics, Shape};
    /// # let mut physics = Physics::new();
    /// let shelf = physics.add_body([0.0; 3], Body::fixed(), [Shape::cuboid([1.0, 0.1, 1.0])?])?;
    /// let ghost = physics.add_body([0.0, 0.2, 0.0], Body::dynamic(), [Shape::sphere(0.1)?])?;
    /// let ball = physics.add_body([0.5, 0.2, 0.0], Body::dynamic(), [Shape::sphere(0.1)?])?;
    /// physics.add_family(&[shelf, ghost, ball])?;
    /// physics.set_family_collision(shelf, ball, true)?;
    /// for _ in 0..60 {
    ///     physics.step(&mut Workers::serial(), 1.0 / 60.0)?;
    /// }
    /// assert!(physics.state(ghost)?.pose.position.y < -4.0 && physics.state(ball)?.pose.position.y > 0.19);
    /// # Ok::<(), sinew_physics::Error>(())
    /// ```
    #[doc(alias = "self collision")]
    pub fn add_family(&mut self, members: &[BodyId]) -> Result<(), Error> {
        check::that(members.len() <= MOST_MEMBERS, "a family's size", "at most 64", members.len())?;
        for (index, &id) in members.iter().enumerate() {
            let (slot, joints) = (self.state.bodies.slot(id)?, &self.state.joints);
            let is_left_behind = |other| joints.share_family(slot, other) && members.iter().all(|id| id.slot != other);
            let splits_one =
                joints.membership_of(slot).is_some() && joints.families().any(|(other, _)| is_left_behind(other));
            if splits_one || members[..index].contains(&id) {
                return Err(Error::AlreadyInFamily);
            }
        }
        members.iter().for_each(|id| self.state.joints.set_membership(id.slot, None));
        for (member, id) in members.iter().enumerate() {
            self.state.joints.set_membership(
                id.slot,
                Some(Membership { head: members[0], member: member as u32, collides_with: u64::MAX }),
            );
            members[..member].iter().for_each(|other| self.state.set_family_collision([other.slot, id.slot], false));
            self.state.wake(id.slot);
        }
        Ok(())
    }

    /// Says whether two bodies of one family collide, and wakes them if that is a change.
    pub fn set_family_collision(&mut self, a: BodyId, b: BodyId, collide: bool) -> Result<(), Error> {
        let slots = [self.state.bodies.slot(a)?, self.state.bodies.slot(b)?];
        let heads = slots.map(|slot| self.state.joints.membership_of(slot).map(|membership| membership.head));
        if a == b || heads[0].is_none() || heads[0] != heads[1] {
            return Err(Error::NotInOneFamily);
        }
        if self.state.joints.family_filters_out(slots[0], slots[1]) == collide {
            slots.into_iter().for_each(|slot| self.state.wake(slot));
            self.state.set_family_collision(slots, collide);
        }
        Ok(())
    }
}
