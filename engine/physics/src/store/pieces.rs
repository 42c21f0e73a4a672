//! Pieces: the convex solids and triangle sets of all colliders, each with a box in one of the trees.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use sinew_core::lanes::Row;
use sinew_core::{Aabb, Isometry, Tracked, clone_by_field};

use super::{NONE, pose_of, pose_row, put};
use crate::Material;
use crate::shape::{Convex, ConvexKind, Geometry};
use crate::tree::Tree;

/// The tree that holds a piece. Keeping them apart makes upkeep follow what is awake.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum TreeKind {
    Static,
    /// Sleeping dynamic bodies and still kinematic ones.
    Resting,
    Awake,
    /// Sensors of any body. They make no pairs.
    Sensor,
}

impl TreeKind {
    pub(crate) const SOLID: [Self; 3] = [Self::Static, Self::Resting, Self::Awake];
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Piece {
    #[serde(skip, default = "no_geometry")]
    pub(crate) geometry: Geometry,
    /// The body's slot; [`NONE`] in a free piece.
    pub(crate) body: u32,
    /// The body's next piece.
    pub(crate) next: u32,
    /// Its collider among the body's, and its part in that collider's shape.
    pub(crate) collider: u32,
    pub(crate) part: u32,
    pub(crate) material: Material,
    pub(crate) layers: u32,
    pub(crate) mask: u32,
    /// Whether its contacts need a look at the collider: hooks, one-way, a running surface, triangle materials
    /// or a walker.
    pub(crate) special: bool,
    pub(crate) hooked: bool,
    pub(crate) one_sided: bool,
    /// The radii of the balls about its origin that hold it and that it holds. Zero for triangles.
    pub(crate) reach: f32,
    pub(crate) inner_radius: f32,
    pub(crate) tree: TreeKind,
}

fn no_geometry() -> Geometry {
    Geometry::Convex(Convex::sphere(0.0))
}

impl Piece {
    #[inline]
    pub(crate) fn meets(&self, other: &Self) -> bool {
        self.body != other.body && self.layers & other.mask != 0 && other.layers & self.mask != 0
    }

    #[inline]
    pub(crate) fn convex(&self) -> &Convex {
        self.geometry.convex().expect("only a pair's first piece may be made of triangles")
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Pieces {
    pub(crate) list: Tracked<Piece>,
    /// Position from the body's centre of mass in its axes, rounding radius, rotation.
    pub(crate) local: Tracked<Row>,
    /// World position, rounding radius, rotation.
    pub(crate) pose: Tracked<Row>,
    /// The core: half extents, disc radius, the centre of its box, and 1 for a cone or -1 for a hull or triangles.
    pub(crate) form: Tracked<Row>,
    /// The box in the tree: it holds the piece through the coming step, with room to spare.
    pub(crate) bounds: Tracked<Aabb>,
    /// `bounds` when pairs were last found. Two pieces that meet have a pair exactly if these overlap.
    pub(crate) paired: Tracked<Aabb>,
    /// Pieces whose `bounds` have changed since. It may hold repeats and freed pieces.
    pub(crate) moved: Vec<u32>,
    pub(crate) free: Vec<u32>,
    /// Indexed by [`TreeKind`].
    #[serde(skip)]
    pub(crate) trees: [Tree; 4],
}

clone_by_field!(Pieces { list, local, pose, form, bounds, paired, moved, free, trees });

fn form_of(geometry: &Geometry) -> Row {
    match geometry.convex() {
        Some(convex) if convex.hull.is_none() => {
            Row::new(convex.half.extend(convex.disc), Vec3::ZERO.extend(f32::from(convex.kind == ConvexKind::Cone)))
        }
        _ => {
            let bounds = geometry.bounds();
            Row::new(bounds.half_extents().extend(0.0), bounds.centre().extend(-1.0))
        }
    }
}

impl Pieces {
    #[inline]
    pub(crate) fn get(&self, piece: u32) -> &Piece {
        &self.list[piece as usize]
    }

    #[inline]
    pub(crate) fn world_pose(&self, piece: u32) -> Isometry {
        pose_of(&self.pose[piece as usize])
    }

    #[inline]
    pub(crate) fn tree(&self, kind: TreeKind) -> &Tree {
        &self.trees[kind as usize]
    }

    /// The pieces of a body, given its first.
    #[inline]
    pub(crate) fn chain(&self, first: u32) -> impl Iterator<Item = u32> {
        let valid = |piece: u32| (piece != NONE).then_some(piece);
        std::iter::successors(valid(first), move |&piece| valid(self.get(piece).next))
    }

    /// The piece enters its tree when it first gets bounds.
    pub(crate) fn add(&mut self, piece: Piece, local: &Isometry) -> u32 {
        let slot = self.free.pop().unwrap_or(self.list.len() as u32);
        put(&mut self.local, slot, pose_row(local, piece.geometry.convex().map_or(0.0, |convex| convex.radius)));
        put(&mut self.pose, slot, Row::ZERO);
        put(&mut self.form, slot, form_of(&piece.geometry));
        put(&mut self.bounds, slot, Aabb::EMPTY);
        put(&mut self.paired, slot, Aabb::EMPTY);
        put(&mut self.list, slot, piece);
        slot
    }

    /// The piece must have no pairs left.
    pub(crate) fn remove(&mut self, slot: u32) {
        let piece = &mut self.list[slot as usize];
        self.trees[piece.tree as usize].remove(slot);
        // Lets go of a mesh or hull.
        (piece.body, piece.geometry) = (NONE, no_geometry());
        self.bounds[slot as usize] = Aabb::EMPTY;
        self.paired[slot as usize] = Aabb::EMPTY;
        self.free.push(slot);
    }

    #[inline]
    pub(crate) fn set_bounds(&mut self, slot: u32, bounds: &Aabb) {
        let tree = &mut self.trees[self.list[slot as usize].tree as usize];
        if std::mem::replace(&mut self.bounds[slot as usize], *bounds) == Aabb::EMPTY {
            tree.insert(slot, bounds);
        } else {
            tree.update(slot, bounds);
        }
        self.moved.push(slot);
    }

    /// Moves a body's solid pieces to another tree.
    pub(super) fn move_to_tree(&mut self, first: u32, kind: TreeKind) {
        let mut slot = first;
        while let Some(piece) = self.list.get_mut(slot as usize) {
            if piece.tree != TreeKind::Sensor {
                self.trees[piece.tree as usize].remove(slot);
                self.trees[kind as usize].insert(slot, &self.bounds[slot as usize]);
                piece.tree = kind;
            }
            slot = piece.next;
        }
    }
}
