//! Animated characters, and where they meet physics.

mod access;
mod description;
mod saved;
mod stages;

pub use access::DrawnCharacter;
pub use description::Character;
use description::Style;
pub use saved::CharacterState;
pub(crate) use saved::{Library, SavedCharacter};
use sinew_anim::ik::{FootPlanter, Goal};
use sinew_anim::skin::{Palette, Vertices};
use sinew_anim::{Animator, Crowd, Model};
use sinew_core::glam::Vec3;
use sinew_core::{Isometry, Transform};

use crate::registry::Slot;
use crate::{Error, StableId};

/// Every character, in order of id. The two lists run side by side, as the animation stages want them.
#[derive(Default)]
pub(crate) struct Cast {
    animators: Vec<Animator>,
    figures: Vec<Figure>,
    crowd: Crowd,
}

/// All of a character but its animator.
pub(crate) struct Figure {
    id: StableId,
    slot: Slot,
    model: Model,
    style: Style,
    pub placement: Transform,
    planter: Option<FootPlanter>,
    /// The planter's goals in this step.
    footing: Vec<Goal>,
    // Presentation.
    drawn: Transform,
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
    fn new(model: &Model, style: Style, placement: Transform, animator: &Animator) -> Result<Self, Error> {
        if animator.skeleton() != model.skeleton() {
            return Err(Error::Unsupported("the character's graph was made for another skeleton than its model's"));
        }
        let placement = checked(placement)?;
        Ok(Self {
            id: StableId::default(),
            slot: 0,
            model: model.clone(),
            style: style.checked()?,
            placement,
            planter: style.foot_ik.then(|| FootPlanter::find(model)).transpose()?,
            footing: Vec::new(),
            drawn: placement,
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
pub(crate) struct Newcomer(Animator, Figure);

impl Newcomer {
    pub fn new(character: &Character, placement: Transform) -> Result<Self, Error> {
        let animator = character.start()?;
        let figure = Figure::new(&character.model, character.style, placement, &animator)?;
        Ok(Self(animator, figure))
    }
}

impl Cast {
    fn search(&self, id: StableId) -> Result<usize, usize> {
        self.figures.binary_search_by_key(&id, |figure| figure.id)
    }

    pub fn insert(&mut self, id: StableId, slot: Slot, Newcomer(animator, figure): Newcomer) {
        let index = self.search(id).unwrap_or_else(|index| index);
        self.animators.insert(index, animator);
        self.figures.insert(index, Figure { id, slot, ..figure });
    }

    pub fn remove(&mut self, id: StableId) {
        if let Ok(index) = self.search(id) {
            self.animators.remove(index);
            self.figures.remove(index);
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
        let figure = &self.figures[index];
        Some(Character { style: figure.style, ..Character::new(&figure.model).graph(self.animators[index].graph()) })
    }

    pub fn shift_origin(&mut self, origin: Vec3) {
        self.figures.iter_mut().for_each(|figure| figure.placement.position -= origin);
    }
}
