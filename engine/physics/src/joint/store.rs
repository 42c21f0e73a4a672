//! Joints as plain data, each in a list of both of its bodies.

use glam::Vec3;
use sinew_core::lanes::Row;
use sinew_core::{StateHasher, clone_by_field};

use super::family::Kin;
use super::layout::Pattern;
use super::{Joint, JointBreak, JointId};
use crate::Error;
use crate::store::{Bodies, NONE, put};

/// The slot that stands for the world as a joint's first body.
pub(super) const WORLD: u32 = NONE;

/// A new joint's load is not known, so it counts as strained for this long.
const FIRST_STRAIN_SECONDS: f32 = 0.03;

/// A joint's place among the bodies.
#[derive(Debug, Clone, Copy)]
pub(super) struct Link {
    pub(super) bodies: [u32; 2],
    /// The next joint of each body. Lists fall by slot, so their order owes nothing to the past.
    next: [u32; 2],
    pub(super) pattern: Pattern,
    pub(super) collide: bool,
}

impl Link {
    /// Which of its two bodies this is.
    #[inline]
    pub(super) fn side_of(&self, body: u32) -> usize {
        usize::from(self.bodies[1] == body)
    }

    #[inline]
    pub(super) fn partner_of(&self, body: u32) -> u32 {
        self.bodies[1 - self.side_of(body)]
    }
}

/// Whether what the solver keeps between steps was made from this very state. A copy says no.
#[derive(Debug, Default)]
pub(super) struct Known(pub(super) bool);

impl Clone for Known {
    fn clone(&self) -> Self {
        Self(false)
    }
}

#[derive(Default)]
pub(crate) struct Joints {
    /// With frames in the bodies' spaces. `None` in free slots.
    pub(super) descriptions: Vec<Option<Joint>>,
    pub(super) links: Vec<Link>,
    /// The force or torque of each row at the end of the latest step, from which the next starts.
    pub(super) loads: Vec<Row>,
    /// Over the latest step: the force on `b`, the twist with its whole turns, the torque on `b`, and for how
    /// many more seconds it counts as strained.
    pub(super) reactions: Vec<Row>,
    pub(super) generations: Vec<u32>,
    pub(super) free: Vec<u32>,
    /// Each body's first joint. Bodies past the end have none.
    first: Vec<u32>,
    /// By body. Bodies past the end are in no family.
    pub(super) kin: Vec<Option<Kin>>,
    /// Those that broke in the latest step.
    pub(super) broken: Vec<JointBreak>,
    /// Cleared when the set of awake joints changes, or anything about one but its values.
    pub(super) plan: Known,
    /// Cleared when a joint's frames, limits or motors' values change.
    pub(super) values: Known,
}

clone_by_field!(Joints { descriptions, links, loads, reactions, generations, free, first, kin, broken, plan, values });

impl Joints {
    pub(crate) fn len(&self) -> usize {
        self.descriptions.len() - self.free.len()
    }

    /// The slot of a living joint.
    #[inline]
    pub(super) fn slot(&self, id: JointId) -> Result<u32, Error> {
        let alive = self.generations.get(id.index()) == Some(&id.generation) && self.descriptions[id.index()].is_some();
        if alive { Ok(id.slot) } else { Err(Error::StaleJoint(id)) }
    }

    pub(super) fn id(&self, slot: u32) -> JointId {
        JointId { slot, generation: self.generations[slot as usize] }
    }

    /// The slots of all living joints, lowest first.
    pub(super) fn slots(&self) -> impl Iterator<Item = u32> {
        (0..).zip(&self.descriptions).filter_map(|(slot, joint)| joint.is_some().then_some(slot))
    }

    #[inline]
    pub(super) fn get(&self, slot: u32) -> &Joint {
        self.descriptions[slot as usize].as_ref().expect("lists hold only living joints")
    }

    #[inline]
    pub(super) fn get_mut(&mut self, slot: u32) -> &mut Joint {
        self.descriptions[slot as usize].as_mut().expect("lists hold only living joints")
    }

    #[inline]
    pub(super) fn link(&self, slot: u32) -> &Link {
        &self.links[slot as usize]
    }

    /// A joint's bodies, with [`NONE`] for the world.
    #[inline]
    pub(crate) fn ends(&self, slot: u32) -> [u32; 2] {
        self.link(slot).bodies
    }

    #[inline]
    pub(super) fn first_of(&self, body: u32) -> Option<u32> {
        self.first.get(body as usize).copied().filter(|&joint| joint != NONE)
    }

    #[inline]
    pub(super) fn next_of(&self, body: u32, joint: u32) -> Option<u32> {
        let link = self.link(joint);
        Some(link.next[link.side_of(body)]).filter(|&joint| joint != NONE)
    }

    /// The slots of a body's joints.
    #[inline]
    pub(super) fn of_body(&self, body: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(self.first_of(body), move |&joint| self.next_of(body, joint))
    }

    /// The bodies that a body is joined to.
    #[inline]
    pub(crate) fn partners(&self, body: u32) -> impl Iterator<Item = u32> {
        self.of_body(body).map(move |joint| self.link(joint).partner_of(body)).filter(|&partner| partner != WORLD)
    }

