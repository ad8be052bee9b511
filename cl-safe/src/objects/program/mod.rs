//! Programs.

mod assertions;
mod build;
mod declaration;
mod device_types;
pub(crate) mod includes;
mod link;
mod load;
mod macro_value;
mod options;
mod origin;
mod outline;
mod workarounds;

use std::collections::HashMap;
use std::ptr::null_mut;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use cl_raw::info::{Answer, Family, ReadError, ask, families};
use cl_raw::values::ProgramBinaryType;
use cl_raw::{
    CL_PROGRAM_BINARIES, CL_PROGRAM_BINARY_SIZES, Status, cl_kernel, cl_program, one_at_a_time,
};

use crate::discovery::context::Context;
use crate::discovery::device::Device;
use crate::discovery::keys::object::{Owner, Source, asking, object};
use crate::foundation::arguments::{answer, slice_mut};
use crate::foundation::call::{call, list_handles};
use crate::foundation::callback;
use crate::foundation::error::{Error, Result};
use crate::foundation::handle::{Owned, Ownership, identity};
use crate::foundation::panics::lock;

pub(crate) use assertions::Assertions;
pub use assertions::Number;
pub(crate) use declaration::{Declaration, DeclaredParameter, Element, canonical};
pub(crate) use device_types::{Class, DeviceMember, DeviceType, DeviceTypes};
pub use link::Unlinked;
pub use load::Spirv;
pub use macro_value::MacroValue;
pub use options::BuildOptions;
pub(crate) use origin::Origin;
pub(crate) use outline::{Base, DEEPEST_NESTING, Outline};
#[cfg(feature = "cache")]
pub(crate) use {build::read_source, workarounds::variant_option};

/// If the binaries of all devices together are larger than this, the driver is assumed to have made
/// a mistake.
const BINARIES_LIMIT: usize = 1 << 30;

/// OpenCL C code that has been compiled for the devices of a context.
///
/// A program is to its kernels what a library is to its functions. [`Context::build`] compiles one
/// at run time, with the driver's own compiler, and [`kernel`](Self::kernel) then looks up a
/// function that is marked `kernel`. Building is slow, so build a program once and keep it, or keep
/// its kernels.
///
/// ```
/// use cl_safe::{Buffer, ErrorKind, Queue};
///
/// let queue = Queue::best()?;
/// let program = queue.context().build(
///     "int twice(int n) { return 2 * n; }
///      kernel void double_all(global int *x) { x[get_global_id(0)] = twice(x[get_global_id(0)]); }",
/// )?;
/// let double_all = program.kernel::<(&mut Buffer<i32>,)>("double_all")?;
/// assert_eq!(double_all.num_args()?, 1);
///
/// // A failed build has the compiler's log in its error.
/// let error = queue.context().build("kernel void broken() { misspelt(); }").unwrap_err();
/// assert!(matches!(error.kind(), ErrorKind::Build { .. }));
/// assert!(error.to_string().contains("misspelt"));
/// # Ok::<(), cl_safe::Error>(())
/// ```
///
/// A `Program` is a cheap handle that can be cloned and shared between threads, and each kernel
/// keeps its program alive. The guide lists [the other ways to build one](crate::guide::programs).
#[doc(alias = "cl_program")]
#[derive(Clone)]
pub struct Program(Arc<Inner>);

struct Inner {
    handle: Owned<cl_program>,
    context: Context,
    /// The parameters of each kernel, as the driver reported them when it built the source. This is
    /// set where the driver would not report them for this object.
    declared: OnceLock<HashMap<String, Declaration>>,
    /// Set if this crate has built the program from SPIR-V, which not every driver reports.
    is_spirv: OnceLock<()>,
    /// Set if the compiler has failed when it was asked for argument info.
    lacks_argument_info: AtomicBool,
    origin: OnceLock<Origin>,
    /// The answers of each type probe, for every device. Most programs need at most one probe.
    probed_types: Mutex<Vec<Arc<[DeviceTypes]>>>,
}

/// The log, options and status of a [`Program`]'s build for one device. [`Program::build_info`]
/// returns it.
#[derive(Clone, Copy, Debug)]
pub struct BuildInfo<'a> {
    program: &'a Program,
    device: &'a Device,
}

impl Program {
    fn new(handle: Owned<cl_program>, context: &Context) -> Self {
        Self(Arc::new(Inner {
            handle,
            context: context.clone(),
            declared: OnceLock::new(),
            is_spirv: OnceLock::new(),
            lacks_argument_info: AtomicBool::new(false),
            origin: OnceLock::new(),
            probed_types: Mutex::default(),
        }))
    }

