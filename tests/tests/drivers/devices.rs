//! Platforms, sub-devices and contexts.

use cl_safe::{
    Context, Device, DeviceAffinityDomain, DeviceType, ErrorKind, Identity, Ownership, Platform,
    Queue, Result,
};
use cl_tests::device;

use crate::events::next;
use crate::features::{Absent, Outcome};
use crate::ordering::assert_in_program_order;
use crate::{SOURCE, assert_computes, assert_refused};

#[test]
fn a_platform_is_found_by_index_and_by_name() {
    let platform = device().platform().clone();
    assert_eq!(Platform::at(platform.index()).unwrap(), platform);
    assert_eq!(Platform::named(&platform.to_string().to_uppercase()[1..]).unwrap(), platform);
    assert!(Platform::at(99).unwrap_err().to_string().contains(&platform.to_string()));
    assert!(
        platform.snapshot().unwrap().devices.iter().any(|info| info.name == device().to_string())
    );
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

pub(crate) fn sub_devices_have_their_units_and_compute() -> Outcome {
    let device = device();
    if device.partition_max_sub_devices()? <= 1 {
        assert_refused(device.partition_equally(1), "does not have sub-devices");
        return Err(Absent::Seen("the device has no parts"));
    }
    let (singles, cores) = (device.partition_equally(1)?, device.max_compute_units()?);
    assert!(cores >= 2, "this test needs two cores");
    let units = |parts: &[Device]| {
        Vec::from_iter(parts.iter().map(|part| part.max_compute_units().unwrap()))
    };
    assert_eq!(units(&singles), vec![1; cores as usize]);
    assert_eq!(units(&device.partition_by_counts(&[cores - 1, 1])?), [cores - 1, 1]);
    assert_eq!(
        units(&[0, 1, u32::MAX].map(|most| device.all_cores_but_one(most).unwrap())),
        [1, 1, cores - 1]
    );
    if device.partition_affinity_domain()?.raw() == 0 {
        assert_refused(
            device.partition_by_affinity(DeviceAffinityDomain::NUMA),
            "BY_AFFINITY_DOMAIN",
        );
    }

    // SAFETY: the sub-device is live.
    let part =
        unsafe { Device::from_raw(device.platform(), singles[0].as_raw(), Ownership::Borrowed)? };
    drop(singles);
    assert_eq!(part.parent_device()?, Some(device));
    assert_computes(&Queue::new(&part)?);
    Ok(())
}

pub(crate) fn two_devices_share_a_context() -> Outcome {
    let devices = match device().platform().devices()? {
        all if all.len() > 1 => all[..2].to_vec(),
        _ if device().partition_max_sub_devices()? > 1 => device().partition_by_counts(&[1, 1])?,
        _ => return Err(Absent::Seen("one device, with no parts")),
    };
    let context = Context::new(&devices)?;
    let log = context.build("kernel void k() { undeclared_name; }").unwrap_err();
    assert!(matches!(log.kind(), ErrorKind::Build { logs, .. } if logs.len() == 2), "{log}");
    let binaries = context.build(SOURCE)?.binaries()?;
    // SAFETY: the binaries are complete, and this driver has just made them.
    let program = unsafe { context.build_binaries(&binaries, "")? };
    let queues = [context.queue(&devices[0])?, context.queue(&devices[1])?];
    Ok(assert_in_program_order(&program, &queues)?)
}

pub(crate) fn a_context_says_when_it_is_destroyed() -> Result<()> {
    let (context, (sender, messages)) = (Context::new(&[device()])?, std::sync::mpsc::channel());
    context.on_destroyed(move || _ = sender.send(()))?;
    assert!(messages.try_recv().is_err());
    drop(context);
    next(&messages);
    Ok(())
}

pub(crate) fn the_clocks_go_forward() -> Result<()> {
    let device = device();
    let (first, host, last) =
        (device.device_and_host_time()?, device.host_time()?, device.device_and_host_time()?);
    assert!(!first.0.is_zero() && first.0 <= last.0 && (first.1..=last.1).contains(&host));
    Ok(())
}

pub(crate) fn the_identity_is_the_uuid() -> Outcome {
    let device = device();
    let Some(Identity::Uuid(uuid)) = device.identity()? else {
        return Err(Absent::Seen("no UUID"));
    };
    assert_eq!(device.get_raw(cl_raw::CL_DEVICE_UUID_KHR)?, uuid.to_bytes());
    assert_eq!(Identity::Uuid(uuid).to_string().len(), 36);
    Ok(())
}

pub(crate) fn the_pci_address_is_the_drivers() -> Outcome {
    let device = device();
    let address = device.pci_address()?.ok_or(Absent::Seen("no PCI address"))?;
    assert!(address.bus < 256 && address.device < 32 && address.function < 8, "{address}");
    if device.has_extension("cl_nv_device_attribute_query") {
        assert_eq!(device.get_raw(0x4008)?, address.bus.to_ne_bytes());
    }
    Ok(())
}
