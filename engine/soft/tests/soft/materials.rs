use std::f32::consts::{PI, TAU};

use sinew_core::math;

use crate::*;

#[test]
fn a_hanging_rope_swings_with_the_period_of_bessels_first_zero_at_any_rate() {
    let (length, first_zero) = (2.0, 2.404_826);
    let bessel = |x: f32| {
        (1..12).scan(1.0, |term, k| Some(*term * -x * x / (4 * k * k) as f32).inspect(|it| *term = *it)).sum::<f32>()
            + 1.0
    };
    for hz in [20.0, 60.0, 240.0] {
        let mut lab = Lab::at(hz);
        let rope = lab.add(
            [0.0; 3],
            &SoftBody::rope(&[Vec3::ZERO, Vec3::NEG_Y * length]).bending(0.0),
            &[node(0, Holder::World)],
        );
        lab.soft
            .set_velocities(rope, |node, _, _| Vec3::X * 0.2 * bessel(first_zero * (1.0 - node as f32 / 20.0).sqrt()))
            .unwrap();
        let swings = lab.watch(12.0, |lab| lab.centre(rope).x);
        assert_within(period(&swings, hz), 2.0 * TAU / first_zero * (length / GRAVITY).sqrt(), 0.005);
    }
}

#[test]
fn a_light_rope_holds_a_heavy_pendulum_and_stretches_by_hookes_law() {
    for (hz, segments) in [(30.0, 5), (60.0, 30), (144.0, 100)] {
        let mut lab = Lab::at(hz);
        let load = lab.drop([0.0, -5.0, 0.0], Body::dynamic().mass(200.0).velocity([0.5, 0.0, 0.0]), ball(0.1));
        let rope = SoftBody::rope(&[Vec3::ZERO, Vec3::NEG_Y * 5.0]).segments(segments).mass(1.0).stiffness(5e5).mask(0);
        lab.add([0.0; 3], &rope, &[node(0, Holder::World), node(segments as usize, Holder::Body(load))]);
        let path = lab.watch(20.0, |lab| lab.position(load));
        let stretch = 200.5 * GRAVITY * 5.0 / 5e5;
        assert_within(path[path.len() - 1].length() - 5.0, stretch, 0.02);
        let swings = Vec::from_iter(path.iter().map(|it| it.x));
        assert_within(period(&swings, hz), TAU * ((5.0 + stretch) / GRAVITY).sqrt(), 0.002);
        assert!(most(swings[swings.len() * 3 / 4..].iter().copied()) > 0.95 * most(swings.iter().copied()));
    }
}

/// A clamp of two rows acts from midway between them.
#[test]
fn a_stiff_rope_and_a_strip_of_cloth_droop_as_cantilevers() {
    let (length, spacing) = (0.4, 0.02);
    let arm = length + 0.5 * spacing;
    let clamp = [beyond(0, 1.0, 0.0, Holder::World)];
    let rope = SoftBody::rope(&[Vec3::X * -spacing, Vec3::X * length])
        .segments(21)
        .mass(0.1 * (length + spacing))
        .stiffness(1e4);
    let strip = SoftBody::cloth([-spacing, 0.0, 0.0], [Vec3::X * (length + spacing), Vec3::Z * 0.1], [21, 5]);
    for body in [rope.bending(0.2), strip.mass(0.1 * (length + spacing)).bending(2.0)] {
        let mut lab = Lab::new();
        let id = lab.add([0.0; 3], &body.linear_damping(30.0).can_sleep(false), &clamp);
        lab.run(2.0);
        assert_within(
            -least(lab.points(id).iter().map(|it| it.y)),
            0.1 * GRAVITY * arm * arm * arm * arm / (8.0 * 0.2),
            0.02,
        );
    }
}

#[test]
fn hanging_cloth_stretches_alike_at_any_resolution() {
    for cells in [2, 10, 30] {
        let mut lab = Lab::new();
        let cloth = SoftBody::cloth([0.0; 3], [Vec3::X, Vec3::NEG_Y * 2.0], [cells; 2])
            .mass(2.0)
            .stiffness(500.0)
            .linear_damping(20.0);
        let id = lab.add([0.0; 3], &cloth.can_sleep(false), &[beyond(1, -1.0, 0.0, Holder::World)]);
        lab.run(2.0);
        let hem = &lab.points(id)[(cells * (cells + 1)) as usize..];
        assert_within(
            -2.0 - hem.iter().map(|it| it.y).sum::<f32>() / hem.len() as f32,
            GRAVITY * 4.0 / (2.0 * 500.0),
            0.03,
        );
    }
}

