use sinew_core::glam::{DVec3, Vec3};
use sinew_paths::{Curve, Error, Kind, Lagrange, Spacing, chebyshev_nodes};

use crate::{SMOOTH_KINDS, assert_near, winding};

#[test]
fn polynomials_and_their_derivatives_are_reproduced_to_rounding() {
    let times = [-1.0, -0.8, -0.3, 0.0, 0.15, 0.5, 0.6, 1.0];
    let kinds =
        [(Kind::Linear, 1), (Kind::CatmullRom, 2), (Kind::Lagrange4, 3), (Kind::Lagrange5, 4), (Kind::Polynomial, 7)];
    for (kind, degree) in kinds.map(|(kind, degree)| (kind, f64::from(degree))) {
        let power = |time: f64, less: f64| libm::pow(0.5 * time + 0.7, degree - less);
        let values = times.map(|time| power(time, 0.0) - time);
        let curve = Curve::through(&values).kind(kind).spacing(Spacing::Times(times.into())).build().unwrap();
        assert_eq!(times.map(|time| curve.value(time)), values);
        for time in (-100..=100).map(|index| f64::from(index) / 100.0).chain([1e-300, 1e-17]) {
            assert_near(curve.value(time), power(time, 0.0) - time, 1e-14);
            assert_near(curve.derivative(time), 0.5 * degree * power(time, 1.0) - 1.0, 1e-12);
            assert_near(curve.second_derivative(time), 0.25 * degree * (degree - 1.0) * power(time, 2.0), 1e-10);
        }
    }
}

#[test]
fn runges_error_grows_with_uniform_nodes_and_falls_with_chebyshev_nodes_or_pieces() {
    let runge = |time: f64| 1.0 / (1.0 + 25.0 * time * time);
    let errors = |kind: Kind, nodes: fn(usize) -> Vec<f64>| {
        [11, 21, 41].map(|count| {
            let values: Vec<f64> = nodes(count).into_iter().map(runge).collect();
            let curve = Curve::through(&values).kind(kind).spacing(Spacing::Times(nodes(count))).build().unwrap();
            let times = (-2000..=2000).map(|index| f64::from(index) / 2000.0);
            times.map(|time| (curve.value(time) - runge(time)).abs()).fold(0.0, f64::max)
        })
    };
    let uniform = |count: usize| (0..count).map(|index| 2.0 * index as f64 / (count - 1) as f64 - 1.0).collect();
    let ringing = errors(Kind::Polynomial, uniform);
    // The textbook figures for degrees 10 and 20.
    assert_near(ringing[0], 1.9156, 1e-3);
    assert_near(ringing[1], 59.82, 0.02);
    assert!(ringing[2] > 1e5);
    let chebyshev = errors(Kind::Polynomial, |count| chebyshev_nodes(count, -1.0, 1.0));
    for falling in [chebyshev, errors(Kind::Lagrange4, uniform), errors(Kind::Lagrange5, uniform)] {
        assert!(falling.is_sorted_by(|a, b| *b < a / 2.0) && falling[2] < 2e-3, "{falling:?}");
    }
}

#[test]
fn pieces_join_with_continuous_velocity_all_round_a_loop() {
    for (kind, count) in SMOOTH_KINDS.into_iter().flat_map(|kind| [(kind, 3), (kind, 12)]) {
        let points: Vec<DVec3> = winding(count).iter().map(|point| point.as_dvec3()).collect();
        for spacing in [Spacing::ChordLength, Spacing::Uniform, Spacing::Chebyshev] {
            let curve = Curve::through(&points).kind(kind).spacing(spacing).closed(true).build().unwrap();
            for (&time, &point) in curve.times().iter().zip(points.iter().cycle()) {
                assert_eq!(curve.value(time), point);
                let (before, after) = (point - curve.value(time - 1e-7), curve.value(time + 1e-7) - point);
                assert!(before.distance(after) < 1e-4 * after.length(), "{kind:?} at {time}");
                assert!(curve.derivative(time).distance(after / 1e-7) < 1e-4 * after.length() / 1e-7);
            }
        }
    }
}

