use sinew_core::{Isometry, math};
use sinew_physics::{Collider, Material};

use crate::*;

#[test]
fn a_light_plank_on_the_ground_bears_a_heavy_jelly_and_a_jelly_a_heavy_crate() {
    for mass in [100.0, 290.0, 300.0] {
        let mut lab = Lab::new().with_floor();
        let plank = lab.drop([0.0, 0.02, 0.0], Body::dynamic().mass(1.0), cuboid([0.5, 0.02, 0.5]));
        let jelly = lab.add(
            [0.0, 0.4, 0.0],
            &SoftBody::solid(&cuboid([0.4, 0.2, 0.4])).cell(0.1).youngs_modulus(2e5).poisson_ratio(0.0).damping(0.005),
            &[],
        );
        let load = lab.drop([0.0, 0.8, 0.0], Body::dynamic().mass(mass), cuboid([0.5, 0.1, 0.5]));
        let lowest = least(lab.watch(12.0, |lab| lab.position(plank).y));
        assert!(lowest > 0.015);
        assert!(lab.get(jelly).is_asleep() && lab.physics.state(load).unwrap().asleep);
        assert_within(
            0.524 - (lab.position(load).y - lab.position(plank).y),
            (mass + 128.0) * GRAVITY * 0.4 / (0.64 * 2e5),
            0.1,
        );
    }
}

#[test]
fn a_light_hook_between_a_rope_and_a_heavy_load_holds_and_its_joint_bears_the_load() {
    for hz in [30.0, 60.0, 144.0] {
        let mut lab = Lab::at(hz);
        let hook = lab.drop([0.0, -3.0, 0.0], Body::dynamic().mass(0.5).angular_damping(5.0), ball(0.05));
        let load = lab.drop(
            [0.0, -3.6, 0.0],
            Body::dynamic().mass(200.0).linear_damping(3.0).velocity([0.3, -1.0, 0.0]),
            cuboid([0.3; 3]),
        );
        let joint = lab.physics.add_joint(hook, load, sinew_physics::Joint::ball([0.0, -3.05, 0.0])).unwrap();
        let rope = SoftBody::rope(&[Vec3::ZERO, Vec3::NEG_Y * 3.0]).mass(1.0).stiffness(5e5).mask(0);
        lab.add([0.0; 3], &rope, &[node(0, Holder::World), node(20, Holder::Body(hook))]);
        let gaps = lab.watch(8.0, |lab| lab.physics.joint_state(joint).unwrap().offset.length());
        assert!(most(gaps) < 0.02);
        assert_within(-3.0 - lab.position(hook).y, 201.0 * GRAVITY * 3.0 / 5e5, 0.05);
        assert_within(lab.physics.joint_state(joint).unwrap().force.y, 200.0 * GRAVITY, 0.03);
    }
}

#[test]
fn a_crate_rests_on_the_thickness_of_what_lies_on_the_floor_and_falls_asleep() {
    let rope =
        |way: Vec3, side: f32| SoftBody::rope(&[-0.6, 0.6].map(|it| way * it + way.cross(Vec3::Y) * side)).segments(12);
    let sheets = |count: usize| Vec::from_iter((0..count).map(|it| (sheet(1.2, 12), 0.006 + 0.017 * it as f32)));
    let crossed =
        [-0.15, 0.15].into_iter().flat_map(|side| [(rope(Vec3::X, side), 0.01), (rope(Vec3::Z, side), 0.031)]);
    // Sheets keep 8% of an element clear on each side.
    for (layers, height) in [(sheets(1), 0.01), (sheets(3), 0.042), (crossed.collect(), 0.04)] {
        for mass in [5.0, 300.0, 3000.0] {
            let mut lab = Lab::new().with_floor();
            layers.iter().for_each(|(body, y)| _ = lab.add([0.0, *y, 0.0], body, &[]));
            let load = lab.drop([0.01, height + 0.11, 0.02], Body::dynamic().mass(mass), cuboid([0.25, 0.1, 0.25]));
            let highest = most(lab.watch(4.0, |lab| lab.position(load).y));
            let state = lab.physics.state(load).unwrap();
            assert!(highest < height + 0.111 && state.asleep, "{mass} kg on {height}: {highest} {state:?}");
            assert!(
                state.pose.position.distance(Vec3::new(0.01, height + 0.1, 0.02)) < 0.003,
                "{mass} kg on {height}: {state:?}"
            );
        }
    }
}

