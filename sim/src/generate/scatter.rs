//! Random bodies, and places for characters, that overlap nothing.

use std::collections::HashMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_inline_default::serde_inline_default;
use sinew::glam::{IVec3, Quat, Vec3};
use sinew::{Aabb, Isometry, Random};

use super::{MAX_COUNT, numbered};
use crate::body::{BodyOptions, BodySpec, Child, ShapeSpec};
use crate::geometry::PieceTree;
use crate::reader::{Interval, Positive, Region};

/// Tries at a place for one thing before the region counts as full.
const MAX_TRIES: usize = 5000;
const HULL_POINTS: usize = 14;
/// The least upward part of the normal of ground that a character is put on.
const MIN_STANDING_NORMAL_Y: f32 = 0.8;
/// Characters stand at least twice this far apart, in metres.
const STANDING_RADIUS: f32 = 0.5;
/// A character starts on top of a bump that is higher than this, in metres, so that no limb starts inside it.
const LEAST_LEDGE: f32 = 0.1;
/// A point this near the ground, in metres, lies on it.
const GROUND_TOLERANCE: f32 = 0.001;

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Form {
    Sphere,
    Box,
    Capsule,
    Cylinder,
    Cone,
    Hull,
    Compound,
}

const FORMS: [Form; 7] =
    [Form::Sphere, Form::Box, Form::Capsule, Form::Cylinder, Form::Cone, Form::Hull, Form::Compound];

impl Form {
    /// A shape that fills a box of `half` extents, and the radius of a ball about its origin that holds it.
    fn shape(self, half: Vec3, random: &mut Random) -> (ShapeSpec, f32) {
        let (radius, half_height) = (half.x, half.y);
        match self {
            Self::Sphere => (ShapeSpec::Sphere { radius }, radius),
            Self::Box => (ShapeSpec::Box { half_extents: half }, half.length()),
            Self::Capsule => {
                /// The shortest straight part, as a share of the length.
                const MIN_STRAIGHT: f32 = 0.1;
                let reach = half.max_element();
                let half_height = (reach - half.min_element()).max(MIN_STRAIGHT * reach);
                (ShapeSpec::Capsule { radius: reach - half_height, half_height }, reach)
            }
            Self::Cylinder => (ShapeSpec::Cylinder { radius, half_height }, half.truncate().length()),
            Self::Cone => (ShapeSpec::Cone { radius, half_height }, half.truncate().length()),
            Self::Hull => {
                // The ends of the axes give it its full width.
                let ends = Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]);
                let directions = ends.chain(std::iter::repeat_with(|| random.direction())).take(HULL_POINTS);
                (ShapeSpec::Hull { points: directions.map(|direction| direction * half).collect() }, half.max_element())
            }
            Self::Compound => {
                let part = |half_extents: Vec3, height: f32| Child {
                    shape: ShapeSpec::Box { half_extents },
                    position: Vec3::Y * height,
                    rotation: Quat::IDENTITY,
                };
                let bar = part(half * Vec3::new(1.0, 0.5, 1.0), 0.5 * half.y);
                let stem = part(half * 0.5, -0.5 * half.y);
                (ShapeSpec::Compound { children: vec![bar, stem] }, half.length())
            }
        }
    }
}

/// Random shapes at random poses in a region.
#[serde_inline_default]
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Scatter {
    /// Its bodies take this with a number.
    name: Option<String>,
    #[schemars(range(max = MAX_COUNT))]
    count: u32,
    /// Holds every body's origin.
    region: Region,
    /// The least and greatest width along each of a body's own axes, in metres.
    #[serde_inline_default(Interval([Positive(0.4), Positive(0.8)]))]
    size: Interval<Positive>,
    /// The bodies take these in turn.
    #[serde_inline_default(FORMS.to_vec())]
    #[schemars(length(min = 1))]
    shapes: Vec<Form>,
    /// Whether each must have the front of a static surface below it.
    #[serde(default)]
    over_ground: bool,
    #[serde(default)]
    seed: u32,
    #[serde(flatten)]
    options: BodyOptions,
}

