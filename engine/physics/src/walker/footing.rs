//! What a walker can stand on. The answers follow from geometry alone, not from the length of a step, which is why
//! stairs feel alike at every rate.

use glam::DVec3;
use sinew_core::math;

use super::surroundings::{Contact, Role, Surroundings};
use super::{UP, level};

/// 89° in radians. A wall cannot be walked up at a horizontal speed.
const STEEPEST_SLOPE: f32 = 1.5534;
/// A slope exactly at the limit is walkable, whatever its rounding.
const SLOPE_TOLERANCE: f64 = 1e-5;
/// So is a ledge exactly at the step height, in metres.
const STEP_TOLERANCE: f64 = 2e-3;
/// Contacts this close can hold a walker, in metres.
const HOLDING_GAP: f64 = 2e-4;
/// Where a tread is looked for beyond a contact, as shares of the radius.
const TREAD_PROBES: [f64; 4] = [0.02, 0.33, 0.67, 1.0];
/// Where a floor is looked for behind the walker's axis, as shares of the radius.
const FLOOR_PROBES: [f64; 3] = [0.0, 0.5, 1.0];
/// A contact whose normal points further down than this overhangs.
const OVERHANG: f64 = -0.01;
/// Dynamic bodies lighter than this share of the walker are pushed rather than mounted.
const LIGHTEST_STEP: f32 = 0.5;

/// A contact that can hold the walker.
#[derive(Debug, Clone, Copy)]
pub(super) struct Footing {
    pub(super) contact: Contact,
    /// The normal of the slope or tread.
    pub(super) normal: DVec3,
    /// The height of the step whose edge the contact is on, unless it is on a slope.
    pub(super) step_top: Option<f64>,
}

impl Surroundings<'_> {
    pub(super) fn is_walkable(&self, normal: DVec3) -> bool {
        normal.y >= f64::from(math::cos(self.walker.max_slope.min(STEEPEST_SLOPE))) - SLOPE_TOLERANCE
    }

    /// Whether a contact is on a slope or on a step that a walker can take from the height `base`.
    pub(super) fn footing(&mut self, contact: &Contact, feet: DVec3, base: f64) -> Option<Footing> {
        if contact.role == Role::Walker || contact.normal.y < OVERHANG {
            return None;
        }
        let highest = base + f64::from(self.walker.step_height) + STEP_TOLERANCE;
        let outward = level(contact.normal).normalize_or_zero();
        if self.is_walkable(contact.normal) && (contact.point.y <= highest || self.slopes_on(contact, outward)) {
            return Some(Footing { contact: *contact, normal: contact.normal, step_top: None });
        }
        let inverse_mass = self.physics.state.bodies.mass[contact.body as usize].0[0];
        let is_light = contact.role == Role::Loose && inverse_mass * self.walker.mass * LIGHTEST_STEP > 1.0;
        if contact.point.y > highest || is_light {
            return None;
        }
        let lowest = feet.y - f64::from(self.walker.step_height.max(self.walker.snap_distance)) - STEP_TOLERANCE;
        let (top, normal) = self.tread(feet.with_y(highest), contact, -outward, highest - lowest)?;
        let (radius, middle) = (self.radius(), feet + UP * self.radius());
        // Without a floor on the low side it is a cliff's edge, which a walker does not hang on.
        let has_floor = FLOOR_PROBES.iter().any(|share| {
            let floor = self.ray(middle + outward * (share * radius), -UP, middle.y - lowest);
            floor.is_some_and(|(_, normal)| self.is_walkable(normal))
        });
        has_floor.then_some(Footing { contact: *contact, normal, step_top: Some(top.max(contact.point.y)) })
    }

    /// Whether the surface goes on below a contact, rather than ending in an edge that the capsule's curve rides on.
    fn slopes_on(&mut self, contact: &Contact, outward: DVec3) -> bool {
        let offset = TREAD_PROBES[0] * self.radius();
        let drop = offset / contact.normal.y + STEP_TOLERANCE;
        self.ray(contact.point + outward * offset + UP * offset, -UP, offset + drop).is_some()
    }

    /// The height and normal of the first walkable surface beyond a contact, seen from the level of `eye`.
    fn tread(&mut self, eye: DVec3, contact: &Contact, inward: DVec3, depth: f64) -> Option<(f64, DVec3)> {
        let (radius, to_contact) = (self.radius(), (contact.point - eye).dot(inward));
        let clear = self.ray(eye, inward, to_contact + radius).map_or(f64::INFINITY, |(distance, _)| distance);
        let distances = TREAD_PROBES.iter().map(|share| to_contact + share * radius);
        distances.take_while(|&distance| distance < clear).find_map(|distance| {
            let (drop, normal) = self.ray(eye + inward * distance, -UP, depth)?;
            self.is_walkable(normal).then_some((eye.y - drop, normal))
        })
    }

    /// The most upright of the contacts that can hold the walker where it is, starting from one that it ran into.
    pub(super) fn best_footing(&mut self, feet: DVec3, landing: &Contact) -> Option<Footing> {
        let mut best = self.footing(landing, feet, feet.y);
        if best.is_some_and(|best| best.step_top.is_none()) {
            return best;
        }
        // The probes stay inside this box, so the list of obstacles stands still.
        let depth = self.walker.step_height.max(self.walker.snap_distance) + self.capsule.radius;
        self.cover(&self.swept(feet, feet).grown(depth + self.capsule.radius));
        for index in 0..self.scratch.obstacles.len() {
            let Some(contact) = self.contact(index, feet, HOLDING_GAP) else { continue };
            if contact.normal.y > best.map_or(SLOPE_TOLERANCE, |best| best.contact.normal.y) {
                best = self.footing(&contact, feet, feet.y).or(best);
            }
        }
        best
    }
}
