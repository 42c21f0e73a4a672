//! Importing glTF and BVH files.

mod graphs;
mod packing;
mod references;
mod shared;
