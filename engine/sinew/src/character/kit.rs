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

pub(crate) struct Kit {
    pub model: Model,
    rig: OnceLock<Option<Rig>>,
    anatomy: Lazy<Anatomy>,
    get_up: Lazy<GetUp>,
    feet: Lazy<Feet>,
    arms: OnceLock<[Option<Arm>; 2]>,
    bone_sets: OnceLock<BoneSets>,
}

/// The kits that are in use, by their models' hashes.
#[derive(Default)]
pub(crate) struct Kits(Mutex<BTreeMap<u64, Weak<Kit>>>);

impl Kits {
    pub fn of(&self, model: &Model) -> Arc<Kit> {
        let mut kits = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        kits.get(&model.content_hash()).and_then(Weak::upgrade).unwrap_or_else(|| {
            let (rig, anatomy, get_up, feet, arms, bone_sets) = Default::default();
            let kit = Arc::new(Kit { model: model.clone(), rig, anatomy, get_up, feet, arms, bone_sets });
            kits.retain(|_, kit| kit.strong_count() > 0);
            kits.insert(model.content_hash(), Arc::downgrade(&kit));
            kit
        })
    }
}

impl Kit {
    fn rig(&self) -> Option<&Rig> {
        self.rig.get_or_init(|| Rig::detect(&self.model).ok()).as_ref()
    }

    pub fn feet(&self) -> Result<&Feet, Error> {
        Ok(self.feet.get_or_init(|| Feet::find(&self.model)).as_ref().map_err(Clone::clone)?)
    }

    pub fn arm(&self, side: Side) -> Option<&Arm> {
        let find = |side| Arm::find(self.model.skeleton(), self.rig()?.map()?, side);
        self.arms.get_or_init(|| Side::BOTH.map(find))[side as usize].as_ref()
    }

    pub fn bone_sets(&self) -> &BoneSets {
        self.bone_sets.get_or_init(|| BoneSets::new(&self.model))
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
            let fitted =
                || kit.anatomy.get_or_init(|| Anatomy::fit_mapped(model, kit.rig().and_then(Rig::map))).clone();
            gear.anatomy = Some(self.parts.clone().map_or_else(fitted, |parts| Anatomy::new(model.skeleton(), parts))?);
        }
        if self.get_up.iter().any(|clip| clip.skeleton() != model.skeleton()) {
            return Err(Error::Unsupported("a clip for getting up was made for another skeleton than the model's"));
        }
        if self.ragdoll.is_some() {
            gear.get_up = match self.get_up.is_empty() {
                true => kit.get_up.get_or_init(|| GetUp::find(model, kit.rig())).clone()?,
                false => GetUp::new(self.get_up.iter().cloned()),
            };
        }
        Ok(gear)
    }
}
