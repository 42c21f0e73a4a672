//! A multilayer perceptron, evaluated with a character in each lane.

use sinew_core::lanes::{BLOCK, Column, Part, Simd, Wide};
use sinew_core::{SimdLevel, dispatch};

use crate::{Action, Error, Observation};

const MOST_LAYERS: usize = 8;
const MOST_WIDTH: usize = 512;
/// So many outputs are summed at once, which hides the latency of an addition.
const GROUP: usize = 8;

/// A network's numbers. An input is `(observed - mean) * scale`, kept within [`INPUT_LIMIT`](Self::INPUT_LIMIT). Each
/// layer but the last is followed by a ReLU.
#[derive(Debug, Clone, Default, PartialEq)]
#[doc(hidden)]
pub struct Weights {
    /// For each input.
    pub mean: Vec<f32>,
    /// For each input.
    pub scale: Vec<f32>,
    /// Each layer's matrix, with a row for each output, and its biases.
    pub layers: Vec<(Vec<f32>, Vec<f32>)>,
}

impl Weights {
    /// Either way.
    pub const INPUT_LIMIT: f32 = 5.0;

    /// Each one's name in a file, shape and values.
    pub(super) fn tensors(&self) -> impl Iterator<Item = (String, Vec<usize>, &[f32])> {
        let inputs = [("input.mean", &self.mean), ("input.scale", &self.scale)];
        let layers = self.layers.iter().enumerate().flat_map(|(index, (matrix, biases))| {
            let shape = vec![biases.len(), matrix.len() / biases.len().max(1)];
            [
                (format!("layers.{index}.weight"), shape, &matrix[..]),
                (format!("layers.{index}.bias"), vec![biases.len()], biases),
            ]
        });
        inputs.into_iter().map(|(name, values)| (name.to_owned(), vec![values.len()], &values[..])).chain(layers)
    }

    fn check(&self) -> Result<(), String> {
        if [&self.mean, &self.scale].iter().any(|it| it.len() != Observation::LENGTH) {
            return Err(format!("it must have {} inputs", Observation::LENGTH));
        }
        let mut width = Observation::LENGTH;
        for (index, (matrix, biases)) in self.layers.iter().enumerate() {
            if index == MOST_LAYERS || !(1..=MOST_WIDTH).contains(&biases.len()) {
                return Err(format!("it may have {MOST_LAYERS} layers of 1 to {MOST_WIDTH} outputs"));
            }
            if matrix.len() != std::mem::replace(&mut width, biases.len()) * biases.len() {
                return Err(format!("the weights of layer {index} do not fit its inputs and its biases"));
            }
        }
        match self.tensors().find(|(.., values)| !values.iter().all(|value| value.is_finite())) {
            Some((name, ..)) => Err(format!("`{name}` holds a number that is not finite")),
            None if width != Action::LENGTH => Err(format!("it must have {} outputs", Action::LENGTH)),
            None => Ok(()),
        }
    }
}

#[derive(Debug)]
pub(super) struct Network {
    pub weights: Weights,
    /// For each layer and each group of its outputs: their biases, and then their weights for each input.
    packed: Vec<Vec<[f32; GROUP]>>,
}

impl Network {
    pub fn new(weights: &Weights) -> Result<Self, Error> {
        weights.check().map_err(|cause| Error::invalid("policy", cause))?;
        let pack = |(matrix, biases): &(Vec<f32>, Vec<f32>)| {
            let inputs = matrix.len() / biases.len();
            let value = move |output: usize, row: usize| match (biases.get(output), row.checked_sub(1)) {
                (None, _) => 0.0,
                (Some(&bias), None) => bias,
                (_, Some(input)) => matrix[output * inputs + input],
            };
            let group = |first| (0..=inputs).map(move |row| std::array::from_fn(|own| value(first + own, row)));
            (0..biases.len()).step_by(GROUP).flat_map(group).collect()
        };
        Ok(Self { weights: weights.clone(), packed: weights.layers.iter().map(pack).collect() })
    }

    pub fn evaluate(&self, level: SimdLevel, observations: &[Observation], actions: &mut [Action]) {
        let [mut inputs, mut outputs] = [&mut [Column::default(); MOST_WIDTH], &mut [Column::default(); MOST_WIDTH]];
        let (Weights { mean, scale, layers }, lanes) = (&self.weights, observations.len().min(BLOCK));
        for (lane, observation) in observations[..lanes].iter().enumerate() {
            for (((column, value), mean), scale) in inputs.iter_mut().zip(observation.values()).zip(mean).zip(scale) {
                column.0[lane] = ((value - mean) * scale).clamp(-Weights::INPUT_LIMIT, Weights::INPUT_LIMIT);
            }
        }
        let mut width = Observation::LENGTH;
        for (index, (packed, (_, biases))) in self.packed.iter().zip(layers).enumerate() {
            let least = if index + 1 < layers.len() { 0.0 } else { f32::MIN };
            dispatch!(level, simd => layer(simd, (packed, least), &inputs[..width], outputs, lanes));
            (inputs, outputs, width) = (outputs, inputs, biases.len());
        }
        for (lane, action) in actions[..lanes].iter_mut().enumerate() {
            action.0 = std::array::from_fn(|output| inputs[output].0[lane]);
        }
    }
}

/// `outputs = max(least, biases + weights · inputs)`, summed in the order of the inputs.
#[inline(always)]
fn layer<S: Simd>(
    simd: S,
    (packed, least): (&[[f32; GROUP]], f32),
    inputs: &[Column],
    outputs: &mut [Column],
    lanes: usize,
) {
    for part in Part::covering(simd, lanes) {
        for (group, outputs) in packed.chunks_exact(inputs.len() + 1).zip(outputs.chunks_exact_mut(GROUP)) {
            let mut sums = [Wide::zero(simd); GROUP];
            for (sum, bias) in sums.iter_mut().zip(group[0]) {
                *sum = Wide::splat(simd, bias);
            }
            for (input, weights) in inputs.iter().zip(&group[1..]) {
                let input = part.load(input);
                for (sum, &weight) in sums.iter_mut().zip(weights) {
                    *sum += input * weight;
                }
            }
            for (output, sum) in outputs.iter_mut().zip(sums) {
                part.store(output, sum.max(least));
            }
        }
    }
}
