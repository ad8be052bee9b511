//! Programs that come ready made: binaries, SPIR-V and built-in kernels.

use std::ptr::{null, null_mut};

use bytemuck::Pod;
use cl_raw::Status;
use cl_raw::ext::KhrIlProgram;

use super::{BuildOptions, Program};
use crate::discovery::context::Context;
use crate::discovery::device::Device;
use crate::foundation::call::{OrIfMissing, c_string, call, counted, create};
use crate::foundation::error::{Error, Result};

/// A SPIR-V module, with values for its specialisation constants, for [`Context::build_spirv`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Spirv<'a> {
    module: &'a [u8],
    constants: Vec<(u32, Vec<u8>)>,
}

impl<'a> Spirv<'a> {
    /// Wraps the bytes of a module, as they are in a `.spv` file.
    pub fn new(module: &'a [u8]) -> Self {
        Self { module, constants: Vec::new() }
    }

    /// Sets the specialisation constant whose `SpecId` is `id`. Pass a `u8` for a `bool`. Needs
    /// OpenCL 2.2.
    #[doc(alias = "clSetProgramSpecializationConstant")]
    pub fn constant(mut self, id: u32, value: impl Pod) -> Self {
        self.constants.push((id, bytemuck::bytes_of(&value).to_vec()));
        self
    }

    /// Checks the module's header, and copies the module into aligned words, which is how drivers
    /// read it.
    #[inline]
    fn words(&self) -> Result<Vec<u32>> {
        const MAGIC: u32 = 0x0723_0203;
        let words = bytemuck::pod_collect_to_vec(self.module);
        match words[..] {
            [first, _, _, _, _, ..]
                if [MAGIC, MAGIC.swap_bytes()].contains(&first)
                    && self.module.len().is_multiple_of(4) =>
            {
                Ok(words)
            }
            _ => Err(Error::invalid_input("the module is not SPIR-V, or has been cut short")),
        }
    }
}

impl Context {
    /// Builds a program from the binaries that [`Program::binaries`] returned. Give one for each
    /// device, in the order of the context's devices.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](crate::ErrorKind::InvalidInput) if the number of binaries is wrong
    /// or one is empty. Returns [`Call`](crate::ErrorKind::Call) or
    /// [`Build`](crate::ErrorKind::Build) if the driver rejects a binary.
    ///
    /// # Safety
    ///
    /// Each binary is complete, and comes from this driver. Drivers do not check that, and a
    /// truncated binary makes PoCL abort the process.
    #[doc(alias = "clCreateProgramWithBinary")]
    pub unsafe fn build_binaries(
        &self,
        binaries: &[impl AsRef<[u8]>],
        options: impl Into<BuildOptions>,
    ) -> Result<Program> {
        let binaries: Vec<&[u8]> = binaries.iter().map(AsRef::as_ref).collect();
        let mut devices: Vec<_> = self.devices().iter().map(Device::as_raw).collect();
        if binaries.len() == 1 && devices.len() > 1 && self.has_one_binary()? {
            devices.truncate(1);
        }
        if binaries.len() != devices.len() || binaries.iter().any(|binary| binary.is_empty()) {
            return Err(Error::invalid_input(format!(
                "each of the context's {} devices needs a binary, and none may be empty",
                devices.len()
            )));
        }
        let (sizes, mut starts): (Vec<_>, Vec<_>) =
            binaries.iter().map(|binary| (binary.len(), binary.as_ptr())).unzip();
        let ((count, devices), mut statuses) = (counted(&devices)?, vec![0; devices.len()]);
        let (sizes, starts, statuses) =
            (sizes.as_ptr(), starts.as_mut_ptr(), statuses.as_mut_ptr());
        // SAFETY: each list has an element for each device, and the caller vouches that the
        // binaries are complete and from this driver.
        let program = unsafe {
            self.adopt(create!(
                self.core(),
                clCreateProgramWithBinary(self.as_raw(), count, devices, sizes, starts, statuses)
            ))?
        };
        program.built(&options.into())
    }

