//! Animated characters, and where they meet physics.

mod access;
mod description;
mod detail;
mod hit_boxes;
mod kit;
mod life;
mod movement;
mod ragdolls;
mod saved;
mod secondary;
mod stages;
mod targets;

use std::ops::Range;
use std::sync::Arc;

pub use access::DrawnCharacter;
pub use description::Character;
use description::Style;
pub(crate) use detail::Focus;
pub use hit_boxes::BoneHit;
use kit::{Gear, Kit, Outfit};
use life::Life;
pub use saved::CharacterState;
pub(crate) use saved::{Library, SavedCharacter};
pub use secondary::DrawnCloth;
pub(crate) use secondary::Worn;
use sinew_anim::ik::Goal;
use sinew_anim::skin::{Palette, Vertices};
use sinew_anim::{Animator, Crowd};
use sinew_character::{Cloth, Detail, Ragdoll};
use sinew_core::glam::Vec3;
use sinew_core::{Isometry, Transform};
use targets::Targets;

use crate::registry::Slot;
use crate::{Error, StableId};

/// Every character: first those with ragdolls and then the rest, since they are posed in different stages, and each
/// group in order of id. The two lists run side by side, as the animation stages want them.
#[derive(Default)]
pub(crate) struct Cast {
    animators: Vec<Animator>,
    figures: Vec<Figure>,
    /// How many have ragdolls.
    ragdolls: usize,
    /// To be cleared whenever a character comes or goes, or its hit boxes move.
    targets: Targets,
    /// In order of their wearers' ids.
    pub cloths: Vec<Worn>,
    pub focus: Focus,
    cameras: Vec<Vec3>,
    crowd: Crowd,
}

/// All of a character but its animator.
pub(crate) struct Figure {
    id: StableId,
    slot: Slot,
    kit: Kit,
    style: Style,
    outfit: Arc<Outfit>,
    gear: Gear,
    pub placement: Transform,
    life: Life,
    // Within a step.
    /// The goals of its feet and hands.
    footing: Vec<Goal>,
    /// Its walker's, before it moved.
    heading: Option<f32>,
    /// Whether its ragdoll has made its placement jump.
    settled: Result<bool, sinew_character::Error>,
    // Presentation.
    drawn: Transform,
    drawn_detail: Detail,
    bone_set: f32,
    palette: Palette,
    vertices: Vertices,
}

/// Gives the placement with its rotation normalised, if all of it is good.
pub(crate) fn checked(mut placement: Transform) -> Result<Transform, Error> {
    let has_volume = placement.scale.element_product().is_normal();
    if !(placement.is_finite() && placement.rotation.length_squared().is_normal() && has_volume) {
        return Err(Error::Unsupported("a character's transform must be finite, with no zero scale or rotation"));
    }
    if !placement.rotation.is_normalized() {
        placement.rotation = placement.rotation.normalize();
    }
    Ok(placement)
}

impl Style {
    fn checked(self) -> Result<Self, Error> {
        self.turn_rate.is_finite().then_some(self).ok_or(Error::Unsupported("a character's turn rate must be finite"))
    }
}

impl Figure {
    fn new(
        kit: Kit,
        style: Style,
        outfit: &Arc<Outfit>,
        placement: Transform,
        animator: &Animator,
    ) -> Result<Self, Error> {
        if animator.skeleton() != kit.model.skeleton() {
            return Err(Error::Unsupported("the character's graph was made for another skeleton than its model's"));
        }
        let placement = checked(placement)?;
        style.foot_ik.then(|| kit.feet()).transpose()?;
        outfit.ragdoll.map(|settings| Ragdoll::check(&settings, &placement)).transpose()?;
        Ok(Self {
            id: StableId::default(),
            slot: 0,
            style: style.checked()?,
            outfit: Arc::clone(outfit),
            gear: outfit.gear(&kit)?,
            kit,
            placement,
            life: Life::default(),
            footing: Vec::new(),
            heading: None,
            settled: Ok(false),
            drawn: placement,
            drawn_detail: Detail::Near,
            bone_set: 0.0,
            palette: Palette::new(style.skinning),
            vertices: Vertices::default(),
        })
    }

