//! A multilayer perceptron with ReLUs, its gradient, and Adam (Kingma and Ba 2015).

use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayView1, ArrayView2, ArrayViewMut2, Axis};
use serde::{Deserialize, Serialize};
use sinew::{Random, math};

const MOMENTUM_DECAY: f32 = 0.9;
const VARIANCE_DECAY: f32 = 0.999;
const LEAST_DEVIATION: f32 = 1e-8;
/// A longer gradient is cut to this length.
const LONGEST_GRADIENT: f32 = 1.0;
/// The last layer starts this much smaller, so that a new network says nearly nothing.
const LAST_GAIN: f32 = 0.01;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Network {
    widths: Vec<usize>,
    /// Each layer's matrix, with a row for each output, and then its biases.
    parameters: Vec<f32>,
    momentum: Vec<f32>,
    variance: Vec<f32>,
    updates: i32,
}

impl Network {
    pub fn of_layers(inputs: usize, layers: &[(Vec<f32>, Vec<f32>)]) -> Self {
        let widths = Vec::from_iter([inputs].into_iter().chain(layers.iter().map(|(_, biases)| biases.len())));
        let parameters =
            Vec::from_iter(layers.iter().flat_map(|(matrix, biases)| matrix.iter().chain(biases).copied()));
        let zeros = vec![0.0; parameters.len()];
        Self { widths, parameters, momentum: zeros.clone(), variance: zeros, updates: 0 }
    }

    /// With the variances of He and others (2015).
    pub fn random(widths: &[usize], random: &mut Random) -> Self {
        let layer = |(index, pair): (usize, &[usize])| {
            let most = (6.0 / pair[0] as f32).sqrt() * if index + 2 == widths.len() { LAST_GAIN } else { 1.0 };
            (Vec::from_iter((0..pair[0] * pair[1]).map(|_| random.between(-most, most))), vec![0.0; pair[1]])
        };
        Self::of_layers(widths[0], &Vec::from_iter(widths.windows(2).enumerate().map(layer)))
    }

    /// Each layer's inputs and outputs, and where its parameters start.
    fn shapes(&self) -> Vec<[usize; 3]> {
        let next = |start: &mut usize, pair: &[usize]| {
            Some([pair[0], pair[1], std::mem::replace(start, *start + (pair[0] + 1) * pair[1])])
        };
        self.widths.windows(2).scan(0, next).collect()
    }

    fn layer(&self, [inputs, outputs, start]: [usize; 3]) -> (ArrayView2<'_, f32>, ArrayView1<'_, f32>) {
        let (matrix, rest) = self.parameters[start..].split_at(inputs * outputs);
        (rows(matrix, inputs), ArrayView1::from(&rest[..outputs]))
    }

    pub fn layers(&self) -> Vec<(Vec<f32>, Vec<f32>)> {
        let layers = self.shapes().into_iter().map(|shape| self.layer(shape));
        layers.map(|(matrix, biases)| (matrix.iter().copied().collect(), biases.to_vec())).collect()
    }

    /// Each layer's outputs, with a row for each sample.
    pub fn forward(&self, inputs: ArrayView2<'_, f32>) -> Vec<Array2<f32>> {
        let mut all = Vec::<Array2<f32>>::new();
        for (index, shape) in self.shapes().into_iter().enumerate() {
            let (matrix, biases) = self.layer(shape);
            let mut outputs = all.last().map_or(inputs.view(), |it| it.view()).dot(&matrix.t());
            outputs += &biases;
            if index + 2 < self.widths.len() {
                outputs.mapv_inplace(|value| value.max(0.0));
            }
            all.push(outputs);
        }
        all
    }

    pub fn outputs(&self, inputs: ArrayView2<'_, f32>) -> Array2<f32> {
        self.forward(inputs).pop().unwrap_or_default()
    }

    /// The gradient of a loss, whose gradient by the outputs `slope` makes of them.
    pub fn gradient(&self, inputs: ArrayView2<'_, f32>, slope: impl FnOnce(&mut Array2<f32>)) -> Vec<f32> {
        let (mut all, mut gradient) = (self.forward(inputs), vec![0.0; self.parameters.len()]);
        let mut slopes = all.pop().unwrap_or_default();
        slope(&mut slopes);
        for shape @ [columns, outputs, start] in self.shapes().into_iter().rev() {
            let (below, (matrix, rest)) = (all.pop(), gradient[start..].split_at_mut(columns * outputs));
            let mut matrix = ArrayViewMut2::from_shape((outputs, columns), matrix).expect("the shapes agree");
            general_mat_mul(1.0, &slopes.t(), &below.as_ref().map_or(inputs.view(), |it| it.view()), 0.0, &mut matrix);
            rest.iter_mut().zip(slopes.sum_axis(Axis(0))).for_each(|(own, sum)| *own = sum);
            if let Some(below) = below {
                slopes = slopes.dot(&self.layer(shape).0);
                slopes.zip_mut_with(&below, |slope, &value| *slope = if value > 0.0 { *slope } else { 0.0 });
            }
        }
        gradient
    }

    /// Moves its parameters by a share of the way to those of another of its shape.
    pub fn approach(&mut self, other: &Self, share: f32) {
        self.parameters.iter_mut().zip(&other.parameters).for_each(|(own, other)| *own += (other - *own) * share);
    }

    pub fn descend(&mut self, gradient: &[f32], rate: f32) {
        self.updates += 1;
        let cut = (LONGEST_GRADIENT / ArrayView1::from(gradient).dot(&ArrayView1::from(gradient)).sqrt()).min(1.0);
        let rate = rate * (1.0 - math::pow(VARIANCE_DECAY, self.updates as f32)).sqrt()
            / (1.0 - math::pow(MOMENTUM_DECAY, self.updates as f32));
        let moments = self.momentum.iter_mut().zip(&mut self.variance);
        for ((parameter, slope), (momentum, variance)) in self.parameters.iter_mut().zip(gradient).zip(moments) {
            // The floor keeps an unused parameter's moments from becoming denormal, which is slow.
            let slope = slope * cut + LEAST_DEVIATION * LEAST_DEVIATION;
            *momentum += (slope - *momentum) * (1.0 - MOMENTUM_DECAY);
            *variance += (slope * slope - *variance) * (1.0 - VARIANCE_DECAY);
            *parameter -= rate * *momentum / (variance.sqrt() + LEAST_DEVIATION);
        }
    }
}

/// Values as rows of a width that divides their count.
pub(crate) fn rows(values: &[f32], width: usize) -> ArrayView2<'_, f32> {
    ArrayView2::from_shape((values.len() / width, width), values).expect("the rows are whole")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gradient_is_that_of_finite_differences() {
        let mut random = Random::new(3);
        let mut network = Network::random(&[3, 5, 4, 2], &mut random);
        network.parameters.iter_mut().for_each(|parameter| *parameter = random.between(-1.0, 1.0));
        let inputs = [0.3, -0.8, 0.5, 0.9, 0.1, -0.4];
        // Half the sum of the outputs' squares has the outputs for its slopes.
        let gradient = network.gradient(rows(&inputs, 3), |_| ());
        for (index, slope) in gradient.into_iter().enumerate() {
            let [low, high] = [-1e-3, 1e-3].map(|nudge| {
                let mut nudged = network.clone();
                nudged.parameters[index] += nudge;
                0.5 * nudged.outputs(rows(&inputs, 3)).iter().map(|it| it * it).sum::<f32>()
            });
            assert!((slope - (high - low) / 2e-3).abs() < 2e-3, "{index}");
        }
    }
}
