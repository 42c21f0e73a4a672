//! The recorder that users hold.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::ops::RangeInclusive;

use serde_json::json;
use sinew::debug::Layer;
use sinew::hecs::World;
use sinew::{Frame, Simulation, Stage};

use crate::assets::Assets;
use crate::catalogue::Catalogue;
use crate::charts::Charts;
use crate::chunk::Chunk;
use crate::highlights::Highlights;
use crate::page::{self, Record};
use crate::sources::{self, Capture, Source};
use crate::timeline::Timeline;

/// Frames in a chunk of poses, which is what a jump on the timeline unpacks.
const CHUNK_FRAMES: u64 = 60;
const CHART_CHUNK_FRAMES: u64 = 4096;
/// Of a run that keeps only its highlights, the start is kept too, until it has taken this many bytes.
const OPENING_BYTES: usize = 6 << 20;
/// With no more bodies and characters than this, the debug layers cost little enough to be kept at every step.
const SMALL_SCENE: usize = 64;
/// The page draws these from the poses that it holds, so it has them at every step.
const DRAWN_BY_THE_PAGE: [Layer; 3] = [Layer::ISLANDS, Layer::VELOCITIES, Layer::SKELETONS];
/// These are part of the scene, and are recorded at every step.
const ALWAYS: [Layer; 3] = [Layer::FOLLOWERS, Layer::TRAILS, Layer::MECHANISMS];
/// This seldom changes, so every chunk starts with it, and the page holds it.
const LASTING: [Layer; 1] = [Layer::PATHS];

fn is_among(layers: &[Layer], layer: &Layer) -> bool {
    layers.iter().any(|other| other.name() == layer.name())
}

/// Streams a simulation into a page, one [`capture`](Self::capture) a step. It only reads the simulation.
///
/// The page is whole once [`finish`](Self::finish) has returned.
pub struct Recorder<W> {
    out: W,
    title: String,
    catalogue: Catalogue,
    /// The tables that have ever had a row.
    tables: BTreeSet<String>,
    layers: Vec<Layer>,
    debug_steps: Option<RangeInclusive<u64>>,
    highlights_only: bool,
    /// Each with the frames that came before it.
    sections: Vec<(String, u64)>,
    sources: Vec<Box<dyn Source>>,
    assets: Assets,
    charts: Charts,
    highlights: Highlights,
    timeline: Timeline,
    poses: Chunk,
    measures: Chunk,
    first_step: u64,
    frames: u64,
    hz: f64,
    pose_bytes: usize,
}

impl<W: Write> Recorder<W> {
    /// Starts a page. `out` gets few and large writes, so it needs no buffer.
    pub fn new(mut out: W, title: &str) -> io::Result<Self> {
        page::write_head(&mut out)?;
        Ok(Self {
            out,
            title: title.to_owned(),
            catalogue: Catalogue::default(),
            tables: BTreeSet::new(),
            layers: Vec::new(),
            debug_steps: None,
            highlights_only: false,
            sections: Vec::new(),
            sources: sources::all(),
            assets: Assets::default(),
            charts: Charts::new(),
            highlights: Highlights::default(),
            timeline: Timeline::default(),
            poses: Chunk::new(0),
            measures: Chunk::new(0),
            first_step: 0,
            frames: 0,
            hz: 0.0,
            pose_bytes: 0,
        })
    }

    /// Keeps the debug layers at these steps alone. By default a small scene has them at every step, and a large one at
    /// every sixtieth.
    #[must_use]
    pub fn debug_steps(self, steps: RangeInclusive<u64>) -> Self {
        Self { debug_steps: Some(steps), ..self }
    }

    /// For long runs: keeps poses only at the start and the end, around the worst events, and at the
    /// [`debug_steps`](Self::debug_steps). The charts always cover every step.
    #[must_use]
    pub fn highlights_only(self, on: bool) -> Self {
        Self { highlights_only: on, ..self }
    }

    /// Adds a debug layer of the game's own to the [subsystems'](Simulation::layers). It replaces one of the same name.
    #[must_use]
    pub fn layer(mut self, layer: Layer) -> Self {
        self.layers.retain(|known| known.name() != layer.name());
        self.layers.push(layer);
        self
    }

    /// Where to give entities their names and materials.
    pub fn catalogue(&mut self) -> &mut Catalogue {
        &mut self.catalogue
    }