#[test]
fn a_sheet_that_is_pulled_takes_a_crate_along_until_friction_gives_way() {
    for acceleration in [1.0, 20.0] {
        let mut lab = Lab::new().with_floor();
        let hand = lab.drop([1.0, 0.5, 0.0], Body::kinematic(), ball(0.01));
        lab.add(
            [0.0, 0.005, 0.0],
            &sheet(2.0, 20).mass(4.0).stiffness(5e4),
            &[beyond(0, -1.0, 1.0, Holder::Body(hand))],
        );
        let load = lab.drop([0.6, 0.061, 0.0], Body::dynamic().mass(20.0), cuboid([0.25, 0.05, 0.25]));
        lab.run(0.3);
        for step in 1..=18 {
            lab.physics.set_velocity(hand, Vec3::X * acceleration * step as f32 / lab.hz).unwrap();
            lab.step();
        }
        let friction = Material::default().against(&Material::default().friction(0.6)).friction;
        assert_within(lab.physics.state(load).unwrap().velocity.x, acceleration.min(friction * GRAVITY) * 0.3, 0.1);
    }
}

#[test]
fn a_rope_over_a_drum_is_atwoods_machine_with_the_capstans_friction() {
    use std::f32::consts::PI;
    let (radius, light, own) = (0.26, 10.0, 1.0);
    for (friction, heavy) in [(0.0, 20.0), (0.2, 40.0), (0.3, 20.0)] {
        let mut lab = Lab::new();
        let drum = Collider::new(Shape::cylinder(0.25, 0.5).unwrap()).material(Material::default().friction(friction));
        lab.physics
            .add_body(Isometry::new([0.0; 3], math::rotation_about(Vec3::X, 0.5 * PI)), Body::fixed(), [drum])
            .unwrap();
        let arc = (0..=32).map(|it| math::sin_cos(it as f32 * PI / 32.0)).map(|(y, x)| Vec3::new(-x, y, 0.0) * radius);
        let ends = [-radius, radius].map(|x| Vec3::new(x, -2.0, 0.0));
        let rope = SoftBody::rope(&Vec::from_iter([ends[0]].into_iter().chain(arc).chain([ends[1]])));
        let loads = [0, 1].map(|it| lab.drop(ends[it], Body::dynamic().mass([light, heavy][it]), ball(0.03)));
        let pins = [node(0, Holder::Body(loads[0])), node(100, Holder::Body(loads[1]))];
        lab.add([0.0; 3], &rope.segments(100).mass(own).bending(0.0).friction(friction), &pins);
        let heights = lab.watch(0.8, |lab| lab.position(loads[1]).y);
        let acceleration = (2.0 * heights[29] - heights[11] - heights[47]) / (0.3 * 0.3);
        // Half the rope hangs on each side.
        let (lifted, falling) = ((light + 0.5 * own) * math::exp(friction * PI), heavy + 0.5 * own);
        let expected = (GRAVITY * (falling - lifted) / (falling + lifted)).max(0.0);
        assert!((acceleration - expected).abs() < 0.02 * GRAVITY, "{acceleration} for {expected}");
    }
}

#[test]
fn what_lands_on_a_rug_bounces_by_under_a_twentieth_of_its_fall_more_than_off_the_floor() {
    for (drop, restitution) in (0..16).map(|it| (0.3 + 0.17 * it as f32, [0.0, 0.5][it % 2])) {
        let mut lab = Lab::new().with_floor();
        lab.add([0.0, 0.005, 0.0], &sheet(2.0, 10), &[]);
        let shape = Collider::new(if restitution > 0.0 { ball(0.2) } else { cuboid([0.2; 3]) });
        let shape = shape.material(Material::default().restitution(restitution));
        let load = lab.physics.add_body([0.03, 0.21 + drop, 0.03], Body::dynamic().mass(10.0), [shape]).unwrap();
        lab.run((2.0 * drop / GRAVITY).sqrt());
        let rebound = most(lab.watch(1.0, |lab| lab.position(load).y)[1..].iter().copied()) - 0.21;
        assert!(rebound < (restitution * restitution + 0.05) * drop, "{rebound} from {drop}");
    }
}

