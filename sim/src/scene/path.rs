//! The `paths` list.

use sinew::paths::{Curve, Kind, Path, Spacing};

use super::field::{Field, Read, Table};
use crate::error::{Fault, suggestion};

const KINDS: &[(&str, Kind)] = &[
    ("lagrange5", Kind::Lagrange5),
    ("lagrange4", Kind::Lagrange4),
    ("polynomial", Kind::Polynomial),
    ("catmull_rom", Kind::CatmullRom),
    ("bezier", Kind::Bezier),
    ("linear", Kind::Linear),
];

#[derive(Debug)]
pub(super) struct NamedPath {
    pub name: String,
    /// The path from each step on, starting with step 0.
    versions: Vec<(u64, Path)>,
}

#[derive(Debug)]
pub(super) struct Paths(pub Vec<NamedPath>);

impl Paths {
    pub fn read(table: Table<'_>) -> Read<Self> {
        let mut paths = Self(Vec::new());
        table.each("paths", |field| {
            let path = NamedPath::read(field)?;
            if paths.0.iter().any(|earlier| earlier.name == path.name) {
                return Err(Fault::new(field.offset(), format!("the name `{}` already belongs to a path", path.name)));
            }
            paths.0.push(path);
            Ok(())
        })?;
        Ok(paths)
    }

    /// The named path's place in the list, and the path as it starts.
    pub fn find(&self, field: Field<'_>) -> Read<(usize, &Path)> {
        let name = field.text()?;
        let index = self.0.iter().position(|path| path.name == name).ok_or_else(|| {
            let hint = suggestion(&name, self.0.iter().map(|path| path.name.as_str()));
            Fault::new(field.offset(), format!("no path has the name `{name}`; {hint}"))
        })?;
        Ok((index, self.0[index].after(0)))
    }
}

impl NamedPath {
    fn read(field: Field<'_>) -> Read<Self> {
        let table = field.table(&[&["name", "points", "kind", "spacing", "times", "closed", "tolerance", "edits"]])?;
        table.exclusive("spacing", "times")?;
        let spacings = [
            ("chord_length", &Spacing::ChordLength),
            ("uniform", &Spacing::Uniform),
            ("chebyshev", &Spacing::Chebyshev),
        ];
        let spacing = match table.optional("times", |times| times.list(|time| time.real().map(f64::from)))? {
            Some(times) => Spacing::Times(times),
            None => table.or("spacing", &Spacing::ChordLength, |field| field.choice(&spacings))?.clone(),
        };
        let (points, tolerance) = (table.required("points")?, table.or("tolerance", 0.001, Field::positive)?);
        let curve = Curve::through(&points.list(Field::vector)?)
            .kind(table.or("kind", Kind::default(), |kind| kind.choice(KINDS))?)
            .closed(table.or("closed", false, Field::flag)?)
            .spacing(spacing);
        let path = curve.build().and_then(|curve| Path::with_tolerance(curve, tolerance));
        let path = path.map_err(|error| Fault::new(table.get("times").unwrap_or(points).offset(), error))?;
        let mut named = Self { name: table.required("name")?.text()?, versions: vec![(0, path)] };
        table.each("edits", |edit| named.read_edit(edit))?;
        Ok(named)
    }

    fn read_edit(&mut self, field: Field<'_>) -> Read<()> {
        let table = field.table(&[&["step", "position", "node", "time"]])?;
        table.exclusive("node", "time")?;
        let (latest, path) = &self.versions[self.versions.len() - 1];
        let step = table.required("step")?.whole_between((*latest as u32).max(1), u32::MAX)?;
        let position = table.required("position")?.vector()?;
        let (node, time) = (table.optional("node", Field::whole)?, table.optional("time", Field::real)?);
        let edited = path.edited(|curve| match (node, time) {
            (Some(node), _) => curve.move_node(node as usize, position),
            (_, Some(time)) => curve.insert_node(time.into(), position),
            _ => curve.push_node(position),
        });
        self.versions.push((step.into(), edited.map_err(|error| Fault::new(table.offset(), error))?));
        Ok(())
    }

    pub fn after(&self, step: u64) -> &Path {
        &self.versions[self.versions.partition_point(|(from, _)| *from <= step) - 1].1
    }

    pub fn is_edited_at(&self, step: u64) -> bool {
        self.versions.iter().any(|(from, _)| *from == step)
    }
}
