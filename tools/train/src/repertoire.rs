//! The bodies to train, and the clips that they can perform on their feet.

use sinew::anim::{Clip, ModelPose, RootMotion, SourceClip, humanoid};
use sinew::glam::Vec3;
use sinew::rig::{Physique, Rig};
use sinew::{Anatomy, Graph, Model, Policy, Random, Segment, SimdLevel, math, with_travel_from_feet};

use crate::styles::restyled;
use crate::{Error, Result, engine};

/// Of a person, in metres. Speeds here are a person's too, in m/s.
const HIP_HEIGHT: f32 = 0.93;
const SAMPLE_SECONDS: f32 = 0.05;
const SHORTEST_SECONDS: f32 = 0.5;
/// A clip is performed on the feet if the hips keep this share of their height and lean by less than this cosine, and
/// a foot is within this share of that height of the floor for this share of the time.
const LOWEST_HIPS: f32 = 0.7;
const LEAST_UPRIGHTNESS: f32 = 0.7;
const NEAR_FLOOR: f32 = 0.1;
const GROUNDED_SHARE: f32 = 0.35;
/// The speeds from which a clip walks and runs, and that which no policy keeps up with.
const WALKING_SPEED: f32 = 0.25;
const RUNNING_SPEED: f32 = 2.2;
const TOP_SPEED: f32 = 5.5;
/// A clip loops if its velocities over so many seconds at its ends differ by less than this.
const END_SECONDS: f32 = 0.4;
const LOOPING_CHANGE: f32 = 0.7;
/// One goes straight ahead if it keeps to this cosine of its facing, and turns by less than so many radians.
const STRAIGHT: f32 = 0.9;
const MOST_TURN: f32 = 0.4;
/// The built-in policy's other bodies: height, build, and the lengths of legs and arms.
const PHYSIQUES: [[f32; 4]; 6] = [
    [1.55, 0.0, 1.0, 1.0],
    [2.0, 0.3, 1.0, 1.05],
    [1.7, 0.8, 0.9, 1.0],
    [1.8, -0.7, 1.12, 0.95],
    [1.65, -0.3, 0.88, 1.1],
    [1.9, 0.6, 1.08, 0.9],
];
/// The styles of each gait: for the built-in humanoid itself, and for each of those.
const STYLES: [usize; 2] = [48, 8];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Gait {
    Stand,
    Walk,
    Run,
}

impl Gait {
    pub const ALL: [Self; 3] = [Self::Stand, Self::Walk, Self::Run];

    fn words(self) -> [&'static str; 2] {
        [["idle", "stand"], ["walk", "walk"], ["run", "jog"]][self as usize]
    }
}

pub(crate) struct Motion {
    pub clip: Clip,
    pub graph: Graph,
    pub gait: Gait,
    /// Its mean, in m/s.
    pub speed: f32,
    pub loops: bool,
    is_straight: bool,
    is_added: bool,
}

pub(crate) struct Performer {
    pub model: Model,
    pub anatomy: Anatomy,
    /// As a multiple of a person's.
    pub size: f32,
    /// The way that its model faces.
    pub forward: Vec3,
    pub motions: Vec<Motion>,
    /// Its plain gaits along the parameter `speed`, if it has several.
    pub blend: Option<Graph>,
}

/// A body and the motions that it is to learn.
pub struct Repertoire {
    pub(crate) name: String,
    pub(crate) performers: Vec<Performer>,
    left_out: Vec<String>,
}

impl Repertoire {
    /// A humanoid with its own clips and `added` ones of its skeleton. Those that it cannot perform on its feet, such as
    /// sitting, swimming or rolling, are left out.
    pub fn new(name: &str, model: &Model, added: &[SourceClip]) -> Result<Self> {
        let mut left_out = Vec::new();
        let performers = vec![Performer::new(model, added, &mut left_out)?];
        Ok(Self { name: name.to_owned(), performers, left_out })
    }

