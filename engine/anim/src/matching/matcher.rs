use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3, Vec3Swizzles};
use sinew_core::{Isometry, SimdLevel, StateHasher, math};

use super::database::END_MARGIN;
use super::{Database, Features};
use crate::{Error, NodeStep, NodeView, Pose, PoseNode, Skeleton};

/// Another frame takes over only if it costs less than this share of the playing one's cost.
const SWITCH_SHARE: f32 = 0.7;
/// It must also gain this much, so that a frame which already fits is left to play.
const MIN_GAIN: f32 = 0.25;
/// A frame within this many seconds of the playing one is the same place, and going there would stutter.
const SAME_PLACE: f32 = 0.25;
/// The horizon at which speed and steering make up for what the playing frame lacks.
const AIM: usize = 1;
/// Pieces in which the wanted path is integrated up to each horizon.
const PATH_PIECES: usize = 4;
/// Below this speed, in model units a second, a velocity hardly shows which way to face.
const CREEPING_SPEED: f32 = 0.1;

/// Where a character is asked to go, in its own frame: +Z ahead and +X to its left.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Intent {
    /// The wanted velocity as x and z, in model units a second. The character turns to face it.
    pub velocity: Vec2,
    /// How fast that velocity is expected to turn about +Y, in radians a second, as on a bend.
    pub turn_rate: f32,
}

/// One character's place in a [`Database`]. It is plain data, so a snapshot is a copy.
#[derive(Debug, Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Playhead {
    clip: u32,
    time: f32,
    until_search: f32,
    /// How much faster than recorded the clip plays, less 1.
    hurry: f32,
    /// It eases towards the wanted velocity whatever plays, so that a character cannot stay stuck in a clip.
    velocity: Vec2,
}

impl Playhead {
    /// The index of the playing clip among [`Database::clips`].
    pub fn clip(&self) -> usize {
        self.clip as usize
    }

    /// The time in that clip, in seconds.
    pub fn time(&self) -> f32 {
        self.time
    }
}

/// What one step of a [`Matcher`] did.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Advance {
    /// The clip's own travel, in the character's frame.
    pub root_motion: Isometry,
    /// A turn about +Y to add to it, in radians.
    pub steering: f32,
    /// Whether it jumped to another frame first, so that the pose should be inertialised.
    pub switched: bool,
    /// The times in the clip that it played from and to.
    played: [f32; 2],
}

/// Steers characters by searching a [`Database`]. One serves any number of them.
///
/// As a [`PoseNode`] it reads its [`Intent`] from the graph's [`PARAMETERS`](Self::PARAMETERS), gives root motion and
/// events, and inertialises its switches. Without a graph, call [`step`](Self::step) and [`sample`](Self::sample).
#[derive(Debug, Clone)]
#[doc(alias = "motion matching")]
pub struct Matcher {
    /// Seconds between searches. The default is 0.1.
    pub search_interval: f32,
    /// Seconds over which a switch dies away. The default is 0.25.
    pub blend_seconds: f32,
    /// Seconds in which the wanted path closes all but 1/e of the gap to the wanted velocity. The default is 0.3.
    pub response_seconds: f32,
    /// The fastest turn that is added to the clips' own, in radians a second. The default is 9°.
    pub max_steering: f32,
    /// The share by which clips may play faster or slower to meet the wanted speed. The default is 0.2.
    pub max_hurry: f32,
    database: Database,
    level: SimdLevel,
}

impl Matcher {
    /// The float parameters that a graph needs: the [`Intent`]'s velocity as x and z, and its turn rate.
    pub const PARAMETERS: [&str; 3] = ["velocity_x", "velocity_z", "turn_rate"];

    /// A matcher with the default settings.
    pub fn new(database: &Database) -> Self {
        Self {
            search_interval: 0.1,
            blend_seconds: 0.25,
            response_seconds: 0.3,
            max_steering: 9_f32.to_radians(),
            max_hurry: 0.2,
            database: database.clone(),
            level: SimdLevel::widest(),
        }
    }

