//! A run as a page or as glTF.

use std::io;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use sinew_viewer::{Baker, Catalogue, Recorder};

use super::Playing;
use crate::output::{AtomicFile, OutputFault};
use crate::scene::Group;
use crate::{Error, Scene};

/// A page of a run with more steps than this keeps only its highlights.
const LONG_RUN_STEPS: u64 = 3600;

/// What to record of a run.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Record {
    /// A name that ends in `.html` for the replay viewer, or in `.glb` for glTF animation.
    pub path: PathBuf,
    /// The steps at which a page has the debug layers. See [`Recorder::debug_steps`].
    pub debug_steps: Option<RangeInclusive<u64>>,
    /// Whether a page keeps the poses of every step, however long the run is.
    pub every_step: bool,
}

impl Record {
    /// A recording to this file.
    pub fn to(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), debug_steps: None, every_step: false }
    }
}

enum Writer {
    Page(Box<Recorder<AtomicFile>>),
    Gltf(Box<Baker<AtomicFile>>),
}

/// A recording under way, for a caller that takes the steps itself.
pub struct Recording {
    path: PathBuf,
    writer: Writer,
}

impl Recording {
    /// Starts one that will hold these steps.
    pub fn new(record: &Record, scene: &Scene, steps: RangeInclusive<u64>) -> Result<Self, Error> {
        let (path, failed) = (&record.path, failure(&record.path));
        let refused = |cause: String| Err(Error::writing(path)(io::Error::other(cause)));
        scene.check_output(path)?;
        let (first, last) = steps.into_inner();
        if record.debug_steps.as_ref().is_some_and(|debug| *debug.start() > last || *debug.end() < first) {
            return refused(format!("the debug steps lie outside the run, which is {first}..{last}"));
        }
        let mut writer = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("html" | "htm") => {
                let title = Path::new(scene.name()).file_name().unwrap_or_default().to_string_lossy();
                let mut recorder = Recorder::new(AtomicFile::create(path)?, &title).map_err(&failed)?;
                if let Some(debug_steps) = &record.debug_steps {
                    recorder = recorder.debug_steps(debug_steps.clone());
                }
                Writer::Page(Box::new(recorder.highlights_only(!record.every_step && last - first > LONG_RUN_STEPS)))
            }
            Some("glb") if record.debug_steps.is_some() => return refused("only a page has debug layers".to_owned()),
            Some("glb") => Writer::Gltf(Box::new(Baker::new(AtomicFile::create(path)?).map_err(&failed)?)),
            _ => return refused("a recording's name must end in .html or .glb".to_owned()),
        };
        match &mut writer {
            Writer::Page(recorder) => fill(recorder.catalogue(), scene),
            Writer::Gltf(baker) => fill(baker.catalogue(), scene),
        }
        Ok(Self { path: path.clone(), writer })
    }

    /// Adds the frame that was last presented.
    pub fn capture(&mut self, playing: &Playing<'_>) -> Result<(), Error> {
        let outcome = match &mut self.writer {
            Writer::Page(recorder) => recorder.capture(playing.sim.frame(), &playing.world),
            Writer::Gltf(baker) => baker.capture(playing.sim.frame()),
        };
        outcome.map_err(failure(&self.path))
    }

    /// Ends it, and only now makes its file.
    pub fn commit(self) -> Result<(), Error> {
        self.finish()?.commit()
    }

    pub(super) fn finish(self) -> Result<AtomicFile, Error> {
        let file = match self.writer {
            Writer::Page(recorder) => recorder.finish(),
            Writer::Gltf(baker) => baker.finish(),
        };
        file.map_err(failure(&self.path))
    }
}

/// Blames the right place: the writers keep their frames in temporary files until the end.
fn failure(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| {
        let is_refusal = error.kind() == io::ErrorKind::Other;
        let is_outputs = error.get_ref().is_some_and(|inner| inner.is::<OutputFault>());
        if is_refusal || is_outputs {
            return Error::writing(path)(error);
        }
        let cause =
            format!("{error}; {} needs temporary files there, unless TMPDIR names another folder", path.display());
        Error::writing(&std::env::temp_dir())(io::Error::new(error.kind(), cause))
    }
}

fn fill(catalogue: &mut Catalogue, scene: &Scene) {
    for (id, name) in scene.members().filter_map(|member| Some((member.id, member.name?))) {
        catalogue.name(id, name);
    }
    for (index, character) in scene.characters.iter().enumerate() {
        if let Some(asset) = &character.role.asset {
            catalogue.dress(scene.id(Group::Character, index), asset);
        }
    }
}
