//! A rope's nodes.

use glam::{Vec3, Vec3A};

use crate::Error;
use crate::description::check_points;
use crate::mesh::Topology;

/// In metres.
const SHORTEST_SEGMENT: f32 = 1e-5;

/// At rest, in metres.
pub(crate) fn length(topology: &Topology) -> f32 {
    topology.nodes[topology.nodes.len() - 1].x - topology.nodes[0].x
}

pub(super) fn along(points: &[Vec3], segments: u32) -> Result<Topology, Error> {
    check_points("points", points)?;
    Error::unless_few(f64::from(segments) + 1.0, "segments")?;
    let mut ways = vec![0.0];
    points.array_windows().for_each(|[from, to]| ways.push(ways[ways.len() - 1] + f64::from(from.distance(*to))));
    let spacing = ways[ways.len() - 1] / f64::from(segments);
    Error::unless(
        spacing as f32 >= SHORTEST_SEGMENT,
        "points",
        "must be two or more, and give each segment at least 0.00001 m",
    )?;
    let place = |way: f64| {
        let next = ways.partition_point(|&it| it <= way).clamp(1, points.len() - 1);
        let share = (way - ways[next - 1]) / (ways[next] - ways[next - 1]).max(f64::MIN_POSITIVE);
        Vec3A::from(points[next - 1].lerp(points[next], share.min(1.0) as f32))
    };
    let ways = (0..=segments).map(|node| spacing * f64::from(node));
    let nodes = ways.clone().map(|way| Vec3A::X * way as f32).collect();
    Ok(Topology { nodes, start: Some(ways.map(place).collect()), ..Topology::default() })
}
