//! The copies and fills of a command buffer.

use std::ptr::{null, null_mut};

use bytemuck::Pod;

use super::CommandRecorder;
use crate::foundation::call::call;
use crate::foundation::error::{Error, Result};
use crate::objects::image::Color;
use crate::objects::memory::{BufferHandle, Region, UntypedView, View, ViewMut};
use crate::objects::transfer::{Pattern, copy_objects};

/// Calls a `clCommand*KHR` function, and supplies the leading and trailing arguments that all of
/// them share.
macro_rules! command {
    ($commands:ident, $order:ident, $function:ident($($argument:expr),*)) => {
        call!(
            $commands.table,
            $function($commands.as_raw(), null_mut(), null(), $($argument,)* $order.0, $order.1, $order.2, null_mut())
        )
    };
}

impl CommandRecorder {
    /// Records a copy between buffers or images, as [`Queue::copy`](crate::Queue::copy) would queue
    /// it.
    ///
    /// # Errors
    ///
    /// Returns [`LengthMismatch`](crate::ErrorKind::LengthMismatch) if the two sides differ in
    /// length, [`InvalidInput`](crate::ErrorKind::InvalidInput) for SVM, USM, or a pair that
    /// `Queue::copy` refuses, or [`OtherContext`](crate::ErrorKind::OtherContext) for memory of
    /// another context.
    #[doc(alias("clCommandCopyBufferKHR", "clCommandCopyBufferRectKHR", "clCommandCopyImageKHR"))]
    pub fn copy<'a, 'b, T: Pod>(
        &mut self,
        from: impl Into<View<'a, T>>,
        to: impl Into<ViewMut<'b, T>>,
    ) -> Result<()> {
        let (from, to) = (from.into().untyped, to.into().untyped);
        let accesses = [from.tracker.read(), to.tracker.write()];
        let (from, to) = Region::paired::<T>(from.region, to.region)?;
        if from.bytes() == 0 {
            return Ok(());
        }
        // SAFETY: the regions are paired, and `record` has checked their context.
        self.record(accesses, |commands, order| unsafe {
            let recorded = copy_objects!(
                from,
                to,
                command!(commands, order),
                [
                    clCommandCopyBufferKHR,
                    clCommandCopyBufferRectKHR,
                    clCommandCopyImageKHR,
                    clCommandCopyImageToBufferKHR,
                    clCommandCopyBufferToImageKHR
                ]
            );
            let refusal = "a copy between these kinds of memory cannot be recorded";
            recorded.unwrap_or_else(|| Err(Error::invalid_input(refusal)))
        })
    }

    /// Records a fill of a buffer or a slice.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](crate::ErrorKind::InvalidInput) for a window, an image, SVM or USM,
    /// and for a value that does not repeat a pattern whose size is a power of two up to 128 bytes.
    /// Returns [`OtherContext`](crate::ErrorKind::OtherContext) for memory of another context.
    #[doc(alias = "clCommandFillBufferKHR")]
    pub fn fill<'a, T: Pod>(&mut self, to: impl Into<ViewMut<'a, T>>, value: T) -> Result<()> {
        let UntypedView { tracker, region } = to.into().untyped;
        match (region.in_its_buffer(), Pattern::of(&value)) {
            (Region::Range { size: 0, .. }, _) => Ok(()),
            (Region::Range { handle: BufferHandle::Object(to), start, size }, Some(pattern)) => {
                let (bytes, width) = (pattern.start(), pattern.len);
                // SAFETY: the range is whole patterns inside the buffer, and the pattern is copied.
                self.record([tracker.write()], |commands, order| unsafe {
                    command!(
                        commands,
                        order,
                        clCommandFillBufferKHR(to.0, bytes, width, start, size)
                    )
                })
            }
            _ => Err(Error::invalid_input(
                "a fill of this kind of memory, or with this value, cannot be recorded",
            )),
        }
    }

    /// Records a fill of an image, as [`Queue::fill_color`](crate::Queue::fill_color) would queue
    /// it.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](crate::ErrorKind::InvalidInput) if `to` is not an image or its
    /// format needs another kind of [`Color`], or [`OtherContext`](crate::ErrorKind::OtherContext)
    /// for an image of another context.
    #[doc(alias = "clCommandFillImageKHR")]
    pub fn fill_color<'a, P: Pod>(
        &mut self,
        to: impl Into<ViewMut<'a, P>>,
        color: Color,
    ) -> Result<()> {
        let to = to.into();
        // PoCL 7 crashes on a recorded fill of an image in a buffer, though not on one that is queued.
        if let Some(pixel) = self.commands.queue.pixel_for_buffer(to.untyped.region, color)? {
            return self.fill(to, pixel);
        }
        let UntypedView { tracker, region } = to.untyped;
        let (image, origin, size, color) = region.colored(color)?;
        if size.contains(&0) {
            return Ok(());
        }
        // SAFETY: the region is inside the image, and the colour is copied in the call.
        self.record([tracker.write()], |commands, order| unsafe {
            command!(
                commands,
                order,
                clCommandFillImageKHR(
                    image.handle.0,
                    color.as_ptr().cast(),
                    origin.as_ptr(),
                    size.as_ptr()
                )
            )
        })
    }
}
