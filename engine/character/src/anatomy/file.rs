//! An anatomy as TOML, for people to edit.

use serde::Deserialize;
use sinew_anim::Skeleton;
use sinew_core::glam::{Quat, Vec3};
use toml::Spanned;

use super::{Anatomy, BodyPart, Capsule, JointLimits, Segment};
use crate::Error;

const VERSION: u32 = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    version: Spanned<u32>,
    parts: Vec<Spanned<Entry>>,
}

/// A bone by name, or by index where names repeat.
#[derive(Deserialize)]
#[serde(untagged, expecting = "a bone's name or index")]
enum Bone {
    Name(String),
    Index(usize),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    bone: Bone,
    parent: Option<Bone>,
    #[serde(default)]
    segment: Segment,
    mass: f32,
    from: Vec3,
    to: Vec3,
    radius: f32,
    twist_degrees: Option<[f32; 2]>,
    swing_degrees: Option<[f32; 2]>,
    frame_on_parent: Option<Quat>,
    frame_on_part: Option<Quat>,
}

impl Bone {
    fn find(&self, skeleton: &Skeleton) -> Result<usize, String> {
        match self {
            Self::Name(name) => skeleton.joint(name).map_err(|_| format!("the skeleton has no bone `{name}`")),
            &Self::Index(joint) if joint < skeleton.joint_count() => Ok(joint),
            Self::Index(joint) => Err(format!("the skeleton has no bone {joint}")),
        }
    }
}

impl Entry {
    fn part(&self, skeleton: &Skeleton, earlier: &[BodyPart]) -> Result<BodyPart, String> {
        let parent_bone = self.parent.as_ref().map(|parent| parent.find(skeleton)).transpose()?;
        let parent = parent_bone.map(|bone| {
            let place = earlier.iter().position(|part| part.bone == bone);
            place.ok_or_else(|| format!("no earlier part has the bone `{}`", skeleton.names()[bone]))
        });
        let (bone, usual) = (self.bone.find(skeleton)?, JointLimits::default());
        // Without frames, the limits are about the rest pose, and the twist is about the capsule's length.
        let rest = skeleton.rest_model_pose();
        let at_rest = rest.rotation(parent_bone.unwrap_or(bone)).conjugate() * rest.rotation(bone);
        let on_part = self.frame_on_part.unwrap_or_else(|| super::limits::frame_along(self.to - self.from, Vec3::Y));
        let limits = JointLimits {
            on_parent: self.frame_on_parent.unwrap_or(at_rest * on_part),
            on_part,
            twist_degrees: self.twist_degrees.unwrap_or(usual.twist_degrees),
            swing_degrees: self.swing_degrees.unwrap_or(usual.swing_degrees),
        };
        let capsule = Capsule { from: self.from, to: self.to, radius: self.radius };
        let part =
            BodyPart { segment: self.segment, limits, ..BodyPart::new(bone, parent.transpose()?, capsule, self.mass) };
        part.check(earlier, skeleton)?;
        Ok(part)
    }
}

/// A joint as a TOML value that [`Bone`] reads.
fn bone_value(skeleton: &Skeleton, joint: usize) -> String {
    let name = &skeleton.names()[joint];
    if skeleton.joint(name) != Ok(joint) || name.contains(char::is_control) {
        return joint.to_string();
    }
    format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\""))
}

fn segment_value(segment: Segment) -> String {
    let value = toml::Value::try_from(segment).ok();
    format!("\"{}\"", value.as_ref().and_then(toml::Value::as_str).expect("a segment is written as its name"))
}

impl Anatomy {
    /// The anatomy as TOML, which [`from_toml`](Self::from_toml) reads back exactly.
    pub fn to_toml(&self) -> String {
        let mut lines = vec![format!("version = {VERSION}")];
        let bone = |part: &BodyPart| bone_value(self.skeleton(), part.bone);
        for part in self.parts() {
            let (Capsule { from, to, radius }, limits) = (part.capsule, part.limits);
            lines.push(format!("\n[[parts]]\nbone = {}", bone(part)));
            lines.extend(part.parent.map(|parent| format!("parent = {}", bone(&self.parts()[parent]))));
            lines.push(format!("segment = {}\nmass = {:?}", segment_value(part.segment), part.mass));
            lines.push(format!("from = {:?}\nto = {:?}\nradius = {radius:?}", from.to_array(), to.to_array()));
            if part.parent.is_some() {
                lines.push(format!("twist_degrees = {:?}", limits.twist_degrees));
                lines.push(format!("swing_degrees = {:?}", limits.swing_degrees));
                lines.push(format!("frame_on_parent = {:?}", limits.on_parent.to_array()));
                lines.push(format!("frame_on_part = {:?}", limits.on_part.to_array()));
            }
        }
        lines.join("\n") + "\n"
    }

    /// Reads an anatomy for a skeleton from a TOML file.
    pub fn load(path: impl AsRef<std::path::Path>, skeleton: &Skeleton) -> Result<Self, Error> {
        let file = path.as_ref().display().to_string();
        let text = sinew_core::input::read_text(path.as_ref());
        Self::from_toml(
            &file,
            &text.map_err(|error| Error::invalid(&file, format!("cannot read it: {error}")))?,
            skeleton,
        )
    }

    /// Reads an anatomy for a skeleton. `file` names the text in errors.
    pub fn from_toml(file: &str, text: &str, skeleton: &Skeleton) -> Result<Self, Error> {
        let refuse = |offset: usize, cause: &str| {
            let line = 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
            Error::invalid(format!("{file}:{line}"), cause)
        };
        let document: Document =
            toml::from_str(text).map_err(|error| refuse(error.span().map_or(0, |span| span.start), error.message()))?;
        if *document.version.get_ref() != VERSION {
            return Err(refuse(document.version.span().start, &format!("this release reads version {VERSION} only")));
        }
        if !(1..=Self::MAX_PARTS).contains(&document.parts.len()) {
            return Err(refuse(0, &format!("there must be from 1 to {} parts", Self::MAX_PARTS)));
        }
        let mut parts = Vec::new();
        for entry in &document.parts {
            parts.push(entry.get_ref().part(skeleton, &parts).map_err(|cause| refuse(entry.span().start, &cause))?);
        }
        Self::new(skeleton, parts)
    }
}