    /// What each of a body's joints joins it to, with `None` for the world.
    pub(crate) fn ends_from(&self, body: u32) -> impl Iterator<Item = Option<u32>> {
        self.of_body(body).map(move |joint| Some(self.link(joint).partner_of(body)).filter(|&end| end != WORLD))
    }

    /// Whether a joint or a family keeps two bodies from colliding.
    #[inline]
    pub(crate) fn keeps_apart(&self, bodies: &Bodies, a: u32, b: u32) -> bool {
        // The ground may have thousands of joints.
        let (own, other) = if bodies.is_dynamic(a) { (a, b) } else { (b, a) };
        self.are_estranged(a, b)
            || self
                .of_body(own)
                .map(|joint| self.link(joint))
                .any(|link| !link.collide && link.partner_of(own) == other)
    }

    /// To be called when a body changes.
    #[inline]
    pub(crate) fn note_change_of(&mut self, body: u32) {
        self.plan.0 &= self.first_of(body).is_none();
    }

    /// To be called when a body wakes or falls asleep.
    #[inline]
    pub(crate) fn note_sleep_of(&mut self, bodies: &Bodies, body: u32) {
        if bodies.is_dynamic(body) {
            self.note_change_of(body);
        }
    }

    /// The twist with its whole turns, at the end of the latest step.
    pub(super) fn twist(&self, slot: u32) -> f32 {
        self.reactions[slot as usize].0[3]
    }

    pub(super) fn set_twist(&mut self, slot: u32, angle: f32) {
        self.reactions[slot as usize].0[3] = angle;
    }

    /// A slot that holds no joint.
    pub(super) fn allocate(&mut self) -> u32 {
        self.free.pop().unwrap_or_else(|| self.append_slot(0))
    }

    pub(super) fn append_slot(&mut self, generation: u32) -> u32 {
        self.descriptions.push(None);
        self.links.push(Link { bodies: [NONE; 2], next: [NONE; 2], pattern: Pattern::default(), collide: true });
        self.loads.push(Row::ZERO);
        self.reactions.push(Row::ZERO);
        self.generations.push(generation);
        // Joints break within a step, which must not allocate.
        self.free.reserve(self.descriptions.len() - self.free.len());
        self.descriptions.len() as u32 - 1
    }

    /// Puts a valid joint with local frames into an empty slot.
    pub(super) fn insert(&mut self, slot: u32, bodies: [u32; 2], joint: Joint) {
        let mut next = [NONE; 2];
        for (next, body) in next.iter_mut().zip(bodies).filter(|&(_, body)| body != WORLD) {
            self.first.resize(self.first.len().max(body as usize + 1), NONE);
            *next = std::mem::replace(self.place_in_list(body, slot), slot);
        }
        put(&mut self.links, slot, Link { bodies, next, pattern: Pattern::default(), collide: true });
        self.loads[slot as usize] = Row::ZERO;
        self.reactions[slot as usize] = Row::new([0.0; 4], [0.0, 0.0, 0.0, FIRST_STRAIN_SECONDS]);
        self.describe(slot, joint);
    }

    /// Replaces a joint's description with a valid one with local frames.
    pub(super) fn describe(&mut self, slot: u32, joint: Joint) {
        let (link, pattern) = (&mut self.links[slot as usize], Pattern::of(&joint));
        if link.pattern != pattern {
            self.loads[slot as usize] = Row::ZERO;
        }
        (link.pattern, link.collide) = (pattern, joint.collide);
        self.descriptions[slot as usize] = Some(joint);
        self.plan.0 = false;
    }

    pub(super) fn release(&mut self, slot: u32) {
        let Link { bodies, next, .. } = *self.link(slot);
        for (next, body) in next.into_iter().zip(bodies).filter(|&(_, body)| body != WORLD) {
            *self.place_in_list(body, slot) = next;
        }
        self.descriptions[slot as usize] = None;
        self.generations[slot as usize] = self.generations[slot as usize].wrapping_add(1);
        self.free.push(slot);
        self.plan.0 = false;
    }

    /// The place in a body's list that names `slot`, or would.
    fn place_in_list(&mut self, body: u32, slot: u32) -> &mut u32 {
        match self.of_body(body).take_while(|&joint| joint > slot).last() {
            Some(before) => {
                let link = &mut self.links[before as usize];
                &mut link.next[link.side_of(body)]
            }
            None => &mut self.first[body as usize],
        }
    }

    /// Moves the anchors that are in the world by `-origin`.
    pub(crate) fn shift_origin(&mut self, origin: Vec3) {
        for (joint, link) in self.descriptions.iter_mut().zip(&self.links) {
            if let (Some(joint), WORLD) = (joint, link.bodies[0]) {
                joint.frames[0].position -= origin;
            }
        }
        self.plan.0 = false;
    }

    pub(crate) fn hash(&self, hasher: &mut StateHasher) {
        for slot in self.slots() {
            let (index, [a, b]) = (slot as usize, self.link(slot).bodies);
            hasher.add(&[slot, self.generations[index], a, b]).add(&[self.loads[index], self.reactions[index]]);
            crate::stored::hash_described(self.get(slot), hasher);
        }
        for (body, kin) in self.families() {
            hasher.add(&body).add(&kin.words());
        }
    }
}
