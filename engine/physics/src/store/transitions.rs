//! Bodies entering and leaving the world, falling asleep and waking: the changes that touch several lists at once.

use glam::{DVec3, Quat, Vec3};
use sinew_core::lanes::Row;
use sinew_core::{Aabb, DIsometry, Isometry};

use super::{BodyInfo, Pair, Piece, State, TreeKind, row_of};
use crate::error::check;
use crate::geometry::{Convex, MassProperties};
use crate::lists::NONE;
use crate::shape::Geometry;
use crate::{Body, BodyKind, Collider, Error};

/// A body's description with all that follows from it, worked out before the world is touched.
pub(crate) struct Blueprint {
    pub(super) info: BodyInfo,
    mass: Row,
}

impl Blueprint {
    /// The colliders must be valid.
    pub(crate) fn new(body: Body, colliders: std::sync::Arc<[Collider]>) -> Result<Self, Error> {
        let body = body.validated()?;
        if body.kind != BodyKind::Dynamic {
            let centre = body.centre_of_mass.unwrap_or(Vec3::ZERO);
            return Ok(Self { info: BodyInfo { body, colliders, centre }, mass: Row::new([0.0; 4], Quat::IDENTITY) });
        }
        let solid = || colliders.iter().filter(|collider| !collider.sensor);
        if solid().flat_map(|collider| collider.shape.parts()).any(|part| part.geometry.convex().is_none()) {
            return Err(Error::DynamicMesh);
        }
        let has_solid = solid().next().is_some();
        let weighed = colliders.iter().filter(|collider| collider.sensor != has_solid);
        let mut mass = MassProperties::sum(
            weighed.map(|collider| collider.shape.unit_mass().times(collider.density.into()).moved(&collider.offset)),
        );
        if mass.mass == 0.0 && (body.mass.is_none() || body.inertia.is_none()) {
            return Err(Error::NoMass);
        }
        let kilograms = check::positive("mass", body.mass.unwrap_or(mass.mass as f32))?;
        let (moments, axes) = match body.inertia {
            Some((moments, axes)) => (moments.as_dvec3(), axes),
            None => {
                mass = mass.times(f64::from(kilograms) / mass.mass);
                let (moments, axes) = mass.principal();
                (moments, axes.as_quat())
            }
        };
        let [x, y, z] = (DVec3::ONE / moments).as_vec3().to_array();
        check::that(Vec3::new(x, y, z).is_finite(), "inertia", "large enough to invert", moments.to_array())?;
        let centre = body.centre_of_mass.unwrap_or(mass.centre.as_vec3());
        Ok(Self { info: BodyInfo { body, colliders, centre }, mass: Row::new([kilograms.recip(), x, y, z], axes) })
    }
}

fn free_axes(locks: [bool; 3]) -> f32 {
    f32::from(u8::from(!locks[0]) + 2 * u8::from(!locks[1]) + 4 * u8::from(!locks[2]))
}

/// How far something and its core reach from the centre of mass, and its least inner radius, in metres.
#[derive(Clone, Copy)]
pub(super) struct Sizes {
    reach: f32,
    core_reach: f32,
    inner_radius: f32,
}

impl Sizes {
    fn of_part(geometry: &Geometry, local: &Isometry) -> Self {
        match geometry {
            Geometry::Convex(convex) => {
                let core_reach = local.position.length() + convex.core_reach();
                Self { reach: core_reach + convex.radius, core_reach, inner_radius: convex.inner_radius() }
            }
            Geometry::Surface(surface) => {
                let bounds = surface.bounds().transformed(local);
                let reach = bounds.max.abs().max(bounds.min.abs()).length();
                Self { reach, core_reach: reach, inner_radius: f32::MAX }
            }
        }
    }

    pub(super) fn of(info: &BodyInfo) -> Self {
        let parts = info.parts().map(|(_, _, geometry, local)| Self::of_part(geometry, &local));
        parts.fold(Self { reach: 0.0, core_reach: 0.0, inner_radius: f32::MAX }, |all, own| Self {
            reach: all.reach.max(own.reach),
            core_reach: all.core_reach.max(own.core_reach),
            inner_radius: all.inner_radius.min(own.inner_radius),
        })
    }

    pub(super) fn traits(self, body: &Body) -> Row {
        let (forces, locks) = match body.kind {
            BodyKind::Dynamic => (
                [body.linear_damping, body.angular_damping, body.gravity_scale],
                [body.locked_translation, body.locked_rotation],
            ),
            _ => ([0.0; 3], [[false; 3]; 2]),
        };
        let back = [self.core_reach, self.inner_radius, free_axes(locks[0]), free_axes(locks[1])];
        Row::new(Vec3::from(forces).extend(self.reach), back)
    }
}

