//! A world that owns its scene, and that threads take turns at.

use std::sync::{Arc, Mutex, TryLockError};

use sinew::Workers;
use sinew::live::Live;
use sinew_sim::Playing;

use crate::Outcome;

self_cell::self_cell!(
    struct Spawned {
        owner: Arc<sinew_sim::Scene>,
        #[covariant]
        dependent: Playing,
    }
);

struct Inner {
    spawned: Spawned,
    live: Option<Live>,
}

/// One world, which its `World` and any `Batch` share.
#[derive(Clone)]
pub(crate) struct Shared(Arc<Mutex<Inner>>);

impl Shared {
    pub fn spawn(scene: &Arc<sinew_sim::Scene>, threads: usize) -> Outcome<Self> {
        let workers = if threads == 1 { Workers::serial() } else { Workers::with_threads(threads)? };
        let spawned = Spawned::try_new(Arc::clone(scene), |scene| Playing::new(scene, workers))?;
        Ok(Self(Arc::new(Mutex::new(Inner { spawned, live: None }))))
    }

    /// It never waits, since the holder may be waiting for the GIL.
    pub fn with_live<T>(&self, work: impl FnOnce(&mut Playing<'_>, &mut Option<Live>) -> Outcome<T>) -> Outcome<T> {
        let mut inner = self.0.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => "another thread is using this world",
            TryLockError::Poisoned(_) => "this world was lost in a panic",
        })?;
        let Inner { spawned, live } = &mut *inner;
        spawned.with_dependent_mut(|_, playing| work(playing, live))
    }

    pub fn with<T>(&self, work: impl FnOnce(&mut Playing<'_>) -> Outcome<T>) -> Outcome<T> {
        self.with_live(|playing, _| work(playing))
    }

    pub fn step(&self) -> Outcome<()> {
        self.with_live(|playing, live| {
            live.as_mut().map(|live| live.prepare(&mut playing.sim, &playing.world)).transpose()?;
            Ok(playing.step(playing.scene().steps())?)
        })
    }
}
