use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Debug;
use std::net::IpAddr;

use serde::de::{DeserializeOwned, IgnoredAny};

use super::*;
use crate::Random;

fn bytes_of(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    write(value, &mut bytes).unwrap();
    bytes
}

fn comes_back<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: T) {
    assert_eq!(read::<T>(&bytes_of(&value)).unwrap(), value);
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
enum Plain {
    Unit,
    Newtype(Option<()>),
    Tuple(i8, char),
    Named { text: String },
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind")]
enum Internal {
    Idle,
    Fetch { count: u32, from: IpAddr, maybe: Option<Option<u8>>, by_number: BTreeMap<i32, Plain> },
    Counts(HashMap<String, u32>),
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", content = "data")]
enum Adjacent {
    Pair(u8, f32),
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Untagged {
    Number(u64),
    Text(String),
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Flat {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    list: Vec<Untagged>,
    #[serde(flatten)]
    rest: HashMap<String, i64>,
}

fn variants() -> [Plain; 5] {
    let named = Plain::Named { text: "naïve".into() };
    [Plain::Unit, Plain::Newtype(Some(())), Plain::Newtype(None), Plain::Tuple(-128, '🦀'), named]
}

fn quest() -> Internal {
    let by_number = (-2..).zip(variants()).collect();
    Internal::Fetch { count: 300, from: [127, 0, 0, 1].into(), maybe: Some(None), by_number }
}

#[test]
fn all_of_the_data_model_comes_back() {
    comes_back((u128::MAX, i128::MIN, i128::MAX, u64::MAX, i64::MIN, -1, 0, 223, 224, 16_384));
    comes_back((f32::MIN_POSITIVE, f64::INFINITY, true, (), [Some(None), None, Some(Some(0))]));
    comes_back((variants(), Internal::Idle, quest(), Adjacent::Pair(1, 0.1)));
    comes_back(Flat { list: Vec::new(), rest: [("gold".into(), -5)].into() });
    comes_back(Flat { list: vec![Untagged::Text("7".into()), Untagged::Number(7)], rest: HashMap::new() });
    comes_back(HashMap::from([((1, 2), HashSet::from([3, 4]))]));
    let odd = f32::from_bits(0x7fc0_1234);
    assert_eq!(read::<f32>(&bytes_of(&odd)).unwrap().to_bits(), odd.to_bits());
}

#[test]
fn fields_and_variants_go_by_name() {
    #[derive(Serialize)]
    struct Before {
        health: u8,
        dropped: Plain,
        gold: u8,
        stance: Plain,
    }
    #[derive(Debug, PartialEq, Deserialize)]
    enum Stance {
        Added,
        Unit,
    }
    #[derive(Debug, PartialEq, Deserialize)]
    struct After {
        stance: Stance,
        gold: Option<u64>,
        #[serde(default)]
        mana: u8,
        health: f32,
    }
    let bytes = bytes_of(&Before { health: 90, dropped: Plain::Tuple(1, 'x'), gold: 7, stance: Plain::Unit });
    assert_eq!(read(&bytes), Ok(After { stance: Stance::Unit, gold: Some(7), mana: 0, health: 90.0 }));
    assert!(read::<(u8, u8)>(&bytes_of(&(1, 2, 3))).is_err());
}

#[test]
fn equal_maps_and_sets_have_one_canonical_form_and_lists_keep_their_order() {
    fn canonical(value: impl Serialize) -> Vec<u8> {
        let mut bytes = Vec::new();
        write_canonical(&value, &mut bytes).unwrap();
        bytes
    }
    let value = |last: u32| {
        let named = || (0..20).map(|key| (key.to_string(), key));
        let flat = Flat { list: Vec::new(), rest: named().map(|(name, key)| (name, key.into())).collect() };
        let sets: HashMap<u32, HashSet<u32>> = (0..20).map(|key| (key, (key..last).collect())).collect();
        (flat, Internal::Counts(named().collect()), sets)
    };
    assert_eq!(canonical(value(30)), canonical(value(30)));
    assert_ne!(canonical(value(30)), canonical(value(31)));
    let sets = [HashSet::from([1]), HashSet::from([2])];
    assert_ne!(canonical(vec![&sets[0], &sets[1]]), canonical(vec![&sets[1], &sets[0]]));
}

#[test]
fn damaged_and_deep_values_are_errors() {
    let (whole, mut random) = (bytes_of(&quest()), Random::new(1));
    assert!((0..whole.len()).all(|length| read::<Internal>(&whole[..length]).is_err()));
    let is_refused = |_: &usize| {
        let mut bytes = whole.clone();
        bytes[random.below(whole.len())] = random.below(256) as u8;
        read::<Internal>(&bytes).is_err()
    };
    assert!((0..2000).filter(is_refused).count() > 1000);
    assert_eq!(read::<IgnoredAny>(&[tag::LIST; 100_000]).unwrap_err(), Error::too_deep());

    #[derive(Serialize)]
    struct Chain(Option<Box<Chain>>);
    let chain = |links| (0..links).fold(Chain(None), |rest, _| Chain(Some(Box::new(rest))));
    assert!(read::<IgnoredAny>(&bytes_of(&chain(MAX_DEPTH))).is_ok());
    assert_eq!(write(&chain(MAX_DEPTH + 1), &mut Vec::new()), Err(Error::too_deep()));
}
