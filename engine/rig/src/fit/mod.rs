//! Articulated ICP: fits a skinned model's pose to points, by Gauss-Newton steps on a Welsch loss.

mod search;

use glam::{Affine3A, Vec3};
use nalgebra::{DMatrix, DVector};
use parry3d::query::PointQueryWithLocation;
use parry3d::shape::TriMesh;
use sinew_anim::{Model, ModelPose, Pose};
use sinew_core::{Aabb, math, zone};

use crate::{Error, turn};

/// The Welsch loss's width goes from the first share of the model's size to the second.
const WIDTHS: [f32; 2] = [0.08, 0.0015];
const ROUNDS: usize = 60;
/// The search for a rough pose stops after this many, and uses this many points.
const ROUGH_ROUNDS: usize = 36;
const SEARCH_POINTS: usize = 1500;
/// In the first rounds the model's vertices also seek the points, which draws limbs out of a wrong hollow.
const TWO_WAY_ROUNDS: usize = 24;
/// The most points and vertices that are used.
const MAX_POINTS: usize = 6000;
const MAX_SEEKERS: usize = 400;
/// The weight of sliding along the surface against leaving it, at first. It falls with the width.
const SLIDING: f32 = 0.3;
/// Holds still the joints that few points see: radians cost as much as this many widths at one point.
const DAMPING: f32 = 8.0;
/// Points within this many final widths of the surface are inliers.
const INLIER_WIDTHS: f32 = 3.0;

/// What [`fit_pose`] found.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Fit {
    /// The pose.
    pub pose: Pose,
    /// The share of the points that lie on the posed surface.
    pub inliers: f32,
    /// Their root mean square distance from it.
    pub error: f32,
}

/// Fits a model's pose to points in model space, such as a scan or another mesh's vertices, starting from `start`.
///
/// The trunk must start near its place, and facing about the right way.
///
/// ```
/// let model = sinew_anim::humanoid::model();
/// let rest = model.skeleton().rest_pose();
/// let moved: Vec<_> = model.parts()[0].mesh().positions().iter().map(|point| point + 0.02).collect();
/// let fit = sinew_rig::fit_pose(&model, rest, &moved)?;
/// assert!(fit.inliers > 0.99 && fit.error < 0.001);
/// # Ok::<(), sinew_rig::Error>(())
/// ```
pub fn fit_pose(model: &Model, start: &Pose, points: &[Vec3]) -> Result<Fit, Error> {
    zone!("fit_pose");
    let skeleton = model.skeleton();
    if points.is_empty() || !points.iter().all(|point| point.is_finite()) {
        return Err(Error::Argument("the points to fit must be finite, and there must be some".to_owned()));
    }
    if start.joint_count() != skeleton.joint_count() || !start.is_finite() {
        return Err(Error::Argument("the starting pose does not fit the model".to_owned()));
    }
    let points: Vec<Vec3> = points.iter().copied().step_by(points.len().div_ceil(MAX_POINTS)).collect();
    let body = Body::new(model)?;
    let bounds = Aabb::of_points(body.posed(start)?.mesh.vertices().iter().copied());
    let size = (bounds.max - bounds.min).max_element();
    let few: Vec<Vec3> = points.iter().copied().step_by(points.len().div_ceil(SEARCH_POINTS)).collect();
    let rough = search::rough_pose(&body, start, &few, size)?;
    let pose = body.descend(rough, &points, size, ROUGH_ROUNDS / 2..ROUNDS)?;

    let posed = body.posed(&pose)?;
    let distances = points.iter().map(|&point| posed.position(&posed.nearest(point)).distance(point));
    let near: Vec<f32> = distances.filter(|&distance| distance < INLIER_WIDTHS * WIDTHS[1] * size).collect();
    let error = (near.iter().map(|distance| distance * distance).sum::<f32>() / near.len().max(1) as f32).sqrt();
    Ok(Fit { pose, inliers: near.len() as f32 / points.len() as f32, error })
}

fn nearest_of(points: &[Vec3], from: Vec3) -> Vec3 {
    let nearer = |best: (f32, Vec3), &point: &Vec3| {
        if point.distance_squared(from) < best.0 { (point.distance_squared(from), point) } else { best }
    };
    points.iter().fold((f32::INFINITY, from), nearer).1
}

