//! Hexahedra with one point of integration, which do not lock when nearly incompressible (Flanagan and Belytschko 1981).
//!
//! The energy is `volume · (μ |F − R|² + λ (det F − 1)² / 2)`, the fixed corotated model of Stomakhin and others (2012),
//! which rights what is turned inside out. The four hourglass modes are as stiff as a bent cube is.

use glam::{Mat3A, Vec3A};
use sinew_core::lanes::{Column, Part, Simd, Wide, WideVec3};

use super::{Block, Element};

/// Its constants are the inverse of its three axes at rest, the share of each axis in each hourglass mode at rest, its
/// volume and its hourglass stiffness. A corner's bits say on which side of x, y and z it is.
pub(crate) type Cells = Block<8, 23>;
const HOURGLASS_SHARES: usize = 9;
const VOLUME: usize = 21;
const HOURGLASS_STIFFNESS: usize = 22;

/// Places among the [`modes`].
const AXES: [usize; 3] = [1, 2, 4];
const HOURGLASSES: [usize; 4] = [3, 5, 6, 7];
/// A cube of side `a` that is bent has this stiffness over `E · a`, for modes that are sums over eight corners.
const BENDING: f32 = 4.0 / 3.0 / 64.0;

const NEWTON_ROUNDS: usize = 3;
const LEAST_DIVISOR: f32 = 1e-4;
/// Deformation makes a cell stiffer, and its sub-steps shorter. Past this many times, its stress is scaled down instead.
const MOST_STIFFENING: f32 = 25.0;
/// Below this share of its volume it hardens, as foam does, up to a pressure of so many bulk moduli when it is flat.
/// Otherwise a blow at the speed of sound would turn it inside out.
const DENSE: f32 = 0.5;
const DENSE_PRESSURE: f32 = 16.0;
/// A dent deepens no more once it has made its cell this many times as stiff.
const DEEPEST_DENT: f32 = 9.0;

/// A solid's constants.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Elasticity {
    /// Lamé's, in Pa.
    shear: f32,
    lambda: f32,
    /// The largest norm of the deviatoric strain that it springs back from, by von Mises.
    elastic_limit: f32,
}

impl Elasticity {
    pub(crate) fn new(youngs_modulus: f32, poisson_ratio: f32, yield_strain: Option<f32>) -> Self {
        let shear = youngs_modulus / (2.0 * (1.0 + poisson_ratio));
        let elastic_limit = yield_strain.unwrap_or(f32::INFINITY) * (1.0 + poisson_ratio) * (2.0_f32 / 3.0).sqrt();
        Self { shear, lambda: 2.0 * shear * poisson_ratio / (1.0 - 2.0 * poisson_ratio), elastic_limit }
    }
}

/// Sums and differences of the corners along each axis in turn: the Walsh–Hadamard transform.
#[inline(always)]
fn modes<T: Copy + std::ops::Add<Output = T> + std::ops::Sub<Output = T>>(mut values: [T; 8]) -> [T; 8] {
    for bit in AXES {
        for low in 0..8 {
            if low & bit == 0 {
                (values[low], values[low | bit]) = (values[low | bit] + values[low], values[low | bit] - values[low]);
            }
        }
    }
    values
}

/// A cell's edges along its axes, as the mean of four each.
pub(crate) fn edges(corners: [Vec3A; 8]) -> Mat3A {
    let [x, y, z] = AXES.map(|axis| modes(corners)[axis] / 4.0);
    Mat3A::from_cols(x, y, z)
}

pub(crate) fn element(
    (nodes, index): ([u32; 8], u32),
    rest: [Vec3A; 8],
    (youngs_modulus, material): (f32, Elasticity),
    bounds: &mut [f32],
) -> Element<8, 23> {
    let (volume, inverse) = (edges(rest).determinant(), (edges(rest) * 4.0).inverse());
    let (shares, squares) = (HOURGLASSES.map(|mode| inverse * modes(rest)[mode]), inverse.transpose() * inverse);
    let trace = squares.x_axis.x + squares.y_axis.y + squares.z_axis.z;
    let hourglass = BENDING * youngs_modulus * volume * 16.0 * trace / 3.0;

    let largest = (squares.abs() * Vec3A::ONE).max_element();
    let skew: f32 = shares.iter().map(|share| share.length_squared()).sum();
    let stretching = volume * (2.0 * material.shear * largest + material.lambda * trace);
    let bound = 8.0 * (stretching.max(hourglass) + hourglass * (skew + skew.sqrt()));
    nodes.iter().for_each(|&node| bounds[node as usize] += bound);

    let mut constants = [0.0; 23];
    inverse.write_cols_to_slice(&mut constants);
    constants[HOURGLASS_SHARES..VOLUME].copy_from_slice(shares.map(|share| share.to_array()).as_flattened());
    (constants[VOLUME], constants[HOURGLASS_STIFFNESS]) = (volume, hourglass);
    Element { nodes, constants, parts: [index; 2] }
}

