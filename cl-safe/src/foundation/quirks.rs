//! Lists the known faults of each driver.
//!
//! A fault needs no entry if a query reveals it, or if its workaround harms no driver.

use cl_raw::{Capabilities, Version};

/// The faults of one platform's driver that this crate works around.
#[derive(Default)]
pub(crate) struct Quirks {
    /// The driver crashes or computes wrongly when two threads call it, even in separate contexts.
    pub(crate) takes_turns: bool,
    /// A flush blocks until the commands have run, and waiting for another queue needs no flush.
    pub(crate) flush_blocks: bool,
    /// On an out-of-order queue, markers and barriers wait for nothing.
    pub(crate) ignores_barriers: bool,
    /// Build logs ignore `#line`, and use this name for the source.
    pub(crate) source_name_in_logs: Option<&'static str>,
    /// A fault on the device makes every later wait of the context fail, so commands need no events
    /// to report a failure.
    pub(crate) waits_report_failures: bool,
    /// A failed command has the status `CL_COMPLETE`; only a wait for its event reports the
    /// failure.
    pub(crate) status_hides_failures: bool,
    /// Only the first layer of an `image1d_array_t` is copied to or from a buffer.
    pub(crate) copies_first_layer_only: bool,
    /// A fill that ends 2^31 patterns or more into its buffer hangs, or faults the device.
    pub(crate) fills_count_in_int: bool,
    /// A map of an `image1d_array_t` starts at the first layer, whichever was asked for.
    pub(crate) maps_from_first_layer: bool,
    /// `clFinish` waits only for the commands that have not been flushed yet.
    pub(crate) finish_misses_flushed_commands: bool,
    /// A thread that waits in the driver helps to run commands, and several such threads can
    /// deadlock.
    pub(crate) concurrent_waits_deadlock: bool,
    /// On an out-of-order queue, a marker or barrier with no wait list crashes the driver if it
    /// races another command.
    pub(crate) markers_race: bool,
    /// Up to one SVM allocation in four is refused for no reason while other threads allocate too.
    pub(crate) svm_allocations_race: bool,
    /// Once an argument of a kernel object has been an SVM pointer, a launch in which it is a memory
    /// object or null fails, and so do the commands that are queued next.
    pub(crate) pointer_arguments_stick: bool,
    /// While many threads are busy, a valid fill of an image can fail with `CL_INVALID_VALUE`.
    pub(crate) refuses_image_fills_at_random: bool,
    /// A thread that waits in the driver keeps a core busy.
    pub(crate) waits_spin: bool,
    /// Apple's GPUs count profiling times in ticks of the system's clock, not in nanoseconds.
    profiles_in_mach_ticks: bool,
    /// When a command has the last reference to a sub-buffer, the release races with the next
    /// command on the parent buffer, and the driver aborts.
    pub(crate) sub_buffer_release_races: bool,
    /// The driver makes sub-buffers of its own for the gaps between a buffer's sub-buffers. They do
    /// not keep the buffer alive, and a command may release them after the buffer has been freed.
    pub(crate) fills_gaps_with_sub_buffers: bool,
    /// Sub-devices are treated as their parent device, so a program has one binary for them all.
    pub(crate) merges_sub_devices: bool,
    /// The driver loads variants of a kernel for other ranges and for offsets, and aborts if two of
    /// them run at once, even in separate contexts.
    pub(crate) kernel_variants_clash: bool,
    /// The driver's threads use a sub-device after its queues have finished, so a sub-device must
    /// never be freed.
    pub(crate) uses_freed_sub_devices: bool,
    /// Commands for an `image1d_buffer_t` crash, or run on the wrong pixels.
    pub(crate) mishandles_buffer_images: bool,
    /// Launching a kernel that writes to an `image1d_buffer_t` crashes the driver.
    pub(crate) cannot_write_buffer_images: bool,
    /// A copy of a window or an image crashes on a sub-buffer, or ignores the sub-buffer's origin.
    pub(crate) mishandles_sub_buffers: bool,
    /// The driver links in the calling thread, and gives a program that failed only to the
    /// callback. It keeps argument info only if the link asks for that, and has room for few link
    /// options.
    pub(crate) links_like_pocl: bool,
    /// A word in the build options that is not an option crashes the driver.
    pub(crate) crashes_on_operands: bool,
    /// The driver uses a kernel's name as a file name, and aborts if the name is longer than this.
    pub(crate) longest_kernel_name: Option<usize>,
    /// The optimiser emits LLVM intrinsics that crash the driver's simulator.
    pub(crate) lacks_intrinsics: bool,
    /// A kernel misreads the unaligned members of a struct that it takes by value.
    pub(crate) misreads_packed_arguments: bool,
    /// A launch of 2^32 work items aborts the process.
    pub(crate) counts_items_in_32_bits: bool,
    /// A launch of 2^32 work-groups crashes the driver.
    pub(crate) counts_groups_in_32_bits: bool,
    /// The quotes around a folder in the build options are turned into spaces.
    pub(crate) drops_quotes: bool,
}