    #[inline]
    fn has_one_binary(&self) -> Result<bool> {
        if !self.quirks().merges_sub_devices {
            return Ok(false);
        }
        let mut parents: Vec<_> =
            self.devices().iter().map(Device::parent_device).collect::<Result<_>>()?;
        parents.dedup();
        Ok(matches!(parents[..], [Some(_)]))
    }

    /// Builds a SPIR-V module for every device.
    ///
    /// # Errors
    ///
    /// Returns one of these errors:
    ///
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if the bytes do not start as SPIR-V does,
    ///   or are not whole words.
    /// - [`Unsupported`](crate::ErrorKind::Unsupported) if a device does not accept SPIR-V.
    /// - [`Call`](crate::ErrorKind::Call) if the driver refuses a specialisation constant, or
    ///   [`Build`](crate::ErrorKind::Build) if the build fails.
    ///
    /// # Safety
    ///
    /// The module is valid. Drivers do not check it.
    #[doc(alias("clCreateProgramWithIL", "clCreateProgramWithILKHR"))]
    pub unsafe fn build_spirv(
        &self,
        spirv: &Spirv<'_>,
        options: impl Into<BuildOptions>,
    ) -> Result<Program> {
        let words = spirv.words()?;
        for device in self.devices() {
            let has = device.optional(Device::il_version)?.contains("SPIR-V");
            device.require(has, "SPIR-V", "OpenCL 2.1 with an IL, or cl_khr_il_program")?;
        }
        let (core, context, start, size) =
            (self.core(), self.as_raw(), words.as_ptr().cast(), spirv.module.len());
        // SAFETY: the caller vouches that the module is valid, and each constant is copied in its
        // call.
        unsafe {
            let raw =
                create!(core, clCreateProgramWithIL(context, start, size)).or_if_missing(|| {
                    let table: KhrIlProgram = self.devices()[0].extension()?;
                    create!(table, clCreateProgramWithILKHR(context, start, size))
                });
            let program = self.adopt(raw)?;
            _ = program.0.is_spirv.set(());
            for (id, value) in &spirv.constants {
                call!(
                    core,
                    clSetProgramSpecializationConstant(
                        program.as_raw(),
                        *id,
                        value.len(),
                        value.as_ptr().cast()
                    )
                )
                .map_err(|error| {
                    error.about(format_args!("the constant {id}, of {} bytes", value.len()))
                })?;
            }
            program.built(&options.into())
        }
    }

    /// Creates a program from kernels that are built into the devices. [`Device::built_in_kernels`]
    /// lists their names.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](crate::ErrorKind::InvalidInput) if `names` is empty, or
    /// [`Unsupported`](crate::ErrorKind::Unsupported) if a device lacks one of the kernels.
    #[doc(alias = "clCreateProgramWithBuiltInKernels")]
    #[inline]
    pub fn built_in(&self, names: &[&str]) -> Result<Program> {
        if names.is_empty() {
            return Err(Error::invalid_input("name at least one built-in kernel"));
        }
        for device in self.devices() {
            let known = device.optional(Device::built_in_kernels)?;
            for name in names {
                let has = known.split_terminator(';').any(|known| known.trim() == *name);
                device.require(
                    has,
                    &format!("the built-in kernel `{name}`"),
                    "a name that `Device::built_in_kernels` lists",
                )?;
            }
        }
        let names = c_string("a kernel's name", &names.join(";"))?;
        let devices: Vec<_> = self.devices().iter().map(Device::as_raw).collect();
        let (count, devices) = counted(&devices)?;
        // SAFETY: the devices are the context's, and `names` is a C string.
        let program = unsafe {
            self.adopt(create!(
                self.core(),
                clCreateProgramWithBuiltInKernels(self.as_raw(), count, devices, names.as_ptr())
            ))?
        };
        // PoCL has no kernels until the program is built. The specification makes other drivers
        // refuse that build, so their refusal is ignored.
        // SAFETY: the program is live; without a callback, the build ends in the call.
        match unsafe {
            call!(
                self.core(),
                clBuildProgram(program.as_raw(), 0, null(), null(), None, null_mut())
            )
        } {
            Err(error) if error.status() == Some(Status::INVALID_OPERATION) => Ok(program),
            built => program.with_logs(built),
        }
    }
}
