//! Clips, blending, graphs and crowds, on skeletons and clips made here.

mod clips;
mod humanoid;
mod ik_chains;
mod ik_two_bone;
mod reference;
mod rigs;
mod skinning;
