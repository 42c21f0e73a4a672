//! Checks on a character, for an art pipeline.

mod checks;
mod repairs;

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::{Bone, Error, settings_file};

const VERSION: u32 = 1;

/// One kind of fault.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Rule {
    /// The skeleton is no humanoid, or lacks a required bone.
    Humanoid,
    /// Two bones share a name, or one breaks the naming convention.
    Naming,
    /// A bone of a skin moves nothing.
    UnusedBone,
    /// A looping clip ends elsewhere than it starts.
    LoopSeam,
    /// A vertex's weights do not sum to 1.
    WeightSum,
    /// A vertex has too many influences.
    Influences,
    /// A skin has too many bones.
    BoneCount,
    /// A bone is scaled more along one axis than another.
    NonUniformScale,
    /// A clip lacks a property, or has a bad value for one.
    Metadata,
}

impl fmt::Display for Rule {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// One fault.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// Its kind.
    pub rule: Rule,
    /// The name of the bone, mesh or clip.
    pub subject: String,
    /// What is wrong.
    pub message: String,
}

/// The rules and their limits. Change the fields of the default, or read them from TOML under the same names.
///
/// ```
/// let mut lint = sinew_rig::Lint::default();
/// assert_eq!(lint.check(&sinew_anim::humanoid::model())?, []);
/// lint.max_bones = 20;
/// assert_eq!(lint.check(&sinew_anim::humanoid::model())?[0].rule, sinew_rig::Rule::BoneCount);
/// # Ok::<(), sinew_rig::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, default)]
#[non_exhaustive]
pub struct Lint {
    version: u32,
    /// The rules that are off.
    pub ignore: Vec<Rule>,
    /// The template's optional bones that must be there too.
    pub required_bones: Vec<String>,
    /// Whether mapped bones must have the template's names.
    pub template_names: bool,
    /// What every bone's name must start with.
    pub bone_prefix: String,
    /// A clip loops if its metadata says so or, failing that, its name holds one of these words in any case.
    pub loop_words: Vec<String>,
    /// The most that a joint may turn across a loop's seam.
    pub max_seam_degrees: f32,
    /// The most that a vertex's weights may differ from 1 in sum.
    pub max_weight_error: f32,
    /// The most joints on one vertex.
    pub max_influences: usize,
    /// The most joints in one skin.
    pub max_bones: usize,
    /// The properties that every clip must have.
    pub required_metadata: Vec<String>,
    /// The values that `AnimType` may have. With none, any will do.
    pub anim_types: Vec<String>,
}

impl Default for Lint {
    fn default() -> Self {
        Self {
            version: VERSION,
            ignore: Vec::new(),
            required_bones: Vec::new(),
            template_names: false,
            bone_prefix: String::new(),
            loop_words: ["loop", "cycle"].map(str::to_owned).to_vec(),
            max_seam_degrees: 1.0,
            max_weight_error: 0.01,
            max_influences: 4,
            max_bones: 256,
            required_metadata: Vec::new(),
            anim_types: Vec::new(),
        }
    }
}

impl Lint {
    /// Reads rules from a TOML file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let (file, text) = settings_file::read(path.as_ref())?;
        let lint: Self = settings_file::parse(&file, &text)?;
        lint.required().map_err(|error| Error::File { file, cause: error.to_string() })?;
        Ok(lint)
    }

    /// Checks the settings, and gives the required bones.
    fn required(&self) -> Result<Vec<Bone>, Error> {
        if self.version != VERSION {
            return Err(Error::Argument(format!(
                "version {} is not known: this release reads {VERSION}",
                self.version
            )));
        }
        if self.max_influences == 0 {
            return Err(Error::Argument("`max_influences` must be at least 1".to_owned()));
        }
        self.required_bones.iter().map(|name| name.parse()).collect()
    }

    fn is_on(&self, rule: Rule) -> bool {
        !self.ignore.contains(&rule)
    }
}
