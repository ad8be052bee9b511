//! Identifies a device among others of the same name, from one run to the next.

use std::fmt;

use cl_raw::values::Uuid;

use crate::discovery::device::Device;
use crate::foundation::error::Result;

/// A device's address on the PCI bus. `Display` prints the usual form, such as `0000:81:00.0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
#[expect(missing_docs, reason = "PCI's own names")]
pub struct PciAddress {
    pub domain: u32,
    pub bus: u32,
    pub device: u32,
    pub function: u32,
}

/// An identifier that stays the same from one run to the next, and differs between identical cards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Identity {
    /// The UUID that the driver gives the device.
    Uuid(Uuid),
    /// The device's address on the PCI bus.
    Pci(PciAddress),
}

impl Device {
    /// Returns the device's UUID, or else its PCI address, or `None` if the driver reports neither.
    ///
    /// A sub-device has the same identity as its parent.
    ///
    /// # Errors
    ///
    /// Returns [`Query`](crate::ErrorKind::Query) if the driver has one of these keys but fails to
    /// answer it.
    #[inline]
    pub fn identity(&self) -> Result<Option<Identity>> {
        let has_uuid = self.has_extension("cl_khr_device_uuid")
            || self.opencl_version() >= cl_raw::Version::new(3, 1, 0);
        let uuid = self.optional(|device| has_uuid.then(|| device.uuid_khr()).transpose())?;
        match uuid.filter(|uuid| uuid.to_bytes() != [0; 16]) {
            Some(uuid) => Ok(Some(Identity::Uuid(uuid))),
            None => Ok(self.pci_address()?.map(Identity::Pci)),
        }
    }

    /// Returns the device's address on the PCI bus, or `None` if it has none of Khronos', NVIDIA's
    /// and AMD's extensions for that.
    ///
    /// # Errors
    ///
    /// Returns [`Query`](crate::ErrorKind::Query) if the driver has the extension's keys but fails
    /// to answer them.
    #[inline]
    pub fn pci_address(&self) -> Result<Option<PciAddress>> {
        self.optional(|device| {
            if device.has_extension("cl_khr_pci_bus_info") {
                let info = device.pci_bus_info_khr()?;
                Ok(Some(PciAddress {
                    domain: info.pci_domain,
                    bus: info.pci_bus,
                    device: info.pci_device,
                    function: info.pci_function,
                }))
            } else if device.has_extension("cl_nv_device_attribute_query") {
                // Khronos' headers lack these keys. The oldest drivers have no key for the domain.
                let key = |key| crate::discovery::keys::object::read::<u32>(device, key);
                let (bus, slot, domain) =
                    (key(0x4008)?, key(0x4009)?, device.optional(|_| key(0x400A))?);
                Ok(Some(PciAddress { domain, bus, device: slot >> 3, function: slot & 7 }))
            } else if device.has_extension("cl_amd_device_attribute_query") {
                // The answer starts with a kind of topology, which is 1 for PCI. It ends with three
                // `char`s, which have to be read as unsigned.
                let [a, b, c, d, .., bus, slot, function] = device.topology_amd()?;
                let [bus, device, function] = [bus, slot, function].map(u32::from);
                Ok((u32::from_ne_bytes([a, b, c, d]) == 1).then_some(PciAddress {
                    domain: 0,
                    bus,
                    device,
                    function,
                }))
            } else {
                Ok(None)
            }
        })
    }
}

impl fmt::Display for PciAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:04x}:{:02x}:{:02x}.{:x}", self.domain, self.bus, self.device, self.function)
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Uuid(uuid) => uuid.fmt(f),
            Self::Pci(address) => address.fmt(f),
        }
    }
}
