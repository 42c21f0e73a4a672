//! Nodes in lanes, and the passes that move them.

use glam::{Vec3A, Vec4};
use sinew_core::lanes::{BLOCK, Column, Mask, Part, Simd, Wide, WideVec3, load_points, store_points};

use super::water::Wet;
use super::{Member, Motion};
use crate::elements::Axes;
use crate::geometry::Bounds;
use crate::mesh::NUMERICAL_VISCOSITY;

/// What is smaller than this is zero, since denormal numbers are slow.
const NEGLIGIBLE: f32 = 1e-15;

#[derive(Clone, Default)]
pub(crate) struct NodeBlock {
    /// From its member's middle, as the step began. A sub-step's motion would be lost in its rounding.
    pub(crate) start: [Column; 3],
    pub(crate) shift: [Column; 3],
    pub(crate) velocity: [Column; 3],
    /// Its velocity before this sub-step's forces, which contacts have yet to check.
    settled: [Column; 3],
    /// Elements see a node this far ahead of where it is, which gives them their viscosity.
    pub(crate) lead: [Column; 3],
    /// From gravity and drag, in m/s².
    pub(crate) acceleration: [Column; 3],
    pub(crate) inverse_mass: Column,
    pub(super) wet: Option<Box<Wet>>,
    /// Of its member's middle.
    pub(super) offset: Vec3A,
    /// A bit for each lane.
    pub(crate) present: u16,
    pub(crate) pinned: u16,
}

/// Keeps each node of a block within a ball that moves through the step.
#[derive(Clone, Default)]
pub(crate) struct Limit {
    pub(crate) block: usize,
    /// From its member's middle, at the step's start and at its end.
    pub(crate) centres: [[Column; 3]; 2],
    pub(crate) radius: Column,
}

/// Numbered through all members, each of which starts a new block.
#[derive(Default)]
pub(crate) struct Nodes {
    pub(crate) blocks: Vec<NodeBlock>,
}

#[inline(always)]
pub(crate) fn lane_of([x, y, z]: &[Column; 3], lane: usize) -> Vec3A {
    Vec3A::new(x.0[lane], y.0[lane], z.0[lane])
}

#[inline(always)]
pub(crate) fn set_lane([x, y, z]: &mut [Column; 3], lane: usize, value: Vec3A) {
    [x.0[lane], y.0[lane], z.0[lane]] = value.to_array();
}

#[inline(always)]
fn kept<S: Simd>(value: Wide<S>) -> Wide<S> {
    value.abs().lt(NEGLIGIBLE).select(0.0, value)
}

impl Limit {
    pub(crate) fn set(&mut self, lane: usize, centres: [Vec3A; 2], radius: f32) {
        self.centres.iter_mut().zip(centres).for_each(|(columns, centre)| set_lane(columns, lane, centre));
        self.radius.0[lane] = radius;
    }

    /// Changes velocities so that the nodes are within it after `seconds`, when a `share` of the step is done.
    #[inline(always)]
    pub(super) fn apply<S: Simd>(&self, simd: S, block: &mut NodeBlock, seconds: f32, share: f32) {
        for part in Part::all(simd) {
            let (from, to) = (part.load_vec3(&self.centres[0]), part.load_vec3(&self.centres[1]));
            let (position, velocity) = (block.position_in(part), part.load_vec3(&block.velocity));
            let arm = position + velocity * seconds - from - (to - from) * share;
            let (length, radius) = (arm.length(), part.load(&self.radius));
            let excess = length.gt(radius).select(1.0 - radius / length, 0.0);
            part.store_vec3(&mut block.velocity, velocity - arm * (excess / seconds));
        }
    }
}

