//! Contacts of nodes with what neither moves nor can be pushed. They are most of a sheet's, and are solved in lanes.

use glam::{Vec3, Vec3A};
use sinew_core::lanes::{BLOCK, Column, Mask, Part, Simd, Wide, WideVec3};

use super::contact::{PUSH_OUT_BRAKING, PUSH_OUT_RATE, PUSH_OUT_SPEED};
use super::nodes::{NodeBlock, lane_of, set_lane};

/// A plane that a node may meet.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Floor {
    pub(crate) normal: Vec3A,
    /// The least that the node's position from its member's middle may have along the normal, in metres.
    pub(crate) level: f32,
    pub(super) friction: f32,
    pub(super) obstacle: usize,
}

/// Those of a block of nodes.
#[derive(Clone, Default)]
pub(super) struct Floors {
    /// A face that lies under all of them until the next search, and the velocity of its surface.
    pub(super) shared: Option<(Floor, Vec3)>,
    /// A bit for each lane that also has one of its own in this round.
    pub(super) lanes: u16,
    /// The speed that each of the two has given each node.
    pub(super) pressed: [Column; 2],
    /// The velocity that they have given each node in this sub-step, if they were met before its end.
    given: [Column; 3],
    has_given: bool,
    normal: [Column; 3],
    level: Column,
    friction: Column,
    obstacles: [usize; BLOCK],
    /// How fast each node approached its own as the round began, in m/s.
    pub(super) approach: [f32; BLOCK],
}

/// Planes in lanes.
struct Planes<S: Simd> {
    normal: WideVec3<S>,
    level: Wide<S>,
    friction: Wide<S>,
    velocity: WideVec3<S>,
    lanes: u16,
}

impl<S: Simd> Planes<S> {
    /// Stops the nodes that would pass them within `seconds`, with Coulomb friction. Gives the speed that this took.
    #[inline(always)]
    fn meet(self, part: Part<S>, (position, velocity): (WideVec3<S>, &mut WideVec3<S>), seconds: f32) -> Wide<S> {
        let gap = position.dot(self.normal) - self.level;
        let (is_in, speed) =
            (Mask::from_bits(part.simd, u32::from(self.lanes) >> part.first()), velocity.dot(self.normal));
        let push_out = (gap * -PUSH_OUT_RATE.min(0.5 / seconds)).min((gap.abs() * (2.0 * PUSH_OUT_BRAKING)).sqrt());
        let least = gap.gt(0.0).select(gap * -seconds.recip(), push_out.min(PUSH_OUT_SPEED));
        let is_pushed = is_in & least.gt(speed);
        let (push, relative) = (least - speed, *velocity - self.velocity);
        let sliding = relative - self.normal * relative.dot(self.normal);
        let braked = (push * self.friction / sliding.length().max(f32::EPSILON)).min(1.0);
        *velocity = WideVec3::select(is_pushed, *velocity + self.normal * push - sliding * braked, *velocity);
        is_pushed.select(push, 0.0)
    }
}

impl Floors {
    /// Gives a lane its own, unless it has one.
    pub(super) fn add(&mut self, lane: usize, floor: Floor, approach: f32) -> bool {
        let is_free = self.lanes >> lane & 1 == 0;
        if is_free {
            set_lane(&mut self.normal, lane, floor.normal);
            (self.level.0[lane], self.friction.0[lane], self.obstacles[lane]) =
                (floor.level, floor.friction, floor.obstacle);
            (self.lanes, self.pressed[1].0[lane], self.approach[lane]) = (self.lanes | 1 << lane, 0.0, approach);
        }
        is_free
    }

    /// A lane's own.
    pub(super) fn own(&self, lane: usize) -> Option<Floor> {
        (self.lanes >> lane & 1 != 0).then(|| Floor {
            normal: lane_of(&self.normal, lane),
            level: self.level.0[lane],
            friction: self.friction.0[lane],
            obstacle: self.obstacles[lane],
        })
    }

    /// Each call in a sub-step takes back what the one before gave, since other contacts may have let go.
    #[inline(always)]
    pub(super) fn meet<S: Simd>(&mut self, simd: S, block: &mut NodeBlock, seconds: f32, is_last: bool) {
        if self.shared.is_none() && self.lanes == 0 {
            return;
        }
        for part in Part::all(simd) {
            let (position, mut velocity) = (block.position_in(part), part.load_vec3(&block.velocity));
            if self.has_given {
                velocity -= part.load_vec3(&self.given);
            }
            let (free, mut pushes) = (velocity, [Wide::zero(simd); 2]);
            if self.lanes != 0 {
                let (normal, level, friction) =
                    (part.load_vec3(&self.normal), part.load(&self.level), part.load(&self.friction));
                let planes = Planes { normal, level, friction, velocity: WideVec3::zero(simd), lanes: self.lanes };
                pushes[1] = planes.meet(part, (position, &mut velocity), seconds);
            }
            if let Some((floor, running)) = self.shared {
                let planes = Planes {
                    normal: WideVec3::splat(simd, floor.normal.into()),
                    level: Wide::splat(simd, floor.level),
                    friction: Wide::splat(simd, floor.friction),
                    velocity: WideVec3::splat(simd, running),
                    lanes: block.present & !block.pinned,
                };
                pushes[0] = planes.meet(part, (position, &mut velocity), seconds);
            }
            part.store_vec3(&mut block.velocity, velocity);
            if is_last {
                for (pressed, push) in self.pressed.iter_mut().zip(pushes) {
                    let so_far = part.load(pressed) + push;
                    part.store(pressed, so_far);
                }
            } else {
                part.store_vec3(&mut self.given, velocity - free);
            }
        }
        self.has_given = !is_last;
    }
}
