//! CCD, FABRIK, damped least squares and the full-body solver.

use glam::{Quat, Vec3};
use sinew_anim::ik::{Chain, ChainMethod, FullBody, Goal, Limit, Target};
use sinew_anim::{Skeleton, humanoid};
use sinew_core::{Random, Transform, math};

use crate::ik_two_bone::Figure;
use crate::rigs::angle_between;

const METHODS: [ChainMethod; 3] = [ChainMethod::Ccd, ChainMethod::Fabrik, ChainMethod::DampedLeastSquares];
const TARGETS: usize = 1000;

/// A joint's range: its axis, how far that swings, and the least and greatest twist.
#[derive(Clone, Copy)]
struct Range(Vec3, f32, f32, f32);

impl Range {
    fn limit(self) -> Limit {
        Limit::cone(self.0, self.1, self.2, self.3)
    }

    fn sample(self, random: &mut Random) -> Quat {
        let swing_axis = random.direction().cross(self.0).normalize();
        math::rotation_about(swing_axis, self.1 * random.between(0.0, 1.0).sqrt())
            * math::rotation_about(self.0, random.between(self.2, self.3))
    }

    fn holds(self, turn: Quat) -> bool {
        const SLACK: f32 = 1e-3;
        let swung = turn * self.0;
        let twist = math::rotation_to_vector(Quat::from_rotation_arc(swung, self.0) * turn).dot(self.0);
        math::angle_between(swung, self.0) <= self.1 + SLACK && (self.2 - SLACK..=self.3 + SLACK).contains(&twist)
    }
}

/// A skeleton with ranges for some of its joints.
struct Rig {
    name: &'static str,
    figure: Figure,
    ranges: Vec<(usize, Range)>,
    limited: bool,
}

impl Rig {
    /// A straight chain along Y under a turned and scaled base, which is joint 0.
    fn chain(name: &'static str, bones: &[(f32, Range)], limited: bool) -> Self {
        let base = Transform::at(0.3, 1.0, 0.0).rotated(math::rotation_about(Vec3::Z, 0.7)).scaled([0.01; 3]);
        let offsets = [0.0].into_iter().chain(bones.iter().map(|bone| bone.0));
        let rest: Vec<_> =
            [base].into_iter().chain(offsets.map(|length| Transform::at(0.0, length * 100.0, 0.0))).collect();
        let parents: Vec<_> = (0..rest.len()).map(|joint| joint.checked_sub(1)).collect();
        let figure = Figure::at_rest(&Skeleton::new(&vec![""; rest.len()], &parents, &rest).unwrap());
        Self { name, figure, ranges: (1..).zip(bones.iter().map(|bone| bone.1)).collect(), limited }
    }

    fn all() -> Vec<Self> {
        let ball = |swing| Range(Vec3::Y, swing, -0.8, 0.8);
        let hinge = |axis, low, high| Range(axis, 0.0, low, high);
        let arm = [(0.15, ball(0.3)), (0.3, ball(1.5)), (0.26, hinge(Vec3::X, 0.0, 2.5)), (0.1, ball(0.8))];
        let robot = [
            (0.2, hinge(Vec3::Y, -2.8, 2.8)),
            (0.4, hinge(Vec3::X, -1.5, 1.5)),
            (0.3, hinge(Vec3::X, -2.0, 2.0)),
            (0.15, hinge(Vec3::Z, -1.5, 1.5)),
        ];
        vec![
            Self::chain("free", &[(0.2, ball(2.0)); 5], false),
            Self::chain("tail", &[(0.125, ball(0.6)); 8], true),
            Self::chain("arm", &arm, true),
            Self::chain("robot", &robot, true),
        ]
    }

    fn end(&self) -> usize {
        self.figure.skeleton.joint_count() - 1
    }

    fn solver(&self, method: ChainMethod, target: Target) -> Chain {
        let mut chain = Chain::new(&self.figure.skeleton, 1, self.end(), method).unwrap();
        chain.target = target;
        let limits = self.ranges.iter().filter(|_| self.limited);
        limits.fold(chain, |chain, &(joint, range)| chain.limit(joint, range.limit()).unwrap())
    }

    /// A pose within the ranges, so that wherever it puts a joint is reachable.
    fn random_pose(&self, random: &mut Random) -> Figure {
        let mut figure = self.figure.clone();
        self.ranges.iter().for_each(|&(joint, range)| figure.local.set_rotation(joint, range.sample(random)));
        figure.model.update(&figure.skeleton, &figure.local);
        figure
    }

