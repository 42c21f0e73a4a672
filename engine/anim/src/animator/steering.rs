//! What a game tells a character between steps.

use super::layer::LayerState;
use super::one_shot::Shot;
use super::state::Muted;
use crate::{Animator, Error, Graph, OneShot, ParameterKind, Pose};

fn check_seconds(seconds: f32) -> Result<(), Error> {
    let refuse = || Error::Argument(format!("a blend must last zero or more seconds, not {seconds}"));
    (0.0..=f32::MAX).contains(&seconds).then_some(()).ok_or_else(refuse)
}

impl Animator {
    #[inline]
    fn set(&mut self, name: &str, kind: ParameterKind, value: f32) -> Result<(), Error> {
        let graph = self.graph.compiled();
        let index = graph.parameter(name)?;
        if graph.parameters[index].kind != kind {
            return Err(Error::Argument(format!(
                "parameter `{name}` is a {}, not a {kind}",
                graph.parameters[index].kind
            )));
        }
        if !value.is_finite() {
            return Err(Error::Argument(format!("parameter `{name}` must be finite, not {value}")));
        }
        self.state.parameters[index] = value;
        Ok(())
    }

    /// Sets a float parameter.
    pub fn set_float(&mut self, name: &str, value: f32) -> Result<(), Error> {
        self.set(name, ParameterKind::Float, value)
    }

    /// Sets a bool parameter.
    pub fn set_bool(&mut self, name: &str, value: bool) -> Result<(), Error> {
        self.set(name, ParameterKind::Bool, f32::from(value))
    }

    /// Sets a trigger, which stays set until a transition takes it.
    pub fn set_trigger(&mut self, name: &str) -> Result<(), Error> {
        self.set(name, ParameterKind::Trigger, 1.0)
    }

    /// Withdraws a trigger, also from transitions that are waiting on the strength of it.
    pub fn reset_trigger(&mut self, name: &str) -> Result<(), Error> {
        self.set(name, ParameterKind::Trigger, 0.0)?;
        let graph = self.graph.compiled();
        let trigger = graph.parameter(name)?;
        for (state, layer) in self.state.layers.iter_mut().zip(&graph.layers) {
            state.latched.retain(|&index| !layer.transitions[index].triggers.contains(&trigger));
        }
        Ok(())
    }

    /// A parameter's value, which is 0 or 1 for a bool or a trigger.
    pub fn parameter(&self, name: &str) -> Result<f32, Error> {
        Ok(self.state.parameters[self.graph.compiled().parameter(name)?])
    }

    /// Each parameter's name and value, in the graph's order.
    pub fn parameters(&self) -> impl Iterator<Item = (&str, f32)> {
        self.graph.parameters().map(|(name, _)| name).zip(self.state.parameters.iter().copied())
    }

    /// Gives the pose that [`Motion::input`](crate::Motion::input) of this name plays from now on.
    pub fn set_input(&mut self, name: &str, pose: &Pose) -> Result<(), Error> {
        let index = self.graph.compiled().input(name)?;
        let is_usable = |joint| crate::pose::unit(pose.rotation(joint)).is_some();
        if !pose.has_shape_of(&self.state.pose) || !pose.is_finite() || !(0..pose.joint_count()).all(is_usable) {
            return Err(Error::Argument(format!("the pose for `{name}` is not a finite pose of this skeleton")));
        }
        let input = &mut self.state.inputs[index];
        input.clone_from(pose);
        for joint in 0..pose.joint_count() {
            input.set_rotation(joint, crate::pose::unit(pose.rotation(joint)).unwrap_or_default());
        }
        Ok(())
    }

    /// How fast the character's time runs.
    pub fn speed(&self) -> f32 {
        self.state.timing.speed
    }

    /// Sets how fast the character's time runs, fades and one-shots included. Zero freezes it, as for hit-stop.
    pub fn set_speed(&mut self, speed: f32) -> Result<(), Error> {
        if !(0.0..=f32::MAX).contains(&speed) {
            let advice = "to play backwards, give a state a negative speed";
            return Err(Error::Argument(format!("a character's speed must be zero or more, not {speed}; {advice}")));
        }
        self.state.timing.speed = speed;
        Ok(())
    }

    /// The name of the state that a layer is in or is blending to.
    pub fn current_state(&self, layer: &str) -> Result<&str, Error> {
        let graph = self.graph.compiled();
        let index = graph.layer(layer)?;
        Ok(&graph.layers[index].states[self.state.layers[index].current().state].name)
    }

    /// The share of that state that has played. It counts on through loops.
    pub fn progress(&self, layer: &str) -> Result<f64, Error> {
        let graph = self.graph.compiled();
        let index = graph.layer(layer)?;
        let current = self.state.layers[index].current();
        Ok(graph.layers[index].states[current.state].timing().progress(current.phase))
    }

    /// Cross-fades a layer, and those synced with it, to a state at the next step, whatever its transitions say.
    pub fn play(&mut self, layer: &str, state: &str, seconds: f32) -> Result<(), Error> {
        check_seconds(seconds)?;
        let graph = self.graph.compiled();
        let index = graph.layer(layer)?;
        let (leader, state) = (graph.layers[index].leader.unwrap_or(index), graph.layers[index].state(state)?);
        for (index, layer) in graph.layers.iter().enumerate() {
            if layer.leader.unwrap_or(index) == leader {
                self.state.layers[index].forced = Some((state, seconds));
            }
        }
        Ok(())
    }