#[test]
fn a_beam_sags_as_timoshenko_says_and_converges_as_its_cells_shrink() {
    let (length, depth, modulus) = (0.5_f32, 0.1, 2e7);
    let bending = 1.5 * 1000.0 * GRAVITY * length * length * length * length / (modulus * depth * depth);
    let shear = 1000.0 * GRAVITY * length * length / (modulus * 5.0 / 6.0);
    let sag = |cell: f32, ratio: f32| {
        let mut lab = Lab::new();
        let beam = SoftBody::solid(&cuboid([0.25, 0.05, 0.05])).cell(cell).youngs_modulus(modulus).poisson_ratio(ratio);
        let id =
            lab.add([0.0; 3], &beam.linear_damping(80.0).can_sleep(false), &[beyond(0, 1.0, -0.25, Holder::World)]);
        lab.run(0.5);
        let tip = Vec::from_iter(lab.points(id).into_iter().filter(|it| it.x > 0.24));
        -tip.iter().map(|it| it.y).sum::<f32>() / tip.len() as f32
    };
    let sags = [0.1, 0.05, 0.025, 0.0125].map(|cell| sag(cell, 0.3));
    let changes = Vec::from_iter(sags.array_windows().map(|[coarse, fine]| (fine - coarse).abs()));
    assert!(changes.array_windows().all(|[before, after]| *after < 0.5 * before), "{sags:?}");
    [0.1, 0.05, 0.025].into_iter().for_each(|cell| assert_within(sag(cell, 0.0), bending + shear, 0.01));
}

#[test]
fn a_squeezed_solid_changes_its_volume_by_its_bulk_modulus() {
    for ratio in [0.0, 0.3, 0.49] {
        let mut lab = Lab::new().with_floor();
        let jelly =
            SoftBody::solid(&cuboid([0.2; 3])).cell(0.1).density(100.0).youngs_modulus(5e4).poisson_ratio(ratio);
        let id = lab.add(
            [0.0, 0.202, 0.0],
            &jelly.friction(0.0).linear_damping(5.0).gravity_scale(0.0).can_sleep(false),
            &[],
        );
        let press = Body::dynamic().mass(20.0).linear_damping(20.0).locked_rotation([true; 3]);
        let press = lab.drop([0.0, 0.454, 0.0], press, cuboid([1.0, 0.05, 1.0]));
        lab.run(3.0);
        let strain = 20.0 * GRAVITY / (0.16 * 5e4);
        assert_within((0.454 - lab.position(press).y) / 0.4, strain, 0.04);
        assert_within(1.0 - lab.get(id).volume() / 0.064, strain * (1.0 - 2.0 * ratio), 0.05);
    }
}

#[test]
fn a_nearly_incompressible_ball_keeps_its_volume_when_it_is_flattened() {
    let mut lab = Lab::new().with_floor();
    let id = lab.add([0.0, 1.0, 0.0], &SoftBody::solid(&ball(0.3)).youngs_modulus(2e4).poisson_ratio(0.49), &[]);
    assert_within(lab.get(id).mass(), 1000.0 * 4.0 / 3.0 * PI * 0.027, 1e-4);
    let start = lab.get(id).volume();
    let (heights, volumes): (Vec<_>, Vec<_>) =
        lab.watch(2.0, |lab| (2.0 * lab.get(id).bounds().half_extents().y, lab.get(id).volume())).into_iter().unzip();
    assert!(least(heights) < 0.4);
    assert_within(least(volumes), start, 0.05);
}

