use sinew_core::Random;
use sinew_core::glam::Vec3;
use sinew_paths::{Curve, Follower, Kind, Path, Spacing, Timing};

use crate::{SMOOTH_KINDS, assert_near, winding};

fn distances(path: &Path, count: usize) -> impl Iterator<Item = f32> {
    (0..=count).map(move |index| path.length() * index as f32 / count as f32)
}

fn paths() -> impl Iterator<Item = Path> {
    let smooth =
        SMOOTH_KINDS.map(|kind| Curve::through(&winding(12)).kind(kind).closed(true).spacing(Spacing::Uniform));
    let single = [
        Curve::through(&winding(4)).kind(Kind::Bezier),
        Curve::through(&winding(9)).kind(Kind::Polynomial).spacing(Spacing::Chebyshev),
    ];
    smooth.into_iter().chain(single).map(|curve| Path::new(curve.build().unwrap()).unwrap())
}

#[test]
fn a_parabola_has_the_length_that_calculus_gives() {
    let points = [0.0, 1.0, 2.0, 3.0].map(|x| Vec3::new(x, x * x, 0.0));
    let path = Path::new(Curve::through(&points).spacing(Spacing::Uniform).build().unwrap()).unwrap();
    let length_to = |x: f64| x * (1.0 + 4.0 * x * x).sqrt() / 2.0 + libm::asinh(2.0 * x) / 4.0;
    assert_near(path.length(), length_to(3.0), 1e-6);
    assert_near(path.distance_at(1.7), length_to(1.7), 1e-9);
    assert_near(path.time_at(length_to(0.4)), 0.4, 1e-9);
    assert!(path.tangent(length_to(1.0) as f32).distance(Vec3::new(1.0, 2.0, 0.0).normalize()) < 1e-6);
}

#[test]
fn constant_speed_holds_within_half_a_percent() {
    for path in paths() {
        let mut follower = Follower::new(&path, Timing::speed(1.0)).unwrap();
        for _ in 0..(path.length() * 60.0) as usize {
            let before = follower.pose().position;
            follower.step(1.0 / 60.0);
            assert_near(follower.pose().position.distance(before) * 60.0, 1.0, 0.005);
            assert_near(follower.velocity().length(), 1.0, 0.005);
        }
    }
}

#[test]
fn the_error_bound_holds_and_is_tight() {
    for (path, tolerance) in paths().zip([1e-3, 1e-4].into_iter().cycle()) {
        let path = Path::with_tolerance(path.curve().clone(), tolerance).unwrap();
        let error = |distance| path.baked_position(distance).distance(path.position(distance));
        let worst = distances(&path, 20_000).map(error).fold(0.0, f32::max);
        assert!(worst <= path.error_bound() && path.error_bound() < 1.5 * worst, "{worst}, {}", path.error_bound());
        assert!(path.error_bound() <= tolerance + 1e-5);
    }
}

#[test]
fn cusps_pauses_and_doubled_handles_leave_everything_finite() {
    let (start, end) = (Vec3::ZERO, Vec3::Y * 4.0);
    for (kind, points, length) in [
        (Kind::Bezier, vec![start, start, end, end], 4.0),
        (Kind::Linear, vec![start, start, end, end, start], 8.0),
        (Kind::Polynomial, vec![start, end, start], 8.0),
        (Kind::Bezier, vec![start, end * 2.0, end, start], 32.0 / libm::sqrtf(3.0) / 2.0),
    ] {
        let path = Path::new(Curve::through(&points).kind(kind).spacing(Spacing::Uniform).build().unwrap()).unwrap();
        assert_near(path.length(), length, 1e-4);
        for distance in distances(&path, 64) {
            assert_near(path.tangent(distance).y.abs(), 1.0, 1e-3);
            assert!(path.frame(distance).rotation.is_normalized());
            assert!(path.baked_position(distance).distance(path.position(distance)) <= path.error_bound());
        }
    }
}

#[test]
fn a_polynomial_that_rings_wildly_is_no_path() {
    let path = |spacing| Path::new(Curve::through(&winding(40)).kind(Kind::Polynomial).spacing(spacing).build()?);
    assert!(path(Spacing::Uniform).unwrap_err().to_string().contains("rings"));
    assert!(path(Spacing::Chebyshev).is_ok());
}

#[test]
fn the_nearest_point_is_as_near_as_any_of_a_dense_search() {
    let mut random = Random::new(1);
    for path in paths() {
        let dense: Vec<Vec3> = distances(&path, 5000).map(|distance| path.position(distance)).collect();
        for point in (0..100).map(|_| random.point(Vec3::splat(-15.0), Vec3::splat(15.0))) {
            let (found, least) =
                (path.nearest(point), dense.iter().map(|it| it.distance(point)).fold(f32::MAX, f32::min));
            assert!(found.position.distance(point) <= least + 2.0 * path.error_bound());
            assert!(found.position.distance(path.position(found.distance)) < 1e-4);
        }
        assert_near(path.nearest(path.position(3.0)).distance, 3.0, 1e-4);
    }
}

#[test]
fn frames_follow_the_tangent_never_flip_and_close_up() {
    let upright_ring: Vec<Vec3> = winding(12).iter().map(|point| Vec3::new(point.y, point.z, point.x)).collect();
    let looping = Path::new(Curve::through(&upright_ring).closed(true).build().unwrap()).unwrap();
    for path in paths().chain([looping]) {
        let frames: Vec<_> =
            distances(&path, 10_000).map(|distance| (distance, path.frame(distance).rotation)).collect();
        for &[(distance, frame), (_, next)] in frames.array_windows() {
            assert!((frame * Vec3::Z).distance(path.tangent(distance)) < 0.02);
            assert!((frame.conjugate() * next).z.abs() < 2e-4, "it rolls at {distance}");
        }
        assert!(!path.curve().is_closed() || frames[0].1.dot(frames[10_000].1).abs() > 0.99999);
    }
}
