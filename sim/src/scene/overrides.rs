//! Changes to a scene's values from outside its file, for sweeps and `sinew run --set`.

use std::path::{Component, Path, PathBuf};

use crate::error::{Fault, suggestion};
use crate::reader::document::{self, Entry, Node, Value};

/// The lists and tables whose members draw random numbers.
const GENERATORS: [&str; 3] = ["scatter", "crowds", "soak"];

/// What to change in a scene as it is read.
///
/// ```
/// use sinew_sim::{Overrides, Scene};
///
/// let overrides = Overrides::new().seed(7).set("steps", "20").set("scatter.body.count", "10");
/// assert_eq!(Scene::load_with("pile", &overrides)?.steps(), 20);
/// # Ok::<(), sinew_sim::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Overrides {
    seed: u32,
    values: Vec<(String, String)>,
    root: Option<PathBuf>,
}

impl Overrides {
    /// No change.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds to the seed of every generator: scatters, crowds, terrain and the soak.
    pub fn seed(self, seed: u32) -> Self {
        Self { seed, ..self }
    }

    /// Sets the value at a dotted path, in which a list's member goes by index or `name`: `bodies.ball.position.1`.
    /// The value is TOML or JSON, and anything else is text.
    pub fn set(mut self, path: impl Into<String>, value: impl Into<String>) -> Self {
        self.values.push((path.into(), value.into()));
        self
    }

    /// Looks for files that the scene names by absolute path in a copy of the file system under `root`.
    pub(crate) fn files_under(self, root: impl Into<PathBuf>) -> Self {
        Self { root: Some(root.into()), ..self }
    }

    pub(super) fn apply(&self, scene: &mut Node) -> Result<(), Fault> {
        for (path, text) in &self.values {
            let dotted = path.replace('[', ".").replace(']', "");
            let node = dotted
                .split('.')
                .try_fold(&mut *scene, child)
                .map_err(|fault| Fault { cause: format!("cannot set `{path}`: {}", fault.cause), ..fault })?;
            let offset = node.offset;
            node.value = parse_value(text);
            visit(node, "", &mut |_, inner| {
                inner.offset = offset;
                if let Value::Table(entries) = &mut inner.value {
                    entries.iter_mut().for_each(|entry| entry.key_offset = offset);
                }
            });
        }
        if self.seed != 0 {
            visit(scene, "", &mut |key, node| self.reseed(key, node));
        }
        if let Some(root) = &self.root {
            visit(scene, "", &mut |_, node| relocate(node, root));
        }
        Ok(())
    }

    fn reseed(&self, key: &str, node: &mut Node) {
        let is_generator = GENERATORS.contains(&key) || text_at(node, "type") == Some("terrain");
        if !is_generator || !matches!(node.value, Value::Table(_)) {
            return;
        }
        let Ok(seed) = child(node, "seed") else { return };
        match seed.value {
            Value::Null => seed.value = Value::Number(self.seed.into()),
            Value::Number(own) if f64::from(own as u32) == own => {
                seed.value = Value::Number((own as u32).wrapping_add(self.seed).into());
            }
            // The reader will refuse it.
            _ => {}
        }
    }
}

/// Calls `work` on a node and all within it, with the key that each lies under.
pub(super) fn visit(node: &mut Node, key: &str, work: &mut impl FnMut(&str, &mut Node)) {
    work(key, node);
    match &mut node.value {
        Value::List(items) => items.iter_mut().for_each(|item| visit(item, key, work)),
        Value::Table(entries) => entries.iter_mut().for_each(|entry| visit(&mut entry.node, &entry.key, work)),
        _ => {}
    }
}

fn relocate(node: &mut Node, root: &Path) {
    let Value::Text(text) = &mut node.value else { return };
    let copy = root.join(without_root(Path::new(text)));
    if Path::new(text).is_absolute() && copy.is_file() {
        *text = copy.to_string_lossy().into_owned();
    }
}

/// An absolute path as a relative one, with no `..` left in it.
pub(super) fn without_root(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::Normal(name) => plain.push(name),
            Component::ParentDir => _ = plain.pop(),
            _ => {}
        }
    }
    plain
}

fn parse_value(text: &str) -> Value {
    let from_toml = || match document::parse(&format!("value = {text}"), false).ok()?.value {
        Value::Table(mut entries) if entries.len() == 1 => entries.pop().map(|entry| entry.node),
        _ => None,
    };
    from_toml().or_else(|| document::parse(text, true).ok()).map_or(Value::Text(text.to_owned()), |node| node.value)
}

fn text_at<'a>(node: &'a Node, key: &str) -> Option<&'a str> {
    let Value::Table(entries) = &node.value else { return None };
    match &entries.iter().find(|entry| entry.key == key)?.node.value {
        Value::Text(text) => Some(text),
        _ => None,
    }
}

/// A member of a list or table. A table gains the key if it lacks it.
fn child<'a>(node: &'a mut Node, key: &str) -> Result<&'a mut Node, Fault> {
    let offset = node.offset;
    if matches!(node.value, Value::Null) {
        if key.parse::<usize>().is_ok() {
            return Err(Fault::new(offset, "the scene does not state that list, so set the whole of it"));
        }
        node.value = Value::Table(Vec::new());
    }
    match &mut node.value {
        Value::Table(entries) => {
            let index = entries.iter().position(|entry| entry.key == key).unwrap_or(entries.len());
            if index == entries.len() {
                let node = Node { offset, value: Value::Null };
                entries.push(Entry { key: key.to_owned(), key_offset: offset, node });
            }
            Ok(&mut entries[index].node)
        }
        Value::List(items) => {
            let named = items.iter().position(|item| text_at(item, "name") == Some(key));
            let Some(index) = named.or(key.parse().ok()).filter(|&index| index < items.len()) else {
                let mut names = items.iter().filter_map(|item| text_at(item, "name")).peekable();
                let hint = if names.peek().is_some() { format!("; {}", suggestion(key, names)) } else { String::new() };
                return Err(Fault::new(offset, format!("the list of {} has no member `{key}`{hint}", items.len())));
            };
            Ok(&mut items[index])
        }
        _ => Err(Fault::new(offset, format!("a single value has no member `{key}`"))),
    }
}