#[test]
fn a_balloon_swells_by_laplaces_law_and_bears_a_load_on_a_patch_of_load_over_pressure() {
    let (mut lab, pressure, stiffness) = (Lab::new().with_floor(), 3000.0, 3e4);
    let balloon =
        SoftBody::balloon(&ball(0.3)).cell(0.025).pressure(pressure).stiffness(stiffness).mass(2.0).friction(0.0);
    let id = lab.add([0.0, 0.31, 0.0], &balloon.linear_damping(10.0), &[]);
    // The skin's stress is Y (λ − 1), which bears p R λ / 2.
    let swollen = 0.3 / (1.0 - pressure * 0.3 / (2.0 * stiffness));
    assert_within(lab.get(id).bounds().half_extents().y - 0.3, swollen - 0.3, 0.05);

    let volume = lab.get(id).volume();
    let plate = Body::dynamic().mass(20.0).linear_damping(10.0).locked_rotation([true; 3]);
    lab.drop([0.0, 0.67, 0.0], plate, cuboid([1.0, 0.05, 1.0]));
    lab.run(2.0);
    let (points, now) = (lab.points(id), (pressure + 101_325.0) * volume / lab.get(id).volume() - 101_325.0);
    // Each node that touches stands for a third of its triangles.
    let shares = lab.get(id).triangles().iter().map(|triangle| {
        let [a, b, c] = triangle.map(|corner| points[corner as usize]);
        [a, b, c].iter().filter(|it| it.y < 0.005_05).count() as f32 * (b - a).cross(c - a).length() / 6.0
    });
    assert_within(shares.sum(), 22.0 * GRAVITY / now, 0.15);
}

#[test]
fn a_solid_that_is_turned_inside_out_or_crushed_to_a_point_recovers() {
    for ratio in [0.0, 0.45] {
        for crush in [Vec3::Y, Vec3::ONE] {
            let mut lab = Lab::at(1000.0).with_gravity([0.0; 3]);
            let id = lab.add(
                [0.0; 3],
                &SoftBody::solid(&cuboid([0.2; 3])).cell(0.1).poisson_ratio(ratio).linear_damping(10.0),
                &[],
            );
            lab.soft.set_velocities(id, |_, position, _| position * crush * -1000.0).unwrap();
            assert!(least(lab.watch(0.003, |lab| lab.get(id).volume())) < 0.0);
            lab.hz = 60.0;
            lab.run(5.0);
            assert_within(lab.get(id).volume(), 0.064, 0.002);
            assert_within(lab.points(id)[0].distance(lab.points(id)[124]), 0.4 * 3.0_f32.sqrt(), 0.002);
        }
    }
}

#[test]
fn a_solid_springs_back_below_its_yield_strain_and_keeps_what_goes_past_it() {
    for (squeeze, kept) in [(0.04, 0.0), (0.2, 0.15)] {
        let mut lab = Lab::new().with_floor();
        let clay = SoftBody::solid(&cuboid([0.2; 3])).cell(0.1).youngs_modulus(1e6).yield_strain(0.05).friction(0.0);
        let id = lab.add([0.0, 0.202, 0.0], &clay.gravity_scale(0.0).linear_damping(5.0), &[]);
        let press = lab.drop([0.0, 0.454, 0.0], Body::kinematic(), cuboid([1.0, 0.05, 1.0]));
        for way in [-1.0, 2.0] {
            lab.physics.set_velocity(press, Vec3::Y * way * 0.4 * squeeze).unwrap();
            lab.run(1.0);
        }
        // Strains of stretches multiply.
        let expected = if kept > 0.0 { (1.0 - squeeze) / 0.95 } else { 1.0 };
        assert_within(2.0 * lab.get(id).bounds().half_extents().y / 0.4, expected, 0.01);
        assert_within(lab.get(id).volume(), 0.064, 0.002);
    }
}

#[test]
fn a_rope_snaps_past_its_tear_strain_and_a_cannonball_goes_through_a_sail() {
    for (mass, snaps) in [(90.0, false), (110.0, true)] {
        let mut lab = Lab::new();
        let load = lab.drop([0.0, -2.0, 0.0], Body::dynamic().mass(mass).linear_damping(60.0), ball(0.1));
        let rope =
            SoftBody::rope(&[Vec3::ZERO, Vec3::NEG_Y * 2.0]).mass(0.2).stiffness(1e4).tear_strain(0.0981).mask(0);
        lab.add([0.0; 3], &rope, &[node(0, Holder::World), node(20, Holder::Body(load))]);
        lab.run(8.0);
        assert_eq!(lab.events.iter().any(|event| matches!(event, SoftEvent::Tore { .. })), snaps);
        assert_eq!(lab.position(load).y < -2.3, snaps);
    }
    let mut lab = Lab::new();
    let sail = lab.add([0.0; 3], &sheet(3.0, 30).tear_strain(0.3), &rim(3.0));
    let shot = lab.drop([0.0, 1.0, 0.0], Body::dynamic().mass(30.0).velocity([0.0, -40.0, 0.0]), ball(0.15));
    lab.run(1.0);
    let torn = (0..1800).filter(|&triangle| lab.get(sail).is_torn(triangle)).count();
    assert!(lab.position(shot).y < -20.0 && (4..400).contains(&torn), "{torn}");
}

