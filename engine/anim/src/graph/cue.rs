//! The events of a state's synced clips, merged so that one that several clips share fires once.

use std::sync::Arc;

use serde::Serialize;

use super::tree::{SyncedClip, Weights};
use crate::clip::EdgeKind;
use crate::{Clip, ClipEvent};

/// The period of a state that plays once: long enough that nothing comes round again.
const NEVER_AGAIN: f64 = 4.0;
/// The most gait cycles that may pass before all of a state's clips loop together.
const MAX_PERIOD: u64 = 1024;

/// The last moment of one loop and the first of the next have one phase, but are passed in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub(crate) enum Seam {
    EndsLoop,
    Elsewhere,
    StartsLoop,
}

/// An instant or one end of a window, which recurs at `phase + n * period`. A window's end follows its beginning.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Cue {
    pub name: Arc<str>,
    pub kind: EdgeKind,
    pub period: f64,
    pub seam: Seam,
    /// The nodes whose clips have it, each with the phase at which it does.
    pub members: Vec<(usize, f64)>,
}

impl Cue {
    /// Its phase and its weight in the state, given the clips' weights.
    pub fn weigh(&self, weights: &Weights) -> (f64, f32) {
        let first = self.members[0].1;
        let (mut shift, mut weight) = (0.0, 0.0);
        for &(node, phase) in &self.members {
            shift += (phase - first) * f64::from(weights.influence[node]);
            weight += f64::from(weights.influence[node]);
        }
        (if weight > 0.0 { first + shift / weight } else { first }, weight.min(1.0) as f32)
    }

    /// The recurrence that is nearest to `phase`, whatever the weights, and how far ahead it lies.
    pub fn nearest(&self, phase: f64) -> (i64, f64) {
        let mean = self.members.iter().map(|member| member.1).sum::<f64>() / self.members.len() as f64;
        let recurrence = ((phase - mean) / self.period).round();
        (recurrence as i64, mean + recurrence * self.period - phase)
    }
}

/// The cues of clips that play together.
pub(super) fn merge(synced: &[SyncedClip], clips: &[Clip], is_looping: bool) -> Result<Vec<Cue>, String> {
    let eventful = || synced.iter().filter(|clip| !clips[clip.clip].events().is_empty());
    let holds_all = |period: &u64| eventful().all(|clip| period.is_multiple_of(clip.map.cycles() as u64));
    let cycles =
        (1..=MAX_PERIOD).find(holds_all).ok_or("its clips' numbers of gait cycles have no small common multiple")?;
    let period = if is_looping { cycles as f64 } else { NEVER_AGAIN };
    let mut cues = Vec::new();
    for synced in eventful() {
        let clip = &clips[synced.clip];
        let mut newcomers = Vec::new();
        for repeat in 0..cycles / synced.map.cycles() as u64 {
            let shift = repeat as f64 * synced.map.cycles();
            newcomers.extend(clip.events().iter().map(|event| cues_of(event, synced, shift, period, is_looping)));
        }
        join(&mut cues, newcomers, synced.node);
    }
    Ok(cues)
}

/// One cue for an instant, and two for a window.
fn cues_of(event: &ClipEvent, synced: &SyncedClip, shift: f64, period: f64, is_looping: bool) -> Vec<Cue> {
    let seam = |time: f32| match (time == 0.0, f64::from(time) == synced.map.duration()) {
        (is_first, is_last) if !is_looping || is_first == is_last => Seam::Elsewhere,
        (is_first, _) if is_first == (synced.speed > 0.0) => Seam::StartsLoop,
        _ => Seam::EndsLoop,
    };
    let cue = |kind, time: f32| Cue {
        name: event.shared_name().clone(),
        kind,
        period,
        seam: seam(time),
        members: vec![(synced.node, synced.phase(f64::from(time)) + shift)],
    };
    match event.end() {
        Some(end) if synced.speed < 0.0 => vec![cue(EdgeKind::Begin, end), cue(EdgeKind::End, event.time())],
        Some(end) => vec![cue(EdgeKind::Begin, event.time()), cue(EdgeKind::End, end)],
        None => vec![cue(if event.is_marker() { EdgeKind::Marker } else { EdgeKind::Instant }, event.time())],
    }
}

/// Joins each of one clip's events to a cue of the same name, nearest pairs first, or else adds it as a new cue.
fn join(cues: &mut Vec<Cue>, mut newcomers: Vec<Vec<Cue>>, node: usize) {
    let mut pairs = Vec::new();
    for (newcomer, edges) in newcomers.iter().enumerate() {
        let alike = cues.iter().enumerate().filter(|(_, cue)| cue.name == edges[0].name && cue.kind == edges[0].kind);
        pairs.extend(alike.map(|(index, cue)| (newcomer, index, cue.nearest(edges[0].members[0].1))));
    }
    pairs.sort_by(|(.., a), (.., b)| a.1.abs().total_cmp(&b.1.abs()));
    for (newcomer, index, (recurrence, _)) in pairs {
        if cues[index].members.iter().all(|member| member.0 != node) {
            for (cue, edge) in cues[index..].iter_mut().zip(std::mem::take(&mut newcomers[newcomer])) {
                cue.members.push((node, edge.members[0].1 - recurrence as f64 * cue.period));
                cue.seam = if cue.seam == edge.seam { cue.seam } else { Seam::Elsewhere };
            }
        }
    }
    cues.extend(newcomers.into_iter().flatten());
}