impl BodyInfo {
    /// Each with its collider's place, its own in that, and its pose from the centre of mass. A disabled body has none.
    fn parts(&self) -> impl Iterator<Item = (u32, u32, &Geometry, Isometry)> {
        (0..).zip(self.colliders.iter().filter(|_| self.body.enabled)).flat_map(move |(index, collider)| {
            (0..).zip(collider.shape.parts()).map(move |(part_index, part)| {
                let mut local = collider.offset * part.pose;
                local.position -= self.centre;
                (index, part_index, &part.geometry, local)
            })
        })
    }

    /// They are yet to be chained.
    pub(super) fn pieces(&self, slot: u32, sizes: Sizes, is_walker: bool) -> impl Iterator<Item = (Piece, Isometry)> {
        let solid_tree = if self.body.kind == BodyKind::Static { TreeKind::Static } else { TreeKind::Awake };
        self.parts().map(move |(index, part, geometry, local)| {
            let (collider, own) = (&self.colliders[index as usize], Sizes::of_part(geometry, &local));
            // Never zero, since a swing may be infinite.
            let share =
                if sizes.core_reach > 0.0 { (own.core_reach / sizes.core_reach).max(f32::EPSILON) } else { 1.0 };
            let piece = Piece {
                geometry: geometry.clone(),
                body: slot,
                next: NONE,
                collider: index,
                part,
                material: collider.material,
                layers: collider.layers,
                mask: collider.mask,
                special: collider.is_special() || is_walker,
                has_siblings: collider.shape.parts().len() > 1,
                hooked: collider.hooks,
                one_sided: collider.one_sided,
                reach: geometry.convex().map_or(0.0, |convex| convex.core_reach() + convex.radius),
                inner_radius: geometry.convex().map_or(0.0, Convex::inner_radius),
                swing_share: share,
                tree: if collider.sensor { TreeKind::Sensor } else { solid_tree },
            };
            (piece, local)
        })
    }
}

impl State {
    /// Puts a body into an empty slot, awake unless it is static or disabled. Its pieces still need bounds.
    pub(crate) fn install(&mut self, slot: u32, Blueprint { info, mass }: Blueprint, frame: &DIsometry) {
        let (bodies, body, index) = (&mut self.bodies, info.body, slot as usize);
        bodies.put_centre(slot, &DIsometry::new(frame.transform_point(info.centre), frame.rotation));
        bodies.mass[index] = mass;
        bodies.response[index] = Row::ZERO;
        bodies.still_seconds[index] = 0.0;
        let links = &mut bodies.links[index];
        (links.kind, links.can_sleep, links.events) = (body.kind, body.can_sleep, body.events);

        let sizes = Sizes::of(&info);
        for (piece, local) in info.pieces(slot, sizes, self.walkers.find(slot).is_some()) {
            links.first_piece = self.pieces.add(Piece { next: links.first_piece, ..piece }, &local);
        }
        self.pieces.join(&mut links.first_piece);
        bodies.traits[index] = sizes.traits(&body);
        bodies.info[index] = Some(info);
        if body.kind != BodyKind::Static && body.enabled {
            bodies.join_awake(slot);
        }
        self.write_velocities(slot, body.velocity, body.angular_velocity);
        self.start_reporting(slot);
        self.note_scenery_edit(slot);
        self.joints.note_change_of(slot);
        self.wake_partners(slot);
    }

    /// Takes a body out of every list, waking what it touched. Its slot stays taken.
    pub(crate) fn uninstall(&mut self, slot: u32) {
        self.wake(slot);
        self.end_pairs(slot);
        self.stop_reporting(slot);
        self.note_scenery_edit(slot);
        self.bodies.touch(slot);
        self.pieces.remove(std::mem::replace(&mut self.bodies.links[slot as usize].first_piece, NONE));
        if self.bodies.is_awake(slot) {
            self.bodies.leave_awake(slot);
        }
        self.targets.retain(|&(body, _)| body != slot);
    }

    /// Forgets a body's pairs, waking what it touched. They are found again when its pieces next get bounds.
    pub(crate) fn drop_pairs(&mut self, slot: u32) {
        self.end_pairs(slot);
        let mut piece = self.bodies.links[slot as usize].first_piece;
        while piece != NONE {
            self.pieces.paired[piece as usize] = Aabb::EMPTY;
            self.pieces.moved.push(piece);
            piece = self.pieces.get(piece).next;
        }
    }

