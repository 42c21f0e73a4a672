//! A take as evenly spaced poses that play in place, over a smooth path on the ground.

use std::f32::consts::TAU;

use glam::{Affine3A, Vec2, Vec3, Vec3Swizzles, Vec4};
use sinew_core::{Isometry, math};

use super::mirror::{Mirror, reflect, swap_sides};
use super::{Features, Take};
use crate::clip::Travel;
use crate::{ClipEvent, Error, Interpolation, ModelPose, Pose, Skeleton, SourceClip, Target, Track};

/// The standard deviations, in seconds, over which the hips' sway is smoothed out of the path and of its heading.
const POSITION_SMOOTHING: f32 = 0.15;
const HEADING_SMOOTHING: f32 = 0.25;
/// Past a take's end, the character goes on as it did over this many last seconds.
const COASTING_SECONDS: f32 = 0.25;

/// The joints that matching looks at.
#[derive(Debug, Clone)]
pub(super) struct Body {
    pub skeleton: Skeleton,
    pub hips: usize,
    pub feet: [usize; 2],
    /// From the right leg to the left, in the hips' space.
    across: Vec3,
}

impl Body {
    pub(super) fn new(skeleton: &Skeleton, hips: usize, feet: [usize; 2]) -> Result<Self, Error> {
        if let Some(joint) = [hips, feet[0], feet[1]].into_iter().find(|&joint| joint >= skeleton.joint_count()) {
            return Err(Error::Argument(format!("there is no joint {joint}: there are {}", skeleton.joint_count())));
        }
        // The tops of the legs are the first joints, from the root down, at which the two sides part.
        let rest = skeleton.rest_model_pose();
        let [left, right] = feet.map(|foot| skeleton.lineage(foot).collect::<Vec<_>>());
        let gaps =
            left.iter().rev().zip(right.iter().rev()).map(|(&left, &right)| rest.position(left) - rest.position(right));
        let gap = gaps.filter_map(Vec3::try_normalize).next();
        let gap = gap.ok_or_else(|| Error::Argument("the two feet must be on different legs".to_owned()))?;
        let across = rest.matrices()[hips].matrix3.inverse_or_zero() * gap;
        Ok(Self { skeleton: skeleton.clone(), hips, feet, across })
    }

    /// The turn about +Y that takes +Z to where the hips face.
    pub(super) fn heading(&self, pose: &ModelPose) -> f32 {
        let left = pose.matrices()[self.hips].transform_vector3(self.across);
        math::atan2(-left.z, left.x)
    }

    /// Whether a joint is an ancestor of the hips.
    pub(super) fn holds_up_hips(&self, joint: usize) -> bool {
        self.skeleton.lineage(self.hips).skip(1).any(|other| other == joint)
    }
}

pub(super) struct Recording {
    name: String,
    events: Vec<ClipEvent>,
    pub looping: bool,
    duration: f32,
    pub poses: Vec<Pose>,
    /// Where the character stands at each pose.
    path: Vec<Travel>,
}

