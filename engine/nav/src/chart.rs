//! The mesh for one build of walker under one up, in a frame whose Y is that up. Its tiles are made as they are
//! needed, and follow from the colliders alone, so no result depends on which of them are kept.

use std::collections::HashMap;
use std::sync::Arc;

use bytemuck::NoUninit;
use glam::{DQuat, DVec2, DVec3, IVec2, Vec3, Vec3Swizzles};
use sinew_core::{DIsometry, StateHasher, math};
use sinew_physics::{BodyId, Physics, Walker};

use crate::Error;
use crate::tile::{BORDER, Rectangle, SIDES, TILE_WIDTH, Tile};

/// A walker's radius in cells. The whole ones are kept clear of walls, so one free cell is a gap that it fits.
pub(crate) const RADIUS_CELLS: f32 = 3.5;
/// Heights are in steps of this share of a cell, or of the walker if that is more: Recast counts headroom in a byte.
const CELL_HEIGHT: f32 = 1.0 / 8.0;
const LEAST_CELL_HEIGHT: f32 = 1.0 / 200.0;
/// A tile reaches so many of those steps up and down from its middle, and middles are half as many apart.
const HALF_COLUMN: f32 = 32_000.0;
/// Sizes are rounded to so many binary digits, so that walkers that are nearly alike share a chart.
const SIZE_BITS: u32 = 5;
/// A slope this much over the limit, as a cosine, is rounding.
const SLOPE_SLACK: f32 = 1e-4;
/// A line of sight may cut a corner by so many cells.
const GRAZE: f64 = 1.0;
/// A difference in height counts so many times in finding the nearest floor.
const HEIGHT_WEIGHT: f64 = 2.0;

/// What a mesh depends on of a walker. Lengths are in metres.
#[derive(Debug, Clone, Copy, NoUninit)]
#[repr(C)]
pub(crate) struct Build {
    pub radius: f32,
    pub height: f32,
    /// The highest step, in whole [`cell_height`](Self::cell_height)s.
    pub climb: f32,
    pub least_cosine: f32,
    layers: [u32; 2],
}

impl Build {
    pub fn of(walker: &Walker) -> Self {
        let spare = u32::MAX >> (u32::BITS - f32::MANTISSA_DIGITS + SIZE_BITS);
        let up = |size: f32| f32::from_bits((size.to_bits() + spare) & !spare);
        let height = if walker.crouching { walker.crouch_height.min(walker.height) } else { walker.height };
        let build = Self {
            radius: up(walker.radius),
            height: up(height.max(2.0 * walker.radius)),
            climb: 0.0,
            least_cosine: math::cos(walker.max_slope) - SLOPE_SLACK,
            layers: [walker.layers, walker.mask],
        };
        Self { climb: (walker.step_height.min(height) / build.cell_height()).floor(), ..build }
    }

    /// One that meets what this does.
    fn walker(&self) -> Walker {
        Walker::new().radius(self.radius).layers(self.layers[0]).mask(self.layers[1])
    }

    pub fn cell(&self) -> f32 {
        self.radius / RADIUS_CELLS
    }

    pub fn cell_height(&self) -> f32 {
        (CELL_HEIGHT * self.cell()).max(LEAST_CELL_HEIGHT * self.height)
    }

    pub fn half_column(&self) -> f32 {
        HALF_COLUMN * self.cell_height()
    }

    /// Of the steepest slope, in steps of height, up to the walker's radius.
    pub fn rise_in_a_cell(&self) -> u16 {
        let slope = (1.0 - self.least_cosine * self.least_cosine).sqrt() / self.least_cosine.abs();
        (slope.min(RADIUS_CELLS) * self.cell() / self.cell_height()).ceil() as u16
    }
}

/// A rectangle, by its tile and its place there.
pub(crate) type RectangleId = (IVec2, u32);

/// A point of a chart on one of its rectangles. All three coordinates are in cells.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Spot {
    pub rectangle: RectangleId,
    pub point: DVec3,
}

/// The way from one rectangle into another.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Link {
    pub to: RectangleId,
    /// The direction in which it is crossed.
    pub normal: DVec2,
    /// The lower coordinates first.
    pub ends: [DVec3; 2],
}

struct Kept {
    tile: Arc<Tile>,
    /// Of the scenery when it was last checked, and of the triangles that it is made of.
    stamp: u64,
    hash: u64,
}