    fn assert_sound(&self, solved: &Figure) {
        for &(joint, range) in self.ranges.iter().filter(|_| self.limited) {
            assert!(range.holds(solved.local.rotation(joint)), "{}: joint {joint} is past its limit", self.name);
        }
        for joint in 2..=self.end() {
            assert_eq!(solved.local.position(joint), self.figure.local.position(joint));
            assert!(solved.local.rotation(joint).is_normalized());
        }
    }
}

#[test]
fn chains_reach_reachable_targets_within_their_limits() {
    let mut worst = TARGETS;
    for (rig, method) in Rig::all().iter().flat_map(|rig| METHODS.map(|method| (rig, method))) {
        let mut random = Random::new(1);
        let reaches = |case: &usize| {
            let start = if case.is_multiple_of(2) { rig.figure.clone() } else { rig.random_pose(&mut random) };
            let target = rig.random_pose(&mut random).model.position(rig.end());
            let solved = start.solved(rig.solver(method, Target::at(target)));
            rig.assert_sound(&solved);
            solved.model.position(rig.end()).distance(target) < 1e-3
        };
        let reached = (0..TARGETS).filter(reaches).count();
        println!("{} {method:?}: {reached} of {TARGETS}", rig.name);
        worst = worst.min(reached);
    }
    assert!(worst * 100 >= TARGETS * 99);
}

#[test]
fn a_target_swept_out_of_reach_fades_to_the_animation_with_no_jump() {
    let mut worst = 0.0_f32;
    for (rig, method) in Rig::all().iter().flat_map(|rig| METHODS.map(|method| (rig, method))) {
        let mut random = Random::new(2);
        let (root, mut jumps) = (rig.figure.model.position(1), Vec::new());
        let reach = rig.figure.model.position(rig.end()).distance(root);
        for _ in 0..4 {
            let start = rig.random_pose(&mut random);
            let from = start.model.position(rig.end());
            let to = root + ((from - root).normalize() + random.direction() * 0.3).normalize() * reach * 2.05;
            let path = |share: f32| Goal::from(rig.solver(method, Target::at(from.lerp(to, share))));
            jumps.push(start.largest_jump(1500, path));
            assert_eq!(start.solved(path(1.0)), start);
        }
        println!("{} {method:?}: {jumps:.1?}° in a step of about 1 mm", rig.name);
        worst = jumps.into_iter().map(|jump| jump[1]).fold(worst, f32::max);
    }
    assert!(worst < 2.0);
}

#[test]
fn ccd_and_fabrik_need_no_finishing_steps_on_a_free_chain() {
    let rig = &Rig::all()[0];
    for method in [ChainMethod::Ccd, ChainMethod::Fabrik] {
        let mut random = Random::new(5);
        let reaches = |_: &usize| {
            let target = rig.random_pose(&mut random).model.position(rig.end());
            let mut chain = rig.solver(method, Target::at(target));
            (chain.sweeps, chain.steps) = (200, 0);
            rig.figure.solved(chain).model.position(rig.end()).distance(target) < 1e-3
        };
        let reached = (0..TARGETS).filter(reaches).count();
        println!("free {method:?}, sweeps alone: {reached} of {TARGETS}");
        assert!(reached * 100 >= TARGETS * 99);
    }
}

#[test]
fn a_straight_chain_buckles_and_its_end_turns() {
    let rig = &Rig::all()[0];
    let position = rig.figure.model.position(1).lerp(rig.figure.model.position(rig.end()), 0.63);
    let target = Target::at(position).rotated(Random::new(3).rotation());
    for method in METHODS {
        let solved = rig.figure.solved(rig.solver(method, target));
        assert!(solved.model.position(rig.end()).distance(position) < 1e-3, "{method:?}");
        assert!(angle_between(solved.model.rotation(rig.end()), target.rotation) < 1e-3, "{method:?}");
        let halfway = rig.figure.solved(rig.solver(method, target.weighted(0.5))).model.position(rig.end());
        assert!(halfway.distance(position.midpoint(rig.figure.model.position(rig.end()))) < 1e-3, "{method:?}");
    }
}

