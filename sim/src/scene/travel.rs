//! The `followers`, `shots` and `trails` lists.

use std::collections::BTreeSet;

use sinew::paths::{self, Ease, Facing, Follower, Repeat, Shot, Timing, Trail};

use super::document::Value;
use super::field::{Field, Read, Table};
use super::names::Names;
use super::path::Paths;
use super::{BodySpec, Group, Kind, Target};
use crate::error::Fault;

const TIMING_KEYS: &[&str] = &["path", "speed", "seconds", "ease", "repeat"];
const REPEATS: &[(&str, Repeat)] = &[("once", Repeat::Once), ("loop", Repeat::Loop), ("ping_pong", Repeat::PingPong)];
const FACINGS: &[(&str, Facing)] = &[("fixed", Facing::Fixed), ("upright", Facing::Upright), ("along", Facing::Along)];

/// A member of the scene that a follower drives.
#[derive(Debug)]
pub(super) struct Traveller {
    pub offset: usize,
    pub target: Target,
    pub follower: Follower,
    /// The path whose edits it takes, by its place in the list.
    pub path: Option<usize>,
}

pub(super) fn at(offset: usize) -> impl Fn(paths::Error) -> Fault {
    move |error| Fault::new(offset, error)
}

fn ease(field: Field<'_>) -> Read<Ease> {
    if let Value::List(_) = field.value() {
        return Ease::speeds(&field.list_of_at_least(2, Field::non_negative)?).map_err(at(field.offset()));
    }
    let dash = Ease::dash();
    let named =
        [("linear", &Ease::Linear), ("in", &Ease::In), ("out", &Ease::Out), ("in_out", &Ease::InOut), ("dash", &dash)];
    field.choice(&named).cloned()
}

fn timing(table: Table<'_>) -> Read<Timing> {
    table.exclusive("speed", "seconds")?;
    let by_speed = table.optional("speed", Field::positive)?.map(Timing::speed);
    let by_seconds = table.optional("seconds", Field::positive)?.map(Timing::seconds);
    Ok((by_speed.or(by_seconds).unwrap_or_else(Timing::node_times))
        .ease(table.or("ease", Ease::Linear, ease)?)
        .repeat(table.or("repeat", Repeat::Once, |repeat| repeat.choice(REPEATS))?))
}

pub(super) fn follower(field: Field<'_>, paths: &Paths, names: &Names) -> Read<Traveller> {
    let table = field.table(&[TIMING_KEYS, &["target", "facing", "progress"]])?;
    let (target, (index, path)) = (names.target(table.required("target")?)?, paths.find(table.required("path")?)?);
    let usual_facing = if target.group == Group::Body { Facing::Fixed } else { Facing::Upright };
    let facing = table.or("facing", usual_facing, |facing| facing.choice(FACINGS))?;
    let progress = table.or("progress", 0.0, Field::real)?;
    let follower = Follower::new(path, timing(table)?).and_then(|follower| follower.facing(facing).at(progress.into()));
    Ok(Traveller { offset: table.offset(), target, follower: follower.map_err(at(table.offset()))?, path: Some(index) })
}

pub(super) fn check_targets(travellers: &[Traveller], bodies: &[BodySpec]) -> Read<()> {
    let mut seen = BTreeSet::new();
    for Traveller { offset, target: Target { name, group, index }, .. } in travellers {
        if *group == Group::Joint || (*group == Group::Body && bodies[*index].traits.kind != Kind::Kinematic) {
            let cause = format!("`{name}` cannot follow a path: only kinematic bodies, walkers and characters can");
            return Err(Fault::new(*offset, cause));
        }
        if !seen.insert(name) {
            return Err(Fault::new(*offset, format!("`{name}` already follows a path")));
        }
    }
    Ok(())
}

pub(super) fn shot(field: Field<'_>, paths: &Paths) -> Read<Shot> {
    let table = field.table(&[TIMING_KEYS, &["look_at", "field_of_view_degrees"]])?;
    let angle =
        |field: Field<'_>| field.real_where("from 1 to 179", |it| (1.0..=179.0).contains(&it)).map(f32::to_radians);
    let angles = table.or("field_of_view_degrees", vec![60_f32.to_radians()], |field| match field.value() {
        Value::List(_) => field.list_of_at_least(1, angle),
        _ => angle(field).map(|angle| vec![angle]),
    })?;
    let shot = Shot::new(paths.find(table.required("path")?)?.1, timing(table)?);
    let shot = shot.and_then(|shot| shot.field_of_view(&angles)).map_err(at(table.offset()))?;
    match table.get("look_at") {
        Some(name) if matches!(name.value(), Value::Text(_)) => Ok(shot.look_along(paths.find(name)?.1)),
        Some(point) => shot.look_at(point.vector()?).map_err(at(point.offset())),
        None => Ok(shot),
    }
}

pub(super) fn trail(field: Field<'_>, paths: &Paths) -> Read<Trail> {
    let table = field.table(&[TIMING_KEYS, &["count", "lag", "spread"]])?;
    let (count, lag) = (table.or("count", 100, Field::whole)?, table.or("lag", 1.0, Field::non_negative)?);
    let spread = table.or("spread", 0.0, Field::non_negative)?;
    let trail = Trail::new(paths.find(table.required("path")?)?.1, timing(table)?, count, lag);
    trail.and_then(|trail| trail.spread(spread)).map_err(at(table.offset()))
}
