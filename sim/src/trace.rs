//! The trace: a CSV row for each named thing after each step.

use std::collections::HashMap;
use std::io::Read;
use std::path::Path;

use sinew::Isometry;
use sinew::glam::{Quat, Vec3};

use crate::health::{Monitor, Motion};
use crate::output::{AtomicFile, Table};
use crate::{Error, Health, Place, Scene};

const HEADER: [&str; 16] =
    ["step", "name", "px", "py", "pz", "qx", "qy", "qz", "qw", "vx", "vy", "vz", "wx", "wy", "wz", "asleep"];

type Row<'a> = (u64, &'a str, [f32; 3], [f32; 4], [f32; 3], [f32; 3], u8);

pub(crate) struct Trace(Table);

impl Trace {
    pub fn create(path: &Path) -> Result<Self, Error> {
        Table::create(path, &HEADER).map(Self)
    }

    pub fn row(&mut self, step: u64, name: &str, motion: &Motion) -> Result<(), Error> {
        let Motion { pose, velocity, angular_velocity, asleep } = *motion;
        let (position, rotation) = (pose.position.into(), pose.rotation.into());
        let row: Row<'_> = (step, name, position, rotation, velocity.into(), angular_velocity.into(), asleep.into());
        self.0.row(row)
    }

    pub fn finish(self) -> Result<AtomicFile, Error> {
        self.0.finish()
    }
}

impl Health {
    /// Judges a trace of a run of `steps` steps of `scene`, which another engine may have written.
    ///
    /// Every body that can move needs rows; a static one with none stays where it starts. `file` names the trace in errors.
    pub fn of_trace(scene: &Scene, steps: u64, trace: impl Read, file: &str) -> Result<Self, Error> {
        let fault = |line: u64, cause: String| Error::Input {
            place: Place { file: file.to_owned(), line: line as usize, column: 1 },
            cause,
        };
        let unreadable = |error: csv::Error| fault(error.position().map_or(1, csv::Position::line), error.to_string());
        let named = scene.bodies.iter().enumerate().filter_map(|(index, body)| Some((body.name.as_deref()?, index)));
        let indices: HashMap<&str, usize> = named.collect();
        let mut reader = csv::Reader::from_reader(trace);
        if reader.headers().map_err(unreadable)? != HEADER.as_slice() {
            return Err(fault(1, format!("the header must be {}", HEADER.join(","))));
        }

        let mut untraced: Vec<Option<Motion>> = (scene.bodies.iter().zip(scene.bodies_that_stay()))
            .map(|(body, stays)| stays.then(|| Motion::resting(body.pose())))
            .collect();
        let mut frame = untraced.clone();
        let mut monitor = Monitor::new(scene, 0, steps);
        let (mut current, mut line) = (0, 1);
        let mut record = csv::StringRecord::new();
        while reader.read_record(&mut record).map_err(unreadable)? {
            line = record.position().map_or(line, csv::Position::line);
            let (step, name, position, rotation, velocity, spin, asleep): Row<'_> =
                record.deserialize(None).map_err(unreadable)?;
            if step == current + 1 {
                if let Some(body) = frame.iter().position(Option::is_none).filter(|_| current == 0) {
                    let advice = "name it, or trace the scene that `sinew scenes --expand` prints";
                    return Err(
                        scene.error_at(scene.bodies[body].offset, format!("{file} has no row for this body; {advice}"))
                    );
                }
                monitor.observe(current, &frame);
                frame.copy_from_slice(&untraced);
                current = step;
            } else if step != current {
                return Err(fault(line, format!("step {step} follows step {current}")));
            }
            // Walkers and characters have rows too.
            let Some(&body) = indices.get(name) else { continue };
            let pose = Isometry::new(position, Quat::from_array(rotation));
            let (velocity, angular_velocity) = (Vec3::from(velocity), Vec3::from(spin));
            frame[body] = Some(Motion { pose, velocity, angular_velocity, asleep: asleep != 0 });
            untraced[body] = None;
        }
        if current != steps {
            return Err(fault(line, format!("the trace ends at step {current}, not {steps}")));
        }
        monitor.observe(current, &frame);
        Ok(monitor.finish(false))
    }
}
