use sinew::Workers;
use sinew_sim::{BuiltIn, Playing, Scene};

use crate::support::{body, play, scene};

fn refusal(file: &str, text: &str) -> String {
    let scene = Scene::parse(file, text);
    let error = scene.and_then(|scene| Playing::new(&scene, Workers::serial()).map(drop)).err();
    error.unwrap_or_else(|| panic!("accepted: {text}")).to_string()
}

#[test]
fn each_fault_in_toml_has_its_line_and_cause() {
    let ball = body("ball", "ball", "");
    // Each follows the four lines of the ball.
    let faults = [
        ("frction = 1", 5, "unknown key `frction` in `bodies`; did you mean `friction`?"),
        ("pos = [0, 0, 0]", 5, "did you mean `position`?"),
        ("position = [0, 0]", 5, "`position` must be a list of 3, not a list of 2"),
        ("position = [\n0,\nnan, 0]", 7, "`position` must be a finite 32-bit number, not NaN"),
        ("mass = 0", 5, "`mass` must be a number above zero, not 0"),
        ("mass = 1e39", 5, "finite"),
        ("mass = '3'", 5, "not the text \"3\""),
        ("density = 1\nmass = 1", 6, "give `density` or `mass`, not both"),
        ("rotation = [0, 0, 0, 0]", 5, "must not be all zeros"),
        ("kind = 'dinamic'", 5, "did you mean `dynamic`?"),
        ("restitution = 1.5", 5, "from 0 to 1"),
        ("mass = = 1", 5, "not valid TOML"),
        ("[[bodies]]", 5, "needs the key `shape`"),
        ("[[bodies]]\nshape = { type = 'sphere', radius = -1 }", 6, "`radius` must be a number above zero, not -1"),
        ("[[bodies]]\nshape = { type = 'sphere', radios = 1 }", 6, "did you mean `radius`?"),
        ("[[bodies]]\nshape = { typ = 'sphere', radius = 1 }", 6, "did you mean `type`?"),
        ("[[bodies]]\nshape = { type = 'hull', points = [[0,0,0], [1,0,0], [2,0,0], [3,0,0]] }", 5, "hull"),
        (
            "[[bodies]]\nshape = { type = 'mesh', vertices = [[0,0,0], [1,0,0], [0,0,1]], triangles = [[0,1,3]] }",
            6,
            "0 to 2",
        ),
        ("[[bodies]]\nshape = { type = 'mesh', file = 'absent.glb' }", 6, "absent.glb"),
        ("[[bodies]]\nshape = { type = 'heightfield', size = [1, 1], heights = [[0, 0],\n[0, 0, 0]] }", 7, "rows of 2"),
        (&ball, 5, "the name `ball` already belongs to a body"),
        ("[[joints]]\ntype = 'ball'\nb = 'bal'", 7, "nothing has the name `bal`; did you mean `ball`?"),
        ("[[joints]]\ntype = 'hinge'\nb = 'ball'\nlimits = [1, -1]", 8, "runs backwards"),
        ("[[joints]]\ntype = 'ball'\na = 'ball'\nb = 'ball'", 5, "to itself"),
        (
            "[[vehicles]]\nbody = 'ball'\nwheels = [{ position = [0, 0, 1] },\n{ position = [0, 0, 0], radius = 0 }]",
            8,
            "wheel 1: `radius`",
        ),
        ("kind = 'static'\n[[vehicles]]\nbody = 'ball'", 7, "`body` must be dynamic"),
        ("[[vehicles]]\nbody = 'ball'\ngearbox = { ratios = [4, 0] }", 7, "ratios"),
        ("[[actions]]\nstep = 1\ntarget = 'ball'\ndrive = { throttle = 1 }", 5, "not among the `vehicles`"),
        (
            "[[joints]]\ntype = 'ball'\nname = 'j'\nb = 'ball'\n[[couplings]]\na = 'j'\nb = 'j'\nratio = 1",
            10,
            "no hinge or slider",
        ),
        ("[[walkers]]\nheight = 0.1", 6, "twice `radius`"),
        ("[[actions]]\nstep = 0\ntarget = 'ball'\nremove = true", 6, "`step` must be a whole number from 1"),
        ("[[actions]]\nstep = 1\ntarget = 'ball'", 5, "an action needs one of"),
        ("[[actions]]\nstep = 1\ntarget = 'ball'\njump = 1", 8, "does not apply to `ball`, which is a body"),
        (
            "[[actions]]\nstep = 2\ntarget = 'ball'\nmass = 1\n[[actions]]\nstep = 1\ntarget = 'ball'\nremove = true",
            5,
            "removed",
        ),
        ("[[characters]]\nclip = 'wlak'", 6, "did you mean `walk`?"),
        ("[[characters]]\ntrace_bones = ['haed']", 6, "did you mean `head`?"),
        ("[[characters]]\nblend = [{ clip = 0, at = 0 }]\nparameters = { bend = 1 }", 7, "did you mean `blend`?"),
        ("[[scatter]]\ncount = 9\nregion = { min = [5, 5, 5], max = [5, 5, 5] }", 5, "room for only 1 of 9"),
        ("[[stacks]]\nlevels = 100000", 6, "at most 1000000 boxes"),
        ("[settings]\nmax_speed = 1e30", 5, "max_speed must be"),
        ("[settings]\nsubsteps = 2", 6, "did you mean `sub_steps`?"),
    ];
    for (fault, line, cause) in faults {
        for line_end in ["\n", "\r\n"] {
            let message = refusal("s.toml", &format!("\u{feff}{ball}{fault}").replace('\n', line_end));
            assert!(message.starts_with(&format!("s.toml:{line}:")) && message.contains(cause), "{fault}: {message}");
        }
    }
}

