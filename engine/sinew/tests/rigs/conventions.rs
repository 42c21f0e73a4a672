//! Rigs as exporters leave them: resting in mid-stride, or facing away.

use sinew::anim::{Clip, RootMotion, Skeleton, SourceClip, Track, humanoid};
use sinew::glam::Vec3;
use sinew::rig::{Physique, Rig, Side, TemplateClip};
use sinew::{Character, Graph, Model, Random, Simulation, Transform, Warp, hecs, math};

use crate::posed;

/// The mannequin's bare skeleton in another rest pose, with its clips, which then move every joint.
fn resting(rest: impl Fn(usize) -> Transform) -> Model {
    let man = humanoid::model();
    let (old, joints) = (man.skeleton(), 0..man.skeleton().joint_count());
    let parents = Vec::from_iter(joints.clone().map(|joint| old.parent(joint)));
    let skeleton = Skeleton::new(old.names(), &parents, &Vec::from_iter(joints.clone().map(rest))).unwrap();
    let clip = |clip: &SourceClip| {
        let (clip, linear) = (clip.with_root_motion_in_pose().unwrap(), sinew::anim::Interpolation::Linear);
        let times = Vec::from_iter((0..=30).map(|key| clip.duration() * key as f32 / 30.0));
        let mut poses = vec![old.rest_pose().clone(); times.len()];
        times.iter().zip(&mut poses).for_each(|(&time, pose)| clip.sample(time, pose));
        let tracks = joints.clone().flat_map(|joint| {
            let (places, turns): (Vec<_>, Vec<_>) =
                poses.iter().map(|it| (it.position(joint), it.rotation(joint))).unzip();
            [Track::translation(joint, linear, &times, &places), Track::rotation(joint, linear, &times, &turns)]
        });
        SourceClip::new(clip.name(), &skeleton, tracks.map(Result::unwrap).collect()).unwrap()
    };
    Model::new(&skeleton, Vec::new(), man.clips()[..3].iter().map(clip).collect()).unwrap()
}

fn resting_in(clip: usize, share: f32, twist: f32, random: &mut Random) -> Model {
    let (man, mut pose) = (humanoid::model(), sinew::anim::Pose::default());
    man.clips()[clip].sample(share * man.clips()[clip].duration(), &mut pose);
    let turns = [(); 22].map(|()| math::rotation_from_vector(random.direction() * random.between(0.0, twist)));
    resting(|joint| {
        pose.get(joint).rotated(pose.rotation(joint) * if joint > 1 { turns[joint] } else { Default::default() })
    })
}

#[test]
fn a_clip_comes_back_on_its_own_skeleton_whatever_the_rest_poses() {
    let mut random = Random::new(3);
    for round in 0..24 {
        let mut any = |twist| resting_in(random.below(3), random.between(0.0, 1.0), twist, &mut random);
        let (source, target) =
            (any(0.3 * (round % 2) as f32), if round % 3 == 0 { any(0.2) } else { humanoid::model() });
        let clip = &source.clips()[round % 3];
        let template = TemplateClip::new(&Rig::detect(&source).unwrap(), clip).unwrap();
        let again = template.onto(&Rig::detect(&target).unwrap()).unwrap();
        for time in (0..=30).map(|key| clip.duration() * key as f32 / 30.0) {
            let (wanted, got) = (posed(clip, time), posed(&again, time));
            // The first joint is above the hips, which carry the travel.
            for joint in 1..source.skeleton().joint_count() {
                let angle = math::rotation_to_vector(wanted.rotation(joint).conjugate() * got.rotation(joint)).length();
                let distance = wanted.position(joint).distance(got.position(joint));
                assert!(
                    distance < 1e-3 && angle.to_degrees() < 0.5,
                    "round {round}, joint {joint}: {distance} m, {angle} rad"
                );
            }
        }
    }
}

#[test]
fn a_rest_pose_in_mid_stride_leaves_other_characters_feet_flat_on_the_floor() {
    let target = Physique::new().legs(1.2).model().unwrap();
    let (rig, rest) = (Rig::detect(&target).unwrap(), target.skeleton().rest_model_pose());
    for (clip, share) in [(1, 0.0), (1, 0.15), (1, 0.6), (2, 0.1), (2, 0.4)] {
        let source = resting_in(clip, share, 0.0, &mut Random::new(1));
        let idle = TemplateClip::new(&Rig::detect(&source).unwrap(), &source.clips()[0]).unwrap().onto(&rig).unwrap();
        for bone in Side::BOTH.into_iter().flat_map(|side| [sinew::rig::Bone::Foot(side), sinew::rig::Bone::Toes(side)])
        {
            let joint = rig.map().unwrap().joint(bone).unwrap();
            let off = posed(&idle, 0.5).position(joint).y - rest.position(joint).y;
            assert!(off.abs() < 0.02, "clip {clip} at {share}: {bone} is {off} m off");
        }
    }
}