    /// The built-in humanoid in a range of sizes and proportions, with its own clips in many styles.
    pub fn built_in() -> Result<Self> {
        let mut all = Self::new("the built-in humanoid", &humanoid::model(), &[])?;
        for [height, build, legs, arms] in PHYSIQUES {
            let model = Physique::new().height(height).build(build).legs(legs).arms(arms).model()?;
            all.performers.push(Performer::new(&model, &[], &mut Vec::new())?);
        }
        for (index, performer) in all.performers.iter_mut().enumerate() {
            performer.add_styles(STYLES[index.min(1)], &mut Random::new(index as u64))?;
        }
        Ok(all)
    }

    /// The names of the clips that it learns.
    pub fn clips(&self) -> impl Iterator<Item = &str> {
        self.performers[0].motions.iter().map(|motion| motion.clip.name())
    }

    /// The names of the others.
    pub fn left_out(&self) -> &[String] {
        &self.left_out
    }

    /// A policy for its bodies, from a network that was trained on a [`Task`](crate::Task) of it.
    pub fn policy(&self, weights: &sinew::Weights) -> Result<Policy> {
        let bodies = Vec::from_iter(self.performers.iter().map(|performer| performer.anatomy.clone()));
        Policy::new(weights, &self.name, &bodies).map_err(engine)
    }
}

impl Performer {
    fn new(model: &Model, added: &[SourceClip], left_out: &mut Vec<String>) -> Result<Self> {
        let anatomy = Anatomy::fit(model).map_err(engine)?;
        Policy::external().check(&anatomy).map_err(engine)?;
        let rest = model.skeleton().rest_model_pose();
        let height = |segment| anatomy.parts().iter().find(|it| it.segment == segment).map(|it| it.capsule_in(rest));
        let [hip, foot] = [Segment::Thigh, Segment::Foot].map(|segment| height(segment).expect("a biped has legs"));
        let size = (hip.from.y.max(hip.to.y) + 0.5 * hip.radius - foot.from.y + foot.radius) / HIP_HEIGHT;
        let forward = Rig::detect(model)?.forward();
        let mut own = Self { model: model.clone(), anatomy, size, forward, motions: Vec::new(), blend: None };
        let clips = model.clips().iter().map(|clip| (clip, false)).chain(added.iter().map(|clip| (clip, true)));
        for (source, is_added) in clips {
            match own.motion(source, is_added)? {
                Some(motion) => own.motions.push(motion),
                None => left_out.push(source.name().to_owned()),
            }
        }
        if own.motions.is_empty() {
            return Err(Error::Usage(
                "it has no clip that it can perform on its feet, and no such motion was given".into(),
            ));
        }
        let plain = Vec::from_iter(Gait::ALL.iter().filter_map(|&gait| own.plain(gait)).map(|it| (it.speed, &it.clip)));
        own.blend = (plain.len() > 1).then(|| Graph::blend_1d("speed", &plain).ok()).flatten();
        Ok(own)
    }

    fn add_styles(&mut self, count: usize, random: &mut Random) -> Result<()> {
        for (gait, number) in Gait::ALL.into_iter().flat_map(|gait| (1..=count).map(move |number| (gait, number))) {
            let name = gait.words()[0];
            let clip = &self.model.clips()[self.model.find_clip(name).map_err(engine)?];
            let motion = self.motion(&restyled(clip, gait, format!("{name} in style {number}"), random)?, false)?;
            self.motions.extend(motion);
        }
        Ok(())
    }

    /// Its most ordinary clip of a gait, by its name and then by its course. One that was added comes first.
    pub fn plain(&self, gait: Gait) -> Option<&Motion> {
        let is_plain = |it: &&Motion| it.gait == gait && it.loops && it.is_straight;
        let is_named = |it: &Motion| gait.words().iter().any(|word| it.clip.name().to_lowercase().contains(word));
        self.motions.iter().filter(is_plain).min_by_key(|it| (!it.is_added, !is_named(it), it.clip.name().len()))
    }

