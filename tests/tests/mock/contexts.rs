//! Properties, and where messages go.

use std::sync::{Mutex, mpsc};
use std::thread;

use cl_raw::*;
use cl_safe::{Context, DeviceType};
use cl_tests::mock::{self, Object};
use log::Level;

fn device() -> [cl_safe::Device; 1] {
    [Object::device("Mock", DeviceType::GPU).alone()]
}

struct Recorder(Mutex<Vec<(Level, String)>>);

static LOG: Recorder = Recorder(Mutex::new(Vec::new()));

impl log::Log for Recorder {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        self.0.lock().unwrap().push((record.level(), record.args().to_string()));
    }

    fn flush(&self) {}
}

fn level_of(action: impl FnOnce(), text: &str) -> Option<Level> {
    _ = log::set_logger(&LOG);
    log::set_max_level(log::LevelFilter::Debug);
    action();
    LOG.0.lock().unwrap().iter().find(|(_, line)| line.contains(text)).map(|(level, _)| *level)
}

#[test]
fn properties_reach_the_driver_after_the_platform() {
    let context = Context::builder().interop_user_sync(true).build(&device()).unwrap();
    let platform = context.platform().as_raw() as isize;
    let properties = mock::context_properties(context.as_raw());
    assert_eq!(properties, [CL_CONTEXT_PLATFORM, platform, CL_CONTEXT_INTEROP_USER_SYNC, 1]);
}

#[test]
fn each_property_has_its_own_name_and_none_can_replace_the_platform() {
    let builder = Context::builder()
        .initialize_memory_khr(values::ContextMemoryInitializeKhr::from_raw(2))
        .show_diagnostics_intel(values::DiagnosticVerboseLevelIntel::from_raw(4));
    // SAFETY: the mock only keeps its properties.
    let builder = unsafe { builder.raw_property(0x7000, 5).raw_property(CL_CONTEXT_PLATFORM, 1) };
    let context = builder.build(&device()).unwrap();
    let expected = [
        [CL_CONTEXT_PLATFORM, context.platform().as_raw() as isize],
        [CL_CONTEXT_MEMORY_INITIALIZE_KHR, 2],
        [CL_CONTEXT_SHOW_DIAGNOSTICS_INTEL, 4],
        [0x7000, 5],
    ];
    assert_eq!(mock::context_properties(context.as_raw()), expected.concat());
}

#[test]
fn devices_of_two_platforms_or_none_are_refused_before_the_driver_sees_them() {
    let error = Context::new(&[device(), device()].concat()).unwrap_err();
    assert!(error.to_string().contains("different platforms"), "{error}");
    assert!(Context::new(&[]).unwrap_err().to_string().contains("at least one device"));
}

#[test]
fn messages_go_to_the_closure_while_the_context_lives_and_then_to_the_log() {
    let (inbox, heard) = mpsc::channel();
    let builder = Context::builder().notify(move |message| inbox.send(message.to_owned()).unwrap());
    let context = builder.build(&device()).unwrap();
    let raw = context.as_raw();
    let send = |message| mock::send_message(raw, message);

    send(c"on time\n");
    drop(context);
    assert_eq!(level_of(|| send(c"too late"), "too late"), Some(Level::Error));
    assert_eq!(Vec::from_iter(heard), ["on time"]);
}

#[test]
fn the_closure_runs_outside_the_drivers_call_and_again_after_a_panic() {
    let (inbox, threads) = mpsc::channel();
    let builder = Context::builder().notify(move |_| {
        inbox.send(thread::current().id()).unwrap();
        panic!("expected by the test");
    });
    let context = builder.build(&device()).unwrap();
    for _ in 0..2 {
        mock::send_message(context.as_raw(), c"trouble");
    }
    assert!(threads.iter().take(2).all(|id| id != thread::current().id()));
}

#[test]
fn a_platform_that_is_passed_over_is_a_warning() {
    let platforms =
        mock::platforms([Object::platform("Lost").refusing(None, Status::OUT_OF_RESOURCES).leak()])
            .unwrap();
    let select = || drop(cl_safe::Device::select().platforms(platforms).all());
    assert_eq!(level_of(select, "Lost is passed over"), Some(Level::Warn));
}
