//! What simulated data can do: be copied and shifted.

use std::collections::{BTreeMap, VecDeque};

use glam::{Affine3A, DVec3, Vec3, Vec3A};

use crate::{Isometry, Transform};

/// Data that steps carry on. Derive it beside serde's two traits, and its copy, hash, file form and origin shift all
/// follow from the one list of fields.
///
/// The derive gives a `Clone` that reuses memory, and shifts the fields marked `#[state(shift)]`: those that hold
/// points or poses in world space. The hash and the file form are those of `Serialize`.
pub trait SimState: Clone {
    /// Moves what is in world space so that the point `origin` becomes zero.
    fn shift_origin(&mut self, origin: Vec3);
}

impl SimState for Vec3 {
    fn shift_origin(&mut self, origin: Vec3) {
        *self -= origin;
    }
}

impl SimState for Vec3A {
    fn shift_origin(&mut self, origin: Vec3) {
        *self -= Vec3A::from(origin);
    }
}

impl SimState for Affine3A {
    fn shift_origin(&mut self, origin: Vec3) {
        self.translation.shift_origin(origin);
    }
}

impl SimState for DVec3 {
    fn shift_origin(&mut self, origin: Vec3) {
        *self -= origin.as_dvec3();
    }
}

impl SimState for Isometry {
    fn shift_origin(&mut self, origin: Vec3) {
        self.position -= origin;
    }
}

impl SimState for Transform {
    fn shift_origin(&mut self, origin: Vec3) {
        self.position -= origin;
    }
}

impl SimState for () {
    fn shift_origin(&mut self, _: Vec3) {}
}

/// Collections shift each item that the method gives.
macro_rules! shift_items {
    ($([$($parameters:tt)*] $type:ty => $items:ident;)*) => {$(
        impl<T: SimState, $($parameters)*> SimState for $type {
            fn shift_origin(&mut self, origin: Vec3) {
                self.$items().for_each(|item| item.shift_origin(origin));
            }
        }
    )*};
}

shift_items! {
    [] Option<T> => iter_mut;
    [] Vec<T> => iter_mut;
    [] VecDeque<T> => iter_mut;
    [const N: usize] [T; N] => iter_mut;
    [K: Clone] BTreeMap<K, T> => values_mut;
}

#[cfg(test)]
mod tests {
    use crate::glam::Vec3;
    use crate::{Patch, SimState, Transform};

    #[derive(Debug, Default, PartialEq, SimState, Patch)]
    struct Probe {
        #[state(shift)]
        trail: Vec<Option<Vec3>>,
        velocity: Vec3,
        #[patch(nested)]
        local: Transform,
    }

    #[test]
    fn only_marked_fields_shift_and_a_copy_reuses_memory() {
        let mut probe = Probe { trail: vec![Some(Vec3::X), None], velocity: Vec3::X, ..Probe::default() };
        probe.shift_origin(Vec3::ONE);
        let trail = vec![Some(Vec3::new(0.0, -1.0, -1.0)), None];
        assert_eq!(probe, Probe { trail, velocity: Vec3::X, local: Transform::IDENTITY });

        let mut copy = Probe { trail: Vec::with_capacity(9), ..Probe::default() };
        copy.clone_from(&probe);
        assert_eq!((&copy, copy.trail.capacity()), (&probe, 9));
    }

    #[test]
    fn a_patch_keeps_the_fields_that_it_did_not_change() {
        let mut live = Probe { velocity: Vec3::Y, local: Transform::at(1.0, 2.0, 3.0), ..Probe::default() };
        let after = Probe { trail: vec![None], local: Transform::IDENTITY.scaled([2.0; 3]), ..Probe::default() };
        live.patch(&Probe::default(), &after);
        let local = Transform::at(1.0, 2.0, 3.0).scaled([2.0; 3]);
        assert_eq!(live, Probe { trail: vec![None], velocity: Vec3::Y, local });
    }
}
