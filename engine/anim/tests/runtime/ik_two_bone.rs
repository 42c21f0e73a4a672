//! Two-bone limbs, foot planting and look-at.

use glam::{DVec3, Quat, Vec3};
use sinew_anim::ik::{self, FootPlanter, Goal, Ground, LookAt, Subject, Target, TwoBone};
use sinew_anim::{ModelPose, Pose, Skeleton, humanoid};
use sinew_core::{Random, SimdLevel, Transform, math};

use crate::rigs::angle_between;

#[derive(Clone, PartialEq, Debug)]
pub struct Figure {
    pub skeleton: Skeleton,
    pub local: Pose,
    pub model: ModelPose,
}

impl Figure {
    pub fn at_rest(skeleton: &Skeleton) -> Self {
        Self {
            skeleton: skeleton.clone(),
            local: skeleton.rest_pose().clone(),
            model: skeleton.rest_model_pose().clone(),
        }
    }

    /// The figure after one goal, whose model pose is checked against its local one.
    pub fn solved(&self, goal: impl Into<Goal>) -> Self {
        let mut figure = self.clone();
        goal.into().solve(&self.skeleton, &mut figure.local, &mut figure.model);
        assert_eq!(figure.model, ModelPose::new(&self.skeleton, &figure.local));
        figure
    }

    /// The largest angle between a joint's rotations in the two figures.
    pub fn angle_to(&self, other: &Self) -> f32 {
        let joints = 0..self.skeleton.joint_count();
        joints.map(|joint| angle_between(self.local.rotation(joint), other.local.rotation(joint))).fold(0.0, f32::max)
    }

    /// Moves a target along `path` from 0 to 1, and gives the largest turn of any joint in one step, in degrees.
    ///
    /// The second figure is what is left of that turn when the step is halved six times. A jump would remain whole.
    pub fn largest_jump(&self, steps: usize, path: impl Fn(f32) -> Goal) -> [f32; 2] {
        let worst = |from: f32, length: f32, steps: usize| {
            let share = |step: usize| from + length * step as f32 / steps as f32;
            let figures: Vec<Self> = (0..=steps).map(|step| self.solved(path(share(step)))).collect();
            let turns = figures.windows(2).map(|pair| pair[0].angle_to(&pair[1]).to_degrees());
            turns.enumerate().map(|(step, turn)| (turn, share(step))).max_by(|a, b| a.0.total_cmp(&b.0)).unwrap()
        };
        let (coarse, from) = worst(0.0, 1.0, steps);
        [coarse, worst(from, 1.0 / steps as f32, 64).0]
    }
}

/// A limb (joints 1, 2 and 4, with a twist bone) under a parent that is turned, scaled and sometimes mirrored.
fn random_limb(random: &mut Random) -> (Figure, TwoBone) {
    let size = random.between(0.8, 1.2);
    let scale = Vec3::new(if random.below(3) == 0 { -size } else { size }, size, size);
    let mut bone = |length: f32| Transform::from_position(random.direction() * length).rotated(random.rotation());
    let rest = [bone(1.0).scaled(scale), bone(0.1), bone(0.4), bone(0.05), bone(0.35)];
    let parents = [None, Some(0), Some(1), Some(2), Some(3)];
    let skeleton = Skeleton::new(&["body", "upper", "lower", "twist", "end"], &parents, &rest).unwrap();
    (Figure::at_rest(&skeleton), TwoBone::new(&skeleton, 1, 2, 4).unwrap())
}

fn points(figure: &Figure) -> [Vec3; 3] {
    [1, 2, 4].map(|joint| figure.model.position(joint))
}

fn reachable_point(random: &mut Random, [root, middle, end]: [Vec3; 3]) -> Vec3 {
    let (upper, lower) = (root.distance(middle), middle.distance(end));
    root + random.direction() * random.between((upper - lower).abs(), upper + lower)
}

/// The middle joint as the point of two spheres' common circle that is nearest to the pole.
fn reference_middle([root, middle, end]: [DVec3; 3], target: DVec3, pole: DVec3) -> DVec3 {
    let (upper, lower, distance) = (root.distance(middle), middle.distance(end), root.distance(target));
    let line = (target - root) / distance;
    let along = (upper * upper - lower * lower + distance * distance) / (2.0 * distance);
    root + line * along + (pole - root).reject_from(line).normalize() * (upper * upper - along * along).max(0.0).sqrt()
}

#[test]
fn limbs_agree_with_a_reference_in_double_precision() {
    let (mut random, mut worst) = (Random::new(1), 0.0_f64);
    for _ in 0..2000 {
        let (figure, mut limb) = random_limb(&mut random);
        let before = points(&figure);
        let (target, pole) = (reachable_point(&mut random, before), before[0] + random.direction());
        if (pole - before[0]).cross((target - before[0]).normalize()).length() < 0.06 {
            continue;
        }
        (limb.target, limb.pole, limb.softness) = (Target::at(target), Some(pole), 0.0);
        let [_, middle, end] = points(&figure.solved(limb));
        let expected = reference_middle(before.map(DVec3::from), target.into(), pole.into());
        worst = worst.max(expected.distance(middle.into())).max(end.distance(target).into());
    }
    println!("two-bone against the reference: {:.4} mm", worst * 1000.0);
    assert!(worst < 1e-4);
}

