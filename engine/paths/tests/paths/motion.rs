use sinew_core::glam::Vec3;
use sinew_paths::{Camera, Curve, Ease, Facing, Follower, Path, Repeat, Shot, Spacing, Timing};

use crate::{assert_near, winding};

fn line() -> Path {
    Path::through(&[[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [10.0, 0.0, 0.0]]).unwrap()
}

fn after(path: &Path, timing: Timing, seconds: f64) -> Follower {
    let mut follower = Follower::new(path, timing).unwrap().facing(Facing::Upright);
    follower.step(seconds);
    follower
}

#[test]
fn eases_and_repeats_put_a_follower_where_their_formulas_do() {
    let timing = || Timing::seconds(4.0);
    for (timing, seconds, position, speed) in [
        (timing(), 1.0, 2.5, 2.5),
        (timing(), 9.0, 10.0, 0.0),
        (timing().ease(Ease::In), 2.0, 2.5, 2.5),
        (timing().ease(Ease::Out), 1.0, 4.375, 3.75),
        (timing().ease(Ease::InOut), 2.0, 5.0, 3.75),
        (timing().ease(Ease::speeds(&[0.0, 3.0, 0.0]).unwrap()), 1.0, 1.25, 2.5),
        (timing().repeat(Repeat::Loop), 9.0, 2.5, 2.5),
        (timing().repeat(Repeat::PingPong), 5.0, 7.5, -2.5),
        (timing().repeat(Repeat::PingPong), -1.0, 2.5, -2.5),
    ] {
        let follower = after(&line(), timing, seconds);
        assert_near(follower.pose().position.x, position, 1e-5);
        assert_near(follower.velocity().x, speed, 1e-5);
        assert_near((follower.pose().rotation * Vec3::Z).x, f64::signum(speed), 1e-5);
    }
    assert!(after(&line(), timing().ease(Ease::dash()), 2.0).pose().position.x > 7.5);
    assert!(Follower::new(&line(), Timing::speed(0.0)).is_err() && Ease::speeds(&[0.0, 0.0]).is_err());
}

#[test]
fn timed_nodes_are_reached_on_time() {
    let (points, times) = (winding(5), vec![10.0, 10.5, 12.0, 13.0, 16.0]);
    let path = Path::new(Curve::through(&points).spacing(Spacing::Times(times.clone())).build().unwrap()).unwrap();
    for (point, time) in points.into_iter().zip(times) {
        assert!(after(&path, Timing::node_times(), time - 10.0).pose().position.distance(point) < 1e-5);
    }
}

#[test]
fn edits_under_a_follower_leave_its_position_and_velocity_continuous() {
    const STEP: f64 = 1e-3;
    let mut path = Path::with_tolerance(Curve::through(&winding(12)).build().unwrap(), 1e-5).unwrap();
    let timings = [Timing::speed(5.0), Timing::seconds(20.0).ease(Ease::InOut), Timing::node_times()];
    let mut followers: Vec<_> = timings.into_iter().map(|timing| after(&path, timing, 4.0)).collect();
    followers.push(after(&path, Timing::speed(5.0).repeat(Repeat::PingPong), 25.0));
    for edit in 0..8 {
        let nudged = path.curve().points()[edit % 4] + Vec3::Y;
        let change = |curve: &mut Curve<Vec3>| match edit {
            2 => curve.insert_node(15.0, curve.value(15.0) + Vec3::Y),
            5 => curve.push_node(Vec3::ZERO),
            _ => curve.move_node(edit % 4, nudged),
        };
        path = path.edited(change).unwrap();
        for follower in &mut followers {
            follower.set_path(&path);
            // Some edits come before the last one has faded.
            for _ in 0..[200, 700][edit % 2] {
                let (position, velocity) = (follower.pose().position, follower.velocity());
                follower.step(STEP);
                assert!(((follower.pose().position - position) / STEP as f32).distance(velocity) < 0.1);
                assert!(follower.velocity().distance(velocity) < 0.1);
            }
        }
    }
    for position in followers.iter().map(|follower| follower.pose().position) {
        assert!(path.nearest(position).position.distance(position) < 1e-4);
    }
}

#[test]
fn a_batch_steps_each_follower_once_as_it_would_step_alone() {
    let path = Path::through(&winding(12)).unwrap();
    for count in [0, 1, 32, 75] {
        let mut alone: Vec<_> = (0..count).map(|index| after(&path, Timing::speed(1.0), index.into())).collect();
        let (mut batched, mut order) = (alone.clone(), Vec::new());
        alone.iter_mut().for_each(|follower| _ = follower.step(0.3));
        Follower::step_all(batched.iter_mut().zip(0..), 0.3, |_, index| order.push(index));
        assert!(batched == alone && order.into_iter().eq(0..count));
    }
}

#[test]
fn a_stored_follower_goes_on_with_the_same_bits() {
    let path = Path::through(&winding(30)).unwrap();
    let mut follower = after(&path, Timing::speed(9.0).ease(Ease::dash()), 2.0).facing(Facing::Along);
    follower.set_path(&path.edited(|curve| curve.move_node(6, Vec3::ONE)).unwrap());
    let mut copy: Follower = postcard::from_bytes(&postcard::to_allocvec(&follower).unwrap()).unwrap();
    for _ in 0..100 {
        assert_eq!(copy.step(0.1), follower.step(0.1));
        assert_eq!(copy, follower);
    }
}

#[test]
fn a_camera_cuts_from_shot_to_shot_and_looks_where_it_is_told() {
    let above = Path::through(&[[0.0, 5.0, 5.0], [20.0, 5.0, 5.0]]).unwrap();
    let first = Shot::new(&line(), Timing::seconds(2.0)).unwrap();
    let second = Shot::new(&above, Timing::speed(5.0)).unwrap().look_along(&line()).field_of_view(&[1.0, 0.6]).unwrap();
    let camera = Camera::new([first, second]).unwrap();
    assert!((camera.view_at(1.0).rotation * Vec3::NEG_Z).distance(Vec3::X) < 1e-6);
    let view = camera.view_at(3.0);
    assert_eq!((view.shot, view.position, view.look_at), (1, Vec3::new(5.0, 5.0, 5.0), Vec3::X * 2.5));
    assert!((view.rotation * Vec3::NEG_Z).distance((view.look_at - view.position).normalize()) < 1e-6);
    assert_near((view.rotation * Vec3::X).y, 0.0, 1e-6);
    assert_near(view.field_of_view, 0.9, 1e-6);
    assert_eq!(camera.view_at(100.0).position.x, 20.0);
}
