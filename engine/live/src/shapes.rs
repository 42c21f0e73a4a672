//! The names of blend shapes.

/// Each of VRM 0's presets, which VMC senders use, with VRM 1's name and the usual names of morph targets.
const PRESETS: [&[&str]; 16] = [
    &["A", "aa", "ah"],
    &["I", "ih"],
    &["U", "ou"],
    &["E", "ee"],
    &["O", "oh"],
    &["Joy", "happy"],
    &["Angry"],
    &["Sorrow", "sad"],
    &["Fun", "relaxed"],
    &["Blink"],
    &["Blink_L", "blinkLeft"],
    &["Blink_R", "blinkRight"],
    &["LookUp"],
    &["LookDown"],
    &["LookLeft"],
    &["LookRight"],
];

/// What VMC calls a curve. A morph target's is named `node/target`.
pub(crate) fn vmc_name(curve: &str) -> &str {
    let target = curve.rsplit('/').next().unwrap_or(curve);
    let preset = PRESETS.iter().find(|names| names.iter().any(|name| name.eq_ignore_ascii_case(target)));
    preset.map_or(target, |names| names[0])
}
