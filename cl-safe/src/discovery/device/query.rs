//! Reads a device's keys, and caches the strings that never change, because NVIDIA takes
//! microseconds for each.

use std::sync::OnceLock;

use cl_raw::info::{Family, ReadError, ask, families, read_bytes};
use cl_raw::{CL_DEVICE_EXTENSIONS, CL_DEVICE_NAME};

use crate::discovery::device::Device;
use crate::discovery::keys::object::{Owner, Source, reply};

/// The cached name, vendor, driver version, profile, version and extensions. Their keys have
/// consecutive numbers.
pub(super) type Texts = [OnceLock<Vec<u8>>; (CL_DEVICE_EXTENSIONS - CL_DEVICE_NAME + 1) as usize];

impl Device {
    #[inline(always)]
    fn ask_driver(&self, key: u32, buffer: &mut [u8], size: &mut usize) -> Result<(), ReadError> {
        ask(
            buffer,
            size,
            #[inline(always)]
            // SAFETY: the device is live, and `ask` gives a buffer of the size that it says.
            |n, to, got| unsafe { self.0.core.clGetDeviceInfo(self.as_raw(), key, n, to, got) },
        )
    }

    #[cold]
    fn keep<'a>(&self, key: u32, kept: &'a OnceLock<Vec<u8>>) -> Result<&'a Vec<u8>, ReadError> {
        let ask = |buffer: &mut [u8], size: &mut usize| self.ask_driver(key, buffer, size);
        read_bytes(ask, None).map(|text| kept.get_or_init(|| text))
    }
}

impl Source for Device {
    fn family() -> &'static Family {
        &families::DEVICE
    }

    #[inline(always)]
    fn ask(&self, key: u32, buffer: &mut [u8], size: &mut usize) -> Result<(), ReadError> {
        let Some(kept) = self.0.texts.get(key.wrapping_sub(CL_DEVICE_NAME) as usize) else {
            return self.ask_driver(key, buffer, size);
        };
        reply(kept.get().map_or_else(|| self.keep(key, kept), Ok)?, buffer, size)
    }

    fn owner(&self) -> Owner<'_> {
        Owner::Platform(self.platform())
    }
}
