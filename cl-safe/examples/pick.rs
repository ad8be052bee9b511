//! Lists the devices, and picks one: the fastest with double precision whose name has the argument in it.

use cl_safe::{Device, Query};

#[derive(Query)]
#[query(Device)]
struct Limits {
    max_work_group_size: usize,
    local_mem_size: u64,
}

fn main() -> cl_safe::Result<()> {
    for device in Device::all()? {
        println!("{}", device.snapshot()?);
    }
    let name = std::env::args().nth(1).unwrap_or_default();
    // If nothing matches, the error lists what there is.
    let device = Device::select().name(&name).extension("cl_khr_fp64").best()?;
    let Limits { max_work_group_size, local_mem_size } = device.query()?;
    assert!(!device.double_fp_config()?.is_empty());
    println!(
        "picked {device}: work-groups of up to {max_work_group_size} items and {local_mem_size} bytes"
    );
    Ok(())
}
