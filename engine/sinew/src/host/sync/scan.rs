//! Finds what the game has changed. hecs has no change ticks, so each column is compared with its copy.

use std::sync::{Mutex, PoisonError};

use hecs::{Archetype, Entity, World};
use sinew_core::{Team, zone};

use super::Link;
use super::kind::{Kinds, Presence};
use crate::host::{Refused, Simulation, Slot};

/// Rows in one task. Their columns take a few microseconds to compare.
const ROWS_IN_A_TASK: usize = 2048;
/// Fewer rows than this are done before another thread has woken.
const ROWS_TO_SHARE: usize = 16 * ROWS_IN_A_TASK;

/// What a scan found, in no useful order.
#[derive(Default)]
pub(crate) struct Found {
    /// The entities that have joined, once each, with the kinds that were added, changed or removed.
    pub changed: Vec<(Slot, u64)>,
    /// The same for writes to scenery, which only a debug build looks for.
    pub forbidden: Vec<(Slot, u64)>,
    /// The entities that have yet to join.
    pub new: Vec<Entity>,
}

impl Found {
    pub fn is_empty(&self) -> bool {
        self.changed.is_empty() && self.forbidden.is_empty() && self.new.is_empty()
    }
}

/// What is to be done with the rows of one archetype.
#[derive(Clone, Copy)]
pub(super) struct Work {
    archetype: usize,
    /// The kinds that all its entities have gained or lost.
    structural: u64,
    compared: u64,
    forbidden: u64,
}

impl Work {
    fn of(archetype: usize, Presence { values, seen, .. }: Presence, kinds: &Kinds) -> Self {
        // A `Transform` is the game's own until its entity is posed.
        let structural = (values ^ seen) & (kinds.mirrors | kinds.watched) | (seen & !values);
        let is_scenery = seen & Kinds::SCENERY != 0 && structural == 0;
        let skipped = if is_scenery { values & seen & !kinds.watched } else { 0 };
        let forbidden = if cfg!(debug_assertions) { skipped } else { 0 };
        Self { archetype, structural, compared: values & seen & !skipped, forbidden }
    }

    fn run(self, archetype: &Archetype, first_row: usize, kinds: &Kinds, found: &Mutex<&mut Found>) {
        let rows = first_row..(first_row + ROWS_IN_A_TASK).min(archetype.len() as usize);
        let links = archetype.get::<&Link>().expect("only linked archetypes are compared");
        let mut guard = None;
        let mut report = |row: usize, bits: u64| {
            let found = guard.get_or_insert_with(|| found.lock().unwrap_or_else(PoisonError::into_inner));
            let list = if bits & self.forbidden != 0 { &mut found.forbidden } else { &mut found.changed };
            list.push((links[row].slot, bits));
        };
        if self.structural != 0 {
            rows.clone().for_each(|row| report(row, self.structural));
        }
        for (bit, kind) in kinds.among(self.compared | self.forbidden) {
            kind.compare.into_iter().for_each(|compare| compare(archetype, rows.clone(), &mut |row| report(row, bit)));
        }
    }
}

fn merge(list: &mut Vec<(Slot, u64)>) {
    list.sort_unstable();
    list.dedup_by(|(slot, bits), (kept, all)| (slot == kept).then(|| *all |= *bits).is_some());
}

impl Simulation {
    /// Fills `found`, which is empty.
    pub(in crate::host) fn scan(&mut self, world: &mut World, found: &mut Found) {
        zone!("watch");
        let (mut tasks, mut rows, mut has_new) = (std::mem::take(&mut self.watcher.tasks), 0, false);
        let kinds = &self.tables.kinds;
        let is_new = |presence: Presence| presence.values & kinds.joining != 0 && !presence.is_refused;
        for (index, archetype) in world.archetypes().enumerate().filter(|(_, archetype)| !archetype.is_empty()) {
            let presence = kinds.presence(archetype.component_types());
            let work = Work::of(index, presence, kinds);
            if !presence.is_linked {
                has_new |= is_new(presence);
            } else if work.structural | work.compared | work.forbidden != 0 {
                rows += archetype.len() as usize;
                tasks.extend((0..archetype.len() as usize).step_by(ROWS_IN_A_TASK).map(|row| (work, row)));
            }
        }
        if has_new {
            let mut outside = world.query::<Entity>().without::<&Link>().without::<&Refused>();
            let presence = |entity| world.entity(entity).map(|view| kinds.presence(view.component_types()));
            found.new.extend(outside.iter().filter(|&entity| presence(entity).is_ok_and(is_new)));
        }

        let (world, shared) = (&*world, Mutex::new(&mut *found));
        let compare = |sim: &mut Self, team: &Team<'_>| {
            let kinds = &sim.tables.kinds;
            team.for_each(tasks.len(), |task, _| {
                let (work, first_row) = tasks[task];
                let archetype = world.archetypes().nth(work.archetype).expect("no archetype is ever removed");
                work.run(archetype, first_row, kinds, &shared);
            });
        };
        match rows < ROWS_TO_SHARE {
            true => compare(self, &Team::serial(self.level)),
            false => self.with_team(compare),
        }
        merge(&mut found.changed);
        merge(&mut found.forbidden);
        tasks.clear();
        self.watcher.tasks = tasks;
    }
}