struct Body<'a> {
    model: &'a Model,
    /// The joints that turn. The first carries all the others, and moves too.
    joints: Vec<usize>,
    /// For each joint of the skeleton, which of those carry it.
    carriers: Vec<Vec<usize>>,
    /// For each vertex, its joints, its weights and its place in each joint's space.
    influences: Vec<Vec<(usize, f32, Vec3)>>,
    triangles: Vec<[u32; 3]>,
}

struct Posed {
    joints: ModelPose,
    mesh: TriMesh,
}

/// A point of the surface.
struct Place {
    triangle: usize,
    shares: [f32; 3],
}

impl<'a> Body<'a> {
    fn new(model: &'a Model) -> Result<Self, Error> {
        let (mut influences, mut triangles): (Vec<Vec<_>>, Vec<_>) = Default::default();
        for part in model.parts() {
            let (mesh, skin, count) = (part.mesh(), part.skin(), part.mesh().influences_per_vertex());
            triangles
                .extend(mesh.indices().as_chunks::<3>().0.iter().map(|it| it.map(|it| it + influences.len() as u32)));
            for (vertex, &position) in mesh.positions().iter().enumerate() {
                let slots = (vertex * count..(vertex + 1) * count)
                    .map(|it| (usize::from(mesh.joints()[it]), mesh.weights()[it]));
                let slots = slots.filter(|slot| slot.1 > 0.0).chain((count == 0).then_some((0, 1.0)));
                let bound = |(bone, weight): (usize, f32)| {
                    (skin.joints()[bone], weight, skin.inverse_binds()[bone].transform_point3(position))
                };
                influences.push(slots.map(bound).collect());
            }
        }
        let skeleton = model.skeleton();
        let used: std::collections::BTreeSet<usize> = influences.iter().flatten().map(|it| it.0).collect();
        let carries_all = |&top: &usize| used.iter().all(|&joint| skeleton.lineage(joint).any(|it| it == top));
        let top = used.first().and_then(|&first| skeleton.lineage(first).find(carries_all));
        let top = top.ok_or_else(|| Error::Argument("the model has no mesh under one root to fit".to_owned()))?;
        let joints: Vec<usize> = [top].into_iter().chain(used.into_iter().filter(|&joint| joint != top)).collect();
        let carriers_of =
            |joint| skeleton.lineage(joint).filter_map(|above| joints.binary_search(&above).ok()).collect();
        Ok(Self {
            model,
            carriers: (0..skeleton.joint_count()).map(carriers_of).collect(),
            joints,
            influences,
            triangles,
        })
    }

    /// Takes the steps of some rounds, in which the loss narrows.
    fn descend(
        &self,
        mut pose: Pose,
        points: &[Vec3],
        size: f32,
        rounds: std::ops::Range<usize>,
    ) -> Result<Pose, Error> {
        for round in rounds {
            let narrowing = math::pow(WIDTHS[1] / WIDTHS[0], round as f32 / (ROUNDS - 1) as f32);
            let (posed, width) = (self.posed(&pose)?, size * WIDTHS[0] * narrowing);
            let mut system = System::new(self.joints.len(), width, SLIDING * narrowing * narrowing);
            points.iter().for_each(|&point| system.add(self, &posed, posed.nearest(point), point));
            let stride = self.triangles.len().div_ceil(MAX_SEEKERS);
            for triangle in (0..self.triangles.len()).step_by(stride).filter(|_| round < TWO_WAY_ROUNDS) {
                let place = Place { triangle, shares: [1.0 / 3.0; 3] };
                let nearest = nearest_of(points, posed.position(&place));
                system.add(self, &posed, place, nearest);
            }
            system.solve().into_iter().for_each(|step| self.apply(&step, &posed.joints, &mut pose));
        }
        Ok(pose)
    }

    fn posed(&self, pose: &Pose) -> Result<Posed, Error> {
        let joints = ModelPose::new(self.model.skeleton(), pose);
        let pull =
            |&(joint, weight, local): &(usize, f32, Vec3)| joints.matrices()[joint].transform_point3(local) * weight;
        let vertices = self.influences.iter().map(|influences| influences.iter().map(pull).sum()).collect();
        let mesh = TriMesh::new(vertices, self.triangles.clone());
        Ok(Posed {
            joints,
            mesh: mesh.map_err(|error| Error::Argument(format!("the model cannot be fitted: {error}")))?,
        })
    }

