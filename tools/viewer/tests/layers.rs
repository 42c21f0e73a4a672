//! A subsystem's debug layer is recorded with no word to the recorder.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde::{Deserialize, Serialize};
use sinew::debug::Layer;
use sinew::{Registration, SimState, Simulation, Subsystem, hecs};
use sinew_viewer::Recorder;

static DRAWINGS: AtomicUsize = AtomicUsize::new(0);

#[derive(Default, SimState, Serialize, Deserialize)]
struct Marks;

impl Subsystem for Marks {
    const NAME: &str = "marks";

    fn register(registration: &mut Registration<Self>) {
        registration.layer(Layer::new("marks", |_, _, _| _ = DRAWINGS.fetch_add(1, Ordering::Relaxed)));
    }
}

#[test]
fn it_is_drawn_once_a_step_from_when_it_is_added() -> Result<(), Box<dyn std::error::Error>> {
    let (mut world, mut sim, mut recorder) = (hecs::World::new(), Simulation::new(), Recorder::new(Vec::new(), "")?);
    for step in 0..5 {
        if step == 2 {
            sim.add_subsystem(Marks)?;
        }
        sim.step(&mut world)?;
        sim.present(&mut world, 1.0, 0.0)?;
        recorder.capture(sim.frame(), &world)?;
    }
    assert_eq!(DRAWINGS.load(Ordering::Relaxed), 3);
    Ok(())
}
