//! The features that only some drivers have, and which drivers are known to have each.
//!
//! Each row is a test, so a known feature cannot go without one. Where a feature is absent, its
//! test has to end in an error that says so.

use std::io::{Write, stderr};

use cl_safe::{Error, SvmKind, UsmKind};
use cl_tests::Driver::{self, Intel, Nvidia, Oclgrind, Pocl3, Pocl7};

use crate::{devices, extensions, images, kernels, ordering, pointers, programs, types};

pub(crate) type Outcome = Result<(), Absent>;

/// Why a feature's test did not reach its end.
pub(crate) enum Absent {
    Refused(Error),
    /// For a feature that no call can refuse: what shows that it is not there.
    Seen(&'static str),
}

impl From<Error> for Absent {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

macro_rules! features {
    ($($feature:ident: $known:tt => $test:expr;)*) => {$(
        #[test]
        fn $feature() {
            judge(stringify!($feature), &$known, $test);
        }
    )*};
}

features! {
    built_in_kernels: [] => programs::a_built_in_kernel_adds();
    coarse_svm: [Pocl3, Pocl7, Intel, Nvidia] => pointers::svm_is_a_buffer(SvmKind::Coarse);
    command_buffers: [Pocl7] => extensions::recorded_commands_replay();
    command_buffers_with_images: [Pocl7] => extensions::recorded_image_commands_replay();
    context_destructors: [Pocl7, Intel, Nvidia] => devices::a_context_says_when_it_is_destroyed();
    device_enqueue: [Intel] => kernels::a_kernel_launches_another();
    device_usm: [Pocl7, Intel] => pointers::usm_is_a_buffer(UsmKind::Device);
    fine_svm: [Pocl3, Pocl7, Intel] => pointers::svm_is_a_buffer(SvmKind::Fine);
    half_arithmetic: [Intel] => types::halves_are_arguments();
    host_usm: [Pocl7, Intel] => pointers::usm_is_a_buffer(UsmKind::Host);
    images_2d_over_buffers: [Intel] => images::rows_of_a_buffer_are_an_image();
    linked_svm: [Pocl3, Pocl7, Intel, Nvidia] => pointers::a_kernel_follows_a_pointer_in_svm();
    native_kernels: [Pocl3, Pocl7, Intel, Oclgrind] => kernels::a_closure_runs_as_a_command();
    out_of_order_queues: [Pocl3, Pocl7, Intel, Oclgrind, Nvidia] => ordering::out_of_order();
    pci_address: [Nvidia] => devices::the_pci_address_is_the_drivers();
    pipes: [Intel] => kernels::packets_pass_through_a_pipe();
    queue_hints: [] => ordering::hints_reach_a_driver_that_takes_them();
    semaphores: [Nvidia] => extensions::a_semaphore_passes_between_queues();
    several_devices: [Pocl3, Pocl7, Intel] => devices::two_devices_share_a_context();
    shared_usm: [Pocl7, Intel] => pointers::usm_is_a_buffer(UsmKind::Shared);
    spirv: [Pocl7, Intel] => programs::spirv_takes_constants();
    sub_devices: [Pocl3, Pocl7, Intel] => devices::sub_devices_have_their_units_and_compute();
    sub_groups: [Pocl7, Intel] => kernels::sub_groups_cover_a_work_group();
    suggested_local_size: [Intel] => extensions::the_suggested_work_group_divides_the_range();
    svm_atomics: [Pocl3, Pocl7, Intel] => pointers::svm_is_a_buffer(SvmKind::FineWithAtomics);
    svm_beside_buffers: [Pocl3, Pocl7, Intel, Nvidia] => pointers::a_kernel_takes_both_in_turn();
    timers: [Pocl7, Intel] => devices::the_clocks_go_forward();
    usm_wrappers: [Pocl7, Intel] => pointers::usm_is_allocated_through_its_table();
    uuid: [Intel, Nvidia] => devices::the_identity_is_the_uuid();
}

fn judge(feature: &str, known: &[Driver], outcome: Result<(), impl Into<Absent>>) {
    let driver = Driver::under_test();
    let verdict = match outcome.map_err(Into::into) {
        Ok(()) => "exercised".to_owned(),
        Err(Absent::Seen(reason)) => format!("absent: {reason}"),
        Err(Absent::Refused(error)) if error.is_unsupported() => format!("absent: {error}"),
        Err(Absent::Refused(error)) => panic!("{feature} failed on {driver:?}: {error}"),
    };
    assert!(verdict == "exercised" || !known.contains(&driver), "{feature} is {verdict}");
    // The harness hides what the printing macros write.
    stderr().write_all(format!("feature {feature} on {driver:?}: {verdict}\n").as_bytes()).unwrap();
}
