//! Lane operations give what scalar ones do, at every level.

use sinew_core::glam::Vec3;
use sinew_core::lanes::{Row, Simd, Wide, WideQuat, WideVec3, load_points, load_rows, store_points, store_rows};
use sinew_core::{Random, SimdLevel, dispatch};

fn check_transposes<S: Simd>(simd: S) {
    let rows: Vec<Row> = (0..16).map(|row| Row(std::array::from_fn(|field| (row * 10 + field) as f32))).collect();
    let fields = load_rows(simd, |lane| &rows[15 - lane]);
    for (index, field) in fields.iter().enumerate() {
        for lane in 0..Wide::<S>::LANES {
            assert_eq!(field.lane(lane), ((15 - lane) * 10 + index) as f32);
        }
    }
    let mut written = 0;
    store_rows(fields, |lane, row| {
        assert_eq!(row, rows[15 - lane]);
        written += 1;
    });
    assert_eq!(written, Wide::<S>::LANES);

    let (points, mut copies) = (load_points(simd, |lane| rows[lane].front()), [rows[0].back(); 16]);
    store_points(points, &mut copies);
    for lane in 0..Wide::<S>::LANES {
        assert_eq!(points.lane(lane), rows[lane].front().truncate());
        assert_eq!(copies[lane], rows[lane].front().with_w(0.0));
    }
}

fn check_signed_zeros<S: Simd>(simd: S) {
    let zero = Wide::zero(simd);
    assert!(zero.max(-0.0).lane(0).is_sign_negative());
    assert!((-zero).min(0.0).lane(0).is_sign_positive());
    assert_eq!(Wide::splat(simd, f32::NAN).clamp(1.0, 2.0).lane(0), 1.0);
}

fn check_rotations<S: Simd>(simd: S) {
    let mut random = Random::new(1);
    for _ in 0..100 {
        let (first, second, direction) = (random.rotation(), random.rotation(), random.direction());
        let product = WideQuat::splat(simd, first) * WideQuat::splat(simd, second);
        let vector = WideVec3::splat(simd, direction);
        let expected: Vec3 = first * (second * direction);
        assert!(product.rotate(vector).lane(0).abs_diff_eq(expected, 1e-5));
        assert!((product.to_matrix() * vector).lane(1).abs_diff_eq(expected, 1e-5));
        let (u, v) = vector.tangents();
        assert!(u.cross(v).lane(2).abs_diff_eq(direction, 1e-5));
    }
}

#[test]
fn rows_go_into_lanes_and_back() {
    SimdLevel::available().for_each(|level| dispatch!(level, simd => check_transposes(simd)));
}

#[test]
fn ties_and_nan_follow_one_rule() {
    SimdLevel::available().for_each(|level| dispatch!(level, simd => check_signed_zeros(simd)));
}

#[test]
fn rotations_agree_with_glam() {
    SimdLevel::available().for_each(|level| dispatch!(level, simd => check_rotations(simd)));
}
