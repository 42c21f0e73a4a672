//! A mesh laid out for the kernel: blocks of vertices, each with the list of bones that any of them uses.
//!
//! A bone's matrix is broadcast to all lanes and weighted by a column, so nothing is gathered, and a block costs in
//! proportion to its bones however many a vertex may have.

use std::collections::BTreeMap;

use glam::Vec3;
use sinew_core::lanes::{BLOCK, Column};

use super::{MeshBuilder, MorphTarget};

#[derive(Debug, Default)]
pub(crate) struct PackedMesh {
    pub(crate) runs: Vec<Run>,
    /// The bones of each run in turn.
    pub(crate) bones: Vec<u16>,
    /// One column for each bone of each block that has several.
    pub(crate) weights: Vec<Column>,
    pub(crate) positions: Vec<[Column; 3]>,
    pub(crate) normals: Vec<[Column; 3]>,
    pub(crate) tangents: Vec<[Column; 4]>,
    /// The morph targets that change each block in turn.
    pub(crate) morphs: Vec<MorphBlock>,
    highest_bone: u16,
}

/// How many of the mesh's blocks, bones and morphs go together. Only rigid runs have more than one block.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Run {
    pub blocks: u32,
    pub bones: u32,
    pub morphs: u32,
}

impl Run {
    /// Whether one matrix moves all its vertices unmorphed. Its normals and tangents are stored at unit length.
    #[inline(always)]
    pub(crate) fn is_rigid(self) -> bool {
        self.bones == 1 && self.morphs == 0
    }
}

#[derive(Debug)]
pub(crate) struct MorphBlock {
    pub target: usize,
    /// By [`POSITION`], [`NORMAL`] and [`TANGENT`].
    pub offsets: [[Column; 3]; 3],
}

pub(crate) const POSITION: usize = 0;
pub(crate) const NORMAL: usize = 1;
pub(crate) const TANGENT: usize = 2;

impl PackedMesh {
    pub(crate) fn new(mesh: &MeshBuilder) -> Self {
        let mut packed = Self {
            positions: mesh.positions.chunks(BLOCK).map(columns).collect(),
            normals: mesh.normals.chunks(BLOCK).map(columns).collect(),
            tangents: mesh.tangents.chunks(BLOCK).map(columns).collect(),
            ..Self::default()
        };
        for block in 0..packed.positions.len() {
            let bones = packed.add_bones(mesh, block);
            let morphs = packed.add_morphs(&mesh.morph_targets, block);
            packed.add_run(Run { blocks: 1, bones, morphs }, block);
        }
        packed.highest_bone = packed.bones.iter().copied().max().unwrap_or(0);
        packed
    }

    /// The greatest index into the skin's joints.
    pub(crate) fn highest_bone(&self) -> usize {
        self.highest_bone.into()
    }

    fn add_run(&mut self, run: Run, block: usize) {
        if run.is_rigid() {
            self.normals.get_mut(block).into_iter().for_each(|normals| normalise(normals));
            self.tangents.get_mut(block).into_iter().for_each(|tangents| normalise(tangents));
        }
        match (self.runs.last_mut(), &self.bones[..]) {
            (Some(last), [.., previous, bone]) if last.is_rigid() && run.is_rigid() && previous == bone => {
                last.blocks += 1;
                self.bones.pop();
            }
            _ => self.runs.push(run),
        }
    }

    fn add_bones(&mut self, mesh: &MeshBuilder, block: usize) -> u32 {
        let mut weights: BTreeMap<u16, Column> = BTreeMap::new();
        for lane in 0..BLOCK {
            let vertex = (block * BLOCK + lane).min(mesh.positions.len() - 1);
            for (bone, weight) in mesh.influences_of(vertex) {
                weights.entry(bone).or_default().0[lane] += weight;
            }
        }
        self.bones.extend(weights.keys());
        if weights.len() > 1 {
            self.weights.extend(weights.values());
        }
        weights.len() as u32
    }

    fn add_morphs(&mut self, targets: &[MorphTarget], block: usize) -> u32 {
        let before = self.morphs.len();
        for (index, target) in targets.iter().enumerate() {
            let offsets = [target.positions(), target.normals(), target.tangents()]
                .map(|offsets| offsets.chunks(BLOCK).nth(block).map(columns).unwrap_or_default());
            if offsets != <[[Column; 3]; 3]>::default() {
                self.morphs.push(MorphBlock { target: index, offsets });
            }
        }
        (self.morphs.len() - before) as u32
    }
}

/// Up to a block of vectors as columns. Spare lanes repeat the last one.
fn columns<const N: usize, V: Into<[f32; N]> + Copy>(vectors: &[V]) -> [Column; N] {
    std::array::from_fn(|axis| Column(std::array::from_fn(|lane| vectors[lane.min(vectors.len() - 1)].into()[axis])))
}

/// Brings the vectors in the first three columns to unit length.
fn normalise(columns: &mut [Column]) {
    for lane in 0..BLOCK {
        let unit = Vec3::new(columns[0].0[lane], columns[1].0[lane], columns[2].0[lane]).normalize_or_zero();
        columns.iter_mut().zip(unit.to_array()).for_each(|(column, value)| column.0[lane] = value);
    }
}