#[test]
fn a_level_sheet_falls_through_air_at_its_terminal_speed_and_through_none_freely() {
    let mut lab = Lab::new();
    let [still, vacuum] =
        [sheet(1.0, 6).wind([0.0; 3]), sheet(1.0, 6)].map(|body| lab.add([0.0; 3], &body.mask(0), &[]));
    lab.run(1.0);
    assert_within(-lab.get(still).velocity().y, (2.0 * 0.3 * GRAVITY / (1.2 * 1.2)).sqrt(), 0.08);
    assert_within(-lab.get(vacuum).velocity().y, GRAVITY, 1e-4);
}

#[test]
fn a_free_bar_rings_at_the_speed_of_sound_and_fades_by_its_damping() {
    let (mut lab, damping) = (Lab::at(240.0).with_gravity([0.0; 3]), 0.001);
    let bar =
        SoftBody::solid(&cuboid([1.0, 0.05, 0.05])).cell(0.1).youngs_modulus(1e6).poisson_ratio(0.0).damping(damping);
    let id = lab.add([0.0; 3], &bar.can_sleep(false), &[]);
    lab.soft.set_velocities(id, |_, position, _| Vec3::X * math::sin(0.5 * PI * position.x) * 0.2).unwrap();
    let strains = lab.watch(2.0, |lab| lab.get(id).bounds().max.x - 1.0);
    let (seconds, rate) = (4.0 / 1000.0_f32.sqrt(), TAU * 1000.0_f32.sqrt() / 4.0);
    assert_within(period(&strains, 240.0), seconds, 0.005);
    let peak = |cycle: f32| most(strains[(cycle * seconds * 240.0) as usize..][..30].iter().copied());
    assert_within(math::ln(peak(0.0) / peak(10.0)) / (10.0 * seconds), 0.5 * damping * rate * rate, 0.05);
}

#[test]
fn what_goes_slack_and_taut_by_turns_gains_no_energy() {
    for (stiffness, damping) in [(1e4, 0.0), (1e6, 0.0), (1e6, 0.002), (1e8, 0.002)] {
        let rope = SoftBody::rope(&[[-1.0, 0.0, 0.0], [0.0, 0.5, 0.1], [1.0, 0.0, 0.0]])
            .mass(1.0)
            .bending(0.0)
            .stiffness(stiffness);
        let cloth =
            SoftBody::cloth([-1.0, 0.0, 0.0], [Vec3::X * 2.0, Vec3::Z], [8, 4]).mass(2.0).stiffness(0.01 * stiffness);
        for (body, last) in [(rope, 20), (cloth, 8)] {
            let mut lab = Lab::new();
            let id = lab.add(
                [0.0; 3],
                &body.damping(damping).self_collision(false),
                &[node(0, Holder::World), node(last, Holder::World)],
            );
            let energy = |lab: &Lab| {
                lab.get(id)
                    .nodes()
                    .map(|(at, v, mass)| mass * (0.5 * v.length_squared() + GRAVITY * (at + lab.centre(id)).y))
                    .sum::<f32>()
            };
            let (start, energies) = (energy(&lab), lab.watch(6.0, energy));
            let [early, late] = [0, 240].map(|first| most(energies[first..][..120].iter().copied()));
            assert!(early < start + 0.01 && late < early, "{stiffness}: {start} {early} {late}");
        }
    }
}

impl Lab {
    /// Runs in still water that ends at a height of zero.
    fn swim(&mut self, seconds: f32) {
        let water = |at: sinew_core::Position| {
            Some(sinew_soft::Fluid { depth: -at.0.y as f32, velocity: Vec3::ZERO, density: 1000.0, drag: 1.0 })
        };
        let around = sinew_soft::Surroundings { water: Some(&water), ..Default::default() };
        let (Self { physics, soft, solver, workers, hz, .. }, step) = (&mut *self, 1.0 / 60.0);
        for _ in 0..(seconds * *hz) as usize {
            workers.run(|team| {
                physics.control(team, step).unwrap();
                physics.walkers(team);
                physics.broad_phase(team);
                physics.narrow_phase(team);
                soft.before_solve(solver, physics, team, step, &around);
                physics.solve(team);
                soft.after_solve(solver, physics, team, step).unwrap();
            });
        }
    }
}

