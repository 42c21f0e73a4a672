//! Scene files: one schema in TOML and JSON. `docs/scenes.md` lists the keys.

mod action;
mod body;
mod built_in;
mod character;
mod collider;
mod document;
mod expand;
mod field;
mod files;
mod formation;
mod generated;
mod joint;
mod live;
mod lone_action;
mod motor;
mod names;
mod outfit;
mod overrides;
mod path;
mod ray;
mod role;
mod settings;
mod shape;
mod staging;
mod travel;
mod walker;
mod wardrobe;
mod water;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

pub(crate) use action::{Action, Change};
pub(crate) use body::{BodySpec, Kind, Traits};
pub use built_in::BuiltIn;
pub(crate) use character::CharacterSpec;
pub(crate) use collider::{Filter, Surface};
use document::Value;
use field::{Field, Read, Table};
pub use files::check_inputs_spared;
pub(crate) use joint::{JointKind, JointSpec};
use names::Names;
pub(crate) use names::{Group, Target};
use outfit::{ClothSpec, DetailSpec};
pub use overrides::Overrides;
pub(crate) use ray::RaySpec;
pub(crate) use shape::{Child, ShapeSpec};
use sinew::input::{MAX_SCENE_BYTES, read_stream};
use sinew::{Aabb, Settings, StateHasher};
use staging::Staging;
pub(crate) use walker::WalkerSpec;
use wardrobe::Wardrobe;

use crate::Error;
use crate::error::Fault;
use crate::generate::{Soak, Throw};

const VERSION: u32 = 1;
const KEYS: &[&str] = &[
    "version",
    "hz",
    "steps",
    "gravity",
    "sleep",
    "settings",
    "bounds",
    "bodies",
    "joints",
    "walkers",
    "characters",
    "crowds",
    "cloths",
    "detail",
    "rays",
    "actions",
    "stacks",
    "scatter",
    "soak",
    "live",
];

/// A checked scene, with its generators run and its files read.
///
/// ```
/// let text = "[[bodies]]\nshape = { type = 'sphere', radius = -1 }";
/// let error = sinew_sim::Scene::parse("ball.toml", text).unwrap_err();
/// assert_eq!(error.to_string(), "ball.toml:2:37: `radius` must be a number above zero, not -1");
/// ```
#[derive(Debug)]
pub struct Scene {
    name: String,
    text: String,
    overrides: Overrides,
    /// The absolute form of `name`, since a script may change its working folder after loading.
    location: PathBuf,
    /// What its snapshots carry. It is made once, since a script may take one at every step.
    pub(crate) label: OnceLock<Vec<u8>>,
    /// A hash of what the text says, whatever its layout and `steps`.
    pub(crate) fingerprint: u64,
    pub(crate) hz: f64,
    steps: u64,
    pub(crate) settings: Settings,
    pub(crate) bounds: Option<Aabb>,
    pub(crate) bodies: Vec<BodySpec>,
    pub(crate) joints: Vec<JointSpec>,
    pub(crate) walkers: Vec<WalkerSpec>,
    pub(crate) characters: Vec<CharacterSpec>,
    pub(crate) cloths: Vec<ClothSpec>,
    pub(crate) detail: Option<DetailSpec>,
    pub(crate) rays: Vec<RaySpec>,
    staging: Staging,
    /// In order of step.
    pub(crate) actions: Vec<Action>,
    pub(crate) soak: Option<Soak>,
    pub(crate) live: live::LiveSpec,
    /// The dynamic bodies, as indices.
    throwable: Vec<usize>,
    /// Pairs of bodies that a joint keeps from colliding, lower index first.
    joined: BTreeSet<(usize, usize)>,
}

impl Scene {
    /// Reads a scene file or, where there is no such file, the built-in scene of that name.
    pub fn load(source: impl AsRef<Path>) -> Result<Self, Error> {
        Self::load_with(source, &Overrides::new())
    }

