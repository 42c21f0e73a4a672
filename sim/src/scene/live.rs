//! The `live` table.

use sinew::live::Settings;

use super::document::Value;
use super::field::{Field, Read};
use super::names::{Group, Names};
use crate::error::Fault;

const KEYS: &[&str] = &["character", "min_cutoff", "beta", "prediction", "hold", "fade", "plant_feet", "priorities"];

#[derive(Debug, Clone, Default)]
pub(crate) struct LiveSpec {
    /// Among the scene's characters.
    pub character: usize,
    pub settings: Settings,
}

impl LiveSpec {
    pub(super) fn read(field: Field<'_>, names: &Names) -> Read<Self> {
        let (table, mut settings) = (field.table(&[KEYS])?, Settings::default());
        let character = table.or("character", 0, |name| match names.target(name)? {
            target if target.group == Group::Character => Ok(target.index),
            _ => Err(name.must_be("the name of a character")),
        })?;
        settings.smoothing.min_cutoff = table.or("min_cutoff", settings.smoothing.min_cutoff, Field::positive)?;
        settings.smoothing.beta = table.or("beta", settings.smoothing.beta, Field::non_negative)?;
        settings.prediction = table.or("prediction", settings.prediction, Field::non_negative)?;
        settings.hold = table.or("hold", settings.hold, Field::positive)?;
        settings.fade = table.or("fade", settings.fade, Field::positive)?;
        settings.plant_feet = table.or("plant_feet", settings.plant_feet, Field::flag)?;
        for (channel, rank) in table.optional("priorities", Field::open_table)?.iter().flat_map(|all| all.fields()) {
            match *rank.value() {
                Value::Number(number) if f64::from(number as i32) == number => {
                    settings.priorities.insert(channel.to_owned(), number as i32);
                }
                _ => return Err(rank.must_be("a whole number")),
            }
        }
        settings.check().map_err(|error| Fault::new(table.offset(), error))?;
        Ok(Self { character, settings })
    }
}
