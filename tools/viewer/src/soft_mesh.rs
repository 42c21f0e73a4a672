//! Triangles for what is soft, with tubes round ropes and hair.

use std::f32::consts::TAU;

use sinew::glam::Vec3;
use sinew::soft::SoftState;
use sinew::{DrawnCloth, Frame, SoftKind, math};

const SIDES: u32 = 6;
/// Hair is drawn this thick, in metres.
const HAIR_RADIUS: f32 = 0.004;

#[derive(Default)]
pub(crate) struct SoftMesh {
    pub vertices: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
    /// For each triangle.
    pub torn: Vec<bool>,
}

impl SoftMesh {
    pub fn of_body(frame: Frame<'_>, state: &SoftState) -> Self {
        let vertices = Vec::from_iter(state.vertices(frame.origin(), frame.blend()));
        if state.kind() == SoftKind::Rope {
            let segments = (1..vertices.len() as u32).map(|end| ([end - 1, end], state.is_torn(end as usize - 1)));
            return Self::of_tubes(&vertices, segments, state.radius());
        }
        let torn = (0..state.triangles().len()).map(|triangle| state.is_torn(triangle)).collect();
        Self { vertices, triangles: state.triangles().to_vec(), torn }
    }

    pub fn of_cloth(drawn: DrawnCloth<'_>) -> Self {
        let (vertices, cloth) = (Vec::from_iter(drawn.vertices()), drawn.cloth());
        match cloth.strands() {
            _ if vertices.is_empty() => Self::default(),
            [] => Self { vertices, triangles: cloth.triangles().to_vec(), torn: vec![false; cloth.triangles().len()] },
            strands => Self::of_tubes(&vertices, strands.iter().map(|&ends| (ends, false)), HAIR_RADIUS),
        }
    }

    /// A ring about each point. Each segment comes with whether it is torn.
    fn of_tubes(points: &[Vec3], segments: impl Iterator<Item = ([u32; 2], bool)>, radius: f32) -> Self {
        let (mut mesh, mut directions) = (Self::default(), vec![Vec3::ZERO; points.len()]);
        for (ends @ [from, to], is_torn) in segments {
            let direction = (points[to as usize] - points[from as usize]).normalize_or_zero() * f32::from(!is_torn);
            ends.into_iter().for_each(|end| directions[end as usize] += direction);
            for (side, next) in (0..SIDES).map(|side| (side, (side + 1) % SIDES)) {
                let [a, b, c, d] = [from * SIDES + side, from * SIDES + next, to * SIDES + next, to * SIDES + side];
                mesh.triangles.extend([[a, b, c], [a, c, d]]);
                mesh.torn.extend([is_torn; 2]);
            }
        }
        // Each ring is turned as little as it can be from the last.
        let mut across = Vec3::X;
        for (point, direction) in points.iter().zip(directions.into_iter().map(|it| it.normalize_or(Vec3::Y))) {
            across = across.reject_from_normalized(direction).normalize_or(direction.any_orthonormal_vector());
            let ring = (0..SIDES).map(|side| math::sin_cos(TAU * side as f32 / SIDES as f32));
            mesh.vertices
                .extend(ring.map(|(sine, cosine)| point + (across * cosine + direction.cross(across) * sine) * radius));
        }
        mesh
    }

    /// Those of the triangles that are whole.
    pub fn indices(&self) -> Vec<u32> {
        self.triangles.iter().zip(&self.torn).filter(|(_, is_torn)| !**is_torn).flat_map(|(it, _)| *it).collect()
    }
}