    /// As [`load`](Self::load), with some values changed.
    pub fn load_with(source: impl AsRef<Path>, overrides: &Overrides) -> Result<Self, Error> {
        let path = source.as_ref();
        let is_bare_word = path.extension().is_none() && path.components().count() == 1;
        if is_bare_word && !path.is_file() {
            let built_in = BuiltIn::named(&path.to_string_lossy())?;
            return Self::parse_with(built_in.name, built_in.text, overrides);
        }
        let bytes = read_stream(path, MAX_SCENE_BYTES).map_err(Error::reading(path))?;
        Self::parse_with(path, &document::decode(&bytes, &path.to_string_lossy())?, overrides)
    }

    /// Reads a scene's text as if it were the file at `path`.
    pub fn parse(path: impl AsRef<Path>, text: &str) -> Result<Self, Error> {
        Self::parse_with(path, text, &Overrides::new())
    }

    /// As [`parse`](Self::parse), with some values changed.
    pub fn parse_with(path: impl AsRef<Path>, text: &str, overrides: &Overrides) -> Result<Self, Error> {
        let path = path.as_ref();
        let (name, text) = (path.to_string_lossy().into_owned(), text.trim_start_matches('\u{feff}'));
        let named_json = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
        let folder = path.parent().unwrap_or(Path::new(""));
        let root = document::parse(text, named_json).and_then(|mut root| overrides.apply(&mut root).map(|()| root));
        match root.and_then(|root| Self::read(Field::root(&root), folder)) {
            Ok(scene) => {
                let location = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
                Ok(Self { name, text: text.to_owned(), overrides: overrides.clone(), location, ..scene })
            }
            Err(fault) => Err(fault.locate(&name, text)),
        }
    }

    fn read(root: Field<'_>, folder: &Path) -> Read<Self> {
        // A later version's keys would be reported as misspellings.
        root.open_table()?.optional("version", read_version)?;
        let table = root.table(&[KEYS, staging::KEYS])?;
        let bodies = read_bodies(table, folder)?;
        let walkers = table.each("walkers", WalkerSpec::read)?;
        let mut wardrobe = Wardrobe::new(folder);
        let mut characters = table.each("characters", |character| CharacterSpec::read(character, &mut wardrobe))?;
        let crowds = table.each("crowds", |crowd| CharacterSpec::read_crowd(crowd, &mut wardrobe, &bodies))?;
        characters.extend(crowds.into_iter().flatten());

        let mut names = Names::default();
        names.declare(Group::Body, bodies.iter().map(|body| (&body.name, body.offset)))?;
        names.declare(Group::Walker, walkers.iter().map(|walker| (&walker.name, walker.offset)))?;
        names.declare(Group::Character, characters.iter().map(|character| (&character.name, character.offset)))?;
        let mut joints = table.each("joints", |joint| JointSpec::read(joint, &names, &bodies))?;
        names.declare(Group::Joint, joints.iter().map(|joint| (&joint.name, joint.offset)))?;
        let mut actions = table.each("actions", |action| Action::read(action, &names, &characters))?;
        action::schedule(&mut actions)?;
        for Action { step, target, change, .. } in &actions {
            if target.group == Group::Joint && matches!(change, Change::Remove(_)) {
                joints[target.index].removed_at = Some(*step);
            }
        }

        let apart = joints.iter().filter(|joint| !joint.collide);
        let joined = apart.filter_map(|joint| Some(ordered(joint.a.as_ref()?.index, joint.b.index))).collect();
        Ok(Self {
            name: String::new(),
            text: String::new(),
            overrides: Overrides::new(),
            location: PathBuf::new(),
            label: OnceLock::new(),
            fingerprint: fingerprint(table),
            hz: table.or("hz", 60.0, read_hz)?,
            steps: table.or("steps", 300, Field::whole)?.into(),
            settings: settings::read(table)?,
            bounds: table.optional("bounds", generated::region)?,
            soak: table.optional("soak", generated::soak)?,
            live: table.or("live", Default::default(), |live| live::LiveSpec::read(live, &names))?,
            throwable: (0..bodies.len()).filter(|&body| bodies[body].traits.kind == Kind::Dynamic).collect(),
            rays: table.each("rays", RaySpec::read)?,
            staging: Staging::read(table, &names, &bodies)?,
            cloths: table.each("cloths", |cloth| ClothSpec::read(cloth, &names))?,
            detail: table.optional("detail", DetailSpec::read)?,
            joined,
            bodies,
            joints,
            walkers,
            characters,
            actions,
        })
    }

