//! Strings, sizes and enums that drivers get wrong.

use cl_raw::info::ReadError;
use cl_raw::*;
use cl_safe::{Device, DeviceType, ErrorKind, Query, Result, Uuid};
use cl_tests::mock::{Answer, Object, Quirk};

fn answering(key: u32, answer: impl Into<Answer>) -> Device {
    Object::device("Mock", DeviceType::GPU).with(key, answer).alone()
}

fn cause<T: std::fmt::Debug>(result: Result<T>) -> ReadError {
    match result.unwrap_err().kind() {
        ErrorKind::Query { cause, .. } => *cause,
        other => panic!("{other}"),
    }
}

#[test]
fn text_is_trimmed_and_decoded_lossily() {
    for (bytes, text) in [
        (&b""[..], ""),
        (b"\0", ""),
        (b"no end", "no end"),
        (b"many\0\0\0", "many"),
        (b"   padded  \0", "padded"),
        (b"left\0over", "left"),
        (b"caf\xe9\0", "caf\u{fffd}"),
    ] {
        assert_eq!(answering(CL_DEVICE_NAME, bytes.to_vec()).name().unwrap(), text);
    }
}

#[test]
fn a_huge_extension_list_with_doubled_spaces_is_matched_by_whole_names() {
    let list: String = (0..7000).map(|number| format!("cl_mock_ext_{number}  ")).collect();
    let device = answering(CL_DEVICE_EXTENSIONS, list.as_str());
    assert!(list.len() > 100_000 && device.has_extension("cl_mock_ext_6999"));
    assert!(!device.has_extension("cl_mock_ext") && !device.has_extension(""));
}

#[test]
fn a_device_without_a_version_number_still_answers() {
    let device = answering(CL_DEVICE_VERSION, "unreleased");
    assert_eq!(
        (device.opencl_version(), device.name().unwrap()),
        (Version::new(1, 0, 0), "Mock".into())
    );
}

#[test]
fn an_integer_of_another_width_keeps_its_value_or_is_refused() {
    assert_eq!(
        answering(CL_DEVICE_GLOBAL_MEM_SIZE, u32::MAX).global_mem_size().unwrap(),
        0xffff_ffff
    );
    assert_eq!(answering(CL_DEVICE_VENDOR_ID, 7u64).vendor_id().unwrap(), 7);
    for wrong in [Answer::from(1u64 << 32), vec![1, 2, 3].into(), Vec::new().into()] {
        assert!(matches!(
            cause(answering(CL_DEVICE_VENDOR_ID, wrong).vendor_id()),
            ReadError::WrongSize { .. }
        ));
    }
    assert!(answering(CL_DEVICE_UUID, 1u64).uuid().is_err());
}

#[test]
fn a_handle_that_is_cut_short_is_null_or_refused() {
    assert_eq!(answering(CL_DEVICE_PARENT_DEVICE, 0u32).parent_device().unwrap(), None);
    assert!(answering(CL_DEVICE_PARENT_DEVICE, 0x1000u32).parent_device().is_err());
}

#[test]
fn parents_without_end_are_an_error() {
    let ancestry = (0..100).fold(0, |parent: usize, _| {
        let device =
            Object::device("Part", DeviceType::CPU).with(CL_DEVICE_PARENT_DEVICE, parent as u64);
        std::ptr::from_ref(device.leak()).expose_provenance()
    });
    let error = answering(CL_DEVICE_PARENT_DEVICE, ancestry as u64).parent_device().unwrap_err();
    assert!(error.to_string().ends_with("parents without end"), "{error}");
}

#[test]
fn a_size_that_is_zero_or_unwritten_does_not_hide_the_value() {
    for quirk in [Quirk::Reports(0), Quirk::SizeUnwritten] {
        for value in [0, 0xff, 1 << 40, u64::MAX] {
            let device = answering(CL_DEVICE_GLOBAL_MEM_SIZE, Answer::quirky(value, quirk));
            assert_eq!(device.global_mem_size().unwrap(), value);
            assert_eq!(device.get_raw(CL_DEVICE_GLOBAL_MEM_SIZE).unwrap(), value.to_ne_bytes());
        }
    }
    let device = answering(CL_DEVICE_NAME, Answer::quirky("unannounced", Quirk::SizeUnwritten));
    assert_eq!(device.name().unwrap(), "unannounced");
}

#[test]
fn an_answer_that_grows_is_asked_again_but_not_for_ever() {
    assert_eq!(
        answering(CL_DEVICE_NAME, Answer::quirky("0123456789", Quirk::Grows(4))).name().unwrap(),
        "0123456789"
    );
    let endless = Answer::quirky("x".repeat(1000).as_str(), Quirk::Grows(1));
    assert!(matches!(cause(answering(CL_DEVICE_NAME, endless).name()), ReadError::Unsteady));
}

