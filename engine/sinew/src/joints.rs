//! Joints between entities.

use hecs::Entity;
use sinew_physics::{Joint, JointAxis, JointId, JointState, Motor, RotationMotor};

use crate::{Error, Simulation};

/// A joint between two entities' bodies. It may sit on one of them, or on an entity of its own.
///
/// ```
/// # use sinew::{Body, Collider, Connection, Joint, Shape, Simulation, Transform, hecs};
/// let (mut world, mut sim) = (hecs::World::new(), Simulation::new());
/// let bob = world.spawn((Transform::at(1.0, 0.0, 0.0), Body::dynamic(), Collider::new(Shape::sphere(0.1)?)));
/// world.spawn((Connection::to_world(bob, Joint::ball([0.0, 0.0, 0.0])),));
/// for _ in 0..30 {
///     sim.step(&mut world)?;
/// }
/// assert!((sim.pose(bob)?.position.length() - 1.0).abs() < 0.005);
/// # Ok::<(), sinew::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Connection {
    /// The first body, or `None` for the world.
    pub a: Option<Entity>,
    /// The second body.
    pub b: Entity,
    /// How they may move.
    pub joint: Joint,
}

impl Connection {
    /// Joins `b` to `a`.
    pub fn new(a: Entity, b: Entity, joint: Joint) -> Self {
        Self { a: Some(a), b, joint }
    }

    /// Holds `b` to the world.
    pub fn to_world(b: Entity, joint: Joint) -> Self {
        Self { a: None, b, joint }
    }
}

impl Simulation {
    /// What [`physics`](Self::physics) calls an entity's joint. One that has broken or lost a body is an error.
    pub fn joint_id(&self, entity: Entity) -> Result<JointId, Error> {
        Ok(self.registry.find(entity, "joint", |record| record.joint.filter(|&id| self.physics.contains_joint(id)))?.1)
    }

    /// A joint's description as it is now, with its frames in its bodies' own spaces.
    pub fn joint(&self, entity: Entity) -> Result<Joint, Error> {
        Ok(self.physics.joint(self.joint_id(entity)?)?)
    }

    /// A joint's angle or offset, its speed, and the force and torque that it bears.
    pub fn joint_state(&self, entity: Entity) -> Result<JointState, Error> {
        Ok(self.physics.joint_state(self.joint_id(entity)?)?)
    }

    /// Replaces a joint's description. Start from [`joint`](Self::joint), to keep its frames.
    pub fn set_joint(&mut self, entity: Entity, joint: Joint) -> Result<(), Error> {
        Ok(self.physics.set_joint(self.joint_id(entity)?, joint)?)
    }

    /// Sets the motor of a hinge, slider or distance joint.
    pub fn set_motor(&mut self, entity: Entity, motor: Motor) -> Result<(), Error> {
        Ok(self.physics.set_motor(self.joint_id(entity)?, motor)?)
    }

    /// Sets the motor of one axis of a joint.
    pub fn set_axis_motor(&mut self, entity: Entity, axis: JointAxis, motor: Motor) -> Result<(), Error> {
        Ok(self.physics.set_axis_motor(self.joint_id(entity)?, axis, motor)?)
    }

    /// Sets the motor of a ball or swing-twist joint.
    pub fn set_rotation_motor(&mut self, entity: Entity, motor: RotationMotor) -> Result<(), Error> {
        Ok(self.physics.set_rotation_motor(self.joint_id(entity)?, motor)?)
    }
}