#[test]
fn a_crate_settles_on_a_cloth_on_a_loose_plank_and_a_light_one_on_a_slanted_rug() {
    for (mass, slope, plank) in
        [(5.0, 0.0, 0.1), (50.0, 0.0, 0.1), (300.0, 0.0, 0.1), (0.2, 0.35, 0.0), (0.5, 0.35, 0.0)]
    {
        let (sine, cosine) = math::sin_cos(slope);
        let mut lab = Lab::new().with_floor().with_gravity([GRAVITY * sine, -GRAVITY * cosine, 0.0]);
        (plank > 0.0).then(|| lab.drop([0.0, 0.05, 0.0], Body::dynamic().mass(5.0), cuboid([1.0, 0.05, 0.6])));
        lab.add([0.0, plank + 0.006, 0.0], &sheet(1.0, 6), &[]);
        let start = Vec3::new(0.03, plank + 0.112, 0.03);
        let load = lab.drop(start, Body::dynamic().mass(mass), cuboid([0.2, 0.1, 0.2]));
        let furthest = most(lab.watch(4.0, |lab| lab.position(load).distance(start)));
        assert!(furthest < 0.03 && lab.physics.state(load).unwrap().asleep, "{mass} kg strays {furthest}");
    }
}

#[test]
fn a_conical_pendulum_and_a_fast_bola_keep_their_angular_momentum() {
    let (mut lab, end) = (Lab::new(), Vec3::new(1.683, -1.081, 0.0));
    let bob = lab.drop(end, Body::dynamic().mass(50.0).velocity(Vec3::Z * 5.07), ball(0.1));
    lab.add(
        [0.0; 3],
        &SoftBody::rope(&[Vec3::ZERO, end]).segments(10).mask(0),
        &[node(0, Holder::World), node(10, Holder::Body(bob))],
    );
    let before = lab.momentum(&[bob])[1].y;
    lab.run(20.0);
    assert_within(lab.momentum(&[bob])[1].y, before, 0.02);

    let mut lab = Lab::new().with_gravity([0.0; 3]);
    let balls =
        [-1.0, 1.0].map(|x| lab.drop([x, 0.0, 0.0], Body::dynamic().mass(5.0).velocity(Vec3::Z * 30.0 * x), ball(0.1)));
    let rope = SoftBody::rope(&[Vec3::NEG_X, Vec3::X]).segments(10).mask(0);
    lab.add([0.0; 3], &rope, &[node(0, Holder::Body(balls[0])), node(10, Holder::Body(balls[1]))]);
    let before = lab.momentum(&balls)[1].y;
    lab.run(10.0);
    assert_within(lab.momentum(&balls)[1].y, before, 0.05);
}

#[test]
fn crates_that_clap_a_sheet_between_them_in_free_space_keep_the_momentum() {
    let mut lab = Lab::new().with_gravity([0.0; 3]);
    lab.add([0.0; 3], &sheet(1.0, 8).velocity(Vec3::X), &[]);
    let crate_at = |lab: &mut Lab, y: f32, speed: f32| {
        lab.drop([0.0, y, 0.0], Body::dynamic().mass(20.0).velocity(Vec3::Y * speed), cuboid([0.2; 3]))
    };
    let bodies = [(0.4, -3.0), (-0.25, 0.0), (-0.65, 0.0)].map(|(y, speed)| crate_at(&mut lab, y, speed));
    lab.physics.add_joint(bodies[1], bodies[2], sinew_physics::Joint::ball([0.0, -0.45, 0.0])).unwrap();
    let before = lab.momentum(&bodies)[0];
    lab.run(0.5);
    assert!(lab.momentum(&bodies)[0].distance(before) < 1e-3 * before.length());
}