/// By columns.
#[derive(Clone, Copy)]
struct Matrix<S: Simd>([WideVec3<S>; 3]);

impl<S: Simd> Matrix<S> {
    #[inline(always)]
    fn load(part: Part<S>, columns: &[Column]) -> Self {
        let (columns, _) = columns.as_chunks();
        Self([part.load_vec3(&columns[0]), part.load_vec3(&columns[1]), part.load_vec3(&columns[2])])
    }

    #[inline(always)]
    fn apply(self, vector: WideVec3<S>) -> WideVec3<S> {
        self.0[0] * vector.x + self.0[1] * vector.y + self.0[2] * vector.z
    }

    #[inline(always)]
    fn times(self, Self([x, y, z]): Self) -> Self {
        Self([self.apply(x), self.apply(y), self.apply(z)])
    }

    #[inline(always)]
    fn transpose(self) -> Self {
        let [a, b, c] = self.0;
        Self([WideVec3::new(a.x, b.x, c.x), WideVec3::new(a.y, b.y, c.y), WideVec3::new(a.z, b.z, c.z)])
    }

    #[inline(always)]
    fn scaled(self, by: Wide<S>) -> Self {
        Self([self.0[0] * by, self.0[1] * by, self.0[2] * by])
    }

    #[inline(always)]
    fn plus(self, Self([x, y, z]): Self) -> Self {
        Self([self.0[0] + x, self.0[1] + y, self.0[2] + z])
    }

    #[inline(always)]
    fn minus(self, Self([x, y, z]): Self) -> Self {
        Self([self.0[0] - x, self.0[1] - y, self.0[2] - z])
    }

    #[inline(always)]
    fn cofactors(self) -> Self {
        let [x, y, z] = self.0;
        Self([y.cross(z), z.cross(x), x.cross(y)])
    }

    #[inline(always)]
    fn norm_squared(self) -> Wide<S> {
        self.0[0].length_squared() + self.0[1].length_squared() + self.0[2].length_squared()
    }

    /// The mean of its diagonal, and what is left without that.
    #[inline(always)]
    fn split(self) -> (Wide<S>, Self) {
        let Self([mut x, mut y, mut z]) = self;
        let mean = (x.x + y.y + z.z) * (1.0 / 3.0);
        (x.x, y.y, z.z) = (x.x - mean, y.y - mean, z.z - mean);
        (mean, Self([x, y, z]))
    }

    /// The rotation nearest to it, from its invariants (Lin, Chitalu and Komura 2022).
    #[inline(always)]
    fn rotation(self, cofactors: Self, determinant: Wide<S>) -> Self {
        // The sum of the signed singular values is the largest root of a quartic. Newton's method nears it from above.
        let squares = self.norm_squared();
        let (minors, mut sum) = (cofactors.norm_squared(), (3.0 * squares).sqrt());
        for _ in 0..NEWTON_ROUNDS {
            let products = 0.5 * (sum * sum - squares);
            let slope = 2.0 * (sum * products - determinant);
            sum -= (products * products - 2.0 * determinant * sum - minors) / slope.max(LEAST_DIVISOR);
        }
        let products = 0.5 * (sum * sum - squares);
        let cubed = self.times(self.transpose().times(self));
        let unscaled = self.scaled(sum * sum - products).minus(cubed).plus(cofactors.scaled(sum));
        unscaled.scaled((sum * products - determinant).max(LEAST_DIVISOR).recip())
    }
}

