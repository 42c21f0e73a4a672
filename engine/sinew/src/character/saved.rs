//! Characters in snapshots.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sinew_anim::{Animator, AnimatorState, Graph, Model};
use sinew_core::{StateHasher, Transform};
use sinew_physics::{BodyId, BodyState, Physics};

use super::kit::Kits;
use super::{Cast, Figure, Kit, Life, Newcomer, Outfit, Style, checked};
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
    /// The bodies of its ragdoll's parts.
    #[serde(default)]
    pub parts: Vec<BodyState>,
    #[serde(default)]
    life: Life,
}

impl CharacterState {
    pub(crate) fn bodies(&self) -> impl Iterator<Item = BodyId> + '_ {
        self.life.ragdoll.iter().flat_map(|ragdoll| ragdoll.bodies())
    }

    /// Fills in `parts`, which a snapshot keeps with its other bodies.
    pub(crate) fn with_parts(mut self, physics: &Physics) -> Self {
        self.parts = self.bodies().filter_map(|body| physics.state(body).ok()).collect();
        self
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct SavedCharacter {
    pub id: StableId,
    pub state: CharacterState,
    style: Style,
    #[serde(default)]
    outfit: Arc<Outfit>,
    model_hash: u64,
    /// Only a snapshot that has never left memory has it.
    #[serde(skip)]
    kit: Option<Kit>,
}

/// The assets that snapshots from elsewhere may name.
#[derive(Default)]
pub(crate) struct Library {
    models: BTreeMap<u64, Model>,
    graphs: BTreeMap<u64, Graph>,
    pub(super) kits: Kits,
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
        let (transform, turn_rate, life) = (figure.placement, figure.style.turn_rate, figure.life.clone());
        Some(CharacterState { transform, turn_rate, animator, parts: Vec::new(), life })
    }

    /// The character as it would be in `state`, to [`replace`](Self::replace) it with.
    pub fn in_state(&self, id: StableId, state: &CharacterState, library: &Library) -> Result<Newcomer, Error> {
        let figure = self.figure(id).expect("the caller found the character");
        self.revive(figure.kit.clone(), (figure.style, &figure.outfit), state, library)
    }

    /// Its ragdoll keeps its own bodies, which take the states of `parts`.
    pub fn replace(
        &mut self,
        id: StableId,
        Newcomer(animator, mut new, _): Newcomer,
        parts: &[BodyState],
        physics: &mut Physics,
    ) -> Result<(), Error> {
        let index = self.search(id).expect("the caller found the character");
        let figure = &mut self.figures[index];
        if let Some((own, other)) = figure.life.ragdoll.as_mut().zip(new.life.ragdoll.as_ref()) {
            own.adopt(other, parts, physics)?;
        }
        new.life.ragdoll = figure.life.ragdoll.take();
        (figure.placement, figure.style, figure.life, figure.bone_set) = (new.placement, new.style, new.life, 0.0);
        self.animators[index] = animator;
        self.targets.clear();
        Ok(())
    }

    fn revive(
        &self,
        kit: Kit,
        (style, outfit): (Style, &Arc<Outfit>),
        state: &CharacterState,
        library: &Library,
    ) -> Result<Newcomer, Error> {
        let (hash, rest) = (state.animator.graph_hash(), Graph::rest(kit.model.skeleton()));
        let in_use = || self.animators.iter().map(Animator::graph).find(|graph| graph.content_hash() == hash);
        // A state that has never left memory brings its own graph.
        let known = library.graphs.get(&hash).or_else(in_use);
        let mut animator = Animator::new(known.unwrap_or(&rest));
        animator.restore(&state.animator).map_err(|error| match known {
            Some(_) => error.into(),
            None => not_provided("graph", hash),
        })?;
        let style = Style { turn_rate: state.turn_rate, ..style };
        let figure = Figure::new(kit, style, outfit, checked(state.transform)?, &animator)?;
        let anatomy = figure.gear.anatomy.as_ref().filter(|_| outfit.ragdoll.is_some());
        if !state.life.ragdoll.as_ref().map_or(anatomy.is_none(), |ragdoll| anatomy.is_some_and(|it| ragdoll.fits(it)))
        {
            return Err(Error::Snapshot("a saved ragdoll does not fit its character".to_owned()));
        }
        Ok(Newcomer(animator, Figure { life: state.life.clone(), ..figure }, Vec::new()))
    }

    pub fn save(&self, saved: &mut Vec<SavedCharacter>) {
        saved.truncate(self.figures.len());
        for (index, (animator, figure)) in self.in_order().enumerate() {
            // Keeps the memory of the state that was saved here before.
            let take = |old: &mut SavedCharacter| {
                (std::mem::take(&mut old.state.animator), std::mem::take(&mut old.state.life))
            };
            let (mut kept, mut life) = saved.get_mut(index).map(take).unwrap_or_default();
            kept.clone_from(animator.state());
            life.clone_from(&figure.life);
            let (transform, turn_rate) = (figure.placement, figure.style.turn_rate);
            let character = SavedCharacter {
                id: figure.id,
                state: CharacterState { transform, turn_rate, animator: kept, parts: Vec::new(), life },
                style: figure.style,
                outfit: Arc::clone(&figure.outfit),
                model_hash: figure.kit.model.content_hash(),
                kit: Some(figure.kit.clone()),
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
        let same_kit =
            saved.kit.as_ref().is_some_and(|kit| kit.model.content_hash() == figure.kit.model.content_hash());
        (same_kit && same_style && Arc::ptr_eq(&saved.outfit, &figure.outfit)).then_some(index)
    }

    /// Builds the saved characters that have no match here. Only this half of a restore can fail.
    pub fn prepare(&self, saved: &[SavedCharacter], library: &Library) -> Result<Vec<(StableId, Newcomer)>, Error> {
        let revive = |saved: &SavedCharacter| {
            let hash = saved.model_hash;
            let in_use =
                || self.figures.iter().map(|figure| &figure.kit).find(|kit| kit.model.content_hash() == hash).cloned();
            let kit = saved.kit.clone().or_else(in_use).or_else(|| Some(library.kits.of(library.models.get(&hash)?)));
            let kit = kit.ok_or_else(|| not_provided("model", hash))?;
            Ok((saved.id, self.revive(kit, (saved.style, &saved.outfit), &saved.state, library)?))
        };
        saved.iter().filter(|saved| self.match_of(saved).is_none()).map(revive).collect()
    }

    pub fn restore(&mut self, saved: &[SavedCharacter], prepared: Vec<(StableId, Newcomer)>) {
        self.targets.clear();
        for index in (0..self.figures.len()).rev() {
            let id = self.figures[index].id;
            let wanted = saved.binary_search_by_key(&id, |saved| saved.id).map(|index| &saved[index]);
            let Some(saved) = wanted.ok().filter(|saved| self.match_of(saved).is_some()) else {
                self.remove(id);
                continue;
            };
            self.animators[index].restore(&saved.state.animator).expect("a state in memory brings its graph");
            let figure = &mut self.figures[index];
            (figure.placement, figure.style) = (saved.state.transform, saved.style);
            figure.life.clone_from(&saved.state.life);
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
        for (animator, figure) in self.in_order() {
            let Transform { position, rotation, scale } = figure.placement;
            hasher.add(&figure.id.0).add(&position).add(&rotation).add(&scale).add(&figure.style.turn_rate);
            animator.state().hash_into(hasher);
            figure.life.hash_into(hasher);
        }
        self.cloths.iter().for_each(|worn| _ = hasher.add_state(&worn.state));
        hasher.add_slice(&self.focus.points).add(&self.focus.ranges.distances()).add(&self.focus.ranges.hysteresis());
    }
}
