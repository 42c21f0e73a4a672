//! The files that a scene needs, so that a sweep can ship them and notice when they change.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::document::{self, Node, Value};
use super::overrides::{visit, without_root};
use super::{Overrides, Scene};

/// Files of these kinds may name further files.
const TEXT_FORMATS: [&str; 3] = ["gltf", "json", "toml"];

impl Scene {
    /// The scene's file, if it has one, and every file that it names, directly or through another.
    /// Each is keyed by its place in a copy of the file system, as [`Overrides::files_under`] expects it.
    pub fn files(&self, overrides: &Overrides) -> BTreeMap<PathBuf, PathBuf> {
        let (mut found, path) = (BTreeMap::new(), Path::new(&self.name));
        note(path, &mut found);
        if let Ok(mut root) = document::parse(&self.text, false)
            && overrides.apply(&mut root).is_ok()
        {
            follow(&mut root, path, &mut found);
        }
        found
    }

    /// Where a file lies in a copy of the file system.
    #[doc(hidden)]
    pub fn place_in_copy(path: &Path) -> PathBuf {
        without_root(&std::path::absolute(path).unwrap_or_else(|_| path.to_owned()))
    }
}

/// Says whether the path is a file that was not yet known.
fn note(path: &Path, found: &mut BTreeMap<PathBuf, PathBuf>) -> bool {
    path.is_file() && found.insert(Scene::place_in_copy(path), path.to_owned()).is_none()
}

fn follow(root: &mut Node, owner: &Path, found: &mut BTreeMap<PathBuf, PathBuf>) {
    let folder = owner.parent().unwrap_or(Path::new(""));
    visit(root, "", &mut |key, node| {
        let Value::Text(text) = &node.value else { return };
        let path = match key {
            "name" | "target" => return,
            "uri" => folder.join(&*percent_encoding::percent_decode_str(text).decode_utf8_lossy()),
            _ => folder.join(text),
        };
        let is_text =
            path.extension().is_some_and(|it| TEXT_FORMATS.iter().any(|known| it.eq_ignore_ascii_case(known)));
        if note(&path, found)
            && is_text
            && let Ok(text) = sinew::input::read_text(&path)
            && let Ok(mut inner) = document::parse(text.trim_start_matches('\u{feff}'), false)
        {
            follow(&mut inner, &path, found);
        }
    });
}
