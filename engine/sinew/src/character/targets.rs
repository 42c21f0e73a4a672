//! Trees of the characters that have hit boxes. The first query of a moment makes its tree, and the rest share it.

use std::sync::OnceLock;

use sinew_character::Capsule;
use sinew_core::Aabb;
use sinew_physics::BoxTree;

use super::Figure;
use crate::Error;

/// Covers the rounding of a long ray against a capsule, in metres.
const MARGIN: f32 = 0.01;

/// By how many steps ago, up to the longest history of any character. The items are places in the cast.
#[derive(Default)]
pub(super) struct Targets(OnceLock<Vec<OnceLock<BoxTree>>>);

impl Targets {
    pub fn clear(&mut self) {
        self.0.take();
    }

    /// `None` if no character has hit boxes.
    pub fn at(&self, figures: &[Figure], steps_ago: u16) -> Result<Option<&BoxTree>, Error> {
        let moments = self.0.get_or_init(|| {
            let longest = figures.iter().filter_map(|figure| figure.outfit.hit_boxes).max();
            longest.into_iter().flat_map(|longest| 0..=longest).map(|_| OnceLock::new()).collect()
        });
        match moments.get(usize::from(steps_ago)) {
            Some(tree) => Ok(Some(tree.get_or_init(|| tree_of(figures, steps_ago)))),
            None if moments.is_empty() => Ok(None),
            None => Err(Error::Unsupported("no character's hit boxes are kept for that many steps")),
        }
    }
}

fn tree_of(figures: &[Figure], steps_ago: u16) -> BoxTree {
    let around = |capsule: &Capsule| Aabb::of_points([capsule.from, capsule.to]).grown(capsule.radius + MARGIN);
    let bounds_of = |figure: &Figure| {
        let all = figure.hit_boxes_at(steps_ago)?.into_iter().flatten().map(around).reduce(|a, b| a.union(&b));
        all.filter(|all| (all.max - all.min).is_finite())
    };
    BoxTree::new((0..).zip(figures).filter_map(|(index, figure)| Some((index, bounds_of(figure)?))))
}
