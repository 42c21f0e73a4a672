//! The layers that show rigid bodies.

use hecs::World;
use sinew_physics::BodyKind;

use crate::Simulation;
use crate::debug::{Canvas, Ink};

/// Metres.
const NORMAL_LENGTH: f32 = 0.15;
/// Overlaps, in metres, from which a contact is drawn in orange, and in red with its depth.
const NOTABLE_DEPTH: f32 = 0.002;
const DEEP: f32 = 0.01;
const MILLIMETRES: f32 = 1000.0;
/// An arrow is the travel of this many seconds.
const ARROW_SECONDS: f32 = 0.1;
/// Metres of line for each rad/s.
const SPIN_SCALE: f32 = 0.05;

pub(crate) fn tree(sim: &Simulation, _: &World, canvas: &mut dyn Canvas) {
    sim.physics()
        .for_each_tree_box(|bounds, depth| canvas.aabb(bounds, Ink::numbered(depth as usize).level(depth as u8)));
}

pub(crate) fn contacts(sim: &Simulation, _: &World, canvas: &mut dyn Canvas) {
    for contact in sim.physics().contact_points() {
        let ink = match contact.depth {
            DEEP.. => Ink::RED,
            NOTABLE_DEPTH.. => Ink::ORANGE,
            _ => Ink::GREEN,
        };
        canvas.point(contact.position, ink);
        canvas.line(contact.position, contact.position + contact.normal * NORMAL_LENGTH, ink);
        if contact.depth >= DEEP {
            canvas.label(contact.position, &format!("{:.0} mm", contact.depth * MILLIMETRES), ink);
        }
    }
}

pub(crate) fn islands(sim: &Simulation, _: &World, canvas: &mut dyn Canvas) {
    let (physics, islands) = (sim.physics(), sim.physics().islands());
    for id in physics.bodies().filter(|&id| physics.body(id).is_ok_and(|body| body.kind == BodyKind::Dynamic)) {
        let (Ok(state), Ok(centre)) = (physics.state(id), physics.centre_of_mass(id)) else { continue };
        canvas.point(centre, if state.asleep { Ink::GREY } else { Ink::numbered(islands[id.index()]) });
    }
}

pub(crate) fn velocities(sim: &Simulation, _: &World, canvas: &mut dyn Canvas) {
    for id in sim.physics().bodies() {
        let (Ok(state), Ok(centre)) = (sim.physics().state(id), sim.physics().centre_of_mass(id)) else { continue };
        canvas.arrow(centre, centre + state.velocity * ARROW_SECONDS, Ink::YELLOW);
        if state.angular_velocity.length_squared() > 0.0 {
            canvas.line(centre, centre + state.angular_velocity * SPIN_SCALE, Ink::MAGENTA);
        }
    }
}
