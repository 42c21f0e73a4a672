//! The layers that show paths and what moves along them.

use std::collections::HashSet;

use hecs::World;
use sinew_core::glam::Vec3;
use sinew_paths::{Follower, Path, Trail};

use crate::Simulation;
use crate::debug::{Canvas, Ink};

/// A path is drawn in straight pieces of about this many metres, within these counts.
const PIECE_LENGTH: f32 = 1.0;
const PIECES: [u32; 2] = [48, 512];
/// Metres.
const HEADING_LENGTH: f32 = 0.5;
/// A trail's colours at its head and its tail.
const HEAD: Vec3 = Vec3::new(255.0, 245.0, 170.0);
const TAIL: Vec3 = Vec3::new(230.0, 60.0, 30.0);

pub(crate) fn paths(_: &Simulation, world: &World, canvas: &mut dyn Canvas) {
    let mut drawn = HashSet::new();
    let mut draw_once = |path: &Path, offset: Vec3| {
        if drawn.insert((path.content_hash(), offset.to_array().map(f32::to_bits))) {
            let pieces = ((path.length() / PIECE_LENGTH) as u32).clamp(PIECES[0], PIECES[1]);
            let at = |piece: u32| offset + path.baked_position(path.length() * piece as f32 / pieces as f32);
            (0..pieces).for_each(|piece| canvas.line(at(piece), at(piece + 1), Ink::BLUE));
        }
    };
    world.query::<&Follower>().iter().for_each(|follower| draw_once(follower.path(), follower.offset()));
    world.query::<&Trail>().iter().for_each(|trail| draw_once(trail.path(), trail.offset()));
}

pub(crate) fn followers(_: &Simulation, world: &World, canvas: &mut dyn Canvas) {
    for follower in &mut world.query::<&Follower>() {
        let position = follower.pose().position;
        canvas.point(position, Ink::WHITE);
        canvas.line(position, position + follower.velocity().normalize_or_zero() * HEADING_LENGTH, Ink::WHITE);
    }
}

pub(crate) fn trails(_: &Simulation, world: &World, canvas: &mut dyn Canvas) {
    let mut particles = Vec::new();
    for trail in &mut world.query::<&Trail>() {
        trail.particles(&mut particles);
        for particle in &particles {
            let [red, green, blue] = HEAD.lerp(TAIL, particle.age).as_u8vec3().to_array();
            canvas.point(particle.position, Ink::rgb(red, green, blue));
        }
    }
}
