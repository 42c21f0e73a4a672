//! An action that comes from a script.

use super::action::Action;
use super::field::Field;
use super::names::{Group, Names};
use super::{Overrides, Scene, document};
use crate::Error;

impl Scene {
    pub(crate) fn read_action(&self, text: &str) -> Result<Action, Error> {
        let read = || {
            let mut root = document::parse(text, false)?;
            Overrides::new().set("step", "1").apply(&mut root)?;
            let mut names = Names::default();
            names.declare(Group::Body, self.bodies.iter().map(|it| (&it.name, 0)))?;
            names.declare(Group::Walker, self.walkers.iter().map(|it| (&it.name, 0)))?;
            names.declare(Group::Character, self.characters.iter().map(|it| (&it.name, 0)))?;
            names.declare(Group::Joint, self.joints.iter().map(|it| (&it.name, 0)))?;
            Action::read(Field::named("action", &root), &names, &self.characters)
        };
        read().map_err(|fault| Error::Usage(fault.cause))
    }
}
