//! What tells one device from another.

use cl_raw::*;
use cl_safe::{DeviceType, Identity};
use cl_tests::mock::{self, Answer, Object};

fn card(extension: &str) -> Object {
    Object::device("Card", DeviceType::GPU).with_extension(extension, Version::new(1, 0, 0))
}

fn on_bus(bus: u32) -> Object {
    card("cl_khr_pci_bus_info").with(CL_DEVICE_PCI_BUS_INFO_KHR, Answer::list(&[0, bus, 2, 1]))
}

fn identity(device: Object) -> Option<String> {
    device.alone().identity().unwrap().map(|identity| identity.to_string())
}

#[test]
fn a_device_with_no_uuid_and_no_address_has_no_identity() {
    assert_eq!(identity(card("cl_khr_fp64")), None);
    assert_eq!(identity(card("cl_khr_device_uuid")), None);
    assert_eq!(identity(card("cl_khr_device_uuid").with(CL_DEVICE_UUID_KHR, vec![0; 16])), None);
}

#[test]
fn a_uuid_comes_before_an_address() {
    let both =
        on_bus(1).with(CL_DEVICE_VERSION, "OpenCL 3.1").with(CL_DEVICE_UUID_KHR, vec![7; 16]);
    let found = both.alone().identity().unwrap();
    assert!(matches!(found, Some(Identity::Uuid(uuid)) if uuid.to_bytes() == [7; 16]), "{found:?}");
}

#[test]
fn a_bus_above_127_is_the_same_through_each_vendors_keys() {
    let topology = [&1u32.to_ne_bytes()[..], &[0; 17], &[0xC1, 2, 1]].concat();
    for device in [
        on_bus(0xC1),
        card("cl_nv_device_attribute_query").with(0x4008, 0xC1u32).with(0x4009, 0x11u32),
        card("cl_amd_device_attribute_query").with(CL_DEVICE_TOPOLOGY_AMD, topology),
    ] {
        assert_eq!(identity(device).unwrap(), "0000:c1:02.1");
    }
}

#[test]
fn two_identical_cards_keep_their_identities_in_either_order() {
    let list = |[first, second]: [u32; 2]| {
        let platform = on_bus(first).on_platform().with_device(on_bus(second)).leak();
        let devices = mock::platforms([platform]).unwrap()[0].devices().unwrap();
        [0, 1].map(|at| devices[at].identity().unwrap().unwrap())
    };
    let [first, second] = list([1, 129]);
    assert_ne!(first, second);
    assert_eq!(list([129, 1]), [second, first]);
}
