//! Wavefront OBJ: vertices and faces. All else in the file is passed over.

use glam::Vec3;
use sinew_anim::{Mesh, Model, Part, Skeleton};
use sinew_core::Transform;

use crate::error::{Fault, Outcome, ensure};
use crate::original::Original;
use crate::{Asset, LevelMesh, Units};

/// Cutting a face into triangles takes time that grows with the square of this.
const MAX_CORNERS: usize = 10_000;

pub(crate) fn level(bytes: &[u8], units: &Units) -> Outcome<LevelMesh> {
    let text = sinew_core::input::decode(bytes).replace("\r\n", "\n").replace('\r', "\n");
    let (mut level, mut faces, into_engine) = (LevelMesh::default(), Vec::new(), units.matrix());
    let mut statement = String::new();
    for (index, line) in text.lines().enumerate() {
        let line = line.split('#').next().unwrap_or_default().trim_end();
        statement.push_str(line.trim_end_matches('\\'));
        statement.push(' ');
        if line.ends_with('\\') {
            continue;
        }
        let at_line = |cause| Fault::new(format_args!("line {}", index + 1), cause);
        let mut words = statement.split_whitespace();
        match words.next() {
            Some("v") => level.vertices.push(into_engine.transform_point3(vertex(words).map_err(at_line)?)),
            Some("f") => faces.push((index + 1, face(words, level.vertices.len()).map_err(at_line)?)),
            _ => {}
        }
        statement.clear();
    }
    ensure!(!level.vertices.is_empty(), "line 1", "the file has no vertices");
    for (line, corners) in faces {
        let count = level.vertices.len();
        let highest = corners.iter().max().map_or(0, |&corner| corner as usize + 1);
        ensure!(highest <= count, format_args!("line {line}"), "vertex {highest} is out of range: there are {count}");
        triangulate(&corners, &mut level);
    }
    Ok(level)
}

/// The level as a model of one rigid mesh.
pub(crate) fn asset(level: &LevelMesh, units: Units) -> Outcome<Asset> {
    let build = || {
        let skeleton = Skeleton::new(&["mesh"], &[None], &[Transform::IDENTITY])?;
        let mesh = Mesh::builder(&level.vertices, level.triangles.as_flattened()).build()?;
        Model::new(&skeleton, vec![Part::attached(mesh, 0).named("mesh")], Vec::new())
    };
    Ok(Asset::new(build().map_err(|error| Fault::new("vertices", error))?, units, Original::default()))
}

fn vertex<'a>(mut words: impl Iterator<Item = &'a str>) -> Result<Vec3, String> {
    let mut coordinate = || {
        let word = words.next().ok_or("a vertex needs three coordinates")?;
        let number = word.replace(',', ".").parse().ok().filter(|number: &f32| number.is_finite());
        number.ok_or_else(|| format!("`{}` is not a finite number", word.escape_debug()))
    };
    Ok(Vec3::new(coordinate()?, coordinate()?, coordinate()?))
}

/// A negative index counts back from the latest of the `known` vertices.
fn face<'a>(words: impl Iterator<Item = &'a str>, known: usize) -> Result<Vec<u32>, String> {
    let corner = |word: &str| {
        let index: Option<i32> = word.split('/').next().and_then(|index| index.parse().ok());
        let from_zero = index.map(|index| i64::from(index) + if index < 0 { known as i64 } else { -1 });
        let corner = from_zero.and_then(|index| u32::try_from(index).ok());
        corner.ok_or_else(|| format!("`{}` is not the number of a vertex", word.escape_debug()))
    };
    let corners: Vec<u32> = words.map(corner).collect::<Result<_, _>>()?;
    if !(3..=MAX_CORNERS).contains(&corners.len()) {
        return Err(format!("a face needs from 3 to {MAX_CORNERS} corners, not {}", corners.len()));
    }
    Ok(corners)
}

fn triangulate(corners: &[u32], level: &mut LevelMesh) {
    if let [a, b, c] = *corners {
        return level.triangles.push([a, b, c]);
    }
    let origin = level.vertices[corners[0] as usize];
    let points: Vec<Vec3> = corners.iter().map(|&corner| level.vertices[corner as usize] - origin).collect();
    let Some(normal) = points.windows(2).map(|edge| edge[0].cross(edge[1])).sum::<Vec3>().try_normalize() else {
        return;
    };
    let (across, along) = normal.any_orthonormal_pair();
    let mut cut: Vec<usize> = Vec::new();
    earcut::Earcut::new().earcut(points.iter().map(|point| [point.dot(across), point.dot(along)]), &[], &mut cut);
    for &[a, b, c] in cut.as_chunks().0 {
        let faces_front = (points[b] - points[a]).cross(points[c] - points[a]).dot(normal) >= 0.0;
        level.triangles.push(if faces_front { [a, b, c] } else { [a, c, b] }.map(|corner| corners[corner]));
    }
}
