//! Prints the vertices that the CPU gives for a step of a scene, which the viewer's tests compare with the GPU's.
//!
//! Usage: `cpu_positions SCENE STEP [PLACES.json]`. The scene's characters need `skin = true`. For a list of `[x, z]`,
//! it also prints the water's heights.

use serde_json::json;
use sinew::{Water, Workers};
use sinew_sim::{Playing, Scene};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [scene, steps, places @ ..] = &arguments[..] else {
        return Err("usage: cpu_positions SCENE STEP [PLACES.json]".into());
    };
    let (scene, steps) = (Scene::load(scene)?, steps.parse()?);
    let mut playing = Playing::new(&scene, Workers::serial())?;
    for _ in 0..steps {
        playing.step(steps)?;
        playing.sim.present(&mut playing.world, 1.0, playing.sim.clock().step_seconds())?;
    }
    let mut heights = Vec::new();
    if let (Some(file), Some(water)) = (places.first(), playing.world.query_mut::<&Water>().into_iter().next()) {
        let places: Vec<[f32; 2]> = serde_json::from_slice(&std::fs::read(file)?)?;
        heights.extend(places.into_iter().map(|place| water.height(place)));
    }
    let frame = playing.sim.frame();
    let parts = frame.characters().flat_map(|(_, character)| {
        (0..character.model().parts().len()).map(move |part| json!(character.vertices().positions(part)))
    });
    let cloths: Vec<_> = frame.cloths().flat_map(|cloth| cloth.vertices()).collect();
    println!("{}", json!({ "parts": parts.collect::<Vec<_>>(), "cloths": cloths, "heights": heights }));
    Ok(())
}