    /// Visits each of a body's pairs with its place, and the body's side in it. The visit may remove that pair.
    pub(crate) fn for_each_pair(&mut self, slot: u32, mut visit: impl FnMut(&mut Self, u32, Pair, usize)) {
        let mut edge = self.bodies.links[slot as usize].first_edge;
        while let Some(&pair) = self.pairs.list.get(edge as usize / 2) {
            let next = self.pairs.next_edge(edge);
            visit(self, edge / 2, pair, edge as usize % 2);
            edge = next;
        }
    }

    /// Forgets a pair, and wakes the body on its `far` side if they touched.
    pub(super) fn end_pair(&mut self, place: u32, pair: Pair, far: usize) {
        self.pairs.remove(&mut self.bodies.links, place);
        if !pair.manifolds().is_empty() {
            self.wake(pair.bodies[far]);
        }
    }

    fn end_pairs(&mut self, slot: u32) {
        self.doubt_touches(slot);
        self.wake_partners(slot);
        self.for_each_pair(slot, |state, place, pair, side| state.end_pair(place, pair, 1 - side));
    }

    /// Has the next narrow phase look at each of a body's pairs anew. The body must be awake if it can be.
    pub(crate) fn doubt_pairs(&mut self, slot: u32) {
        self.doubt_touches(slot);
        self.wake_partners(slot);
        self.for_each_pair(slot, |state, place, pair, side| {
            if !state.bodies.is_awake(slot) {
                // A pair is found to have parted only through a body that is awake.
                state.wake(pair.bodies[1]);
                state.bodies.refitted[pair.bodies[1] as usize] = true;
            } else if !pair.manifolds().is_empty() {
                state.wake(pair.bodies[1 - side]);
            }
            state.pairs.spend_slack(place);
        });
    }

    /// Sets the velocities as far as the body's kind and locks allow.
    pub(crate) fn write_velocities(&mut self, slot: u32, linear: Vec3, angular: Vec3) {
        let body = &self.bodies.info(slot).body;
        let (linear_locks, angular_locks) = match body.kind {
            BodyKind::Dynamic => (body.locked_translation, body.locked_rotation),
            BodyKind::Kinematic => ([false; 3], [false; 3]),
            BodyKind::Static => ([true; 3], [true; 3]),
        };
        let unlocked = |locks: [bool; 3], vector: Vec3| Vec3::select(locks.into(), Vec3::ZERO, vector);
        self.bodies.velocity[slot as usize] = row_of(unlocked(linear_locks, linear), unlocked(angular_locks, angular));
    }

    /// Wakes a dynamic body's island, if it sleeps. Other kinds are left alone.
    #[inline]
    pub(crate) fn wake(&mut self, slot: u32) {
        if self.bodies.is_dynamic(slot) {
            self.rouse(slot);
        }
    }

    /// Like [`wake`](Self::wake), but sets a kinematic body going too, and with it what rests on it.
    pub(crate) fn rouse(&mut self, slot: u32) {
        let kind = self.bodies.links[slot as usize].kind;
        if self.bodies.is_awake(slot) || kind == BodyKind::Static || !self.bodies.info(slot).body.enabled {
            return;
        }
        self.note_scenery_edit(slot);
        let mut body = slot;
        while !self.bodies.is_awake(body) {
            self.bodies.join_awake(body);
            self.joints.note_sleep_of(&self.bodies, body);
            self.bodies.still_seconds[body as usize] = 0.0;
            self.pieces.move_to_tree(self.bodies.links[body as usize].first_piece, TreeKind::Awake);
            self.pairs.follow_sleep(&mut self.bodies, body);
            body = std::mem::replace(&mut self.bodies.links[body as usize].next_asleep, body);
        }
        if kind == BodyKind::Kinematic {
            self.wake_touching(slot);
            self.wake_partners(slot);
        }
    }

    fn wake_touching(&mut self, slot: u32) {
        self.for_each_pair(slot, |state, _, pair, _| {
            if !pair.manifolds().is_empty() {
                state.wake(pair.bodies[1]);
            }
        });
    }

    /// Puts an awake body to sleep in the island of `companion`, which sleeps already or is the body itself.
    pub(crate) fn put_to_sleep(&mut self, slot: u32, companion: u32) {
        let links = &mut self.bodies.links;
        links[slot as usize].next_asleep = std::mem::replace(&mut links[companion as usize].next_asleep, slot);
        self.bodies.leave_awake(slot);
        self.note_scenery_edit(slot);
        self.touch(slot);
        self.joints.note_sleep_of(&self.bodies, slot);
        self.bodies.velocity[slot as usize] = Row::ZERO;
        self.pieces.move_to_tree(self.bodies.links[slot as usize].first_piece, TreeKind::Resting);
        self.pairs.follow_sleep(&mut self.bodies, slot);
    }
}
