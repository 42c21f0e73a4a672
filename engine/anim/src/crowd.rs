use std::time::Duration;

use sinew_core::profile::Stopwatch;
use sinew_core::{PerWorker, SharedSlice, Stage, StageTimes, Team};

use crate::Animator;
use crate::animator::{BATCH, Scratch};

/// Moving clocks on is so quick that smaller tasks would cost more than they do.
const CONTROL_BATCH: usize = 4 * BATCH;

/// Runs the animation stages over many characters on a team's threads. It holds only scratch memory.
///
/// A step is [`control`](Self::control), [`pose`](Self::pose), [`ik`](Self::ik) and [`secondary`](Self::secondary), and
/// the caller may work between them, such as to cast rays from the feet. [`present`](Self::present) runs once for each
/// drawn frame. Characters of one skeleton are fastest side by side, but their order changes no result.
///
/// ```
/// use sinew_anim::{Animator, Crowd, Graph, Skeleton};
/// use sinew_core::{StageTimes, Workers};
///
/// let graph = Graph::rest(&Skeleton::new(&["root"], &[None], &[Default::default()])?);
/// let mut animators = vec![Animator::new(&graph); 100];
/// let mut heights = vec![1.0; 100];
/// let (mut crowd, mut times) = (Crowd::default(), StageTimes::default());
/// Workers::default().run(|team| {
///     crowd.step(team, &mut times, &mut animators, 1.0 / 60.0);
///     crowd.present(team, &mut times, &mut animators, 0.5, &mut heights, |animators, heights, _worker| {
///         for (animator, height) in animators.iter().zip(heights) {
///             *height = animator.drawn_model_pose().position(0).y;
///         }
///     });
/// });
/// assert_eq!(heights, [0.0; 100]);
/// # Ok::<(), sinew_anim::Error>(())
/// ```
#[derive(Default)]
pub struct Crowd {
    workers: PerWorker<Worker>,
}

#[derive(Default)]
struct Worker {
    scratch: Scratch,
    sampling: Duration,
    blending: Duration,
}

impl Crowd {
    /// `control`, `pose` and `ik` in turn, for callers with no work of their own between them.
    pub fn step(&mut self, team: &Team<'_>, times: &mut StageTimes, animators: &mut [Animator], seconds: f32) {
        self.control(team, times, animators, seconds);
        self.pose(team, times, animators);
        let mut nothing = vec![(); animators.len()];
        self.ik(team, times, animators, &mut nothing, |_, _, _| {});
    }

    /// The `control` stage: takes transitions, moves clocks on by `seconds`, and gives events and root motion.
    ///
    /// A time that is negative or NaN counts as zero.
    pub fn control(&mut self, team: &Team<'_>, times: &mut StageTimes, animators: &mut [Animator], seconds: f32) {
        self.workers.prepare(team);
        times.measure(Stage::Control, || {
            team.for_each_chunk(animators, CONTROL_BATCH, |_, batch, worker| {
                sinew_core::zone!("graphs");
                let scratch = &mut self.workers.get(worker).scratch;
                batch.iter().for_each(|animator| animator.state().prefetch());
                batch.iter_mut().for_each(|animator| animator.advance(seconds, scratch));
            });
        });
    }

    /// The `sample` and `blend` stages, fused for each batch: clips become one pose, local and in model space.
    pub fn pose(&mut self, team: &Team<'_>, times: &mut StageTimes, animators: &mut [Animator]) {
        self.workers.prepare(team);
        let (level, whole) = (team.level(), Stopwatch::start());
        team.for_each_chunk(animators, BATCH, |_, batch, worker| {
            let worker = &mut *self.workers.get(worker);
            let stopwatch = Stopwatch::start();
            {
                let _zone = Stage::Sample.zone();
                worker.scratch.sample(level, batch);
            }
            let sampling = stopwatch.elapsed();
            {
                let _zone = Stage::Blend.zone();
                worker.scratch.blend(level, batch);
            }
            worker.sampling += sampling;
            worker.blending += stopwatch.elapsed() - sampling;
        });
        self.share_capacity();

        // The two stages overlap across threads, so the pass's wall time is split as their own times are.
        let (mut sampling, mut blending) = (Duration::ZERO, Duration::ZERO);
        for worker in self.workers.iter_mut() {
            sampling += std::mem::take(&mut worker.sampling);
            blending += std::mem::take(&mut worker.blending);
        }
        let whole = whole.elapsed();
        let share = if sampling.is_zero() { 0.0 } else { sampling.div_duration_f64(sampling + blending) };
        times.add(Stage::Sample, whole.mul_f64(share));
        times.add(Stage::Blend, whole.mul_f64(1.0 - share));
    }