impl Recording {
    pub(super) fn new(body: &Body, take: &Take, rate: f32) -> Result<Self, Error> {
        let skeleton = &body.skeleton;
        let misfit = |error: Error| Error::Clip { clip: take.clip.name().to_owned(), cause: error.to_string() };
        let clip = take.clip.for_skeleton(skeleton).map_err(misfit)?;
        let (duration, intervals) = (clip.duration(), ((clip.duration() * rate).round() as usize).max(1));
        let (mut poses, mut worlds, mut raw_path) = (Vec::new(), Vec::new(), Vec::<Travel>::new());
        for time in (0..=intervals).map(|frame| duration * (frame as f32 / intervals as f32)) {
            let mut pose = Pose::default();
            clip.sample(clip.start() + time, &mut pose);
            let (model, extracted) = (ModelPose::new(skeleton, &pose), clip.travel_at(time));
            let placement = Isometry::from(take.velocity * time) * extracted.to_isometry();
            let heading = body.heading(&model) + extracted.yaw;
            let previous = raw_path.last().map_or(heading, |place| place.yaw);
            let yaw = heading + TAU * ((previous - heading) / TAU).round();
            raw_path
                .push(Travel { translation: placement.transform_point(model.position(body.hips)).with_y(0.0), yaw });
            worlds.push((placement, model));
            poses.push(pose);
        }
        let path = smoothed(&raw_path, take.looping, duration / intervals as f32);

        // The hips take over whatever their ancestors did, as do free limbs such as foot controls.
        let ancestors: Vec<usize> = skeleton.lineage(body.hips).skip(1).collect();
        let is_free = |&joint: &usize| {
            let hangs_beside_hips =
                !ancestors.contains(&joint) && skeleton.parent(joint).is_none_or(|parent| ancestors.contains(&parent));
            joint == body.hips
                || hangs_beside_hips && poses.iter().any(|pose| pose.position(joint) != poses[0].position(joint))
        };
        let carried: Vec<usize> = (0..skeleton.joint_count()).filter(is_free).collect();
        for ((pose, (placement, model)), place) in poses.iter_mut().zip(&worlds).zip(&path) {
            ancestors.iter().for_each(|&joint| pose.set(joint, skeleton.rest_pose().get(joint)));
            let into_place = place.to_isometry().inverse_mul(placement);
            for &joint in &carried {
                let parent = skeleton.parent(joint).map(|parent| skeleton.rest_model_pose().matrices()[parent]);
                let moved = Affine3A::from_rotation_translation(into_place.rotation, into_place.position);
                let local = parent.unwrap_or_default().inverse() * moved * model.matrices()[joint];
                let (_, rotation, position) = local.to_scale_rotation_translation();
                pose.set_rotation(joint, rotation.normalize());
                pose.set_position(joint, position);
            }
        }
        let (name, events) = (clip.name().to_owned(), clip.events().to_vec());
        Ok(Self { name, events, looping: take.looping, duration, poses, path })
    }

    pub(super) fn mirrored(&self, body: &Body, mirror: &Mirror) -> Self {
        let event = |event: &ClipEvent| match event.end() {
            Some(end) => ClipEvent::window(&swap_sides(event.name()), event.time(), end),
            None => ClipEvent::at(&swap_sides(event.name()), event.time()),
        };
        Self {
            name: format!("{} (mirrored)", self.name),
            events: self.events.iter().map(event).collect(),
            poses: self.poses.iter().map(|pose| mirror.apply(body, pose)).collect(),
            path: self
                .path
                .iter()
                .map(|place| Travel { translation: reflect(place.translation), yaw: -place.yaw })
                .collect(),
            ..*self
        }
    }

    fn times(&self) -> Vec<f32> {
        let intervals = (self.poses.len() - 1) as f32;
        (0..self.poses.len()).map(|frame| self.duration * (frame as f32 / intervals)).collect()
    }

    /// The poses as a clip, with the path as its root motion.
    pub(super) fn to_clip(&self, body: &Body) -> Result<SourceClip, Error> {
        let (skeleton, times) = (&body.skeleton, self.times());
        let of_joints = (0..skeleton.joint_count())
            .flat_map(|joint| [Target::Translation, Target::Rotation, Target::Scale].map(|target| target(joint)));
        let mut tracks = Vec::new();
        for target in of_joints.chain((0..skeleton.curve_names().len()).map(Target::Curve)) {
            let value = |pose: &Pose| match target {
                Target::Translation(joint) => pose.position(joint).extend(0.0),
                Target::Rotation(joint) => pose.rotation(joint).into(),
                Target::Scale(joint) => pose.scale(joint).extend(0.0),
                Target::Curve(curve) => Vec4::splat(pose.curves()[curve]),
            };
            if self.poses.iter().any(|pose| value(pose) != value(skeleton.rest_pose())) {
                let values = self.poses.iter().flat_map(|pose| value(pose).to_array().into_iter().take(target.width()));
                tracks.push(Track::new(target, Interpolation::Linear, &times, &values.collect::<Vec<_>>())?);
            }
        }
        let clip = SourceClip::new(&self.name, skeleton, tracks)?.spanning(0.0, self.duration)?;
        clip.with_travel(body.hips, times, self.path.clone()).with_events(self.events.iter().cloned())
    }

