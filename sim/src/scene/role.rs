//! What a character looks like and plays: the keys that `characters` and `crowds` share.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Serialize;
use sinew::anim::skin::Method;
use sinew::anim::{Clip, GraphLoader, RootMotion, humanoid};
use sinew::assets::{Asset, Importer, UpAxis};
use sinew::{Graph, Model};

use super::document::Value;
use super::field::{Field, Read, Table};
use crate::error::{Fault, suggestion};

pub(super) const ROLE_KEYS: &[&str] = &[
    "file",
    "metres_per_unit",
    "up_axis",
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
    "ragdoll",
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
    pub scale: f32,
    pub root_motion: bool,
    pub skin: bool,
    pub skinning: Method,
    pub foot_ik: bool,
    pub follow_ground: bool,
    pub walker: bool,
    pub trace_bones: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
struct Source {
    file: Option<PathBuf>,
    metres_per_unit: Option<f32>,
    up_axis: Option<UpAxis>,
}

#[derive(Debug, Serialize)]
struct BlendPoint {
    clip: usize,
    at: f32,
}

/// Reads each file, and packs each clip, once for the whole scene.
pub(super) struct Wardrobe<'a> {
    folder: &'a Path,
    assets: Vec<(Source, Asset)>,
    /// By the model's hash and the clip's index.
    travelling_clips: BTreeMap<(u64, usize), Clip>,
    graphs: BTreeMap<(u64, PathBuf), Graph>,
}

impl<'a> Wardrobe<'a> {
    pub fn new(folder: &'a Path) -> Self {
        Self { folder, assets: Vec::new(), travelling_clips: BTreeMap::new(), graphs: BTreeMap::new() }
    }

    fn path(&self, field: Field<'_>) -> Read<PathBuf> {
        Ok(self.folder.join(field.text()?))
    }

    fn asset(&mut self, source: &Source) -> Result<Option<Asset>, sinew::assets::Error> {
        let Some(path) = &source.file else { return Ok(None) };
        if let Some((_, asset)) = self.assets.iter().find(|(known, _)| known == source) {
            return Ok(Some(asset.clone()));
        }
        let mut importer = Importer::new();
        if let Some(metres) = source.metres_per_unit {
            importer = importer.metres_per_unit(metres);
        }
        if let Some(up) = source.up_axis {
            importer = importer.up_axis(up);
        }
        let asset = importer.asset(path)?;
        self.assets.push((source.clone(), asset.clone()));
        Ok(Some(asset))
    }

    /// A clip to play. For root motion, its travel over the ground is taken out of its pose.
    fn clip(&mut self, model: &Model, index: usize, root_motion: bool) -> Result<Clip, sinew::anim::Error> {
        let plain = model.clip(index)?;
        if !root_motion || plain.root_joint().is_some() {
            return Ok(plain);
        }
        let key = (model.content_hash(), index);
        if let Some(clip) = self.travelling_clips.get(&key) {
            return Ok(clip.clone());
        }
        // A clip that moves no joint's position has no travel to take.
        let Ok(source) = model.clips()[index].with_root_motion(RootMotion::planar()) else { return Ok(plain) };
        let clip = Clip::new(&source)?;
        self.travelling_clips.insert(key, clip.clone());
        Ok(clip)
    }

    fn graph(&mut self, model: &Model, path: &Path) -> Result<Graph, sinew::anim::Error> {
        let key = (model.content_hash(), path.to_owned());
        if let Some(graph) = self.graphs.get(&key) {
            return Ok(graph.clone());
        }
        let graph = GraphLoader::new(model.skeleton(), model.clips()).load(path)?;
        self.graphs.insert(key, graph.clone());
        Ok(graph)
    }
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

fn joint_index(field: Field<'_>, model: &Model) -> Read<usize> {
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
        if let Some(ragdoll) = table.get("ragdoll").filter(|field| !matches!(field.value(), Value::Bool(false))) {
            return Err(Fault::new(ragdoll.offset(), "this release cannot generate a `ragdoll`"));
        }
        let place_of = |keys: &[&str]| keys.iter().find_map(|key| table.get(key)).map_or(table.offset(), Field::offset);
        let source = Source {
            file: table.optional("file", |file| wardrobe.path(file))?,
            metres_per_unit: table.optional("metres_per_unit", Field::positive)?,
            up_axis: table.optional("up_axis", |up| up.choice(&[("y", UpAxis::Y), ("z", UpAxis::Z)]))?,
        };
        let asset = wardrobe.asset(&source).map_err(|error| Fault::new(place_of(&["file"]), error))?;
        let model = asset.as_ref().map_or_else(humanoid::model, |asset| asset.model().clone());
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
            clip: table.optional("clip", |clip| clip_index(clip, &model))?,
            blend: table.optional("blend", |points| points.list_of_at_least(1, point))?,
            graph: table.optional("graph", |graph| wardrobe.path(graph))?,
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

    fn build_graph(&self, wardrobe: &mut Wardrobe<'_>) -> Result<Graph, sinew::anim::Error> {
        if let Some(path) = &self.graph {
            return wardrobe.graph(&self.model, path);
        }
        let mut clip = |index| wardrobe.clip(&self.model, index, self.root_motion);
        if let Some(points) = &self.blend {
            let clips = points.iter().map(|point| clip(point.clip)).collect::<Result<Vec<_>, _>>()?;
            let placed: Vec<(f32, &Clip)> = points.iter().map(|point| point.at).zip(&clips).collect();
            return Graph::blend_1d(BLEND_PARAMETER, &placed);
        }
        self.clip.map_or_else(|| Ok(self.playing.clone()), |index| Graph::clip(&clip(index)?))
    }
}