#[test]
fn catmull_rom_and_bezier_match_their_usual_formulas() {
    let [a, b, c, d] = [1.0, 4.0, -2.0, 7.0_f64];
    let curve = |kind| Curve::through(&[a, b, c, d]).kind(kind).spacing(Spacing::Uniform).build().unwrap();
    assert_near(curve(Kind::CatmullRom).value(1.5), (-a + 9.0 * b + 9.0 * c - d) / 16.0, 1e-14);
    assert_near(curve(Kind::CatmullRom).derivative(1.0), (c - a) / 2.0, 1e-13);
    assert_near(curve(Kind::Bezier).value(0.25), (27.0 * a + 27.0 * b + 9.0 * c + d) / 64.0, 1e-14);
    assert_near(curve(Kind::Bezier).derivative(1.0), 3.0 * (d - c), 1e-12);
}

#[test]
fn an_edited_curve_is_the_one_that_would_be_built_afresh() {
    let kinds = SMOOTH_KINDS.into_iter().chain([Kind::Linear]).flat_map(|kind| [(kind, false), (kind, true)]);
    for (kind, closed) in kinds.chain([(Kind::Polynomial, false)]) {
        let mut curve = Curve::through(&winding(24)).kind(kind).closed(closed).build().unwrap();
        for index in [0, 1, 4, 11, 22, 23] {
            for edit in 0..3 {
                let point = Vec3::new(index as f32, 3.0 + edit as f32, -1.0);
                match edit {
                    0 => curve.move_node(index, point).unwrap(),
                    1 => curve.insert_node(curve.times()[index].midpoint(curve.times()[index + 1]), point).unwrap(),
                    _ => curve.push_node(point).unwrap(),
                }
                let times = Spacing::Times(curve.times().to_vec());
                let fresh = Curve::through(curve.points()).kind(kind).closed(closed).spacing(times).build().unwrap();
                for time in curve.times().array_windows().map(|[start, end]| start.midpoint(*end)) {
                    assert_eq!(curve.value(time), fresh.value(time), "{kind:?}, edit {edit} of {index}");
                }
            }
        }
    }
}

#[test]
fn bad_nodes_are_clear_errors() {
    let timed = |times: &[f64]| Curve::through(&[0.0, 1.0, 2.0_f32]).spacing(Spacing::Times(times.into())).build();
    assert_eq!(timed(&[0.0, 1.0, 1.0]).unwrap_err(), Error::Unordered { index: 2, time: 1.0, before: 1.0 });
    assert_eq!(timed(&[0.0, -1.0, 1.0]).unwrap_err(), Error::Unordered { index: 1, time: -1.0, before: 0.0 });
    assert_eq!(timed(&[0.0, f64::NAN, 1.0]).unwrap_err(), Error::NotFinite(1));
    assert!(timed(&[0.0, 1.0]).unwrap_err().to_string().contains("number of times"));
    assert_eq!(Curve::<f32>::through(&[]).build().unwrap_err(), Error::TooFewPoints { least: 2, given: 0 });
    assert_eq!(Curve::through(&[0.0, f32::INFINITY]).build().unwrap_err(), Error::NotFinite(1));
    assert_eq!(Curve::through(&[0.0, 1.0, 1.0_f32]).build().unwrap_err(), Error::RepeatedPoint(2));
    assert!(Curve::through(&winding(5)).kind(Kind::Bezier).build().unwrap_err().to_string().contains("three for each"));
    assert!(matches!(Lagrange::new(&[1.0, 1.0], &[0.0, 1.0_f32]), Err(Error::Unordered { .. })));

    let mut curve = timed(&[0.0, 1.0, 2.0]).unwrap();
    assert!(matches!(curve.insert_node(1.0, 5.0), Err(Error::Unordered { .. })));
    assert!(
        curve.move_node(3, 5.0).is_err()
            && curve.move_node(1, f32::NAN).is_err()
            && curve.insert_node(f64::NAN, 0.0).is_err()
    );
    assert_eq!(curve.points(), [0.0, 1.0, 2.0]);
}
