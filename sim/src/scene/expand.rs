//! A scene with its generators run and its files read, for programs that know only the core schema.

use std::collections::BTreeMap;

use serde::Serialize;
use sinew::Aabb;
use sinew::glam::Vec3;

use super::cloth::ClothKeys;
use super::detail::DetailSpec;
use super::settings::SettingsKeys;
use super::{Action, Change, CharacterSpec, Group, JointSpec, RaySpec, Scene, Target, VERSION, WalkerSpec};
use crate::body::BodySpec;
use crate::generate::Soak;
use crate::reader::{NonNegative, Placed, Point, Vector};

#[derive(Serialize)]
struct Expanded<'a> {
    version: u32,
    hz: f64,
    steps: u64,
    gravity: Vec3,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    gravity_fields: &'a [super::gravity::FieldKeys],
    sleep: bool,
    settings: &'a SettingsKeys,
    bounds: Option<Aabb>,
    soak: Option<Soak>,
    bodies: Vec<BodySpec>,
    joints: &'a [JointSpec],
    walkers: &'a [Placed<WalkerSpec>],
    characters: &'a [CharacterSpec],
    cloths: &'a [Placed<ClothKeys>],
    soft_bodies: Option<&'a serde_json::Value>,
    detail: Option<&'a DetailSpec>,
    rays: &'a [RaySpec],
    actions: Vec<Action>,
    #[serde(flatten)]
    registered: BTreeMap<&'a str, &'a serde_json::Value>,
}

impl Scene {
    /// The same scene as JSON for a run of `steps`, with every body listed and named and every throw an action.
    pub fn to_expanded_json(&self, steps: u64) -> String {
        let mut bodies = self.bodies.clone();
        for (index, body) in bodies.iter_mut().enumerate() {
            body.name.get_or_insert_with(|| format!("#{index}"));
        }
        let mut actions = self.actions.clone();
        for step in self.soak.iter().flat_map(|_| 1..=steps) {
            for throw in self.throws(step, steps) {
                let name = bodies[throw.body].name.clone().unwrap_or_default();
                let target = Target { name, group: Group::Body, index: throw.body };
                let changes =
                    [Change::Position(Point(throw.position.into())), Change::Velocity(Vector(throw.velocity))];
                actions.extend(changes.map(|change| Action { offset: 0, step, target: target.clone(), change }));
            }
        }
        actions.sort_by_key(|action| action.step);
        let expanded = Expanded {
            version: VERSION,
            hz: self.hz,
            steps,
            gravity: self.settings.gravity,
            gravity_fields: &self.field_keys,
            sleep: self.settings.sleep,
            settings: &self.settings_keys,
            bounds: self.bounds,
            soak: self.soak.clone().map(|soak| Soak { throws_per_second: NonNegative(0.0), ..soak }),
            bodies,
            joints: &self.joints,
            walkers: &self.walkers,
            characters: &self.characters,
            cloths: &self.cloth_keys,
            soft_bodies: self.soft_source.as_ref(),
            detail: self.detail.as_ref(),
            rays: &self.rays,
            registered: self.keys.iter().map(|key| (key.name, &key.source)).collect(),
            actions,
        };
        let mut json = serde_json::to_value(expanded).expect("a scene is plain data with text for keys");
        drop_nulls(&mut json);
        json.to_string()
    }
}

fn drop_nulls(json: &mut serde_json::Value) {
    match json {
        serde_json::Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        serde_json::Value::Object(members) => {
            members.retain(|_, member| !member.is_null());
            members.values_mut().for_each(drop_nulls);
        }
        _ => {}
    }
}
