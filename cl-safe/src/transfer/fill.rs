//! Fills.

use std::ffi::c_void;

use cl_raw::Version;

use crate::memory::{Kind, Site, Store, zeroed};
use crate::queue::{Command, enqueue};
use crate::{Color, Error, Event, Pod, Queue, Result, UntypedImage, ViewMut};

/// The most bytes of a range that are filled from the host at a time.
const HOST_CHUNK: usize = 1 << 20;

impl Queue {
    /// Starts to set every element of a buffer, an image or a part of one to `value`.
    ///
    /// Where the driver has no such command (a window, an image, a value whose size is no power of
    /// two up to 128, OpenCL 1.1), the elements are written from the host, and the call blocks.
    #[doc(alias("clEnqueueFillBuffer", "clEnqueueSVMMemFill", "clEnqueueMemFillINTEL"))]
    pub fn fill<'a, T: Pod>(&self, to: impl Into<ViewMut<'a, T>>, value: T) -> Result<Event> {
        let site = to.into().site;
        let has_fill = self.context().platform().opencl_version() >= Version::new(1, 2, 0);
        match (site, Pattern::of(&value)) {
            (Site::Range { store, start, size }, Some(pattern)) if has_fill => {
                // SAFETY: `start` has checked the context, and the range is whole elements.
                let fill = |command| unsafe { fill(command, store, &pattern, start, size) };
                self.start("fill", &[store.usage().write()], fill)
            }
            _ => {
                self.fill_from_host(site, value)?;
                self.start("fill", &[site.usage().write()], Command::marker)
            }
        }
    }

    /// Starts to set every pixel of an image or a region to `color`, which the driver converts.
    #[doc(alias = "clEnqueueFillImage")]
    pub fn fill_color<'a, P: Pod>(
        &self,
        to: impl Into<ViewMut<'a, P>>,
        color: Color,
    ) -> Result<Event> {
        let (image, origin, size, color) = to.into().site.colored(color)?;
        // SAFETY: the region is inside the image, and the colour is copied in the call.
        self.start("fill", &[image.usage.write()], |command| unsafe {
            match size.contains(&0) {
                true => command.nothing(),
                false => enqueue!(
                    command,
                    clEnqueueFillImage(
                        image.as_raw(),
                        color.as_ptr().cast(),
                        origin.as_ptr(),
                        size.as_ptr()
                    )
                ),
            }
        })
    }

    fn fill_from_host<T: Pod>(&self, site: Site<'_>, value: T) -> Result<()> {
        let repeated = |bytes: usize| {
            zeroed(bytes / size_of::<T>()).map(|mut values| {
                values.fill(value);
                values
            })
        };
        let Site::Range { store, start, size } = site else {
            return self.write(ViewMut::new(site), &repeated(site.bytes())?);
        };
        let step = HOST_CHUNK.next_multiple_of(size_of::<T>());
        let values = repeated(step.min(size))?;
        (0..size).step_by(step).try_for_each(|done| {
            let (start, size) = (start + done, step.min(size - done));
            self.write(
                ViewMut::new(Site::Range { store, start, size }),
                &values[..size / size_of::<T>()],
            )
        })
    }
}

type Region = [usize; 3];

impl<'a> Site<'a> {
    /// The image, origin and size, with the bits of `color`, if that suits it.
    pub(crate) fn colored(
        self,
        color: Color,
    ) -> Result<(&'a UntypedImage, Region, Region, [u32; 4])> {
        match self {
            Self::Image { image, origin, size } => {
                Ok((image, origin, size, color.bits_for(image.channel_type)?))
            }
            _ => Err(Error::invalid("only an image takes a colour; `fill` takes an element")),
        }
    }
}

/// Bytes to fill with, aligned because drivers read them as a vector.
#[repr(C, align(128))]
pub(crate) struct Pattern {
    bytes: [u8; 128],
    pub(crate) len: usize,
}

impl Pattern {
    /// The longest that drivers take and that repeats to `value`.
    pub(crate) fn of(value: &impl Pod) -> Option<Self> {
        let value = bytemuck::bytes_of(value);
        let mut pattern = Self { bytes: [0; 128], len: 1 << value.len().trailing_zeros().min(7) };
        let first = value.get(..pattern.len)?;
        pattern.bytes[..first.len()].copy_from_slice(first);
        value.chunks(first.len()).all(|chunk| chunk == first).then_some(pattern)
    }

    pub(crate) fn start(&self) -> *const c_void {
        self.bytes.as_ptr().cast()
    }
}

/// # Safety
///
/// The range is inside `store`, which is of the queue's context, and is in whole patterns.
unsafe fn fill(
    command: Command,
    store: Store<'_>,
    pattern: &Pattern,
    start: usize,
    size: usize,
) -> Result<()> {
    let (pattern, width) = (pattern.start(), pattern.len);
    // SAFETY: the caller vouches for the range, and the pattern is copied in the call.
    unsafe {
        match store {
            _ if size == 0 => command.nothing(),
            Store::Object(it) => {
                enqueue!(command, clEnqueueFillBuffer(it.as_raw(), pattern, width, start, size))
            }
            Store::Pointer(it) => match &it.kind {
                Kind::Svm(_) => {
                    enqueue!(command, clEnqueueSVMMemFill(it.at(start), pattern, width, size))
                }
                Kind::Usm(_, table) => {
                    enqueue!(
                        command,
                        table,
                        clEnqueueMemFillINTEL(it.at(start), pattern, width, size)
                    )
                }
            },
        }
    }
}
