//! Props on sockets, and extra meshes bound to a character's skeleton by bone name.

use glam::Affine3A;
use sinew_core::Transform;

use super::{Model, Part, Skin};
use crate::{Error, ModelPose, Skeleton};

/// A place fixed to a joint, where a prop sits.
///
/// ```
/// use sinew_anim::{Socket, humanoid};
/// use sinew_core::Transform;
///
/// let model = humanoid::model();
/// let hat = Socket::new(model.skeleton(), "head", Transform::at(0.0, 0.2, 0.0))?;
/// assert!(hat.matrix(model.skeleton().rest_model_pose()).translation.y > 1.7);
/// # Ok::<(), sinew_anim::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[doc(alias = "attachment")]
pub struct Socket {
    joint: usize,
    offset: Affine3A,
}

impl Socket {
    /// A socket at `offset` in the space of the joint with this name.
    pub fn new(skeleton: &Skeleton, joint: &str, offset: Transform) -> Result<Self, Error> {
        if !offset.is_finite() {
            return Err(Error::Argument(format!("the offset of the socket on `{joint}` is not finite")));
        }
        Ok(Self { joint: skeleton.joint(joint)?, offset: offset.to_affine() })
    }

    /// The joint that carries it.
    pub fn joint(&self) -> usize {
        self.joint
    }

    /// Where it is, in model space.
    pub fn matrix(&self, pose: &ModelPose) -> Affine3A {
        pose.matrices()[self.joint] * self.offset
    }
}

impl Model {
    /// The model with the parts of `prop`, held in their rest pose, added at a socket.
    pub fn holding(&self, prop: &Model, socket: &Socket) -> Result<Self, Error> {
        if socket.joint >= self.skeleton().joint_count() {
            return Err(Error::Argument("the socket is for another skeleton".to_owned()));
        }
        let rest = prop.skeleton().rest_model_pose().matrices();
        let held = prop.parts().iter().map(|part| {
            let pairs = part.skin.pairs().map(|(joint, bind)| (socket.joint, socket.offset * rest[joint] * bind));
            Part { skin: Skin::from_pairs(pairs), first_curve: None, ..part.clone() }
        });
        Ok(self.with_parts(self.parts().iter().cloned().chain(held).collect()))
    }

    /// The model with the parts of `armour` added, each bone of theirs bound to the joint here of the same name.
    ///
    /// A bone that this skeleton lacks rides on its nearest ancestor that it has. A part that is skinned only to
    /// unknown bones is an error. Morph targets follow the curves here that have their names.
    pub fn wearing(&self, armour: &Model) -> Result<Self, Error> {
        let worn = armour.parts().iter().map(|part| rebind(part, armour.skeleton(), self.skeleton()));
        let parts: Result<_, _> = self.parts().iter().cloned().map(Ok).chain(worn).collect();
        Ok(self.with_parts(parts?))
    }
}

fn rebind(part: &Part, from: &Skeleton, to: &Skeleton) -> Result<Part, Error> {
    let namesake =
        |joint: usize| Some(&from.names()[joint]).filter(|name| !name.is_empty()).and_then(|name| to.joint(name).ok());
    let unknown = |joint: usize| Error::Unknown { kind: "joint", name: from.names()[joint].clone() };
    let joints = part.skin.joints();
    if part.mesh.influences_per_vertex() > 0 && joints.iter().all(|&joint| namesake(joint).is_none()) {
        return Err(unknown(joints[0]));
    }
    let rebind_bone = |(joint, mut bind): (usize, Affine3A)| {
        for ancestor in from.lineage(joint) {
            match namesake(ancestor) {
                Some(found) => return Ok((found, bind)),
                None => bind = from.rest_pose().get(ancestor).to_affine() * bind,
            }
        }
        Err(unknown(joint))
    };
    let pairs: Vec<_> = part.skin.pairs().map(rebind_bone).collect::<Result<_, _>>()?;

    let count = part.mesh.morph_targets().len();
    let first_curve = part.first_curve.filter(|_| count > 0).and_then(|first| {
        let names = &from.curve_names()[first..first + count];
        to.curve_names().windows(count).position(|candidates| candidates == names)
    });
    Ok(Part { skin: Skin::from_pairs(pairs), first_curve, ..part.clone() })
}
