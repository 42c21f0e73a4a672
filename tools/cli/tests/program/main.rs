//! The built program, as its users run it.

mod folder;
mod manual;
mod models;
mod runs;
