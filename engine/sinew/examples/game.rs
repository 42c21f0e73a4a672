//! Adds Sinew to a hecs world that already holds a game's entities.

use sinew::{Body, Character, Collider, EventKind, Shape, Simulation, Transform, anim::humanoid, hecs};

struct Health(f32);

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut world = hecs::World::new();
    let barrel = world.spawn((Transform::at(2.0, 3.0, 0.0), Health(100.0)));
    let hero = world.spawn((Transform::at(0.0, 0.0, 0.0), Health(100.0)));

    // Our components go on the game's own entities.
    let mut sim = Simulation::new();
    world.spawn((Transform::at(0.0, -0.5, 0.0), Collider::new(Shape::cuboid([50.0, 0.5, 50.0])?)));
    world.insert(barrel, (Body::dynamic().events(true), Collider::new(Shape::cylinder(0.3, 0.5)?)))?;
    world.insert_one(hero, Character::new(&humanoid::model()).clip("walk")?.root_motion(true).foot_ik(true))?;

    for _ in 0..288 {
        // Two seconds at 144 frames a second, which the clock turns into 120 steps.
        let frame = sim.advance(&mut world, 1.0 / 144.0)?;
        for &entity in frame.moved() {
            let _where_to_draw = frame.pose(entity)?;
        }
        let _for_the_gpu = frame.skinning_matrices(hero)?;

        for event in sim.events() {
            if let EventKind::Hit(touch) = &event.kind {
                world.get::<&mut Health>(barrel)?.0 -= touch.speed;
            }
        }
    }
    println!("the hero walked to {:.2}", world.get::<&Transform>(hero)?.position);
    println!("the barrel landed with {:.0} health", world.get::<&Health>(barrel)?.0);
    Ok(())
}
