//! What an FBX file holds that its model lacks.

use ufbx::SkinningMethod;

pub(super) fn warnings(scene: &ufbx::Scene) -> Vec<String> {
    let mut warnings = Vec::new();
    let mut note = |what: &str, elements: &mut dyn Iterator<Item = &ufbx::Element>| {
        // A shape's name is its node's.
        let name = |element: &ufbx::Element| {
            let named = element.instances.into_iter().next().map_or(element, |node| &node.element);
            format!("`{}`", named.name.escape_debug())
        };
        let names: Vec<String> = elements.map(name).collect();
        if !names.is_empty() {
            warnings.push(format!("{what}: {}", names.join(", ")));
        }
    };
    macro_rules! left_out {
        ($($list:ident: $what:literal),*) => {
            $(note(concat!($what, " are left out"), &mut scene.$list.iter().map(|it| &it.element));)*
        };
    }
    left_out!(
        nurbs_surfaces: "NURBS surfaces", nurbs_trim_surfaces: "trimmed NURBS surfaces", nurbs_curves: "NURBS curves",
        line_curves: "lines", procedural_geometries: "procedural shapes", cache_deformers: "vertex caches",
        constraints: "constraints", cameras: "cameras", lights: "lights"
    );
    let mut meshes = |what: &str, holds: &dyn Fn(&ufbx::Mesh) -> bool| {
        note(what, &mut scene.meshes.iter().filter(|mesh| holds(mesh)).map(|mesh| &mesh.element));
    };
    meshes("meshes with no faces are left out", &|mesh| mesh.num_triangles == 0 && mesh.num_vertices > 0);
    meshes("only the first skin is read of", &|mesh| mesh.skin_deformers.len() > 1);
    meshes("only the first set of UVs is read of", &|mesh| mesh.uv_sets.len() > 1);
    meshes("vertex colours are left out of", &|mesh| mesh.vertex_color.exists);
    meshes("subdivision is left out of", &|mesh| {
        mesh.subdivision_render_levels > 0 && mesh.subdivision_display_mode != ufbx::SubdivisionDisplayMode::Disabled
    });
    meshes("a blend of linear and dual-quaternion skinning becomes whichever weighs more in", &|mesh| {
        mesh.skin_deformers.iter().any(|skin| skin.skinning_method == SkinningMethod::BlendedDqLinear)
    });
    meshes("characters and `pose` skin by dual quaternions, which an exported glTF file cannot state", &|mesh| {
        mesh.skin_deformers.iter().any(|skin| super::meshes::is_dual(skin))
    });
    warnings
}
