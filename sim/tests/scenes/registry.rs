//! A key that another crate adds.

use schemars::JsonSchema;
use serde::Deserialize;
use sinew::glam::Vec3;
use sinew::hecs::World;
use sinew::{Simulation, StableId, Water};
use sinew_sim::{Error, Fault, KeyContext, Overrides, Placed, Scene, SceneKey, SceneKeys, Spawner};

use crate::schema::validator;
use crate::support::{assert_near, body, play};

#[derive(Deserialize, JsonSchema)]
struct ThrusterKeys {
    body: Placed<String>,
    #[serde(flatten)]
    timing: Timing,
    #[serde(flatten)]
    push: Push,
    #[serde(flatten)]
    _fuel: Option<Fuel>,
    #[serde(default)]
    nozzles: Even,
}

#[derive(Deserialize, JsonSchema)]
struct Timing {
    #[schemars(range(min = 1))]
    steps: u32,
}

#[derive(Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Push {
    Lift {
        #[schemars(range(min = 0))]
        newtons: f32,
    },
    Any {
        force: [f32; 3],
    },
}

#[derive(Deserialize, JsonSchema)]
#[serde(tag = "fuel")]
enum Fuel {
    Solid,
    Liquid,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(try_from = "u32")]
struct Even(u32);

impl TryFrom<u32> for Even {
    type Error = &'static str;

    fn try_from(count: u32) -> Result<Self, Self::Error> {
        count.is_multiple_of(2).then_some(Self(count)).ok_or("nozzles come in pairs")
    }
}

#[derive(Debug, Clone)]
struct Thruster {
    body: StableId,
    force: Vec3,
    steps: u64,
}

#[derive(Debug)]
struct Thrusters(Vec<Thruster>);

impl SceneKey for Thrusters {
    const NAME: &str = "thrusters";
    type Value = Vec<Placed<ThrusterKeys>>;

    fn read(list: Self::Value, scene: &KeyContext<'_>) -> Result<Self, Fault> {
        let thruster = |keys: &Placed<ThrusterKeys>| {
            let force = match keys.push {
                Push::Lift { newtons } => Vec3::Y * newtons,
                Push::Any { force } => force.into(),
            };
            let force = force * keys.nozzles.0.max(1) as f32;
            Ok(Thruster { body: scene.body(&keys.body)?, force, steps: keys.timing.steps.into() })
        };
        list.iter().map(thruster).collect::<Result<_, _>>().map(Self)
    }

    fn spawn(&self, spawner: &mut Spawner<'_>) -> Result<(), Fault> {
        self.0.iter().for_each(|thruster| _ = spawner.spawn((thruster.clone(),)));
        Ok(())
    }

    fn before_step(&self, step: u64, _: &mut World, sim: &mut Simulation) -> Result<(), Fault> {
        for thruster in self.0.iter().filter(|thruster| step <= thruster.steps) {
            sim.entity(thruster.body).map_or(Ok(()), |body| sim.apply_force(body, thruster.force))?;
        }
        Ok(())
    }
}

fn keys() -> SceneKeys {
    SceneKeys::new().with::<Thrusters>().unwrap()
}

/// The thruster's keys start on line 9.
fn text(thruster: &str) -> String {
    let rocket = body("rocket", "ball", "mass = 2; position = [0, 50, 0]");
    format!("gravity = [0, 0, 0]\nwater = {{}}\n{rocket}[[thrusters]]\n{}", thruster.replace("; ", "\n"))
}

fn parse(thruster: &str) -> Result<Scene, Error> {
    keys().parse("s.toml", &text(thruster), &Overrides::new())
}

const GOOD: &str = "body = 'rocket'; type = 'lift'; newtons = 6; steps = 10; nozzles = 2";

#[test]
fn it_spawns_after_our_own_keys_and_acts_at_each_step() {
    let scene = parse(GOOD).unwrap();
    let expanded = keys().parse("s.json", &scene.to_expanded_json(20), &Overrides::new()).unwrap();
    for scene in [scene, expanded] {
        let mut playing = play(&scene, 20);
        let water = playing.world.query_mut::<(&StableId, &Water)>().into_iter().map(|(id, _)| id.0).next();
        let thruster = playing.world.query_mut::<(&StableId, &Thruster)>().into_iter().map(|(id, _)| id.0).next();
        assert_eq!((water, thruster), (Some(1), Some(2)));
        // 12 N on 2 kg for a sixth of a second.
        assert_near(playing.sim.state(playing.entity("rocket").unwrap()).unwrap().velocity.y, 1.0, 1e-5);
    }
}

#[test]
fn it_gets_the_errors_of_our_own_keys() {
    for (old, new, message) in [
        ("'rocket'", "'roket'", "s.toml:9:8: nothing has the name `roket`; did you mean `rocket`?"),
        ("'lift'", "'lfit'", "s.toml:10:8: unknown `type` `lfit`; did you mean `lift`? (known: lift, any)"),
        ("newtons", "newtns", "s.toml:11:1: unknown key `newtns` in `thrusters`; did you mean `newtons`?"),
        ("= 6", "= -6", "s.toml:11:11: `newtons` must be a number of zero or more, not -6"),
        ("steps", "stps", "s.toml:12:1: unknown key `stps` in `thrusters`; did you mean `steps`?"),
        ("steps = 10; ", "", "s.toml:8:1: `thrusters` needs the key `steps`"),
        ("= 2", "= 3", "s.toml:13:11: nozzles come in pairs"),
    ] {
        assert_eq!(parse(&GOOD.replace(old, new)).unwrap_err().to_string(), message);
    }
}

#[test]
fn only_its_own_registry_knows_it() {
    let scene = toml::from_str(&text(GOOD)).unwrap();
    validator(&keys())(&scene).unwrap();
    assert!(validator(&keys())(&toml::from_str(&text(&GOOD.replace("nozzles", "nozles"))).unwrap()).is_err());
    assert!(validator(&SceneKeys::new())(&scene).is_err());
    assert!(Scene::parse("s.toml", &text(GOOD)).unwrap_err().to_string().contains("unknown key `thrusters`"));
    assert_eq!(keys().with::<Thrusters>().unwrap_err().to_string(), "scenes have a key `thrusters` already");
}