    /// Jumps every layer's current state to a share of its length, with no root motion and no events on the way.
    /// The pose follows at the next step, or at [`snap`](Self::snap). A share that is not finite counts as zero.
    #[inline]
    pub fn seek(&mut self, progress: f32) {
        let progress = if progress.is_finite() { f64::from(progress) } else { 0.0 };
        for (state, layer) in self.state.layers.iter_mut().zip(&self.graph.compiled().layers) {
            state.seek(layer, progress, &mut self.state.events);
        }
    }

    /// Plays a clip once over the graph. What was in its slot fades out as it fades in.
    pub fn play_once(&mut self, one_shot: OneShot) -> Result<(), Error> {
        one_shot.check(self.skeleton())?;
        let slot = one_shot.settings.slot;
        let shot = Shot::new(one_shot, &mut self.state.events);
        self.stop_slot(slot, shot.fade_in())?;
        let shots = &mut self.state.shots;
        shots.insert(shots.partition_point(|shot| shot.what.settings.slot <= slot), shot);
        Ok(())
    }

    /// Fades out what plays in a slot.
    pub fn stop_slot(&mut self, slot: u32, seconds: f32) -> Result<(), Error> {
        check_seconds(seconds)?;
        for shot in self.state.shots.iter_mut().filter(|shot| shot.what.settings.slot == slot) {
            shot.stop(seconds, &mut self.state.events);
        }
        Ok(())
    }

    /// Whether a one-shot plays in a slot and has not been stopped.
    pub fn is_slot_playing(&self, slot: u32) -> bool {
        self.state.shots.iter().any(|shot| shot.what.settings.slot == slot && !shot.is_stopped())
    }

    /// Swaps the graph for another of the same skeleton, and inertialises the change over `seconds`.
    ///
    /// Parameters and input poses keep their values, and layers their state and its progress, wherever the new graph
    /// has the same names. One-shots play on.
    pub fn set_graph(&mut self, graph: &Graph, seconds: f32) -> Result<(), Error> {
        check_seconds(seconds)?;
        if graph.skeleton() != self.skeleton() {
            return Err(Error::Argument("the new graph was made for another skeleton".to_owned()));
        }
        let old = std::mem::replace(&mut self.graph, graph.clone());
        let state = &mut self.state;
        if !old.compiled().may_inertialise {
            state.inertia.seed(&state.pose, &state.previous_pose, state.timing.seconds);
        }
        state.inertia.cut(seconds);
        self.start_graph(Some(&old));
        Ok(())
    }

    /// Stops the graph's clips, or the one-shots, from firing events, as when something else has taken over the pose.
    /// Their open windows are interrupted in the next step.
    pub fn mute_events(&mut self, graph: bool, one_shots: bool) {
        let state = &mut self.state;
        let before = std::mem::replace(&mut state.timing.muted, Muted { graph, one_shots });
        let states = state.layers.iter().map(|layer| layer.current().owner).filter(|_| graph && !before.graph);
        let shots = state.shots.iter().map(Shot::owner).filter(|_| one_shots && !before.one_shots);
        states.chain(shots).for_each(|owner| state.events.abandon(owner));
    }

    /// Makes the state fit `self.graph`, keeping what it can of the state of `old`.
    pub(super) fn start_graph(&mut self, old: Option<&Graph>) {
        let (graph, old, state) = (self.graph.compiled(), old.map(Graph::compiled), &mut self.state);
        (state.graph_hash, state.graph) = (graph.hash, Some(self.graph.clone()));
        let value = |parameter: &crate::graph::Parameter| {
            let index = old?.parameter(&parameter.name).ok()?;
            (old?.parameters[index].kind == parameter.kind).then(|| state.parameters[index])
        };
        state.parameters = graph.parameters.iter().map(|it| value(it).unwrap_or(it.default)).collect();
        let input = |name: &str| Some(&state.inputs[old?.input(name).ok()?]);
        state.inputs =
            graph.inputs.iter().map(|name| input(name).unwrap_or(graph.skeleton.rest_pose()).clone()).collect();

        let old_layers = std::mem::replace(&mut state.layers, Vec::with_capacity(graph.layers.len()));
        old_layers.iter().for_each(|layer| state.events.abandon(layer.current().owner));
        for layer in &graph.layers {
            let kept = old.and_then(|old| {
                let index =
                    old.layer(&graph.layers.get(layer.leader.unwrap_or(usize::MAX)).unwrap_or(layer).name).ok()?;
                let current = old_layers[index].current();
                let old_state = &old.layers[index].states[current.state];
                Some((layer.state(&old_state.name).ok()?, old_state.timing().progress(current.phase), current.clock))
            });
            let mut new = LayerState::new(layer, kept.map_or(0, |kept| kept.0), &state.parameters, &mut state.events);
            if let Some((_, progress, clock)) = kept {
                new.seek(layer, progress, &mut state.events);
                new.playing[0].clock = clock;
            }
            state.layers.push(new);
        }
    }
}
