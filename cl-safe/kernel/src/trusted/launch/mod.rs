//! Checks a launch's arguments against a program, and runs a build that is right for them.

mod arguments;
mod binding;
mod builds;
mod failure;
mod plan;
mod run;
mod target;

use std::fmt;

use cl_safe::{Error, Event, Queue, Result};
use smallvec::SmallVec;

use arguments::Argument;
pub(crate) use arguments::Bytes;
pub use arguments::Extents;
#[cfg(feature = "cache")]
pub use builds::use_cache;
pub(crate) use failure::explain;

/// The size of a launch or a grid along each axis, outermost first.
pub(crate) type Shape = SmallVec<[usize; 3]>;

/// A kernel, as its attribute describes it.
#[derive(Clone, Copy)]
struct Definition {
    name: &'static str,
    /// The address of this function also stands for the kernel among those of a context.
    record: fn(),
}

/// A kernel with its arguments, which is what `my_kernel::with(…)` returns.
///
/// ```
/// use cl_kernel::kernel;
///
/// #[kernel]
/// fn double(x: &mut f32) {
///     *x *= 2.0;
/// }
///
/// let queue = cl_safe::Queue::best()?;
/// let mut x = queue.upload(&[1.0, 2.0])?;
/// println!("{}", double::with(&mut x).source(&queue)?);
/// double::with(&mut x).work_group([64]).start(&queue)?.wait()?;
/// assert_eq!(queue.download(&x)?, [2.0, 4.0]);
/// # Ok::<(), cl_safe::Error>(())
/// ```
///
/// # How a launch fails
///
/// These are found before anything runs:
///
/// | Cause | Error |
/// |---|---|
/// | lengths that disagree | [`LengthMismatch`](cl_safe::ErrorKind::LengthMismatch) |
/// | a type or an atomic that the device lacks; more private or local memory, or a larger group, than it has | [`Unsupported`](cl_safe::ErrorKind::Unsupported) |
/// | shapes that disagree; an image of another format; memory whose options forbid the access; a kernel that is too large, or recursive | [`InvalidInput`](cl_safe::ErrorKind::InvalidInput) |
///
/// What would panic on the host is a [`KernelPanic`](cl_safe::ErrorKind::KernelPanic) at the first
/// wait that depends on the launch. A launch can also fail as [any command can](Queue#how-commands-fail).
#[must_use = "nothing runs until `launch` or `start`"]
pub struct Launch<'a> {
    definition: Definition,
    arguments: SmallVec<[Argument<'a>; 6]>,
    /// The arguments that are passed by value, one after another.
    bytes: Bytes,
    /// The size of the launch, where the caller gives it.
    shape: Option<Shape>,
    work_group: Option<Shape>,
}

impl Launch<'_> {
    #[doc(hidden)]
    #[inline]
    pub fn new(name: &'static str, record: fn(), shape: Option<Shape>) -> Self {
        let (arguments, bytes, work_group) = Default::default();
        Self { definition: Definition { name, record }, arguments, bytes, shape, work_group }
    }

    /// Sets the size of the work-groups, outermost axis first. That changes only the speed. A kernel
    /// that takes a [`Group`](crate::Group) has its own.
    pub fn work_group<const D: usize>(mut self, shape: [usize; D]) -> Self {
        self.work_group = Some(shape[..].into());
        self
    }

    /// Queues the launch, and does not wait for it. The first launch in a context builds the kernel.
    ///
    /// # Errors
    ///
    /// See [above](Self#how-a-launch-fails).
    #[inline]
    pub fn launch(&self, queue: &Queue) -> Result<()> {
        builds::of(queue, self.definition)?.launch(queue, self, false).map(drop)
    }

    /// Like [`launch`](Self::launch), and returns an event for its end.
    ///
    /// # Errors
    ///
    /// See [above](Self#how-a-launch-fails).
    pub fn start(&self, queue: &Queue) -> Result<Event> {
        builds::of(queue, self.definition)?
            .launch(queue, self, true)?
            .map_or_else(|| queue.marker(), Ok)
    }

    /// Returns the OpenCL C for this launch. It has only the checks that can fail for these lengths.
    ///
    /// # Errors
    ///
    /// See [above](Self#how-a-launch-fails).
    pub fn source(&self, queue: &Queue) -> Result<String> {
        builds::of(queue, self.definition)?.source(self)
    }
}

impl fmt::Debug for Launch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Launch").field(&self.definition.name).finish()
    }
}

#[cold]
fn refused(kernel: &str, reason: impl fmt::Display) -> Error {
    Error::invalid_input(format!("`{kernel}` cannot be launched: {reason}"))
}