    pub(crate) fn declare(&self, kernels: HashMap<String, Declaration>) {
        _ = self.0.declared.set(kernels);
    }

    pub(crate) fn with_origin(self, origin: Origin) -> Self {
        _ = self.0.origin.set(origin);
        self
    }

    /// Returns the source that the program has been built from, now or for the cache.
    pub(crate) fn origin(&self) -> Option<&Origin> {
        self.0.origin.get()
    }

    pub(crate) fn probed_types(&self) -> MutexGuard<'_, Vec<Arc<[DeviceTypes]>>> {
        lock(&self.0.probed_types)
    }

    pub(crate) fn create_all_kernels(&self) -> Result<Vec<Owned<cl_kernel>>> {
        self.check_linked()?;
        let core = self.context().core();
        // SAFETY: `list_handles` gives an array with the room it says, which gets new references.
        unsafe {
            let made = list_handles("clCreateKernelsInProgram", |room, array, count| {
                core.clCreateKernelsInProgram(self.as_raw(), room, array, count)
            });
            Ok(made?.into_iter().map(|raw| Owned::new(core, raw)).collect())
        }
    }

    /// Returns the parameters of each kernel, by its name.
    pub(crate) fn declarations(&self) -> Result<HashMap<String, Declaration>> {
        if let Some(declared) = self.0.declared.get() {
            return Ok(declared.clone());
        }
        let (core, key) = (self.context().core(), cl_raw::CL_KERNEL_FUNCTION_NAME);
        let mut declarations = HashMap::new();
        for kernel in &self.create_all_kernels()? {
            // SAFETY: the kernel is live, and `answer` gives a buffer of the size that it says.
            unsafe {
                let ask = |n, to, got| core.clGetKernelInfo(kernel.raw(), key, n, to, got);
                let name = answer("clGetKernelInfo", key, ask)?;
                declarations.insert(name, Declaration::read(core, kernel.raw())?);
            }
        }
        Ok(declarations)
    }

    /// Returns whether the program was built from SPIR-V, whose integer types have no sign.
    pub(crate) fn is_spirv(&self) -> bool {
        self.0.is_spirv.get().is_some() || self.il().is_ok_and(|module| !module.is_empty())
    }

    /// Refuses a program that is not linked yet, because Intel's runtime crashes when it is asked
    /// for such a program's kernels.
    pub(crate) fn check_linked(&self) -> Result<()> {
        let is_unlinked = |device| {
            let kind = BuildInfo { program: self, device }.binary_type();
            matches!(kind, Ok(ProgramBinaryType::COMPILED_OBJECT | ProgramBinaryType::LIBRARY))
        };
        match self.context().devices().iter().all(is_unlinked) {
            true => Err(Error::call("clCreateKernel", Status::INVALID_PROGRAM_EXECUTABLE)),
            false => Ok(()),
        }
    }

    pub(crate) fn declared(&self, kernel: &str) -> Option<&Declaration> {
        self.0.declared.get()?.get(kernel)
    }

    /// Wraps a program that other code has created.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](crate::ErrorKind::InvalidInput) if `raw` is null.
    ///
    /// # Safety
    ///
    /// `raw` is a live program of `context`, which nothing builds from now on; if it is `Owned`,
    /// the caller gives up a reference.
    #[doc(alias("clRetainProgram", "clReleaseProgram"))]
    pub unsafe fn from_raw(
        context: &Context,
        raw: cl_program,
        ownership: Ownership,
    ) -> Result<Self> {
        // SAFETY: the caller vouches that `raw` is a live program of `context`, and gives up a
        // reference if it is `Owned`.
        let program = Self::new(unsafe { ownership.take(context.core(), raw)? }, context);
        let options = || program.build_info(&context.devices()[0])?.options();
        Ok(match (program.source(), options()) {
            (Ok(text), Ok(options)) if !text.is_empty() => {
                program.with_origin(Origin::built(&text, &options.as_str().into()))
            }
            _ => program,
        })
    }

    /// Calls `closure` when the destructors of the program's global variables have run. The closure
    /// runs on the same thread as those of [`Event::on_end`](crate::Event::on_end).
    ///
    /// # Errors
    ///
    /// Returns [`Unsupported`](crate::ErrorKind::Unsupported) if the program has no such
    /// destructors. They need OpenCL 2.2 and OpenCL C++, which few drivers have.
    #[doc(alias = "clSetProgramReleaseCallback")]
    pub fn on_destroyed(&self, closure: impl FnOnce() + Send + 'static) -> Result<()> {
        let (core, device) = (self.context().core(), &self.context().devices()[0]);
        // If the program has no destructors, a driver of OpenCL 3.0 need not have the function.
        let has = device.optional(|_| self.scope_global_dtors_present())?;
        device.require(has, "destructors in this program", "OpenCL 2.2 and OpenCL C++")?;
        // SAFETY: the program is live, and the callback's data is only a number.
        let attach = |data| unsafe {
            call!(core, clSetProgramReleaseCallback(self.as_raw(), Some(callback::destroyed), data))
        };
        callback::register(|_| closure(), |ticket| attach(ticket.user_data()))
    }

    /// Returns the context that this object belongs to.
    pub fn context(&self) -> &Context {
        &self.0.context
    }

    /// Returns a view of the log, options and status of the build for `device`.
    ///
    /// # Errors
    ///
    /// Returns [`OtherContext`](crate::ErrorKind::OtherContext) if `device` is not in the program's
    /// context.
    #[doc(alias = "clGetProgramBuildInfo")]
    pub fn build_info<'a>(&'a self, device: &'a Device) -> Result<BuildInfo<'a>> {
        self.context().check_device(device)?;
        Ok(BuildInfo { program: self, device })
    }

    /// Returns the raw handle, which is valid while `self` is.
    pub fn as_raw(&self) -> cl_program {
        self.0.handle.raw()
    }

    /// Reads `CL_PROGRAM_BINARIES`. It is the only key whose buffer is an input: for each device,
    /// it holds a pointer to room for that device's binary.
    pub(crate) fn read_binaries(&self) -> Result<Vec<Vec<u8>>, ReadError> {
        // PoCL creates the binaries when they are first asked for, and takes no lock to do so.
        one_at_a_time(|| self.copy_binaries())
    }

    fn copy_binaries(&self) -> Result<Vec<Vec<u8>>, ReadError> {
        let sizes = Vec::<usize>::read(asking(self, CL_PROGRAM_BINARY_SIZES))?;
        let total = sizes.iter().fold(0, |total: usize, size| total.saturating_add(*size));
        if total > BINARIES_LIMIT {
            return Err(ReadError::too_large(total, BINARIES_LIMIT));
        }
        let (mut binaries, mut pointers) = (vec![Vec::new(); sizes.len()], Vec::new());
        for (index, binary) in binaries.iter_mut().enumerate() {
            *binary = vec![0u8; sizes[index]];
            pointers.push(slice_mut(binary));
        }
        if total > 0 {
            let (size, array) = (size_of_val(&pointers[..]), pointers.as_mut_ptr().cast());
            // SAFETY: each pointer has room for the size that the driver reported, and
            // `one_at_a_time` has kept other threads from asking for the binaries since.
            ask(&mut [], &mut 0, |_, _, _| unsafe {
                self.0.handle.core().clGetProgramInfo(
                    self.as_raw(),
                    CL_PROGRAM_BINARIES,
                    size,
                    array,
                    null_mut(),
                )
            })?;
        }
        Ok(binaries)
    }
}

