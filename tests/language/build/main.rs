//! Writes seeded random kernels. `CL_TEST_KERNEL_SEEDS=100..300` makes other ones.

mod writer;

use std::fmt::Write;
use std::{env, fs, path::Path};

use writer::Writer;

fn main() {
    println!("cargo::rerun-if-env-changed=CL_TEST_KERNEL_SEEDS");
    println!("cargo::rerun-if-changed=build");
    let seeds = env::var("CL_TEST_KERNEL_SEEDS").unwrap_or("0..16".to_owned());
    let (first, end) = seeds.split_once("..").expect("the seeds are a range");
    let (mut source, mut items, mut groups) = (String::new(), String::new(), String::new());
    for seed in first.parse().unwrap()..end.parse::<u64>().unwrap() {
        source += &Writer::new(seed).item_kernel(&format!("item_{seed}"));
        _ = write!(items, "item_{seed} ");
        if seed % 2 == 0 {
            let (kernel, shape) = Writer::new(seed).group_kernel(&format!("group_{seed}"));
            source += &kernel;
            _ = write!(groups, "group_{seed} {shape:?} ");
        }
    }
    _ = write!(source, "item_tests!({items});\ngroup_tests!({groups});\n");
    fs::write(Path::new(&env::var("OUT_DIR").unwrap()).join("random.rs"), source).unwrap();
}