    /// The database that it searches.
    pub fn database(&self) -> &Database {
        &self.database
    }

    /// Searches if it is time to, and plays on. Time does not run backwards, and an intent that is not finite is a halt.
    pub fn step(&self, playhead: &mut Playhead, intent: &Intent, seconds: f32) -> Advance {
        let seconds = if seconds.is_finite() { seconds.max(0.0) } else { 0.0 };
        let intent = Some(*intent).filter(|intent| (intent.velocity.length_squared() + intent.turn_rate).is_finite());
        playhead.clip = playhead.clip.min(self.database.clips().len() as u32 - 1);
        let intent = intent.unwrap_or_default();
        playhead.velocity = playhead.velocity.lerp(intent.velocity, self.settled(seconds));
        let query = self.query(playhead, &intent);
        let switched = seconds > 0.0 && self.search(playhead, &query, seconds);

        let playing = &self.database.features()[self.database.frame_at(playhead.clip(), playhead.time)];
        let [wanted, recorded] = [&query, playing].map(|features| features.future_positions[AIM].length());
        let hurry = (wanted - recorded) / recorded.max(CREEPING_SPEED);
        playhead.hurry = hurry.min(self.max_hurry).max(-self.max_hurry.min(1.0)) * (recorded / CREEPING_SPEED).min(1.0);
        let steering = self.steering(&query, playing) * seconds;

        let (clip, looping) = (&self.database.clips()[playhead.clip()], self.database.is_looping(playhead.clip()));
        let played = [playhead.time, playhead.time + seconds * (1.0 + playhead.hurry)];
        playhead.time = self.wrapped(playhead.clip(), played[1]);
        let root_motion = clip.root_motion(played[0].into(), played[1].into(), looping);
        let turn = root_motion.rotation * math::rotation_about(Vec3::Y, steering);
        playhead.velocity = (turn.conjugate() * Vec3::new(playhead.velocity.x, 0.0, playhead.velocity.y)).xz();
        Advance { root_motion, steering, switched, played }
    }

    /// Overwrites `pose` with the pose at the playhead.
    pub fn sample(&self, level: SimdLevel, playhead: &Playhead, pose: &mut Pose) {
        let clip = playhead.clip().min(self.database.clips().len() - 1);
        self.database.clips()[clip].sample(level, self.wrapped(clip, playhead.time), pose);
    }

    /// The rate of turn that would bend the playing frame's path onto the wanted one.
    fn steering(&self, query: &Features, playing: &Features) -> f32 {
        let (wanted, recorded) = (query.future_positions[AIM], playing.future_positions[AIM]);
        // A steady turn moves the end of a path by half its own angle.
        let by_path = 2.0 * angle(wanted, recorded);
        let by_facing = angle(query.future_facings[AIM], playing.future_facings[AIM]);
        let moving = (wanted.length().min(recorded.length()) / CREEPING_SPEED).min(1.0);
        let rate = (by_facing + (by_path - by_facing) * moving) / Features::HORIZONS[AIM];
        rate.min(self.max_steering).max(-self.max_steering)
    }

    /// The share of the gap to the wanted velocity that closes in this time.
    fn settled(&self, seconds: f32) -> f32 {
        1.0 - math::exp(-seconds / self.response_seconds.max(f32::MIN_POSITIVE))
    }

    fn wrapped(&self, clip: usize, time: f32) -> f32 {
        let duration = self.database.clips()[clip].duration();
        if self.database.is_looping(clip) && duration > 0.0 { time.rem_euclid(duration) } else { time.min(duration) }
    }

