//! What a vehicle carries from step to step, and what can be read of it.

use std::sync::Arc;

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use sinew_core::{DIsometry, Isometry, SimState, math};
use sinew_physics::{BodyId, ColliderId};

use crate::drivetrain::{Drivetrain, Output};
use crate::setup::{Setup, WheelSetup};
use crate::{Drive, GRAVITY, WheelInput};

/// Slips are shares of a wheel's speed, or of this many times √(g r) if it is slower: 0.9 m/s for a car.
const CRAWL: f32 = 0.5;

/// What a wheel stands on.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[doc(alias = "surface")]
pub struct Ground {
    /// The collider.
    pub collider: ColliderId,
    /// In world axes.
    pub normal: Vec3,
    /// The index into the collider's `triangle_materials`, or 0.
    pub material: u16,
    /// That material's.
    pub friction: f32,
}

/// A wheel, for drawing and for sound.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct WheelState {
    /// Of its centre, in the body's frame. Its axle is X.
    pub pose: Isometry,
    /// In metres.
    pub radius: f32,
    /// In metres.
    pub width: f32,
    /// How far it has risen, in metres.
    pub compression: f32,
    /// In radians, towards the body's +X.
    pub steer: f32,
    /// In rad/s, forwards.
    pub spin: f32,
    /// The mean force out of the ground in the latest step, in N.
    pub load: f32,
    /// How much faster its tread runs than the road, as a share of that: -1 if it is locked.
    pub slip_ratio: f32,
    /// From where it points to where it goes, in radians towards its +X.
    pub slip_angle: f32,
    /// Both slips together, over those at which it grips best. Past 1 it skids.
    pub skid: f32,
    /// Unless it is in the air.
    pub ground: Option<Ground>,
}

/// What lies under a wheel, which may not have reached it yet.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Contact {
    pub ground: Ground,
    /// In metres, as the material's.
    pub rolling_resistance: f32,
    /// Of the ground's body under the wheel, and of its surface against that.
    pub velocity: Vec3,
    pub surface_velocity: Vec3,
    pub is_static: bool,
    pub is_dynamic: bool,
    /// Of the plane that stands for the ground in this step.
    pub plane_normal: Vec3,
    /// How fast the ground may push the wheel past its bump stop in this step, in m/s.
    pub give: f32,
    /// From the ground's centre of mass to the vehicle's.
    pub offset: Vec3,
}

/// In N or N·m, at the end of the latest sub-step.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Forces {
    pub spring: f32,
    pub stop: f32,
    /// Along and across.
    pub tyre: [f32; 2],
    pub hub: f32,
    /// Between its tread and that of the wheel before it.
    pub link: f32,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct WheelMotion {
    pub input: WheelInput,
    /// The X and Z of the way that it rolls, in the body's frame.
    pub heading: Vec2,
    pub contact: Option<Contact>,
    /// Of the wheel as it rests on its contact. Below zero it is a gap.
    pub compression: f32,
    pub spin: f32,
    pub angle: f32,
    pub load: f32,
    /// In m/s: of the hub along the ground, and of the tread against the ground, along and across.
    pub road_speed: f32,
    pub slip: [f32; 2],
    pub forces: Forces,
    /// For drawing: its rise and heading before the latest step, and how far it turned in that.
    pub before: (f32, Vec2),
    pub turned: f32,
}

/// What the step under way has found. It is not valid between steps.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Step {
    pub is_solved: bool,
    pub wakes: bool,
    pub pose: DIsometry,
    /// The centre of mass from the pose's position, in world axes.
    pub centre: Vec3,
    pub velocity: Vec3,
    pub angular_velocity: Vec3,
    /// Against the ground.
    pub road_velocity: Vec3,
    pub gravity: Vec3,
    pub output: Output,
    /// The share of their grip across that stability control leaves the leading wheels.
    pub leading_grip: f32,
    /// Its block and lane in the solver.
    pub place: (u32, u8),
}

/// One vehicle of a [`Fleet`](crate::Fleet).
#[derive(Debug, Serialize, Deserialize, SimState)]
pub struct VehicleState {
    pub(crate) body: BodyId,
    pub(crate) setup: Arc<Setup>,
    /// Without it, its wheels do as their own inputs say.
    pub(crate) drive: Option<Drive>,
    pub(crate) drivetrain: Drivetrain,
    /// The curvature that its wheels are set to, in 1/m; for tracks, the rate of turn in rad/s.
    pub(crate) steering: f32,
    pub(crate) speed: f32,
    /// About its own +Y, in rad/s.
    pub(crate) yaw_rate: f32,
    /// What it last felt, in m/s².
    #[serde(default = "usual_gravity")]
    pub(crate) gravity: f32,
    /// Whether it has yet to take a step, in which its wheels start rolling.
    pub(crate) is_new: bool,
    /// In the order of the setup's.
    pub(crate) wheels: Vec<WheelMotion>,
    #[serde(skip)]
    pub(crate) step: Step,
}

