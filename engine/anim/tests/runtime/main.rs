//! Clips, blending, graphs and crowds, on skeletons and clips made here.

mod clips;
mod reference;
mod rigs;