/// A moving body that a chart is of, in place of the scenery.
#[derive(Clone, Copy)]
pub(crate) struct Deck {
    pub body: BodyId,
    pub pose: DIsometry,
    /// In which the pose was read.
    pub round: u64,
}

pub(crate) struct Chart {
    pub build: Build,
    pub deck: Option<Deck>,
    /// It differs whenever the colliders that it is of do.
    pub stamp: u64,
    rotation: DQuat,
    /// The height of the tiles' middles, and the size of a cell, in metres.
    level: f64,
    pub cell: f64,
    tiles: HashMap<IVec2, Kept>,
}

fn corner_of(tile: IVec2) -> DVec2 {
    tile.as_dvec2() * f64::from(TILE_WIDTH)
}

fn tile_at(point: DVec2) -> IVec2 {
    (point / f64::from(TILE_WIDTH)).floor().as_ivec2()
}

impl Chart {
    pub fn new(build: Build, up: Vec3, level: f64) -> Self {
        let rotation = DQuat::from_rotation_arc(DVec3::Y, up.as_dvec3().normalize());
        Self { build, deck: None, stamp: 0, rotation, level, cell: build.cell().into(), tiles: HashMap::new() }
    }

    pub fn tile_count(&self) -> usize {
        self.tiles.len()
    }

    pub fn in_chart(&self, point: DVec3) -> DVec3 {
        let point = self.deck.map_or(point, |deck| deck.pose.inverse_transform_point(point).into());
        (self.rotation.conjugate() * point - DVec3::Y * self.level) / self.cell
    }

    /// In its deck's frame, if it has one, and else in the world.
    fn in_metres(&self, point: DVec3) -> DVec3 {
        self.rotation * (point * self.cell + DVec3::Y * self.level)
    }

    pub fn in_world(&self, point: DVec3) -> DVec3 {
        let point = self.in_metres(point);
        self.deck.map_or(point, |deck| deck.pose.transform_point(point.as_vec3()))
    }

    fn tile(&mut self, physics: &Physics, at: IVec2) -> Result<Arc<Tile>, Error> {
        let stamp = self.stamp;
        if let Some(kept) = self.tiles.get(&at).filter(|kept| kept.stamp == stamp) {
            return Ok(Arc::clone(&kept.tile));
        }
        let (middle, mut triangles) = (corner_of(at) + f64::from(TILE_WIDTH / 2), Vec::new());
        let frame = DIsometry::new(self.in_metres(DVec3::new(middle.x, 0.0, middle.y)), self.rotation.as_quat());
        let half = (TILE_WIDTH / 2 + BORDER) as f32 * self.build.cell();
        let column = (frame, Vec3::new(half, self.build.half_column(), half));
        let source = (&self.build.walker(), self.deck.map(|deck| deck.body));
        physics.for_each_scenery_triangle(column, source, |corners| triangles.push(corners));
        triangles.sort_unstable_by_key(|&corners| bytemuck::cast::<_, [u32; 9]>(corners));
        let hash = StateHasher::new().add_slice(&triangles).finish();
        let tile = match self.tiles.remove(&at).filter(|kept| kept.hash == hash) {
            Some(kept) => kept.tile,
            None => Arc::new(Tile::new(&triangles, &self.build)?),
        };
        self.tiles.insert(at, Kept { tile: Arc::clone(&tile), stamp, hash });
        Ok(tile)
    }

    /// A rectangle's lowest and highest corner.
    fn extent(&self, tile: IVec2, rectangle: &Rectangle) -> [DVec3; 2] {
        [(rectangle.min, rectangle.heights[0]), (rectangle.max, rectangle.heights[1])].map(|(corner, height)| {
            let across = corner_of(tile) + corner.as_dvec2();
            DVec3::new(across.x, f64::from(height) / self.cell, across.y)
        })
    }

    /// The lowest and highest corner of each rectangle that is kept, in no fixed order.
    pub fn extents(&self) -> impl Iterator<Item = [DVec3; 2]> {
        self.tiles.iter().flat_map(move |(&at, kept)| kept.tile.rectangles.iter().map(move |it| self.extent(at, it)))
    }

    /// The point of a rectangle that is nearest to another.
    pub fn nearest_on(&mut self, physics: &Physics, (at, index): RectangleId, point: DVec3) -> Result<DVec3, Error> {
        let tile = self.tile(physics, at)?;
        let [low, high] = self.extent(at, &tile.rectangles[index as usize]);
        Ok(point.clamp(low, high))
    }

