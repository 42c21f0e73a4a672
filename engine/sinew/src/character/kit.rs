//! What is measured of a model, once for all its characters, and only if one needs it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use serde::{Deserialize, Serialize};
use sinew_anim::skin::BoneSets;
use sinew_anim::{Clip, Model};
use sinew_character::{Anatomy, Arm, BodyPart, Feet, GetUp, RagdollSettings, SpringBone};
use sinew_rig::{Rig, Side};

use crate::Error;

type Lazy<T> = OnceLock<Result<T, sinew_character::Error>>;

#[derive(Default)]
struct Measurements {
    rig: OnceLock<Option<Rig>>,
    anatomy: Lazy<Anatomy>,
    get_up: Lazy<GetUp>,
    feet: Lazy<Feet>,
    arms: OnceLock<[Option<Arm>; 2]>,
    bone_sets: OnceLock<BoneSets>,
}

#[derive(Clone)]
pub(crate) struct Kit {
    pub model: Model,
    measured: Arc<Measurements>,
}

/// Lets equal models share measurements, by their hashes. The models keep them, so they outlast every character.
#[derive(Default)]
pub(crate) struct Kits(Mutex<BTreeMap<u64, Weak<Measurements>>>);

impl Kits {
    pub fn of(&self, model: &Model) -> Kit {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let of_twin = known.get(&model.content_hash()).and_then(Weak::upgrade);
        let measured = model.measurements(|| of_twin.clone().unwrap_or_default());
        if of_twin.is_none() {
            known.retain(|_, measured| measured.strong_count() > 0);
            known.insert(model.content_hash(), Arc::downgrade(&measured));
        }
        Kit { model: model.clone(), measured }
    }
}

impl Kit {
    fn rig(&self) -> Option<&Rig> {
        self.measured.rig.get_or_init(|| Rig::detect(&self.model).ok()).as_ref()
    }

    pub fn feet(&self) -> Result<&Feet, Error> {
        Ok(self.measured.feet.get_or_init(|| Feet::find(&self.model)).as_ref().map_err(Clone::clone)?)
    }

    pub fn arm(&self, side: Side) -> Option<&Arm> {
        let find = |side| Arm::find(self.model.skeleton(), self.rig()?.map()?, side);
        self.measured.arms.get_or_init(|| Side::BOTH.map(find))[side as usize].as_ref()
    }

    pub fn bone_sets(&self) -> &BoneSets {
        self.measured.bone_sets.get_or_init(|| BoneSets::new(&self.model))
    }
}

/// What a character has besides its pose.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Outfit {
    pub ragdoll: Option<RagdollSettings>,
    /// In place of the fitted anatomy's.
    pub parts: Option<Vec<BodyPart>>,
    pub get_up: Vec<Clip>,
    /// The steps of history that queries may ask for.
    pub hit_boxes: Option<u16>,
    pub springs: Vec<SpringBone>,
    pub has_cloth: bool,
    pub vertical_root_motion: bool,
}

/// What an outfit needs of a kit.
#[derive(Default)]
pub(super) struct Gear {
    pub anatomy: Option<Anatomy>,
    pub get_up: GetUp,
}

impl Outfit {
    pub(super) fn has_capsules(&self) -> bool {
        self.hit_boxes.is_some() || self.has_cloth || !self.springs.is_empty()
    }

    pub(super) fn gear(&self, kit: &Kit) -> Result<Gear, Error> {
        let (model, mut gear) = (&kit.model, Gear::default());
        self.springs.iter().try_for_each(|spring| spring.check(model.skeleton()))?;
        if self.ragdoll.is_some() || self.has_capsules() {
            let fitted = || {
                kit.measured.anatomy.get_or_init(|| Anatomy::fit_mapped(model, kit.rig().and_then(Rig::map))).clone()
            };
            gear.anatomy = Some(self.parts.clone().map_or_else(fitted, |parts| Anatomy::new(model.skeleton(), parts))?);
        }
        if self.get_up.iter().any(|clip| clip.skeleton() != model.skeleton()) {
            return Err(Error::Unsupported("a clip for getting up was made for another skeleton than the model's"));
        }
        if self.ragdoll.is_some() {
            gear.get_up = match self.get_up.is_empty() {
                true => kit.measured.get_up.get_or_init(|| GetUp::find(model, kit.rig())).clone()?,
                false => GetUp::new(self.get_up.iter().cloned()),
            };
        }
        Ok(gear)
    }
}
