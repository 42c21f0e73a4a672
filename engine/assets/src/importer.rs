use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use sinew_anim::Model;

use crate::error::Fault;
use crate::limits::read_file;
use crate::{Asset, Error, LevelMesh, Units, UpAxis, bvh, gltf, names, obj};

/// Reads a glTF, FBX, BVH or OBJ file as a model, in metres with +Y up.
pub fn load_model(path: impl AsRef<Path>) -> Result<Model, Error> {
    Importer::new().model(path)
}

/// Reads a glTF, FBX or OBJ file as one triangle mesh in world space.
pub fn load_level(path: impl AsRef<Path>) -> Result<LevelMesh, Error> {
    Importer::new().level(path)
}

/// The files that a model file refers to and that exist: buffers, material libraries and textures, in any folder.
///
/// A file that is no model has none.
pub fn files_named_by(path: impl AsRef<Path>) -> Vec<PathBuf> {
    let Ok((name, bytes, folder)) = open(path.as_ref()) else { return Vec::new() };
    let existing = |folder: &Path, names: Vec<String>| {
        Vec::from_iter(names.iter().map(|name| folder.join(name.replace('\\', "/"))).filter(|path| path.is_file()))
    };
    match detect_format(&name, &bytes) {
        Ok(Format::Gltf) => existing(&folder, gltf::named_files(&bytes)),
        #[cfg(feature = "fbx")]
        Ok(Format::Fbx) => existing(&folder, crate::fbx::named_files(&bytes)),
        Ok(Format::Obj) => {
            let libraries = existing(&folder, obj::named_files(&bytes));
            let opened = libraries.iter().filter_map(|library| open(library).ok());
            let textures = opened.flat_map(|(_, bytes, folder)| existing(&folder, obj::named_files(&bytes)));
            textures.chain(libraries.iter().cloned()).collect()
        }
        _ => Vec::new(),
    }
}

type FileSource = dyn Fn(&str) -> io::Result<Vec<u8>> + Send + Sync;

/// Settings for importing files or bytes. The format is told by the content, whatever the file is called.
#[derive(Clone, Default)]
#[must_use]
pub struct Importer {
    metres_per_unit: Option<f32>,
    up: Option<UpAxis>,
    outside_folder: bool,
    file_source: Option<Arc<FileSource>>,
}

enum Format {
    Gltf,
    Bvh,
    Fbx,
    Obj,
}

impl Importer {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps the file's own units and axes.
    pub fn file_units(self) -> Self {
        self.metres_per_unit(1.0).up_axis(UpAxis::Y)
    }

    /// States the file's unit of length, in place of what its format says or its content suggests.
    pub fn metres_per_unit(self, metres: f32) -> Self {
        Self { metres_per_unit: Some(metres), ..self }
    }

    /// States the file's up axis, in place of what its format says or its content suggests.
    pub fn up_axis(self, up: UpAxis) -> Self {
        Self { up: Some(up), ..self }
    }

    /// Lets a model refer to files outside its own folder, which is refused by default.
    pub fn allow_outside_folder(self) -> Self {
        Self { outside_folder: true, ..self }
    }

    /// Takes the files that a model refers to from the caller, by their relative paths, instead of from disk.
    pub fn files_from(self, source: impl Fn(&str) -> io::Result<Vec<u8>> + Send + Sync + 'static) -> Self {
        Self { file_source: Some(Arc::new(source)), ..self }
    }

    /// Reads a model from a file.
    pub fn model(&self, path: impl AsRef<Path>) -> Result<Model, Error> {
        Ok(self.model_and_units(path)?.0)
    }

    /// Reads a model from a file, and says which units and up axis it was converted from.
    pub fn model_and_units(&self, path: impl AsRef<Path>) -> Result<(Model, Units), Error> {
        let (name, bytes, folder) = open(path.as_ref())?;
        let asset = self.read_asset(&name, &bytes, Some(&folder), false)?;
        Ok((asset.model().clone(), asset.units()))
    }

    /// Reads a model from memory. `name` stands for it in errors, and names a BVH file's clip.
    pub fn model_from_bytes(&self, name: &str, bytes: &[u8]) -> Result<Model, Error> {
        Ok(self.read_asset(name, bytes, None, false)?.model().clone())
    }

    /// Reads a model from a file together with its materials and textures, so that it can be written again.
    pub fn asset(&self, path: impl AsRef<Path>) -> Result<Asset, Error> {
        let (name, bytes, folder) = open(path.as_ref())?;
        self.read_asset(&name, &bytes, Some(&folder), true)
    }

    /// As [`asset`](Self::asset), from memory. `name` stands for it in errors, and names a BVH file's clip.
    pub fn asset_from_bytes(&self, name: &str, bytes: &[u8]) -> Result<Asset, Error> {
        self.read_asset(name, bytes, None, true)
    }

    /// Reads a level from a file.
    pub fn level(&self, path: impl AsRef<Path>) -> Result<LevelMesh, Error> {
        let (name, bytes, folder) = open(path.as_ref())?;
        self.read_level(&name, &bytes, Some(&folder))
    }

    /// Reads a level from memory. `name` stands for it in errors.
    pub fn level_from_bytes(&self, name: &str, bytes: &[u8]) -> Result<LevelMesh, Error> {
        self.read_level(name, bytes, None)
    }

