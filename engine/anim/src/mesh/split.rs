//! Splits meshes for renderers that can bind only so many bones in a draw call.

use std::collections::BTreeSet;

use super::{Model, Part, Skin};
use crate::Error;

/// Triangles that together use few enough bones.
#[derive(Default)]
struct Piece {
    bones: BTreeSet<u16>,
    indices: Vec<u32>,
}

impl Model {
    /// The model with each part split, if need be, so that no skin has more than `limit` joints.
    ///
    /// Vertices on a cut are repeated. It is an error if one triangle alone needs more bones.
    pub fn split_by_bones(&self, limit: usize) -> Result<Self, Error> {
        let mut parts = Vec::new();
        for part in self.parts() {
            if part.skin.joints().len() <= limit {
                parts.push(part.clone());
            } else {
                parts.extend(gather_pieces(part, limit)?.iter().map(|piece| extract(part, piece)));
            }
        }
        Ok(self.with_parts(parts))
    }
}

fn gather_pieces(part: &Part, limit: usize) -> Result<Vec<Piece>, Error> {
    let bones_of = |triangle: &[u32; 3]| -> BTreeSet<u16> {
        let influences = triangle.iter().flat_map(|&vertex| part.mesh.plain().influences_of(vertex as usize));
        influences.map(|(bone, _)| bone).collect()
    };
    let mut triangles: Vec<_> =
        part.mesh.indices().as_chunks().0.iter().map(|corners| (bones_of(corners), corners)).collect();
    // Skins list neighbouring bones together, so this order keeps pieces few and connected.
    triangles.sort_by(|a, b| a.0.cmp(&b.0));

    let mut pieces: Vec<Piece> = Vec::new();
    for (bones, corners) in triangles {
        if bones.len() > limit {
            let (name, needed) = (&part.name, bones.len());
            return Err(Error::Mesh(format!("a triangle of `{name}` needs {needed} bones, over the limit of {limit}")));
        }
        let fitting = pieces.iter().enumerate().filter_map(|(index, piece)| {
            let added = bones.difference(&piece.bones).count();
            (piece.bones.len() + added <= limit).then_some((added, index))
        });
        let index = fitting.min().map_or(pieces.len(), |(_, index)| index);
        if index == pieces.len() {
            pieces.push(Piece::default());
        }
        pieces[index].bones.extend(bones);
        pieces[index].indices.extend(corners);
    }
    Ok(pieces)
}

fn extract(part: &Part, piece: &Piece) -> Part {
    let vertices: Vec<u32> = BTreeSet::from_iter(piece.indices.iter().copied()).into_iter().collect();
    let bones: Vec<u16> = piece.bones.iter().copied().collect();
    let mut mesh = part.mesh.plain().subset(&vertices, &piece.indices);
    for joint in &mut mesh.joints {
        *joint = bones.binary_search(joint).unwrap_or(0) as u16;
    }
    let pair = |&bone: &u16| (part.skin.joints()[usize::from(bone)], part.skin.inverse_binds()[usize::from(bone)]);
    Part { mesh: mesh.sorted(), skin: Skin::from_pairs(bones.iter().map(pair)), ..part.clone() }
}
