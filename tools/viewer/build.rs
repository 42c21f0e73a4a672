//! Lists the page's modules, so that a new file in `page/` or `page/layers/` needs no other edit.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=page");
    let mut entries = Vec::new();
    for folder in ["", "layers/"] {
        for file in fs::read_dir(Path::new("page").join(folder))? {
            if let Some(stem) = file?.file_name().to_string_lossy().strip_suffix(".js") {
                let name = format!("{folder}{stem}");
                entries.push(format!(
                    r#"("{name}", include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/page/{name}.js")))"#
                ));
            }
        }
    }
    entries.sort();
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    fs::write(out.join("modules.rs"), format!("&[{}]", entries.join(",\n")))
}