    /// Starts a clip, which the page offers in a list and plays by itself. A page of clips has no debugger.
    pub(crate) fn begin_section(&mut self, name: impl Into<String>) {
        self.layers.clear();
        self.sections.push((name.into(), self.frames));
    }

    /// Adds the latest step, which [`Simulation::present`] should have presented at a blend of 1.
    ///
    /// The first has the simulation's number, and the page counts on from there by one for each capture.
    pub fn capture(&mut self, frame: Frame<'_>, world: &World) -> io::Result<()> {
        let sim = frame.simulation();
        if self.frames == 0 {
            (self.first_step, self.hz) = (sim.steps(), sim.clock().hz());
            (self.poses, self.measures) = (Chunk::new(sim.steps()), Chunk::new(sim.steps()));
        }
        for layer in sim.layers().iter().filter(|layer| !is_among(&DRAWN_BY_THE_PAGE, layer)) {
            if self.sections.is_empty() && !is_among(&self.layers, layer) {
                self.layers.push(*layer);
            }
        }
        let step = self.first_step + self.frames;
        self.frames += 1;
        self.timeline.capture(sim, &self.catalogue, step);
        let mut is_among_worst = false;
        for (measure, value) in self.charts.measure(sim, step, &mut self.measures) {
            is_among_worst |= self.highlights.consider(measure, step, value);
        }

        let is_detailed = self.is_detailed(sim, step) || (is_among_worst && self.is_past_opening());
        let is_first = self.poses.frames() == 0;
        let is_due =
            |layer: &&Layer| is_detailed || is_among(&ALWAYS, layer) || (is_first && is_among(&LASTING, layer));
        let mut capture = Capture::new(sim, world, &self.catalogue, &mut self.poses, &mut self.assets, is_detailed);
        self.sources.iter_mut().for_each(|source| source.capture(&mut capture));
        self.layers.iter().filter(is_due).for_each(|layer| capture.layer(layer));
        capture.finish();
        self.flush(CHUNK_FRAMES, CHART_CHUNK_FRAMES)
    }

    /// Ends the page, and gives back where it was written.
    pub fn finish(mut self) -> io::Result<W> {
        self.flush(1, 1)?;
        self.highlights.write(&mut self.out)?;
        let section = |(name, frames): &(String, u64)| json!({ "name": name, "first": self.first_step + frames });
        let header = json!({
            "title": self.title,
            "hz": self.hz,
            "stages": Stage::ALL.iter().map(|stage| stage.name()).collect::<Vec<_>>(),
            "layers": self.layers.iter().map(Layer::name).collect::<Vec<_>>(),
            "sections": self.sections.iter().filter(|(_, frames)| *frames < self.frames).map(section).collect::<Vec<_>>(),
            "lasting": LASTING.map(|layer| layer.name()),
            "tables": self.tables,
            "debugSteps": self.debug_steps.as_ref().map(|steps| [steps.start(), steps.end()]),
            "events": self.highlights.events(),
            "marks": self.timeline.marks,
        });
        let steps = self.first_step..self.first_step + self.frames;
        Record { kind: "summary", steps, header, bytes: Vec::new() }.write(&mut self.out)?;
        self.out.flush()?;
        Ok(self.out)
    }

    fn is_detailed(&self, sim: &Simulation, step: u64) -> bool {
        match &self.debug_steps {
            Some(steps) => steps.contains(&step),
            None => self.poses.frames() == 0 || sim.physics().counts().bodies + sim.character_count() <= SMALL_SCENE,
        }
    }

    fn is_past_opening(&self) -> bool {
        self.highlights_only && self.pose_bytes >= OPENING_BYTES
    }

    /// Passes on the chunks that have at least so many frames.
    fn flush(&mut self, pose_frames: u64, chart_frames: u64) -> io::Result<()> {
        if self.measures.frames() >= chart_frames {
            self.measures.take("charts").write(&mut self.out)?;
        }
        if self.poses.frames() < pose_frames {
            return Ok(());
        }
        self.assets.take().map(|assets| assets.write(&mut self.out)).transpose()?;
        self.tables.extend(self.poses.filled_tables().map(str::to_owned));
        let chunk = self.poses.take("frames");
        let is_asked_for =
            |steps: &RangeInclusive<u64>| *steps.start() < chunk.steps.end && chunk.steps.start <= *steps.end();
        if self.is_past_opening() && !self.debug_steps.as_ref().is_some_and(is_asked_for) {
            return self.highlights.offer(chunk);
        }
        self.pose_bytes += chunk.write(&mut self.out)?;
        Ok(())
    }
}
