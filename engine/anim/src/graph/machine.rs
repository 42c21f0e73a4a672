//! The descriptions of layers, states and transitions.

use serde::{Deserialize, Serialize};

use crate::{Ease, Mask, Motion, Value};

/// A state machine whose pose is blended over those of the layers before it.
#[derive(Clone)]
pub struct Layer {
    pub(super) name: String,
    pub(super) weight: Value,
    pub(super) mask: Option<Mask>,
    pub(super) is_additive: bool,
    pub(super) reference: Option<Motion>,
    pub(super) leader: Option<String>,
    pub(super) states: Vec<State>,
    pub(super) transitions: Vec<Transition>,
    pub(super) line: Option<usize>,
}

impl Layer {
    /// A layer at full weight over the whole body.
    pub fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            weight: Value::Constant(1.0),
            mask: None,
            is_additive: false,
            reference: None,
            leader: None,
            states: Vec::new(),
            transitions: Vec::new(),
            line: None,
        }
    }

    /// Sets its weight, from 0 to 1.
    #[must_use]
    pub fn weight(self, weight: impl Into<Value>) -> Self {
        Self { weight: weight.into(), ..self }
    }

    /// Limits it to part of the body.
    #[must_use]
    pub fn mask(self, mask: &Mask) -> Self {
        Self { mask: Some(mask.clone()), ..self }
    }

    /// Makes it add its difference from `reference`, or from each clip's first frame. A reference holds still.
    #[must_use]
    pub fn additive(self, reference: Option<Motion>) -> Self {
        Self { is_additive: true, reference, ..self }
    }

    /// Makes it share the states, transitions and timing of an earlier layer, and play motions of its own.
    ///
    /// Its states are matched with that layer's by name, and those that it leaves out are empty.
    #[must_use]
    pub fn synced_with(self, layer: &str) -> Self {
        Self { leader: Some(layer.to_owned()), ..self }
    }

    /// Adds a state. The first is where the layer starts.
    #[must_use]
    pub fn state(mut self, state: State) -> Self {
        self.states.push(state);
        self
    }

    /// Adds a transition. Of two that are due at once, the one added first is taken.
    #[must_use]
    pub fn transition(mut self, transition: Transition) -> Self {
        self.transitions.push(transition);
        self
    }
}

/// A state of a layer.
///
/// Slashes in names make sub-state machines: `air/rise` and `air/fall` are the states of the machine `air`.
#[derive(Clone)]
pub struct State {
    pub(super) name: String,
    pub(super) motion: Option<Motion>,
    pub(super) speed: Value,
    pub(super) is_looping: bool,
    pub(super) line: Option<usize>,
}

impl State {
    /// A state that loops a motion.
    pub fn new(name: &str, motion: impl Into<Motion>) -> Self {
        Self { motion: Some(motion.into()), ..Self::empty(name) }
    }

    /// A state that lets the layers before it show through.
    pub fn empty(name: &str) -> Self {
        Self { name: name.to_owned(), motion: None, speed: Value::Constant(1.0), is_looping: true, line: None }
    }

    /// Plays once, and holds the last pose.
    #[must_use]
    pub fn once(self) -> Self {
        Self { is_looping: false, ..self }
    }

    /// Sets how fast it plays. A state that is entered with a negative speed starts at its end.
    #[must_use]
    pub fn speed(self, speed: impl Into<Value>) -> Self {
        Self { speed: speed.into(), ..self }
    }
}

/// A test of one parameter.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Condition {
    pub parameter: String,
    pub test: Test,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub(crate) enum Test {
    IsSet,
    IsClear,
    Above(f32),
    Below(f32),
    AtLeast(f32),
    AtMost(f32),
    Equals(f32),
    Differs(f32),
}

impl Test {
    #[inline]
    pub fn holds(self, value: f32) -> bool {
        match self {
            Self::IsSet => value != 0.0,
            Self::IsClear => value == 0.0,
            Self::Above(bound) => value > bound,
            Self::Below(bound) => value < bound,
            Self::AtLeast(bound) => value >= bound,
            Self::AtMost(bound) => value <= bound,
            Self::Equals(other) => value == other,
            Self::Differs(other) => value != other,
        }
    }
}

impl std::str::FromStr for Condition {
    type Err = crate::Error;

    /// Reads `name` or `!name` for a bool or a trigger, and for a float `name < 1.5` with `<`, `<=`, `>`, `>=`, `==`
    /// or `!=`.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        type Comparison = fn(f32) -> Test;
        const OPERATORS: [(&str, Comparison); 6] = [
            ("<=", Test::AtMost),
            (">=", Test::AtLeast),
            ("==", Test::Equals),
            ("!=", Test::Differs),
            ("<", Test::Below),
            (">", Test::Above),
        ];
        let condition = |parameter: &str, test| Ok(Self { parameter: parameter.trim().to_owned(), test });
        for (operator, comparison) in OPERATORS {
            if let Some((parameter, number)) = text.split_once(operator) {
                let number = number.trim().parse().ok().filter(|number: &f32| number.is_finite());
                let refuse =
                    || crate::Error::Argument(format!("the condition `{text}` needs a number after `{operator}`"));
                return condition(parameter, comparison(number.ok_or_else(refuse)?));
            }
        }
        match text.trim_start().strip_prefix('!') {
            Some(parameter) => condition(parameter, Test::IsClear),
            None => condition(text, Test::IsSet),
        }
    }
}

