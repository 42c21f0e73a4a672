//! What scenes cannot do: a body that appears during a recording.

use sinew::assets::Importer;
use sinew::glam::Vec3;
use sinew::{Aabb, Body, Collider, Pin, Pins, Shape, Simulation, SoftBody, Transform, hecs};
use sinew_viewer::Baker;

#[test]
fn a_late_body_has_no_size_until_it_is_spawned() -> Result<(), Box<dyn std::error::Error>> {
    // After the first block of keys has gone to disk.
    const SPAWNED: u32 = 70;
    let (mut world, mut sim, mut baker) = (hecs::World::new(), Simulation::new(), Baker::new(Vec::new())?);
    for frame in 0..140 {
        if frame == SPAWNED {
            world.spawn((Transform::at(1.0, 2.0, 3.0), Body::fixed(), Collider::new(Shape::cuboid([0.5; 3])?)));
        }
        sim.step(&mut world)?;
        baker.capture(sim.present(&mut world, 1.0, 0.0)?)?;
    }
    let model = Importer::new().model_from_bytes("late.glb", &baker.finish()?)?;
    for (frame, size) in [(0, 0.0), (SPAWNED - 1, 0.0), (SPAWNED, 1.0), (139, 1.0)] {
        let posed = model.evaluate(Some(0), frame as f32 / 60.0)?;
        let bounds = Aabb::of_points(posed.meshes[0].positions.iter().copied());
        assert!(bounds.min.abs_diff_eq(Vec3::new(1.0, 2.0, 3.0) - size / 2.0, 1e-4), "{bounds:?} in frame {frame}");
    }
    Ok(())
}

#[test]
fn a_soft_bodys_mesh_plays_back_where_its_vertices_were() -> Result<(), Box<dyn std::error::Error>> {
    let (mut world, mut sim, mut baker) = (hecs::World::new(), Simulation::new(), Baker::new(Vec::new())?);
    let (flag, pins) = (SoftBody::cloth([0.0; 3], [Vec3::X, Vec3::Z], [4, 4]), Pins(vec![Pin::node(0)]));
    let (flag, mut frames) = (world.spawn((Transform::at(1.0, 2.0, 3.0), flag, pins)), Vec::new());
    for _ in 0..40 {
        sim.step(&mut world)?;
        let frame = sim.present(&mut world, 1.0, 0.0)?;
        frames.push(Vec::from_iter(frame.soft_vertices(flag)?));
        baker.capture(frame)?;
    }
    let model = Importer::new().model_from_bytes("flag.glb", &baker.finish()?)?;
    for frame in [0, 17, 39] {
        let posed = model.evaluate(Some(0), frame as f32 / 60.0)?;
        let is_there = |vertex: &Vec3| posed.meshes[0].positions.iter().any(|it| it.distance(*vertex) < 1e-4);
        assert!(frames[frame].iter().all(is_there), "in frame {frame}");
    }
    Ok(())
}
