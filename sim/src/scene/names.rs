//! The names by which joints, actions and traces refer to things.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};
use sinew::StableId;

use super::Scene;
use crate::error::{Fault, suggestion};
use crate::reader::Placed;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Group {
    Body,
    Walker,
    Character,
    Joint,
    Soft,
}

impl Group {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Body => "body",
            Self::Walker => "walker",
            Self::Character => "character",
            Self::Joint => "joint",
            Self::Soft => "soft body",
        }
    }
}

/// A name and what it stands for.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Target {
    pub name: String,
    pub group: Group,
    /// Within its group.
    pub index: usize,
}

impl Serialize for Target {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.name.serialize(serializer)
    }
}

#[derive(Debug, Default)]
pub(super) struct Names(BTreeMap<String, (Group, usize)>);

impl Names {
    /// Takes each member of a group, as its name and its place in the text.
    pub fn declare<'a>(
        &mut self,
        group: Group,
        members: impl Iterator<Item = (&'a Option<String>, usize)>,
    ) -> Result<(), Fault> {
        for (index, (name, offset)) in members.enumerate() {
            let Some(name) = name else { continue };
            if let Some((earlier, _)) = self.0.insert(name.clone(), (group, index)) {
                return Err(Fault::new(offset, format!("the name `{name}` already belongs to a {}", earlier.noun())));
            }
        }
        Ok(())
    }

    pub fn target(&self, name: &Placed<String>) -> Result<Target, Fault> {
        self.get(name.value.clone()).ok_or_else(|| {
            let hint = suggestion(name, self.0.keys().map(String::as_str));
            name.fault(format!("nothing has the name `{}`; {hint}", name.value))
        })
    }

    pub fn get(&self, name: String) -> Option<Target> {
        self.0.get(&name).map(|&(group, index)| Target { name, group, index })
    }

    pub fn body(&self, name: &Placed<String>) -> Result<Target, Fault> {
        match self.target(name)? {
            target if target.group == Group::Body => Ok(target),
            other => Err(name.fault(format!("`{}` is a {}, not a body", other.name, other.group.noun()))),
        }
    }
}

/// One of the things that a scene spawns.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Member<'a> {
    pub id: StableId,
    pub group: Group,
    pub name: Option<&'a str>,
}

impl Scene {
    /// Everything that the scene spawns, in order of id.
    pub(crate) fn members(&self) -> impl Iterator<Item = Member<'_>> {
        let bodies = self.bodies.iter().map(|body| (Group::Body, &body.name));
        let walkers = self.walkers.iter().map(|walker| (Group::Walker, &walker.name));
        let characters = self.characters.iter().map(|it| (Group::Character, &it.name));
        let joints = self.joints.iter().map(|joint| (Group::Joint, &joint.name));
        let soft = self.soft_bodies.iter().map(|soft| (Group::Soft, &soft.name));
        let all = (0..).map(StableId).zip(bodies.chain(walkers).chain(characters).chain(joints).chain(soft));
        all.map(|(id, (group, name))| Member { id, group, name: name.as_deref() })
    }

    pub(crate) fn id(&self, group: Group, index: usize) -> StableId {
        let counts = [self.bodies.len(), self.walkers.len(), self.characters.len(), self.joints.len()];
        StableId((counts[..group as usize].iter().sum::<usize>() + index) as u64)
    }

    /// The id and name of each body, walker, character, joint and soft body that has a name.
    pub fn names(&self) -> impl Iterator<Item = (StableId, &str)> {
        self.members().filter_map(|member| Some((member.id, member.name?)))
    }

    /// The bodies' names, in the scene's order.
    pub fn body_names(&self) -> Vec<Option<&str>> {
        self.bodies.iter().map(|body| body.name.as_deref()).collect()
    }

    /// The characters' names, in the scene's order.
    pub fn character_names(&self) -> Vec<Option<&str>> {
        self.characters.iter().map(|character| character.name.as_deref()).collect()
    }
}
