//! Samplers.

use std::sync::Arc;

use cl_raw::{Version, cl_sampler};

use crate::call::create;
use crate::handle::{Owned, identity};
use crate::info::object::{Owner, object};
use crate::queue::Usage;
use crate::values::{AddressingMode, FilterMode};
use crate::{Context, Error, Ownership, Result};

/// How a kernel reads an image: a `sampler_t` argument. Dropping it waits for its kernels.
#[doc(alias = "cl_sampler")]
pub struct Sampler {
    handle: Arc<Owned<cl_sampler>>,
    pub(crate) usage: Arc<Usage>,
}

/// How a [`Sampler`] is set up.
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
    /// Coordinates in pixels, the nearest pixel, and the edge's for those outside.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes coordinates from 0 to 1.
    pub fn normalized(self) -> Self {
        Self { is_normalized: true, ..self }
    }

    /// Says what lies outside the image. The modes that repeat need `normalized`.
    pub fn addressing(self, addressing: AddressingMode) -> Self {
        Self { addressing, ..self }
    }

    /// Interpolates between pixels.
    pub fn linear(self) -> Self {
        Self { filter: FilterMode::LINEAR, ..self }
    }
}

impl Context {
    /// A sampler, set up as `options` say.
    #[doc(alias("clCreateSampler", "clCreateSamplerWithProperties"))]
    pub fn sampler(&self, options: SamplerOptions) -> Result<Sampler> {
        let SamplerOptions { is_normalized, addressing, filter } = options;
        if !is_normalized
            && matches!(addressing, AddressingMode::REPEAT | AddressingMode::MIRRORED_REPEAT)
        {
            return Err(Error::invalid(format!("{addressing} needs `normalized` coordinates")));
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
            let raw = match self.platform().opencl_version() >= Version::new(2, 0, 0) {
                true => create!(core, clCreateSamplerWithProperties(self.as_raw(), list.as_ptr())),
                false => {
                    create!(core, clCreateSampler(self.as_raw(), normalized, addressing, filter))
                }
            };
            Sampler::from_raw(
                self,
                raw.map_err(|error| error.about(&self.devices()[0]))?,
                Ownership::Owned,
            )
        }
    }
}

impl Sampler {
    /// Wraps a sampler that other code has made.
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
        // SAFETY: the caller's promise is the same.
        let handle = Arc::new(unsafe { ownership.take(context.core(), raw)? });
        Ok(Self { handle, usage: Usage::new(context) })
    }

    /// The context that it belongs to.
    pub fn context(&self) -> &Context {
        &self.usage.context
    }

    /// The raw handle, which is valid while `self` is.
    pub fn as_raw(&self) -> cl_sampler {
        self.handle.raw()
    }
}

/// PoCL reads a sampler when the kernel runs, and has not retained it.
impl Drop for Sampler {
    fn drop(&mut self) {
        let (handle, usage) = (self.handle.clone(), self.usage.clone());
        self.context().clean_up(move || match usage.settle_for_drop() {
            Ok(()) => drop(handle),
            Err(error) => {
                log::warn!("a sampler has leaked: {error}");
                std::mem::forget(handle);
            }
        });
    }
}

object!(
    Sampler,
    SAMPLER,
    |it| it.handle.core(),
    clGetSamplerInfo(it.as_raw()),
    Owner::Context(it.context())
);
identity!(Sampler);