impl Nodes {
    #[inline(always)]
    pub(super) fn add<S: Simd>(
        &mut self,
        simd: S,
        (offset, motion): (Vec3A, Motion<'_>),
        masses: &[f32],
        seen: &mut Axes,
    ) {
        let first_block = self.blocks.len();
        self.blocks.resize_with(first_block + masses.len().div_ceil(BLOCK), NodeBlock::default);
        for ((first, masses), block) in
            (0..).step_by(BLOCK).zip(masses.chunks(BLOCK)).zip(&mut self.blocks[first_block..])
        {
            (block.offset, block.present) = (offset, u16::MAX >> (BLOCK - masses.len()));
            let lists = [motion.positions, motion.velocities, motion.leads];
            for (columns, list) in [&mut block.start, &mut block.velocity, &mut block.lead].into_iter().zip(lists) {
                for part in Part::all(simd) {
                    let point = |lane: usize| {
                        list.get(first + part.first() + lane).map_or(Vec4::ZERO, |&it| Vec4::from((it, 0.0)))
                    };
                    part.store_vec3(columns, load_points(simd, point));
                }
            }
            block.settled = block.velocity;
            block.inverse_mass.0.iter_mut().zip(masses).for_each(|(inverse, mass)| *inverse = mass.recip());
            for ((list, start), lead) in seen.iter_mut().zip(&block.start).zip(&block.lead) {
                list.extend_from_slice(&std::array::from_fn::<_, BLOCK, _>(|lane| start.0[lane] + lead.0[lane]));
            }
        }
    }

    /// Writes the shifts, velocities and leads of the nodes from a block on. What is negligible becomes zero.
    #[inline(always)]
    pub(super) fn read<S: Simd>(&self, simd: S, first_block: usize, mut lists: [&mut [Vec3A]; 3]) {
        let mut points = [Vec4::ZERO; BLOCK];
        for (first, block) in (0..lists[0].len()).step_by(BLOCK).zip(&self.blocks[first_block..]) {
            for (columns, list) in [&block.shift, &block.velocity, &block.lead].into_iter().zip(&mut lists) {
                for part in Part::all(simd) {
                    let WideVec3 { x, y, z } = part.load_vec3(columns);
                    store_points(WideVec3::new(kept(x), kept(y), kept(z)), &mut points[part.first()..]);
                }
                list[first..].iter_mut().zip(&points).for_each(|(value, &point)| *value = Vec3A::from_vec4(point));
            }
        }
    }

    /// Replaces `points` with all their positions from the island's origin.
    #[inline(always)]
    pub(super) fn write_points<S: Simd>(&self, simd: S, points: &mut Vec<Vec4>) {
        points.resize(self.blocks.len() * BLOCK, Vec4::ZERO);
        for (block, points) in self.blocks.iter().zip(points.chunks_exact_mut(BLOCK)) {
            for part in Part::all(simd) {
                store_points(
                    block.position_in(part) + WideVec3::splat(simd, block.offset.into()),
                    &mut points[part.first()..],
                );
            }
        }
    }

    #[inline(always)]
    fn find(&self, node: u32) -> (&NodeBlock, usize) {
        (&self.blocks[node as usize / BLOCK], node as usize % BLOCK)
    }

    /// From the island's origin.
    #[inline(always)]
    pub(crate) fn position(&self, node: u32) -> Vec3A {
        let (block, lane) = self.find(node);
        block.offset + lane_of(&block.start, lane) + lane_of(&block.shift, lane)
    }

    #[inline(always)]
    pub(super) fn position_from_middle(&self, node: u32) -> Vec3A {
        let (block, lane) = self.find(node);
        lane_of(&block.start, lane) + lane_of(&block.shift, lane)
    }

    /// How far it has come in this step.
    #[inline(always)]
    pub(crate) fn shift(&self, node: u32) -> Vec3A {
        let (block, lane) = self.find(node);
        lane_of(&block.shift, lane)
    }

    #[inline(always)]
    pub(crate) fn velocity(&self, node: u32) -> Vec3A {
        let (block, lane) = self.find(node);
        lane_of(&block.velocity, lane)
    }

    #[inline(always)]
    pub(super) fn settled_velocity(&self, node: u32) -> Vec3A {
        let (block, lane) = self.find(node);
        lane_of(&block.settled, lane)
    }

    #[inline(always)]
    pub(super) fn inverse_mass(&self, node: u32) -> f32 {
        let (block, lane) = self.find(node);
        block.inverse_mass.0[lane]
    }

    #[inline(always)]
    pub(crate) fn is_pinned(&self, node: u32) -> bool {
        let (block, lane) = self.find(node);
        block.pinned >> lane & 1 != 0
    }

    #[inline(always)]
    pub(super) fn add_velocity(&mut self, node: u32, change: Vec3A) {
        let velocity = self.velocity(node) + change;
        set_lane(&mut self.blocks[node as usize / BLOCK].velocity, node as usize % BLOCK, velocity);
    }

    /// Its inverse mass and its acceleration.
    pub(super) fn inertia(&self, node: u32) -> (f32, Vec3A) {
        let (block, lane) = self.find(node);
        (block.inverse_mass.0[lane], lane_of(&block.acceleration, lane))
    }

    pub(super) fn set_inertia(&mut self, node: u32, (inverse_mass, acceleration): (f32, Vec3A)) {
        let (block, lane) = (&mut self.blocks[node as usize / BLOCK], node as usize % BLOCK);
        block.inverse_mass.0[lane] = inverse_mass;
        set_lane(&mut block.acceleration, lane, acceleration);
    }

    pub(crate) fn accelerate(&mut self, node: u32, more: Vec3A) {
        let (columns, lane) = (&mut self.blocks[node as usize / BLOCK].acceleration, node as usize % BLOCK);
        set_lane(columns, lane, lane_of(columns, lane) + more);
    }

    /// One that is fixed to what cannot be pushed has no inverse mass.
    pub(crate) fn pin(&mut self, node: u32, is_loose: bool) {
        let (block, lane) = (&mut self.blocks[node as usize / BLOCK], node as usize % BLOCK);
        block.pinned |= 1 << lane;
        block.inverse_mass.0[lane] *= f32::from(is_loose);
    }
}

/// From the island's origin.
pub(super) fn bounds_of(blocks: &[NodeBlock]) -> Bounds {
    blocks.iter().fold(Bounds::default(), |all, block| all.union(block.bounds()))
}

/// Of the fastest node that is not pinned, against `velocity`, in m/s.
#[inline(always)]
pub(super) fn top_speed<S: Simd>(simd: S, blocks: &[NodeBlock], velocity: Vec3A) -> f32 {
    let mut fastest = Column::default();
    for block in blocks {
        for part in Part::all(simd) {
            let relative = part.load_vec3(&block.velocity) - WideVec3::splat(simd, velocity.into());
            note_speed(part, (relative, block.present & !block.pinned), &mut fastest);
        }
    }
    largest(&fastest).sqrt()
}

#[inline(always)]
fn note_speed<S: Simd>(part: Part<S>, (velocity, lanes): (WideVec3<S>, u16), squares: &mut Column) {
    let counts = Mask::from_bits(part.simd, u32::from(lanes) >> part.first());
    let fastest = counts.select(velocity.length_squared(), 0.0).max(part.load(squares));
    part.store(squares, fastest);
}

#[inline(always)]
pub(super) fn largest(column: &Column) -> f32 {
    let [a, b, c, d] = [0, 4, 8, 12].map(|first| Vec4::from_slice(&column.0[first..]));
    a.max(b).max(c.max(d)).max_element()
}

impl NodeBlock {
    /// From its member's middle.
    #[inline(always)]
    pub(super) fn position_in<S: Simd>(&self, part: Part<S>) -> WideVec3<S> {
        part.load_vec3(&self.start) + part.load_vec3(&self.shift)
    }

