//! IK, matching and skinning as a game's loop uses them.

use glam::{Affine3A, Vec2, Vec3};
use sinew_anim::ik::{Chain, ChainMethod, FootPlanter, FullBody, Goal, Ground, LookAt, Target};
use sinew_anim::matching::{Database, Intent, Matcher, Playhead, Take};
use sinew_anim::skin::{Method, Palette, Vertices};
use sinew_anim::{Animator, Clip, Crowd, Graph, SourceClip, humanoid};
use sinew_core::{SimdLevel, StageTimes, Team};

use crate::allocations::allocations_in;
use crate::rigs::{STEP, moving};

#[test]
fn palettes_are_interpolated_to_the_drawing_time() {
    let model = humanoid::model();
    let rise = SourceClip::new("rise", model.skeleton(), vec![moving(0, &[0.0, 1.0], &[Vec3::ZERO, Vec3::Y * 6.0])]);
    let mut animators = [Animator::new(&Graph::clip(&Clip::new(&rise.unwrap()).unwrap()).unwrap())];
    let (team, mut crowd, mut times) = (Team::serial(SimdLevel::widest()), Crowd::default(), StageTimes::default());
    (0..3).for_each(|_| crowd.step(&team, &mut times, &mut animators, 0.1));

    let mut palettes = [Palette::default()];
    crowd.present(&team, &mut times, &mut animators, 0.25, &mut palettes, |animators, palettes, _| {
        palettes[0].update(&model, Affine3A::IDENTITY, animators[0].drawn_model_pose());
    });
    assert!(palettes[0].matrices().iter().all(|rows| (rows[1][3] - 6.0 * 0.225).abs() < 1e-3));
}

#[test]
fn nothing_is_allocated_once_buffers_have_grown() {
    let model = humanoid::model();
    let (skeleton, level) = (model.skeleton(), SimdLevel::widest());
    let [hips, head, hand, left, right] =
        ["hips", "head", "left_hand", "left_foot", "right_foot"].map(|name| skeleton.joint(name).unwrap());
    let takes = model.clips().iter().map(|clip| Take::new(clip).looping());
    let matcher = Matcher::new(&Database::builder(skeleton, hips, [left, right]).takes(takes).build().unwrap());
    let planter = FootPlanter::find(&model).unwrap();

    let mut gaze = LookAt::new(skeleton, &[hips], head, &[], Vec3::Z).unwrap();
    let mut chain = Chain::new(skeleton, hips, hand, ChainMethod::Fabrik).unwrap();
    let mut body = FullBody::new(skeleton, hips, &[hand, left]).unwrap();
    (gaze.weight, chain.target, body.effectors_mut()[0].target) = (1.0, Target::at(Vec3::ONE), Target::at(Vec3::Y));
    let solvers: [Goal; 3] = [gaze.into(), chain.into(), body.into()];

    let (mut local, mut pose) = (skeleton.rest_pose().clone(), skeleton.rest_model_pose().clone());
    let (mut playhead, mut goals, mut vertices) = (Playhead::default(), Vec::new(), Vertices::default());
    let mut palettes = [Method::Linear, Method::DualQuaternion].map(Palette::new);
    let mut frame = |stretch: f32| {
        matcher.step(&mut playhead, &Intent { velocity: Vec2::Y * 2.0, turn_rate: 0.0 }, STEP);
        matcher.sample(level, &playhead, &mut local);
        local.set_scale(head, [1.0, stretch, 1.0]);
        pose.update(skeleton, &local);
        goals.clear();
        goals.extend_from_slice(&solvers);
        planter.plant(&pose, |ankle| Some(Ground { height: ankle.x, normal: Vec3::Y }), &mut goals);
        goals.iter().for_each(|goal| goal.solve(skeleton, &mut local, &mut pose));
        for palette in &mut palettes {
            palette.update(&model, Affine3A::IDENTITY, &pose);
            vertices.skin(level, &model, palette, local.curves());
            model.bounds(palette.method(), Affine3A::IDENTITY, &pose, local.curves());
        }
    };
    assert!(allocations_in(|| frame(1.0)) > 0);
    assert_eq!(allocations_in(|| (0..30).for_each(|step| frame(1.0 + step as f32 * 0.01))), 0);
}
