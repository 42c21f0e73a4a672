//! Cars, motorcycles, tracked vehicles and boats, whose wheels are solved with the contacts.
//!
//! ```
//! use sinew_core::Workers;
//! use sinew_physics::{Body, Physics, Shape};
//! use sinew_vehicle::{Drive, Fleet, Vehicle, WheelSolver};
//!
//! let (mut physics, mut workers) = (Physics::new(), Workers::serial());
//! physics.add_body([0.0, -0.5, 0.0], Body::fixed(), [Shape::cuboid([99.0, 0.5, 99.0])?])?;
//! let car = physics.add_body([0.0, 0.7, 0.0], Body::dynamic().mass(1300.0), [Shape::cuboid([0.9, 0.4, 2.0])?])?;
//!
//! let (mut fleet, mut solver) = (Fleet::default(), WheelSolver::default());
//! fleet.set(&mut physics, car, &Vehicle::car())?;
//! fleet.drive(&mut physics, car, Drive::default().throttle(1.0))?;
//! for _ in 0..180 {
//!     workers.run(|team| fleet.step(&mut solver, &mut physics, team, 1.0 / 60.0))?;
//! }
//! assert!(fleet.get(car)?.speed() > 10.0);
//! # Ok::<(), sinew_vehicle::Error>(())
//! ```

// The derive macros name their traits by this crate.
extern crate sinew_core as sinew;

mod controls;
mod description;
mod drivetrain;
mod fleet;
mod forces;
mod ground;
mod setup;
mod solver;
mod state;
mod steering;
mod torques;

pub use controls::{Drive, WheelInput};
pub use description::{Blade, Engine, Gearbox, Propeller, Vehicle, VehicleKind, Wheel};
pub use fleet::Fleet;
pub use forces::Flow;
pub use solver::WheelSolver;
pub use state::{Ground, VehicleState, WheelState};

/// Defaults are tuned for this gravity, in m/s².
const GRAVITY: f32 = 9.81;

/// Why a call was refused.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A body is gone.
    #[error(transparent)]
    Physics(#[from] sinew_physics::Error),
    /// A value is out of its range.
    #[error("{}`{key}` must be {rule}", wheel.map_or(String::new(), |wheel| format!("wheel {wheel}: ")))]
    #[non_exhaustive]
    BadValue {
        /// The wheel that has it, from 0, if one does.
        wheel: Option<usize>,
        /// Its name.
        key: &'static str,
        /// What it may be.
        rule: &'static str,
    },
    /// The body has not been made a vehicle.
    #[error("the body is no vehicle")]
    NoVehicle,
}

/// Checks the values of a vehicle, or of one of its wheels.
#[derive(Clone, Copy)]
struct Check(Option<usize>);

/// Far beyond any vehicle, and far within `f32` when a few such are multiplied.
const HUGE: f32 = 1e12;
const TINY: f32 = 1e-9;

impl Check {
    const VEHICLE: Self = Self(None);

    fn that(self, holds: bool, key: &'static str, rule: &'static str) -> Result<(), Error> {
        if holds { Ok(()) } else { Err(Error::BadValue { wheel: self.0, key, rule }) }
    }

    fn positive(self, key: &'static str, value: f32) -> Result<f32, Error> {
        self.that((TINY..=HUGE).contains(&value), key, "above zero, and at most 1e12").map(|()| value)
    }

    fn non_negative(self, key: &'static str, value: f32) -> Result<f32, Error> {
        self.that((0.0..=HUGE).contains(&value), key, "from 0 to 1e12").map(|()| value)
    }

    fn share(self, key: &'static str, value: f32) -> Result<f32, Error> {
        self.that((0.0..=1.0).contains(&value), key, "from 0 to 1").map(|()| value)
    }

    fn bounded(self, key: &'static str, values: &[f32]) -> Result<(), Error> {
        self.that(values.iter().all(|value| value.abs() <= HUGE), key, "within ±1e12")
    }
}