impl Quirks {
    /// Identifies the driver by the `name` and `version` that its platform reports.
    pub(crate) fn of(name: &str, version: &str, capabilities: &Capabilities) -> Self {
        match name {
            "Oclgrind" => Self {
                takes_turns: true,
                lacks_intrinsics: true,
                flush_blocks: true,
                ignores_barriers: true,
                crashes_on_operands: true,
                source_name_in_logs: Some("input.cl"),
                ..Self::default()
            },
            "NVIDIA CUDA" => Self {
                source_name_in_logs: Some("<kernel>"),
                waits_report_failures: true,
                waits_spin: true,
                svm_allocations_race: true,
                pointer_arguments_stick: true,
                refuses_image_fills_at_random: true,
                fills_count_in_int: true,
                copies_first_layer_only: true,
                ..Self::default()
            },
            "rusticl" => Self {
                finish_misses_flushed_commands: true,
                maps_from_first_layer: true,
                misreads_packed_arguments: true,
                counts_items_in_32_bits: true,
                mishandles_buffer_images: true,
                mishandles_sub_buffers: true,
                crashes_on_operands: true,
                ..Self::default()
            },
            // This is the CPU driver. The platforms of Intel's GPU driver have longer names.
            "Intel(R) OpenCL" => Self {
                concurrent_waits_deadlock: true,
                markers_race: true,
                status_hides_failures: true,
                ..Self::default()
            },
            "Apple" => Self { profiles_in_mach_ticks: true, ..Self::default() },
            // An environment variable can give PoCL's platform any name.
            _ if capabilities.has_extension("cl_pocl_content_size") => Self::of_pocl(version),
            _ => Self::default(),
        }
    }

    /// Converts a profiling time to nanoseconds. `device` returns the device's name.
    pub(crate) fn profiling_nanoseconds(&self, time: u64, device: impl FnOnce() -> String) -> u64 {
        // The clock of Apple silicon ticks at 24 MHz. On Intel Macs, a tick is a nanosecond.
        match self.profiles_in_mach_ticks && device().starts_with("Apple") {
            true => (u128::from(time) * 125 / 3).try_into().unwrap_or(u64::MAX),
            false => time,
        }
    }

    fn of_pocl(version: &str) -> Self {
        let release =
            version.to_lowercase().split_once("pocl").and_then(|(_, rest)| Version::find(rest));
        let is_before = |major| release.is_some_and(|release| release.major() < major);
        Self {
            sub_buffer_release_races: true,
            fills_gaps_with_sub_buffers: !is_before(7),
            merges_sub_devices: true,
            kernel_variants_clash: is_before(7),
            drops_quotes: is_before(4),
            counts_groups_in_32_bits: is_before(7),
            longest_kernel_name: is_before(7).then_some(200),
            uses_freed_sub_devices: is_before(7),
            mishandles_buffer_images: is_before(7),
            cannot_write_buffer_images: is_before(7),
            mishandles_sub_buffers: is_before(7),
            links_like_pocl: true,
            ..Self::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Quirks;

    #[test]
    fn pocls_own_release_decides_and_not_opencls() {
        for (version, expected) in [
            ("OpenCL 3.0 PoCL 3.1+debian  Linux, None+Asserts, LLVM 15.0.6", [true, true]),
            ("OpenCL 3.0 PoCL 5.0+debian  Linux", [true, false]),
            ("OpenCL 3.0 PoCL 7.1  Linux, Release", [false, false]),
            ("OpenCL 3.0", [false, false]),
        ] {
            let quirks = Quirks::of_pocl(version);
            assert_eq!([quirks.kernel_variants_clash, quirks.drops_quotes], expected, "{version}");
        }
    }
}
