//! Compiles Jolt and the shim as one unit, which inlines across files as link-time optimisation would.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;

fn jolt_folder() -> Result<PathBuf, Box<dyn Error>> {
    let output = Command::new(std::env::var("CARGO")?).args(["metadata", "--format-version", "1"]).output()?;
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout)?;
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let package = packages.find(|package| package["name"] == "joltc-sys").ok_or("joltc-sys is not a dependency")?;
    let manifest = package["manifest_path"].as_str().ok_or("joltc-sys has no manifest")?;
    Ok(Path::new(manifest).with_file_name("JoltC/JoltPhysics"))
}

fn main() -> Result<(), Box<dyn Error>> {
    let jolt = jolt_folder()?;
    let mut unit = String::new();
    for source in glob::glob(&format!("{}/Jolt/**/*.cpp", jolt.display()))? {
        let source = source?;
        // No scene needs characters, and their private names clash with the ragdolls'.
        if !source.starts_with(jolt.join("Jolt/Physics/Character")) {
            unit += &format!("#include \"{}\"\n", source.display());
        }
    }
    unit += "#include \"shim.cpp\"\n";
    let path = Path::new(&std::env::var("OUT_DIR")?).join("jolt.cpp");
    std::fs::write(&path, unit)?;

    let mut build = cc::Build::new();
    build.cpp(true).std("c++17").warnings(false).define("NDEBUG", None).include(jolt).include("src");
    build.flag("-ffp-contract=fast").flag("-fno-rtti").flag("-fno-exceptions").pic(false).flag("-fPIE");
    build.file(path).compile("jolt");
    println!("cargo::rerun-if-changed=src/shim.cpp");
    Ok(())
}
