//! What is marked on the timeline: knock-downs, broken joints and the game's own events.

use std::collections::HashSet;

use serde::Serialize;
use sinew::hecs::Entity;
use sinew::{EventKind, Progress, Simulation};

use crate::catalogue::Catalogue;

/// Steps with a mark. Later ones are left out, which bounds the memory of a long run.
const MOST_MARKS: usize = 10_000;
/// A mark names so many of its step's events, and counts the rest.
const MOST_TEXTS: usize = 5;

#[derive(Serialize)]
pub(crate) struct Mark {
    step: u64,
    texts: Vec<String>,
    more: usize,
}

#[derive(Default)]
pub(crate) struct Timeline {
    pub marks: Vec<Mark>,
    /// The characters that were down at the last capture, if there has been one.
    down: Option<HashSet<Entity>>,
}

impl Timeline {
    pub fn capture(&mut self, sim: &Simulation, catalogue: &Catalogue, step: u64) {
        let characters = sim.frame().characters().map(|(entity, _)| entity);
        let down = Vec::from_iter(characters.filter(|&it| sim.ragdoll(it).is_ok_and(|ragdoll| ragdoll.is_down())));
        let fallen = down.iter().filter(|it| self.down.as_ref().is_some_and(|before| !before.contains(it)));
        let raised = sim.events().iter().filter_map(|event| match &event.kind {
            EventKind::JointBroke { entity, .. } | EventKind::Broke { entity, .. } => Some((*entity, "broke")),
            EventKind::ThrownOut { entity, .. } => Some((*entity, "was thrown out")),
            EventKind::Progress { entity, progress: Progress::Unreachable, .. } => {
                Some((*entity, "has no way to its goal"))
            }
            EventKind::Custom { entity, name, .. } => Some((*entity, &**name)),
            _ => None,
        });
        let mut events = fallen.map(|&entity| (entity, "knocked down")).chain(raised);
        let describe = |(entity, what)| format!("{}: {what}", catalogue.name_of(sim, entity));
        let (texts, more) = (Vec::from_iter(events.by_ref().take(MOST_TEXTS).map(describe)), events.count());
        if !texts.is_empty() && self.marks.len() < MOST_MARKS {
            self.marks.push(Mark { step, texts, more });
        }
        self.down = Some(down.into_iter().collect());
    }
}
