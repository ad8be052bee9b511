//! Generates the bindings that the suite runs.

use cl_gen::Kernels;

fn main() -> anyhow::Result<()> {
    let out = |name: &str| std::path::Path::new(&std::env::var_os("OUT_DIR").unwrap()).join(name);
    // These give notices on purpose, which would be cargo's warnings.
    println!("cargo::rerun-if-changed=kernels");
    Kernels::new("kernels/features.cl")
        .file("kernels/second.cl")
        .include("kernels/lib")
        .define("SCALE", 3)
        .write(out("features.rs"))?;
    Kernels::new("kernels/pipes.cl").language("2.0").build_script("pipes.rs")?;
    Kernels::new("kernels/variants.cl")
        .define_for("f32", "REAL", "float")
        .define_for("f64", "REAL", "double")
        .build_script("variants.rs")
}
