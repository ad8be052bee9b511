//! Generates the bindings that the suite runs.

mod random_structs;

use std::{env, fs, path::Path};

use cl_gen::Kernels;

fn main() -> anyhow::Result<()> {
    let out = |name: &str| Path::new(&env::var_os("OUT_DIR").unwrap()).join(name);
    // These give notices on purpose, which would be cargo's warnings.
    println!("cargo::rerun-if-changed=kernels");
    Kernels::new("kernels/features.cl")
        .file("kernels/second.cl")
        .include("kernels/lib")
        .define("SCALE", 3)
        .write(out("features.rs"))?;

    Kernels::new("kernels/includes/main.cl")
        .include("kernels/includes/parts")
        .write(out("includes.rs"))?;
    Kernels::new("kernels/helpers.cl")
        .append("kernels/macros.cl")
        .undefine("cl_khr_fp16")
        .assume("__NV_CL_C_VERSION", 120)
        .require("COUNT", "uint", 1)
        .require("GAIN", "float", 1)
        .write(out("macros.rs"))?;

    println!("cargo::rerun-if-env-changed=CL_TEST_LAYOUT_SEED");
    let seed = env::var("CL_TEST_LAYOUT_SEED").map_or(Ok(0), |seed| seed.parse())?;
    let random = random_structs::Sources::new(seed, 50);
    fs::write(out("random.cl"), random.in_opencl())?;
    fs::write(out("random_figures.rs"), random.in_rust())?;
    Kernels::new(out("random.cl")).write(out("random.rs"))?;

    Kernels::new("kernels/pipes.cl").language("2.0").build_script("pipes.rs")?;
    Kernels::new("kernels/variants.cl")
        .define_for("f32", "REAL", "float")
        .define_for("f64", "REAL", "double")
        .build_script("variants.rs")
}
