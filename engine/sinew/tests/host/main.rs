//! The simulation as a game uses it, through a hecs world.

mod characters;
mod drawing;
mod entities;
mod events;
mod game;
mod life_cycles;
mod panics;
mod random_sessions;
mod reused_snapshots;
mod snapshots;
mod systems;