fn body() -> (Rig, [usize; 5], FullBody) {
    let figure = Figure::at_rest(humanoid::model().skeleton());
    let joint = |name: &str| figure.skeleton.joint(name).unwrap();
    let trunk = ["hips", "spine", "chest", "neck"].map(|name| (joint(name), Range(Vec3::Y, 0.4, -0.4, 0.4)));
    let mut ranges = trunk.to_vec();
    for (side, sign) in [("left", 1.0), ("right", -1.0)] {
        let limbs = [
            ("shoulder", Range(Vec3::X, 0.3, 0.0, 0.0)),
            ("upper_arm", Range(Vec3::X, 1.4, -1.2, 1.2)),
            ("forearm", Range(Vec3::NEG_Y * sign, 0.0, 0.0, 2.4)),
            ("thigh", Range(Vec3::Y, 1.0, -0.6, 0.6)),
            ("shin", Range(Vec3::X, 0.0, 0.0, 2.3)),
        ];
        ranges.extend(limbs.map(|(bone, range)| (joint(&format!("{side}_{bone}")), range)));
    }
    let ends = ["left_foot", "right_foot", "left_hand", "right_hand", "head"].map(joint);
    let mut solver = FullBody::new(&figure.skeleton, joint("hips"), &ends).unwrap();
    solver.max_root_shift = 0.3;
    let solver = ranges.iter().fold(solver, |solver, &(joint, range)| solver.limit(joint, range.limit()).unwrap());
    (Rig { name: "body", figure, ranges, limited: true }, ends, solver)
}

#[test]
fn a_body_reaches_five_targets_at_once_within_its_limits() {
    let (rig, ends, mut solver) = body();
    let mut random = Random::new(4);
    let reaches = |_: &usize| {
        let (wanted, shift) = (rig.random_pose(&mut random), random.direction() * 0.2);
        for (effector, &end) in solver.effectors_mut().iter_mut().zip(&ends) {
            effector.target = Target::at(wanted.model.position(end) + shift);
        }
        solver.effectors_mut()[0].target = solver.effectors()[0].target.rotated(wanted.model.rotation(ends[0]));
        let solved = rig.figure.solved(solver.clone());
        rig.assert_sound(&solved);
        assert!(solved.model.position(1).distance(rig.figure.model.position(1)) < 0.3001);
        ends.iter().all(|&end| solved.model.position(end).distance(wanted.model.position(end) + shift) < 1e-3)
            && angle_between(solved.model.rotation(ends[0]), wanted.model.rotation(ends[0])) < 1e-2
    };
    let reached = (0..TARGETS).filter(reaches).count();
    println!("full body: {reached} of {TARGETS}");
    assert!(reached * 100 >= TARGETS * 99);
}

#[test]
fn a_body_lets_go_of_a_distant_target_with_no_jump() {
    let (rig, ends, solver) = body();
    let path = |share: f32| {
        let mut solver = solver.clone();
        for (effector, &end) in solver.effectors_mut().iter_mut().zip(&ends[..2]) {
            effector.target = Target::at(rig.figure.model.position(end));
        }
        solver.effectors_mut()[2].target = Target::at(Vec3::new(0.3, 1.3, 0.3 + 2.8 * share));
        Goal::from(solver)
    };
    let jump = rig.figure.largest_jump(1400, path);
    println!("full body: {jump:.1?}° in a step of 2 mm");
    assert!(jump[1] < 2.0);
    assert!(rig.figure.solved(path(1.0)).angle_to(&rig.figure) < 0.01);
}

#[test]
fn conflicting_targets_meet_at_the_mean_that_their_priorities_give() {
    let rig = &Rig::all()[0];
    let mut solver = FullBody::new(&rig.figure.skeleton, 1, &[rig.end(); 2]).unwrap();
    let places = [Vec3::new(0.0, 1.5, 0.2), Vec3::new(0.0, 1.5, -0.2)];
    for ((effector, place), priority) in solver.effectors_mut().iter_mut().zip(places).zip([0.75, 0.25]) {
        (effector.target, effector.priority) = (Target::at(place), priority);
    }
    assert!(rig.figure.solved(solver).model.position(rig.end()).distance(Vec3::new(0.0, 1.5, 0.1)) < 1e-3);
}

#[test]
fn wrong_joints_and_limits_are_refused() {
    let skeleton = humanoid::model().skeleton().clone();
    let (head, foot) = (skeleton.joint("head").unwrap(), skeleton.joint("left_foot").unwrap());
    let error = Chain::new(&skeleton, head, foot, ChainMethod::Ccd).unwrap_err().to_string();
    assert_eq!(error, "joint `left_foot` does not descend from `head`");
    assert!(Chain::new(&skeleton, 0, 99, ChainMethod::Ccd).is_err());
    let chain = Chain::new(&skeleton, 1, foot, ChainMethod::Ccd).unwrap();
    assert!(chain.clone().limit(head, Limit::hinge(Vec3::X, 0.0, 1.0)).is_err());
    assert!(chain.clone().limit(foot, Limit::hinge(Vec3::X, 1.0, 0.0)).is_err());
    assert!(!Goal::from(chain).fits(&crate::rigs::figure()));
}
