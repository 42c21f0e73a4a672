//! Springs and cloth, which follow the final pose and push nothing back.

use std::sync::Arc;

use hecs::Entity;
use serde::{Deserialize, Serialize};
use sinew_anim::Animator;
use sinew_character::{Cloth, ClothState, Detail, Surroundings};
use sinew_core::glam::Vec3;
use sinew_core::{Stage, Team, Transform, zone};
use sinew_physics::{ColliderId, Filter};

use super::movement::is_scenery;
use super::{Cast, Figure};
use crate::{Error, Frame, Simulation, StableId};

/// A cloth and the character or body that wears it.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Worn {
    pub wearer: StableId,
    pub state: ClothState,
    detail: Detail,
}

impl Clone for Worn {
    fn clone(&self) -> Self {
        Self { state: self.state.clone(), ..*self }
    }

    fn clone_from(&mut self, source: &Self) {
        self.state.clone_from(&source.state);
        (self.wearer, self.detail) = (source.wearer, source.detail);
    }
}

impl Cast {
    pub(crate) fn wear(&mut self, wearer: StableId, cloth: &Cloth) {
        let place = self.cloths.partition_point(|worn| worn.wearer <= wearer);
        self.cloths.insert(place, Worn { wearer, state: ClothState::new(cloth), detail: Detail::Near });
    }
}

impl Simulation {
    /// Hangs a cloth on a character or a body. It takes its place in the next step, and goes when its wearer does.
    ///
    /// ```
    /// # use sinew::{Cloth, Collider, Shape, Simulation, glam::Vec3, hecs};
    /// let (mut world, mut sim) = (hecs::World::new(), Simulation::new());
    /// let pole = world.spawn((Collider::new(Shape::cylinder(0.02, 2.0)?),));
    /// sim.sync(&mut world)?;
    /// let flag = Cloth::sheet([Vec3::new(0.05, 2.0, 0.0), Vec3::new(0.05, 1.4, 0.0)], Vec3::X, [4, 8], None)?;
    /// sim.add_cloth(pole, &flag.wind([8.0, 0.0, 1.0]))?;
    /// let frame = sim.advance(&mut world, 0.05)?;
    /// assert_eq!(frame.cloths().next().unwrap().vertices().len(), 45);
    /// # Ok::<(), sinew::Error>(())
    /// ```
    pub fn add_cloth(&mut self, entity: Entity, cloth: &Cloth) -> Result<(), Error> {
        let (_, id) =
            self.registry.find(entity, "body or character", |record| record.has_pose().then_some(record.id))?;
        cloth.check(self.cast.figure(id).map_or(0, |figure| figure.kit.model.skeleton().joint_count()))?;
        if let Some(figure) = self.cast.figure_mut(id).filter(|figure| !figure.outfit.has_cloth) {
            let outfit = super::Outfit { has_cloth: true, ..(*figure.outfit).clone() };
            (figure.gear, figure.outfit) = (outfit.gear(&figure.kit)?, Arc::new(outfit));
        }
        self.cast.wear(id, cloth);
        Ok(())
    }

    /// Takes away all of an entity's cloth.
    pub fn remove_cloth(&mut self, entity: Entity) -> Result<(), Error> {
        let id = self.id(entity)?;
        self.cast.cloths.retain(|worn| worn.wearer != id);
        Ok(())
    }

    /// Sets the air's velocity for every cloth that there is, in m/s.
    pub fn set_wind(&mut self, wind: impl Into<Vec3>) -> Result<(), Error> {
        let wind = wind.into();
        self.cast.cloths.iter().try_for_each(|worn| worn.state.cloth().clone().wind(wind).check(usize::MAX))?;
        self.cast.cloths.iter_mut().for_each(|worn| worn.state.set_wind(wind));
        Ok(())
    }

    pub(super) fn move_cloth(&mut self, team: &Team<'_>, around: Surroundings<'_>) {
        let mut cloths = std::mem::take(&mut self.cast.cloths);
        let (cast, physics, registry) = (&self.cast, &self.physics, &self.registry);
        let advance = |worn: &mut Worn| {
            let own = registry.record(registry.slot_of_id(worn.wearer)?).body;
            let character = cast.search(worn.wearer).ok().map(|index| (&cast.figures[index], &cast.animators[index]));
            let placement =
                character.map(|it| it.0.placement).or_else(|| Some(Transform::from(physics.state(own?).ok()?.pose)))?;
            let frame_of = |joint: Option<usize>| {
                let skinning = |(joint, (_, animator)): (usize, (&Figure, &Animator))| {
                    Some(
                        *animator.model_pose().matrices().get(joint)?
                            * animator.skeleton().rest_model_pose().matrices()[joint].inverse(),
                    )
                };
                placement.to_affine() * joint.zip(character).and_then(skinning).unwrap_or_default()
            };
            worn.detail =
                character.map_or_else(|| cast.focus.detail_at(placement.position, worn.detail), |it| it.0.life.detail);
            // A flag is seen from further away than a cape.
            if worn.detail > if character.is_some() { Detail::Near } else { Detail::Middle } {
                worn.state.follow(frame_of);
                return None;
            }
            let is_solid =
                |it: ColliderId| (character.is_none() || Some(it.body) != own) && is_scenery(it, physics, registry);
            let around = Surroundings { capsules: character.map_or([&[]; 2], |it| it.0.moving_capsules()), ..around };
            worn.state.step(frame_of, &around, physics, &Filter::new().predicate(&is_solid));
            Some(())
        };
        self.times.measure(Stage::Secondary, || {
            team.for_each_chunk(&mut cloths, 1, |_, batch, _| {
                zone!("cloth");
                batch.iter_mut().for_each(|worn| _ = advance(worn));
            });
        });
        self.cast.cloths = cloths;
    }
}

impl Figure {
    /// Records its hit boxes, and then swings its springs.
    pub(super) fn follow_pose(&mut self, animator: &mut Animator, around: Surroundings<'_>) {
        self.record_capsules(animator.model_pose());
        if self.life.detail == Detail::Far {
            self.life.springs.reset();
        } else if !animator.is_holding_pose() && !self.outfit.springs.is_empty() {
            let mut springs = std::mem::take(&mut self.life.springs);
            let around = Surroundings { capsules: self.moving_capsules(), seconds: self.life.held_seconds, ..around };
            springs.step(&self.outfit.springs, animator.pose_mut(), &self.placement, &around);
            self.life.springs = springs;
        }
    }
}

/// A cloth at the drawing time.
#[derive(Clone, Copy)]
pub struct DrawnCloth<'a> {
    wearer: Entity,
    state: &'a ClothState,
    blend: f32,
}

impl<'a> DrawnCloth<'a> {
    /// The character or body that wears it.
    pub fn wearer(self) -> Entity {
        self.wearer
    }

    /// Its description, with its triangles.
    pub fn cloth(self) -> &'a Cloth {
        self.state.cloth()
    }

    /// Its vertices in world space. There are none before its first step.
    pub fn vertices(self) -> impl ExactSizeIterator<Item = Vec3> + 'a {
        self.state.vertices(self.blend)
    }
}

impl<'a> Frame<'a> {
    /// Every cloth, in order of its wearer's stable id.
    pub fn cloths(self) -> impl Iterator<Item = DrawnCloth<'a>> {
        let drawn = move |worn: &'a Worn| {
            Some(DrawnCloth { wearer: self.sim.entity(worn.wearer)?, state: &worn.state, blend: self.blend() })
        };
        self.sim.cast.cloths.iter().filter_map(drawn)
    }
}
