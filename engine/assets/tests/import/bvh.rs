//! BVH files as programs really write them.

use glam::Vec3;
use sinew_anim::Model;
use sinew_assets::{Error, Importer, UpAxis};

const ARM: &str = "HIERARCHY
ROOT hips
{
  OFFSET 5 5 5
  CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation
  JOINT upper arm
  {
    OFFSET 1 0 0
    CHANNELS 3 Zrotation Xrotation Yrotation
    End Site
    {
      OFFSET 1 0 0
    }
  }
}
MOTION
Frames: 2
Frame Time: 0.5
0 1 0 0 0 0 0 0 0
0 3 0 90 90 90 0 0 0
";

fn load(text: impl AsRef<[u8]>) -> Result<Model, Error> {
    Importer::new().file_units().model_from_bytes("takes/wave.BVH", text.as_ref())
}

fn position(model: &Model, joint: usize, time: f32) -> Vec3 {
    model.evaluate(Some(0), time).unwrap().nodes[joint].1
}

#[test]
fn channels_turn_in_the_order_that_they_are_listed() {
    for (order, expected) in [
        ("Zrotation Xrotation Yrotation", Vec3::NEG_X),
        ("Xrotation Yrotation Zrotation", Vec3::Z),
        ("Zrotation Yrotation Xrotation", Vec3::NEG_Z),
        ("Yrotation Xrotation Zrotation", Vec3::X),
    ] {
        let model = load(ARM.replacen("Zrotation Xrotation Yrotation", order, 1)).unwrap();
        assert!(position(&model, 1, 0.5).abs_diff_eq(Vec3::Y * 3.0 + expected, 1e-5), "{order}");
        assert_eq!(position(&model, 0, 0.25), Vec3::Y * 2.0);
        assert_eq!((model.clips()[0].name(), model.skeleton().names()[1].as_str()), ("wave", "upper arm"));
    }
}