    fn read_asset(&self, name: &str, bytes: &[u8], folder: Option<&Path>, for_export: bool) -> Result<Asset, Error> {
        let units = self.stated_units(name)?;
        let outcome = match detect_format(name, bytes)? {
            Format::Gltf => gltf::asset(bytes, &|uri| self.fetch(folder, uri), &units, for_export),
            Format::Fbx => self.read_fbx(bytes, folder, for_export),
            Format::Obj => obj::level(bytes, &units).and_then(|level| obj::asset(&level, units)),
            Format::Bvh => {
                let clip_name = Path::new(name).file_stem().unwrap_or_default().to_string_lossy();
                bvh::asset(&clip_name, bytes, self.metres_per_unit, self.up)
            }
        };
        let asset = outcome.map_err(|fault| fault.in_file(name))?;
        Ok(asset.warning_of(names::warning(asset.model())))
    }

    fn read_level(&self, name: &str, bytes: &[u8], folder: Option<&Path>) -> Result<LevelMesh, Error> {
        let outcome = match detect_format(name, bytes)? {
            Format::Gltf => gltf::level(bytes, &|uri| self.fetch(folder, uri), &self.stated_units(name)?),
            Format::Fbx => Ok(LevelMesh::of_model(self.read_asset(name, bytes, folder, false)?.model())),
            Format::Obj => obj::level(bytes, &self.stated_units(name)?),
            Format::Bvh => Err(Fault::new("line 1", "a BVH file holds motion and no triangles, so it is no level")),
        };
        outcome.map_err(|fault| fault.in_file(name))
    }

    #[cfg(feature = "fbx")]
    fn read_fbx(&self, bytes: &[u8], folder: Option<&Path>, for_export: bool) -> Result<Asset, Fault> {
        let resolver = |uri: &str| self.fetch(folder, uri);
        crate::fbx::asset(bytes, self.metres_per_unit, self.up, for_export.then_some(&resolver))
    }

    #[cfg(not(feature = "fbx"))]
    fn read_fbx(&self, _: &[u8], _: Option<&Path>, _: bool) -> Result<Asset, Fault> {
        Err(Fault::new("header", "this is an FBX file, and the `fbx` feature is off"))
    }

    fn stated_units(&self, name: &str) -> Result<Units, Error> {
        let metres_per_unit = self.metres_per_unit.unwrap_or(1.0);
        if !(metres_per_unit.is_normal() && metres_per_unit > 0.0) {
            let cause = format_args!("it must be positive and finite, not {metres_per_unit}");
            return Err(Fault::new("metres_per_unit", cause).in_file(name));
        }
        Ok(Units { metres_per_unit, up: self.up.unwrap_or_default(), ..Units::ENGINE })
    }

    fn fetch(&self, folder: Option<&Path>, uri: &str) -> io::Result<Vec<u8>> {
        // Exporters on Windows sometimes write their own separator.
        let relative = uri.replace('\\', "/");
        if !self.outside_folder && !stays_inside(Path::new(&relative)) {
            return Err(io::Error::other("it lies outside the model's folder (see Importer::allow_outside_folder)"));
        }
        match (&self.file_source, folder) {
            (Some(source), _) => source(&relative),
            (None, Some(folder)) => read_file(&folder.join(relative)),
            (None, None) => Err(io::Error::other("a model in memory has no folder (see Importer::files_from)")),
        }
    }
}

fn open(path: &Path) -> Result<(String, Vec<u8>, PathBuf), Error> {
    let file = path.display().to_string();
    match read_file(path) {
        Ok(bytes) => Ok((file, bytes, path.parent().map(Path::to_path_buf).unwrap_or_default())),
        Err(cause) => Err(Error::Read { file, cause }),
    }
}

fn stays_inside(path: &Path) -> bool {
    let depth = path.components().try_fold(0_usize, |depth, component| match component {
        Component::Normal(_) => Some(depth + 1),
        Component::CurDir => Some(depth),
        Component::ParentDir => depth.checked_sub(1),
        Component::RootDir | Component::Prefix(_) => None,
    });
    depth.is_some()
}

/// Goes by the first bytes and, where those are damaged, by the extension, whose parser then says what is wrong.
fn detect_format(name: &str, bytes: &[u8]) -> Result<Format, Error> {
    const PEEK_BYTES: usize = 256;
    // OBJ has no mark of its own, and may begin with a licence.
    const OBJ_PEEK_BYTES: usize = 64 << 10;
    let start = sinew_core::input::decode(&bytes[..bytes.len().min(PEEK_BYTES)]).trim_start().to_ascii_uppercase();
    let extension = Path::new(name).extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    if start.starts_with("VERSION HTTPS://GIT-LFS") {
        return Err(Fault::new("line 1", "this is a Git LFS pointer, not the file: run `git lfs pull`").in_file(name));
    }
    match extension.as_str() {
        _ if bytes.starts_with(gltf::GLB_MAGIC) || start.starts_with('{') => Ok(Format::Gltf),
        _ if start.starts_with("HIERARCHY") => Ok(Format::Bvh),
        _ if start.starts_with("KAYDARA FBX") || start.starts_with("; FBX") => Ok(Format::Fbx),
        _ if obj::starts_like_one(&bytes[..bytes.len().min(OBJ_PEEK_BYTES)]) => Ok(Format::Obj),
        "fbx" => Ok(Format::Fbx),
        "obj" => Ok(Format::Obj),
        "glb" => Err(Fault::new("header", "the file does not start with `glTF`").in_file(name)),
        "gltf" => Ok(Format::Gltf),
        "bvh" => Ok(Format::Bvh),
        _ => Err(Error::UnknownFormat { file: name.to_owned() }),
    }
}
