//! What a joint's name suggests. It only ever tips a choice that the geometry leaves open.

use crate::{Finger, Side};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Hips,
    Neck,
    Head,
    Collar,
    Arm,
    Hand,
    Finger(Option<Finger>),
    Leg,
    Foot,
    Toe,
    /// A marker at the tip of a chain.
    End,
    /// A control, a twist bone, hair, clothing or the like.
    Helper,
}

/// The first kind that has one of a name's words counts, so `LeftHandIndex1` is a finger and `foot_ik` a helper.
const WORDS: [(Kind, &str); 17] = [
    (Kind::End, "end nub tip top site"),
    (Kind::Helper, "ik fk pole target twist roll control ctrl mch tweak slot handslot socket weapon prop"),
    (Kind::Helper, "hair skirt tail wing cape cloak coat breast bust sec"),
    (Kind::Toe, "toe toes ball"),
    (Kind::Finger(Some(Finger::Thumb)), "thumb"),
    (Kind::Finger(Some(Finger::Index)), "index"),
    (Kind::Finger(Some(Finger::Middle)), "middle mid"),
    (Kind::Finger(Some(Finger::Ring)), "ring"),
    (Kind::Finger(Some(Finger::Little)), "little pinky"),
    (Kind::Hand, "hand wrist"),
    (Kind::Foot, "foot ankle"),
    (Kind::Collar, "clavicle collar"),
    (Kind::Arm, "arm upperarm lowerarm forearm elbow shldr humerus radius"),
    (Kind::Leg, "leg upleg upperleg lowerleg thigh shin calf knee femur tibia"),
    (Kind::Head, "head"),
    (Kind::Neck, "neck"),
    (Kind::Hips, "hips hip pelvis"),
];

#[derive(Debug, Clone, Copy)]
pub(super) struct Hint {
    pub kind: Option<Kind>,
    pub side: Option<Side>,
}

impl Hint {
    pub fn of(name: &str) -> Self {
        let words = words(name.rsplit([':', '|']).next().unwrap_or(name));
        let has = |known: &str| known.split(' ').any(|known| words.iter().any(|word| word == known));
        let kind = WORDS.iter().find(|(_, known)| has(known)).map(|&(kind, _)| kind);
        let kind = match kind {
            None | Some(Kind::Hand) if has("finger fingers") => Some(Kind::Finger(None)),
            kind => kind,
        };
        let side = [(Side::Left, "l left"), (Side::Right, "r right")].into_iter().find(|(_, known)| has(known));
        Self { kind, side: side.map(|(side, _)| side) }
    }
}

pub(super) fn is_forearm(name: &str) -> bool {
    let letters = words(name).concat();
    ["forearm", "lowerarm", "elbow"].iter().any(|word| letters.contains(word))
}

/// A name's runs of letters in lower case, with `LHipJoint` and `lThigh` split at their capitals.
fn words(name: &str) -> Vec<String> {
    let mut words = Vec::new();
    for run in name.as_bytes().split(|letter| !letter.is_ascii_alphabetic()) {
        for (index, letter) in run.iter().enumerate() {
            let borders_small = |other: usize| run.get(other).is_some_and(u8::is_ascii_lowercase);
            if index == 0 || letter.is_ascii_uppercase() && (borders_small(index - 1) || borders_small(index + 1)) {
                words.push(String::new());
            }
            words.last_mut().into_iter().for_each(|word| word.push(char::from(letter.to_ascii_lowercase())));
        }
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_read_in_every_common_style() {
        for (name, kind, side) in [
            ("mixamorig:LeftHandIndex1", Kind::Finger(Some(Finger::Index)), Some(Side::Left)),
            ("J_Bip_R_UpperLeg", Kind::Leg, Some(Side::Right)),
            ("DEF-upper_arm.L.001", Kind::Arm, Some(Side::Left)),
            ("rShldrBend", Kind::Arm, Some(Side::Right)),
            ("Bip01 L Calf", Kind::Leg, Some(Side::Left)),
            ("heelIK.r", Kind::Helper, Some(Side::Right)),
            ("HeadTop_End", Kind::End, None),
        ] {
            let hint = Hint::of(name);
            assert_eq!((hint.kind, hint.side), (Some(kind), side), "{name}");
        }
    }
}
