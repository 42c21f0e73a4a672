use std::sync::Arc;

use crate::{Clip, Mask, PoseNode};

/// A number in a graph: a constant, or the name of a parameter.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// Always this.
    Constant(f32),
    /// The value of this parameter. A bool or a trigger counts as 0 or 1.
    Parameter(String),
}

impl From<f32> for Value {
    fn from(constant: f32) -> Self {
        Self::Constant(constant)
    }
}

impl From<&str> for Value {
    fn from(parameter: &str) -> Self {
        Self::Parameter(parameter.to_owned())
    }
}

/// What a state plays: a clip, or a tree of blends.
///
/// All the clips of one state share a cycle, whose length is the weighted mean of theirs, and reach their sync markers
/// together. An idle among clips that travel is left out of that mean. A `&Clip` converts into a motion.
#[derive(Clone)]
pub struct Motion {
    pub(super) kind: Kind,
    pub(super) children: Vec<Motion>,
    pub(super) speed: f32,
    pub(super) is_synced: bool,
    pub(super) line: Option<usize>,
}

#[derive(Clone)]
pub(super) enum Kind {
    Clip(Clip),
    Frame(Clip, f32),
    Rest,
    Input(String),
    Weighted(Vec<Value>),
    Line(String, Vec<f32>),
    Plane([String; 2], Vec<[f32; 2]>),
    /// The children are the base and what lies over it.
    Overlay(Value, Option<Mask>),
    /// The children are the base, what is added, and perhaps its reference.
    Additive(Value, Option<Mask>),
    Custom(Arc<dyn PoseNode>),
}

impl From<&Clip> for Motion {
    fn from(clip: &Clip) -> Self {
        Self::clip(clip)
    }
}

fn split<T, M: Into<Motion>>(pairs: impl IntoIterator<Item = (T, M)>) -> (Vec<T>, Vec<Motion>) {
    pairs.into_iter().map(|(key, motion)| (key, motion.into())).unzip()
}

impl Motion {
    fn new(kind: Kind, children: Vec<Self>) -> Self {
        Self { kind, children, speed: 1.0, is_synced: true, line: None }
    }

    /// Plays a clip.
    pub fn clip(clip: &Clip) -> Self {
        Self::new(Kind::Clip(clip.clone()), Vec::new())
    }

    /// Holds a clip at `time` seconds.
    pub fn frame(clip: &Clip, time: f32) -> Self {
        Self::new(Kind::Frame(clip.clone(), time), Vec::new())
    }

    /// The skeleton's rest pose.
    pub fn rest() -> Self {
        Self::new(Kind::Rest, Vec::new())
    }

    /// A pose from outside, given by [`Animator::set_input`](crate::Animator::set_input). It starts at rest.
    pub fn input(name: &str) -> Self {
        Self::new(Kind::Input(name.to_owned()), Vec::new())
    }

    /// The mean of motions by their weights. A negative weight counts as zero, and if all are zero the first plays.
    pub fn weighted(motions: impl IntoIterator<Item = (impl Into<Value>, impl Into<Self>)>) -> Self {
        let (weights, children) = split(motions);
        Self::new(Kind::Weighted(weights.into_iter().map(Into::into).collect()), children)
    }

    /// Motions placed along a parameter, of which the two on either side of its value blend.
    pub fn blend_1d(parameter: &str, motions: impl IntoIterator<Item = (f32, impl Into<Self>)>) -> Self {
        let mut motions: Vec<_> = motions.into_iter().collect();
        motions.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (positions, children) = split(motions);
        Self::new(Kind::Line(parameter.to_owned(), positions), children)
    }

    /// Motions placed on the plane of two parameters, of which the three around their values blend.
    pub fn blend_2d(parameters: [&str; 2], motions: impl IntoIterator<Item = ([f32; 2], impl Into<Self>)>) -> Self {
        let (points, children) = split(motions);
        Self::new(Kind::Plane(parameters.map(str::to_owned), points), children)
    }

    /// A node of the user's own, which starts from the rest pose.
    pub fn custom(node: Arc<dyn PoseNode>) -> Self {
        Self::rest().through(node)
    }

    /// This motion's pose, changed by a node of the user's own.
    #[must_use]
    pub fn through(self, node: Arc<dyn PoseNode>) -> Self {
        Self::new(Kind::Custom(node), vec![self])
    }

    /// This motion with `top` blended over it by `weight`, from 0 to 1, where `mask` allows.
    #[must_use]
    pub fn overlaid(self, top: impl Into<Self>, weight: impl Into<Value>, mask: Option<&Mask>) -> Self {
        Self::new(Kind::Overlay(weight.into(), mask.cloned()), vec![self, top.into()])
    }

    /// This motion plus `weight` times the difference from `reference` to `addend`, where `mask` allows.
    ///
    /// Without a reference, each clip of the addend is measured from its own first frame.
    #[must_use]
    pub fn plus(
        self,
        addend: impl Into<Self>,
        reference: Option<Self>,
        weight: impl Into<Value>,
        mask: Option<&Mask>,
    ) -> Self {
        let children = [self, addend.into()].into_iter().chain(reference).collect();
        Self::new(Kind::Additive(weight.into(), mask.cloned()), children)
    }

    /// Plays every clip in it this many times as fast, and backwards if negative.
    #[must_use]
    pub fn speed(self, speed: f32) -> Self {
        Self { speed, ..self }
    }

    /// Lets every clip in it run at its own pace, outside the state's cycle, as suits an idle among gaits.
    #[must_use]
    pub fn unsynced(self) -> Self {
        Self { is_synced: false, ..self }
    }
}
