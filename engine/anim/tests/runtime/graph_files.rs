use sinew_anim::{
    Clip, ClipEvent, Ease, Error, Graph, GraphLoader, Interruption, Layer, Mask, Motion, RootMotion, SourceClip, State,
    Transition,
};

use crate::rigs::{figure, ramp_source};

const EVERYTHING: &str = r#"version = 1
parameters = { flag = true, go = "trigger", x = 1, y = 0.5 }

[clips.stride]
source = "a"
span = [0, 0.8]
hz = 10
root_motion = { joint = "leg", axes = "x", yaw = false }
close_loop = 0.2
events = [{ name = "hit", time = 0.1, end = 0.3 }]
markers = [{ name = "left", time = 0.2 }]

[masks.arm]
subtrees = { spine = 1, hand = 0.5 }
joints = { hips = 0.25 }
curves = { mood = 1 }

[[layers]]
name = "body"

[[layers.states]]
name = "move"
speed = "x"
[layers.states.motion]
blend_2d = ["x", "y"]
motions = [
    { at = [0, 0], clip = "stride", speed = -1 },
    { at = [0, 1], blend = "x", motions = [{ at = 0, clip = "a", sync = false }, { at = 2, input = "camera" }] },
    { at = [1, 0], motions = [{ weight = "y", clip = "b", frame = 0.5 }, {}] },
]
overlay = { clip = "b", weight = 0.5, mask = "arm" }
add = { clip = "a", reference = { clip = "b" } }

[[layers.states]]
name = "air/jump"
clip = "b"
loop = false

[[layers.transitions]]
from = "*"
to = "air"
when = ["go", "x > 0.5", "!flag"]
inertialise = 0.1
restart = true
interruption = "never"

[[layers.transitions]]
from = "air"
to = "move"
exit_time = 0.9
fade = 0.3
ease = { slopes = [0, 2] }
sync = true
offset = 0.1
latch = false

[[layers]]
name = "lean"
sync = "body"
additive = true
reference = {}
weight = "y"
mask = "arm"
states = [{ name = "move", clip = "b" }]
"#;

fn sources() -> [SourceClip; 2] {
    [ramp_source(1.0, 0.0, 1.0).named("a"), ramp_source(2.0, 1.0, 3.0).named("b")]
}

#[test]
fn a_file_makes_the_graph_that_the_builder_does() -> Result<(), Error> {
    let (skeleton, sources) = (figure(), sources());
    let (a, b) = (Clip::new(&sources[0])?, Clip::new(&sources[1])?);
    let stride = sources[0].clone().named("stride").spanning(0.0, 0.8)?.resampled(10.0)?;
    let stride = stride.with_root_motion(RootMotion::planar().joint(3).axes([true, false, false]).yaw(false))?;
    let stride = Clip::new(
        &stride.loop_closed(0.2)?.with_events([ClipEvent::window("hit", 0.1, 0.3), ClipEvent::marker("left", 0.2)])?,
    )?;
    let arm =
        Mask::none(&skeleton).subtree("spine", 1.0)?.subtree("hand", 0.5)?.joint("hips", 0.25)?.curve("mood", 1.0)?;
    let corners = [
        ([0.0, 0.0], Motion::clip(&stride).speed(-1.0)),
        ([0.0, 1.0], Motion::blend_1d("x", [(0.0, Motion::clip(&a).unsynced()), (2.0, Motion::input("camera"))])),
        (
            [1.0, 0.0],
            Motion::weighted([(sinew_anim::Value::from("y"), Motion::frame(&b, 0.5)), (1.0.into(), Motion::rest())]),
        ),
    ];
    let motion =
        Motion::blend_2d(["x", "y"], corners).overlaid(&b, 0.5, Some(&arm)).plus(&a, Some((&b).into()), 1.0, None);
    let jump = Transition::from_any("air").when("go").when("x > 0.5").when("!flag").inertialise(0.1);
    let land = Transition::new("air", "move").exit_time(0.9).fade(0.3).ease(Ease::Slopes(0.0, 2.0));
    let body = Layer::new("body")
        .state(State::new("move", motion).speed("x"))
        .state(State::new("air/jump", &b).once())
        .transition(jump.restarting().interruption(Interruption::Never))
        .transition(land.synced().offset(0.1).unlatched());
    let lean = Layer::new("lean").synced_with("body").additive(Some(Motion::rest())).weight("y").mask(&arm);
    let parameters = Graph::builder(&skeleton).bool("flag", true).trigger("go").float("x", 1.0).float("y", 0.5);
    let built = parameters.layer(body).layer(lean.state(State::new("move", &b))).build()?;

    let loader = GraphLoader::new(&skeleton, &sources);
    assert_eq!(loader.parse("all.toml", EVERYTHING)?, built);
    assert_ne!(loader.parse("all.toml", &EVERYTHING.replace("latch = false", ""))?, built);
    Ok(())
}

#[test]
fn every_fault_is_blamed_on_its_line() {
    let (skeleton, sources) = (figure(), sources());
    let faults = [
        ("version = 1", "version = 2", "version 2"),
        ("\"trigger\"", "\"triger\"", "a number, true, false or \"trigger\""),
        ("source = \"a\"", "source = \"c\"", "no clip named `c`; try `a`, `b`"),
        ("joint = \"leg\"", "joint = \"lag\"", "no joint named `lag`; try `leg`"),
        ("end = 0.3", "end = 3", "outside the clip"),
        ("hips = 0.25", "hips = 2", "from 0 to 1"),
        ("speed = \"x\"", "speed = \"z\"", "no parameter named `z`"),
        ("clip = \"stride\"", "clip = \"strid\"", "no clip named `strid`; try `stride`"),
        ("at = 2, input", "input", "needs `at`"),
        ("at = 2, input", "at = 0, input", "positions must be finite and differ"),
        ("frame = 0.5", "mask = \"arm\"", "`mask` means nothing"),
        ("weight = 0.5, mask = \"arm\"", "mask = \"leg\"", "no mask named `leg`"),
        ("loop = false", "lop = false", "unknown field `lop`"),
        ("to = \"air\"", "to = \"ai\"", "no state named `ai`; try `air/jump`"),
        ("\"!flag\"", "\"!flog\"", "no parameter named `flog`"),
        ("x > 0.5", "x > high", "needs a number"),
        ("fade = 0.3", "fade = ", ""),
        ("sync = \"body\"", "sync = \"lean\"", "no earlier layer named `lean`"),
        ("{ name = \"move\"", "{ name = \"mauve\"", "no such state"),
    ];
    for (right, wrong, cause) in faults {
        let line = 1 + EVERYTHING.lines().position(|line| line.contains(right)).unwrap();
        let result = GraphLoader::new(&skeleton, &sources).parse("bad.toml", &EVERYTHING.replacen(right, wrong, 1));
        let message = result.unwrap_err().to_string();
        assert!(
            message.starts_with(&format!("bad.toml:{line}: ")) && message.contains(cause),
            "line {line}: {message}"
        );
    }
}
