//! Coordinates that bend with a route: metres along it, and metres to its right.

use glam::{Vec2, Vec3, Vec3Swizzles};

use crate::{Error, Path};

/// A line across the route.
#[derive(Debug, Clone, Copy)]
pub(super) struct Station {
    pub centre: Vec3,
    /// Level, and at unit length.
    pub right: Vec3,
}

impl Station {
    /// An open route goes straight on beyond its ends.
    pub fn new(route: &Path, along: f32) -> Result<Self, Error> {
        let within = if route.curve().is_closed() { along } else { along.clamp(0.0, route.length()) };
        let (position, tangent) = route.exact(within.into());
        let right = tangent.cross(Vec3::Y).try_normalize();
        let right = right.ok_or(Error::VerticalRoute)?;
        Ok(Self { centre: position.as_vec3() + tangent * (along - within), right })
    }

    /// The part of the line that is inside a disc.
    fn crossing(&self, centre: Vec2, radius: f32) -> Option<[f32; 2]> {
        let (towards, right) = (centre - self.centre.xz(), self.right.xz());
        let half_squared = radius * radius - towards.perp_dot(right) * towards.perp_dot(right);
        (half_squared > 0.0).then(|| [-1.0, 1.0].map(|side| towards.dot(right) + side * half_squared.sqrt()))
    }
}

/// Evenly spaced stations.
pub(super) struct Lane {
    pub stations: Vec<Station>,
    /// How far along the first is.
    pub first: f32,
    pub spacing: f32,
}

/// A rectangle of the lane that units' centres keep out of.
#[derive(Debug, Clone, Copy)]
pub(super) struct Block {
    pub along: [f32; 2],
    pub across: [f32; 2],
}

impl Block {
    pub fn union(&self, other: &Self) -> Self {
        let span = |a: [f32; 2], b: [f32; 2]| [a[0].min(b[0]), a[1].max(b[1])];
        Self { along: span(self.along, other.along), across: span(self.across, other.across) }
    }
}

impl Lane {
    pub fn new(route: &Path, [first, last]: [f32; 2], spacing: f32) -> Result<Self, Error> {
        let count = ((last - first) / spacing).ceil() as usize + 1;
        let stations = (0..count).map(|index| Station::new(route, first + index as f32 * spacing));
        Ok(Self { stations: stations.collect::<Result<_, _>>()?, first, spacing })
    }

    /// A block for each time that the lane passes a disc within `reach` metres of the route.
    pub fn blocks(&self, centre: Vec2, radius: f32, reach: f32) -> Vec<Block> {
        let (mut blocks, mut was_crossed) = (Vec::<Block>::new(), false);
        for (index, station) in self.stations.iter().enumerate() {
            // A small disc must not slip between two stations.
            let crossing = station.crossing(centre, radius.max(self.spacing));
            let crossing = crossing.filter(|[left, right]| *left < reach && -reach < *right);
            if let Some(across) = crossing {
                let along = self.first + index as f32 * self.spacing;
                let block = Block { along: [along - self.spacing, along + self.spacing], across };
                match blocks.last_mut().filter(|_| was_crossed) {
                    Some(last) => *last = last.union(&block),
                    None => blocks.push(block),
                }
            }
            was_crossed = crossing.is_some();
        }
        blocks
    }
}