#[test]
fn limbs_reach_positions_and_rotations_and_keep_their_lengths() {
    let mut random = Random::new(2);
    for _ in 0..2000 {
        let (figure, mut limb) = random_limb(&mut random);
        limb.target = Target::at(reachable_point(&mut random, points(&figure))).rotated(random.rotation());
        let solved = figure.solved(limb);
        assert!(solved.model.position(4).distance(limb.target.position) < 1e-3);
        assert!(angle_between(solved.model.rotation(4), limb.target.rotation) < 1e-3);
        assert!((0..5).all(|joint| solved.local.position(joint) == figure.local.position(joint)));
    }
}

#[test]
fn weights_go_part_of_the_way_and_bad_targets_nowhere() {
    let mut random = Random::new(3);
    let (figure, mut limb) = random_limb(&mut random);
    let goal = points(&figure)[2].lerp(points(&figure)[1], 0.4);
    let target = Target::at(goal).rotated(math::rotation_about(Vec3::X, 1.0) * figure.model.rotation(4));
    limb.target = target.weighted(0.25);
    let solved = figure.solved(limb);
    assert!(solved.model.position(4).abs_diff_eq(points(&figure)[2].lerp(goal, 0.25), 1e-5));
    limb.target.position_weight = 0.0;
    assert!((angle_between(figure.solved(limb).model.rotation(4), figure.model.rotation(4)) - 0.25).abs() < 1e-4);
    for target in [target.weighted(0.0), target.weighted(f32::NAN), Target::at(Vec3::NAN).rotated([0.0; 4])] {
        limb.target = target;
        assert_eq!(figure.solved(limb), figure);
    }
}

#[test]
fn a_target_swept_out_of_reach_fades_to_the_animation_with_no_jump() {
    let mut random = Random::new(4);
    for case in 0..20 {
        let (figure, mut limb) = random_limb(&mut random);
        let [root, middle, end] = points(&figure);
        let direction = ((end - root).normalize() + random.direction() * 0.7).normalize();
        limb.pole = (case % 2 == 0).then_some(middle + (middle - end.midpoint(root)));
        let reach = root.distance(middle) + middle.distance(end);
        let path = |share: f32| {
            let mut limb = limb;
            limb.target = Target::at(root + direction * reach * (0.5 + 1.6 * share));
            Goal::from(limb)
        };
        // With steps of 0.2 mm. A hard limit of reach would turn the knee by 2.6° in the last of them.
        let [jump, _] = figure.largest_jump(6000, path);
        assert!(jump < 0.7, "case {case}: {jump}°");
        assert_eq!(figure.solved(path(1.0)), figure);
    }
}

#[test]
fn straight_limbs_bend_the_way_that_people_do() {
    let figure = Figure::at_rest(humanoid::model().skeleton());
    for (end, forwards) in [("left_foot", true), ("right_foot", true), ("left_hand", false), ("right_hand", false)] {
        let mut limb = TwoBone::ending_at(&figure.skeleton, figure.skeleton.joint(end).unwrap()).unwrap();
        let [root, middle, end] = limb.joints();
        limb.target = Target::at(figure.model.position(root).lerp(figure.model.position(end), 0.7));
        let offset = figure.solved(limb).model.position(middle).z;
        assert!(if forwards { offset > 0.1 } else { offset < -0.1 }, "{offset}");
    }
}

#[test]
fn lanes_give_the_bits_of_single_solves_at_every_level() {
    let mut random = Random::new(5);
    let crowd: Vec<(Figure, Vec<Goal>)> = (0..37)
        .map(|index| {
            let (figure, mut limb) = random_limb(&mut random);
            let mut goals = vec![Goal::Shift { joint: 0, offset: Vec3::Y * 0.1 }; index % 2];
            for _ in 0..index % 4 {
                limb.target = Target::at(points(&figure)[0] + random.direction() * random.between(0.0, 1.2));
                limb.pole = Some(random.direction());
                goals.push(limb.into());
            }
            (figure, goals)
        })
        .collect();
    for level in SimdLevel::available() {
        let mut together = crowd.clone();
        ik::solve_goals(level, &mut together, |(figure, goals)| Subject {
            skeleton: &figure.skeleton,
            goals,
            local: &mut figure.local,
            model: &mut figure.model,
        });
        for ((figure, goals), (solved, _)) in crowd.iter().zip(&together) {
            assert_eq!(goals.iter().fold(figure.clone(), |figure, goal| figure.solved(goal.clone())), *solved);
        }
    }
}

