//! Lines, points and labels that show what the simulation is doing, for any renderer to draw.
//!
//! Implement [`Canvas`] over your own debug renderer, or collect a [`Geometry`] and draw its lists.
//!
//! ```
//! use sinew::debug::{Geometry, Layer};
//! use sinew::{Body, Collider, Shape, Simulation, Transform, hecs};
//!
//! let (mut world, mut sim) = (hecs::World::new(), Simulation::new());
//! world.spawn((Transform::at(0.0, -0.5, 0.0), Collider::new(Shape::cuboid([5.0, 0.5, 5.0])?)));
//! world.spawn((Transform::at(0.0, 0.5, 0.0), Body::dynamic(), Collider::new(Shape::cuboid([0.5; 3])?)));
//! sim.step(&mut world)?;
//!
//! let mut geometry = Geometry::default();
//! Layer::CONTACTS.draw(&sim, &world, &mut geometry);
//! assert_eq!(geometry.points.len(), 4);
//! # Ok::<(), sinew::Error>(())
//! ```

mod bodies;
mod canvas;
mod characters;
mod geometry;
mod joints;
mod paths;

pub use canvas::{Canvas, Ink};
pub use geometry::{Geometry, Label, Line, Point};
use hecs::World;

use crate::Simulation;

/// One kind of debug geometry. It shows the latest step, in world space, and drawing it changes nothing.
#[derive(Debug, Clone, Copy)]
pub struct Layer {
    name: &'static str,
    draw: fn(&Simulation, &World, &mut dyn Canvas),
}

impl Layer {
    /// The boxes of the bounding-volume trees, with their depth as the [`Ink::level`].
    pub const TREE: Self = Self::new("tree", bodies::tree);
    /// Contact points and normals, from green to red by depth. An overlap of over 1 cm gets a label.
    pub const CONTACTS: Self = Self::new("contacts", bodies::contacts);
    /// Each joint's anchors, axis and limits, and where it stands within them.
    pub const JOINTS: Self = Self::new("joints", joints::joints);
    /// A point at each dynamic body, in its island's colour, or grey while it sleeps.
    pub const ISLANDS: Self = Self::new("islands", bodies::islands);
    /// An arrow for a tenth of a second of each body's travel, and a line for its spin.
    pub const VELOCITIES: Self = Self::new("velocities", bodies::velocities);
    /// Characters' joints and the bones between them.
    pub const SKELETONS: Self = Self::new("skeletons", characters::skeletons);
    /// The targets and poles of IK goals, those of foot planting included.
    pub const IK_TARGETS: Self = Self::new("ik_targets", characters::ik_targets);
    /// The capsules of characters that have hit boxes, springs or cloth.
    pub const HIT_BOXES: Self = Self::new("hit_boxes", characters::hit_boxes);
    /// The paths of followers and trails, each once.
    pub const PATHS: Self = Self::new("paths", paths::paths);
    /// Where each follower is, and its heading.
    pub const FOLLOWERS: Self = Self::new("followers", paths::followers);
    /// A point for each particle of each trail.
    pub const TRAILS: Self = Self::new("trails", paths::trails);

    /// Every layer of the engine's.
    pub const ALL: &[Self] = &[
        Self::TREE,
        Self::CONTACTS,
        Self::JOINTS,
        Self::ISLANDS,
        Self::VELOCITIES,
        Self::SKELETONS,
        Self::IK_TARGETS,
        Self::HIT_BOXES,
        Self::PATHS,
        Self::FOLLOWERS,
        Self::TRAILS,
    ];

    /// A layer of the game's own, which a recording can show beside the engine's.
    pub const fn new(name: &'static str, draw: fn(&Simulation, &World, &mut dyn Canvas)) -> Self {
        Self { name, draw }
    }

    /// Its name, in snake case.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Draws it.
    pub fn draw(&self, sim: &Simulation, world: &World, canvas: &mut dyn Canvas) {
        (self.draw)(sim, world, canvas);
    }
}
