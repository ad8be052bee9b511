//! The copies and fills of a command buffer.

use std::ptr::{null, null_mut};

use super::CommandRecorder;
use crate::call::call;
use crate::memory::{Site, Store};
use crate::transfer::{Pattern, copy_objects};
use crate::{Color, Error, Pod, Result, View, ViewMut};

/// Calls a `clCommand*KHR` function with the arguments that all have around its own.
macro_rules! command {
    ($commands:ident, $order:ident, $function:ident($($argument:expr),*)) => {
        call!(
            $commands.table,
            $function($commands.as_raw(), null_mut(), null(), $($argument,)* $order.0, $order.1, $order.2, null_mut())
        )
    };
}

impl CommandRecorder {
    /// Records what [`Queue::copy`](crate::Queue::copy) does, for buffers and images.
    #[doc(alias("clCommandCopyBufferKHR", "clCommandCopyBufferRectKHR", "clCommandCopyImageKHR"))]
    pub fn copy<'a, 'b, T: Pod>(
        &mut self,
        from: impl Into<View<'a, T>>,
        to: impl Into<ViewMut<'b, T>>,
    ) -> Result<()> {
        let (from, to) = Site::paired::<T>(from.into().site, to.into().site)?;
        if from.bytes() == 0 {
            return Ok(());
        }
        // SAFETY: the sites are paired, and `record` has checked their context.
        self.record([from.usage().read(), to.usage().write()], |it, order| unsafe {
            let recorded = copy_objects!(
                from,
                to,
                command!(it, order),
                [
                    clCommandCopyBufferKHR,
                    clCommandCopyBufferRectKHR,
                    clCommandCopyImageKHR,
                    clCommandCopyImageToBufferKHR,
                    clCommandCopyBufferToImageKHR
                ]
            );
            let refusal = "a copy between these kinds of memory cannot be recorded";
            recorded.unwrap_or_else(|| Err(Error::invalid(refusal)))
        })
    }

    /// Records a fill of a buffer or a slice, with a value whose size is a power of two up to 128.
    #[doc(alias = "clCommandFillBufferKHR")]
    pub fn fill<'a, T: Pod>(&mut self, to: impl Into<ViewMut<'a, T>>, value: T) -> Result<()> {
        match (to.into().site, Pattern::of(&value)) {
            (Site::Range { size: 0, .. }, _) => Ok(()),
            (Site::Range { store: Store::Object(to), start, size }, Some(pattern)) => {
                // SAFETY: the range is whole patterns inside the buffer, and the pattern is copied.
                self.record([to.usage.write()], |it, order| unsafe {
                    command!(
                        it,
                        order,
                        clCommandFillBufferKHR(
                            to.as_raw(),
                            pattern.start(),
                            pattern.len,
                            start,
                            size
                        )
                    )
                })
            }
            _ => Err(Error::invalid(
                "a fill of this kind of memory, or with this value, cannot be recorded",
            )),
        }
    }

    /// Records what [`Queue::fill_color`](crate::Queue::fill_color) does.
    #[doc(alias = "clCommandFillImageKHR")]
    pub fn fill_color<'a, P: Pod>(
        &mut self,
        to: impl Into<ViewMut<'a, P>>,
        color: Color,
    ) -> Result<()> {
        let (image, origin, size, color) = to.into().site.colored(color)?;
        if size.contains(&0) {
            return Ok(());
        }
        // SAFETY: the region is inside the image, and the colour is copied in the call.
        self.record([image.usage.write()], |it, order| unsafe {
            command!(
                it,
                order,
                clCommandFillImageKHR(
                    image.as_raw(),
                    color.as_ptr().cast(),
                    origin.as_ptr(),
                    size.as_ptr()
                )
            )
        })
    }
}