    /// From the island's origin.
    #[inline]
    pub(super) fn bounds(&self) -> Bounds {
        if self.present != u16::MAX {
            let lanes = 0..self.present.count_ones() as usize;
            return Bounds::of(lanes.map(|it| lane_of(&self.start, it) + lane_of(&self.shift, it))).moved(self.offset);
        }
        let quarter = |axis: usize, first: usize| {
            Vec4::from_slice(&self.start[axis].0[first..]) + Vec4::from_slice(&self.shift[axis].0[first..])
        };
        let axes = [0, 1, 2].map(|axis| [0, 4, 8, 12].map(|first| quarter(axis, first)));
        let min = axes.map(|[a, b, c, d]| a.min(b).min(c.min(d)).min_element());
        let max = axes.map(|[a, b, c, d]| a.max(b).max(c.max(d)).max_element());
        Bounds { min: min.into(), max: max.into() }.moved(self.offset)
    }

    /// Lets gravity, drag and water act for `seconds`.
    #[inline(always)]
    pub(super) fn feel_surroundings<S: Simd>(&mut self, simd: S, member: &Member, seconds: f32) {
        let damping = member.conditions.linear_damping / (1.0 + member.conditions.linear_damping * seconds);
        for part in Part::all(simd) {
            let velocity = part.load_vec3(&self.velocity);
            let mut velocity = velocity + (part.load_vec3(&self.acceleration) - velocity * damping) * seconds;
            if let Some(wet) = &self.wet {
                velocity = wet.act(part, velocity, part.load(&self.shift[1]), seconds);
            }
            part.store_vec3(&mut self.velocity, velocity);
        }
    }

