//! The accessors of each object.

use cl_raw::info::{Family, families};
use cl_safe::info::Value;
use cl_safe::values::{BuildStatus, CommandType, KernelArgAddressQualifier, MemObjectType};
use cl_safe::{QueueOptions, Result, info};

use crate::{SOURCE, lone_queue, queue, saxpy};

#[test]
fn accessors_keys_and_bytes_agree() {
    let device = cl_tests::device();
    assert_eq!(device.get(info::device::Name).unwrap(), device.name().unwrap());
    assert_eq!(device.get_raw(0x1002).unwrap(), device.max_compute_units().unwrap().to_ne_bytes());
    assert_eq!(
        device.max_work_item_sizes().unwrap().len(),
        device.max_work_item_dimensions().unwrap() as usize
    );
    assert!(device.get_raw(0xdead).unwrap_err().to_string().contains("key 0xdead"));
}

#[test]
fn each_object_describes_itself_and_leads_to_its_owners() {
    let queue = queue();
    let (context, device) = (queue.context(), queue.device());
    let mut kernel = saxpy();
    let (x, mut y) = (queue.zeros(8).unwrap(), queue.zeros(8).unwrap());
    // SAFETY: the buffers hold 8.
    let event = unsafe { kernel.start(&queue, 8, (1.0, &x, &mut y)).unwrap() };
    let program = kernel.program().unwrap();

    assert_eq!(&device.query_platform().unwrap(), device.platform());
    assert_eq!(device.parent_device().unwrap(), None);
    assert_eq!(&queue.query_device().unwrap(), device);
    assert_eq!(program.devices().unwrap(), context.devices());
    for owner in [
        queue.query_context(),
        x.query_context(),
        program.query_context(),
        kernel.query_context(),
        event.query_context(),
    ] {
        assert_eq!(&owner.unwrap(), context);
    }
    assert_eq!((x.size().unwrap(), x.memory_type().unwrap()), (32, MemObjectType::BUFFER));
    assert_eq!(x.associated_memobject().unwrap(), None);
    assert_eq!(program.source().unwrap().trim_end(), SOURCE.trim_end());
    assert_eq!(program.build_info(device).unwrap().status().unwrap(), BuildStatus::SUCCESS);
    assert_eq!(kernel.function_name().unwrap(), "saxpy");
    assert_eq!(
        kernel.argument_info(1).unwrap().address_qualifier().unwrap(),
        KernelArgAddressQualifier::GLOBAL
    );
    assert!(kernel.argument_info(3).is_err());
    assert_eq!(kernel.work_group_info(device).unwrap().compile_work_group_size().unwrap(), [0; 3]);
    assert_eq!(event.command_type().unwrap(), CommandType::NDRANGE_KERNEL);
    assert_eq!(event.command_queue().unwrap(), Some(queue.clone()));
}

#[test]
fn binaries_have_the_announced_sizes_as_a_list_and_as_bytes() {
    // Oclgrind's binary changes when another test uses its context.
    let program = lone_queue().context().build("kernel void k() {}").unwrap();
    let binaries = program.binaries().unwrap();
    assert!(!binaries[0].is_empty());
    assert_eq!(Vec::from_iter(binaries.iter().map(Vec::len)), program.binary_sizes().unwrap());
    assert_eq!(program.get_raw(cl_raw::CL_PROGRAM_BINARIES).unwrap(), binaries.concat());
}

#[test]
fn every_key_that_the_driver_covers_is_read_or_said_to_be_unsupported() {
    let device = cl_tests::device();
    let queue = queue().context().queue_with(&device, QueueOptions::new().profiling()).unwrap();
    let mut kernel = saxpy();
    let (x, mut y) = (queue.zeros(8).unwrap(), queue.zeros(8).unwrap());
    // SAFETY: the buffers hold 8.
    let event = unsafe { kernel.start(&queue, 8, (1.0, &x, &mut y)).unwrap() };
    event.wait().unwrap();
    let program = kernel.program().unwrap();

    let read_all = |family: &Family, get: &dyn Fn(u32) -> Result<Value>| {
        let answers: Vec<_> =
            family.covered_by(device.capabilities()).map(|key| get(key.value())).collect();
        let errors = answers.iter().filter_map(|answer| answer.as_ref().err());
        // Only a queue on the device has a size.
        let mut faults = errors.filter(|error| {
            !error.is_unsupported() && !error.to_string().contains("CL_QUEUE_SIZE")
        });
        assert!(faults.clone().next().is_none(), "{}", faults.next().unwrap());
        answers.iter().flatten().count()
    };
    assert!(read_all(&families::PLATFORM, &|key| device.platform().get_value(key)) >= 5);
    assert!(read_all(&families::DEVICE, &|key| device.get_value(key)) >= 70);
    assert!(read_all(&families::CONTEXT, &|key| queue.context().get_value(key)) >= 4);
    assert!(read_all(&families::QUEUE, &|key| queue.get_value(key)) >= 4);
    assert!(read_all(&families::MEMORY, &|key| x.get_value(key)) >= 9);
    assert!(read_all(&families::PROGRAM, &|key| program.get_value(key)) >= 9);
    assert!(read_all(&families::BUILD, &|key| program.build_info(&device)?.get_value(key)) >= 4);
    assert!(read_all(&families::KERNEL, &|key| kernel.get_value(key)) >= 5);
    assert!(read_all(&families::ARGUMENT, &|key| kernel.argument_info(0)?.get_value(key)) >= 5);
    assert!(
        read_all(&families::WORK_GROUP, &|key| kernel.work_group_info(&device)?.get_value(key))
            >= 5
    );
    read_all(&families::SUB_GROUP, &|key| kernel.sub_group_info(&device, &[1])?.get_value(key));
    assert!(read_all(&families::EVENT, &|key| event.get_value(key)) >= 5);
    assert_eq!(
        read_all(&families::PROFILING, &|key| event.profiling().get_value(key)) >= 4,
        crate::has_timer()
    );
}
