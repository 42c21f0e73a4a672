//! What holds a soft body's nodes.

use glam::{Vec3, Vec3A};
use serde::{Deserialize, Serialize};
use sinew_core::{DIsometry, SimState};
use sinew_physics::BodyId;

use crate::mesh::Mesh;
use crate::{Error, SoftKind};

/// What a [`Pin`] fixes nodes to.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Holder {
    /// The world.
    World,
    /// A rigid body, which feels their pull.
    Body(BodyId),
    /// A frame that the caller moves, such as a bone, by two numbers of the caller's.
    Frame(u64, u32),
}

/// Which nodes a [`Pin`] holds.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Region {
    /// Those that start between two corners, in the soft body's own frame.
    Box(Vec3, Vec3),
    /// One, by its place among [the nodes](crate::SoftState::nodes).
    Node(usize),
}

/// Fixes some nodes, as they lie when the next step begins. They do not collide with what holds them.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Pin {
    /// The nodes.
    pub region: Region,
    /// What holds them.
    pub holder: Holder,
}

#[derive(Debug, Serialize, Deserialize, SimState)]
pub(crate) struct Fixing {
    pub(crate) pin: Pin,
    /// What feels its pull.
    pub(crate) body: Option<BodyId>,
    pub(crate) nodes: Vec<u32>,
    /// In the holder's frame. They are empty until the first step.
    pub(crate) anchors: Vec<Vec3A>,
    /// The holder's frame as the latest step began, and as the one before did.
    #[state(shift)]
    pub(crate) frames: [DIsometry; 2],
}

impl Fixing {
    /// `index` is the pin's place among its body's.
    pub(crate) fn new(pin: Pin, index: usize, mesh: &Mesh) -> Result<Self, Error> {
        let (start, rest) = (mesh.topology.start(), &mesh.topology.nodes);
        let holds = |&node: &usize| match pin.region {
            Region::Node(wanted) => node == wanted,
            Region::Box(min, max) => {
                let is_inside = |point: Vec3A| (point.cmpge(min.into()) & point.cmple(max.into())).all();
                // A balloon's shape is its skin before it is blown up.
                is_inside(start[node]) || mesh.material.kind == SoftKind::Balloon && is_inside(rest[node])
            }
        };
        let nodes = Vec::from_iter((0..start.len()).filter(holds).map(|node| node as u32));
        let fault = match pin.region {
            _ if !nodes.is_empty() => {
                return Ok(Self { pin, body: None, nodes, anchors: Vec::new(), frames: [DIsometry::IDENTITY; 2] });
            }
            Region::Node(node) => format!("it has {} nodes, so none is number {node}", start.len()),
            Region::Box(min, max) => {
                let gap = |point: &Vec3A| point.distance(point.max(min.into()).min(max.into()));
                format!(
                    "the nearest node starts {} m outside its box",
                    start.iter().map(gap).fold(f32::INFINITY, f32::min)
                )
            }
        };
        Err(Error::bad("pins", format!("have one that holds nothing, number {index} from 0: {fault}")))
    }
}