/// Turns positions into forces. Gives how many times as stiff as at rest each cell is.
///
/// `dents` are the inverses of the cells' plastic deformations, if they can have any.
#[inline(always)]
pub(crate) fn forces<S: Simd>(
    part: Part<S>,
    (block, dents): (&Cells, Option<&mut [Column; 9]>),
    material: Elasticity,
    corners: &mut [WideVec3<S>; 8],
) -> Wide<S> {
    let (mut modes, volume) = (modes(*corners), part.load(&block.constants[VOLUME]));
    let axes = Matrix([modes[AXES[0]], modes[AXES[1]], modes[AXES[2]]]);
    let (mut inverse, mut dented) = (Matrix::load(part, &block.constants), Wide::splat(part.simd, 1.0));
    if let Some(dents) = &dents {
        let dent = Matrix::load(part, &dents[..]);
        let (mean, rest) = dent.transpose().times(dent).split();
        (inverse, dented) = (inverse.times(dent), mean + (rest.norm_squared() * (2.0 / 3.0)).sqrt());
    }
    let gradient = axes.times(inverse);
    let cofactors = gradient.cofactors();
    let determinant = gradient.0[0].dot(cofactors.0[0]);
    let (rotation, swelling) = (gradient.rotation(cofactors, determinant), determinant - 1.0);

    let (bulk, crush) =
        (material.lambda + material.shear * (2.0 / 3.0), (1.0 - determinant.abs() * DENSE.recip()).max(0.0));
    let pressure = DENSE_PRESSURE * bulk * crush * crush - swelling * material.lambda;
    let (bulk_share, hardening) = (material.lambda / bulk, crush * (2.0 * DENSE_PRESSURE / DENSE));
    let bulk_growth = cofactors.norm_squared() * (hardening + bulk_share)
        + pressure.abs() * bulk.recip() * gradient.norm_squared().sqrt();
    let stiffening = dented * (1.0 - bulk_share + bulk_growth * (1.0 / 3.0));
    let weight = volume * (MOST_STIFFENING / stiffening.max(MOST_STIFFENING));
    let shear = gradient.minus(rotation).scaled(weight * (2.0 * material.shear));
    let stress = shear.minus(cofactors.scaled(weight * pressure));
    let Matrix(mut on_axes) = stress.times(inverse.transpose());

    if let Some(dents) = dents {
        let (dent, (_, strain)) = (Matrix::load(part, &dents[..]), rotation.transpose().times(gradient).split());
        let excess = 1.0 - material.elastic_limit / strain.norm_squared().sqrt().max(material.elastic_limit);
        // Only a cell that is about in shape has a strain that is worth keeping.
        let flows = dented.lt(DEEPEST_DENT) & swelling.abs().lt(0.5) & strain.norm_squared().lt(0.25);
        let dent = dent.minus(dent.times(strain).scaled(flows.select(excess, 0.0)));
        // Flow keeps the volume.
        let shrink = 1.0 + (1.0 - dent.0[0].dot(dent.0[1].cross(dent.0[2]))) * (1.0 / 3.0);
        for (columns, column) in dents.as_chunks_mut().0.iter_mut().zip(dent.scaled(shrink).0) {
            part.store_vec3(columns, column);
        }
    }
    let stiffness = part.load(&block.constants[HOURGLASS_STIFFNESS]);
    for (mode, shares) in HOURGLASSES.into_iter().zip(block.constants[HOURGLASS_SHARES..].as_chunks().0) {
        let shares = part.load_vec3(shares);
        let on_mode = (modes[mode] - axes.apply(shares)) * stiffness;
        on_axes = [on_axes[0] - on_mode * shares.x, on_axes[1] - on_mode * shares.y, on_axes[2] - on_mode * shares.z];
        modes[mode] = -on_mode;
    }
    (modes[0], modes[AXES[0]], modes[AXES[1]], modes[AXES[2]]) =
        (WideVec3::zero(part.simd), -on_axes[0], -on_axes[1], -on_axes[2]);
    for bit in AXES {
        for low in 0..8 {
            if low & bit == 0 {
                (modes[low], modes[low | bit]) = (modes[low] - modes[low | bit], modes[low] + modes[low | bit]);
            }
        }
    }
    *corners = modes;
    volume.gt(0.0).select(stiffening.min(MOST_STIFFENING), 0.0)
}
