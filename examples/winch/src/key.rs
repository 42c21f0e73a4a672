//! The scene key `winches`.

use schemars::JsonSchema;
use serde::Deserialize;
use sinew::StableId;
use sinew_sim::{Fault, KeyContext, Placed, SceneKey, Spawner};

use crate::{Winch, Winches};

/// Hangs a body on a cable.
#[derive(Deserialize, JsonSchema)]
pub struct WinchKeys {
    /// The name of the body.
    load: Placed<String>,
    /// Where the cable leaves the drum.
    drum: [f32; 3],
    /// The length to wind to, in metres.
    length: f32,
    /// In m/s.
    speed: f32,
}

/// Gives scenes a list of `winches`: `SceneKeys::new().with::<WinchesKey>()`.
#[derive(Debug)]
pub struct WinchesKey(Vec<(StableId, Winch)>);

impl SceneKey for WinchesKey {
    const NAME: &str = "winches";
    type Value = Vec<WinchKeys>;

    fn read(list: Self::Value, scene: &KeyContext<'_>) -> Result<Self, Fault> {
        let winch = |WinchKeys { load, drum, length, speed }| {
            Ok((scene.body(&load)?, Winch { drum: drum.into(), length, speed }))
        };
        list.into_iter().map(winch).collect::<Result<_, _>>().map(Self)
    }

    fn spawn(&self, spawner: &mut Spawner<'_>) -> Result<(), Fault> {
        spawner.sim.add_subsystem(Winches::default())?;
        for &(load, winch) in &self.0 {
            let load = spawner.entity(load)?;
            spawner.world.insert_one(load, winch)?;
        }
        Ok(())
    }
}
