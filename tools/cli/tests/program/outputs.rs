//! What an output may be called, and what a failed one leaves.

use crate::folder::Folder;

fn with_ball() -> Folder {
    let folder = Folder::new();
    folder.write("ball.toml", "steps = 2\nbodies = [{ name = 'ball', shape = { type = 'sphere', radius = 1 } }]");
    folder
}

#[test]
fn no_output_replaces_a_file_that_the_scene_reads() {
    let folder = Folder::new();
    folder.sinew("body --out body.glb", 0);
    folder.sinew("export body.glb --clip walk --out moves.glb", 0);
    folder.write("other.glb", folder.bytes("body.glb"));
    folder.write("anatomy.toml", folder.sinew("ragdoll body.glb", 0).0);
    let keys = "file = 'body.glb', motions = ['moves.glb'], ragdoll = 'limp', anatomy = 'anatomy.toml'";
    folder.write("scene.toml", format!("steps = 1\ncharacters = [{{ {keys} }}]"));
    for (flags, input) in [
        ("--record", "body.glb"),
        ("--save", "./moves.glb"),
        ("--trace", "anatomy.toml"),
        ("--set characters.0.file=other.glb --record", "other.glb"),
    ] {
        let before = folder.bytes(input);
        let error = folder.sinew(&format!("run scene.toml {flags} {input}"), 2).1;
        assert!(error.contains("replace an input") && folder.bytes(input) == before, "{error}");
    }

    // A word of the scene's is no file, even if a file has that name.
    folder.write("limp", "");
    folder.sinew("run scene.toml --save limp", 0);
}

#[test]
#[cfg(unix)]
fn no_output_replaces_an_input_through_a_link() {
    let folder = Folder::new();
    folder.sinew("body --out body.glb", 0);
    folder.write("scene.toml", "steps = 1\ncharacters = [{ file = 'body.glb' }]");
    for link in ["link.html", "link.toml"] {
        std::os::unix::fs::symlink("body.glb", folder.0.path().join(link)).unwrap();
    }
    for command in [
        "view body.glb --no-open --out link.html",
        "view scene.toml --no-open --out link.html",
        "tune body.glb --out link.toml",
    ] {
        assert!(folder.sinew(command, 2).1.contains("replace an input"), "{command}");
    }
}

#[test]
fn a_name_that_is_no_place_for_a_file_is_refused_at_once() {
    let folder = with_ball();
    std::fs::create_dir(folder.0.path().join("sub")).unwrap();
    for (arguments, cause) in [
        ("run ball.toml --trace new/", "new/: cannot write: that names a folder"),
        ("run ball.toml --record new.glb/.", "names a folder"),
        ("run ball.toml --save -", "standard output"),
        ("run ball.toml --trace a.csv --events sub/../a.csv", "something else"),
        ("tune --generations 1000000 --out absent/body.toml", "absent/body.toml: cannot write"),
    ] {
        let error = folder.sinew(arguments, 2).1;
        assert!(error.contains(cause), "{arguments}: {error}");
    }
    assert_eq!(std::fs::read_dir(&folder.0).unwrap().count(), 2);
}

#[test]
#[cfg(target_os = "linux")]
fn an_output_that_finds_no_room_costs_none_of_the_old_ones() {
    let folder = with_ball();
    folder.write("old.csv", "kept");
    std::os::unix::fs::symlink("/dev/full", folder.0.path().join("full.html")).unwrap();
    for flag in ["--save", "--timings", "--record"] {
        let error = folder.sinew(&format!("run ball.toml --trace old.csv {flag} full.html"), 2).1;
        assert!(error.starts_with("error: full.html: cannot write"), "{error}");
        assert_eq!(folder.read("old.csv"), "kept");
    }
}

#[test]
#[cfg(unix)]
fn a_fault_of_the_temporary_folder_is_blamed_on_it() {
    let output = with_ball().command("run ball.toml --record a.glb").env("TMPDIR", "absent").output().unwrap();
    let error = String::from_utf8(output.stderr).unwrap();
    assert!(error.starts_with("error: absent: cannot write") && error.contains("TMPDIR"), "{error}");
}

#[test]
fn no_output_replaces_a_file_that_a_model_names() {
    let folder = Folder::new();
    let json = br#"{"asset":{"version":"2.0"},"nodes":[{}],"images":[{"uri":"my%20skin.glb"}]} "#;
    let word = |value: usize| (value as u32).to_le_bytes();
    folder.write("a.glb", [&b"glTF"[..], &word(2), &word(20 + json.len()), &word(json.len()), b"JSON", json].concat());
    folder.write("a.obj", "mtllib paints.mtl\nv 0 0 0\n");
    folder.write("paints.mtl", "newmtl red\nmap_Kd -s 1 1 1 my skin.glb\n");
    let texture = "Texture: 1, \"Texture::skin\", \"\" {\nRelativeFilename: \"art\\my skin.glb\"\n}";
    folder.write(
        "a.fbx",
        format!("; FBX 7.5.0 project file\nFBXHeaderExtension: {{\nFBXVersion: 7500\n}}\nObjects: {{\n{texture}\n}}\n"),
    );
    folder.write("my skin.glb", "kept");
    for model in ["a.glb", "a.obj", "a.fbx"] {
        let error = folder.sinew(&format!("export {model} --out 'my skin.glb'"), 2).1;
        assert!(error.contains("replace an input") && folder.read("my skin.glb") == "kept", "{model}: {error}");
    }
}
