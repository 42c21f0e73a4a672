//! Giving a static body other colliders. The pieces that stay keep their pairs, so what rests on them sleeps on.

use std::collections::HashMap;

use sinew_core::{Aabb, Isometry, SimdLevel, StateHasher};

use super::transitions::Sizes;
use super::{Blueprint, Piece, State, TreeKind, pose_of, shifted_out};
use crate::Collider;
use crate::lists::NONE;
use crate::settings::CONTACT_MARGIN;
use crate::shape::{Geometry, Surface};

/// What a change of colliders comes to.
pub(crate) struct Revision {
    pub(crate) blueprint: Blueprint,
    sizes: Sizes,
    /// Each with the old piece that it is, if any.
    pieces: Vec<(Piece, Isometry, Option<u32>)>,
    removed: Vec<u32>,
    /// Heightfields that stay, each with a box in the world around what changes of it.
    edited: Vec<(u32, Aabb)>,
    /// A box in the world around all that comes, goes or is edited.
    pub(crate) region: Aabb,
}

/// Equal for two pieces if one can go on as the other. It is of content alone, so every process decides alike.
fn identity(piece: &Piece, local: &Isometry, manner: u64) -> u64 {
    let mut hasher = StateHasher::new();
    hasher.add(&manner).add(&local.position).add(&local.rotation).add(&piece.has_siblings);
    match &piece.geometry {
        Geometry::Convex(convex) => convex.hash(&mut hasher),
        Geometry::Surface(Surface::Mesh(mesh)) => _ = hasher.add(&mesh.hash),
        Geometry::Surface(Surface::Heightfield(field)) => _ = hasher.add(&field.size()).add(&field.cell),
    }
    hasher.finish()
}

impl State {
    pub(crate) fn plan_revision(&self, slot: u32, blueprint: Blueprint) -> Revision {
        let manners = |colliders: &[Collider]| Vec::from_iter(colliders.iter().map(Collider::manner_hash));
        let (old_manners, new_manners) =
            (manners(&self.bodies.info(slot).colliders), manners(&blueprint.info.colliders));
        let mut old = HashMap::<u64, Vec<u32>>::new();
        for piece in self.pieces_of(slot) {
            let (own, local) = (self.pieces.get(piece), pose_of(&self.pieces.local[piece as usize]));
            old.entry(identity(own, &local, old_manners[own.collider as usize])).or_default().push(piece);
        }
        let (centre, mut pieces, mut edited) = (pose_of(&self.bodies.pose[slot as usize]), Vec::new(), Vec::new());
        let (sizes, mut region) = (Sizes::of(&blueprint.info), Aabb::EMPTY);
        for (piece, local) in blueprint.info.pieces(slot, sizes, false) {
            let kept = old.get_mut(&identity(&piece, &local, new_manners[piece.collider as usize])).and_then(Vec::pop);
            let change = match (kept.map(|kept| &self.pieces.get(kept).geometry), &piece.geometry) {
                (None, new) => Some(new.bounds()),
                (Some(Geometry::Surface(Surface::Heightfield(old))), Geometry::Surface(Surface::Heightfield(new))) => {
                    new.difference(old)
                }
                _ => None,
            };
            if let Some(change) = change {
                let change = change.transformed(&(centre * local)).grown(CONTACT_MARGIN);
                let change = shifted_out(&change, self.bodies.origin(slot));
                region = region.union(&change);
                edited.extend(kept.map(|kept| (kept, change)));
            }
            pieces.push((piece, local, kept));
        }
        let mut removed = Vec::from_iter(old.into_values().flatten());
        removed.sort_unstable();
        let region = removed.iter().fold(region, |all, &piece| all.union(&self.pieces.bounds[piece as usize]));
        Revision { blueprint, sizes, pieces, removed, edited, region }
    }

    /// Gives the new pieces, which still need bounds.
    pub(crate) fn revise(&mut self, slot: u32, revision: Revision) -> Vec<u32> {
        let Revision { blueprint, sizes, pieces, removed, edited, .. } = revision;
        self.doubt_touches(slot);
        self.stop_reporting(slot);
        self.touch(slot);
        self.remove_pieces(slot, &removed);
        let (mut first, mut added) = (NONE, Vec::new());
        for (piece, local, kept) in pieces {
            let piece = Piece { next: first, ..piece };
            if let Some(kept) = kept {
                self.pieces.replace(kept, piece);
                first = kept;
            } else {
                first = self.pieces.add(piece, &local);
                added.push(first);
            }
        }
        self.bodies.links[slot as usize].first_piece = first;
        self.bodies.traits[slot as usize] = sizes.traits(&blueprint.info.body);
        self.bodies.info[slot as usize] = Some(blueprint.info);
        self.start_reporting(slot);
        self.note_scenery_edit(slot);
        edited.iter().for_each(|(piece, change)| self.follow_edit(*piece, change));
        added
    }

    /// `removed` is sorted.
    fn remove_pieces(&mut self, slot: u32, removed: &[u32]) {
        if !removed.is_empty() {
            self.for_each_pair(slot, |state, place, pair, _| {
                if removed.binary_search(&pair.pieces[0]).is_ok() {
                    state.end_pair(place, pair, 1);
                }
            });
        }
        for &piece in removed {
            self.pieces.list[piece as usize].next = NONE;
            self.pieces.remove(piece);
        }
    }

    /// Wakes what is near a heightfield's change, and has their pairs looked at anew.
    fn follow_edit(&mut self, field: u32, change: &Aabb) {
        // Its box only grows, so that no pair has to end.
        if !self.pieces.bounds[field as usize].contains(change) {
            self.pieces.bounds[field as usize] = self.pieces.bounds[field as usize].union(change);
            self.pieces.move_leaf(field);
        }
        for body in self.movable_bodies_in(change) {
            self.wake(body);
            self.for_each_pair(body, |state, place, pair, _| {
                if pair.pieces[0] == field {
                    state.pairs.spend_slack(place);
                }
            });
        }
    }

    /// Those that are not static and whose boxes meet a region, in order.
    pub(crate) fn movable_bodies_in(&self, region: &Aabb) -> Vec<u32> {
        let mut found = Vec::new();
        for kind in [TreeKind::Resting, TreeKind::Awake] {
            self.pieces.tree(kind).overlapping(SimdLevel::baseline(), region, &mut found);
        }
        found.iter_mut().for_each(|piece| *piece = self.pieces.get(*piece).body);
        found.sort_unstable();
        found.dedup();
        found
    }
}