#[test]
fn however_it_is_saved_it_gives_the_same_model() {
    let utf16: Vec<u8> = [0xFEFF].into_iter().chain(ARM.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let variants = [
        ARM.replace('\n', "\r\n"),
        ARM.replace('\n', "\r"),
        ARM.replace("  ", "\t").replace("0 0", "0\t 0").replace('\n', " \n\n"),
        format!("\u{FEFF}{}", ARM.trim_end()),
        format!("{ARM}\u{1a}"),
        ARM.to_ascii_lowercase(),
        ARM.replace("arm\n  {", "arm{").replace("Frames: ", "Frames:").replace("Time:", "Time :"),
        ARM.replace("Frames: 2", "Frames: 1"),
        ARM.replace("Frames: 2", "Frames: 99999999999"),
        ARM.replace("0.5", "0,5").replace("90", "+9.0E+001"),
        ARM.replace("0 3 0 90", "0 3 0\n90"),
    ];
    let expected = load(ARM).unwrap().content_hash();
    for (index, bytes) in variants.map(String::into_bytes).into_iter().chain([utf16]).enumerate() {
        assert_eq!(load(bytes).unwrap().content_hash(), expected, "variant {index}");
    }
}

#[test]
fn position_channels_replace_offsets_unless_the_bones_would_collapse() {
    let with_positions = |numbers: &str| {
        let text =
            ARM.replace("CHANNELS 3", "CHANNELS 6 Xposition Yposition Zposition").replace("Frames: 2", "Frames: 1");
        load(format!("{}0 1 0 0 0 0 {numbers} 0 0 0", text.split_at(text.find("0 1 0 0").unwrap()).0)).unwrap()
    };
    assert_eq!(position(&with_positions("0.75 0 0"), 1, 0.0), Vec3::new(0.75, 1.0, 0.0));
    assert_eq!(position(&with_positions("0.125 0 0"), 1, 0.0), Vec3::new(6.125, 6.0, 5.0));
}

#[test]
fn faults_name_their_line() {
    for (text, expected) in [
        (ARM.replace("OFFSET 1 0 0", "OFFSET 1 x 0"), "line 8: expected a finite number, found `x`"),
        (ARM.replace("3 Zrot", "3 Wrot"), "line 9: expected a channel such as"),
        (ARM.replace("CHANNELS 3", "CHANNELS 4"), "line 10: expected a channel such as"),
        (ARM.replace("}\nMOTION", "MOTION"), "line 15: expected `OFFSET`, `CHANNELS`, `JOINT`, `End Site` or `}`"),
        (ARM.replace("0.5", "0"), "line 18: the frame time must be positive"),
        (ARM.replace("0 3", "nan 3"), "line 20: expected a finite number"),
        (ARM.replace("0 1 0 0", "0 1 0"), "line 19: this frame has 8 numbers, but there are 9 channels"),
        (ARM.replace("0 1 0 0", "0 1 0 0 0"), "line 19: this frame has 10 numbers, but there are 9 channels"),
        (ARM.replace("90 0 0 0", "90 0"), "line 20: the file is truncated: this frame has 7 numbers"),
        (ARM[..60].to_owned(), "line 5: "),
    ] {
        let error = load(text).unwrap_err().to_string();
        assert!(error.starts_with("takes/wave.BVH: ") && error.contains(expected), "{expected}: {error}");
    }
    let whole_frames = |length: usize| load(&ARM[..length]).map_or(0, |model| model.clips().len());
    assert!((0..ARM.find("0 1 0 0").unwrap() + 15).all(|length| whole_frames(length) == 0));
}

/// A person in a T-pose with the hips 0.95 m up, in a file of the given unit and up axis.
fn person(metres_per_unit: f32, up: UpAxis) -> String {
    let vector = |x: f32, y: f32| match up {
        UpAxis::Z => format!("{} 0 {}", x / metres_per_unit, y / metres_per_unit),
        UpAxis::X => format!("{} {} 0", y / metres_per_unit, -x / metres_per_unit),
        _ => format!("{} {} 0", x / metres_per_unit, y / metres_per_unit),
    };
    let limb =
        |name: &str, from: String, to: String| format!("JOINT {name} {{ OFFSET {from} End Site {{ OFFSET {to} }} }}");
    let legs = [0.1, -0.1].map(|x| limb("leg", vector(x, 0.0), vector(0.0, -0.95))).join(" ");
    let arms = [1.0, -1.0].map(|x| limb("arm", vector(0.2 * x, 0.0), vector(0.65 * x, 0.0))).join(" ");
    let (chest, hips) = (vector(0.0, 0.5), vector(0.0, 0.95));
    format!(
        "HIERARCHY ROOT hips {{ OFFSET 0 0 0 CHANNELS 3 Xposition Yposition Zposition {legs} \
         JOINT chest {{ OFFSET {chest} {arms} }} }} MOTION Frames: 1 Frame Time: 1\n{hips}"
    )
}

#[test]
fn units_and_up_axis_are_inferred_and_can_be_overridden() {
    for unit in [1.0, 0.1, 0.0254, 0.01, 0.001] {
        for up in [UpAxis::X, UpAxis::Y, UpAxis::Z] {
            let model = Importer::new().model_from_bytes("person.bvh", person(unit, up).as_bytes()).unwrap();
            assert!(position(&model, 4, 0.0).abs_diff_eq(Vec3::new(0.2, 1.45, 0.0), 1e-4), "{unit} m, {up:?} up");
        }
    }
    let model = Importer::new().metres_per_unit(0.02).model_from_bytes("giant.bvh", person(0.01, UpAxis::Z).as_bytes());
    assert!(position(&model.unwrap(), 0, 0.0).abs_diff_eq(Vec3::Y * 1.9, 1e-4));
    assert!(Importer::new().metres_per_unit(0.0).model_from_bytes("arm.bvh", ARM.as_bytes()).is_err());
}
