//! Reading and changing joints by entity.

use hecs::Entity;
use sinew_physics::{Joint, JointAxis, JointId, JointState, Motor, Physics, RotationMotor};

use crate::{Error, Simulation};

impl Simulation {
    /// What [`physics`](Self::physics) calls an entity's joint. One that has broken or lost a body is an error.
    pub fn joint_id(&self, entity: Entity) -> Result<JointId, Error> {
        let id = self.record(self.member(entity, "joint")?).joint.filter(|&id| self.physics().contains_joint(id));
        id.ok_or(Error::Missing { entity, part: "joint" })
    }

    fn change_joint(
        &mut self,
        entity: Entity,
        change: impl FnOnce(&mut Physics, JointId) -> Result<(), sinew_physics::Error>,
    ) -> Result<(), Error> {
        let id = self.joint_id(entity)?;
        self.note_edit(self.member(entity, "joint")?.slot);
        Ok(change(self.parts().physics, id)?)
    }

    /// A joint's description as it is now, with its frames in its bodies' own spaces.
    pub fn joint(&self, entity: Entity) -> Result<Joint, Error> {
        Ok(self.physics().joint(self.joint_id(entity)?)?)
    }

    /// A joint's angle or offset, its speed, and the force and torque that it bears.
    pub fn joint_state(&self, entity: Entity) -> Result<JointState, Error> {
        Ok(self.physics().joint_state(self.joint_id(entity)?)?)
    }

    /// Replaces a joint's description. Start from [`joint`](Self::joint), to keep its frames.
    pub fn set_joint(&mut self, entity: Entity, joint: Joint) -> Result<(), Error> {
        self.change_joint(entity, |physics, id| physics.set_joint(id, joint))
    }

    /// Sets the motor of a hinge, slider or distance joint.
    pub fn set_motor(&mut self, entity: Entity, motor: Motor) -> Result<(), Error> {
        self.change_joint(entity, |physics, id| physics.set_motor(id, motor))
    }

    /// Sets the motor of one axis of a joint.
    pub fn set_axis_motor(&mut self, entity: Entity, axis: JointAxis, motor: Motor) -> Result<(), Error> {
        self.change_joint(entity, |physics, id| physics.set_axis_motor(id, axis, motor))
    }

    /// Sets the motor of a ball or swing-twist joint.
    pub fn set_rotation_motor(&mut self, entity: Entity, motor: RotationMotor) -> Result<(), Error> {
        self.change_joint(entity, |physics, id| physics.set_rotation_motor(id, motor))
    }
}
