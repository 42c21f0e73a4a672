use super::*;

fn is_asleep(rig: &Rig, id: BodyId) -> bool {
    rig.physics.state(id).unwrap().asleep
}

#[test]
fn linked_bodies_sleep_and_wake_together_and_keep_their_load() {
    let mut rig = Rig::new(60.0, false);
    let [upper, lower] = [-1.0, -2.0].map(|y| rig.point([0.0, y, 0.0], Body::dynamic().mass(2.0)));
    let ropes = |physics: &Physics| vec![rope(physics, None, upper, 1.0), rope(physics, Some(upper), lower, 1.0)];
    for _ in 0..60 {
        rig.physics.wake(lower).unwrap();
        rig.step(ropes);
        assert!(!is_asleep(&rig, upper));
    }
    rig.run(1.0, ropes);
    assert!(is_asleep(&rig, upper) && is_asleep(&rig, lower));
    assert_eq!(rig.physics.islands(), [0, 0]);
    rig.assert_near(rig.force(0, 0), -4.0 * GRAVITY, 0.05);
    rig.physics.wake(upper).unwrap();
    assert!(!is_asleep(&rig, lower));
}

#[test]
fn a_sleeper_wakes_for_an_awake_partner_a_speed_or_a_new_error_but_not_for_slack() {
    let along = ConstraintRow::linear(Vec3::X, AT_CENTRES);
    let cases = [
        (along, true, true),
        (along.speed(0.01), false, true),
        (along.error(0.1), false, true),
        (along.error(0.1).bounds(0.0, 9.0), false, false),
    ];
    for (row, is_towed, wakes) in cases {
        let mut rig = Rig::new(60.0, false);
        let barges = [1.0, 2.0, 3.0].map(|x| rig.point([x, 0.0, 0.0], Body::dynamic().mass(2.0).gravity_scale(0.0)));
        let tug = rig.point(Vec3::ZERO, Body::kinematic());
        rig.run(1.0, |_| vec![]);
        rig.physics.set_velocity(tug, Vec3::X * f32::from(is_towed)).unwrap();
        rig.step(|_| {
            vec![
                (Some(barges[1]), barges[2], vec![along]),
                (Some(tug), barges[0], vec![row]),
                (Some(barges[0]), barges[1], vec![along]),
            ]
        });
        assert_eq!(barges.map(|id| !is_asleep(&rig, id)), [wakes; 3]);
        if is_towed {
            rig.assert_near(rig.velocity(barges[2]).x, 1.0, 1e-3);
        }
    }
}
