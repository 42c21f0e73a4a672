//! Prints the vertices that the CPU gives for a step of a scene, which the viewer's tests compare with the GPU's.
//!
//! Usage: `cpu_positions SCENE STEP`. The scene's characters need `skin = true`.

use serde_json::json;
use sinew::Workers;
use sinew_sim::{Playing, Scene};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [scene, steps] = &arguments[..] else { return Err("usage: cpu_positions SCENE STEP".into()) };
    let (scene, steps) = (Scene::load(scene)?, steps.parse()?);
    let mut playing = Playing::new(&scene, Workers::serial())?;
    for _ in 0..steps {
        playing.step(steps)?;
    }
    let frame = playing.sim.present(&mut playing.world, 1.0, 0.0)?;
    let parts = frame.characters().flat_map(|(_, character)| {
        (0..character.model().parts().len()).map(move |part| json!(character.vertices().positions(part)))
    });
    println!("{}", json!({ "parts": parts.collect::<Vec<_>>() }));
    Ok(())
}
