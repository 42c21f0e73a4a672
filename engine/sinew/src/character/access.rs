//! Reading and steering characters by entity.

use hecs::Entity;
use sinew_anim::ik::Goal;
use sinew_anim::skin::{Matrix3x4, Palette, Vertices};
use sinew_anim::{Animator, Model, ModelPose, Pose};
use sinew_core::glam::Affine3A;
use sinew_core::{Aabb, Transform};

use super::Figure;
use super::description::set_parameter;
use crate::{Error, Frame, Simulation};

impl Simulation {
    pub(super) fn cast_index(&self, entity: Entity) -> Result<usize, Error> {
        Ok(self.registry.find(entity, "character", |record| self.cast.search(record.id).ok())?.1)
    }

    /// Each character after the latest step, with its placement and the IK goals that the engine gave it.
    pub(crate) fn posed_characters(&self) -> impl Iterator<Item = (&Animator, Transform, &[Goal])> {
        self.cast.in_order().map(|(animator, figure)| (animator, figure.placement, &figure.footing[..]))
    }

    /// How many characters there are.
    pub fn character_count(&self) -> usize {
        self.cast.figures.len()
    }

    /// A character's graph, parameters, and local and model poses after the latest step.
    pub fn animator(&self, entity: Entity) -> Result<&Animator, Error> {
        Ok(&self.cast.animators[self.cast_index(entity)?])
    }

    /// A character's animator, to set parameters, play one-shots, add IK goals or swap the graph.
    pub fn animator_mut(&mut self, entity: Entity) -> Result<&mut Animator, Error> {
        let index = self.cast_index(entity)?;
        Ok(&mut self.cast.animators[index])
    }

    /// Sets one of a character's parameters, of any kind. A bool or trigger is set by any value but zero.
    pub fn set_parameter(&mut self, entity: Entity, name: &str, value: f32) -> Result<(), Error> {
        Ok(set_parameter(self.animator_mut(entity)?, name, value)?)
    }

    /// Where each of a character's joints is in world space, after the latest step.
    pub fn joint_poses(&self, entity: Entity) -> Result<impl ExactSizeIterator<Item = sinew_core::Isometry>, Error> {
        let index = self.cast_index(entity)?;
        let (pose, placement) = (self.cast.animators[index].model_pose(), self.cast.figures[index].placement);
        Ok((0..pose.matrices().len()).map(move |joint| {
            sinew_core::Isometry::new(
                placement.transform_point(pose.position(joint)),
                placement.rotation * pose.rotation(joint),
            )
        }))
    }

    /// The matrix from one of a character's joints to world space, after the latest step.
    pub fn joint_matrix(&self, entity: Entity, joint: usize) -> Result<Affine3A, Error> {
        let index = self.cast_index(entity)?;
        let matrix = self.cast.animators[index].model_pose().matrices().get(joint);
        Ok(self.cast.figures[index].placement.to_affine()
            * *matrix.ok_or(Error::Missing { entity, part: "such joint" })?)
    }
}

/// A character at the drawing time.
#[derive(Clone, Copy)]
pub struct DrawnCharacter<'a> {
    animator: &'a Animator,
    figure: &'a Figure,
}

impl<'a> Frame<'a> {
    /// What to draw of one character.
    pub fn character(self, entity: Entity) -> Result<DrawnCharacter<'a>, Error> {
        let index = self.sim.cast_index(entity)?;
        Ok(DrawnCharacter { animator: &self.sim.cast.animators[index], figure: &self.sim.cast.figures[index] })
    }

    /// Every character, in order of stable id.
    pub fn characters(self) -> impl Iterator<Item = (Entity, DrawnCharacter<'a>)> {
        let both = self.sim.cast.in_order();
        both.map(|(animator, figure)| (self.sim.registry.entity(figure.slot), DrawnCharacter { animator, figure }))
    }

    /// A character's bone matrices from its meshes' space to world space, for a GPU.
    pub fn skinning_matrices(self, entity: Entity) -> Result<&'a [Matrix3x4], Error> {
        Ok(self.character(entity)?.palette().matrices())
    }
}

impl<'a> DrawnCharacter<'a> {
    /// Its meshes, with their indices, UVs, materials, joints, weights and inverse binds.
    pub fn model(self) -> &'a Model {
        &self.figure.kit.model
    }

    /// From model space to world space.
    pub fn transform(self) -> Transform {
        self.figure.drawn
    }

    /// Each joint against its parent.
    pub fn local_pose(self) -> &'a Pose {
        self.animator.drawn_pose()
    }

    /// Each joint in model space.
    pub fn model_pose(self) -> &'a ModelPose {
        self.animator.drawn_model_pose()
    }

    /// Its skinning transforms, to world space.
    pub fn palette(self) -> &'a Palette {
        &self.figure.palette
    }

    /// Its vertices in world space, if it is [skinned](crate::Character::skin) on the CPU.
    pub fn vertices(self) -> &'a Vertices {
        &self.figure.vertices
    }

    /// A box in world space that holds its posed mesh, found without skinning.
    pub fn bounds(self) -> Aabb {
        let (method, placement) = (self.figure.style.skinning, self.figure.drawn.to_affine());
        self.figure.kit.model.bounds(method, placement, self.model_pose(), self.local_pose().curves())
    }
}
