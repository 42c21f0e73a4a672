//! Finds the form in which a balloon's skin bears its pressure, by dynamic relaxation with kinetic damping (Cundall 1976).

use glam::Vec3A;
use sinew_core::{SimdLevel, dispatch};

use crate::Error;
use crate::mesh::{Load, Mesh, PatchState};

const MOST_ROUNDS: usize = 4000;
/// It is at rest once its nodes' forces are this share of those that it began with.
const SETTLED: f32 = 1e-3;
/// A skin that has stretched to this many times its area finds no rest: a sphere's gives way at four.
const BURST: f32 = 5.0;

pub(super) fn inflate(mesh: &mut Mesh) -> Result<(), Error> {
    let (patch, mut state) = (&mesh.patches[0], PatchState::default());
    patch.load(&mut state, &[], &[]);
    let centre = mesh.topology.nodes.iter().sum::<Vec3A>() / mesh.node_count() as f32;
    let mut positions = Vec::from_iter(mesh.topology.nodes.iter().map(|node| node - centre));
    let (mut velocities, mut lists) = (vec![Vec3A::ZERO; positions.len()], state.forces.clone());
    let (load, seconds) =
        (Load { pressure: Some(|_| mesh.material.pressure), scale: 1.0 }, 0.8 / mesh.rate(mesh.stiffest));
    // A sphere of the skin's area holds the most.
    let area = BURST * mesh.topology.area();
    let most_volume = area * (area / std::f32::consts::PI).sqrt() / 6.0;
    let (mut first_residue, mut energy) = (None, 0.0);
    for _ in 0..MOST_ROUNDS {
        for (axis, list) in lists.iter_mut().enumerate() {
            list.iter_mut().zip(&positions).for_each(|(value, position)| *value = position[axis]);
        }
        let at = [&lists[0][..], &lists[1], &lists[2]];
        dispatch!(SimdLevel::widest(), simd => patch.find_forces(simd, (mesh, load), at, &mut state));
        let (before, mut residue) = (std::mem::take(&mut energy), 0.0);
        for (node, (velocity, mass)) in velocities.iter_mut().zip(&mesh.masses).enumerate() {
            let force = Vec3A::from(state.forces.each_ref().map(|list| list[node]));
            *velocity += force * (seconds / mass);
            (energy, residue) = (energy + mass * velocity.length_squared(), residue + force.length());
        }
        if residue < SETTLED * *first_residue.get_or_insert(residue) {
            break;
        }
        if energy < before {
            velocities.fill(Vec3A::ZERO);
            energy = 0.0;
        }
        positions.iter_mut().zip(&velocities).for_each(|(position, velocity)| *position += velocity * seconds);
        Error::unless(
            mesh.topology.volume(&positions) < most_volume,
            "pressure",
            "would burst a skin of its `stiffness`",
        )?;
    }
    let mut is_torn = false;
    patch.store(&state, &mut [], |_| is_torn = true);
    Error::unless(!is_torn, "pressure", "would stretch its skin past its `tear_strain`")?;
    mesh.material.volume = mesh.topology.volume(&positions);
    mesh.topology.start = Some(positions.into_iter().map(|position| position + centre).collect());
    Ok(())
}
