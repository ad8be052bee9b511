//! Samplers.

use std::mem::ManuallyDrop;
use std::sync::Arc;

use cl_raw::cl_sampler;
use cl_raw::values::{AddressingMode, FilterMode};

use crate::discovery::context::Context;
use crate::discovery::keys::object::{Owner, object};
use crate::foundation::call::{OrIfMissing, create};
use crate::foundation::error::{Error, Result};
use crate::foundation::handle::{Counted, Owned, Ownership, SendPtr, identity};
use crate::ordering::AccessTracker;

/// The rules by which a kernel reads an image. It is passed for a `sampler_t` parameter.
///
/// A sampler says whether coordinates count pixels or run from 0 to 1, whether to interpolate
/// between pixels, and what lies outside the image. Dropping a sampler waits for the kernels that
/// use it.
///
/// ```
/// use cl_safe::values::AddressingMode;
/// use cl_safe::{Queue, SamplerOptions};
///
/// let options = SamplerOptions::new().normalized().linear().addressing(AddressingMode::REPEAT);
/// let tiling = Queue::best()?.context().sampler(options)?;
/// assert!(tiling.normalized_coords()?);
/// # Ok::<(), cl_safe::Error>(())
/// ```
#[doc(alias = "cl_sampler")]
pub struct Sampler {
    handle: ManuallyDrop<Owned<cl_sampler>>,
    pub(crate) tracker: Arc<AccessTracker>,
}

/// The settings of a [`Sampler`], to pass to [`Context::sampler`].
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct SamplerOptions {
    is_normalized: bool,
    addressing: AddressingMode,
    filter: FilterMode,
}

impl Default for SamplerOptions {
    fn default() -> Self {
        Self {
            is_normalized: false,
            addressing: AddressingMode::CLAMP_TO_EDGE,
            filter: FilterMode::NEAREST,
        }
    }
}

impl SamplerOptions {
    /// Returns the defaults: coordinates count pixels, the nearest pixel is read, and coordinates
    /// outside the image read the pixel at its edge.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes coordinates run from 0 to 1 across the image.
    pub fn normalized(self) -> Self {
        Self { is_normalized: true, ..self }
    }

    /// Sets what coordinates outside the image read. The modes that repeat the image need
    /// [`normalized`](Self::normalized).
    pub fn addressing(self, addressing: AddressingMode) -> Self {
        Self { addressing, ..self }
    }

    /// Interpolates between pixels.
    pub fn linear(self) -> Self {
        Self { filter: FilterMode::LINEAR, ..self }
    }
}

impl Context {
    /// Creates a sampler with these options.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](crate::ErrorKind::InvalidInput) if the addressing mode repeats but
    /// coordinates are not normalized, or [`Call`](crate::ErrorKind::Call) if the devices have no
    /// images.
    #[doc(alias("clCreateSampler", "clCreateSamplerWithProperties"))]
    #[inline]
    pub fn sampler(&self, options: SamplerOptions) -> Result<Sampler> {
        let SamplerOptions { is_normalized, addressing, filter } = options;
        if !is_normalized
            && matches!(addressing, AddressingMode::REPEAT | AddressingMode::MIRRORED_REPEAT)
        {
            return Err(Error::invalid_input(format!(
                "{addressing} needs `normalized` coordinates"
            )));
        }
        let (core, [normalized, addressing, filter]) =
            (self.core(), [is_normalized.into(), addressing.raw(), filter.raw()]);
        let list = [
            cl_raw::CL_SAMPLER_NORMALIZED_COORDS,
            normalized,
            cl_raw::CL_SAMPLER_ADDRESSING_MODE,
            addressing,
            cl_raw::CL_SAMPLER_FILTER_MODE,
            filter,
            0,
        ]
        .map(u64::from);
        // SAFETY: the list ends with zero, and the result is a new reference.
        unsafe {
            let raw = create!(core, clCreateSamplerWithProperties(self.as_raw(), list.as_ptr()))
                .or_if_missing(|| {
                    create!(core, clCreateSampler(self.as_raw(), normalized, addressing, filter))
                });
            Sampler::from_raw(
                self,
                raw.map_err(|error| error.about(&self.devices()[0]))?,
                Ownership::Owned,
            )
        }
    }
}

impl Sampler {
    /// Wraps a sampler that other code has created.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](crate::ErrorKind::InvalidInput) if `raw` is null.
    ///
    /// # Safety
    ///
    /// `raw` is a live sampler of `context`; if it is `Owned`, the caller gives up a reference.
    #[doc(alias("clRetainSampler", "clReleaseSampler"))]
    pub unsafe fn from_raw(
        context: &Context,
        raw: cl_sampler,
        ownership: Ownership,
    ) -> Result<Self> {
        // SAFETY: the caller vouches that `raw` is a live sampler of `context`, and gives up a
        // reference if it is `Owned`.
        let handle = ManuallyDrop::new(unsafe { ownership.take(context.core(), raw)? });
        Ok(Self { handle, tracker: AccessTracker::new(context) })
    }

    /// Returns the context that this object belongs to.
    pub fn context(&self) -> &Context {
        &self.tracker.context
    }

    /// Returns the raw handle, which is valid while `self` is.
    pub fn as_raw(&self) -> cl_sampler {
        self.handle.raw()
    }
}

/// Waits for the sampler's kernels, because PoCL reads a sampler while the kernel runs but does not
/// retain it.
impl Drop for Sampler {
    #[inline]
    fn drop(&mut self) {
        let (core, raw) = (self.handle.core(), SendPtr(self.as_raw()));
        // SAFETY: this is the sampler's own reference, which the `ManuallyDrop` field never
        // releases.
        self.tracker.release_when_unused("a sampler", move || unsafe { raw.get().release(core) });
    }
}

object!(
    Sampler,
    SAMPLER,
    |sampler| sampler.handle.core(),
    clGetSamplerInfo(sampler.as_raw()),
    Owner::Context(sampler.context())
);
identity!(Sampler);