    /// The file's path, or a built-in scene's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How many steps a run takes unless told otherwise.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// Whether it spawns nothing.
    pub fn is_empty(&self) -> bool {
        self.members().next().is_none() && self.staging.is_empty()
    }

    /// An error at the place in the text where something was described.
    pub(crate) fn error_at(&self, offset: usize, cause: impl std::fmt::Display) -> Error {
        Fault::new(offset, cause).locate(&self.name, &self.text)
    }

    pub(crate) fn steps_in(&self, seconds: f64) -> u64 {
        (seconds * self.hz).round() as u64
    }

    pub(crate) fn actions_before(&self, step: u64) -> &[Action] {
        let start = self.actions.partition_point(|action| action.step < step);
        &self.actions[start..self.actions.partition_point(|action| action.step <= step)]
    }

    /// The soak's throws before a step, each with its body's index in the scene.
    pub(crate) fn throws(&self, step: u64, last_step: u64) -> impl Iterator<Item = Throw> {
        let throws = self.soak.iter().flat_map(move |soak| soak.throws(step, last_step, self.hz, self.throwable.len()));
        throws.map(|throw| Throw { body: self.throwable[throw.body], ..throw })
    }

    pub(crate) fn teleported_bodies(&self, step: u64, last_step: u64) -> impl Iterator<Item = usize> {
        let teleports = self.actions_before(step).iter().filter(|action| matches!(action.change, Change::Position(_)));
        let bodies = teleports.filter(|action| action.target.group == Group::Body).map(|action| action.target.index);
        bodies.chain(self.throws(step, last_step).map(|throw| throw.body))
    }

    /// For each body, whether it is static and no action does more than remove it.
    pub(crate) fn bodies_that_stay(&self) -> Vec<bool> {
        let mut stays: Vec<bool> = self.bodies.iter().map(|body| body.traits.kind == Kind::Static).collect();
        for Action { target, change, .. } in &self.actions {
            if target.group == Group::Body && !matches!(change, Change::Remove(_)) {
                stays[target.index] = false;
            }
        }
        stays
    }

    /// Whether a joint keeps two bodies from colliding.
    pub(crate) fn are_joined(&self, first: usize, second: usize) -> bool {
        self.joined.contains(&ordered(first, second))
    }
}

fn ordered(first: usize, second: usize) -> (usize, usize) {
    (first.min(second), first.max(second))
}

fn fingerprint(table: Table<'_>) -> u64 {
    let mut fields: Vec<_> = table.fields().filter(|(key, _)| !["steps", "version"].contains(key)).collect();
    fields.sort_by_key(|&(key, _)| key);
    let mut hasher = StateHasher::new();
    fields.iter().for_each(|(key, field)| field.value().hash_into(hasher.add_slice(key.as_bytes())));
    hasher.finish()
}

fn read_version(field: Field<'_>) -> Read<()> {
    match field.whole() {
        Ok(VERSION) => Ok(()),
        _ => Err(field.must_be(&format!("{VERSION}, the only one that this release reads"))),
    }
}

fn read_hz(field: Field<'_>) -> Read<f64> {
    match *field.value() {
        Value::Number(hz) if (0.1..=1e6).contains(&hz) => Ok(hz),
        _ => Err(field.must_be("a number from 0.1 to 1000000")),
    }
}

/// The listed bodies, then the stacked ones, then the scattered ones.
fn read_bodies(table: Table<'_>, folder: &Path) -> Read<Vec<BodySpec>> {
    let mut bodies = table.each("bodies", |body| BodySpec::read(body, folder))?;
    bodies.extend(table.each("stacks", generated::stack)?.into_iter().flatten());
    table.each("scatter", |scatter| generated::scatter(scatter, &bodies).map(|more| bodies.extend(more)))?;
    Ok(bodies)
}
