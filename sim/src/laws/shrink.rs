//! Makes a scene that breaks a law smaller and plainer, for as long as it still does.

use std::ops::Range;

use serde_json::{Value, json};

use super::Verdict;
use super::editable::EditableScene;

/// The most scenes that are run to shrink one.
const MAX_TRIES: usize = 300;
const PLAIN_HZ: u64 = 60;
/// Significant digits of a rounded number.
const PLAIN_DIGITS: usize = 2;
/// The keys by which other things name a body.
const BODY_REFERENCES: [&str; 3] = ["a", "b", "target"];
/// Keys that fall back on their defaults, where that cannot take a scene out of its law.
const OPTIONAL_KEYS: &[(&str, &[&str])] = &[
    ("bodies", &["restitution", "friction", "rolling_resistance", "lock_rotation", "lock_translation", "mass"]),
    ("bodies", &["angular_velocity", "velocity", "rotation"]),
    ("joints", &["motor", "rotation_motor", "limits", "cone", "axes", "collide"]),
];
const ROUNDED_KEYS: [&str; 7] =
    ["mass", "friction", "restitution", "velocity", "angular_velocity", "shape", "position"];

/// What may be taken from a family's scenes without taking them out of their law. No judge can tell whether a
/// structure is still stable, or a run still short of chaos.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Parts {
    /// Any body, joint or key.
    Any,
    /// The bodies that were listed last.
    Last,
    None,
}

struct Search<J> {
    editable: EditableScene,
    verdict: Verdict,
    tries: usize,
    judge: J,
}

/// `judge` gives `None` for a scene that is not valid, or that the law does not cover.
pub(super) fn shrink(
    editable: EditableScene,
    verdict: Verdict,
    parts: Parts,
    judge: impl Fn(&EditableScene) -> Option<Verdict>,
) -> (EditableScene, Verdict) {
    let mut search = Search { editable, verdict, tries: 0, judge };
    while !search.verdict.is_kept() {
        let before = search.editable.clone();
        search.drop_things(parts);
        search.attempt(set_plain_rate);
        let step = search.verdict.step;
        search.attempt(|editable| editable.set("steps", step));
        match parts {
            Parts::Any => search.simplify_values(),
            Parts::Last | Parts::None => search.drop_key("bodies", 0..usize::MAX, "restitution"),
        }
        if search.editable == before {
            break;
        }
    }
    (search.editable, search.verdict)
}

impl<J: Fn(&EditableScene) -> Option<Verdict>> Search<J> {
    /// Keeps an edit if the scene still fails in the same way.
    fn attempt(&mut self, edit: impl FnOnce(&mut EditableScene)) -> bool {
        let mut editable = self.editable.clone();
        edit(&mut editable);
        if editable == self.editable || self.tries == MAX_TRIES {
            return false;
        }
        self.tries += 1;
        let fails_alike = |verdict: &Verdict| !verdict.is_kept() && verdict.is_finite() == self.verdict.is_finite();
        let Some(verdict) = (self.judge)(&editable).filter(fails_alike) else { return false };
        (self.editable, self.verdict) = (editable, verdict);
        true
    }

    /// Tries long runs of each list first, and single items last.
    fn drop_things(&mut self, parts: Parts) {
        let lists: &[&str] = match parts {
            Parts::Any => &["bodies", "joints", "actions"],
            Parts::Last => &["bodies"],
            Parts::None => &[],
        };
        for list in lists {
            let mut run = self.editable.list(list).len().next_power_of_two();
            while run > 0 {
                let mut end = self.editable.list(list).len();
                while end >= run {
                    if !self.attempt(|editable| remove(editable, list, end - run..end)) && parts == Parts::Last {
                        break;
                    }
                    end -= run;
                }
                run /= 2;
            }
        }
    }

    fn drop_key(&mut self, list: &str, items: Range<usize>, key: &str) {
        if !self.editable.list(list).is_empty() {
            self.attempt(|editable| {
                let chosen = editable.list_mut(list).iter_mut().take(items.end).skip(items.start);
                // A heightfield has no behind, so it must go on facing what it stops.
                let chosen = chosen.filter(|item| key != "rotation" || item["shape"]["type"] != "heightfield");
                chosen.filter_map(Value::as_object_mut).for_each(|table| _ = table.remove(key));
            });
        }
    }

