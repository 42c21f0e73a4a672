//! What a scene must be like for a law to cover it, as far as its text can tell.

use sinew::glam::Vec3;

use super::sameness::twin;
use crate::Scene;
use crate::body::{BodyOptions, BodySpec, Kind};
use crate::geometry::PieceTree;
use crate::laws::Law;
use crate::laws::solid::Solid;
use crate::reader::Vector;
use crate::scene::{Action, Change, Group, JointSpec, SoftSpec, Vehicles};

/// An overlap of this share of the largest dynamic body's size is rounding.
const TOUCHING: f64 = 1e-4;

/// The error ends the sentence "the law needs …".
pub(in crate::laws) fn check(law: Law, scene: &Scene, solids: &[Solid]) -> Result<(), &'static str> {
    let need = |holds: bool, what| if holds { Ok(()) } else { Err(what) };
    let all = |holds: fn(&BodyOptions) -> bool| scene.bodies.iter().all(|body| holds(&body.options));
    check_soft(law, scene)?;
    let has_people = scene.walkers.len() + scene.characters.len() > 0;
    if matches!(law, Law::Strength | Law::Confinement | Law::Ride) || law == Law::Anywhere && has_people {
        need(has_people, "a walker or a character")?;
        need(scene.soak.is_none() && !starts_overlapping(scene, solids), "bodies that start apart, and no throws")?;
        let is_own_doing = |action: &Action| {
            let is_deed =
                matches!(action.change, Change::Velocity(_) | Change::Jump(_) | Change::Crouch(_) | Change::Limp(_));
            is_deed && action.target.group != Group::Body
        };
        need(law == Law::Confinement || scene.actions.iter().all(is_own_doing), "no actions but people's own moves")?;
        let is_driven = !scene.bodies.iter().all(is_passive) || !scene.joints.iter().all(JointSpec::is_passive);
        return need(
            law != Law::Strength || !is_driven && !solids.is_empty(),
            "a dynamic body, and no drive but people",
        );
    }
    need(!solids.is_empty(), "a dynamic body")?;
    if law == Law::Finite {
        return Ok(());
    }
    need(scene.walkers.is_empty() && scene.characters.is_empty() && scene.soak.is_none(), "only bodies and joints")?;
    need(all(|options| options.centre_of_mass.is_none()), "centres of mass that follow from the shapes")?;
    need(!starts_overlapping(scene, solids), "bodies that do not overlap at the start")?;
    let is_compared =
        matches!(law, Law::Translation | Law::Rotation | Law::Anywhere | Law::Deck | Law::Sleep | Law::Balance);
    let drives = |action: &Action| is_compared && matches!(action.change, Change::Drive(_) | Change::Wheels(_));
    need(law == Law::Solidity || scene.actions.iter().all(drives), "a scene with no actions")?;
    let vehicles = || scene.key::<Vehicles>().into_iter().flat_map(Vehicles::all);
    let needs_no_air = matches!(law, Law::Deck | Law::LinearMomentum | Law::AngularMomentum);
    need(!needs_no_air || vehicles().all(|it| it.drag == Some(0.0) && it.downforce == 0.0), "vehicles with no drag")?;
    match law {
        Law::Energy => {
            need(scene.bodies.iter().all(is_passive), "a scene with no moving kinematic body or conveyor")?;
            need(scene.joints.iter().all(JointSpec::is_passive), "joints that start closed and drive nothing")
        }
        Law::LinearMomentum | Law::AngularMomentum => {
            need(scene.settings.gravity == Vec3::ZERO, "a scene with no gravity")?;
            let is_free = all(|options| options.kind == Kind::Dynamic && is_unlocked(options));
            need(is_free && scene.joints.iter().all(|joint| joint.a.is_some()), "bodies that nothing holds in place")?;
            need(all(|options| options.linear_damping.0 + options.angular_damping.0 == 0.0), "bodies with no damping")
        }
        Law::Rotation => need(all(is_unlocked), "bodies with no locked axes"),
        Law::Deck => {
            need(all(|options| is_unlocked(options) && options.linear_damping.0 == 0.0), "no locks or damping")
        }
        Law::Symmetry => {
            need(solids.iter().all(|solid| twin(scene, solids, solid).is_some()), "a mirror image across x = 0")
        }
        _ => Ok(()),
    }?;
    need(has_scale(law, scene, solids), "bodies that start in motion")
}

/// Whether the scene starts with some of what the law conserves. If not, a judge would set rounding against rounding.
fn has_scale(law: Law, scene: &Scene, solids: &[Solid]) -> bool {
    let starts = || solids.iter().map(|solid| solid.start(scene));
    let moves_against = |other: Vec3| starts().any(|(_, [velocity, _])| velocity != other);
    let spins = starts().any(|(_, [_, spin])| spin != Vec3::ZERO);
    match law {
        Law::Energy => {
            spins
                || moves_against(Vec3::ZERO)
                || starts().any(|(share, _)| scene.settings.gravity * share != Vec3::ZERO)
        }
        Law::LinearMomentum => moves_against(Vec3::ZERO),
        Law::AngularMomentum => spins || moves_against(solids[0].start(scene).1[0]),
        _ => true,
    }
}

/// The error ends the same sentence.
fn check_soft(law: Law, scene: &Scene) -> Result<(), &'static str> {
    let all = |holds: fn(&SoftSpec) -> bool, what| if scene.soft_bodies.iter().all(holds) { Ok(()) } else { Err(what) };
    match law {
        Law::Finite | Law::Sleep => Ok(()),
        Law::Energy => all(|soft| soft.body.wind.is_none_or(|wind| wind == Vec3::ZERO), "soft bodies in no wind"),
        Law::LinearMomentum | Law::AngularMomentum | Law::Translation | Law::Rotation | Law::Anywhere | Law::Deck => {
            all(
                |soft| soft.body.wind.is_none() && soft.body.linear_damping == 0.0 && !soft.is_pinned(),
                "soft bodies with no pins, wind or damping",
            )
        }
        _ => all(|_| false, "a scene with no soft bodies"),
    }
}

fn is_unlocked(options: &BodyOptions) -> bool {
    ![options.lock_translation, options.lock_rotation].into_iter().flatten().flatten().any(|locked| locked)
}

fn is_passive(body: &BodySpec) -> bool {
    let BodyOptions { kind, velocity: Vector(velocity), angular_velocity: Vector(angular_velocity), .. } = body.options;
    (kind != Kind::Kinematic || [velocity, angular_velocity] == [Vec3::ZERO; 2])
        && body.parts().all(|(.., surface)| surface.surface_velocity.is_none_or(|speed| speed.0 == Vec3::ZERO))
}

fn starts_overlapping(scene: &Scene, solids: &[Solid]) -> bool {
    let allowed = TOUCHING * solids.iter().map(Solid::size).fold(0.0, f64::max);
    let tree = PieceTree::of_bodies(&scene.bodies, |_| true);
    let mut dynamic = tree.pieces.iter().filter(|piece| scene.bodies[piece.body].options.kind == Kind::Dynamic);
    dynamic.any(|piece| {
        tree.near(&piece.bounds()).any(|other| {
            other.body != piece.body
                && piece.filter.meets(other.filter)
                && !scene.are_joined(piece.body, other.body)
                && piece.overlap(other, 0.0).is_some_and(|depth| f64::from(depth) > allowed)
        })
    })
}
