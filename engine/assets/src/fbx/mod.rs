//! FBX, binary and ASCII, through ufbx.

mod clips;
mod losses;
mod materials;
mod meshes;
mod nodes;
mod shapes;

use glam::{Affine3A, Mat3, Quat, Vec3};
use nodes::Rig;
use sinew_anim::Model;
use sinew_core::Transform;
use ufbx::CoordinateAxis;

use crate::error::{Fault, Outcome};
use crate::gltf::Resolver;
use crate::limits::Budget;
use crate::original::Original;
use crate::{Asset, Units, UpAxis};

const MAX_DEPTH: u32 = 1024;

fn load(bytes: &[u8], budget: &Budget, with_textures: bool) -> Outcome<ufbx::SceneRoot> {
    let options = ufbx::LoadOpts {
        temp_allocator: allocator(budget),
        result_allocator: allocator(budget),
        file_format: ufbx::FileFormat::Fbx,
        node_depth_limit: MAX_DEPTH,
        inherit_mode_handling: ufbx::InheritModeHandling::HelperNodes,
        index_error_handling: ufbx::IndexErrorHandling::AbortLoading,
        generate_missing_normals: true,
        clean_skin_weights: true,
        ignore_embedded: !with_textures,
        ..Default::default()
    };
    ufbx::load_memory(bytes, options).map_err(|error| fault("FBX content", &error))
}

/// The paths that its textures and caches may be at.
pub(crate) fn named_files(bytes: &[u8]) -> Vec<String> {
    let Ok(scene) = load(bytes, &Budget::new(bytes.len()), false) else { return Vec::new() };
    let textures = scene.textures.iter().map(|it| [&it.relative_filename, &it.absolute_filename]);
    let paths = textures.chain(scene.cache_files.iter().map(|it| [&it.relative_filename, &it.absolute_filename]));
    paths.flatten().flat_map(|path| [&**path, materials::file_name(path)]).map(str::to_owned).collect()
}

/// With a resolver for textures, the asset is fit to be exported.
pub(crate) fn asset(bytes: &[u8], metres: Option<f32>, up: Option<UpAxis>, files: Option<Resolver>) -> Outcome<Asset> {
    let budget = Budget::new(bytes.len());
    let scene = load(bytes, &budget, files.is_some())?;

    let axes = &scene.settings.axes;
    let stated = Mat3::from_cols(direction(axes.right), direction(axes.up), direction(axes.front)).transpose();
    let stated_up = [UpAxis::Y, UpAxis::Z, UpAxis::X].into_iter().find(|up| (stated * up.direction()).y != 0.0);
    let stated_metres = Some(scene.settings.unit_meters as f32).filter(|metres| metres.is_normal() && *metres > 0.0);
    let units = Units {
        metres_per_unit: metres.or(stated_metres).unwrap_or(1.0),
        up: up.or(stated_up).unwrap_or_default(),
        inferred: false,
    };
    let is_rotation = stated.determinant() > 0.0;
    let rotation = if up.is_none() && is_rotation { Quat::from_mat3(&stated) } else { units.rotation() };

    let mut rig = Rig::new(&scene, Transform::IDENTITY.rotated(rotation).scaled([units.metres_per_unit; 3]));
    let baked = clips::bake(&scene, &budget)?;
    let parts = meshes::read(&scene, &mut rig, &clips::moving_nodes(&baked), &budget)?;
    let skeleton = rig.skeleton()?;
    let model = Model::new(&skeleton, parts, clips::read(&scene, &baked, &rig, &skeleton)?);
    let model = model.map_err(|error| Fault::new("nodes", error))?;
    let mut original = files.map_or_else(Original::default, |files| materials::read(&scene, files));
    original.warnings.extend(losses::warnings(&scene));
    Ok(Asset::new(model, units, original))
}

fn allocator(budget: &Budget) -> ufbx::AllocatorOpts {
    ufbx::AllocatorOpts { memory_limit: budget.left(), ..Default::default() }
}

fn fault(place: impl std::fmt::Display, error: &ufbx::Error) -> Fault {
    Fault::new(place, format!("{} {}", &*error.description, error.info()).trim_end().escape_debug())
}

fn direction(axis: CoordinateAxis) -> Vec3 {
    match axis {
        CoordinateAxis::PositiveX => Vec3::X,
        CoordinateAxis::NegativeX => Vec3::NEG_X,
        CoordinateAxis::PositiveY => Vec3::Y,
        CoordinateAxis::NegativeY => Vec3::NEG_Y,
        CoordinateAxis::PositiveZ => Vec3::Z,
        CoordinateAxis::NegativeZ => Vec3::NEG_Z,
        CoordinateAxis::Unknown => Vec3::ZERO,
    }
}

fn vector(value: ufbx::Vec3) -> Vec3 {
    Vec3::new(value.x as f32, value.y as f32, value.z as f32)
}

fn rotation(value: ufbx::Quat) -> Quat {
    Quat::from_xyzw(value.x as f32, value.y as f32, value.z as f32, value.w as f32)
}

fn affine(m: &ufbx::Matrix) -> Affine3A {
    let columns = [m.m00, m.m10, m.m20, m.m01, m.m11, m.m21, m.m02, m.m12, m.m22, m.m03, m.m13, m.m23];
    Affine3A::from_cols_array(&columns.map(|value| value as f32))
}