    /// Lets a block's worth of `forces`, from `first` on, act for `seconds`. `torque` sums their moments about the leads.
    #[inline(always)]
    pub(super) fn feel_forces<S: Simd>(
        &mut self,
        simd: S,
        ([x, y, z], first): (&Axes, usize),
        seconds: f32,
        torque: &mut [Column; 3],
    ) {
        for part in Part::all(simd) {
            let at = first + part.first();
            let impulse =
                WideVec3::new(Wide::load(simd, &x[at..]), Wide::load(simd, &y[at..]), Wide::load(simd, &z[at..]))
                    * seconds;
            let velocity = part.load_vec3(&self.velocity) + impulse * part.load(&self.inverse_mass);
            let sum = part.load_vec3(torque) + part.load_vec3(&self.lead).cross(impulse);
            part.store_vec3(&mut self.velocity, velocity);
            part.store_vec3(torque, sum);
        }
    }

    /// Moves its nodes for `seconds`, and writes where the elements see them. `fastest` keeps the squares of their speeds
    /// against `reference`.
    #[inline(always)]
    pub(super) fn advance<S: Simd>(
        &mut self,
        simd: S,
        (member, seconds): (&Member, f32),
        seen: [&mut [f32; BLOCK]; 3],
        (reference, fastest): (Vec3A, &mut Column),
    ) {
        let [viscosity, delay] = member.viscosity;
        let prompt = NUMERICAL_VISCOSITY * seconds;
        let delayed = (viscosity - prompt).max(0.0);
        let (catching_up, [x, y, z]) = ((seconds / delay).min(1.0), seen);
        let (travel, spin) = (WideVec3::splat(simd, member.velocity.into()), WideVec3::splat(simd, member.spin.into()));
        for part in Part::all(simd) {
            let (velocity, lead) = (part.load_vec3(&self.velocity), part.load_vec3(&self.lead));
            let (start, shift) = (part.load_vec3(&self.start), part.load_vec3(&self.shift) + velocity * seconds);
            let rigid = travel + spin.cross(start + shift);
            let (deforming, before) = (velocity - rigid, lead - (part.load_vec3(&self.settled) - rigid) * prompt);
            let lead = before + (deforming * delayed - before) * catching_up + deforming * prompt;
            part.store_vec3(&mut self.settled, velocity);
            part.store_vec3(&mut self.shift, shift);
            part.store_vec3(&mut self.lead, lead);
            let position = start + (shift + lead);
            position.x.store(&mut x[part.first()..]);
            position.y.store(&mut y[part.first()..]);
            position.z.store(&mut z[part.first()..]);
            note_speed(part, (velocity - WideVec3::splat(simd, reference.into()), self.present), fastest);
        }
    }
}
