//! All that looks at a run without changing it.

use std::time::Duration;

use sinew::{DIsometry, EventKind, Progress, StableId, Touch, math};

use super::recording::Recording;
use super::report::milliseconds;
use super::{Playing, Run};
use crate::health::{Monitor, Motion};
use crate::output::AtomicFile;
use crate::scene::Group;
use crate::table::{Table, as_text};
use crate::trace::Trace;
use crate::{Error, Scene};

const EVENT_HEADER: [&str; 8] = ["step", "event", "a", "b", "px", "py", "pz", "size"];

/// What one name in the trace stands for.
struct Subject {
    name: String,
    id: StableId,
    /// For a character, the joint.
    joint: Option<usize>,
    /// A joint's pose in the row before, which gives its velocities.
    last_pose: Option<DIsometry>,
}

fn subjects(scene: &Scene) -> Vec<Subject> {
    let mut subjects = Vec::new();
    let mut add = |name: String, id, joint| subjects.push(Subject { name, id, joint, last_pose: None });
    for member in scene.members().filter(|member| matches!(member.group, Group::Body | Group::Walker | Group::Soft)) {
        member.name.into_iter().for_each(|name| add(name.to_owned(), member.id, None));
    }
    for (index, character) in scene.characters.iter().enumerate() {
        let (Some(name), template, id) = (&character.name, &character.template, scene.id(Group::Character, index))
        else {
            continue;
        };
        add(name.clone(), id, Some(template.hips));
        for (bone, &joint) in template.keys.trace_bones.iter().zip(&template.traced_joints) {
            add(format!("{name}/{}", bone.value), id, Some(joint));
        }
    }
    subjects
}

impl Subject {
    fn motion(&mut self, playing: &Playing<'_>) -> Option<Motion> {
        let Some(joint) = self.joint else { return playing.motion(self.id) };
        let (sim, hz) = (&playing.sim, playing.scene.hz as f32);
        let entity = sim.entity(self.id)?;
        let turn = sim.pose(entity).ok()?.rotation * sim.animator(entity).ok()?.model_pose().rotation(joint);
        let pose = DIsometry::new(sim.precise_joint_pose(entity, joint).ok()?.position, turn.normalize());
        let last = self.last_pose.replace(pose).unwrap_or(pose);
        let velocity = (pose.position - last.position).as_vec3() * hz;
        let angular_velocity = math::rotation_to_vector(pose.rotation * last.rotation.conjugate()) * hz;
        let asleep = sim.ragdoll(entity).is_ok_and(|ragdoll| ragdoll.is_asleep(sim.physics()));
        Some(Motion { velocity, angular_velocity, asleep, ..Motion::resting(pose) })
    }
}

pub(super) struct Observers<'a> {
    trace: Option<Trace>,
    subjects: Vec<Subject>,
    events: Option<Table>,
    /// By stable id.
    labels: Vec<String>,
    timings: Option<Table>,
    recording: Option<Box<dyn Recording>>,
    monitor: Option<Monitor<'a>>,
    frame: Vec<Option<Motion>>,
}

impl<'a> Observers<'a> {
    pub fn new(run: &Run, scene: &'a Scene, first_step: u64, last_step: u64) -> Result<Self, Error> {
        Ok(Self {
            trace: run.trace.as_deref().map(Trace::create).transpose()?,
            subjects: subjects(scene),
            events: run.events.as_deref().map(|path| Table::create(path, &EVENT_HEADER)).transpose()?,
            labels: scene.members().map(|member| member.name.map_or(member.id.to_string(), str::to_owned)).collect(),
            timings: run.timings.as_deref().map(|path| Table::create(path, &["step", "ms"])).transpose()?,
            recording: run.record.as_ref().map(|to| to.start(scene, first_step..=last_step)).transpose()?,
            monitor: run.check.then(|| Monitor::new(scene, first_step, last_step)),
            frame: Vec::new(),
        })
    }