#[test]
fn at_any_depth_a_solid_as_dense_as_water_stays_and_a_balloon_rises_at_its_terminal_speed() {
    for depth in [10.0, 30.0, 1000.0] {
        let mut lab = Lab::new();
        let jelly = lab.add([0.0, -depth, 0.0], &SoftBody::solid(&cuboid([0.2; 3])).cell(0.1).poisson_ratio(0.45), &[]);
        let balloon = lab.add([5.0, -depth, 0.0], &SoftBody::balloon(&ball(0.3)).cell(0.12).pressure(2e4), &[]);
        lab.swim(1.0);
        assert!((lab.centre(jelly).y + depth).abs() < 0.01, "{}", lab.centre(jelly));
        // Half of ρ C u (u + 1 m/s) on each face, with C = 0.5 and u along its normal, summed over a sphere.
        let (speed, radius) = (lab.get(balloon).velocity().y, math::cbrt(lab.get(balloon).volume() * 0.75 / PI));
        let drag = 250.0 * PI * radius * radius * (speed * speed + 4.0 / 3.0 * speed);
        assert_within(drag, (1000.0 * lab.get(balloon).volume() - lab.get(balloon).mass()) * GRAVITY, 0.2);
    }
}

#[test]
fn a_balloon_that_is_let_go_under_water_comes_to_float_and_a_tilted_raft_rights_itself() {
    let mut lab = Lab::new();
    let balloon = lab.add([5.0, -3.0, 0.0], &SoftBody::balloon(&ball(0.3)).cell(0.12), &[]);
    let pose = sinew_core::Isometry::new([0.0; 3], math::rotation_about(Vec3::X, 0.5));
    let raft = lab.add(pose, &SoftBody::solid(&cuboid([1.0, 0.2, 1.0])).cell(0.1).density(600.0), &[]);
    lab.swim(12.0);
    assert!(
        lab.centre(balloon).distance(Vec3::new(5.0, 0.27, 0.0)) < 1.0 && (lab.centre(balloon).y - 0.27).abs() < 0.03,
        "{}",
        lab.centre(balloon)
    );
    assert_within(lab.get(raft).bounds().half_extents().y, 0.2, 0.1);
    assert!((lab.centre(raft).y + 0.04).abs() < 0.005, "{}", lab.centre(raft));
}

#[test]
fn a_rope_and_a_sheet_that_are_stood_exactly_on_end_buckle_within_three_times_their_fall() {
    let rope = SoftBody::rope(&[Vec3::ZERO, Vec3::Y * 2.0]);
    for body in [rope, SoftBody::cloth([0.0; 3], [Vec3::X, Vec3::Y * 2.0], [6, 12])] {
        let mut lab = Lab::new().with_floor();
        let id = lab.add([0.0, 0.01, 0.0], &body, &[]);
        lab.run(3.0 * (2.0 * 2.0 / GRAVITY).sqrt());
        assert!(lab.centre(id).y < 0.15, "{:?} {}", body.kind(), lab.centre(id));
    }
}

#[test]
fn a_light_rope_that_is_snatched_by_a_heavy_load_gives_it_no_energy() {
    for (mass, speed, segments) in [(200.0, 3.0, 20), (200.0, 6.0, 4), (80.0, 6.0, 20), (1000.0, 0.0, 20)] {
        let mut lab = Lab::new();
        let load = lab.drop([0.0, -2.2, 0.0], Body::dynamic().mass(mass).velocity(Vec3::NEG_Y * speed), ball(0.2));
        let rope = SoftBody::rope(&[Vec3::ZERO, Vec3::NEG_Y * 2.0]).segments(segments);
        lab.add([0.0; 3], &rope, &[node(0, Holder::World), node(segments as usize, Holder::Body(load))]);
        let energies = lab.watch(4.0, |lab| {
            let state = lab.physics.state(load).unwrap();
            0.5 * state.velocity.length_squared() + GRAVITY * (state.pose.position.y + 2.2)
        });
        assert!(most(energies) < 0.5 * speed * speed + 0.01, "{mass} kg at {speed} m/s");
    }
}
