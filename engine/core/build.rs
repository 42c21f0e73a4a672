//! Tells the lane types whether this build is optimised.
//!
//! Without optimisation every inlined temporary gets a stack slot of its own, and a large kernel would overflow a
//! worker's stack. So lane operations are forced inline only when the optimiser runs.

fn main() {
    println!("cargo::rustc-check-cfg=cfg(optimised)");
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("OPT_LEVEL").is_ok_and(|level| level != "0") {
        println!("cargo::rustc-cfg=optimised");
    }
}