    pub fn pose(&self) -> Isometry {
        self.placement.into()
    }

    pub fn set_pose(&mut self, pose: Isometry) {
        Isometry { position: self.placement.position, rotation: self.placement.rotation } = pose;
    }
}

/// A character that has been checked, and has yet to join.
pub(crate) struct Newcomer(Animator, Figure, Vec<Cloth>);

impl Newcomer {
    pub fn new(character: &Character, placement: Transform, library: &Library) -> Result<Self, Error> {
        let animator = character.start()?;
        character.cloths.iter().try_for_each(|cloth| cloth.check(animator.skeleton().joint_count()))?;
        let figure =
            Figure::new(library.kits.of(&character.model), character.style, &character.outfit, placement, &animator)?;
        Ok(Self(animator, figure, character.cloths.clone()))
    }
}

impl Cast {
    /// The places of the characters that have ragdolls, or of the rest.
    fn group(&self, has_ragdoll: bool) -> Range<usize> {
        if has_ragdoll { 0..self.ragdolls } else { self.ragdolls..self.figures.len() }
    }

    fn search_in(&self, group: Range<usize>, id: StableId) -> Result<usize, usize> {
        let found = self.figures[group.clone()].binary_search_by_key(&id, |figure| figure.id);
        found.map(|index| group.start + index).map_err(|index| group.start + index)
    }

    fn search(&self, id: StableId) -> Result<usize, usize> {
        self.search_in(self.group(true), id).or_else(|_| self.search_in(self.group(false), id))
    }

    /// Every character, in order of id.
    fn in_order(&self) -> impl Iterator<Item = (&Animator, &Figure)> {
        let mut groups = [true, false].map(|has_ragdoll| self.group(has_ragdoll));
        std::iter::from_fn(move || {
            let left = groups.iter_mut().filter(|group| group.start < group.end);
            let index = left.min_by_key(|group| self.figures[group.start].id)?.next()?;
            Some((&self.animators[index], &self.figures[index]))
        })
    }

    /// The registry's slot of every character.
    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        self.figures.iter().map(|figure| figure.slot)
    }

    pub fn insert(&mut self, id: StableId, slot: Slot, Newcomer(animator, figure, cloths): Newcomer) {
        let index = self.search_in(self.group(figure.outfit.ragdoll.is_some()), id).unwrap_or_else(|index| index);
        self.targets.clear();
        self.ragdolls += usize::from(figure.outfit.ragdoll.is_some());
        self.animators.insert(index, animator);
        self.figures.insert(index, Figure { id, slot, ..figure });
        cloths.iter().for_each(|cloth| self.wear(id, cloth));
    }

    fn remove(&mut self, id: StableId) {
        if let Ok(index) = self.search(id) {
            self.ragdolls -= usize::from(index < self.ragdolls);
            self.animators.remove(index);
            self.figures.remove(index);
            self.targets.clear();
        }
    }

    pub fn figure(&self, id: StableId) -> Option<&Figure> {
        self.search(id).ok().map(|index| &self.figures[index])
    }

    pub fn figure_mut(&mut self, id: StableId) -> Option<&mut Figure> {
        self.search(id).ok().map(|index| &mut self.figures[index])
    }

    /// The component that would start a character like this one.
    pub fn describe(&self, id: StableId) -> Option<Character> {
        let index = self.search(id).ok()?;
        let (figure, graph) = (&self.figures[index], self.animators[index].graph());
        let cloths =
            self.cloths.iter().filter(|worn| worn.wearer == id).map(|worn| worn.state.cloth().clone()).collect();
        Some(Character {
            style: figure.style,
            outfit: Arc::clone(&figure.outfit),
            cloths,
            ..Character::new(&figure.kit.model).graph(graph)
        })
    }

    pub fn shift_origin(&mut self, origin: Vec3) {
        self.targets.clear();
        for figure in &mut self.figures {
            figure.placement.position -= origin;
            figure.life.shift_origin(origin);
        }
        self.cloths.iter_mut().for_each(|worn| worn.state.carry(&(-origin).into()));
        self.focus.points.iter_mut().chain(&mut self.cameras).for_each(|point| *point -= origin);
    }
}
