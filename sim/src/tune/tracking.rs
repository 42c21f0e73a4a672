//! One ragdoll following one clip on a flat floor.

use sinew::glam::Vec3;
use sinew::hecs::World;
use sinew::{Anatomy, Capsule, Character, Collider, FixedClock, Graph, Model, Shape, Simulation, Transform, Workers};

use super::design::Design;

/// In seconds.
pub(super) const SHORTEST_CLIP: f32 = 0.25;
const LONGEST_RUN: f32 = 3.0;
/// In metres.
const FLOOR: [f32; 3] = [500.0, 0.5, 500.0];

/// The mean distance, in metres, from each end of each of the default's capsules in the animation to where the bodies
/// have it. What a merged part's host does not cover is added, so that a body is dropped only where it is not missed.
pub(super) fn error(model: &Model, base: &Anatomy, design: &Design, clip: usize) -> Result<f32, sinew::Error> {
    let (mut world, mut sim) = (World::new(), Simulation::with(FixedClock::default(), Workers::serial()));
    let (clip, mut settings) = (model.clip(clip)?, design.settings);
    (settings.knock_down_speed, settings.reacts) = (None, false);
    let character = Character::new(model).graph(&Graph::clip(&clip)?).root_motion(true);
    world.spawn((Transform::at(0.0, -FLOOR[1], 0.0), Collider::new(Shape::cuboid(FLOOR)?)));
    let (example, ragdoll) =
        (world.spawn((character.clone(),)), world.spawn((character.anatomy(&design.anatomy).ragdoll(settings),)));

    let steps = ((clip.duration().min(LONGEST_RUN) / sim.clock().step_seconds()) as usize).saturating_sub(1).max(1);
    let mut sum = 0.0;
    for _ in 0..steps {
        sim.step(&mut world)?;
        let (pose, placement) = (sim.animator(example)?.model_pose(), sim.pose(example)?);
        let bodies = sim.ragdoll(ragdoll)?.bodies().map(|body| sim.physics().state(body));
        let bodies = bodies.collect::<Result<Vec<_>, _>>()?;
        for (part, mapping) in base.parts().iter().zip(&design.mappings) {
            for end in [part.capsule.from, part.capsule.to] {
                let (wanted, carried) =
                    ((placement * part.frame_in(pose)).transform_point(end), mapping.frame.transform_point(end));
                sum += wanted.distance(bodies[mapping.part].pose.transform_point(carried));
                sum += uncovered(&design.anatomy.parts()[mapping.part].capsule, carried, part.capsule.radius);
            }
        }
    }
    let mean = sum / (2 * steps * base.parts().len()) as f32;
    Ok(if mean.is_finite() { mean } else { f32::INFINITY })
}

/// How far a ball sticks out of a capsule.
fn uncovered(capsule: &Capsule, centre: Vec3, radius: f32) -> f32 {
    let axis = capsule.to - capsule.from;
    let along = ((centre - capsule.from).dot(axis) / axis.length_squared().max(f32::MIN_POSITIVE)).clamp(0.0, 1.0);
    (centre.distance(capsule.from + axis * along) + radius - capsule.radius).max(0.0)
}
