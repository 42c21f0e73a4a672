//! Importing glTF and BVH files.

mod references;
mod shared;
