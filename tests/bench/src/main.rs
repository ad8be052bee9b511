//! Times cl-safe beside direct C calls, opencl3 and ocl. `scripts/bench` runs it.

mod binding;
mod calls;
mod contest;
mod devices;
mod everyday;
mod idle_driver;
mod reuse;
mod scaling;
mod threads;
mod transfers;
mod waits;

use std::process::ExitCode;

use cl_safe::Device;
use clap::Parser;

use binding::Field;

/// Times cl-safe beside direct C calls, opencl3 and ocl, on the device that CL_DEVICE names.
#[derive(Parser)]
struct Arguments {
    /// Exit with 1 if a target is missed by more than the noise
    #[arg(long)]
    check: bool,
    /// The groups to run [default: all]
    #[arg(value_parser = GROUPS.map(|(name, _)| name))]
    groups: Vec<String>,
}

/// Runs its contests, and gives whether each met its targets.
type Group = fn(&mut Field) -> Vec<bool>;

const GROUPS: [(&str, Group); 12] = [
    ("queries", calls::queries),
    ("commands", calls::commands),
    ("idle", idle_driver::launch),
    ("threads", threads::launches),
    ("everyday", everyday::all),
    ("scaling", scaling::chains),
    ("waits", waits::all),
    ("transfers", transfers::all),
    ("pool", reuse::pool),
    ("cache", reuse::cache),
    ("await", calls::awaiting),
    ("split", devices::split),
];

fn main() -> cl_safe::Result<ExitCode> {
    let Arguments { check, groups } = Arguments::parse();
    let device = Device::best()?;
    println!("{}", device.snapshot()?);
    let mut field = Field::new(&device);
    let chosen = GROUPS
        .iter()
        .filter(|(name, _)| groups.is_empty() || groups.iter().any(|group| group == name));
    let missed = chosen.flat_map(|(_, group)| group(&mut field)).filter(|met| !met).count();
    println!("\nContests with a target missed by more than the noise: {missed}");
    Ok(ExitCode::from(u8::from(check && missed > 0)))
}