    /// Looks at the start, or at a step that took `time`.
    pub fn observe(&mut self, playing: &Playing<'_>, time: Option<Duration>) -> Result<(), Error> {
        let (scene, step) = (playing.scene, playing.sim.steps());
        if let Some(trace) = &mut self.trace {
            for subject in &mut self.subjects {
                if let Some(motion) = subject.motion(playing) {
                    trace.row(step, &subject.name, &motion)?;
                }
            }
        }
        if let Some(events) = &mut self.events {
            write_events(events, playing, &self.labels)?;
        }
        if let (Some(timings), Some(time)) = (&mut self.timings, time) {
            timings.row((step, milliseconds(time)))?;
        }
        self.recording.iter_mut().try_for_each(|recording| recording.capture(playing))?;
        if let Some(monitor) = &mut self.monitor {
            self.frame.clear();
            self.frame.extend((0..scene.bodies.len()).map(|body| playing.motion(scene.id(Group::Body, body))));
            monitor.observe(step, &self.frame);
        }
        Ok(())
    }

    /// Adds its files to those that the run is to commit.
    pub fn finish(self, files: &mut Vec<AtomicFile>) -> Result<Option<Monitor<'a>>, Error> {
        files.extend(self.trace.map(Trace::finish).transpose()?);
        files.extend(self.events.map(Table::finish).transpose()?);
        files.extend(self.timings.map(Table::finish).transpose()?);
        files.extend(self.recording.map(Recording::finish).transpose()?);
        Ok(self.monitor)
    }
}

fn write_events(table: &mut Table, playing: &Playing<'_>, labels: &[String]) -> Result<(), Error> {
    let label = |id: StableId| labels.get(id.0 as usize).map_or("", String::as_str);
    let name = |entity| playing.sim.id(entity).map_or("", label);
    let contact = |word, touch: &Touch| {
        (word, label(touch.ids[0]), label(touch.ids[1]), touch.precise_point.0.to_array().map(Some), touch.impulse)
    };
    for event in playing.sim.events() {
        let row = match &event.kind {
            EventKind::Begin(touch) => contact("begin", touch),
            EventKind::End(touch) => contact("end", touch),
            EventKind::Hit(touch) => contact("hit", touch),
            EventKind::Enter(touch) => contact("enter", touch),
            EventKind::Exit(touch) => contact("exit", touch),
            EventKind::JointBroke { entity, force, .. } => ("break", name(*entity), "", [None; 3], force.length()),
            EventKind::Animation { entity, event, .. } => {
                (animation_word(event.kind), name(*entity), &*event.name, [None; 3], event.weight)
            }
            &EventKind::WarpEnded { entity, is_cut_short, .. } => {
                ("warp_end", name(entity), "", [None; 3], f32::from(is_cut_short))
            }
            &EventKind::Progress { entity, progress, .. } => {
                (progress_word(progress), name(entity), "", [None; 3], 0.0)
            }
            &EventKind::Broke { entity, fragments, .. } => ("fracture", name(entity), "", [None; 3], fragments as f32),
            &EventKind::Tore { entity, elements, .. } => ("tear", name(entity), "", [None; 3], elements as f32),
            &EventKind::ThrownOut { entity, .. } => ("thrown_out", name(entity), "", [None; 3], 0.0),
            _ => continue,
        };
        let (word, first, second, point, size) = row;
        table.row((event.step, word, as_text(first), as_text(second), point, size))?;
    }
    Ok(())
}

fn animation_word(kind: sinew::anim::EventKind) -> &'static str {
    match kind {
        sinew::anim::EventKind::Begin => "window_begin",
        sinew::anim::EventKind::End | sinew::anim::EventKind::Interrupted => "window_end",
        _ => "cue",
    }
}

fn progress_word(progress: Progress) -> &'static str {
    match progress {
        Progress::Arrived => "arrive",
        Progress::Unreachable => "unreachable",
        _ => "set_off",
    }
}