    fn simplify_values(&mut self) {
        for &(list, keys) in OPTIONAL_KEYS {
            for key in keys {
                self.drop_key(list, 0..usize::MAX, key);
                (0..self.editable.list(list).len()).for_each(|item| self.drop_key(list, item..item + 1, key));
            }
        }
        for body in 0..self.editable.list("bodies").len() {
            let children =
                self.editable.list("bodies")[body]["shape"]["children"].as_array().cloned().unwrap_or_default();
            let mut alone = children.iter().map(|child| child["shape"].clone());
            alone.any(|shape| self.attempt(|editable| editable.list_mut("bodies")[body]["shape"] = shape));
            for key in ROUNDED_KEYS {
                self.attempt(|editable| editable.list_mut("bodies")[body].get_mut(key).into_iter().for_each(round));
            }
        }
    }
}

/// Removes items, and whatever names a body among them.
fn remove(editable: &mut EditableScene, list: &str, items: Range<usize>) {
    let names: Vec<Value> = editable.list_mut(list).drain(items).filter_map(|item| item.get("name").cloned()).collect();
    for others in editable.0.values_mut().filter_map(Value::as_array_mut) {
        others.retain(|other| !BODY_REFERENCES.iter().any(|key| names.contains(&other[key])));
    }
}

/// Everything happens at the same times as before.
fn set_plain_rate(editable: &mut EditableScene) {
    let hz = editable.0.get("hz").and_then(Value::as_u64).unwrap_or(PLAIN_HZ);
    let rescale = |steps: &mut Value| *steps = json!((steps.as_u64().unwrap_or(1) * PLAIN_HZ).div_ceil(hz));
    editable.0.get_mut("steps").into_iter().for_each(rescale);
    let actions = editable.0.get_mut("actions").and_then(Value::as_array_mut);
    actions.into_iter().flatten().for_each(|action| rescale(&mut action["step"]));
    editable.set("hz", PLAIN_HZ);
}

fn round(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(round),
        Value::Object(members) => members.values_mut().for_each(round),
        Value::Number(number) if number.is_f64() => {
            let digits = format!("{:.*e}", PLAIN_DIGITS - 1, number.as_f64().unwrap_or_default());
            *value = json!(digits.parse::<f64>().unwrap_or_default());
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Nine balls in a chain, in which it is a fault that `b3` is joined to a bouncy `b4`.
    fn shrunk(parts: Parts) -> EditableScene {
        let shape = json!({ "type": "sphere", "radius": 0.12345 });
        let body = |n| json!({ "name": format!("b{n}"), "shape": shape, "restitution": 0.5, "velocity": [1, 2, 3] });
        let joint = |n: u32| json!({ "type": "ball", "a": format!("b{}", n - 1), "b": format!("b{n}") });
        let mut editable = EditableScene::default();
        editable.set("hz", 240);
        editable.set("steps", 720);
        editable.list_mut("bodies").extend((0..9).map(body));
        editable.list_mut("joints").extend((1..9).map(joint));
        let judge = |editable: &EditableScene| {
            let scene = editable.scene("chain.toml").expect("no joint outlives its bodies");
            let is_bouncy =
                editable.list("bodies").iter().any(|body| body["name"] == "b4" && body["restitution"] == 0.5);
            let step = scene.steps_in(0.5);
            let fails = is_bouncy && editable.list("joints").contains(&joint(4)) && scene.steps() >= step;
            Some(Verdict::new("faults", f64::from(u8::from(fails)), 0.0, step as usize))
        };
        shrink(editable.clone(), judge(&editable).unwrap(), parts, judge).0
    }

    #[test]
    fn only_what_the_fault_needs_is_left() {
        let shape = json!({ "type": "sphere", "radius": 0.12 });
        let least = json!({
            "hz": 60,
            "steps": 30,
            "bodies": [{ "name": "b3", "shape": shape }, { "name": "b4", "shape": shape, "restitution": 0.5 }],
            "joints": [{ "type": "ball", "a": "b3", "b": "b4" }],
        });
        assert_eq!(Value::Object(shrunk(Parts::Any).0), least);
    }

    #[test]
    fn a_structure_keeps_what_it_stands_on() {
        assert_eq!([Parts::Last, Parts::None].map(|parts| shrunk(parts).list("bodies").len()), [5, 9]);
    }
}
