//! From a list of numbers to a ragdoll.

use sinew::glam::Vec3;
use sinew::{Anatomy, BodyPart, Capsule, Isometry, Mode, RagdollSettings, Random, Segment, math};

use crate::Error;

/// A gene of 1 multiplies a gain or a mass by these, and one of -1 divides by them.
const GAIN_RANGE: f32 = 4.0;
const MASS_RANGE: f32 = 1.5;
/// Above this, a gene merges its parts into their parents.
const MERGING: f32 = 0.6;
/// What a body, and a gain at the top of its range, must cut the error by to be worth having.
const BODY_PRICE: f32 = 0.005;
const GAIN_PRICE: f32 = 0.04;
/// Stiffness and strength. A mass and a merging gene for each group of parts follow.
const GAINS: usize = 2;

/// Each lies from -1 to 1. Zeros give the default ragdoll.
#[derive(Clone)]
pub(super) struct Genes(pub Vec<f32>);

#[derive(Clone)]
pub(super) struct Design {
    pub anatomy: Anatomy,
    pub settings: RagdollSettings,
    /// For each of the default's parts, the part that stands for it here.
    pub mappings: Vec<PartMapping>,
    /// Multiplies the error, for what the design costs.
    pub penalty: f32,
}

#[derive(Clone, Copy)]
pub(super) struct PartMapping {
    pub part: usize,
    /// The default part's frame in that part's.
    pub frame: Isometry,
}

/// The two sides of a humanoid share their genes, so that it stays symmetrical.
fn group(parts: &[BodyPart], index: usize) -> usize {
    let segment = parts[index].segment;
    parts.iter().position(|part| part.segment == segment).filter(|_| segment != Segment::Other).unwrap_or(index)
}

/// Lengthens a capsule along its own axis until it reaches past a point.
fn reach(capsule: &mut Capsule, point: Vec3) {
    let axis = (capsule.to - capsule.from).try_normalize().unwrap_or_else(|| (point - capsule.to).normalize_or_zero());
    capsule.from += axis * (point - capsule.from).dot(axis).min(0.0);
    capsule.to += axis * (point - capsule.to).dot(axis).max(0.0);
}

impl Genes {
    pub fn defaults(base: &Anatomy) -> Self {
        Self(vec![0.0; GAINS + 2 * base.parts().len()])
    }

    pub fn varied(&self, spread: &[f32], random: &mut Random) -> Self {
        Self(self.0.iter().zip(spread).map(|(gene, &by)| (gene + random.between(-by, by)).clamp(-1.0, 1.0)).collect())
    }

    pub fn design(&self, base: &Anatomy) -> Result<Design, Error> {
        let (rest, own) = (base.skeleton().rest_model_pose(), base.parts());
        let (mut parts, mut mappings): (Vec<BodyPart>, Vec<PartMapping>) = Default::default();
        for (index, &part) in own.iter().enumerate() {
            let genes = &self.0[GAINS + 2 * group(own, index)..];
            let (mass, above) =
                (part.mass * math::pow(MASS_RANGE, genes[0]), part.parent.map(|parent| mappings[parent]));
            if let Some(PartMapping { part: host, .. }) = above.filter(|_| genes[1] > MERGING) {
                let frame = parts[host].frame_in(rest).inverse_mul(&part.frame_in(rest));
                [part.capsule.from, part.capsule.to]
                    .into_iter()
                    .for_each(|end| reach(&mut parts[host].capsule, frame.transform_point(end)));
                parts[host].mass += mass;
                mappings.push(PartMapping { part: host, frame });
                continue;
            }
            let mut kept = part;
            (kept.mass, kept.parent) = (mass, above.map(|above| above.part));
            kept.limits.on_parent =
                above.map_or(Isometry::IDENTITY, |above| above.frame).rotation * part.limits.on_parent;
            mappings.push(PartMapping { part: parts.len(), frame: Isometry::IDENTITY });
            parts.push(kept);
        }
        let mut settings = RagdollSettings::from(Mode::Powered);
        (settings.stiffness, settings.strength) = (math::pow(GAIN_RANGE, self.0[0]), math::pow(GAIN_RANGE, self.0[1]));
        let penalty = math::exp(
            BODY_PRICE * (parts.len() as f32 - own.len() as f32)
                + GAIN_PRICE * (self.0[0].max(0.0) + self.0[1].max(0.0)),
        );
        let anatomy = Anatomy::new(base.skeleton(), parts).and_then(|anatomy| anatomy.weighing(base.mass()));
        Ok(Design { anatomy: anatomy.map_err(sinew::Error::from)?, settings, mappings, penalty })
    }
}