    /// `step` is a shift, and then a rotation vector for each joint, all in model space.
    fn apply(&self, step: &[Vec3], posed: &ModelPose, pose: &mut Pose) {
        let parent = |joint| self.model.skeleton().parent(joint).map_or(Affine3A::IDENTITY, |it| posed.matrices()[it]);
        let top = self.joints[0];
        pose.set_position(top, pose.position(top) + parent(top).inverse().transform_vector3(step[0]));
        for (&joint, &vector) in self.joints.iter().zip(&step[1..]) {
            let turn = turn::within(&parent(joint), math::rotation_from_vector(vector));
            pose.set_rotation(joint, (turn * pose.rotation(joint)).normalize());
        }
    }
}

impl Posed {
    fn nearest(&self, point: Vec3) -> Place {
        let (_, (triangle, location)) = self.mesh.project_local_point_and_get_location(point, false);
        Place { triangle: triangle as usize, shares: location.barycentric_coordinates().unwrap_or([1.0 / 3.0; 3]) }
    }

    fn position(&self, place: &Place) -> Vec3 {
        let corners = self.mesh.indices()[place.triangle].map(|corner| self.mesh.vertices()[corner as usize]);
        corners.into_iter().zip(place.shares).map(|(corner, share)| corner * share).sum()
    }
}

/// The normal equations of one step.
struct System {
    matrix: DMatrix<f32>,
    gradient: DVector<f32>,
    width: f32,
    sliding: f32,
}

impl System {
    fn new(joints: usize, width: f32, sliding: f32) -> Self {
        let size = 3 * (joints + 1);
        let damping = |row, column| match row == column {
            false => 0.0,
            true if row < 3 => 1.0,
            true => (DAMPING * width) * (DAMPING * width),
        };
        Self { matrix: DMatrix::from_fn(size, size, damping), gradient: DVector::zeros(size), width, sliding }
    }

    /// Draws a place on the surface towards a point.
    fn add(&mut self, body: &Body<'_>, posed: &Posed, place: Place, point: Vec3) {
        const NEGLIGIBLE: f32 = 1e-4;
        let gap = point - posed.position(&place);
        let weight = math::exp(-0.5 * gap.length_squared() / (self.width * self.width));
        let Some(normal) = posed.mesh.triangle(place.triangle as u32).normal().filter(|_| weight > NEGLIGIBLE) else {
            return;
        };

        // The lever of each joint on the place.
        let mut levers: Vec<(usize, Vec3)> = Vec::new();
        for (&corner, share) in body.triangles[place.triangle].iter().zip(place.shares) {
            for &(joint, weight, local) in &body.influences[corner as usize] {
                let position = posed.joints.matrices()[joint].transform_point3(local);
                for &carrier in &body.carriers[joint] {
                    let lever = (position - posed.joints.position(body.joints[carrier])) * (share * weight);
                    match levers.iter_mut().find(|known| known.0 == carrier) {
                        Some(known) => known.1 += lever,
                        None => levers.push((carrier, lever)),
                    }
                }
            }
        }
        let (across, along) = normal.any_orthonormal_pair();
        for (direction, weight) in [(normal, weight), (across, weight * self.sliding), (along, weight * self.sliding)] {
            let blocks =
                levers.iter().map(|&(joint, lever)| (joint + 1, lever.cross(direction))).chain([(0, direction)]);
            let row: Vec<(usize, f32)> =
                blocks.flat_map(|(block, it)| [0, 1, 2].map(|axis| (3 * block + axis, it[axis]))).collect();
            for &(column, value) in &row {
                self.gradient[column] += weight * value * gap.dot(direction);
                row.iter().for_each(|&(other, with)| self.matrix[(other, column)] += weight * value * with);
            }
        }
    }

    fn solve(self) -> Option<Vec<Vec3>> {
        let step = self.matrix.cholesky()?.solve(&self.gradient);
        Some(step.as_slice().chunks(3).map(Vec3::from_slice).collect())
    }
}