impl WheelSetup {
    /// In m/s.
    pub(crate) fn crawl(&self) -> f32 {
        CRAWL * (GRAVITY * self.radius).sqrt()
    }
}

impl WheelMotion {
    pub fn rise(&self, setup: &WheelSetup) -> f32 {
        self.compression.min(setup.travel).max(0.0)
    }

    /// Ends what is left to draw of the latest step.
    pub fn hold_still(&mut self, setup: &WheelSetup) {
        (self.before, self.turned) = ((self.rise(setup), self.heading), 0.0);
    }

    fn state(&self, setup: &WheelSetup, blend: f32) -> WheelState {
        let compression = self.before.0 + (self.rise(setup) - self.before.0) * blend;
        let heading = self.before.1.lerp(self.heading, blend);
        let (steer, angle) = (math::atan2(heading.x, heading.y), self.angle - (1.0 - blend) * self.turned);
        let rotation = math::rotation_about(Vec3::Y, steer) * math::rotation_about(Vec3::X, angle);
        let ground = self.contact.filter(|_| self.load > 0.0).map(|contact| contact.ground);
        let slips = ground.map_or(Vec2::ZERO, |_| Vec2::from(self.slip) / self.road_speed.abs().max(setup.crawl()));
        WheelState {
            pose: Isometry::new(setup.position + Vec3::Y * compression, rotation),
            radius: setup.radius,
            width: setup.width,
            compression,
            steer,
            spin: self.spin,
            load: self.load,
            slip_ratio: -slips.x,
            slip_angle: math::atan2(slips.y, 1.0),
            skid: (slips / Vec2::from(setup.peak_slips)).length(),
            ground,
        }
    }
}

impl VehicleState {
    pub(crate) fn new(body: BodyId, setup: Setup) -> Self {
        let wheel = WheelMotion { heading: Vec2::Y, before: (0.0, Vec2::Y), ..WheelMotion::default() };
        Self {
            body,
            drive: None,
            drivetrain: Drivetrain::idling(setup.powertrain.as_ref()),
            steering: 0.0,
            speed: 0.0,
            yaw_rate: 0.0,
            gravity: usual_gravity(),
            is_new: true,
            wheels: vec![wheel; setup.wheels.len()],
            setup: Arc::new(setup),
            step: Step::default(),
        }
    }

    /// Its body.
    pub fn body(&self) -> BodyId {
        self.body
    }

    /// Its controls, unless it has been given none or its wheels are told one by one.
    pub fn drive(&self) -> Option<Drive> {
        self.drive
    }

    /// Along its +Z and against its ground, in m/s.
    pub fn speed(&self) -> f32 {
        self.speed
    }

    /// In rad/s, of which one is 9.55 rpm. It is zero where no wheel is driven.
    #[doc(alias = "rpm")]
    pub fn engine_speed(&self) -> f32 {
        self.drivetrain.engine_speed
    }

    /// From 1, with 0 for neutral and -1 for reverse.
    pub fn gear(&self) -> i8 {
        self.drivetrain.gear
    }

    /// Its wheels after the latest step, in the order in which they were given. Default ones go from the front, +X first.
    pub fn wheels(&self) -> impl Iterator<Item = WheelState> {
        self.wheels_at(1.0)
    }

    /// The same with their poses `blend` of the way through that step.
    pub fn wheels_at(&self, blend: f32) -> impl Iterator<Item = WheelState> {
        (0..self.wheels.len()).filter_map(move |index| {
            let (setup, wheel) = self.setup.wheels.iter().zip(&self.wheels).find(|(setup, _)| setup.index == index)?;
            Some(wheel.state(setup, blend))
        })
    }

    /// The mean spin of its driven wheels, in rad/s.
    pub(crate) fn shaft_speed(&self) -> f32 {
        self.setup.wheels.iter().zip(&self.wheels).map(|(setup, wheel)| setup.drive_share * wheel.spin).sum()
    }
}

fn usual_gravity() -> f32 {
    crate::GRAVITY
}
