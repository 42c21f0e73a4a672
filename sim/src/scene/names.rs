//! The names by which joints, actions and traces refer to things.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};
use sinew::StableId;

use super::Scene;
use super::field::{Field, Read};
use crate::error::{Fault, suggestion};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Group {
    Body,
    Walker,
    Character,
    Joint,
}

impl Group {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Body => "body",
            Self::Walker => "walker",
            Self::Character => "character",
            Self::Joint => "joint",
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

#[derive(Default)]
pub(super) struct Names(BTreeMap<String, (Group, usize)>);

impl Names {
    /// Takes each member of a group, as its name and its place in the text.
    pub fn declare<'a>(
        &mut self,
        group: Group,
        members: impl Iterator<Item = (&'a Option<String>, usize)>,
    ) -> Read<()> {
        for (index, (name, offset)) in members.enumerate() {
            let Some(name) = name else { continue };
            if let Some((earlier, _)) = self.0.insert(name.clone(), (group, index)) {
                return Err(Fault::new(offset, format!("the name `{name}` already belongs to a {}", earlier.noun())));
            }
        }
        Ok(())
    }

    pub fn target(&self, field: Field<'_>) -> Read<Target> {
        let name = field.text()?;
        self.get(name.clone()).ok_or_else(|| {
            let hint = suggestion(&name, self.0.keys().map(String::as_str));
            Fault::new(field.offset(), format!("nothing has the name `{name}`; {hint}"))
        })
    }

    pub fn get(&self, name: String) -> Option<Target> {
        self.0.get(&name).map(|&(group, index)| Target { name, group, index })
    }

    pub fn body(&self, field: Field<'_>) -> Read<Target> {
        let target = self.target(field)?;
        if target.group != Group::Body {
            return Err(Fault::new(
                field.offset(),
                format!("`{}` is a {}, not a body", target.name, target.group.noun()),
            ));
        }
        Ok(target)
    }
}

/// One of the things that a scene spawns.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Member<'a> {
    pub id: StableId,
    pub group: Group,
    pub name: Option<&'a str>,
    /// Where the scene's text describes it.
    pub offset: usize,
}

impl Scene {
    /// Everything that the scene spawns, in order of id.
    pub(crate) fn members(&self) -> impl Iterator<Item = Member<'_>> {
        let bodies = self.bodies.iter().map(|body| (Group::Body, &body.name, body.offset));
        let walkers = self.walkers.iter().map(|walker| (Group::Walker, &walker.name, walker.offset));
        let characters = self.characters.iter().map(|it| (Group::Character, &it.name, it.offset));
        let joints = self.joints.iter().map(|joint| (Group::Joint, &joint.name, joint.offset));
        let all = (0..).map(StableId).zip(bodies.chain(walkers).chain(characters).chain(joints));
        all.map(|(id, (group, name, offset))| Member { id, group, name: name.as_deref(), offset })
    }

    pub(crate) fn id(&self, group: Group, index: usize) -> StableId {
        let counts = [self.bodies.len(), self.walkers.len(), self.characters.len()];
        StableId((counts[..group as usize].iter().sum::<usize>() + index) as u64)
    }
}
