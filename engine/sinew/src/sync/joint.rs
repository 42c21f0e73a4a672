//! From a `Connection` component to a joint, and back.

use hecs::{EntityRef, World};

use super::Parts;
use crate::registry::{Record, Slot};
use crate::{Connection, Error, Simulation};

impl Simulation {
    /// Makes the entity's joint match its component. The bodies have joined already.
    pub(super) fn sync_joint(
        &mut self,
        entity: &EntityRef<'_>,
        parts: Parts,
        record: &mut Record,
    ) -> Result<(), Error> {
        match entity.get::<&Connection>() {
            _ if !parts.differences(record.parts).any(Parts::JOINT) => {}
            Some(connection) => {
                let a = connection.a.map(|a| self.body_id(a)).transpose()?;
                record.joint = Some(self.physics.add_joint(a, self.body_id(connection.b)?, connection.joint)?);
            }
            None => self.remove_joint(record),
        }
        record.parts.adopt(Parts::JOINT, parts);
        Ok(())
    }

    pub(super) fn remove_joint(&mut self, record: &mut Record) {
        if let Some(id) = record.joint.take().filter(|&id| self.physics.contains_joint(id)) {
            self.physics.remove_joint(id).expect("the joint exists");
        }
    }

    /// Gives an entity the component that describes its joint, if it has one.
    pub(crate) fn describe_joint(&self, world: &mut World, slot: Slot) {
        if let Some(connection) = self.connection(self.registry.record(slot)) {
            world.insert_one(self.registry.entity(slot), connection).expect("a registered entity exists");
        }
    }

    /// The component for a restored joint. One that is broken joins nothing.
    fn connection(&self, record: &Record) -> Option<Connection> {
        let id = record.joint?;
        let (Ok((a, b)), Ok(joint)) = (self.physics.joint_bodies(id), self.physics.joint(id)) else {
            return Some(Connection::to_world(hecs::Entity::DANGLING, sinew_physics::Joint::ball([0.0; 3])));
        };
        Some(Connection { a: a.and_then(|a| self.entity_of_body(a)), b: self.entity_of_body(b)?, joint })
    }
}
