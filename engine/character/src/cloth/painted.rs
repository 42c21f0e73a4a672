//! Holds cloth within a distance of where skinning would put it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sinew_anim::Model;
use sinew_core::glam::{Affine3A, Vec3, Vec3A};

use super::{Cloth, Pattern, Sheet};
use crate::Error;

/// A vertex follows the joints of so many of the skin's nearest vertices.
const NEIGHBOURS: usize = 4;

/// One vertex's hold on its wearer.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Painted {
    /// Joints, with weights that sum to one.
    influences: [(usize, f32); NEIGHBOURS],
    /// In the wearer's units.
    pub(super) distance: f32,
}

impl Painted {
    pub(super) fn is_good(&self) -> bool {
        self.distance >= 0.0 && self.influences.iter().all(|(_, weight)| (0.0..=1.0).contains(weight))
    }

    pub(super) fn joints(&self) -> impl Iterator<Item = usize> {
        self.influences.into_iter().map(|(joint, _)| joint)
    }

    /// Where skinning puts its vertex, by each joint's matrix.
    pub(super) fn place(&self, vertex: Vec3, frame_of: &mut impl FnMut(Option<usize>) -> Affine3A) -> Vec3A {
        self.influences
            .iter()
            .map(|&(joint, weight)| frame_of(Some(joint)).transform_point3a(vertex.into()) * weight)
            .sum()
    }
}

impl Cloth {
    /// Holds each vertex within its distance of where it would be if it were part of the nearest of the model's skin.
    ///
    /// There is one distance for each vertex, in the model's units. With zero it is pinned, and with infinity it is free.
    #[doc(alias("max distance", "skinned constraint"))]
    pub fn painted(self, model: &Model, distances: &[f32]) -> Result<Self, Error> {
        let skin = Vec::from_iter(model.vertices_by_joint(model.skeleton().rest_model_pose()));
        if skin.is_empty() || distances.len() != self.vertices().len() {
            return Err(Error::invalid("cloth", "painting needs a model with a mesh, and a distance for each vertex"));
        }
        let paint = |(vertex, &distance): (&Vec3, &f32)| {
            let mut nearest = [(0, f32::INFINITY); NEIGHBOURS];
            for &(joint, point) in &skin {
                if point.distance(*vertex) < nearest[NEIGHBOURS - 1].1 {
                    nearest[NEIGHBOURS - 1] = (joint, point.distance(*vertex));
                    nearest.sort_by(|a, b| a.1.total_cmp(&b.1));
                }
            }
            let weights = nearest.map(|(joint, gap)| (joint, gap.max(f32::EPSILON).recip()));
            let total: f32 = weights.iter().map(|(_, weight)| weight).sum();
            Painted { influences: weights.map(|(joint, weight)| (joint, weight / total)), distance }
        };
        let painted = self.vertices().iter().zip(distances).map(paint).collect();
        Ok(Self { sheet: Arc::new(Sheet::try_from(Pattern { painted, ..self.sheet.pattern.clone() })?), ..self })
    }
}