    /// The clip with its travel as root motion, from its hips or else from its feet.
    fn travelling(&self, source: &SourceClip) -> Result<Clip> {
        let plain = Clip::new(source).map_err(engine)?;
        let hips = self.anatomy.parts()[0].bone;
        let start = poses(&plain).next().map_or(Vec3::ZERO, |pose| pose.position(hips));
        let leaves = poses(&plain).any(|pose| (pose.position(hips) - start).with_y(0.0).length() > 0.5 * self.size);
        let moved = match plain.root_joint() {
            Some(_) => return Ok(plain),
            None if leaves => source.with_root_motion(RootMotion::planar()).map_err(engine)?,
            None => with_travel_from_feet(&self.model, source).map_err(engine)?,
        };
        let moved = Clip::new(&moved).map_err(engine)?;
        let speed = moved.root_motion(0.0, moved.duration().into(), false).position.length() / moved.duration();
        Ok(if leaves || speed > WALKING_SPEED * self.size.sqrt() { moved } else { plain })
    }

    fn motion(&self, source: &SourceClip, is_added: bool) -> Result<Option<Motion>> {
        if source.duration() < SHORTEST_SECONDS {
            return Ok(None);
        }
        let (clip, parts, rest) =
            (self.travelling(source)?, self.anatomy.parts(), self.model.skeleton().rest_model_pose());
        let (mut count, mut grounded, hips) = (0.0, 0.0, parts[0].bone);
        for pose in poses(&clip) {
            let feet = parts.iter().filter(|it| it.segment == Segment::Foot).map(|it| it.capsule_in(&pose));
            let floor = feet.map(|it| it.from.y.min(it.to.y) - it.radius).fold(f32::MAX, f32::min);
            let up = pose.rotation(hips) * rest.rotation(hips).conjugate() * Vec3::Y;
            if pose.position(hips).y - floor < LOWEST_HIPS * HIP_HEIGHT * self.size || up.y < LEAST_UPRIGHTNESS {
                return Ok(None);
            }
            (count, grounded) = (count + 1.0, grounded + f32::from(floor.abs() < NEAR_FLOOR * self.size));
        }
        let (duration, pace) = (clip.duration(), self.size.sqrt());
        let velocity =
            |from: f32, seconds: f32| clip.root_motion(from.into(), (from + seconds).into(), false).position / seconds;
        let steps = (0..(duration / END_SECONDS) as usize).map(|step| velocity(step as f32 * END_SECONDS, END_SECONDS));
        let (speed, top) = (
            steps.clone().map(Vec3::length).sum::<f32>() / steps.len() as f32,
            steps.map(Vec3::length).fold(0.0, f32::max),
        );
        if grounded < GROUNDED_SHARE * count || top > TOP_SPEED * pace {
            return Ok(None);
        }
        let gait = Gait::ALL[usize::from(speed > WALKING_SPEED * pace) + usize::from(speed > RUNNING_SPEED * pace)];
        let change = velocity(0.0, END_SECONDS).distance(velocity(duration - END_SECONDS, END_SECONDS));
        let whole = clip.root_motion(0.0, duration.into(), false);
        let goes_ahead = gait == Gait::Stand || whole.position.dot(self.forward) > STRAIGHT * speed * duration;
        let is_straight = goes_ahead && math::rotation_to_vector(whole.rotation).length() < MOST_TURN;
        let (graph, loops) = (Graph::clip(&clip).map_err(engine)?, change < LOOPING_CHANGE * pace);
        Ok(Some(Motion { clip, graph, gait, speed, loops, is_straight, is_added }))
    }
}

fn poses(clip: &Clip) -> impl Iterator<Item = ModelPose> {
    let mut pose = clip.skeleton().rest_pose().clone();
    (0..=(clip.duration() / SAMPLE_SECONDS) as usize).map(move |frame| {
        clip.sample(SimdLevel::baseline(), frame as f32 * SAMPLE_SECONDS, &mut pose);
        ModelPose::new(clip.skeleton(), &pose)
    })
}