    /// The nearest point of the mesh within `across` cells to each side, and the walker's height up or down.
    pub fn nearest(&mut self, physics: &Physics, point: DVec3, across: f64) -> Result<Option<Spot>, Error> {
        let (own, first, last) = (tile_at(point.xz()), tile_at(point.xz() - across), tile_at(point.xz() + across));
        let others = (first.y..=last.y).flat_map(|z| (first.x..=last.x).map(move |x| IVec2::new(x, z)));
        let limits = DVec3::new(across, f64::from(self.build.height) / self.cell, across);
        let (mut least, mut best) = (f64::INFINITY, None);
        for at in [own].into_iter().chain(others.filter(|&at| at != own)) {
            let to_tile = point.xz().clamp(corner_of(at), corner_of(at + 1)) - point.xz();
            if to_tile.length_squared() >= least {
                continue;
            }
            for (index, rectangle) in (0..).zip(&self.tile(physics, at)?.rectangles) {
                let [low, high] = self.extent(at, rectangle);
                let way = (point.clamp(low, high) - point).abs();
                let score = way.with_y(HEIGHT_WEIGHT * way.y).length_squared();
                if score < least && way.cmple(limits).all() {
                    (least, best) = (score, Some(Spot { rectangle: (at, index), point: point.clamp(low, high) }));
                }
            }
        }
        Ok(best)
    }

    /// Replaces `links` with those out of a rectangle in the directions that are `wanted`.
    pub fn links(
        &mut self,
        physics: &Physics,
        (at, index): RectangleId,
        wanted: impl Fn(DVec2) -> bool,
        links: &mut Vec<Link>,
    ) -> Result<(), Error> {
        let (tile, cell) = (self.tile(physics, at)?, self.cell);
        let rectangle = &tile.rectangles[index as usize];
        links.clear();
        for portal in rectangle.portals.iter().filter(|portal| wanted(SIDES[usize::from(portal.side)].as_dvec2())) {
            let side = usize::from(portal.side);
            let mut add = |to: RectangleId, ends: [i32; 2]| {
                let ends = ends.map(|along| {
                    let mut across = if SIDES[side].element_sum() > 0 { rectangle.max } else { rectangle.min };
                    across[1 - side % 2] = along;
                    let (across, [low, high]) = (corner_of(at) + across.as_dvec2(), portal.heights);
                    DVec3::new(across.x, f64::from(low.midpoint(high)) / cell, across.y)
                });
                links.push(Link { to, normal: SIDES[side].as_dvec2(), ends });
            };
            let Some(to) = portal.to else {
                let (next, slack) = (at + SIDES[side], self.build.cell());
                for (to, other) in &self.tile(physics, next)?.exits[(side + 2) % SIDES.len()] {
                    let ends = [portal.ends[0].max(other.ends[0]), portal.ends[1].min(other.ends[1])];
                    let apart = portal.heights[0].max(other.heights[0]) - portal.heights[1].min(other.heights[1]);
                    if ends[0] < ends[1] && apart < slack {
                        add((next, *to), ends);
                    }
                }
                continue;
            };
            add((at, to), portal.ends);
        }
        Ok(())
    }

    /// Whether a straight walk from a spot comes to a point.
    pub fn sees(&mut self, physics: &Physics, from: Spot, to: DVec3, links: &mut Vec<Link>) -> Result<bool, Error> {
        let (start, way, mut here) = (from.point.xz(), (to - from.point).xz(), from.rectangle);
        let storey = 0.5 * f64::from(self.build.height) / self.cell;
        // Each rectangle takes it at least a cell further along an axis.
        for _ in 0..=(way.abs().element_sum() + 4.0 * GRAZE) as usize {
            let left = (self.nearest_on(physics, here, to)? - to).abs();
            if left.cmple(DVec3::new(GRAZE, storey, GRAZE)).all() {
                return Ok(true);
            }
            self.links(physics, here, |normal| normal.dot(way) > 0.0, links)?;
            let misses = links.iter().map(|link| {
                let [first, last] = link.ends.map(|end| way.perp_dot(end.xz() - start) / way.length());
                let is_beyond = (link.ends[0] - to).xz().dot(link.normal) > 0.0;
                (if is_beyond { f64::INFINITY } else { first.min(last).max(-first.max(last)) }, link.to)
            });
            match misses.min_by(|a, b| a.0.total_cmp(&b.0)).filter(|&(miss, _)| miss <= GRAZE) {
                Some((_, next)) => here = next,
                None => break,
            }
        }
        Ok(false)
    }
}
