//! Characters in snapshots.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sinew_anim::{Animator, AnimatorState, Graph, Model};
use sinew_core::{StateHasher, Transform};

use super::{Cast, Figure, Newcomer, Style, checked};
use crate::registry::Registry;
use crate::{Error, Simulation, StableId};

/// All that changes about a character.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CharacterState {
    /// From model space to world space.
    pub transform: Transform,
    /// What [`Simulation::steer`] last set, in rad/s.
    pub turn_rate: f32,
    /// Its parameters, clocks, events, IK goals and poses.
    pub animator: AnimatorState,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct SavedCharacter {
    pub id: StableId,
    pub state: CharacterState,
    style: Style,
    model_hash: u64,
    /// Only a snapshot that has never left memory has it.
    #[serde(skip)]
    model: Option<Model>,
}

/// The assets that snapshots from elsewhere may name.
#[derive(Default)]
pub(crate) struct Library {
    models: BTreeMap<u64, Model>,
    graphs: BTreeMap<u64, Graph>,
}

impl Simulation {
    /// Makes a model and its graphs known to snapshots that were read from bytes, which name them by content hash.
    /// Those of the present characters are known already.
    pub fn provide(&mut self, model: &Model, graphs: &[Graph]) {
        self.library.models.insert(model.content_hash(), model.clone());
        self.library.graphs.extend(graphs.iter().map(|graph| (graph.content_hash(), graph.clone())));
    }
}

fn not_provided(kind: &str, hash: u64) -> Error {
    Error::Snapshot(format!("a saved character needs the {kind} {hash:016x}, which this simulation has not been given"))
}

impl Cast {
    pub fn state(&self, id: StableId) -> Option<CharacterState> {
        let index = self.search(id).ok()?;
        let (figure, animator) = (&self.figures[index], self.animators[index].state().clone());
        Some(CharacterState { transform: figure.placement, turn_rate: figure.style.turn_rate, animator })
    }

    /// The character as it would be in `state`, to [`replace`](Self::replace) it with.
    pub fn in_state(&self, id: StableId, state: &CharacterState, library: &Library) -> Result<Newcomer, Error> {
        let figure = self.figure(id).expect("the caller found the character");
        self.revive(&figure.model, figure.style, state, library)
    }

    pub fn replace(&mut self, id: StableId, Newcomer(animator, new): Newcomer) {
        let index = self.search(id).expect("the caller found the character");
        self.animators[index] = animator;
        (self.figures[index].placement, self.figures[index].style) = (new.placement, new.style);
    }

    fn revive(
        &self,
        model: &Model,
        style: Style,
        state: &CharacterState,
        library: &Library,
    ) -> Result<Newcomer, Error> {
        let (hash, rest) = (state.animator.graph_hash(), Graph::rest(model.skeleton()));
        let in_use = || self.animators.iter().map(Animator::graph).find(|graph| graph.content_hash() == hash);
        // A state that has never left memory brings its own graph.
        let known = library.graphs.get(&hash).or_else(in_use);
        let mut animator = Animator::new(known.unwrap_or(&rest));
        animator.restore(&state.animator).map_err(|error| match known {
            Some(_) => error.into(),
            None => not_provided("graph", hash),
        })?;
        let style = Style { turn_rate: state.turn_rate, ..style };
        let figure = Figure::new(model, style, checked(state.transform)?, &animator)?;
        Ok(Newcomer(animator, figure))
    }

    pub fn save(&self, saved: &mut Vec<SavedCharacter>) {
        saved.truncate(self.figures.len());
        for (index, (animator, figure)) in self.animators.iter().zip(&self.figures).enumerate() {
            // Keeps the memory of the state that was saved here before.
            let mut kept = saved.get_mut(index).map(|old| std::mem::take(&mut old.state.animator)).unwrap_or_default();
            kept.clone_from(animator.state());
            let character = SavedCharacter {
                id: figure.id,
                state: CharacterState {
                    transform: figure.placement,
                    turn_rate: figure.style.turn_rate,
                    animator: kept,
                },
                style: figure.style,
                model_hash: figure.model.content_hash(),
                model: Some(figure.model.clone()),
            };
            match saved.get_mut(index) {
                Some(old) => *old = character,
                None => saved.push(character),
            }
        }
    }

    /// Where the present character of that id is, if `saved` can be copied into it with no risk of failure.
    fn match_of(&self, saved: &SavedCharacter) -> Option<usize> {
        let index = self.search(saved.id).ok()?;
        let figure = &self.figures[index];
        let same_style = Style { turn_rate: saved.style.turn_rate, ..figure.style } == saved.style;
        (saved.model.is_some() && same_style && figure.model.content_hash() == saved.model_hash).then_some(index)
    }

    /// Builds the saved characters that have no match here. Only this half of a restore can fail.
    pub fn prepare(&self, saved: &[SavedCharacter], library: &Library) -> Result<Vec<(StableId, Newcomer)>, Error> {
        let revive = |saved: &SavedCharacter| {
            let hash = saved.model_hash;
            let in_use = || self.figures.iter().map(|figure| &figure.model).find(|model| model.content_hash() == hash);
            let model = saved.model.as_ref().or(library.models.get(&hash)).or_else(in_use);
            let model = model.ok_or_else(|| not_provided("model", hash))?;
            Ok((saved.id, self.revive(model, saved.style, &saved.state, library)?))
        };
        saved.iter().filter(|saved| self.match_of(saved).is_none()).map(revive).collect()
    }

    pub fn restore(&mut self, saved: &[SavedCharacter], prepared: Vec<(StableId, Newcomer)>) {
        for index in (0..self.figures.len()).rev() {
            let id = self.figures[index].id;
            let wanted = saved.binary_search_by_key(&id, |saved| saved.id).map(|index| &saved[index]);
            let Some(saved) = wanted.ok().filter(|saved| self.match_of(saved).is_some()) else {
                self.remove(id);
                continue;
            };
            self.animators[index].restore(&saved.state.animator).expect("a state in memory brings its graph");
            (self.figures[index].placement, self.figures[index].style) = (saved.state.transform, saved.style);
        }
        prepared.into_iter().for_each(|(id, newcomer)| self.insert(id, 0, newcomer));
    }

    /// Ends a restore, once the registry has every entity again.
    pub fn find_slots(&mut self, registry: &Registry) {
        for figure in &mut self.figures {
            figure.slot = registry.slot_of_id(figure.id).expect("each saved character has a record");
        }
    }

    pub fn hash(&self, hasher: &mut StateHasher) {
        for (animator, figure) in self.animators.iter().zip(&self.figures) {
            let Transform { position, rotation, scale } = figure.placement;
            hasher.add(&figure.id.0).add(&position).add(&rotation).add(&scale).add(&figure.style.turn_rate);
            animator.state().hash_into(hasher);
        }
    }
}