    /// Each pose's features. `clip` is this recording, packed.
    pub(super) fn features(&self, body: &Body, clip: &crate::Clip) -> Vec<Features> {
        let landmarks = |(pose, place): (&Pose, &Travel)| {
            let model = ModelPose::new(&body.skeleton, pose);
            [body.feet[0], body.feet[1], body.hips]
                .map(|joint| place.to_isometry().transform_point(model.position(joint)))
        };
        let points: Vec<[Vec3; 3]> = self.poses.iter().zip(&self.path).map(landmarks).collect();
        let times = self.times();
        let features = |frame: usize| {
            let here = self.path[frame].to_isometry();
            let (before, after) = (frame.saturating_sub(1), (frame + 1).min(points.len() - 1));
            let seconds = (times[after] - times[before]).max(f32::MIN_POSITIVE.sqrt());
            let velocity =
                |point: usize| here.rotation.conjugate() * (points[after][point] - points[before][point]) / seconds;
            let future = Features::HORIZONS.map(|ahead| self.future(clip, times[frame], ahead));
            Features {
                future_positions: future.map(|place| place.position.xz()),
                future_facings: future.map(|place| -> Vec2 { (place.rotation * Vec3::Z).xz() }),
                foot_positions: [0, 1].map(|foot| here.inverse_transform_point(points[frame][foot])),
                foot_velocities: [0, 1].map(velocity),
                hip_velocity: velocity(2),
                hip_height: points[frame][2].y,
            }
        };
        (0..points.len()).map(features).collect()
    }

    /// Where the character is `ahead` seconds after `time`, as seen from where it is then.
    fn future(&self, clip: &crate::Clip, time: f32, ahead: f32) -> Isometry {
        let recorded = clip.root_motion(time.into(), (time + ahead).into(), self.looping);
        let (beyond, last) = (time + ahead - self.duration, COASTING_SECONDS.min(self.duration));
        if self.looping || beyond <= 0.0 || last == 0.0 {
            return recorded;
        }
        let backwards = clip.root_motion(self.duration.into(), (self.duration - last).into(), false).position;
        recorded * Isometry::from(backwards * (-beyond / last))
    }
}

/// Fits a line to the path about each of its places, which unlike a mean is also true at a take's ends.
fn smoothed(path: &[Travel], looping: bool, interval: f32) -> Vec<Travel> {
    let last = path.len() - 1;
    let place = |frame: isize| -> Option<Vec4> {
        let (mut place, loops) = match usize::try_from(frame).ok().and_then(|frame| path.get(frame)) {
            Some(&place) => (place, 0),
            None if looping => (path[frame.rem_euclid(last as isize) as usize], frame.div_euclid(last as isize)),
            None => return None,
        };
        let (from, to) = if loops > 0 { (path[0], path[last]) } else { (path[last], path[0]) };
        for _ in 0..loops.abs() {
            let turned = math::rotation_about(Vec3::Y, to.yaw - from.yaw) * (place.translation - from.translation);
            place = Travel { translation: to.translation + turned, yaw: place.yaw + to.yaw - from.yaw };
        }
        Some(place.translation.extend(place.yaw))
    };
    let fit = |frame: usize, smoothing: f32| {
        const DEVIATIONS: f32 = 3.0;
        let deviation = (smoothing / interval).min(4.0 * last as f32).max(0.5);
        let (reach, centre) =
            ((DEVIATIONS * deviation).ceil() as isize, path[frame].translation.extend(path[frame].yaw));
        let (mut weights, mut offsets, mut squares, mut values, mut moments) = (0.0, 0.0, 0.0, Vec4::ZERO, Vec4::ZERO);
        for (step, value) in (-reach..=reach).filter_map(|step| Some((step, place(frame as isize + step)? - centre))) {
            let offset = step as f32 / deviation;
            let weight = math::exp(-0.5 * offset * offset);
            (weights, offsets, squares) =
                (weights + weight, offsets + weight * offset, squares + weight * offset * offset);
            (values, moments) = (values + value * weight, moments + value * (weight * offset));
        }
        centre + (values * squares - moments * offsets) / (weights * squares - offsets * offsets)
    };
    (0..=last)
        .map(|frame| Travel {
            translation: fit(frame, POSITION_SMOOTHING).truncate(),
            yaw: fit(frame, HEADING_SMOOTHING).w,
        })
        .collect()
}