    /// The playing frame's feet and hips, with the path that leads from the eased velocity to the wanted one.
    fn query(&self, playhead: &Playhead, intent: &Intent) -> Features {
        let mut query = self.database.features()[self.database.frame_at(playhead.clip(), playhead.time)];
        let present = playhead.velocity;
        let (speed, bearing) = (intent.velocity.length(), angle(intent.velocity, Vec2::Y));
        let bearing = bearing * (speed / CREEPING_SPEED).min(1.0);
        let (mut position, mut reached) = (Vec2::ZERO, 0.0);
        for (index, horizon) in Features::HORIZONS.into_iter().enumerate() {
            let piece = (horizon - reached) / PATH_PIECES as f32;
            for time in (0..PATH_PIECES).map(|step| reached + (step as f32 + 0.5) * piece) {
                position +=
                    present.lerp(direction(bearing + intent.turn_rate * time) * speed, self.settled(time)) * piece;
            }
            query.future_positions[index] = position;
            query.future_facings[index] = direction(bearing * self.settled(horizon) + intent.turn_rate * horizon);
            reached = horizon;
        }
        query
    }

    /// Says whether the playhead jumped.
    fn search(&self, playhead: &mut Playhead, query: &Features, seconds: f32) -> bool {
        let (database, clip) = (&self.database, playhead.clip());
        let (duration, looping) = (database.clips()[clip].duration(), database.is_looping(clip));
        let left = duration - playhead.time;
        let running_out = !looping && left <= 0.5 * END_MARGIN.min(duration);
        playhead.until_search -= seconds;
        if playhead.until_search > 0.0 && !running_out {
            return false;
        }
        playhead.until_search = self.search_interval;
        let staying = database.cost(query, database.frame_at(clip, playhead.time));
        let ceiling = if running_out { f32::INFINITY } else { staying * SWITCH_SHARE - MIN_GAIN };
        let Some(found) = database.search(self.level, query, ceiling) else { return false };
        let (new_clip, new_time) = database.locate(found.frame);
        let gap = (new_time - playhead.time).abs();
        if new_clip == clip && !running_out && (gap < SAME_PLACE || looping && duration - gap < SAME_PLACE) {
            return false;
        }
        (playhead.clip, playhead.time) = (new_clip as u32, new_time);
        true
    }
}

/// The turn about +Y that takes `from` to `to`, both given as x and z.
fn angle(to: Vec2, from: Vec2) -> f32 {
    math::atan2(to.perp_dot(from), to.dot(from))
}

/// +Z turned about +Y, as x and z.
fn direction(angle: f32) -> Vec2 {
    math::sin_cos(angle).into()
}

impl PoseNode for Matcher {
    fn content_hash(&self) -> u64 {
        let settings =
            [self.search_interval, self.blend_seconds, self.response_seconds, self.max_steering, self.max_hurry];
        StateHasher::new().add(&self.database.content_hash()).add(&settings).finish()
    }

    fn state_size(&self) -> usize {
        size_of::<Playhead>()
    }

    fn parameters(&self) -> Vec<&str> {
        Self::PARAMETERS.into()
    }

    fn check(&self, skeleton: &Skeleton) -> Result<(), Error> {
        let fits = self.database.skeleton() == skeleton;
        if fits { Ok(()) } else { Err(Error::Argument("the motion database is for another skeleton".to_owned())) }
    }

    fn advance(&self, step: &mut NodeStep<'_>) {
        let ([x, z, turn_rate], seconds) = (Self::PARAMETERS.map(|name| step.float(name)), step.seconds());
        let advance = self.step(step.state(), &Intent { velocity: Vec2::new(x, z), turn_rate }, seconds);
        if advance.switched {
            step.inertialise(self.blend_seconds);
        }
        let (clip, [from, to]) = (step.state::<Playhead>().clip(), advance.played);
        step.play(&self.database.clips()[clip], from.into(), to.into(), self.database.is_looping(clip));
        step.add_root_motion(Vec3::ZERO, advance.steering);
    }

    fn pose(&self, view: &NodeView<'_>, pose: &mut Pose) {
        let playhead: Playhead = *view.state();
        self.sample(
            view.level(),
            &Playhead { time: playhead.time + view.ahead() * (1.0 + playhead.hurry), ..playhead },
            pose,
        );
    }
}
