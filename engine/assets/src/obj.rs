//! Wavefront OBJ: vertices and faces. All else in the file is passed over.

use glam::Vec3;
use obj::{ObjData, ObjError, SimplePolygon};
use sinew_anim::{Mesh, Model, Part, Skeleton};
use sinew_core::Transform;

use crate::error::{Fault, Outcome, ensure};
use crate::original::Original;
use crate::{Asset, LevelMesh, Units};

/// Cutting a face into triangles takes time that grows with the square of this.
const MAX_CORNERS: usize = 10_000;

/// Each line's first word and the rest, without comments. A line that is continued leaves an empty one.
fn statements(bytes: &[u8]) -> Vec<(String, String)> {
    let (mut all, mut open) = (Vec::new(), String::new());
    for line in sinew_core::input::decode_lines(bytes).lines() {
        let line = line.split('#').next().unwrap_or_default().trim();
        open.extend([line.trim_end_matches('\\'), " "]);
        let whole = if line.ends_with('\\') { String::new() } else { std::mem::take(&mut open) };
        let (word, rest) = whole.split_once(char::is_whitespace).unwrap_or_default();
        all.push((word.to_owned(), rest.trim().to_owned()));
    }
    all
}

/// Whether the start of a file has a line with a vertex, after nothing but OBJ's other statements.
pub(crate) fn starts_like_one(start: &[u8]) -> bool {
    let is_preamble = |word: &str| ["", "mtllib", "usemtl", "o", "g", "s", "vt", "vn"].contains(&word);
    let first = statements(start).into_iter().find(|(word, _)| !is_preamble(word));
    first.is_some_and(|(word, rest)| {
        word == "v" && rest.starts_with(|it: char| it.is_ascii_digit() || "+-.".contains(it))
    })
}

/// Its material libraries or, of one of those, its textures. A name may hold spaces, or follow others or options.
pub(crate) fn named_files(bytes: &[u8]) -> Vec<String> {
    let names_a_file =
        |word: &str| ["mtllib", "bump", "disp", "decal", "refl", "norm"].contains(&word) || word.starts_with("map_");
    let mut found = Vec::new();
    for (_, rest) in statements(bytes).iter().filter(|(word, _)| names_a_file(word)) {
        let endings = rest.match_indices(' ').map(|(at, _)| &rest[at + 1..]);
        found.extend(endings.chain(rest.split(' ')).chain([rest.as_str()]).map(str::to_owned));
    }
    found
}

pub(crate) fn level(bytes: &[u8], units: &Units) -> Outcome<LevelMesh> {
    let (statements, at) = (statements(bytes), |index: usize| format!("line {}", index + 1));
    // The parser would refuse a fault in what is passed over, and knows no decimal comma.
    let geometry = |(word, rest): &(String, String)| match word.as_str() {
        "v" | "f" => format!("{word} {}\n", rest.replace(',', ".")),
        _ => "\n".to_owned(),
    };
    let parsed = ObjData::load_buf(String::from_iter(statements.iter().map(geometry)).as_bytes());
    let parsed = parsed.map_err(|error| match error {
        ObjError::ArgumentListFailure { line_number, .. } => {
            Fault::new(at(line_number), "a vertex needs three numbers")
        }
        ObjError::MalformedFaceGroup { line_number, .. } | ObjError::ZeroVertexNumber { line_number } => {
            Fault::new(at(line_number), "a face's corners must be the numbers of vertices, from 1")
        }
        other => Fault::new("content", other),
    })?;
    let lines_of =
        |kind: &'static str| statements.iter().enumerate().filter(move |(_, it)| it.0 == kind).map(|it| it.0);
    let mut level = LevelMesh::default();
    for (&position, line) in parsed.position.iter().zip(lines_of("v")) {
        ensure!(Vec3::from(position).is_finite(), at(line), "the vertex is not finite");
        level.vertices.push(units.matrix().transform_point3(position.into()));
    }
    let count = level.vertices.len();
    ensure!(count > 0, "line 1", "the file has no vertices");
    let faces = parsed.objects.iter().flat_map(|object| &object.groups).flat_map(|group| &group.polys);
    for (SimplePolygon(corners), line) in faces.zip(lines_of("f")) {
        let (sides, highest) = (corners.len(), corners.iter().map(|corner| corner.0).max().unwrap_or(0));
        ensure!(
            (3..=MAX_CORNERS).contains(&sides),
            at(line),
            "a face needs from 3 to {MAX_CORNERS} corners, not {sides}"
        );
        ensure!(
            highest < count,
            at(line),
            "vertex {} is out of range: there are {count}",
            highest.wrapping_add(1) as isize
        );
        triangulate(&Vec::from_iter(corners.iter().map(|corner| corner.0 as u32)), &mut level);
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
