//! Reads a body from a NumPy archive with SMPL's array names.

use std::io::{Cursor, Read};
use std::path::Path;

use glam::Vec3;
use npyz::{NpyFile, Order};
use sinew_core::input;

use super::{BodyArrays, ParametricBody};
use crate::Error;

/// The most that one array may unpack to.
const MAX_ARRAY_BYTES: u64 = 1 << 30;
/// SMPL-H and SMPL-X begin with the same joints.
const JOINT_NAMES: &str = "pelvis left_hip right_hip spine1 left_knee right_knee spine2 left_ankle right_ankle spine3 \
    left_foot right_foot neck left_collar right_collar head left_shoulder right_shoulder left_elbow right_elbow \
    left_wrist right_wrist";

type Archive<'a> = zip::ZipArchive<Cursor<&'a [u8]>>;

impl ParametricBody {
    /// Reads a `.npz` file with the dense arrays `v_template`, `f`, `shapedirs`, `posedirs`, `J_regressor`, `weights`
    /// and `kintree_table`.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let refuse = |cause| Error::File { file: path.as_ref().display().to_string(), cause };
        let bytes = input::read_file(path.as_ref(), input::MAX_FILE_BYTES);
        let arrays = read(&bytes.map_err(|error| refuse(format!("cannot read it: {error}")))?).map_err(refuse)?;
        Self::new(arrays).map_err(|error| refuse(error.to_string()))
    }
}

struct Array {
    shape: Vec<usize>,
    strides: Vec<usize>,
    values: Vec<f32>,
}

impl Array {
    fn at<const N: usize>(&self, index: [usize; N]) -> f32 {
        self.values[index.iter().zip(&self.strides).map(|(index, stride)| index * stride).sum::<usize>()]
    }

    /// The entries of a row that are not zero.
    fn sparse_rows(&self) -> Vec<Vec<(usize, f32)>> {
        let row =
            |row| (0..self.shape[1]).map(|column| (column, self.at([row, column]))).filter(|it| it.1 != 0.0).collect();
        (0..self.shape[0]).map(row).collect()
    }

    /// Of an array of vertices by 3 by directions.
    fn directions(&self) -> Vec<Vec<Vec3>> {
        let offset = |vertex, direction| Vec3::from([0, 1, 2].map(|axis| self.at([vertex, axis, direction])));
        (0..self.shape[2]).map(|direction| (0..self.shape[0]).map(|it| offset(it, direction)).collect()).collect()
    }
}

/// `shape` has `None` where any length will do.
fn array(archive: &mut Archive<'_>, name: &str, shape: &[Option<usize>]) -> Result<Array, String> {
    let entry = archive.by_name(&format!("{name}.npy")).map_err(|_| format!("it has no array `{name}`"))?;
    let mut bytes = Vec::new();
    let outcome = entry.take(MAX_ARRAY_BYTES).read_to_end(&mut bytes).and_then(|_| parse(&bytes));
    let array = outcome.map_err(|error| format!("`{name}`: {error}"))?;
    let fits = |(&length, wanted): (&usize, &Option<usize>)| length > 0 && wanted.is_none_or(|wanted| wanted == length);
    if array.shape.len() != shape.len() || !array.shape.iter().zip(shape).all(fits) {
        return Err(format!("`{name}` has the shape {:?}, which does not fit the other arrays", array.shape));
    }
    Ok(array)
}

fn parse(bytes: &[u8]) -> std::io::Result<Array> {
    let file = NpyFile::new(bytes)?;
    let count = file.shape().iter().try_fold(1_u64, |count, &length| count.checked_mul(length));
    if count.is_none_or(|count| count > bytes.len() as u64) {
        return Err(std::io::Error::other("it is shorter than its shape says"));
    }
    let shape: Vec<usize> = file.shape().iter().map(|&length| length as usize).collect();
    let stride = |axis: usize| match file.order() {
        Order::C => shape[axis + 1..].iter().product(),
        Order::Fortran => shape[..axis].iter().product(),
    };
    let strides = (0..shape.len()).map(stride).collect();
    macro_rules! values_as {
        ($($kind:ty),*) => {$(
            if let Ok(values) = NpyFile::new(bytes)?.data::<$kind>() {
                let values = values.map(|value| value.map(|value| value as f32)).collect::<Result<_, _>>()?;
                return Ok(Array { shape, strides, values });
            }
        )*};
    }
    values_as!(f64, f32, i64, i32, u64, u32);
    Err(std::io::Error::other("it is not a dense array of numbers"))
}

fn read(bytes: &[u8]) -> Result<BodyArrays, String> {
    let archive = &mut Archive::new(Cursor::new(bytes)).map_err(|error| format!("it is no .npz file: {error}"))?;
    let template = array(archive, "v_template", &[None, Some(3)])?;
    let tree = array(archive, "kintree_table", &[Some(2), None])?;
    let faces = array(archive, "f", &[None, Some(3)])?;
    let (vertices, joints) = (template.shape[0], tree.shape[1]);
    let name =
        |joint| JOINT_NAMES.split_whitespace().nth(joint).map_or_else(|| format!("joint_{joint}"), str::to_owned);
    Ok(BodyArrays {
        template: (0..vertices).map(|vertex| Vec3::from([0, 1, 2].map(|axis| template.at([vertex, axis])))).collect(),
        triangles: (0..faces.shape[0]).map(|face| [0, 1, 2].map(|corner| faces.at([face, corner]) as u32)).collect(),
        shape_directions: array(archive, "shapedirs", &[Some(vertices), Some(3), None])?.directions(),
        names: (0..joints).map(name).collect(),
        parents: (0..joints).map(|joint| (joint > 0).then(|| tree.at([0, joint]) as usize)).collect(),
        regressor: array(archive, "J_regressor", &[Some(joints), Some(vertices)])?.sparse_rows(),
        weights: array(archive, "weights", &[Some(vertices), Some(joints)])?.sparse_rows(),
        correctives: array(archive, "posedirs", &[Some(vertices), Some(3), None])?.directions(),
    })
}
