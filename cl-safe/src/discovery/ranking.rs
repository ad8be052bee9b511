//! Estimates which of two devices is faster, from what their drivers say of them.

use cl_raw::values::DeviceType;

use super::device::Device;
use super::platform::has_part;

const AMD: u32 = 0x1002;
const INTEL: u32 = 0x8086;

/// The figures that are assumed for a device whose driver, like clvk, reports no real ones.
const USUAL_UNITS: u32 = 16;
const USUAL_MEGAHERTZ: u32 = 1000;

/// Returns a value that is greater for the device that is likely to be faster.
pub(super) fn rank(device: &Device) -> (bool, bool, u128) {
    // A simulator claims to be of every type.
    let is_gpu = device
        .device_type()
        .is_ok_and(|kind| kind.contains(DeviceType::GPU) && !kind.contains(DeviceType::CPU));
    let units = device.max_compute_units().unwrap_or(0);
    let (units, megahertz) = match device.max_clock_frequency().unwrap_or(0) {
        0 if is_gpu && units <= 1 => (USUAL_UNITS, USUAL_MEGAHERTZ),
        0 => (units, USUAL_MEGAHERTZ),
        megahertz => (units, megahertz),
    };
    // Most kernels are limited by memory, and a card's own memory is several times as fast as the
    // host's.
    let has_own_memory = !device.shares_host_memory().unwrap_or(true);
    let (lanes, memory) = match is_gpu {
        true => (gpu_lanes(device, has_own_memory), if has_own_memory { 2 } else { 1 }),
        false => (device.native_vector_width_float().unwrap_or(1).max(1), 1),
    };
    // Mesa's software renderer ends a work item's loops after 65,535 iterations, and says nothing.
    let runs_whole_loops = !device.name().is_ok_and(|name| name.starts_with("llvmpipe"));
    (
        runs_whole_loops,
        is_gpu,
        u128::from(units) * u128::from(megahertz) * u128::from(lanes) * memory,
    )
}

/// Returns the number of `float` lanes in one compute unit. Each vendor defines a unit differently.
fn gpu_lanes(device: &Device, has_own_memory: bool) -> u32 {
    let is_by = |id: u32, names: &[&str]| {
        device.vendor_id().is_ok_and(|vendor_id| vendor_id == id)
            || names.iter().any(|name| has_part(device.vendor(), name))
    };
    if is_by(INTEL, &["Intel"]) {
        // Intel counts each execution unit.
        8
    } else if is_by(AMD, &["AMD", "Advanced Micro Devices"]) {
        // From RDNA on, AMD's driver counts pairs of units.
        let is_rdna = device.name().is_ok_and(|name| name.starts_with("gfx1"));
        if is_rdna { 128 } else { 64 }
    } else if has_own_memory
        || has_part(device.vendor(), "Apple")
        || has_part(device.vendor(), "NVIDIA")
    {
        128
    } else {
        16
    }
}
