//! Finds the contacts and joints of the rigid bodies that soft ones may push.

use glam::Vec3A;
use sinew_core::Position;
use sinew_physics::{BodyId, JointAxis, JointId, JointKind, Physics};

use crate::island::{Bound, Support};
use crate::survey::is_loose;
use crate::transfer::Group;

/// So many bodies that only hold those others go along with each soft body.
const MOST_HELPERS: usize = 16;
const AXES: [JointAxis; 6] =
    [JointAxis::X, JointAxis::Y, JointAxis::Z, JointAxis::Twist, JointAxis::SwingY, JointAxis::SwingZ];
/// A rope joint is taut within this share of its length.
const TAUT: f32 = 0.999;

/// Adds to some loose bodies, which are in order, the nearest of those that they touch or are joined to.
pub(crate) fn add_helpers(physics: &Physics, bodies: &mut Vec<BodyId>) {
    let (own, mut next) = (bodies.len(), 0);
    while next < bodies.len() && bodies.len() < own + MOST_HELPERS {
        let (body, first) = (bodies[next], bodies.len());
        let touched = physics.contacts(body).into_iter().flatten().map(|contact| contact.other.body);
        let ends = physics.joints_of(body).into_iter().flatten().filter_map(|joint| physics.joint_bodies(joint).ok());
        for other in touched.chain(ends.flat_map(|(a, b)| a.into_iter().chain([b]))) {
            if bodies[..own].binary_search(&other).is_err()
                && !bodies[own..].contains(&other)
                && is_loose(physics, other)
            {
                bodies.push(other);
            }
        }
        bodies[first..].sort_unstable();
        next += 1;
    }
    bodies.truncate(own + MOST_HELPERS);
}

impl Group {
    /// `None` for a loose body that is no part of the island, and `Some(None)` for one that cannot be pushed.
    fn end(&self, physics: &Physics, body: Option<BodyId>) -> Option<Option<usize>> {
        body.filter(|&body| is_loose(physics, body))
            .map_or(Some(None), |body| self.proxies.get(&body).copied().map(Some))
    }

    fn add_row(&mut self, ends: [Option<usize>; 2], point: Option<Vec3A>, axis: Vec3A, bound: Bound) {
        let ends = ends.map(|end| end.map(|proxy| (proxy, point.map(|it| it - self.island.proxies[proxy].position()))));
        self.island.supports.push(Support::new(&self.island.proxies, ends, axis, bound));
    }

    pub(crate) fn add_supports(&mut self, physics: &Physics, seconds: f32) {
        let (mut contacts, mut joints, view) = (Vec::new(), Vec::new(), physics.seen_from(Position(self.origin)));
        for &body in self.proxies.keys().filter(|&&body| is_loose(physics, body)) {
            let is_first = |other: BodyId| body < other || !is_loose(physics, other);
            contacts.extend(view.contacts(body).into_iter().flatten().filter(|contact| is_first(contact.other.body)));
            joints.extend(physics.joints_of(body).into_iter().flatten());
        }
        contacts.sort_by_key(|contact| (contact.collider, contact.other));
        joints.sort_unstable();
        joints.dedup();
        joints.into_iter().for_each(|joint| _ = self.add_joint(physics, joint));
        for contact in contacts {
            let [Some(own), Some(other)] = [contact.collider, contact.other].map(|it| self.end(physics, Some(it.body)))
            else {
                continue;
            };
            let (normal, force) =
                (Vec3A::from(contact.normal), contact.impulse / seconds / contact.points().len() as f32);
            let (first, second) = normal.any_orthonormal_pair();
            for &point in contact.points() {
                for (axis, bound) in
                    [(normal, Bound::Pushes(force)), (first, Bound::Friction), (second, Bound::Friction)]
                {
                    self.add_row([own, other], Some(point.into()), axis, bound);
                }
            }
        }
    }

    /// Only its locked axes count, and a taut rope.
    fn add_joint(&mut self, physics: &Physics, id: JointId) -> Option<()> {
        let (joint, (a, b), frames) =
            (physics.joint(id).ok()?, physics.joint_bodies(id).ok()?, physics.joint_frames(id).ok()?);
        let (ends, [on_a, on_b]) =
            ([self.end(physics, a)?, self.end(physics, Some(b))?], frames.map(|it| it.relative_to(self.origin)));
        let point = Some(on_b.position.into());
        if joint.kind() == JointKind::Distance {
            let ([low, high], (axis, length)) =
                (joint.limits_of(JointAxis::X)?, (on_b.position - on_a.position).normalize_and_length());
            let bound =
                if low == high { Bound::None } else { Bound::Pushes(physics.joint_state(id).ok()?.force.length()) };
            return (low == high || length > TAUT * high).then(|| self.add_row(ends, point, axis.into(), bound));
        }
        for (index, _) in
            AXES.iter().enumerate().filter(|(_, axis)| joint.limits_of(**axis).is_some_and(|[low, high]| low == high))
        {
            self.add_row(ends, point.filter(|_| index < 3), on_a.rotation * Vec3A::AXES[index % 3], Bound::None);
        }
        Some(())
    }
}