fn planted(figure: &Figure, ground: impl Fn(Vec3) -> Option<Ground>) -> Figure {
    let mut goals = Vec::new();
    FootPlanter::find(&humanoid::model()).unwrap().plant(&figure.model, ground, &mut goals);
    goals.into_iter().fold(figure.clone(), |figure, goal| figure.solved(goal))
}

#[test]
fn soles_lie_on_a_slope() {
    let figure = Figure::at_rest(humanoid::model().skeleton());
    let normal = Vec3::new(0.4, 1.0, -0.3).normalize();
    let solved =
        planted(&figure, |ankle| Some(Ground { height: -ankle.with_y(0.0).dot(normal) / normal.y - 0.1, normal }));
    for foot in ["left_foot", "right_foot"].map(|name| figure.skeleton.joint(name).unwrap()) {
        for sole in [Vec3::new(0.0, -0.08, -0.05), Vec3::new(0.03, -0.08, 0.13)] {
            let point = solved.model.matrices()[foot].transform_point3(sole) + Vec3::Y * 0.1;
            assert!(point.dot(normal).abs() < 1e-4, "{point}");
        }
    }
}

#[test]
fn level_missing_and_distant_ground_leave_a_walk_as_it_is() {
    let model = humanoid::model();
    let mut figure = Figure::at_rest(model.skeleton());
    model.clips()[1].sample(0.3, &mut figure.local);
    figure.model.update(model.skeleton(), &figure.local);
    for height in [Some(0.0), None, Some(-3.0), Some(f32::NAN)] {
        let solved = planted(&figure, |_| height.map(|height| Ground { height, normal: Vec3::Y }));
        assert!(solved.angle_to(&figure) < 1e-3, "{height:?}");
    }
}

fn face() -> (Figure, LookAt) {
    let rest = [[0.0, 1.0, 0.0], [0.0, 0.3, 0.0], [0.0, 0.3, 0.0], [0.03, 0.1, 0.08], [-0.03, 0.1, 0.08]];
    let parents = [None, Some(0), Some(1), Some(2), Some(2)];
    let skeleton =
        Skeleton::new(&["spine", "chest", "head", "left", "right"], &parents, &rest.map(Transform::from_position));
    let skeleton = skeleton.unwrap();
    let mut gaze = LookAt::new(&skeleton, &[0, 1], 2, &[3, 4], Vec3::Z).unwrap();
    gaze.weight = 1.0;
    (Figure::at_rest(&skeleton), gaze)
}

#[test]
fn a_gaze_is_shared_by_body_head_and_eyes() {
    let (figure, mut gaze) = face();
    let mut random = Random::new(6);
    for _ in 0..500 {
        let direction = random.direction();
        gaze.target = Vec3::Y * 1.6 + direction.with_z(direction.z.abs()) * random.between(0.5, 3.0);
        let solved = figure.solved(gaze.clone());
        for eye in [3, 4] {
            let offset = gaze.target - solved.model.position(eye);
            assert!((solved.model.rotation(eye) * Vec3::Z * offset.length()).distance(offset) < 1e-3);
        }
    }
    gaze.target = Vec3::Y * 1.6 + math::rotation_about(Vec3::Y, 1.0) * Vec3::Z * 1000.0;
    let solved = figure.solved(gaze);
    for (joint, angle) in [0.15, 0.15, 0.49, 0.21].into_iter().enumerate() {
        assert!((angle_between(solved.local.rotation(joint), Quat::IDENTITY) - angle).abs() < 1e-3, "joint {joint}");
    }
}

#[test]
fn a_gaze_lets_go_of_a_target_that_passes_behind() {
    let (figure, gaze) = face();
    let circling = |share: f32| {
        let mut gaze = gaze.clone();
        gaze.target = Vec3::Y * 1.65 + math::rotation_about(Vec3::Y, share * std::f32::consts::TAU) * Vec3::Z * 2.0;
        Goal::from(gaze)
    };
    assert!(figure.largest_jump(720, circling)[0] < 1.0);
    assert_eq!(figure.solved(circling(0.5)), figure);
}

#[test]
fn a_limb_reaches_under_a_stretched_parent() {
    let mut random = Random::new(9);
    for _ in 0..200 {
        let root =
            Transform::default().rotated(random.rotation()).scaled(random.point(Vec3::splat(0.5), Vec3::splat(2.0)));
        let rest =
            [root, Transform::at(0.0, 1.0, 0.0), Transform::at(0.0, -0.45, 0.02), Transform::at(0.0, -0.45, -0.02)];
        let skeleton =
            Skeleton::new(&["root", "hip", "knee", "ankle"], &[None, Some(0), Some(1), Some(2)], &rest).unwrap();
        let (mut leg, target) =
            (TwoBone::ending_at(&skeleton, 3).unwrap(), Vec3::Y + random.direction() * random.between(0.3, 0.8));
        leg.target = Target::at(root.transform_point(target));
        assert!(Figure::at_rest(&skeleton).solved(leg).model.position(3).distance(leg.target.position) < 1e-3);
    }
}
