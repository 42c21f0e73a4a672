//! Refusals that stand where the physics crate has no method yet.
#![allow(dead_code, unused_imports)]
use sinew_physics::{BodyId, BodyState, Error, Shape, Snapshot};

const MISSING: Error = Error::Unsupported("the physics crate cannot do this yet");

pub(crate) trait Pending {
    fn set_state(&mut self, _: BodyId, _: &BodyState) -> Result<(), Error> {
        Err(MISSING)
    }
    fn to_bytes(&self) -> Vec<u8> {
        Vec::new()
    }
    fn from_bytes(_: &[u8]) -> Result<Snapshot, Error> {
        Err(MISSING)
    }
    fn scaled(&self, _: sinew_core::glam::Vec3) -> Result<Shape, Error> {
        Err(MISSING)
    }
}
impl Pending for sinew_physics::Physics {}
impl Pending for Snapshot {}
impl Pending for Shape {}