/// Which transitions may start while another is still blending.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Interruption {
    /// Any that leaves the state being entered.
    #[default]
    Any,
    /// Only those that were added to the layer before this one.
    Earlier,
    /// None. Those whose conditions held meanwhile are taken when it ends.
    Never,
}

/// How a transition blends, and when it may.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub(crate) struct Handover {
    pub seconds: f32,
    pub ease: Ease,
    pub is_inertial: bool,
    pub is_synced: bool,
    pub offset: f32,
    pub interruption: Interruption,
}

impl Handover {
    pub fn fade(seconds: f32) -> Self {
        let (ease, interruption) = (Ease::default(), Interruption::default());
        Self { seconds, ease, is_inertial: false, is_synced: false, offset: 0.0, interruption }
    }
}

/// A way from one state to another.
#[derive(Debug, Clone, PartialEq)]
pub struct Transition {
    pub(super) from: Option<String>,
    pub(super) to: String,
    pub(super) conditions: Vec<String>,
    pub(super) exit_time: Option<f32>,
    pub(super) handover: Handover,
    pub(super) may_restart: bool,
    pub(super) is_latched: bool,
    pub(super) line: Option<usize>,
}

impl Transition {
    const DEFAULT_FADE: f32 = 0.2;

    /// A cross-fade of 0.2 s. If `from` is a sub-state machine it leaves any state in it, and if `to` is one it
    /// enters that machine's first state.
    pub fn new(from: &str, to: &str) -> Self {
        Self { from: Some(from.to_owned()), may_restart: from == to, ..Self::from_any(to) }
    }

    /// A cross-fade of 0.2 s from any state outside `to`.
    pub fn from_any(to: &str) -> Self {
        Self {
            from: None,
            to: to.to_owned(),
            conditions: Vec::new(),
            exit_time: None,
            handover: Handover::fade(Self::DEFAULT_FADE),
            may_restart: false,
            is_latched: true,
            line: None,
        }
    }

    /// Adds a condition, all of which must hold in one step: `name` or `!name` for a bool or a trigger, and for a
    /// float `name < 1.5` with `<`, `<=`, `>`, `>=`, `==` or `!=`.
    #[must_use]
    pub fn when(mut self, condition: &str) -> Self {
        self.conditions.push(condition.to_owned());
        self
    }

    /// Waits until this share of the state has played. In a loop, a share up to 1 comes round in every cycle.
    #[must_use]
    pub fn exit_time(self, share: f32) -> Self {
        Self { exit_time: Some(share), ..self }
    }

    /// Cross-fades over `seconds`, or cuts if that is zero.
    #[must_use]
    pub fn fade(self, seconds: f32) -> Self {
        Self { handover: Handover { seconds, is_inertial: false, ..self.handover }, ..self }
    }

    /// Cuts, and lets the gap in pose and velocity die away over `seconds`.
    #[must_use]
    pub fn inertialise(self, seconds: f32) -> Self {
        Self { handover: Handover { seconds, is_inertial: true, ..self.handover }, ..self }
    }

    /// Sets the shape of the cross-fade.
    #[must_use]
    pub fn ease(self, ease: Ease) -> Self {
        Self { handover: Handover { ease, ..self.handover }, ..self }
    }

    /// Enters the new state at the old one's place in the gait cycle, and keeps them in step while they blend.
    #[must_use]
    pub fn synced(self) -> Self {
        Self { handover: Handover { is_synced: true, ..self.handover }, ..self }
    }

    /// Enters the new state with this share of it already played.
    #[must_use]
    pub fn offset(self, offset: f32) -> Self {
        Self { handover: Handover { offset, ..self.handover }, ..self }
    }

    /// Chooses which transitions may interrupt this one.
    #[must_use]
    pub fn interruption(self, interruption: Interruption) -> Self {
        Self { handover: Handover { interruption, ..self.handover }, ..self }
    }

    /// Lets it also leave the state or machine that it leads to, which starts that again.
    #[must_use]
    pub fn restarting(self) -> Self {
        Self { may_restart: true, ..self }
    }

    /// Needs the conditions to hold when it is due. Otherwise they are remembered from any step in which it had to wait.
    #[must_use]
    pub fn unlatched(self) -> Self {
        Self { is_latched: false, ..self }
    }
}