impl Scatter {
    pub fn bodies(&self, pieces: &PieceTree) -> Result<Vec<BodySpec>, String> {
        let mut random = Random::new(self.seed.into());
        let [least, most] = self.size.0.map(|width| Vec3::splat(0.5 * width.0));
        let mut taken = Balls::new(most.length());
        let mut bodies = Vec::new();
        for form in self.shapes.iter().cycle().take(self.count as usize) {
            let (shape, reach) = form.shape(random.point(least, most), &mut random);
            let mut tries = (0..MAX_TRIES).map(|_| random.point(self.region.0.min, self.region.0.max));
            let free = tries.find(|&centre| {
                taken.is_clear(centre, reach)
                    && pieces.is_clear(centre, reach)
                    && (!self.over_ground || pieces.ground_below(centre).is_some())
            });
            let Some(centre) = free else {
                let lacks_ground =
                    self.over_ground && bodies.is_empty() && !has_ground(&self.region.0, pieces, &mut random);
                return Err(if lacks_ground { no_ground() } else { no_room(bodies.len(), self.count) });
            };
            taken.insert(centre, reach);
            let body = BodySpec::new(Arc::new(shape), Isometry::new(centre, random.rotation()), self.options.clone());
            bodies.push(BodySpec { name: numbered(self.name.as_deref(), bodies.len()), ..body });
        }
        Ok(bodies)
    }
}

/// Points of level ground below the region, with room above them.
pub(crate) fn standing_places(
    count: u32,
    region: &Aabb,
    pieces: &PieceTree,
    random: &mut Random,
) -> Result<Vec<Vec3>, String> {
    let mut taken = Balls::new(STANDING_RADIUS);
    let mut places = Vec::new();
    for _ in 0..count {
        let starts = (0..MAX_TRIES).map(|_| random.point(region.min, region.max));
        let mut grounds = starts.filter_map(|start| match pieces.is_empty() {
            true => Some((start, Vec3::Y)),
            false => ground_at_or_below(start, pieces),
        });
        let free = grounds.find(|&(point, normal)| {
            normal.y >= MIN_STANDING_NORMAL_Y
                && taken.is_clear(point, STANDING_RADIUS)
                && pieces.is_clear(point + Vec3::Y * 2.0 * STANDING_RADIUS, STANDING_RADIUS)
        });
        let Some((point, normal)) = free else {
            let lacks_ground = places.is_empty() && !has_ground(region, pieces, random);
            return Err(if lacks_ground { no_ground() } else { no_room(places.len(), count) });
        };
        taken.insert(point, STANDING_RADIUS);
        places.push(point + Vec3::Y * ledge_beside(point, normal, pieces));
    }
    Ok(places)
}

/// A ray that starts on a surface misses it, so that case is looked for from just above.
fn ground_at_or_below(point: Vec3, pieces: &PieceTree) -> Option<(Vec3, Vec3)> {
    let from_above = pieces.ground_below(point + Vec3::Y * GROUND_TOLERANCE);
    let underfoot = from_above.filter(|(ground, _)| ground.y >= point.y - GROUND_TOLERANCE);
    underfoot.or_else(|| pieces.ground_below(point))
}

fn has_ground(region: &Aabb, pieces: &PieceTree, random: &mut Random) -> bool {
    (0..MAX_TRIES).any(|_| ground_at_or_below(random.point(region.min, region.max), pieces).is_some())
}

/// How far a step or ledge within a character's stride rises above the plane that it stands on, or zero.
fn ledge_beside(point: Vec3, normal: Vec3, pieces: &PieceTree) -> f32 {
    let around = (-1..=1).flat_map(|x| (-1..=1).map(move |z| Vec3::new(x as f32, 0.0, z as f32)));
    let starts = around.map(|way| point + (way.normalize_or_zero() + 2.0 * Vec3::Y) * STANDING_RADIUS);
    let rises = starts.filter_map(|start| Some((pieces.ground_below(start)?.0 - point).dot(normal)));
    rises.filter(|&rise| rise > LEAST_LEDGE).fold(0.0, f32::max)
}

fn no_ground() -> String {
    "there is no ground below the region; raise it, or move it over a static body".to_owned()
}

fn no_room(placed: usize, count: u32) -> String {
    format!("the region has room for only {placed} of {count}; enlarge it or lower `count`")
}

/// Balls in a grid whose cells are as wide as the largest.
struct Balls {
    cell_width: f32,
    cells: HashMap<IVec3, Vec<(Vec3, f32)>>,
}

impl Balls {
    fn new(max_radius: f32) -> Self {
        Self { cell_width: 2.0 * max_radius, cells: HashMap::new() }
    }

    fn cell(&self, point: Vec3) -> IVec3 {
        (point / self.cell_width).floor().as_ivec3()
    }

    fn insert(&mut self, centre: Vec3, radius: f32) {
        self.cells.entry(self.cell(centre)).or_default().push((centre, radius));
    }

    fn is_clear(&self, centre: Vec3, radius: f32) -> bool {
        let middle = self.cell(centre);
        let steps = (-1..=1).flat_map(|x| (-1..=1).flat_map(move |y| (-1..=1).map(move |z| IVec3::new(x, y, z))));
        let mut near = steps.filter_map(|step| self.cells.get(&middle.saturating_add(step))).flatten();
        near.all(|&(other, other_radius)| centre.distance(other) > radius + other_radius)
    }
}