#[test]
fn each_fault_in_json_has_its_place_and_cause() {
    let deep = format!("{{\"bodies\": {}{}}}", "[".repeat(100_000), "]".repeat(100_000));
    let faults = [
        ("{\n \"gravty\": [0, 0, 0]\n}", "s.json:2:2: unknown key `gravty` in `scene`; did you mean `gravity`?"),
        ("{\"bodies\": [\n{\"name\": \"é\", \"shape\": 7}]}", "s.json:2:24: `shape` must be a table, not 7"),
        ("{\"hz\": 60,\n\"hz\": 30}", "s.json:2:1: the key `hz` is given twice"),
        ("{\"hz\": 60,\n}", "s.json:2:1: not valid JSON"),
        ("{\"hz\": 0}", "s.json:1:8: `hz` must be a number from 0.1 to 1000000, not 0"),
        ("{\"steps\": 1.5}", "s.json:1:11: `steps` must be a whole number"),
        ("{\"version\": 2, \"new\": 1}", "s.json:1:13: `version` must be 1"),
        ("[]", "s.json:1:1: `scene` must be a table"),
        ("", "s.json:1:1: not valid JSON"),
        (&deep, "s.json:1:76: values are nested"),
    ];
    for (text, start) in faults {
        let message = refusal("s.json", text);
        assert!(message.starts_with(start), "{message}");
    }
}

#[test]
fn toml_json_and_windows_encodings_give_one_simulation() {
    let toml = format!("hz = 50\n{}", body("b", "cube", "rotation = [1, 2, 3, 4]; angular_velocity = [0.1, 2, 3]"));
    let json = r#"{"hz": 50.0, "bodies": [{"name": "b", "rotation": [1, 2, 3, 4], "angular_velocity": [1e-1, 2, 3],
        "mass": null, "shape": {"type": "box", "half_extents": [0.5, 0.5, 0.5]}}]}"#;
    let hash = |scene: &Scene| {
        let playing = play(scene, 10);
        playing.sim.hash(&playing.world).unwrap()
    };
    let windows = format!("\u{feff}{}", toml.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let folder = tempfile::tempdir().unwrap();
    for bytes in [json.as_bytes(), windows.as_bytes(), &utf16] {
        let path = folder.path().join("scene.txt");
        std::fs::write(&path, bytes).unwrap();
        assert_eq!(hash(&Scene::load(path).unwrap()), hash(&scene(&toml)));
    }
}

#[test]
fn no_cut_or_garbled_scene_panics() {
    let text = format!("{}[[joints]]\ntype = 'hinge'\nb = 'é'\nmotor = {{ speed = 1 }}", body("é", "cube", "mass = 2"));
    let mut refused = 0;
    for (place, _) in text.char_indices() {
        let (before, after) = text.split_at(place);
        for variant in ["-", "9", "\"", "[", "e30", "\n"]
            .map(|extra| format!("{before}{extra}{after}"))
            .iter()
            .map(String::as_str)
            .chain([before])
        {
            let played =
                Scene::parse("s.toml", variant).and_then(|scene| Playing::new(&scene, Workers::serial())?.step(1));
            refused += usize::from(played.is_err());
        }
    }
    assert!(refused > text.len());
}

#[test]
fn every_built_in_scene_equals_its_expansion() {
    for built_in in BuiltIn::ALL {
        let compact = Scene::load(built_in.name).unwrap();
        let expanded = Scene::parse("expanded.json", &compact.to_expanded_json(3)).unwrap();
        let [compact, expanded] = [&compact, &expanded].map(|scene| play(scene, 3));
        assert_eq!(compact.sim.hash(&compact.world), expanded.sim.hash(&expanded.world), "{}", built_in.name);
    }
}
