//! Finding a way: A* over the rectangles (Hart, Nilsson and Raphael 1968), drawn tight by the funnel method (Lee and
//! Preparata 1984).

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};

use glam::{DVec3, Vec3Swizzles};
use sinew_core::Position;
use sinew_physics::Physics;

use crate::Error;
use crate::chart::{Chart, Link, RADIUS_CELLS, RectangleId, Spot};

/// A start or a goal may be so many cells beside the mesh.
pub(crate) const BESIDE: f64 = 2.0 * RADIUS_CELLS as f64;
/// What is left counts so many times, which spares open ground a search to the sides.
const EAGERNESS: f64 = 1.1;
/// A search gives up after so many tiles, and goes as far as it has come.
const MOST_TILES: usize = 2048;
/// A part of the way is worth walking if it gains so many cells, or half of the way to the horizon.
const LEAST_GAIN: f64 = 16.0;
/// A goal on the far half of a planet is sought as if it lay so many horizons away on the level.
const FAR_SIDE: f64 = 4.0;
/// A goal whose ground ends within so many tiles is known to be cut off without a search from the start.
const ISLAND_TILES: i32 = 2;
/// To pass within so many cells of a jam costs as much as so many more.
const JAM_REACH: f64 = 2.5 * RADIUS_CELLS as f64;
const JAM_COST: f64 = 1500.0;
/// A corner is rounded with so many cells to spare, if there is room.
const BERTH: f64 = 1.5;

/// The corners of a way, in the chart, without its start.
pub(crate) struct Route {
    pub corners: Vec<DVec3>,
    /// Otherwise it ends on the way to the goal.
    pub is_whole: bool,
}

#[derive(Clone, Copy)]
struct Node {
    spot: Spot,
    cost: f64,
    /// The node before it, and the link from that.
    from: Option<(usize, Link)>,
    is_done: bool,
}

#[derive(Default)]
pub(crate) struct Search {
    nodes: Vec<Node>,
    places: HashMap<RectangleId, usize>,
    /// By the bits of their estimates, which are in the order of positive floats.
    open: BinaryHeap<Reverse<(u64, usize)>>,
    pub links: Vec<Link>,
    /// A count of the rectangles that it has looked at.
    pub work: usize,
}

/// Where the shortest way between two points would cross a link, were nothing else in the way.
fn crossing(link: &Link, from: DVec3, to: DVec3) -> DVec3 {
    let [before, after] = [from, to].map(|point| (point - link.ends[0]).xz().dot(link.normal).abs());
    let share = if before > 0.0 { before / (before + after) } else { 0.0 };
    from.lerp(to, share).clamp(link.ends[0], link.ends[1])
}

/// The point to make for, on the way to a goal that is not charted. A first step hardly nears one that is underfoot.
fn bearing((chart, physics): (&Chart, &Physics), start: DVec3, goal: DVec3, horizon: f64) -> DVec3 {
    let ups = [start, goal].map(|point| physics.up_at(Position(chart.in_world(point))));
    match ups {
        [Some(own), Some(its)] if horizon.is_finite() && own.dot(its) < 0.0 => {
            let way = its.reject_from_normalized(own).try_normalize().unwrap_or(own.any_orthonormal_vector());
            let ahead = chart.in_chart(chart.in_world(start) + way.as_dvec3()) - start;
            start + ahead.normalize() * (FAR_SIDE * horizon)
        }
        _ => goal,
    }
}

fn passes([from, to]: [DVec3; 2], jam: DVec3) -> bool {
    let (direction, length) = (to - from).normalize_and_length();
    jam.distance(from + direction * (jam - from).dot(direction).min(length).max(0.0)) < JAM_REACH
}

/// The corners at which a string through the gates bends. Each gate is its left end and its right.
fn pull_string(start: DVec3, gates: &[[DVec3; 2]]) -> Vec<DVec3> {
    let (mut corners, mut apex, mut sides, mut next) = (Vec::new(), start, [(start, 0); 2], 0);
    'gates: while let Some(gate) = gates.get(next) {
        for (own, sign) in [(0, 1.0), (1, -1.0)] {
            let outside = |side: DVec3| sign * (side - apex).xz().perp_dot((gate[own] - apex).xz());
            if outside(sides[own].0) > 0.0 {
                continue;
            }
            let (other, after) = sides[1 - own];
            if outside(other) < 0.0 {
                corners.push(other);
                (apex, sides, next) = (other, [(other, after); 2], after);
                continue 'gates;
            }
            sides[own] = (gate[own], next + 1);
        }
        next += 1;
    }
    corners.extend(gates.last().map(|last| last[0]));
    corners
}

