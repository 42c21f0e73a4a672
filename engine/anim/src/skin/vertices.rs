use std::ops::Range;

use bytemuck::Pod;
use glam::{Vec3, Vec4};
use sinew_core::SimdLevel;
use sinew_core::lanes::{BLOCK, Column};

use super::kernel::{Bones, skin_mesh};
use super::output::Output;
use super::{Method, Palette};
use crate::{Mesh, Model};

/// Which attributes are skinned, of those that a mesh has.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Attributes {
    /// Positions alone.
    Positions,
    /// Positions and normals.
    Normals,
    /// Positions, normals and tangents.
    #[default]
    Tangents,
}

/// One character's vertices, morphed and skinned on the CPU. Each part's are in the order of its [`Mesh`].
#[derive(Debug, Clone, Default)]
pub struct Vertices {
    attributes: Attributes,
    /// The model that the buffers are laid out for.
    model: Option<Model>,
    positions: Buffer<3>,
    normals: Buffer<3>,
    tangents: Buffer<4>,
}

/// One attribute of all parts, each starting on a new block.
#[derive(Debug, Clone, Default)]
struct Buffer<const N: usize> {
    blocks: Vec<[Column; N]>,
    /// Each part's first block and number of vertices.
    parts: Vec<(usize, usize)>,
}

impl<const N: usize> Buffer<N> {
    fn lay_out(&mut self, model: &Model, wanted: bool, count: impl Fn(&Mesh) -> usize) {
        let mut blocks = 0;
        self.parts.clear();
        for part in model.parts() {
            let vertices = if wanted { count(part.mesh()) } else { 0 };
            self.parts.push((blocks, vertices));
            blocks += vertices.div_ceil(BLOCK);
        }
        self.blocks.resize(blocks, [Column::default(); N]);
    }

    fn values<T: Pod>(&self, part: usize) -> &[T] {
        let (first, vertices) = self.parts.get(part).copied().unwrap_or_default();
        &bytemuck::cast_slice(self.blocks[first..].as_flattened())[..vertices]
    }
}

impl Vertices {
    /// Empty buffers for these attributes. The default is all of them.
    pub fn new(attributes: Attributes) -> Self {
        Self { attributes, ..Self::default() }
    }

    /// Morphs the model's parts by a pose's `curves`, and skins them by the palette's method.
    ///
    /// It allocates nothing once it has grown, and panics if the palette was not updated for this model.
    pub fn skin(&mut self, level: SimdLevel, model: &Model, palette: &Palette, curves: &[f32]) {
        assert_eq!(palette.matrices().len(), model.palette_layout().bones.len(), "the palette is for another model");
        if !self.model.as_ref().is_some_and(|known| known.is(model)) {
            self.positions.lay_out(model, true, |mesh| mesh.positions().len());
            self.normals.lay_out(model, self.attributes >= Attributes::Normals, |mesh| mesh.normals().len());
            self.tangents.lay_out(model, self.attributes >= Attributes::Tangents, |mesh| mesh.tangents().len());
            self.model = Some(model.clone());
        }
        let matrices = if palette.method() == Method::Linear { palette.matrices() } else { palette.stretches() };
        let mut output = Output::new(&mut self.positions.blocks, &mut self.normals.blocks, &mut self.tangents.blocks);
        for (index, part) in model.parts().iter().enumerate() {
            let range = model.palette_range(index);
            let bones = Bones {
                matrices: share(matrices, &range),
                normal_matrices: share(palette.normal_matrices(), &range),
                motions: share(palette.dual_quaternions(), &range),
            };
            let places = [self.positions.parts[index], self.normals.parts[index], self.tangents.parts[index]];
            let window = output.window(places.map(|(first, vertices)| first..first + vertices.div_ceil(BLOCK)));
            skin_mesh(level, part.mesh().packed(), bones, part.morph_weights(curves), window);
        }
    }

    /// The positions of one of the model's parts; none before the first [`skin`](Self::skin).
    pub fn positions(&self, part: usize) -> &[Vec3] {
        self.positions.values(part)
    }

    /// The unit normals of one part, or none.
    pub fn normals(&self, part: usize) -> &[Vec3] {
        self.normals.values(part)
    }

    /// The unit tangents of one part with their handedness in `w`, or none.
    pub fn tangents(&self, part: usize) -> &[Vec4] {
        self.tangents.values(part)
    }
}

/// A part's entries of a list that may be empty.
fn share<'a, T>(entries: &'a [T], range: &Range<usize>) -> &'a [T] {
    entries.get(range.clone()).unwrap_or_default()
}
