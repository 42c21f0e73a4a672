//! A run of a scene as a page or as glTF.

use std::io;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use sinew_sim::{AtomicFile, Error, Playing, Record, Recording, Scene};

use crate::bake::Baker;
use crate::recorder::Recorder;

/// A page of a run with more steps than this keeps only its highlights.
const LONG_RUN_STEPS: u64 = 3600;

/// What to record of a run of a scene.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct SceneRecord {
    /// A name that ends in `.html` for the replay viewer, or in `.glb` for glTF animation.
    pub path: PathBuf,
    /// The steps at which a page has the debug layers. See [`Recorder::debug_steps`].
    pub debug_steps: Option<RangeInclusive<u64>>,
    /// Whether a page keeps the poses of every step, however long the run is.
    pub every_step: bool,
}

impl SceneRecord {
    /// A recording to this file.
    pub fn to(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), debug_steps: None, every_step: false }
    }
}

enum Writer {
    Page(Box<Recorder<AtomicFile>>),
    Gltf(Box<Baker<AtomicFile>>),
}

struct SceneRecording {
    path: PathBuf,
    writer: Writer,
}

impl Record for SceneRecord {
    fn path(&self) -> &Path {
        &self.path
    }

    fn start(&self, scene: &Scene, steps: RangeInclusive<u64>) -> Result<Box<dyn Recording>, Error> {
        let (path, failed) = (&self.path, failure(&self.path));
        let refused = |cause: String| Err(cannot_write(path, io::Error::other(cause)));
        scene.check_output(path)?;
        let (first, last) = steps.into_inner();
        if self.debug_steps.as_ref().is_some_and(|debug| *debug.start() > last || *debug.end() < first) {
            return refused(format!("the debug steps lie outside the run, which is {first}..{last}"));
        }
        let mut writer = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("html" | "htm") => {
                let title = Path::new(scene.name()).file_name().unwrap_or_default().to_string_lossy();
                let mut recorder = Recorder::new(AtomicFile::create(path)?, &title).map_err(&failed)?;
                if let Some(debug_steps) = &self.debug_steps {
                    recorder = recorder.debug_steps(debug_steps.clone());
                }
                Writer::Page(Box::new(recorder.highlights_only(!self.every_step && last - first > LONG_RUN_STEPS)))
            }
            Some("glb") if self.debug_steps.is_some() => return refused("only a page has debug layers".to_owned()),
            Some("glb") => Writer::Gltf(Box::new(Baker::new(AtomicFile::create(path)?).map_err(&failed)?)),
            _ => return refused("a recording's name must end in .html or .glb".to_owned()),
        };
        let catalogue = match &mut writer {
            Writer::Page(recorder) => recorder.catalogue(),
            Writer::Gltf(baker) => baker.catalogue(),
        };
        scene.names().for_each(|(id, name)| _ = catalogue.name(id, name));
        scene.assets().for_each(|(id, asset)| _ = catalogue.materials(id, asset));
        Ok(Box::new(SceneRecording { path: path.clone(), writer }))
    }
}

impl Recording for SceneRecording {
    fn capture(&mut self, playing: &Playing<'_>) -> Result<(), Error> {
        let outcome = match &mut self.writer {
            Writer::Page(recorder) => recorder.capture(playing.sim.frame(), &playing.world),
            Writer::Gltf(baker) => baker.capture(playing.sim.frame()),
        };
        outcome.map_err(failure(&self.path))
    }

    fn finish(self: Box<Self>) -> Result<AtomicFile, Error> {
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
        if is_refusal || AtomicFile::is_source_of(&error) {
            return cannot_write(path, error);
        }
        let cause =
            format!("{error}; {} needs temporary files there, unless TMPDIR names another folder", path.display());
        cannot_write(&std::env::temp_dir(), io::Error::new(error.kind(), cause))
    }
}

fn cannot_write(path: &Path, source: io::Error) -> Error {
    Error::File { path: path.to_owned(), verb: "write", source }
}
