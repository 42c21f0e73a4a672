use bytemuck::{Pod, Zeroable};

use super::{Simd, Wide, WideQuat, WideVec3};

/// Lanes in a stored block. It is the widest level's width, so data is laid out alike at every level.
pub const BLOCK: usize = 16;

/// One field of a block of [`BLOCK`] items: one cache line.
#[derive(Debug, Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Column(pub [f32; BLOCK]);

impl Column {
    /// `value` in every lane.
    pub const fn splat(value: f32) -> Self {
        Self([value; BLOCK])
    }
}

/// As many lanes of a block as the level works on at once.
#[derive(Debug, Clone, Copy)]
pub struct Part<S: Simd> {
    /// The level's token.
    pub simd: S,
    first: usize,
}

impl<S: Simd> Part<S> {
    /// The parts of a whole block.
    #[inline(always)]
    pub fn all(simd: S) -> impl Iterator<Item = Self> {
        Self::covering(simd, BLOCK)
    }

    /// The parts that hold a block's first `lanes` lanes.
    #[inline(always)]
    pub fn covering(simd: S, lanes: usize) -> impl Iterator<Item = Self> {
        (0..lanes.min(BLOCK).div_ceil(Wide::<S>::LANES)).map(move |part| Self { simd, first: part * Wide::<S>::LANES })
    }

    /// The block's lane at which this part starts.
    #[inline(always)]
    pub fn first(self) -> usize {
        // The mask changes nothing, but shows the compiler that the part lies inside the block.
        self.first & (BLOCK - Wide::<S>::LANES)
    }

    /// This part of a column.
    #[cfg_attr(optimised, inline(always))]
    pub fn load(self, column: &Column) -> Wide<S> {
        Wide::load(self.simd, &column.0[self.first()..])
    }

    /// Overwrites this part of a column.
    #[cfg_attr(optimised, inline(always))]
    pub fn store(self, column: &mut Column, value: Wide<S>) {
        value.store(&mut column.0[self.first()..]);
    }

    /// This part of the columns x, y and z.
    #[cfg_attr(optimised, inline(always))]
    pub fn load_vec3(self, [x, y, z]: &[Column; 3]) -> WideVec3<S> {
        WideVec3::new(self.load(x), self.load(y), self.load(z))
    }

    /// Overwrites this part of the columns x, y and z.
    #[cfg_attr(optimised, inline(always))]
    pub fn store_vec3(self, [x, y, z]: &mut [Column; 3], value: WideVec3<S>) {
        self.store(x, value.x);
        self.store(y, value.y);
        self.store(z, value.z);
    }

    /// This part of the columns x, y, z and w.
    #[cfg_attr(optimised, inline(always))]
    pub fn load_quat(self, [x, y, z, w]: &[Column; 4]) -> WideQuat<S> {
        WideQuat::new(self.load(x), self.load(y), self.load(z), self.load(w))
    }

    /// Overwrites this part of the columns x, y, z and w.
    #[cfg_attr(optimised, inline(always))]
    pub fn store_quat(self, [x, y, z, w]: &mut [Column; 4], value: WideQuat<S>) {
        self.store(x, value.v.x);
        self.store(y, value.v.y);
        self.store(z, value.v.z);
        self.store(w, value.w);
    }
}
