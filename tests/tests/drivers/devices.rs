//! Platforms, sub-devices and contexts.

use cl_safe::{Context, DeviceAffinityDomain, DeviceType, ErrorKind, Platform, Queue};
use cl_tests::device;

use crate::assert_computes;

#[test]
fn a_platform_is_found_by_index_and_by_name() {
    let platform = device().platform().clone();
    assert_eq!(Platform::at(platform.index()).unwrap(), platform);
    assert_eq!(Platform::named(&platform.to_string().to_uppercase()[1..]).unwrap(), platform);
    assert!(Platform::at(99).unwrap_err().to_string().contains(&platform.to_string()));
    assert!(platform.snapshot().unwrap().devices.iter().any(|it| it.name == device().to_string()));
}

#[test]
fn a_context_is_made_from_a_type() {
    let device = device();
    let context = Context::from_type(device.platform(), device.device_type().unwrap()).unwrap();
    assert!(context.query_devices().unwrap().contains(&device));
    assert_computes(&context.queue(&device).unwrap());
    let error = Context::from_type(device.platform(), DeviceType::CUSTOM).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::NoMatch { .. }), "{error}");
}

#[test]
fn pocl_splits_into_sub_devices_that_compute_and_other_drivers_say_that_they_cannot() {
    let device = device();
    let cores = device.max_compute_units().unwrap();
    if device.platform().to_string() != "Portable Computing Language" {
        assert!(
            device
                .partition_equally(1)
                .unwrap_err()
                .to_string()
                .ends_with("cannot be split into sub-devices")
        );
        return;
    }
    assert!(cores >= 2, "this test needs two cores");
    let units = |parts: &[cl_safe::Device]| {
        Vec::from_iter(parts.iter().map(|it| it.max_compute_units().unwrap()))
    };
    assert_eq!(units(&device.partition_equally(1).unwrap()), vec![1; cores as usize]);
    assert_eq!(units(&device.partition_by_counts(&[cores - 1, 1]).unwrap()), [cores - 1, 1]);
    assert_eq!(
        units(&[0, 1, u32::MAX].map(|most| device.all_cores_but_one(most).unwrap())),
        [1, 1, cores - 1]
    );
    let error = device.partition_by_affinity(DeviceAffinityDomain::NUMA).unwrap_err();
    assert!(error.to_string().contains("only with [CL_DEVICE_PARTITION_EQUALLY"), "{error}");

    let part = device.all_cores_but_one(1).unwrap();
    assert_eq!(part.parent_device().unwrap(), Some(device));
    assert_computes(&Queue::new(&part).unwrap());
}

#[test]
fn oclgrinds_messages_reach_the_closure() {
    let (sender, messages) = std::sync::mpsc::channel();
    let context = Context::builder()
        .notify(move |it| _ = sender.send(it.to_owned()))
        .build(&[device()])
        .unwrap();
    context.build("kernel void k() {}").unwrap().kernel::<()>("absent").unwrap_err();
    // The other drivers have nothing to say of this.
    let expected = usize::from(context.platform().to_string() == "Oclgrind");
    assert_eq!(messages.try_iter().filter(|message| message.contains("absent")).count(), expected);
}

#[test]
fn impossible_partitions_are_refused_before_the_driver_sees_them() {
    let device = device();
    for parts in [
        device.partition_equally(0),
        device.partition_by_counts(&[]),
        device.partition_by_counts(&[1, 0]),
        device.partition_by_counts(&[u32::MAX, 2]),
    ] {
        assert!(matches!(parts.unwrap_err().kind(), ErrorKind::InvalidInput { .. }));
    }
}
