//! Bodies as rows of an array.

use sinew::glam::Vec3;
use sinew_sim::Playing;

use crate::arrays::{self, POSE};
use crate::{Failure, Outcome};

/// A pose, a velocity and an angular velocity.
pub const STATE: usize = POSE + 6;

pub fn state_row(playing: &Playing<'_>, body: Option<sinew::hecs::Entity>) -> [f32; STATE] {
    let mut row = [f32::NAN; STATE];
    if let Some(state) = body.and_then(|body| playing.sim.state(body).ok()) {
        row[..POSE].copy_from_slice(&arrays::pose_row(state.pose));
        state.velocity.write_to_slice(&mut row[POSE..]);
        state.angular_velocity.write_to_slice(&mut row[POSE + 3..]);
    }
    row
}

pub fn write_states(playing: &mut Playing<'_>, rows: &[[f32; STATE]]) -> Outcome<()> {
    let present = playing.bodies().zip(rows).enumerate().filter_map(|(index, (body, row))| Some((index, body?, row)));
    let changed: Vec<_> = present.filter(|&(_, body, row)| *row != state_row(playing, Some(body))).collect();
    let is_sound = |row: &[f32]| row.iter().all(|it| it.is_finite()) && arrays::row_pose(row).rotation.length() > 0.0;
    if let Some((index, ..)) = changed.iter().find(|(.., row)| !is_sound(&row[..])) {
        return Err(Failure(format!("row {index} must be finite, with a rotation that is not zero")));
    }
    for (_, body, row) in changed {
        let (old, sim) = (state_row(playing, Some(body)), &mut playing.sim);
        if row[..POSE] != old[..POSE] {
            sim.teleport(body, arrays::row_pose(row))?;
        }
        if row[POSE..] != old[POSE..] {
            sim.set_velocity(body, Vec3::from_slice(&row[POSE..]))?;
            sim.set_angular_velocity(body, Vec3::from_slice(&row[POSE + 3..]))?;
        }
    }
    Ok(())
}
