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

mod canvas;
mod geometry;

pub use canvas::{Canvas, Ink};
pub use geometry::{Geometry, Label, Line, Point};
use hecs::World;

use super::Simulation;

/// One kind of debug geometry. It shows the latest step, in world space, and drawing it changes nothing.
#[derive(Debug, Clone, Copy)]
pub struct Layer {
    name: &'static str,
    draw: fn(&Simulation, &World, &mut dyn Canvas),
}

impl Layer {
    /// A layer of a game's or a subsystem's own, which a recording can show beside the engine's.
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
