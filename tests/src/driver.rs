//! Tells apart the real drivers that the suites know.

use cl_safe::Device;

/// A driver whose features and faults the suites know, or another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driver {
    /// PoCL before 7.
    Pocl3,
    /// PoCL from 7 on.
    Pocl7,
    /// The simulator.
    Oclgrind,
    /// Intel's runtime for CPUs.
    Intel,
    /// Mesa's, on llvmpipe.
    Rusticl,
    /// NVIDIA's, for its GPUs.
    Nvidia,
    /// Nothing optional is demanded of it.
    Other,
}

impl Driver {
    /// The driver of [`device`](crate::device).
    pub fn under_test() -> Self {
        Self::of(&crate::device())
    }

    pub(crate) fn of(device: &Device) -> Self {
        let release = device.driver_version().expect("a driver has a version");
        let major = release.split('.').next().and_then(|major| major.parse().ok());
        match device.platform().to_string().as_str() {
            "Portable Computing Language" if major.is_some_and(|major: u32| major < 7) => {
                Self::Pocl3
            }
            "Portable Computing Language" => Self::Pocl7,
            "Oclgrind" => Self::Oclgrind,
            "Intel(R) OpenCL" => Self::Intel,
            "rusticl" => Self::Rusticl,
            "NVIDIA CUDA" => Self::Nvidia,
            _ => Self::Other,
        }
    }
}
