//! Joints against closed forms, at several tick rates, sizes and orientations.

mod breaking;
mod chains;
mod conflicts;
mod determinism;
mod editing;
mod kinds;
mod limits;
mod motors;
mod ragdolls;
mod rig;
mod structures;
