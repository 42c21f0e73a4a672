//! What joins a character to the physics: its ragdoll, springs and cape; and the `cloths` list and the `detail` table.

use std::path::{Path, PathBuf};

use serde::Serialize;
use sinew::glam::Vec3;
use sinew::{Anatomy, Character, Cloth, DetailRanges, Mode, Model, RagdollSettings, SpringBone};

use super::document::Value;
use super::field::{Field, Read, Table};
use super::names::{Names, Target};
use super::role::joint_index;
use crate::error::Fault;

pub(super) const OUTFIT_KEYS: &[&str] = &["ragdoll", "anatomy", "hit_boxes", "springs", "cape"];
pub(super) const MODES: &[(&str, Mode)] =
    &[("animated", Mode::Animated), ("powered", Mode::Powered), ("limp", Mode::Limp)];

#[derive(Debug, Serialize)]
pub(crate) struct Outfit {
    pub ragdoll: Option<RagdollSettings>,
    #[serde(rename = "anatomy")]
    anatomy_file: Option<PathBuf>,
    hit_boxes: Option<u32>,
    springs: Vec<SpringSpec>,
    cape: bool,
    #[serde(skip)]
    anatomy: Option<Anatomy>,
    #[serde(skip)]
    cloth: Option<Cloth>,
}

#[derive(Debug, Serialize)]
struct SpringSpec {
    bone: String,
    jiggle: Option<f32>,
    spring: Option<[f32; 2]>,
    #[serde(skip)]
    built: SpringBone,
}

fn ragdoll(field: Field<'_>) -> Read<Option<RagdollSettings>> {
    match field.value() {
        Value::Bool(on) => return Ok(on.then(RagdollSettings::default)),
        Value::Text(_) => return Ok(Some(field.choice(MODES)?.into())),
        Value::Table(_) => {}
        _ => return Err(field.must_be("true, false, a mode or a table")),
    }
    let keys =
        ["mode", "stiffness", "strength", "root_help", "reacts", "knock_down_speed", "gets_up", "layers", "mask"];
    let (table, mut settings) = (field.table(&[&keys])?, RagdollSettings::default());
    settings.mode = table.or("mode", settings.mode, |mode| mode.choice(MODES))?;
    settings.stiffness = table.or("stiffness", settings.stiffness, Field::non_negative)?;
    settings.strength = table.or("strength", settings.strength, Field::non_negative)?;
    settings.root_help = table.or("root_help", settings.root_help, Field::non_negative)?;
    settings.reacts = table.or("reacts", settings.reacts, Field::flag)?;
    settings.gets_up = table.or("gets_up", settings.gets_up, Field::flag)?;
    settings.layers = table.or("layers", settings.layers, Field::whole)?;
    settings.mask = table.or("mask", settings.mask, Field::whole)?;
    settings.knock_down_speed =
        table.or("knock_down_speed", settings.knock_down_speed, |speed| match speed.value() {
            Value::Bool(false) => Ok(None),
            _ => speed.positive().map(Some),
        })?;
    Ok(Some(settings))
}

fn spring(field: Field<'_>, model: &Model) -> Read<SpringSpec> {
    let table = field.table(&[&["bone", "jiggle", "spring"]])?;
    let (bone, jiggle) = (table.required("bone")?, table.optional("jiggle", Field::positive)?);
    let (joint, spring) = (joint_index(bone, model)?, table.optional("spring", |it| it.array(Field::non_negative))?);
    let built = jiggle.map_or(SpringBone::chain(joint), |reach| SpringBone::jiggle(joint, reach));
    Ok(SpringSpec {
        bone: bone.text()?,
        jiggle,
        spring,
        built: spring.map_or(built, |[hertz, ratio]| built.spring(hertz, ratio)),
    })
}

impl Outfit {
    pub(super) fn read(table: Table<'_>, model: &Model, folder: &Path) -> Read<Self> {
        let anatomy_file = table.optional("anatomy", |file| Ok(folder.join(file.text()?)))?;
        let load = |(field, path): (Field<'_>, &PathBuf)| {
            Anatomy::load(path, model.skeleton()).map_err(|it| Fault::new(field.offset(), it))
        };
        let anatomy = table.get("anatomy").zip(anatomy_file.as_ref()).map(load).transpose()?;
        let cape = table.or("cape", false, Field::flag)?;
        let cut = |field: Field<'_>| {
            let wearer = anatomy.clone().map_or_else(|| Anatomy::fit(model), Ok);
            wearer.and_then(|wearer| Cloth::cape(&wearer)).map_err(|error| Fault::new(field.offset(), error))
        };
        Ok(Self {
            ragdoll: table.or("ragdoll", None, ragdoll)?,
            hit_boxes: table.optional("hit_boxes", |steps| steps.whole_between(0, u16::MAX.into()))?,
            springs: table.each("springs", |field| spring(field, model))?,
            cloth: table.get("cape").filter(|_| cape).map(cut).transpose()?,
            anatomy_file,
            anatomy,
            cape,
        })
    }

    pub fn dress(&self, mut character: Character) -> Character {
        if let Some(settings) = self.ragdoll {
            character = character.ragdoll(settings);
        }
        if let Some(steps) = self.hit_boxes {
            character = character.hit_boxes(steps as u16);
        }
        let character = self.anatomy.iter().fold(character, Character::anatomy);
        let character = self.cloth.iter().fold(character, Character::cloth);
        self.springs.iter().map(|spring| spring.built).fold(character, Character::spring)
    }
}

/// A sheet that hangs from a line on a body.
#[derive(Debug, Serialize)]
pub(crate) struct ClothSpec {
    pub body: Target,
    edge: [Vec3; 2],
    drop: Vec3,
    cells: [u32; 2],
    wind: Vec3,
    #[serde(skip)]
    pub built: Cloth,
}

impl ClothSpec {
    pub(super) fn read(field: Field<'_>, names: &Names) -> Read<Self> {
        let table = field.table(&[&["body", "edge", "drop", "cells", "wind"]])?;
        let (edge, drop) = (table.required("edge")?.array(Field::vector)?, table.required("drop")?.vector()?);
        let (cells, wind) =
            (table.or("cells", [10; 2], |it| it.array(Field::whole))?, table.or("wind", Vec3::ZERO, Field::vector)?);
        let built = Cloth::sheet(edge, drop, cells, None).map(|sheet| sheet.wind(wind));
        let built = built
            .and_then(|cloth| cloth.check(0).map(|()| cloth))
            .map_err(|error| Fault::new(table.offset(), error))?;
        Ok(Self { body: names.body(table.required("body")?)?, edge, drop, cells, wind, built })
    }
}

#[derive(Debug, Serialize)]
pub(crate) struct DetailSpec {
    pub focus: Vec<Vec3>,
    pub cameras: Vec<Vec3>,
    #[serde(flatten)]
    pub ranges: DetailRanges,
}

impl DetailSpec {
    pub(super) fn read(field: Field<'_>) -> Read<Self> {
        let (table, usual) =
            (field.table(&[&["focus", "cameras", "middle", "far", "hysteresis"]])?, DetailRanges::default());
        let ([middle, far], focus) = (usual.distances(), table.each("focus", Field::vector)?);
        let ranges = DetailRanges::new(
            table.or("middle", middle, Field::non_negative)?,
            table.or("far", far, Field::non_negative)?,
            table.or("hysteresis", usual.hysteresis(), Field::share)?,
        );
        let cameras = table.or("cameras", focus.clone(), |cameras| cameras.list(Field::vector))?;
        Ok(Self { focus, cameras, ranges: ranges.map_err(|error| Fault::new(table.offset(), error))? })
    }
}
