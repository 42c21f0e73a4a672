//! Joints in a form for files, which owes nothing to the store's layout.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use sinew_core::lanes::Row;

use super::family::Membership;
use super::group::Groups;
use super::store::WORLD;
use super::{Joint, Joints};
use crate::error::check;
use crate::store::Bodies;
use crate::{BodyId, Error};

#[derive(Debug, Clone, Serialize, Deserialize)]
struct SavedJoint {
    a: Option<BodyId>,
    b: BodyId,
    joint: Joint,
    twist: f32,
    force: Vec3,
    torque: Vec3,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct SavedSlot {
    generation: u32,
    joint: Option<SavedJoint>,
}

/// All that every later version needs to go on.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct SavedJoints {
    slots: Vec<SavedSlot>,
    /// The empty slots. The last is reused first.
    free: Vec<u32>,
    #[serde(default)]
    families: Vec<(BodyId, Membership)>,
    #[serde(default)]
    groups: Groups,
}

/// What only this version can use, and needs for equal bits.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct JointCaches {
    loads: Vec<Row>,
    #[serde(default)]
    strains: Vec<f32>,
}

impl Joints {
    pub(crate) fn save(&self, bodies: &Bodies) -> (SavedJoints, JointCaches) {
        let slots = (0..).zip(&self.descriptions).map(|(slot, joint): (u32, _)| SavedSlot {
            generation: self.generations[slot as usize],
            joint: joint.map(|joint| {
                let ([a, b], reaction) = (self.link(slot).bodies, &self.reactions[slot as usize]);
                let (a, b) = ((a != WORLD).then(|| bodies.id(a)), bodies.id(b));
                let (force, torque) = (reaction.front().truncate(), reaction.back().truncate());
                SavedJoint { a, b, joint, twist: self.twist(slot), force, torque }
            }),
        });
        let strains = self.reactions.iter().map(|row| row.back().w).collect();
        let families = self.families().map(|(body, membership)| (bodies.id(body), membership)).collect();
        (
            SavedJoints { slots: slots.collect(), free: self.free.clone(), families, groups: self.groups.clone() },
            JointCaches { loads: self.loads.clone(), strains },
        )
    }

    /// Checks all that it is given.
    pub(crate) fn load(saved: &SavedJoints, caches: Option<&JointCaches>, bodies: &Bodies) -> Result<Self, Error> {
        let mut joints = Self::default();
        let mut empty = Vec::new();
        for SavedSlot { generation, joint } in &saved.slots {
            let slot = joints.append_slot(*generation);
            let Some(SavedJoint { a, b, joint, twist, force, torque }) = joint else {
                empty.push(slot);
                continue;
            };
            let ends = [a.map_or(Ok(WORLD), |a| bodies.slot(a))?, bodies.slot(*b)?];
            check::that(ends[0] != ends[1] && joint.local, "a saved joint", "between two bodies' frames", slot)?;
            joints.insert(slot, ends, joint.validated()?);
            let reaction = Row::new(force.extend(*twist), torque.extend(0.0));
            joints.reactions[slot as usize] = check::that(is_finite(&reaction), "a joint's state", "finite", reaction)?;
        }
        let mut free = saved.free.clone();
        free.sort_unstable();
        check::that(free == empty, "the free joint slots", "the empty ones", &saved.free)?;
        joints.free.extend(&saved.free);
        joints.load_families(&saved.families, bodies)?;
        joints.groups = saved.groups.clone().validated(bodies)?;
        if let Some(JointCaches { loads, strains }) = caches {
            let fit = loads.len() == joints.loads.len() && loads.iter().all(is_finite);
            check::that(fit, "the joints' cached loads", "finite and one for each slot", loads.len())?;
            joints.loads.clone_from(loads);
            for (row, &strain) in joints.reactions.iter_mut().zip(strains) {
                row.0[7] = check::non_negative("a joint's cached strain", strain)?;
            }
        }
        Ok(joints)
    }
}

fn is_finite(row: &Row) -> bool {
    row.0.iter().all(|value| value.is_finite())
}
