//! Checks a graph's description and resolves its names.

use std::sync::Arc;

use sinew_core::StateHasher;

use super::hashing::hash_serialised;
use super::machine::Condition;
use super::motion::Kind;
use super::{
    Compiled, CompiledLayer, CompiledState, CompiledTransition, Graph, Parameter, Scalar, Test, lies_in, unknown,
};
use crate::{Error, IkSolver, Layer, Mask, Motion, ParameterKind, Skeleton, State, Transition, Value};

/// A graph that is being described. Nothing is checked until [`build`](Self::build).
#[derive(Clone)]
#[must_use]
pub struct GraphBuilder {
    skeleton: Skeleton,
    pub(super) parameters: Vec<Parameter>,
    layers: Vec<Layer>,
    solvers: Vec<Arc<dyn IkSolver>>,
}

impl GraphBuilder {
    pub(super) fn new(skeleton: &Skeleton) -> Self {
        Self { skeleton: skeleton.clone(), parameters: Vec::new(), layers: Vec::new(), solvers: Vec::new() }
    }

    fn parameter(mut self, name: &str, kind: ParameterKind, default: f32) -> Self {
        self.parameters.push(Parameter { name: name.to_owned(), kind, default });
        self
    }

    /// Adds a float parameter.
    pub fn float(self, name: &str, default: f32) -> Self {
        self.parameter(name, ParameterKind::Float, default)
    }

    /// Adds a bool parameter.
    pub fn bool(self, name: &str, default: bool) -> Self {
        self.parameter(name, ParameterKind::Bool, f32::from(default))
    }

    /// Adds a trigger.
    pub fn trigger(self, name: &str) -> Self {
        self.parameter(name, ParameterKind::Trigger, 0.0)
    }

    /// Adds a layer over those so far. There may be any number.
    pub fn layer(mut self, layer: Layer) -> Self {
        self.layers.push(layer);
        self
    }

    /// Adds a solver of the user's own, which runs in the `ik` stage.
    pub fn solver(mut self, solver: Arc<dyn IkSolver>) -> Self {
        self.solvers.push(solver);
        self
    }

    /// Checks the description, and makes the graph.
    pub fn build(self) -> Result<Graph, Error> {
        let motions = self.layers.iter().flat_map(|layer| &layer.states).filter_map(|state| state.motion.as_ref());
        let graph = Compiled {
            skeleton: self.skeleton,
            clips: Vec::new(),
            masks: Vec::new(),
            nodes: Vec::new(),
            solvers: self.solvers,
            parameters: self.parameters,
            inputs: Vec::new(),
            layers: Vec::new(),
            root_joint: motions.into_iter().find_map(root_joint),
            may_inertialise: false,
            hash: 0,
        };
        graph.finish(&self.layers)
    }
}

impl Graph {
    /// This graph with further float parameters, which start at zero, and further layers over its own.
    #[doc(hidden)]
    pub fn with_layers(&self, floats: &[&str], layers: &[Layer]) -> Result<Self, Error> {
        let mut graph = self.compiled().clone();
        let float = |&name: &&str| Parameter { name: name.to_owned(), kind: ParameterKind::Float, default: 0.0 };
        graph.parameters.extend(floats.iter().map(float));
        let mut motions = layers.iter().flat_map(|layer| &layer.states).filter_map(|state| state.motion.as_ref());
        graph.root_joint = graph.root_joint.or_else(|| motions.find_map(root_joint));
        graph.finish(layers)
    }
}

impl Compiled {
    fn finish(self, layers: &[Layer]) -> Result<Graph, Error> {
        let mut graph = self;
        graph.check_parameters().map_err(|error| located(error, None, "parameters"))?;
        for layer in layers {
            let place = format!("layer `{}`", layer.name);
            let compiled = graph.compile_layer(layer).map_err(|error| located(error, layer.line, &place))?;
            graph.may_inertialise |= compiled.transitions.iter().any(|transition| transition.handover.is_inertial);
            graph.layers.push(compiled);
        }
        graph.may_inertialise |= !graph.nodes.is_empty();
        graph.hash = graph.content_hash(crate::Clip::content_hash);
        Ok(Graph(Arc::new(graph)))
    }
}