#[test]
fn a_model_that_faces_another_way_goes_where_it_is_told_to_face() {
    let man = humanoid::model();
    let walk = TemplateClip::new(&Rig::detect(&man).unwrap(), &man.clips()[1]).unwrap();
    for quarters in [1.0, 2.0, 3.0] {
        let turn = math::rotation_about(Vec3::Y, quarters * std::f32::consts::FRAC_PI_2);
        let rest = man.skeleton().rest_pose();
        let turned = resting(|joint| if joint == 0 { rest.get(0).rotated(turn) } else { rest.get(joint) });
        let model = Model::new(turned.skeleton(), Vec::new(), Vec::new()).unwrap();
        let travel = RootMotion::planar().joint(1).yaw(false);
        let clip = walk.onto(&Rig::detect(&model).unwrap()).unwrap().with_root_motion(travel).unwrap();
        let character =
            Character::new(&model).graph(&Graph::clip(&Clip::new(&clip).unwrap()).unwrap()).root_motion(true);
        let (mut world, mut sim) = (hecs::World::new(), Simulation::new());
        let hero = world.spawn((character,));
        sim.sync(&mut world).unwrap();
        sim.face(hero, Vec3::X, 1e3).unwrap();
        (0..120).for_each(|_| sim.step(&mut world).unwrap());
        assert!(sim.pose(hero).unwrap().position.distance(Vec3::X * 2.0 * humanoid::WALK_SPEED) < 0.1);

        sim.steer(hero, 0.0).unwrap();
        sim.warp(hero, Warp::to([4.0, 0.0, 1.0]).facing(Vec3::Z).within(1.0)).unwrap();
        (0..60).for_each(|_| sim.step(&mut world).unwrap());
        assert!((sim.pose(hero).unwrap().rotation * turn * Vec3::Z).abs_diff_eq(Vec3::Z, 1e-3));
    }
}

/// The mannequin's bare skeleton without the joints whose names end so.
fn without(endings: &[&str]) -> Model {
    let man = humanoid::model();
    let (old, is_kept) = (man.skeleton(), |name: &String| !endings.iter().any(|ending| name.ends_with(ending)));
    let kept = Vec::from_iter((0..old.joint_count()).filter(|&joint| is_kept(&old.names()[joint])));
    let names = Vec::from_iter(kept.iter().map(|&joint| &old.names()[joint]));
    let parents = Vec::from_iter(kept.iter().map(|&joint| kept.iter().position(|&it| Some(it) == old.parent(joint))));
    let rest = Vec::from_iter(kept.iter().map(|&joint| old.rest_pose().get(joint)));
    Model::new(&Skeleton::new(&names, &parents, &rest).unwrap(), Vec::new(), Vec::new()).unwrap()
}

#[test]
fn a_rig_without_hands_or_toes_takes_and_gives_motion_and_gets_a_ragdoll() {
    let man = humanoid::model();
    let (whole, run) = (Rig::detect(&man).unwrap(), man.clips()[2].with_root_motion_in_pose().unwrap());
    for endings in [&["hand"][..], &["toes"], &["hand", "toes"]] {
        let model = without(endings);
        let rig = Rig::detect(&model).unwrap();
        assert!(
            rig.map()
                .unwrap()
                .bones()
                .all(|(bone, joint)| bone.side().is_none() || model.skeleton().names()[joint] == bone.to_string()),
            "{endings:?} {rig:?}"
        );
        let there = TemplateClip::new(&whole, &run).unwrap().onto(&rig).unwrap();
        let back = TemplateClip::new(&rig, &there).unwrap().onto(&whole).unwrap();
        let wrist = man.skeleton().joint("left_hand").unwrap();
        assert!(posed(&back, 0.2).position(wrist).distance(posed(&run, 0.2).position(wrist)) < 0.02, "{endings:?}");
        assert!(
            sinew::Anatomy::fit(&model).unwrap().parts().iter().any(|part| part.segment == sinew::Segment::Forearm)
        );
    }
}