#[test]
fn an_absurd_or_ragged_size_fails_that_key_alone() {
    let device = answering(CL_DEVICE_PROFILE, Answer::quirky("FULL", Quirk::Reports(1 << 40)));
    assert!(matches!(cause(device.profile()), ReadError::TooLarge { .. }));
    assert_eq!(device.name().unwrap(), "Mock");
    let device = answering(CL_DEVICE_MAX_WORK_ITEM_SIZES, vec![1; size_of::<usize>() + 1]);
    assert!(matches!(cause(device.max_work_item_sizes()), ReadError::Ragged { .. }));
}

#[test]
fn no_answer_makes_any_key_panic_or_change_its_bytes() {
    let mut random = fastrand::Rng::with_seed(7);
    let keys = info::families::DEVICE.keys();
    for _ in 0..400 {
        let key = &keys[random.usize(..keys.len())];
        if *key.ty() == info::Type::TextPointers {
            continue;
        }
        let bytes: Vec<u8> = (0..*random.choice(&[0, 1, 4, 8, 16, 24, 68, 99]).unwrap())
            .map(|_| random.u8(..))
            .collect();
        let quirks = [
            Quirk::Reports(random.usize(..200)),
            Quirk::SizeUnwritten,
            Quirk::Grows(random.usize(1..9)),
        ];
        let device =
            answering(key.value(), Answer::quirky(bytes.clone(), random.choice(quirks).unwrap()));
        _ = device.get_value(key.value()).map(|value| value.to_string());
        if key.ty().size().is_none_or(|size| size == bytes.len()) {
            assert_eq!(answering(key.value(), bytes.clone()).get_raw(key.value()).unwrap(), bytes);
        }
    }
}

#[test]
fn lists_of_string_pointers_and_structs_are_decoded() {
    let pointers = [c"SPV_one".as_ptr(), std::ptr::null(), c"SPV_two".as_ptr()];
    let bytes: Vec<u8> =
        pointers.iter().flat_map(|at| at.expose_provenance().to_ne_bytes()).collect();
    assert_eq!(
        answering(CL_DEVICE_SPIRV_EXTENSIONS, bytes).spirv_extensions().unwrap(),
        ["SPV_one", "SPV_two"]
    );

    let bytes: Vec<u8> = [1u32, 200, 3, 4].into_iter().flat_map(u32::to_ne_bytes).collect();
    let place = answering(CL_DEVICE_PCI_BUS_INFO_KHR, bytes).pci_bus_info_khr().unwrap();
    assert_eq!(
        [place.pci_domain, place.pci_bus, place.pci_device, place.pci_function],
        [1, 200, 3, 4]
    );
}

#[test]
fn a_missing_key_is_named_with_what_it_needs() {
    let error = answering(0, 0u32).uuid_khr().unwrap_err();
    assert_eq!(
        error.to_string(),
        "clGetDeviceInfo failed for CL_DEVICE_UUID_KHR: CL_INVALID_VALUE; the key needs cl_khr_device_uuid"
    );
}

#[test]
fn an_optional_field_hides_a_missing_key_but_not_a_failure() {
    #[derive(Debug, PartialEq, Query)]
    #[query(Device)]
    struct Summary {
        name: String,
        uuid_khr: Option<Uuid>,
    }
    let summary = |uuid_khr| Summary { name: "Mock".into(), uuid_khr };
    assert_eq!(answering(0, 0u32).query::<Summary>().unwrap(), summary(None));
    assert_eq!(
        answering(CL_DEVICE_UUID, vec![9; 16]).query::<Summary>().unwrap(),
        summary(Some(Uuid::from_bytes([9; 16])))
    );
    let failing =
        answering(CL_DEVICE_UUID, Answer::quirky(0u32, Quirk::Fails(Status::OUT_OF_RESOURCES)));
    assert_eq!(failing.query::<Summary>().unwrap_err().status(), Some(Status::OUT_OF_RESOURCES));
}

#[test]
fn another_crate_can_add_a_vendors_keys() {
    #[derive(cl_safe::Info)]
    #[info(object = Device, trait = VendorKeys)]
    struct Keys {
        #[info(key = 0x7001)]
        fan_speeds: Vec<u32>,
    }
    let device = answering(0x7001, 1200u32);
    assert_eq!(device.fan_speeds().unwrap(), [1200]);
    assert_eq!(device.get(FanSpeeds).unwrap(), [1200]);
}