fn root_joint(motion: &Motion) -> Option<usize> {
    match &motion.kind {
        Kind::Clip(clip) => clip.root_joint(),
        _ => motion.children.iter().find_map(root_joint),
    }
}

/// Says where in a graph an error lies. The innermost line that is known is kept.
pub(super) fn located(error: Error, line: Option<usize>, place: &str) -> Error {
    let (inner_line, cause) = match error {
        Error::Graph { line, cause, .. } => (line, cause),
        other => (None, other.to_string()),
    };
    let cause = if place.is_empty() { cause } else { format!("{place}: {cause}") };
    Error::Graph { file: None, line: inner_line.or(line), cause }
}

pub(super) fn require(holds: bool, cause: impl FnOnce() -> String) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::Argument(cause())) }
}

/// The index of the parameter that a condition tests, and the test.
pub(super) fn condition(text: &str, parameters: &[Parameter]) -> Result<(usize, Test), Error> {
    let Condition { parameter, test } = text.parse()?;
    let index =
        parameters.iter().position(|known| known.name == parameter).ok_or_else(|| unknown("parameter", &parameter))?;
    let kind = parameters[index].kind;
    let compares = !matches!(test, Test::IsSet | Test::IsClear);
    require(compares == (kind == ParameterKind::Float), || {
        let example = if compares { format!("`{parameter}` or `!{parameter}`") } else { format!("`{parameter} > 0`") };
        format!("`{parameter}` is a {kind}, so write a condition like {example}, not `{text}`")
    })?;
    Ok((index, test))
}

impl Compiled {
    fn check_parameters(&self) -> Result<(), Error> {
        for (index, Parameter { name, default, .. }) in self.parameters.iter().enumerate() {
            require(self.parameter(name)? == index, || format!("`{name}` is declared twice"))?;
            require(default.is_finite(), || format!("the default of `{name}` is not finite"))?;
        }
        self.solvers.iter().flat_map(|solver| solver.parameters()).try_for_each(|name| self.parameter(name).map(drop))
    }

    pub(super) fn scalar(&self, value: &Value) -> Result<Scalar, Error> {
        match value {
            Value::Constant(number) => {
                require(number.is_finite(), || format!("{number} is not a finite number"))?;
                Ok(Scalar::Constant(*number))
            }
            Value::Parameter(name) => self.parameter(name).map(Scalar::Parameter),
        }
    }

    /// The mask's index, and its weight in root motion.
    pub(super) fn add_mask(&mut self, mask: Option<&Mask>) -> Result<(Option<usize>, f32), Error> {
        let Some(mask) = mask else { return Ok((None, 1.0)) };
        require(*mask.skeleton() == self.skeleton, || "its mask was made for another skeleton".to_owned())?;
        self.masks.push(mask.clone());
        Ok((Some(self.masks.len() - 1), mask.weight(self.root_joint.unwrap_or(0))))
    }

    fn compile_layer(&mut self, layer: &Layer) -> Result<CompiledLayer, Error> {
        require(self.layer(&layer.name).is_err(), || "another layer has this name".to_owned())?;
        require(!layer.states.is_empty(), || "it has no states".to_owned())?;
        let (mask, root_weight) = self.add_mask(layer.mask.as_ref())?;
        let mut compiled = CompiledLayer {
            name: layer.name.clone(),
            weight: self.scalar(&layer.weight)?,
            mask,
            root_weight: if layer.is_additive { 0.0 } else { root_weight },
            is_additive: layer.is_additive,
            reference: layer.reference.as_ref().map(|motion| self.grow_reference(motion)).transpose()?,
            leader: layer.leader.as_ref().map(|name| self.layer(name)).transpose()?,
            states: Vec::new(),
            transitions: Vec::new(),
            words: 0,
        };
        if let Some(leader) = compiled.leader {
            require(layer.transitions.is_empty(), || "a synced layer has no transitions of its own".to_owned())?;
            self.follow(leader, &mut compiled)?;
        }
        for (index, state) in layer.states.iter().enumerate() {
            let added = self.add_state(state, &layer.states[..index], &mut compiled);
            added.map_err(|error| located(error, state.line, &format!("state `{}`", state.name)))?;
        }
        for transition in &layer.transitions {
            let added = self.add_transition(transition, &mut compiled);
            added.map_err(|error| located(error, transition.line, &format!("transition to `{}`", transition.to)))?;
        }
        compiled.words = compiled.states.iter().map(|state| state.tree.words).max().unwrap_or(0);
        Ok(compiled)
    }

