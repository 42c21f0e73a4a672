//! Groups of bodies that pass through one another, such as a character and what it carries.

use serde::{Deserialize, Serialize};
use sinew_core::SimState;

use super::Joints;
use crate::store::{Bodies, State};
use crate::{BodyId, Error, Physics};

/// Each grouped body's slot with its group, in the order of the slots.
#[derive(Debug, Default, Serialize, Deserialize, SimState)]
#[serde(transparent)]
pub(super) struct Groups(Vec<(u32, u64)>);

impl Groups {
    #[inline]
    fn place_of(&self, body: u32) -> Result<usize, usize> {
        self.0.binary_search_by_key(&body, |&(slot, _)| slot)
    }

    #[inline]
    fn of(&self, body: u32) -> Option<u64> {
        self.place_of(body).ok().map(|place| self.0[place].1)
    }

    pub(super) fn set(&mut self, body: u32, group: Option<u64>) {
        match (self.place_of(body), group) {
            (Ok(place), Some(group)) => self.0[place].1 = group,
            (Ok(place), None) => _ = self.0.remove(place),
            (Err(place), Some(group)) => self.0.insert(place, (body, group)),
            (Err(_), None) => {}
        }
    }

    /// Checks groups that were read from bytes.
    pub(super) fn validated(self, bodies: &Bodies) -> Result<Self, Error> {
        let exists = |&(slot, _): &(u32, u64)| bodies.info.get(slot as usize).is_some_and(Option::is_some);
        let is_sound = self.0.is_sorted_by(|a, b| a.0 < b.0) && self.0.iter().all(exists);
        if is_sound { Ok(self) } else { Err(Error::Damaged("a group's bodies are missing or out of order".into())) }
    }
}

impl Joints {
    #[inline]
    pub(crate) fn share_group(&self, a: u32, b: u32) -> bool {
        self.groups.of(a).is_some_and(|group| self.groups.of(b) == Some(group))
    }

    /// Whether their group lets two bodies pass through each other. A family's rule comes first.
    #[inline]
    pub(crate) fn group_filters_out(&self, a: u32, b: u32) -> bool {
        self.share_group(a, b) && !self.share_family(a, b)
    }
}

impl State {
    fn have_pair(&self, a: u32, b: u32) -> bool {
        // The ground may have thousands of pairs.
        let (own, other) = if self.bodies.is_dynamic(a) { (a, b) } else { (b, a) };
        self.bodies.is_dynamic(own)
            && self.pairs.of_body(&self.bodies.links[own as usize]).any(|(pair, side)| pair.bodies[1 - side] == other)
    }
}

impl Physics {
    /// Puts a body into a group, which is any number of the caller's, or takes it out. No change does nothing.
    ///
    /// Bodies of one group pass through one another: they have no contacts, stop no sweeps or walkers and trip no
    /// sensors. Two bodies of one [family](Self::add_family) still follow the family's rule. A filter that
    /// [excludes](crate::Filter#structfield.exclude) one body hides its whole group.
    ///
    /// ```
    /// # use sinew_physics::{Body, Filter, Physics, Shape, Walker};
    /// # let mut physics = Physics::new();
    /// let hero = physics.add_walker([0.0; 3], Walker::new())?;
    /// let shield = physics.add_body([0.0, 1.0, 0.4], Body::kinematic(), [Shape::cuboid([0.3, 0.4, 0.02])?])?;
    /// physics.set_group(hero, Some(7))?;
    /// physics.set_group(shield, Some(7))?;
    /// assert!(physics.cast_ray([0.0, 1.0, 0.0], [0.0, 0.0, 1.0], 9.0, &Filter::new().exclude(hero))?.is_none());
    /// # Ok::<(), sinew_physics::Error>(())
    /// ```
    #[doc(alias = "collision group")]
    pub fn set_group(&mut self, id: BodyId, group: Option<u64>) -> Result<(), Error> {
        let (before, slot) = (self.group(id)?, id.slot);
        if before == group {
            return Ok(());
        }
        let state = &mut self.state;
        let is_concerned = |&&(other, its): &&(u32, u64)| other != slot && [before, group].contains(&Some(its));
        let others = state.joints.groups.0.iter().filter(is_concerned);
        let others: Vec<_> =
            others.map(|&(other, _)| (other, state.joints.keeps_apart(&state.bodies, slot, other))).collect();
        state.joints.groups.set(slot, group);
        for (other, were_apart) in others {
            let had_pair = state.have_pair(slot, other);
            state.match_pairs([slot, other], were_apart);
            let stood_on_it = state.joints.group_filters_out(slot, other) && state.walkers.step_off([slot, other]);
            if stood_on_it || had_pair != state.have_pair(slot, other) {
                state.wake(slot);
                state.wake(other);
            }
        }
        state.doubt_touches(slot);
        state.touches.mark(slot);
        Ok(())
    }

    /// A body's [group](Self::set_group).
    pub fn group(&self, id: BodyId) -> Result<Option<u64>, Error> {
        Ok(self.state.joints.groups.of(self.state.bodies.slot(id)?))
    }
}
