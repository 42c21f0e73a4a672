//! The `couplings` list.

use schemars::JsonSchema;
use serde::Deserialize;
use sinew::{Mechanism, StableId};

use crate::error::Fault;
use crate::reader::Placed;
use crate::scene::{Group, JointKind, KeyContext, SceneKey, Spawner};

/// Gears, a rack or a screw.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct CouplingKeys {
    /// The name of a hinge or slider.
    a: Placed<String>,
    /// Another's.
    b: Placed<String>,
    /// The speed of `b` is so many times that of `a`.
    ratio: Placed<f32>,
}

#[derive(Debug)]
pub(crate) struct Couplings(Vec<([StableId; 2], f32)>);

impl SceneKey for Couplings {
    const NAME: &str = "couplings";
    type Value = Vec<Placed<CouplingKeys>>;

    fn read(list: Self::Value, scene: &KeyContext<'_>) -> Result<Self, Fault> {
        let joint = |name: &Placed<String>| {
            let target = scene.scene.names.target(name)?;
            match (target.group == Group::Joint).then(|| &scene.scene.joints[target.index].kind) {
                Some(JointKind::Hinge(_) | JointKind::Slider(_)) => Ok(scene.id(&target)),
                _ => Err(name.fault(format!("`{}` is no hinge or slider", target.name))),
            }
        };
        let read = |keys: &Placed<CouplingKeys>| match [joint(&keys.a)?, joint(&keys.b)?] {
            [a, b] if a == b => Err(keys.fault(format!("`{}` cannot be coupled to itself", keys.a.value))),
            _ if *keys.ratio == 0.0 => Err(keys.ratio.fault("`ratio` must not be zero")),
            joints => Ok((joints, *keys.ratio)),
        };
        list.iter().map(read).collect::<Result<_, _>>().map(Self)
    }

    fn spawn(&self, spawner: &mut Spawner<'_>) -> Result<(), Fault> {
        for &([a, b], ratio) in &self.0 {
            spawner.spawn((Mechanism::coupling(spawner.entity(a)?, spawner.entity(b)?, ratio),));
        }
        Ok(())
    }
}