    /// The `ik` stage: for each batch, `task(animators, extras, worker)`, which may probe the ground and set goals or
    /// change the pose, and then the characters' goals and their graphs' solvers.
    ///
    /// `extras` is the caller's own data, one for each character; it panics if the lengths differ. `worker` is below
    /// [`Team::threads`], and no two tasks that run at once share it.
    pub fn ik<T: Send>(
        &mut self,
        team: &Team<'_>,
        times: &mut StageTimes,
        animators: &mut [Animator],
        extras: &mut [T],
        task: impl Fn(&mut [Animator], &mut [T], usize) + Sync,
    ) {
        let level = team.level();
        run_stage(Stage::Ik, team, times, (animators, extras), BATCH, |batch, extras, worker| {
            task(batch, extras, worker);
            Animator::solve(level, batch);
        });
    }

    /// The `secondary` stage: `task` for each batch, as in [`ik`](Self::ik), for what follows the finished pose.
    pub fn secondary<T: Send>(
        &mut self,
        team: &Team<'_>,
        times: &mut StageTimes,
        animators: &mut [Animator],
        extras: &mut [T],
        task: impl Fn(&mut [Animator], &mut [T], usize) + Sync,
    ) {
        run_stage(Stage::Secondary, team, times, (animators, extras), BATCH, task);
    }

    /// The `skin` stage: interpolates the drawn poses a share `alpha` of the way from the step before to the last one,
    /// and then runs `task` for each batch, as in [`ik`](Self::ik), to make palettes and vertices from them.
    pub fn present<T: Send>(
        &mut self,
        team: &Team<'_>,
        times: &mut StageTimes,
        animators: &mut [Animator],
        alpha: f32,
        extras: &mut [T],
        task: impl Fn(&mut [Animator], &mut [T], usize) + Sync,
    ) {
        // Skinning is long, so a small crowd is cut finer, to keep every thread busy to the end.
        const TASKS_PER_THREAD: usize = 8;
        let length = match team.threads() {
            1 => BATCH,
            threads => (animators.len() / (TASKS_PER_THREAD * threads)).clamp(1, BATCH),
        };
        self.workers.prepare(team);
        let level = team.level();
        run_stage(Stage::Skin, team, times, (animators, extras), length, |batch, extras, worker| {
            self.workers.get(worker).scratch.interpolate(level, batch, alpha);
            task(batch, extras, worker);
        });
    }

    /// Grows every worker's memory to the largest, by way of the first worker's.
    fn share_capacity(&mut self) {
        for gathers in [true, false] {
            let mut workers = self.workers.iter_mut().map(|worker| &mut worker.scratch);
            let Some(first) = workers.next() else { return };
            workers.for_each(|other| if gathers { first.match_capacity(other) } else { other.match_capacity(first) });
        }
    }
}

#[expect(unsafe_code, reason = "hands out disjoint chunks of a second slice")]
fn run_stage<T: Send>(
    stage: Stage,
    team: &Team<'_>,
    times: &mut StageTimes,
    (animators, extras): (&mut [Animator], &mut [T]),
    length: usize,
    task: impl Fn(&mut [Animator], &mut [T], usize) + Sync,
) {
    assert_eq!(animators.len(), extras.len(), "each character needs one extra");
    let extras = SharedSlice::new(extras);
    times.measure(stage, || {
        team.for_each_chunk(animators, length, |start, batch, worker| {
            let _zone = stage.zone();
            // SAFETY: the batches do not overlap, so neither do the same ranges of the extras.
            let extras = unsafe { extras.slice_mut(start..start + batch.len()) };
            task(batch, extras, worker);
        });
    });
}
