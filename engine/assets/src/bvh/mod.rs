//! BVH motion capture: a skeleton and one clip, with no mesh.

mod hierarchy;
mod inference;
mod motion;
mod words;

use glam::{Quat, Vec3};
use hierarchy::Joint;
use motion::Motion;
use sinew_anim::{Interpolation, Model, Skeleton, SourceClip, Track};
use sinew_core::Transform;
use words::Words;

use crate::error::{Fault, Outcome};
use crate::original::Original;
use crate::{Asset, Units, UpAxis, names};

pub(crate) fn asset(name: &str, bytes: &[u8], metres: Option<f32>, up: Option<UpAxis>) -> Outcome<Asset> {
    let text = sinew_core::input::decode(bytes);
    let mut words = Words::new(&text);
    // In some encodings a letter's second byte is a brace.
    let is_legacy = text.contains(char::REPLACEMENT_CHARACTER);
    let joints =
        hierarchy::read(&mut words).map_err(|fault| if is_legacy { fault.via(names::CAUSE) } else { fault })?;
    let motion = Motion::read(&mut words, &joints)?;
    let (up_axis, rival) = up.map_or_else(|| inference::up_axis(&joints, &motion), |up| (up, None));
    let units = Units {
        metres_per_unit: metres.unwrap_or_else(|| inference::metres_per_unit(&joints, &motion)),
        up: up_axis,
        inferred: metres.is_none() || up.is_none(),
    };
    let model = assemble(name, &joints, &motion, &units).map_err(|error| Fault::new("MOTION", error))?;
    let doubt =
        |rival| format!("{rival:?} could be up too, and {up_axis:?} is taken, as at rest; state the axis if not");
    Ok(Asset::new(model, units, Original::default()).warning_of(rival.map(doubt)))
}

/// Every joint's axes are converted, not only the root's, so that the model has no scale and rests unrotated.
fn assemble(name: &str, joints: &[Joint], motion: &Motion, units: &Units) -> Result<Model, sinew_anim::Error> {
    let (into_metres, into_y_up) = (units.matrix(), Units { metres_per_unit: 1.0, ..*units }.matrix());
    let position = |position: Vec3| into_metres.transform_vector3(position);
    let rotation = |rotation: Quat| Quat::from_vec4(into_y_up.transform_vector3(rotation.xyz()).extend(rotation.w));

    let names = names::distinct(joints.iter().map(|joint| joint.name.as_str()));
    let parents: Vec<_> = joints.iter().map(|joint| joint.parent).collect();
    let rest: Vec<_> = joints.iter().map(|joint| Transform::from_position(position(joint.offset))).collect();
    let skeleton = Skeleton::new(&names, &parents, &rest)?;
    if motion.frame_count == 0 {
        return Model::new(&skeleton, Vec::new(), Vec::new());
    }

    let frames = 0..motion.frame_count;
    let times: Vec<f32> = frames.clone().map(|frame| (frame as f64 * motion.frame_time) as f32).collect();
    let mut tracks = Vec::new();
    for (index, joint) in joints.iter().enumerate() {
        if joint.channels.iter().any(|channel| !channel.is_rotation) {
            let keys: Vec<Vec3> = frames.clone().map(|frame| position(motion.position(joint, frame))).collect();
            tracks.push(Track::translation(index, Interpolation::Linear, &times, &keys)?);
        }
        if joint.channels.iter().any(|channel| channel.is_rotation) {
            let keys: Vec<Quat> = frames.clone().map(|frame| rotation(motion.rotation(joint, frame))).collect();
            tracks.push(Track::rotation(index, Interpolation::Linear, &times, &keys)?);
        }
    }
    Model::new(&skeleton, Vec::new(), vec![SourceClip::new(name, &skeleton, tracks)?])
}
