use std::fmt;

use sinew_core::setters;

use crate::lists::set_bits;
use crate::store::{Layer, Piece, State, TreeKind};
use crate::{BodyId, BodyKind, ColliderId};

/// Which colliders a query sees. By default it sees all but sensors.
///
/// ```
/// use sinew_physics::{ColliderId, Filter};
///
/// let is_enemy = |collider: ColliderId| collider.user_data == 7;
/// let moving_enemies = Filter::new().mask(0b10).fixed(false).predicate(&is_enemy);
/// ```
#[derive(Clone, Copy)]
#[non_exhaustive]
#[must_use]
pub struct Filter<'a> {
    /// It sees the colliders that are in one of these layers. The default is all.
    pub mask: u32,
    /// Whether it sees static bodies.
    pub fixed: bool,
    /// Whether it sees kinematic bodies and walkers.
    pub kinematic: bool,
    /// Whether it sees dynamic bodies.
    pub dynamic: bool,
    /// Whether it sees sensors. The default is false.
    pub sensors: bool,
    /// Whether casts hit triangles from behind. The default is true.
    pub back_faces: bool,
    /// Whether casts hit, at distance 0, what they start inside. The default is true.
    pub starting_overlaps: bool,
    /// A body that it does not see, nor the rest of that body's [family](crate::Physics::add_family), such as a
    /// character's ragdoll, nor the rest of its [group](crate::Physics::set_group).
    pub exclude: Option<BodyId>,
    /// It sees only colliders for which this holds. It is asked in no fixed order.
    pub predicate: Option<&'a (dyn Fn(ColliderId) -> bool + Sync)>,
}

impl Default for Filter<'_> {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Filter<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Filter")
            .field("mask", &self.mask)
            .field("exclude", &self.exclude)
            .finish_non_exhaustive()
    }
}

impl<'a> Filter<'a> {
    /// The default filter.
    pub const fn new() -> Self {
        Self {
            mask: u32::MAX,
            fixed: true,
            kinematic: true,
            dynamic: true,
            sensors: false,
            back_faces: true,
            starting_overlaps: true,
            exclude: None,
            predicate: None,
        }
    }

    setters! {
        mask(bits: u32) => bits;
        fixed(on: bool) => on;
        kinematic(on: bool) => on;
        dynamic(on: bool) => on;
        sensors(on: bool) => on;
        back_faces(on: bool) => on;
        starting_overlaps(on: bool) => on;
        exclude(body: BodyId) => Some(body);
        predicate(sees: &'a (dyn Fn(ColliderId) -> bool + Sync)) => Some(sees);
    }

    /// The trees that may hold what it sees.
    #[inline]
    pub(crate) fn trees<'s>(&self, state: &'s State) -> impl Iterator<Item = Layer<'s>> + use<'s> {
        let moving = self.dynamic || self.kinematic;
        let bit =
            |kind: TreeKind, wanted: bool| u32::from(wanted && !state.pieces.tree(kind).is_empty()) << kind as u32;
        let solid = bit(TreeKind::Static, self.fixed) | bit(TreeKind::Resting, moving) | bit(TreeKind::Awake, moving);
        set_bits(solid | bit(TreeKind::Sensor, self.sensors)).map(|kind| state.pieces.tree(TreeKind::ALL[kind]))
    }

    /// The piece must come from one of its [`trees`](Self::trees).
    #[inline(always)]
    pub(crate) fn sees(&self, state: &State, piece: &Piece) -> bool {
        let is_plain =
            self.fixed && self.kinematic && self.dynamic && self.exclude.is_none() && self.predicate.is_none();
        piece.layers & self.mask != 0 && (is_plain || self.sees_body(state, piece))
    }

    fn sees_body(&self, state: &State, piece: &Piece) -> bool {
        let bodies = &state.bodies;
        let sees_kind = || match state.kind_of(piece.body) {
            BodyKind::Static => self.fixed,
            BodyKind::Kinematic => self.kinematic,
            BodyKind::Dynamic => self.dynamic,
        };
        let is_excluded = |id: BodyId| {
            let goes_with_it =
                || state.joints.share_family(id.slot, piece.body) || state.joints.share_group(id.slot, piece.body);
            id == bodies.id(piece.body) || (goes_with_it() && id == bodies.id(id.slot))
        };
        // The kind is one more line to fetch from memory.
        (self.fixed && self.kinematic && self.dynamic || sees_kind())
            && !self.exclude.is_some_and(is_excluded)
            && self.predicate.is_none_or(|sees| sees(bodies.collider_id(piece.body, piece.collider)))
    }
}
