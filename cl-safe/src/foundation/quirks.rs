//! Knows which drivers have which faults.
//!
//! A fault that shows in an answer, or whose remedy harms no driver, needs no entry here.

use cl_raw::{Capabilities, Version};

/// The faults of one platform's driver that this crate makes up for.
#[derive(Default)]
pub(crate) struct Quirks {
    /// It crashes or computes wrongly when two threads call it, even in separate contexts.
    pub(crate) takes_turns: bool,
    /// A flush blocks until the commands have run, and a wait for another queue needs none.
    pub(crate) flush_blocks: bool,
    /// Out of order, its markers and barriers wait for nothing.
    pub(crate) ignores_barriers: bool,
    /// Its logs ignore `#line`, and have this name for the source.
    pub(crate) source_name_in_logs: Option<&'static str>,
    /// A fault on the device makes every later wait of the context fail, so commands need no events
    /// to tell of one.
    pub(crate) waits_report_failures: bool,
    /// It calls a failed command complete, and tells of the failure only in a wait for its event.
    pub(crate) status_hides_failures: bool,
    /// It copies only the first layer of an `image1d_array_t` to or from a buffer.
    pub(crate) copies_first_layer_only: bool,
    /// It hangs, or faults the device, on a fill that ends 2^31 patterns or more into its buffer.
    pub(crate) fills_count_in_int: bool,
    /// It maps an `image1d_array_t` from the first layer, whichever was asked for.
    pub(crate) maps_from_first_layer: bool,
    /// Its `clFinish` waits only for the commands that have not been flushed yet.
    pub(crate) finish_misses_flushed_commands: bool,
    /// A thread that waits in it helps to run commands, and several such threads can deadlock.
    pub(crate) concurrent_waits_deadlock: bool,
    /// Out of order, it crashes if a marker or barrier with no wait list races another command.
    pub(crate) markers_race: bool,
    /// It refuses up to one SVM allocation in four, for no reason, while other threads allocate too.
    pub(crate) svm_allocations_race: bool,
    /// While many threads are busy, it has refused a valid fill of an image with `CL_INVALID_VALUE`.
    pub(crate) refuses_image_fills_at_random: bool,
    /// A thread that waits in it keeps a core busy.
    pub(crate) waits_spin: bool,
    /// Its own GPUs count profiling times in ticks of the system's clock, not in nanoseconds.
    profiles_in_mach_ticks: bool,
    /// When a command has the last reference to a sub-buffer, its release races with the next
    /// command on the whole, and aborts.
    pub(crate) sub_buffer_release_races: bool,
    /// It makes sub-buffers of its own for the gaps between a buffer's sub-buffers. They do not
    /// keep the buffer alive, and a command may release them after the buffer has been freed.
    pub(crate) fills_gaps_with_sub_buffers: bool,
    /// It takes the parts of a device for that device, so a program has one binary for them all.
    pub(crate) merges_sub_devices: bool,
    /// It loads variants of a kernel for other ranges and for offsets, and aborts if two of them
    /// run at once, even in separate contexts.
    pub(crate) kernel_variants_clash: bool,
    /// Its threads use a sub-device after its queues have finished, so it must never be freed.
    pub(crate) uses_freed_sub_devices: bool,
    /// It crashes on commands for an `image1d_buffer_t`, or runs them on the wrong pixels.
    pub(crate) mishandles_buffer_images: bool,
    /// It crashes on the launch of a kernel that writes to an `image1d_buffer_t`.
    pub(crate) cannot_write_buffer_images: bool,
    /// It crashes on a sub-buffer, or ignores its origin, in a copy of a window or an image.
    pub(crate) mishandles_sub_buffers: bool,
    /// It links in the calling thread, and gives a program that failed only to the callback. It
    /// keeps argument info only if the link asks for it, and has room for few link options.
    pub(crate) links_like_pocl: bool,
    /// It crashes on a word in the build options that is not an option.
    pub(crate) crashes_on_operands: bool,
    /// It makes a file name of a kernel's name, and aborts if that is longer than this.
    pub(crate) longest_kernel_name: Option<usize>,
    /// Its optimiser makes LLVM intrinsics that its simulator then crashes on.
    pub(crate) lacks_intrinsics: bool,
    /// A kernel misreads the unaligned members of a struct that it takes by value.
    pub(crate) misreads_packed_arguments: bool,
    /// It aborts on a launch of 2^32 work items.
    pub(crate) counts_items_in_32_bits: bool,
    /// It crashes on a launch of 2^32 work-groups.
    pub(crate) counts_groups_in_32_bits: bool,
    /// It turns the quotes around a folder in the build options into spaces.
    pub(crate) drops_quotes: bool,
}

impl Quirks {
    /// `name` and `version` are the platform's own texts.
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
            // Its GPU driver's platforms have longer names.
            "Intel(R) OpenCL" => Self {
                concurrent_waits_deadlock: true,
                markers_race: true,
                status_hides_failures: true,
                ..Self::default()
            },
            "Apple" => Self { profiles_in_mach_ticks: true, ..Self::default() },
            // A variable can give PoCL any name.
            _ if capabilities.has_extension("cl_pocl_content_size") => Self::of_pocl(version),
            _ => Self::default(),
        }
    }

    /// A profiling time as the device of this name has given it, in nanoseconds.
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
