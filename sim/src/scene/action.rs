//! The `actions` list.

use std::collections::BTreeMap;

use serde::Serialize;
use sinew::Mode;
use sinew::glam::{Quat, Vec3};

use super::body::{KINDS, Kind};
use super::character::{CharacterSpec, Parameters, exactly, read_parameters};
use super::field::{Field, Read};
use super::motor::MotorSpec;
use super::names::{Group, Names, Target};
use super::outfit::MODES;
use super::role::{Role, clip_index, joint_index};
use crate::error::Fault;

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Action {
    #[serde(skip)]
    pub offset: usize,
    /// It is applied before this step.
    pub step: u64,
    pub target: Target,
    #[serde(flatten)]
    pub change: Change,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Change {
    Remove(bool),
    Impulse(Vec3),
    Velocity(Vec3),
    AngularVelocity(Vec3),
    Position(Vec3),
    Rotation(Quat),
    AngularImpulse(Vec3),
    ImpulseAt { impulse: Vec3, point: Vec3 },
    Force(Vec3),
    Torque(Vec3),
    MoveTo(Vec3),
    Enabled(bool),
    Kind(Kind),
    Mass(f32),
    Explode { radius: f32, impulse: f32 },
    Jump(f32),
    Crouch(bool),
    Motor(MotorSpec),
    Parameters(Parameters),
    Speed(f32),
    TurnRate(f32),
    PlayOnce(usize),
    Limp(bool),
    Mode { bone: Option<String>, mode: Mode, weight: f32 },
    Strike { bone: String, impulse: Vec3 },
    Warp(Vec3),
    Reach { hand: &'static str, point: Option<Vec3> },
}

/// Reads a value, given the target's role if it is a character.
type Reader = fn(Field<'_>, Option<&Role>) -> Read<Change>;

const IS_CHARACTER: &str = "the key applies only to characters";
/// What a character can do only if it has a walker.
const WALKING_KEYS: &[&str] = &["impulse", "velocity", "jump", "crouch"];
/// What it can do only if it has a ragdoll.
const RAGDOLL_KEYS: &[&str] = &["limp", "mode", "strike"];

/// Each key, what it can be done to, and how it is read.
const CHANGES: &[(&str, &[Group], Reader)] = {
    use Group::{Body, Character, Joint, Walker};
    &[
        ("remove", &[Body, Walker, Character, Joint], |field, _| match field.flag()? {
            true => Ok(Change::Remove(true)),
            false => Err(field.must_be("true")),
        }),
        ("impulse", &[Body, Walker, Character], |field, _| field.vector().map(Change::Impulse)),
        ("velocity", &[Body, Walker, Character], |field, _| field.vector().map(Change::Velocity)),
        ("angular_velocity", &[Body], |field, _| field.vector().map(Change::AngularVelocity)),
        ("position", &[Body, Walker, Character], |field, _| field.vector().map(Change::Position)),
        ("rotation", &[Body, Character], |field, _| field.rotation().map(Change::Rotation)),
        ("angular_impulse", &[Body], |field, _| field.vector().map(Change::AngularImpulse)),
        ("impulse_at", &[Body], |field, _| {
            let table = field.table(&[&["impulse", "point"]])?;
            Ok(Change::ImpulseAt {
                impulse: table.required("impulse")?.vector()?,
                point: table.required("point")?.vector()?,
            })
        }),
        ("force", &[Body], |field, _| field.vector().map(Change::Force)),
        ("torque", &[Body], |field, _| field.vector().map(Change::Torque)),
        ("move_to", &[Body], |field, _| field.vector().map(Change::MoveTo)),
        ("enabled", &[Body], |field, _| field.flag().map(Change::Enabled)),
        ("kind", &[Body], |field, _| field.choice(KINDS).map(Change::Kind)),
        ("mass", &[Body], |field, _| field.positive().map(Change::Mass)),
        ("explode", &[Body], |field, _| {
            let table = field.table(&[&["radius", "impulse"]])?;
            Ok(Change::Explode {
                radius: table.required("radius")?.positive()?,
                impulse: table.required("impulse")?.real()?,
            })
        }),
        ("jump", &[Walker, Character], |field, _| field.non_negative().map(Change::Jump)),
        ("crouch", &[Walker, Character], |field, _| field.flag().map(Change::Crouch)),
        ("motor", &[Joint], |field, _| MotorSpec::read(field).map(Change::Motor)),
        ("parameters", &[Character], |field, role| {
            read_parameters(field, &role.expect(IS_CHARACTER).playing, &mut exactly).map(Change::Parameters)
        }),
        ("speed", &[Character], |field, _| field.non_negative().map(Change::Speed)),
        ("turn_rate", &[Character], |field, _| field.real().map(Change::TurnRate)),
        ("play_once", &[Character], |field, role| {
            clip_index(field, &role.expect(IS_CHARACTER).model).map(Change::PlayOnce)
        }),
        ("limp", &[Character], |field, _| field.flag().map(Change::Limp)),
        ("mode", &[Character], |field, role| {
            if field.open_table().is_err() {
                return Ok(Change::Mode { bone: None, mode: field.choice(MODES)?, weight: 1.0 });
            }
            let table = field.table(&[&["bone", "mode", "weight"]])?;
            let (mode, weight) = (table.required("mode")?.choice(MODES)?, table.or("weight", 1.0, Field::share)?);
            Ok(Change::Mode { bone: table.optional("bone", |bone| bone_name(bone, role))?, mode, weight })
        }),
        ("strike", &[Character], |field, role| {
            let table = field.table(&[&["bone", "impulse"]])?;
            Ok(Change::Strike {
                bone: bone_name(table.required("bone")?, role)?,
                impulse: table.required("impulse")?.vector()?,
            })
        }),
        ("warp", &[Character], |field, _| field.vector().map(Change::Warp)),
        ("reach", &[Character], |field, _| {
            let table = field.table(&[&["hand", "point"]])?;
            let hand = table.required("hand")?.choice(&[("left", "left"), ("right", "right")])?;
            Ok(Change::Reach { hand, point: table.optional("point", Field::vector)? })
        }),
    ]
};

fn bone_name(field: Field<'_>, role: Option<&Role>) -> Read<String> {
    joint_index(field, &role.expect(IS_CHARACTER).model).and(field.text())
}

impl Action {
    pub(super) fn read(field: Field<'_>, names: &Names, characters: &[CharacterSpec]) -> Read<Self> {
        let keys: Vec<&str> = CHANGES.iter().map(|&(key, ..)| key).collect();
        let table = field.table(&[&["step", "target"], &keys])?;
        let step = table.required("step")?.whole_between(1, u32::MAX)?.into();
        let target = names.target(table.required("target")?)?;

        let mut given = CHANGES.iter().filter_map(|change| Some((change, table.get(change.0)?)));
        let Some((&(key, groups, read), value)) = given.next() else {
            return Err(Fault::new(table.offset(), format!("an action needs one of: {}", keys.join(", "))));
        };
        if let Some((&(other, ..), value)) = given.next() {
            return Err(Fault::new(value.offset(), format!("give `{key}` and `{other}` in separate actions")));
        }
        if !groups.contains(&target.group) {
            let cause = format!("`{key}` does not apply to `{}`, which is a {}", target.name, target.group.noun());
            return Err(Fault::new(value.offset(), cause));
        }
        let role = (target.group == Group::Character).then(|| &*characters[target.index].role);
        let has_ragdoll = role.is_some_and(|role| role.outfit.ragdoll.is_some());
        if !has_ragdoll && RAGDOLL_KEYS.contains(&key) {
            return Err(Fault::new(value.offset(), format!("`{key}` needs `{}` to have a `ragdoll`", target.name)));
        }
        if role.is_some_and(|role| !role.walker) && WALKING_KEYS.contains(&key) && !(has_ragdoll && key == "impulse") {
            return Err(Fault::new(value.offset(), format!("`{key}` needs `{}` to have `walker = true`", target.name)));
        }
        Ok(Self { offset: table.offset(), step, target, change: read(value, role)? })
    }
}

/// Puts actions in the order in which they happen, and refuses any whose target is gone by then.
pub(super) fn schedule(actions: &mut [Action]) -> Read<()> {
    actions.sort_by_key(|action| action.step);
    let mut removed = BTreeMap::new();
    for Action { offset, step, target, change } in &*actions {
        if let Some(removal) = removed.get(&target.name) {
            return Err(Fault::new(*offset, format!("`{}` is removed before step {removal}", target.name)));
        }
        if matches!(change, Change::Remove(_)) {
            removed.insert(&target.name, step);
        }
    }
    Ok(())
}
