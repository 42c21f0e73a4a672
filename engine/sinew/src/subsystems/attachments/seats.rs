//! Attached characters that sit, and the crashes that throw them out.

use hecs::World;
use sinew_character::Seat;
use sinew_core::Position;
use sinew_core::glam::Vec3;

use super::{Attachments, Child, Parting, follow};
use crate::subsystems::characters::Characters;
use crate::{Context, Edit, Error, EventKind, Simulation};

/// Changes of velocity add up to one blow over about so many seconds.
const BLOW_SECONDS: f32 = 0.1;
/// Hands go from the middle to full lock in so many.
const STEERING_SECONDS: f32 = 0.25;

/// What a character has felt and done in its seat.
#[derive(Debug, Clone, Copy, Default, serde::Serialize, serde::Deserialize)]
pub(super) struct Sitting {
    throw_speed: Option<f32>,
    /// The recent changes of the seat's velocity.
    blow: Vec3,
    steer: f32,
}

pub(super) fn check(sim: &Simulation, world: &World, edit: &Edit) -> Result<(), Error> {
    let entity = edit.member.entity;
    let Some(Ok(seat)) = edit.touches::<Seat>().then(|| world.get::<&Seat>(entity)) else { return Ok(()) };
    let is_positive = |value: Option<f32>| value.is_none_or(|it| it > 0.0 && it.is_finite());
    Error::unless(
        is_positive(seat.height) && is_positive(seat.throw_speed),
        "a seat's height and throw speed",
        "finite and above zero",
    )?;
    Error::unless(seat.steering_wheel.is_none_or(Vec3::is_finite), "a steering wheel's place", "finite")?;
    sim.check_can_sit(entity)
}

impl Child {
    fn seat_velocity(&self, sim: &Simulation) -> Vec3 {
        sim.entity(self.parent)
            .map_or(Vec3::ZERO, |parent| follow::motion_at(sim, parent, Position(self.last.position)).linear)
    }
}

impl Attachments {
    pub(super) fn sit(&mut self, cx: &mut Context<'_>, world: &mut World) -> Result<(), Error> {
        let seconds = cx.clock().step_seconds();
        for child in &mut self.children {
            let seat = cx.entity(child.id).and_then(|entity| world.get::<&Seat>(entity).ok().map(|it| *it));
            if seat.is_none() && child.sitting.is_none() {
                continue;
            }
            let drive = cx.entity(child.parent).and_then(|parent| cx.vehicle(parent).ok()?.drive()).unwrap_or_default();
            let (Sitting { blow, steer, .. }, most) = (child.sitting.unwrap_or_default(), seconds / STEERING_SECONDS);
            let steer = drive.steer.max(steer - most).min(steer + most);
            // The velocity after the solve is added later, so that only what the solve does counts.
            let blow = blow * (BLOW_SECONDS / (BLOW_SECONDS + seconds)) - child.seat_velocity(cx);
            child.sitting = seat.map(|seat| Sitting { throw_speed: seat.throw_speed, blow, steer });
            cx.subsystem_mut::<Characters>().sit(child.id, seat.map(|seat| (seat, steer)));
        }
        Ok(())
    }

    /// It comes before their places are found, so they fly on as they moved before the crash.
    pub(super) fn throw_out(&mut self, cx: &mut Context<'_>, _: &mut World) -> Result<(), Error> {
        for index in (0..self.children.len()).rev() {
            let child @ Child { id, parent, sitting: Some(mut sitting), .. } = self.children[index] else { continue };
            sitting.blow += child.seat_velocity(cx);
            self.children[index].sitting = Some(sitting);
            if let Some(entity) =
                cx.entity(id).filter(|_| sitting.throw_speed.is_some_and(|most| sitting.blow.length() > most))
            {
                self.detach(cx, id);
                self.parting.retain(|parting| parting.id != id);
                self.part(cx, Parting { id, bearer: parent, is_thrown: true });
                cx.parts().events.add(id, EventKind::ThrownOut { entity });
                cx.knock_down(entity)?;
            }
        }
        Ok(())
    }
}
