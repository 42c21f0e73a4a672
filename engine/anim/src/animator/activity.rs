//! What a character is playing, for debuggers.

use super::Animator;
use crate::graph::{NodeKind, Tree, Weights};
use crate::ik::Goal;

/// A state that shows in a character's pose.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ActiveState<'a> {
    /// Its layer's name.
    pub layer: &'a str,
    /// Its layer's weight.
    pub layer_weight: f32,
    /// Its own name.
    pub state: &'a str,
    /// Its share of the layer. The shares of a layer's states sum to 1.
    pub weight: f32,
    /// The share of it that has played, which counts on through loops.
    pub progress: f64,
    /// The name of each of its clips, and that clip's weight within the state.
    pub clips: Vec<(&'a str, f32)>,
}

impl Animator {
    /// The states that are playing, layer by layer, each layer's newest first.
    ///
    /// ```
    /// use sinew_anim::{Animator, Graph, humanoid};
    ///
    /// let model = humanoid::model();
    /// let (walk, run) = (model.clip_named("walk")?, model.clip_named("run")?);
    /// let mut animator = Animator::new(&Graph::blend_1d("pace", &[(0.0, &walk), (1.0, &run)])?);
    /// animator.set_float("pace", 0.25)?;
    /// assert_eq!(animator.active_states()[0].clips, [("walk", 0.75), ("run", 0.25)]);
    /// # Ok::<(), sinew_anim::Error>(())
    /// ```
    pub fn active_states(&self) -> Vec<ActiveState<'_>> {
        let mut states = Vec::new();
        for (layer, playing) in self.graph.compiled().layers.iter().zip(&self.state.layers) {
            let mut left = 1.0;
            for playing in playing.playing.iter().rev() {
                let (state, share) = (&layer.states[playing.state], playing.ease.at(playing.age, playing.fade));
                states.push(ActiveState {
                    layer: &layer.name,
                    layer_weight: layer.weight.get(&self.state.parameters).clamp(0.0, 1.0),
                    state: &state.name,
                    weight: left * share,
                    progress: state.timing().progress(playing.phase),
                    clips: self.clip_weights(&state.tree),
                });
                left *= 1.0 - share;
            }
        }
        states
    }

    /// The name and weight of each one-shot's clip, lowest slot first.
    pub fn active_one_shots(&self) -> impl Iterator<Item = (&str, f32)> {
        self.state.shots.iter().map(|shot| (shot.what.clip.name(), shot.weight(0.0)))
    }

    /// The IK goals that every step solves in order.
    pub fn goals(&self) -> &[Goal] {
        &self.state.goals
    }

    fn clip_weights(&self, tree: &Tree) -> Vec<(&str, f32)> {
        let mut weights = Weights::default();
        tree.weigh(&self.state.parameters, &mut weights);
        let clips = tree.nodes.iter().zip(weights.influence).filter_map(|(node, weight)| match node.kind {
            NodeKind::Synced(synced) => Some((tree.synced[synced].clip, weight)),
            NodeKind::Free { clip, .. } | NodeKind::Frame { clip, .. } => Some((clip, weight)),
            _ => None,
        });
        clips.map(|(clip, weight)| (self.graph.clips()[clip].name(), weight)).collect()
    }
}
