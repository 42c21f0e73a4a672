//! The surface as triangles, for renderers that take their vertices from the CPU.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3, Vec3Swizzles};
use sinew_core::lanes::{BLOCK, Simd, Wide};
use sinew_core::{SimdLevel, Workers, dispatch, zone};

use crate::error::check;
use crate::kernel::Gathered;
use crate::probe::Probe;
use crate::query::{POINTS_IN_A_TASK, appearance};
use crate::{DRY, Error, Water};

const MAX_CELLS: usize = 4096;
/// How far under dry ground a vertex is put, in metres.
const BURIED: f32 = 0.05;

/// A point of the drawn surface.
#[derive(Debug, Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Vertex {
    /// In world space. Where a basin is dry, it is just under the ground.
    pub position: Vec3,
    /// At unit length.
    pub normal: Vec3,
    /// From 0 to 1.
    pub foam: f32,
}

/// A rectangle of the surface to be drawn.
///
/// ```
/// # use sinew_water::{Patch, Sea, Wave};
/// let water = Sea::new().wave(Wave::new(0.5, 20.0)).build()?;
/// let patch = Patch::new([0.0, 0.0], [100.0, 100.0], [128, 128])?.seen_from([0.0, 5.0, 0.0], 0.01);
/// let (mut vertices, triangles) = (Vec::new(), patch.triangles());
/// water.mesh(&mut sinew_core::Workers::default(), &patch, &mut vertices);
/// assert_eq!((vertices.len(), triangles.len()), (129 * 129, 2 * 128 * 128));
/// # Ok::<(), sinew_water::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Patch {
    centre: Vec2,
    size: Vec2,
    cells: [usize; 2],
    eye: Vec3,
    angle: f32,
}

impl Patch {
    /// `size` metres along X and Z around `centre`, cut into `cells`, with every wave at full height.
    pub fn new(centre: impl Into<Vec2>, size: impl Into<Vec2>, cells: [usize; 2]) -> Result<Self, Error> {
        let (centre, size) = (centre.into(), size.into());
        check::point("a patch's centre", centre)?;
        check::size("a patch's size", size)?;
        let is_good = cells.iter().all(|count| (1..=MAX_CELLS).contains(count));
        check::that(is_good, "a patch's cells", "from 1 to 4096 each way", cells)?;
        Ok(Self { centre, size, cells, eye: Vec3::ZERO, angle: 0.0 })
    }

    /// Fades short waves by distance: one is whole while it spans four times `angle` radians from `eye`, and gone at two.
    #[must_use]
    pub fn seen_from(self, eye: impl Into<Vec3>, angle: f32) -> Self {
        Self { eye: eye.into(), angle, ..self }
    }

    /// Indices into [`Water::mesh`]'s vertices, counter-clockwise seen from above.
    pub fn triangles(&self) -> Vec<[u32; 3]> {
        let [across, along] = self.cells.map(|count| count as u32);
        let corners = (0..along).flat_map(|row| (0..across).map(move |column| row * (across + 1) + column));
        let halves = |near: u32, far: u32| [[near, far, near + 1], [far + 1, near + 1, far]];
        corners.flat_map(|near| halves(near, near + across + 1)).collect()
    }

    fn rest_place(&self, vertex: usize) -> Vec2 {
        let [across, along] = self.cells;
        let steps = Vec2::new((vertex % (across + 1)) as f32, (vertex / (across + 1)) as f32);
        self.centre + (steps / Vec2::new(across as f32, along as f32) - 0.5) * self.size
    }
}

impl Water {
    /// Where the water is that would be at `[x, z]` without waves.
    pub fn vertex(&self, rest_place: impl Into<Vec2>) -> Vertex {
        let patch = Patch { centre: rest_place.into(), size: Vec2::ZERO, cells: [1; 2], eye: Vec3::ZERO, angle: 0.0 };
        let mut vertex = [Vertex::default()];
        self.mesh_batch(SimdLevel::baseline(), &patch, 0, &mut vertex);
        vertex[0]
    }

    /// Replaces `vertices` with the patch's, in rows along X, using SIMD lanes and the workers' threads.
    pub fn mesh(&self, workers: &mut Workers, patch: &Patch, vertices: &mut Vec<Vertex>) {
        zone!("water mesh");
        vertices.resize((patch.cells[0] + 1) * (patch.cells[1] + 1), Vertex::default());
        let level = workers.level();
        workers.run(|team| {
            team.for_each_chunk(vertices, POINTS_IN_A_TASK, |start, chunk, _| {
                self.mesh_batch(level, patch, start, chunk)
            });
        });
    }

    fn mesh_batch(&self, level: SimdLevel, patch: &Patch, start: usize, vertices: &mut [Vertex]) {
        dispatch!(level, simd => mesh_kernel(simd, self, patch, start, vertices));
    }
}

#[inline(always)]
fn mesh_kernel<S: Simd>(simd: S, water: &Water, patch: &Patch, start: usize, vertices: &mut [Vertex]) {
    let (mut probe, mut gathered, mut spacings) = (Probe::new(simd, water), Gathered::default(), [0.0; BLOCK]);
    for (first, vertices) in (start..).step_by(Wide::<S>::LANES).zip(vertices.chunks_mut(Wide::<S>::LANES)) {
        for (lane, spacing) in spacings.iter_mut().enumerate().take(vertices.len()) {
            let place = patch.rest_place(first + lane);
            let point = Vec3::new(place.x, water.level(), place.y);
            gathered.set(lane, point);
            *spacing = point.distance(patch.eye) * patch.angle;
        }
        let places = gathered.load(simd);
        probe.aim(places, vertices.len(), Wide::load(simd, &spacings));
        let moved = probe.displacement([Wide::zero(simd); 2]);
        let (positions, [slope_x, slope_z], area) = (places + moved.offset, moved.slopes(), moved.area());
        for (lane, vertex) in vertices.iter_mut().enumerate() {
            let mut position = positions.lane(lane);
            let ripple = water.ripple(position.xz());
            position.y =
                if ripple.height == DRY { water.bed(position.xz()) - BURIED } else { position.y + ripple.height };
            let (normal, foam) =
                appearance(Vec2::new(slope_x.lane(lane), slope_z.lane(lane)), area.lane(lane), &ripple);
            *vertex = Vertex { position, normal, foam };
        }
    }
}
