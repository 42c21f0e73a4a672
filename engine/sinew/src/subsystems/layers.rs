//! The debug layers of the built-in subsystems.

use super::{bodies, characters, joints, mechanisms, navigation, paths, vehicles};
use crate::debug::Layer;

impl Layer {
    /// The boxes of the bounding-volume trees, with their depth as the [`level`](crate::debug::Ink::level).
    pub const TREE: Self = Self::new("tree", bodies::layers::tree);
    /// Contact points and normals, from green to red by depth. An overlap of over 1 cm gets a label.
    pub const CONTACTS: Self = Self::new("contacts", bodies::layers::contacts);
    /// Each joint's anchors, axis and limits, and where it stands within them.
    pub const JOINTS: Self = Self::new("joints", joints::layers::joints);
    /// A point at each dynamic body, in its island's colour, or grey while it sleeps.
    pub const ISLANDS: Self = Self::new("islands", bodies::layers::islands);
    /// An arrow for a tenth of a second of each body's travel, and a line for its spin.
    pub const VELOCITIES: Self = Self::new("velocities", bodies::layers::velocities);
    /// Characters' joints and the bones between them.
    pub const SKELETONS: Self = Self::new("skeletons", characters::layers::skeletons);
    /// The targets and poles of IK goals, those of foot planting included.
    pub const IK_TARGETS: Self = Self::new("ik_targets", characters::layers::ik_targets);
    /// The capsules of characters that have hit boxes, springs or cloth.
    pub const HIT_BOXES: Self = Self::new("hit_boxes", characters::layers::hit_boxes);
    /// The paths of followers and trails, each once.
    pub const PATHS: Self = Self::new("paths", paths::layers::paths);
    /// Where each follower is, and its heading.
    pub const FOLLOWERS: Self = Self::new("followers", paths::layers::followers);
    /// A point for each particle of each trail.
    pub const TRAILS: Self = Self::new("trails", paths::layers::trails);
    /// The rectangles of the navigation mesh that have been built, each walker's route, and in red a goal out of reach.
    pub const NAVIGATION: Self = Self::new("navigation", navigation::layer);
    /// Pulleys' ropes, rails, and a line between each two coupled joints.
    pub const MECHANISMS: Self = Self::new("mechanisms", mechanisms::layer);
    /// Each wheel's travel, and its load as an arrow that turns red while it skids.
    pub const TYRES: Self = Self::new("tyres", vehicles::layer);

    /// Every layer of the engine's. [`Simulation::layers`](crate::Simulation::layers) has added subsystems' too.
    pub const ALL: &[Self] = &[
        Self::TREE,
        Self::CONTACTS,
        Self::JOINTS,
        Self::ISLANDS,
        Self::VELOCITIES,
        Self::SKELETONS,
        Self::IK_TARGETS,
        Self::HIT_BOXES,
        Self::PATHS,
        Self::FOLLOWERS,
        Self::TRAILS,
        Self::NAVIGATION,
        Self::MECHANISMS,
        Self::TYRES,
    ];
}
