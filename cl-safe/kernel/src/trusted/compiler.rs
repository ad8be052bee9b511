//! Tells apart the compilers that need other code or other options.

use cl_safe::values::DeviceFpConfig;
use cl_safe::{Device, DeviceType, Result};

/// The most that a work item's variables may take. A GPU reserves this for every item that it can run
/// at once, and some drivers crash on much more.
pub(crate) const MOST_PRIVATE_BYTES: usize = 16 << 10;

/// What a source and its options depend on, for the devices that it is built for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Compiler {
    /// Whether a device is a CPU. Oclgrind claims every type, and behaves most like a GPU.
    pub is_cpu: bool,
    /// Whether this is NVIDIA's own driver, which takes inline PTX.
    pub is_nvidia: bool,
    /// Whether a device is Mesa's software renderer, whose loops have a limit.
    pub is_llvmpipe: bool,
    /// Whether this is the simulator.
    pub is_oclgrind: bool,
    cannot_round_correctly: bool,
}

impl Compiler {
    /// Describes the compiler of `devices`, which are of one platform.
    ///
    /// # Errors
    ///
    /// Returns the driver's error if it does not answer questions about a device.
    pub fn of<'a>(devices: impl IntoIterator<Item = &'a Device>) -> Result<Self> {
        let mut compiler = Self::default();
        for device in devices {
            let (kind, name) = (device.device_type()?, device.name()?);
            compiler.is_cpu |= kind.contains(DeviceType::CPU) && !kind.contains(DeviceType::GPU);
            compiler.is_nvidia |= device.platform().name()? == "NVIDIA CUDA";
            compiler.is_llvmpipe |= name.starts_with("llvmpipe");
            compiler.is_oclgrind |= name.starts_with("Oclgrind");
            let rounds = DeviceFpConfig::CORRECTLY_ROUNDED_DIVIDE_SQRT;
            compiler.cannot_round_correctly |=
                !device.single_fp_config().is_ok_and(|config| config.contains(rounds));
        }
        Ok(compiler)
    }

    /// Returns the options of every build. Without `-w`, some drivers print warnings to the terminal.
    pub fn build_options(self) -> &'static str {
        if self.cannot_round_correctly { "-w" } else { "-w -cl-fp32-correctly-rounded-divide-sqrt" }
    }

    /// Returns how much of `local_bytes` a kernel's own arrays may take.
    pub fn room_for_arrays(self, local_bytes: u64) -> u64 {
        // Rusticl 22.3 counts them twice.
        if self.is_llvmpipe { local_bytes / 2 } else { local_bytes }
    }
}
