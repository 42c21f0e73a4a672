//! What a character looks like and plays: the keys that `characters` and `crowds` share.

use std::path::PathBuf;

use serde::Serialize;
use sinew::anim::Clip;
use sinew::anim::skin::Method;
use sinew::assets::Asset;
use sinew::{Graph, Model};

use super::document::Value;
use super::field::{Field, Read, Table};
use super::outfit::Outfit;
use super::wardrobe::{MotionFault, Source, Travel, Wardrobe};
use crate::error::{Fault, suggestion};

pub(super) const ROLE_KEYS: &[&str] = &[
    "clip",
    "blend",
    "graph",
    "scale",
    "root_motion",
    "skin",
    "skinning",
    "foot_ik",
    "follow_ground",
    "walker",
    "travel_from_feet",
    "trace_bones",
];
/// The parameter that chooses among the clips of `blend`.
const BLEND_PARAMETER: &str = "blend";

#[derive(Debug, Serialize)]
pub(crate) struct Role {
    #[serde(skip)]
    pub model: Model,
    /// The model's file, with its materials.
    #[serde(skip)]
    pub asset: Option<Asset>,
    #[serde(skip)]
    pub playing: Graph,
    /// The joint that stands for the character in a trace.
    #[serde(skip)]
    pub hips: usize,
    /// The joints of `trace_bones`.
    #[serde(skip)]
    pub traced_joints: Vec<usize>,
    #[serde(flatten)]
    source: Source,
    clip: Option<usize>,
    blend: Option<Vec<BlendPoint>>,
    graph: Option<PathBuf>,
    #[serde(flatten)]
    pub outfit: Outfit,
    travel_from_feet: bool,
    pub scale: f32,
    pub root_motion: bool,
    pub skin: bool,
    pub skinning: Method,
    pub foot_ik: bool,
    pub follow_ground: bool,
    pub walker: bool,
    pub trace_bones: Vec<String>,
}

#[derive(Debug, Serialize)]
struct BlendPoint {
    clip: usize,
    at: f32,
}

/// A clip by name or index.
pub(super) fn clip_index(field: Field<'_>, model: &Model) -> Read<usize> {
    let names = || model.clips().iter().map(|clip| clip.name());
    match field.value() {
        _ if model.clips().is_empty() => Err(Fault::new(field.offset(), "the model has no clips")),
        Value::Text(name) => names().position(|known| known == name).ok_or_else(|| {
            Fault::new(field.offset(), format!("the model has no clip `{name}`; {}", suggestion(name, names())))
        }),
        _ => Ok(field.whole_between(0, model.clips().len() as u32 - 1)? as usize),
    }
}

pub(super) fn joint_index(field: Field<'_>, model: &Model) -> Read<usize> {
    let (name, names) = (field.text()?, model.skeleton().names());
    names.iter().position(|known| *known == name).ok_or_else(|| {
        let hint = suggestion(&name, names.iter().map(String::as_str));
        Fault::new(field.offset(), format!("the model has no bone `{name}`; {hint}"))
    })
}

/// The highest joint that is named like the hips, or else the first joint of the first skin.
fn find_hips(model: &Model) -> usize {
    let is_hips = |name: &String| {
        let name = name.to_lowercase();
        ["hips", "hip", "pelvis"].iter().any(|word| name.trim_end_matches(|c: char| !c.is_alphabetic()).ends_with(word))
    };
    let skins = model.parts().iter().map(|part| part.skin().joints()).filter(|joints| joints.len() > 1);
    let first_joint = skins.flatten().next().copied();
    model.skeleton().names().iter().position(is_hips).or(first_joint).unwrap_or(0)
}

impl Role {
    pub(super) fn read(table: Table<'_>, wardrobe: &mut Wardrobe<'_>) -> Read<Self> {
        for [first, second] in [["clip", "blend"], ["clip", "graph"], ["blend", "graph"]] {
            table.exclusive(first, second)?;
        }
        let place_of = |keys: &[&str]| keys.iter().find_map(|key| table.get(key)).map_or(table.offset(), Field::offset);
        let source = Source::read(table, wardrobe.folder)?;
        let (model, asset) = wardrobe.model(&source).map_err(|error| {
            let keys: &[&str] = if error.is::<MotionFault>() { &["motions"] } else { &["file", "physique", "motions"] };
            Fault::new(place_of(keys), error)
        })?;
        let point = |point: Field<'_>| {
            let point = point.table(&[&["clip", "at"]])?;
            Ok(BlendPoint { clip: clip_index(point.required("clip")?, &model)?, at: point.required("at")?.real()? })
        };
        let methods = [("linear", Method::Linear), ("dual_quaternion", Method::DualQuaternion)];
        let mut role = Self {
            playing: Graph::rest(model.skeleton()),
            hips: find_hips(&model),
            traced_joints: table.each("trace_bones", |bone| joint_index(bone, &model))?,
            source,
            asset,
            outfit: Outfit::read(table, &model, wardrobe.folder)?,
            travel_from_feet: table.or("travel_from_feet", false, Field::flag)?,
            clip: table.optional("clip", |clip| clip_index(clip, &model))?,
            blend: table.optional("blend", |points| points.list_of_at_least(1, point))?,
            graph: table.optional("graph", |graph| Ok(wardrobe.folder.join(graph.text()?)))?,
            scale: table.or("scale", 1.0, Field::positive)?,
            root_motion: table.or("root_motion", false, Field::flag)?,
            skin: table.or("skin", false, Field::flag)?,
            skinning: table.or("skinning", Method::Linear, |method| method.choice(&methods))?,
            foot_ik: table.or("foot_ik", false, Field::flag)?,
            follow_ground: table.or("follow_ground", false, Field::flag)?,
            walker: table.or("walker", false, Field::flag)?,
            trace_bones: table.each("trace_bones", Field::text)?,
            model,
        };
        role.playing =
            role.build_graph(wardrobe).map_err(|error| Fault::new(place_of(&["clip", "blend", "graph"]), error))?;
        Ok(role)
    }

    fn build_graph(&self, wardrobe: &mut Wardrobe<'_>) -> Result<Graph, Box<dyn std::error::Error>> {
        if let Some(path) = &self.graph {
            return wardrobe.graph(&self.model, path);
        }
        let travel = match (self.root_motion, self.travel_from_feet) {
            (false, _) => Travel::None,
            (true, false) => Travel::Root,
            (true, true) => Travel::Feet,
        };
        let mut clip = |index| wardrobe.clip(&self.model, index, travel);
        if let Some(points) = &self.blend {
            let clips = points.iter().map(|point| clip(point.clip)).collect::<Result<Vec<_>, _>>()?;
            let placed: Vec<(f32, &Clip)> = points.iter().map(|point| point.at).zip(&clips).collect();
            return Ok(Graph::blend_1d(BLEND_PARAMETER, &placed)?);
        }
        self.clip.map_or_else(|| Ok(self.playing.clone()), |index| Ok(Graph::clip(&clip(index)?)?))
    }
}