impl Source for Program {
    fn family() -> &'static Family {
        &families::PROGRAM
    }

    fn ask(&self, key: u32, buffer: &mut [u8], size: &mut usize) -> Result<(), ReadError> {
        // The driver would treat the buffer's bytes as pointers. So reading this key as bytes
        // returns the binaries themselves, one after another.
        if key == CL_PROGRAM_BINARIES {
            let bytes = self.read_binaries()?.concat();
            *size = bytes.len();
            let fitting = bytes.len().min(buffer.len());
            buffer[..fitting].copy_from_slice(&bytes[..fitting]);
            return Ok(());
        }
        let core = self.0.handle.core();
        let mut call = || {
            // SAFETY: the program is live, and `ask` gives a buffer of the size that it says.
            ask(buffer, size, |n, to, got| unsafe {
                core.clGetProgramInfo(self.as_raw(), key, n, to, got)
            })
        };
        if key == CL_PROGRAM_BINARY_SIZES { one_at_a_time(call) } else { call() }
    }

    fn owner(&self) -> Owner<'_> {
        Owner::Context(self.context())
    }
}

object!(Program);
object!(
    BuildInfo<'_>,
    BUILD,
    |info| info.program.context().core(),
    clGetProgramBuildInfo(info.program.as_raw(), info.device.as_raw()),
    Owner::Nothing
);
identity!(Program);
