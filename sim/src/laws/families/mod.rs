//! The kinds of random scene. A new kind is one function, and one row of [`FAMILIES`].

mod barriers;
mod builder;
mod conflicts;
mod impacts;
mod joints;
mod linkages;
mod loose;
mod mirrored;
mod people;
mod shapes;
mod soft;
mod structures;
mod vehicles;

use builder::SceneBuilder;

use super::Law::{self, Anywhere, *};
use super::editable::EditableScene;
use super::shrink::Parts;

#[derive(Debug)]
pub(super) struct Family {
    pub name: &'static str,
    build: fn(&mut SceneBuilder),
    /// The laws that a perfect engine keeps in all of its scenes.
    laws: &'static [Law],
    pub parts: Parts,
}

const CONSERVED: &[Law] = &[Energy, LinearMomentum, AngularMomentum];
/// For scenes that end before chaos can set in.
const REGULAR: &[Law] = &[Translation, Rotation, Anywhere, Deck, Sleep];
const STABLE: &[Law] = &[Balance, Translation, Rotation, Anywhere, Deck, Sleep];

const fn family(name: &'static str, build: fn(&mut SceneBuilder), laws: &'static [Law], parts: Parts) -> Family {
    Family { name, build, laws, parts }
}

const FAMILIES: &[Family] = &[
    family("tumble", loose::tumble, &[Energy, AngularMomentum], Parts::Any),
    family("cluster", loose::cluster, CONSERVED, Parts::Any),
    family("bounce", loose::bounce, &[Energy], Parts::Any),
    family("heap", loose::heap, &[Energy, Solidity], Parts::Any),
    family("jumble", loose::jumble, &[Finite], Parts::Any),
    family("chain", linkages::chain, CONSERVED, Parts::Any),
    family("tree", linkages::tree, CONSERVED, Parts::Any),
    family("hub", linkages::hub, CONSERVED, Parts::Any),
    family("loop", linkages::ring, CONSERVED, Parts::Any),
    family("top", linkages::top, &[Energy], Parts::Any),
    family("tangle", linkages::tangle, &[Finite], Parts::Any),
    family("collision", impacts::collision, REGULAR, Parts::None),
    family("landing", impacts::landing, REGULAR, Parts::None),
    family("knock", impacts::knock, REGULAR, Parts::None),
    family("slide", impacts::slide, REGULAR, Parts::None),
    family("pendulum", impacts::pendulum, REGULAR, Parts::None),
    family("belt", impacts::belt, REGULAR, Parts::None),
    family("rest", structures::rest, STABLE, Parts::None),
    family("column", structures::column, STABLE, Parts::Last),
    family("pyramid", structures::pyramid, STABLE, Parts::Last),
    family("bridge", structures::bridge, STABLE, Parts::Last),
    family("arch", structures::arch, STABLE, Parts::None),
    family("hanging", structures::hanging, STABLE, Parts::Last),
    family("cantilever", structures::cantilever, STABLE, Parts::Last),
    family("gripper", structures::gripper, STABLE, Parts::None),
    family("cart", structures::cart, STABLE, Parts::None),
    family("square_hit", mirrored::square_hit, &[Symmetry], Parts::None),
    family("twins", mirrored::twins, &[Symmetry], Parts::None),
    family("swing", mirrored::swing, &[Symmetry], Parts::None),
    family("pyramid", structures::pyramid, &[Symmetry], Parts::Last),
    family("shot", barriers::shot, &[Solidity], Parts::Any),
    family("cage", barriers::cage, &[Solidity], Parts::Any),
    family("bat", barriers::bat, &[Solidity], Parts::Any),
    family("crush", barriers::crush, &[Solidity, Energy], Parts::Any),
    family("overheld", conflicts::overheld, &[Conflict], Parts::Any),
    family("misfit", conflicts::misfit, &[Conflict], Parts::Any),
    family("wrestle", conflicts::wrestle, &[Conflict], Parts::Any),
    family("jam", conflicts::jam, &[Conflict], Parts::Any),
    family("parked", vehicles::parked, STABLE, Parts::None),
    family("drive", vehicles::drive, &[Translation, Rotation, Anywhere, Deck], Parts::None),
    family("coast", vehicles::coast, &[Energy, Solidity], Parts::Last),
    family("derby", vehicles::derby, &[Finite], Parts::None),
    family("soft_blows", soft::blows, CONSERVED, Parts::None),
    family("soft_heap", soft::heap, &[Energy, Finite], Parts::None),
    family("soft_landing", soft::landing, REGULAR, Parts::None),
    family("props", people::props, &[Strength], Parts::Last),
    family("pinned", people::pinned, &[Strength, Confinement], Parts::Last),
    family("footing", people::footing, &[Strength], Parts::None),
    family("cell", people::cell, &[Strength, Confinement], Parts::Last),
    family("ram", people::ram, &[Strength, Confinement], Parts::None),
    family("throng", people::throng, &[Confinement], Parts::Last),
    family("course", people::course, &[Ride, Anywhere, Confinement], Parts::None),
];

pub(super) fn generate(law: Law, seed: u64) -> (&'static Family, EditableScene) {
    let mut builder = SceneBuilder::new(law, seed);
    let family = builder.pick(&FAMILIES.iter().filter(|family| family.laws.contains(&law)).collect::<Vec<_>>());
    (family.build)(&mut builder);
    (family, builder.editable)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::laws::judges::preconditions;
    use crate::laws::solid::Solid;

    #[test]
    fn every_family_makes_scenes_that_its_laws_cover() {
        let mut unseen: Vec<_> = FAMILIES.iter().flat_map(|it| it.laws.iter().map(|&law| (it.name, law))).collect();
        for (&law, seed) in Law::ALL.iter().flat_map(|law| (0..200).map(move |seed| (law, seed))) {
            let (family, editable) = generate(law, seed);
            let scene = editable.scene("random.toml").unwrap();
            assert_eq!(preconditions::check(law, &scene, &Solid::all(&scene)), Ok(()), "{law:?} {seed}");
            unseen.retain(|&pair| pair != (family.name, law));
        }
        assert_eq!(unseen, []);
    }

    #[test]
    fn a_seed_names_one_scene() {
        assert_eq!(generate(Energy, 3).1, generate(Energy, 3).1);
        assert_ne!(generate(Energy, 3).1, generate(Energy, 4).1);
    }
}
