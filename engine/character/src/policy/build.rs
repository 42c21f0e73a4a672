//! The proportions by which a policy knows the bodies that it fits.

use serde::{Deserialize, Serialize};
use sinew_core::glam::Vec3;

use crate::{Anatomy, Error};

const MEASURES: usize = 6;
/// Each is in leg lengths, with how far it may be outside the range of a policy that was trained on several bodies.
const NAMES_AND_MARGINS: [(&str, f32); MEASURES] = [
    ("thigh", 0.06),
    ("width between the hips", 0.08),
    ("sole", 0.08),
    ("ankle's height", 0.06),
    ("trunk", 0.15),
    ("spread of mass", 0.08),
];
/// For a policy of one body, which files round.
const ROUNDING: f32 = 0.005;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Build {
    pub name: String,
    /// In metres.
    pub leg_length: f32,
    /// The least and the most of each measure.
    proportions: [[f32; 2]; MEASURES],
}

pub(super) fn proportions(anatomy: &Anatomy) -> Result<[f32; MEASURES], Error> {
    let cause =
        "only a humanoid can be balanced: it needs a trunk, and two legs that each have a thigh, a shin and a foot";
    let biped = anatomy.biped().ok_or_else(|| Error::invalid("ragdoll", cause))?;
    let (parts, rest, sole) = (anatomy.parts(), anatomy.skeleton().rest_model_pose(), biped.soles[0]);
    let joint = |part: usize| rest.position(parts[part].bone);
    // Each part as far from the hips as its joints let it be, which no rest pose changes.
    let hips = joint(biped.legs[0][0]).midpoint(joint(biped.legs[1][0]));
    let reach = |part: usize| {
        let chain = anatomy.lineage(part).take_while(|&it| it > 0).map(joint).chain([hips]);
        let along = |(length, from): (f32, Vec3), to: Vec3| (length + from.distance(to), to);
        chain.fold((0.0, parts[part].capsule_in(rest).centre()), along).0
    };
    let spread = (0..parts.len()).map(|part| reach(part) * parts[part].mass).sum::<f32>() / anatomy.mass();
    let [thigh, width] = [biped.legs[0][1], biped.legs[1][0]].map(|part| joint(part).distance(joint(biped.legs[0][0])));
    Ok([thigh, width, sole.max.z - sole.min.z, -sole.min.y, reach(biped.chest), spread].map(|it| it / biped.leg_length))
}

impl Build {
    pub fn of(name: &str, bodies: &[Anatomy]) -> Result<Self, Error> {
        let all = bodies.iter().map(proportions).collect::<Result<Vec<_>, _>>()?;
        let first =
            bodies.first().and_then(Anatomy::biped).ok_or_else(|| Error::invalid("policy", "it needs a body"))?;
        let proportions = std::array::from_fn(|measure| {
            let margin = if all.len() > 1 { NAMES_AND_MARGINS[measure].1 } else { ROUNDING };
            let values = || all.iter().map(|body| body[measure]);
            [values().fold(f32::MAX, f32::min) - margin, values().fold(f32::MIN, f32::max) + margin]
        });
        Ok(Self { name: name.to_owned(), leg_length: first.leg_length, proportions })
    }

    pub fn check(&self, proportions: [f32; MEASURES]) -> Result<(), Error> {
        for ((value, [least, most]), (measure, _)) in
            proportions.into_iter().zip(self.proportions).zip(NAMES_AND_MARGINS)
        {
            if !(least..=most).contains(&value) {
                let cause = format!(
                    "it is for the body `{}`, whose {measure} is {least:.3} to {most:.3} leg lengths, and this one's is \
                     {value:.3}; `sinew train` makes a policy for it",
                    self.name.escape_debug()
                );
                return Err(Error::invalid("policy", cause));
            }
        }
        Ok(())
    }
}