    /// Gives a synced layer its leader's machine with empty states. Both then take the same steps on the same input.
    fn follow(&mut self, leader: usize, layer: &mut CompiledLayer) -> Result<(), Error> {
        let leading = self.layers[leader].clone();
        for state in leading.states {
            let timing = state.timing().clone();
            let tree = self.grow(None, timing.is_looping)?;
            layer.states.push(CompiledState { tree, timing: Some(Box::new(timing)), ..state });
        }
        (layer.leader, layer.transitions) = (leading.leader.or(Some(leader)), leading.transitions);
        Ok(())
    }

    fn add_state(&mut self, state: &State, earlier: &[State], layer: &mut CompiledLayer) -> Result<(), Error> {
        require(state.name.split('/').all(|part| !part.is_empty()), || "its name has an empty part".to_owned())?;
        if let Some(other) = earlier.iter().find(|it| lies_in(&it.name, &state.name) || lies_in(&state.name, &it.name))
        {
            return Err(Error::Argument(format!("its name clashes with that of state `{}`", other.name)));
        }
        if layer.leader.is_some() {
            let shared = layer.states.iter_mut().find(|shared| shared.name == state.name);
            let shared = shared.ok_or_else(|| Error::Argument("the leading layer has no such state".to_owned()))?;
            shared.tree = self.grow(state.motion.as_ref(), shared.tree.is_looping)?;
        } else {
            let (tree, speed) = (self.grow(state.motion.as_ref(), state.is_looping)?, self.scalar(&state.speed)?);
            layer.states.push(CompiledState { name: state.name.clone(), tree, timing: None, speed, exits: Vec::new() });
        }
        Ok(())
    }

    fn add_transition(&self, transition: &Transition, layer: &mut CompiledLayer) -> Result<(), Error> {
        let Transition { from, to, exit_time, handover, .. } = transition;
        from.as_ref().map(|from| layer.state(from)).transpose()?;
        let entered = layer.state(to)?;
        let conditions: Vec<_> =
            transition.conditions.iter().map(|text| condition(text, &self.parameters)).collect::<Result<_, _>>()?;
        require(!conditions.is_empty() || exit_time.is_some(), || "it needs a condition or an exit time".to_owned())?;
        for (name, number) in [("duration", handover.seconds), ("exit time", exit_time.unwrap_or(0.0))] {
            require(number.is_finite() && number >= 0.0, || format!("its {name} must be zero or more, not {number}"))?;
        }
        require((0.0..=1.0).contains(&handover.offset), || "its offset must be from 0 to 1".to_owned())?;

        for state in &mut layer.states {
            let is_named = from.as_ref() == Some(&state.name);
            let is_inside = from.as_ref().is_none_or(|from| lies_in(&state.name, from));
            if is_named || is_inside && (transition.may_restart || !lies_in(&state.name, to)) {
                state.exits.push(layer.transitions.len());
            }
        }
        let is_trigger = |&index: &usize| self.parameters[index].kind == ParameterKind::Trigger;
        let required = conditions.iter().filter(|(_, test)| *test == Test::IsSet);
        layer.transitions.push(CompiledTransition {
            to: entered,
            triggers: required.map(|&(index, _)| index).filter(is_trigger).collect(),
            conditions,
            exit_time: *exit_time,
            handover: *handover,
            is_latched: transition.is_latched,
        });
        Ok(())
    }

    pub(crate) fn content_hash(&self, hash_of: impl Fn(&crate::Clip) -> u64) -> u64 {
        let mut hasher = StateHasher::new();
        hasher.add(&self.skeleton.content_hash());
        hash_serialised(&(&self.parameters, &self.inputs, &self.layers), &mut hasher);
        let clips = self.clips.iter().map(hash_of);
        let nodes = self.nodes.iter().map(|node| node.content_hash());
        for hash in clips.chain(nodes).chain(self.solvers.iter().map(|solver| solver.content_hash())) {
            hasher.add(&hash);
        }
        for (joints, curves) in self.masks.iter().map(Mask::weights) {
            hasher.add_slice(joints).add_slice(curves);
        }
        hasher.finish()
    }
}
