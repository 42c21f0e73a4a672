//! One sweep each of cyclic coordinate descent and of FABRIK, along a linkage that does not branch.

use glam::{Quat, Vec3};
use sinew_core::math;

use super::linkage::{Link, Linkage};
use super::turn::arc;

/// The turn of a link that best takes `from` to `to`: about its hinge, if it is one.
fn aim(link: &Link, from: Vec3, to: Vec3) -> Quat {
    match link.limit.and_then(|limit| limit.hinge_axis()).map(|axis| link.frame * axis) {
        Some(axis) => arc(from.reject_from_normalized(axis), to.reject_from_normalized(axis)),
        None => arc(from, to),
    }
}

/// Turns each joint in turn, from the tip to the root, to point the end at the goal.
pub(super) fn descend(linkage: &mut Linkage, goal: Vec3) {
    let last = linkage.links().len() - 1;
    let mut end = linkage.links()[last].position;
    for index in (0..last).rev() {
        let link = linkage.links()[index];
        linkage.turn(index, aim(&link, end - link.position, goal - link.position));
        linkage.place(index);
        end = link.position + (linkage.links()[index].frame * link.frame.conjugate()) * (end - link.position);
    }
    linkage.place_from(0);
}

/// Drags the chain by its end to the goal, and then by its root back to its place.
pub(super) fn reach_back_and_forth(linkage: &mut Linkage, goal: Vec3) {
    let links = linkage.links_mut();
    let last = links.len() - 1;
    links[last].position = goal;
    for index in (0..last).rev() {
        let (link, child) = (links[index], links[index + 1]);
        let frame = arc(link.frame * child.offset, child.position - link.position) * link.frame;
        links[index].position = child.position - frame * child.offset;
        links[index].frame = frame;
    }
    for index in 0..last {
        let dragged = linkage.links()[index + 1];
        linkage.place(index);
        let link = linkage.links()[index];
        linkage.turn(index, aim(&link, link.frame * dragged.offset, dragged.position - link.position));
        linkage.place(index);
        if index + 1 < last {
            present_hinge(linkage, index);
        }
    }
    linkage.place(last);
}

/// If a link's child is a hinge, twists the link about its bone until the hinge can bend towards the next dragged joint.
fn present_hinge(linkage: &mut Linkage, index: usize) {
    let [link, child, next] = [0, 1, 2].map(|step| linkage.links()[index + step]);
    let Some(axis) = child.limit.and_then(|limit| limit.hinge_axis()) else { return };
    let bone = (link.frame * child.offset).normalize_or_zero();
    let hinge = (link.frame * child.rotation * axis).reject_from_normalized(bone);
    // It grows with the bend, so a straight joint asks for nothing.
    let wanted = bone.cross((next.position - child.position).normalize_or_zero());
    let bent = (link.frame * child.rotation * next.offset).normalize_or_zero();
    let side = bone.cross(bent).dot(hinge);
    linkage.turn(index, math::rotation_about(bone, hinge.cross(wanted).dot(bone) * side));
    linkage.place(index);
}
