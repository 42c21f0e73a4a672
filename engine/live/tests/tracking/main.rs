//! Landmarks, fusion and OSC, from outside the crate.

mod accuracy;
mod behaviour;
mod protocol;
mod stage;
