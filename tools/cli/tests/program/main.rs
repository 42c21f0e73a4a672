//! The built program, as its users run it.

mod folder;
mod formats;
mod laws;
mod live;
mod manual;
mod models;
mod outputs;
mod runs;
mod sweep;
mod tables;
mod train;
