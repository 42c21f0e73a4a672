//! What has happened to the joints since the solver last looked. It is no part of the state.

/// Each takes in those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Edit {
    /// Its frames, or the values of its limits or motors.
    Values,
    /// Anything else about it or its bodies, its coming and going included.
    Build,
}

/// A new list, like a copy, says that anything may have changed.
#[derive(Debug, Default)]
pub(crate) struct Journal {
    is_whole: bool,
    /// Slots, each once.
    list: Vec<u32>,
    by_slot: Vec<Option<Edit>>,
}

impl Clone for Journal {
    fn clone(&self) -> Self {
        Self::default()
    }

    fn clone_from(&mut self, _: &Self) {
        self.lose_track();
    }
}

impl Journal {
    #[inline]
    pub(crate) fn note(&mut self, joint: u32, edit: Edit) {
        if self.is_whole {
            self.by_slot.resize(self.by_slot.len().max(joint as usize + 1), None);
            let noted = &mut self.by_slot[joint as usize];
            self.list.extend(noted.is_none().then_some(joint));
            *noted = (*noted).max(Some(edit));
        }
    }

    pub(crate) fn lose_track(&mut self) {
        self.is_whole = false;
    }

    /// The joints that have had this edit and no greater, unless track has been lost.
    pub(crate) fn of_kind(&self, edit: Edit) -> Option<impl Iterator<Item = u32>> {
        let list = self.list.iter().copied();
        self.is_whole.then(move || list.filter(move |&joint| self.by_slot[joint as usize] == Some(edit)))
    }

    /// Starts anew, with room for all of so many slots: joints break and sleep within a step, which must not allocate.
    pub(crate) fn clear(&mut self, slots: usize) {
        self.list.drain(..).for_each(|joint| self.by_slot[joint as usize] = None);
        self.list.reserve(slots);
        self.by_slot.resize(slots, None);
        self.is_whole = true;
    }
}
