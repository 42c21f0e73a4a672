//! Stage timings, and Tracy zones that compile to nothing without the `tracy` feature.

use std::time::Duration;

#[cfg(feature = "tracy")]
#[doc(hidden)]
pub use tracy_client;

macro_rules! stages {
    ($($(#[$doc:meta])* $variant:ident => $name:literal,)*) => {
        /// One stage of a step, or of presenting a frame.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Stage {
            $($(#[$doc])* $variant,)*
        }

        impl Stage {
            /// Every stage, in the order in which they run.
            pub const ALL: &[Stage] = &[$(Stage::$variant,)*];

            /// The stage's name in reports and in Tracy.
            pub fn name(self) -> &'static str {
                match self {
                    $(Stage::$variant => $name,)*
                }
            }

            /// Opens the stage's Tracy zone, which lasts until the value is dropped.
            #[inline]
            pub fn zone(self) -> Zone {
                match self {
                    $(Stage::$variant => crate::open_zone!($name),)*
                }
            }
        }
    };
}

/// An open Tracy zone.
#[must_use = "the zone closes when this is dropped"]
pub struct Zone {
    #[cfg(feature = "tracy")]
    _span: Option<tracy_client::Span>,
}

impl Zone {
    #[cfg(feature = "tracy")]
    #[doc(hidden)]
    #[inline]
    pub fn open(location: &'static tracy_client::SpanLocation) -> Self {
        Self { _span: Some(tracy_client::Client::start().span(location, 0)) }
    }

    /// Opens a zone whose name is known only at run time, which costs more than [`zone!`](crate::zone).
    #[inline]
    pub fn named(name: &str) -> Self {
        #[cfg(feature = "tracy")]
        return Self { _span: Some(tracy_client::Client::start().span_alloc(Some(name), name, file!(), line!(), 0)) };
        #[cfg(not(feature = "tracy"))]
        {
            let _ = name;
            Self {}
        }
    }
}

#[cfg(feature = "tracy")]
#[doc(hidden)]
#[macro_export]
macro_rules! open_zone {
    ($name:literal) => {
        $crate::profile::Zone::open($crate::profile::tracy_client::span_location!($name))
    };
}

#[cfg(not(feature = "tracy"))]
#[doc(hidden)]
#[macro_export]
macro_rules! open_zone {
    ($name:literal) => {
        $crate::profile::Zone::named($name)
    };
}

/// Opens a Tracy zone that lasts to the end of the enclosing block.
#[macro_export]
macro_rules! zone {
    ($name:literal) => {
        let _zone = $crate::open_zone!($name);
    };
}

/// Adds a point to a Tracy plot.
#[cfg(feature = "tracy")]
#[macro_export]
macro_rules! plot {
    ($name:literal, $value:expr) => {
        $crate::profile::tracy_client::Client::start()
            .plot($crate::profile::tracy_client::plot_name!($name), $value as f64)
    };
}

/// Adds a point to a Tracy plot.
#[cfg(not(feature = "tracy"))]
#[macro_export]
macro_rules! plot {
    ($name:literal, $value:expr) => {
        let _ = || $value;
    };
}

stages! {
    /// Input and graphs' clocks become forces, motor targets and wanted velocities.
    Control => "control",
    /// Wanted velocities move the walkers' capsules.
    Walkers => "walkers",
    /// Characters that have ragdolls are posed, and their bodies are driven towards that pose.
    Ragdolls => "ragdolls",
    /// Moved bounds become pairs.
    BroadPhase => "broad_phase",
    /// Pairs become contact manifolds.
    NarrowPhase => "narrow_phase",
    /// Manifolds and joints become velocities and poses; fast bodies are swept and still ones sleep.
    Solve => "solve",
    /// Clips become local poses.
    Sample => "sample",
    /// Local poses become one model pose.
    Blend => "blend",
    /// Inverse kinematics bends the pose to its targets.
    Ik => "ik",
    /// What follows the pose is updated.
    Secondary => "secondary",
    /// The pose becomes palettes and vertices.
    Skin => "skin",
}

/// Whether this build has the `tracy` feature.
pub const TRACY_ENABLED: bool = cfg!(feature = "tracy");

/// Marks the end of a step in Tracy, in a frame set named `step` that leaves the host's own frames alone.
#[inline]
pub fn mark_step() {
    #[cfg(feature = "tracy")]
    tracy_client::Client::start().secondary_frame_mark(tracy_client::frame_name!("step"));
}

/// Marks the end of one of Tracy's main frames. It is for programs that have no frames but their steps.
#[inline]
pub fn mark_frame() {
    #[cfg(feature = "tracy")]
    tracy_client::Client::start().frame_mark();
}

/// Whether a Tracy profiler is connected. Zones from before it connects are dropped.
pub fn profiler_connected() -> bool {
    #[cfg(feature = "tracy")]
    {
        let _client = tracy_client::Client::start();
        tracy_client::Client::is_connected()
    }
    #[cfg(not(feature = "tracy"))]
    false
}

/// Measures wall time. It reads zero on `wasm32-unknown-unknown`, which has no clock.
#[derive(Debug, Clone, Copy)]
pub struct Stopwatch(Option<std::time::Instant>);

impl Stopwatch {
    /// A stopwatch that starts now.
    #[inline]
    pub fn start() -> Self {
        let has_clock = !cfg!(all(target_arch = "wasm32", target_os = "unknown"));
        Self(has_clock.then(std::time::Instant::now))
    }

    /// The time since the start.
    #[inline]
    pub fn elapsed(&self) -> Duration {
        self.0.map_or(Duration::ZERO, |start| start.elapsed())
    }
}

/// Wall time spent in each stage.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct StageTimes([Duration; Stage::ALL.len()]);

impl StageTimes {
    /// The time of one stage.
    pub fn get(&self, stage: Stage) -> Duration {
        self.0[stage as usize]
    }

    /// Adds to the time of one stage.
    pub fn add(&mut self, stage: Stage, time: Duration) {
        self.0[stage as usize] += time;
    }

    /// Runs `work` in the stage's Tracy zone and adds its time.
    #[inline]
    pub fn measure<R>(&mut self, stage: Stage, work: impl FnOnce() -> R) -> R {
        let _zone = stage.zone();
        let stopwatch = Stopwatch::start();
        let result = work();
        self.add(stage, stopwatch.elapsed());
        result
    }

    /// Every stage with its time, in the order in which they run.
    pub fn iter(&self) -> impl Iterator<Item = (Stage, Duration)> + '_ {
        Stage::ALL.iter().copied().zip(self.0)
    }
}
