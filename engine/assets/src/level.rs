use glam::Vec3;
use sinew_anim::Model;

/// All the triangles of a scene at rest, in world space, counter-clockwise seen from their fronts.
///
/// They are as the file has them: unwelded, and with any duplicate or zero-area triangles.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct LevelMesh {
    /// The vertices' positions.
    pub vertices: Vec<Vec3>,
    /// Three vertex indices for each triangle.
    pub triangles: Vec<[u32; 3]>,
}

impl LevelMesh {
    /// Adds vertices in world space. `mirrored` says that the transform which took them there turned them inside out.
    pub(crate) fn add(&mut self, vertices: impl IntoIterator<Item = Vec3>, indices: &[u32], mirrored: bool) {
        let first = self.vertices.len() as u32;
        self.vertices.extend(vertices);
        for &[a, b, c] in indices.as_chunks().0 {
            self.triangles.push(if mirrored { [a, c, b] } else { [a, b, c] }.map(|corner| first + corner));
        }
    }

    /// A model's triangles at rest.
    pub fn of_model(model: &Model) -> Self {
        let (mut level, rest) = (Self::default(), model.skeleton().rest_model_pose());
        for part in model.parts() {
            let placement = rest.matrices()[part.skin().joints()[0]] * part.skin().inverse_binds()[0];
            level.add(part.posed(rest, &[]), part.mesh().indices(), placement.matrix3.determinant() < 0.0);
        }
        level
    }

    /// The level scaled along each axis. Fronts stay fronts under a mirroring scale.
    #[must_use]
    pub fn scaled(mut self, scale: impl Into<Vec3>) -> Self {
        let scale = scale.into();
        self.vertices.iter_mut().for_each(|vertex| *vertex *= scale);
        if scale.signum().element_product() < 0.0 {
            self.triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
        }
        self
    }
}