impl Search {
    /// It looks no further than `horizon` cells from the start. `None` says that there is no way.
    pub fn find(
        &mut self,
        (chart, physics): (&mut Chart, &Physics),
        (start, goal): (Spot, DVec3),
        horizon: f64,
        jam: Option<DVec3>,
    ) -> Result<Option<Route>, Error> {
        let highest = f64::from(chart.build.half_column()) / chart.cell;
        let is_charted = start.point.distance(goal) < horizon && goal.y.abs() < highest;
        let end = if is_charted { chart.nearest(physics, goal, BESIDE)? } else { None };
        if is_charted && end.map_or(Ok(true), |end| self.is_island((chart, physics), end.rectangle, start.rectangle))? {
            return Ok(None);
        }
        let goal = end.map_or_else(|| bearing((chart, physics), start.point, goal, horizon), |end| end.point);
        let (mut tiles, mut is_cut_short) = (HashSet::new(), !is_charted);
        let mut nearest = (start.point.distance(goal) - LEAST_GAIN.min(0.5 * horizon), None);
        self.begin(start);
        while let Some(Reverse((_, index))) = self.open.pop() {
            let Node { spot, cost, is_done, .. } = self.nodes[index];
            if is_done {
                continue;
            }
            (self.nodes[index].is_done, self.work) = (true, self.work + 1);
            if end.is_some_and(|end| end.rectangle == spot.rectangle) {
                return self.route((chart, physics), index, goal, true).map(Some);
            }
            let closest = chart.nearest_on(physics, spot.rectangle, goal)?;
            if closest.distance(goal) < nearest.0 {
                nearest = (closest.distance(goal), Some((index, closest)));
            }
            tiles.insert(spot.rectangle.0);
            if tiles.len() > MOST_TILES || spot.point.distance(start.point) > horizon {
                is_cut_short = true;
                if tiles.len() > MOST_TILES || nearest.1.is_some() {
                    break;
                }
                continue;
            }
            chart.links(physics, spot.rectangle, |_| true, &mut self.links)?;
            for place in 0..self.links.len() {
                let (link, point) = (self.links[place], crossing(&self.links[place], spot.point, goal));
                let toll = if jam.is_some_and(|jam| passes([spot.point, point], jam)) { JAM_COST } else { 0.0 };
                let (spot, cost) = (Spot { rectangle: link.to, point }, cost + toll + spot.point.distance(point));
                self.offer(Node { spot, cost, from: Some((index, link)), is_done: false }, point.distance(goal));
            }
        }
        let part = nearest.1.filter(|_| is_cut_short);
        part.map(|(index, point)| self.route((chart, physics), index, point, false)).transpose()
    }

    fn begin(&mut self, spot: Spot) {
        self.nodes.clear();
        self.places.clear();
        self.open.clear();
        self.offer(Node { spot, cost: 0.0, from: None, is_done: false }, 0.0);
    }

    fn offer(&mut self, node: Node, left: f64) {
        let index = *self.places.entry(node.spot.rectangle).or_insert(self.nodes.len());
        match self.nodes.get_mut(index) {
            Some(known) if known.is_done || known.cost <= node.cost => return,
            Some(known) => *known = node,
            None => self.nodes.push(node),
        }
        self.open.push(Reverse(((node.cost + EAGERNESS * left).to_bits(), index)));
    }

    fn is_island(
        &mut self,
        (chart, physics): (&mut Chart, &Physics),
        first: RectangleId,
        other: RectangleId,
    ) -> Result<bool, Error> {
        let (mut seen, mut waiting) = (HashSet::from([first]), vec![first]);
        while let Some(here) = waiting.pop() {
            if here == other || here.0.chebyshev_distance(first.0) >= ISLAND_TILES as u32 {
                return Ok(false);
            }
            self.work += 1;
            chart.links(physics, here, |_| true, &mut self.links)?;
            waiting.extend(self.links.iter().map(|link| link.to).filter(|&next| seen.insert(next)));
        }
        Ok(true)
    }

    fn route(
        &mut self,
        (chart, physics): (&mut Chart, &Physics),
        last: usize,
        end: DVec3,
        is_whole: bool,
    ) -> Result<Route, Error> {
        let links = std::iter::successors(self.nodes[last].from, |&(before, _)| self.nodes[before].from);
        let gate =
            |Link { normal, ends: [a, b], .. }| if normal.perp_dot((a - b).xz()) > 0.0 { [a, b] } else { [b, a] };
        let mut gates = Vec::from_iter([[end; 2]].into_iter().chain(links.map(|(_, link)| gate(link))));
        gates.reverse();
        let (mut from, mut corners) = (self.nodes[0].spot, Vec::new());
        let tight = pull_string(from.point, &gates);
        // A bend may be only where the rectangles that were chosen end.
        for pair in tight.windows(2) {
            if !chart.sees(physics, from, pair[1], &mut self.links)? {
                corners.push(pair[0]);
                from = chart.nearest(physics, pair[0], BERTH)?.unwrap_or(from);
            }
        }
        corners.push(end);
        let mut before = self.nodes[0].spot.point;
        for index in 1..corners.len() {
            let (corner, after) = (corners[index - 1], corners[index]);
            let [into, out_of] = [corner - before, after - corner].map(|leg| leg.with_y(0.0).normalize_or_zero());
            let wider = corner + (into - out_of).normalize_or_zero() * BERTH;
            (before, corners[index - 1]) =
                (corner, chart.nearest(physics, wider, BERTH)?.map_or(corner, |it| it.point));
        }
        Ok(Route { corners, is_whole })
    }
}
