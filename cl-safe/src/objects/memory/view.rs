//! What a transfer or a launch reads or writes: all or a part of a buffer or an image.

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, Range, RangeBounds};

use bytemuck::Pod;

use super::{BufferHandle, Region, UntypedView};
use crate::foundation::error::{Error, ErrorKind, Result};
use crate::foundation::handle::SendPtr;
use crate::objects::memory::{Buffer, Rect, Storage, SubBuffer};

/// Elements of a buffer or an image that a command reads, like a `&[T]` on the device.
///
/// `&buffer` and `&image` convert to a view of all their elements. [`Buffer::slice`],
/// [`Buffer::rect`] and [`Image::region`](crate::Image::region) return a view of a part. Creating a
/// view copies nothing, and does not call the driver.
///
/// # As a kernel's argument
///
/// A `View` or a [`ViewMut`] of a buffer's slice can be a kernel's argument, wherever it starts. A
/// `View` borrows its buffer with `&`, so several threads can each launch on a slice of one buffer.
///
/// ```
/// use cl_safe::{Queue, View, ViewMut};
///
/// let queue = Queue::best()?;
/// let source = "kernel void twice(global const int *from, global int *to) {
///     to[get_global_id(0)] = 2 * from[get_global_id(0)];
/// }";
/// let mut twice = queue.context().build(source)?.kernel::<(View<i32>, ViewMut<i32>)>("twice")?;
/// let (from, mut to) = (queue.upload(&[1, 2, 3, 4])?, queue.zeros(4)?);
/// // SAFETY: both slices have an element for each work item.
/// unsafe { twice.launch(&queue, 2, (from.slice(2..)?, to.slice_mut(1..3)?))? };
/// assert_eq!(queue.download(&to)?, [0, 6, 8, 0]);
/// # Ok::<(), cl_safe::Error>(())
/// ```
///
/// OpenCL gives a kernel only whole memory objects, so the cost depends on where the slice starts:
///
/// | The slice | The kernel gets |
/// |---|---|
/// | starts at 0, or is of SVM or USM | the memory itself |
/// | starts at a multiple of [`Buffer::sub_buffer_step`] | a sub-buffer, which is kept for later launches |
/// | starts anywhere else | **a copy**, made on the device, and copied back if it may be written |
///
/// If a slice is copied back, [`start`](crate::Kernel::start) returns the event of that copy. A
/// window, or a region of an image, cannot be an argument.
#[derive(Clone, Copy)]
pub struct View<'a, T> {
    pub(crate) untyped: UntypedView<'a>,
    element: PhantomData<&'a [T]>,
}

/// Elements of a buffer or an image that a command writes, like a `&mut [T]` on the device.
///
/// `&mut buffer` and `&mut image` convert to a view of all their elements. [`Buffer::slice_mut`],
/// [`Buffer::rect_mut`] and [`Image::region_mut`](crate::Image::region_mut) return a view of a
/// part.
pub struct ViewMut<'a, T> {
    pub(crate) untyped: UntypedView<'a>,
    element: PhantomData<&'a mut [T]>,
}

macro_rules! views {
    ($($view:ident),*) => {$(
        impl<'a, T> $view<'a, T> {
            #[inline]
            pub(crate) fn new(untyped: UntypedView<'a>) -> Self {
                Self { untyped, element: PhantomData }
            }

            /// Returns the number of elements.
            #[inline]
            pub fn len(&self) -> usize {
                self.untyped.region.bytes() / size_of::<T>()
            }

            /// Returns whether the view has no elements.
            pub fn is_empty(&self) -> bool {
                self.untyped.region.bytes() == 0
            }
        }

        impl<'a, T: Pod> $view<'a, T> {
            /// Returns a view of the same memory as bytes. A kernel can take that even if OpenCL C
            /// has no type for `T`.
            ///
            /// # Errors
            ///
            /// Returns [`InvalidInput`](ErrorKind::InvalidInput) if this view is a window or a part
            /// of an image.
            pub fn into_bytes(self) -> Result<$view<'a, u8>> {
                self.cast()
            }

            /// Returns a view of the same memory as elements of `U`.
            ///
            /// # Errors
            ///
            /// Returns [`InvalidInput`](ErrorKind::InvalidInput) if the bytes are not a whole number
            /// of `U`, if they do not start at a multiple of the largest power of two that divides
            /// the size of `U`, or if this view is a window or a part of an image.
            pub fn cast<U: Pod>(self) -> Result<$view<'a, U>> {
                check_cast::<U>(self.untyped.region).map(|()| $view::new(self.untyped))
            }
        }

        impl<T> fmt::Debug for $view<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($view)).field("len", &self.len()).finish_non_exhaustive()
            }
        }
    )*};
}

views!(View, ViewMut);

impl<T> View<'_, T> {
    /// Returns a view of the elements in `range` of this view.
    ///
    /// # Errors
    ///
    /// Returns [`OutOfBounds`](ErrorKind::OutOfBounds) if the range reaches past the view's end.
    /// Returns [`InvalidInput`](ErrorKind::InvalidInput) if it ends before it starts, or if this
    /// view is a window or a part of an image.
    pub fn slice(self, range: impl RangeBounds<usize>) -> Result<Self> {
        Ok(Self::new(self.untyped.narrowed::<T>(within(range, self.len())?)?))
    }
}

impl<'a, T> ViewMut<'a, T> {
    /// Returns a view of the elements in `range` of this view, to write.
    ///
    /// # Errors
    ///
    /// Fails as [`View::slice`] does.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<ViewMut<'_, T>> {
        Ok(ViewMut::new(self.untyped.narrowed::<T>(within(range, self.len())?)?))
    }

    /// Returns two views of the same elements, for a launch that uses them as both its input and
    /// its output.
    ///
    /// # Safety
    ///
    /// As for [`Buffer::in_place`].
    pub unsafe fn in_place(self) -> (View<'a, T>, Self) {
        (View::new(self.untyped), self)
    }
}

impl<T, S: Storage> Buffer<T, S> {
    /// Returns a view of the elements in `range`, for a transfer or a kernel to read.
    ///
    /// # Errors
    ///
    /// Returns [`OutOfBounds`](ErrorKind::OutOfBounds) if the range reaches past the buffer's end,
    /// or [`InvalidInput`](ErrorKind::InvalidInput) if it ends before it starts.
    #[inline]
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<View<'_, T>> {
        Ok(View::new(self.untyped(within(range, self.len())?)))
    }

    /// Returns a view of the elements in `range`, for a transfer or a kernel to write.
    ///
    /// # Errors
    ///
    /// Fails as [`slice`](Self::slice) does.
    #[inline]
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<ViewMut<'_, T>> {
        Ok(ViewMut::new(self.untyped(within(range, self.len())?)))
    }

    /// Returns two views of the whole buffer, for a launch that uses it as both its input and its
    /// output.
    ///
    /// ```
    /// use cl_safe::{Queue, View, ViewMut};
    ///
    /// let queue = Queue::best()?;
    /// let source = "kernel void twice(global const int *from, global int *to) {
    ///     to[get_global_id(0)] = 2 * from[get_global_id(0)];
    /// }";
    /// let mut twice = queue.context().build(source)?.kernel::<(View<i32>, ViewMut<i32>)>("twice")?;
    /// let mut values = queue.upload(&[1, 2, 3])?;
    /// // SAFETY: each work item reads and writes its own element, and no pointer is `restrict`.
    /// unsafe { twice.launch(&queue, 3, values.in_place())? };
    /// assert_eq!(queue.download(&values)?, [2, 4, 6]);
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    ///
    /// # Safety
    ///
    /// Both views are passed unchanged to one launch, and are used for nothing else. The kernel
    /// allows the two parameters to be the same memory, so neither is `restrict` or `constant`.
    pub unsafe fn in_place(&mut self) -> (View<'_, T>, ViewMut<'_, T>) {
        // SAFETY: the caller vouches that both views go to one launch, whose kernel allows the two
        // parameters to be the same memory.
        unsafe { ViewMut::from(self).in_place() }
    }

    #[inline]
    fn untyped(&self, range: Range<usize>) -> UntypedView<'_> {
        let [start, size] = [range.start, range.len()].map(|count| count * size_of::<T>());
        UntypedView {
            tracker: self.tracker(),
            region: Region::Range { handle: self.handle(), start, size },
        }
    }
}

impl<T: Pod, S: Storage> Buffer<T, S> {
    /// Borrows the buffer as elements of `U`, for a transfer or a kernel to read.
    /// [`cast`](Self::cast) converts the buffer itself.
    ///
    /// ```
    /// let queue = cl_safe::Queue::best()?;
    /// let mut values = queue.upload(&[1.0f32, 2.0])?;
    /// assert_eq!(queue.download(values.view_as::<[f32; 2]>()?)?, [[1.0, 2.0]]);
    /// queue.fill(values.view_as_mut::<u32>()?, 3f32.to_bits())?;
    /// assert_eq!(queue.download(&values)?, [3.0, 3.0]);
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails as [`View::cast`] does.
    pub fn view_as<U: Pod>(&self) -> Result<View<'_, U>> {
        View::from(self).cast()
    }

    /// Like [`view_as`](Self::view_as), but to write.
    ///
    /// # Errors
    ///
    /// Fails as [`View::cast`] does.
    pub fn view_as_mut<U: Pod>(&mut self) -> Result<ViewMut<'_, U>> {
        ViewMut::from(self).cast()
    }
}

/// Returns an error unless `region` can be used as elements of `U`.
fn check_cast<U>(region: Region) -> Result<()> {
    let Region::Range { handle, start, size } = region else {
        return Err(Error::invalid_input("only a buffer or a slice of one can be cast"));
    };
    let (name, each) = (type_name::<U>(), size_of::<U>());
    if each == 0 || !size.is_multiple_of(each) {
        let reason = format!("{size} bytes are not a whole number of `{name}`, which has {each}");
        return Err(Error::invalid_input(reason));
    }
    // Rust's alignment is not enough: a kernel takes `[f32; 4]` for a `float4`, and a fill has to
    // start at a multiple of its pattern. Neither needs more than 128 bytes.
    let step = align_of::<U>().max(1 << (each | 128).trailing_zeros());
    let place = match handle {
        BufferHandle::Object(_) => start,
        BufferHandle::Pointer(pointer) => pointer.at(start).addr(),
    };
    if !place.is_multiple_of(step) {
        let reason = format!("elements of `{name}` have to start at a multiple of {step} bytes");
        return Err(Error::invalid_input(reason));
    }
    Ok(())
}

impl<T> Buffer<T> {
    /// Treats the buffer as a grid, and returns a view of a window into it, to read. Transfers of a
    /// window need OpenCL 1.1.
    ///
    /// # Errors
    ///
    /// Returns [`OutOfBounds`](ErrorKind::OutOfBounds) if the grid has more elements than the
    /// buffer.
    pub fn rect(&self, rect: Rect) -> Result<View<'_, T>> {
        let region = Region::Rect(SendPtr(self.raw()), rect.in_bytes::<T>(self.len())?);
        Ok(View::new(UntypedView { tracker: self.tracker(), region }))
    }

    /// Like [`rect`](Self::rect), but to write.
    ///
    /// # Errors
    ///
    /// Returns [`OutOfBounds`](ErrorKind::OutOfBounds) if the grid has more elements than the
    /// buffer.
    pub fn rect_mut(&mut self, rect: Rect) -> Result<ViewMut<'_, T>> {
        Ok(ViewMut::new(self.rect(rect)?.untyped))
    }
}

/// Resolves `range`, or returns an error if it is not inside `capacity` elements.
#[inline]
pub(crate) fn within(range: impl RangeBounds<usize>, capacity: usize) -> Result<Range<usize>> {
    // No buffer is so long that saturating could bring a range inside it.
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(start) => start.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(end) => end.saturating_add(1),
        Bound::Excluded(&end) => end,
        Bound::Unbounded => capacity.max(start),
    };
    match end.checked_sub(start) {
        Some(_) if end <= capacity => Ok(start..end),
        Some(len) => Err(ErrorKind::OutOfBounds { offset: start, len, capacity }.into()),
        None => {
            Err(Error::invalid_input(format!("the range {start}..{end} ends before it starts")))
        }
    }
}

impl<'a, T, S: Storage> From<&'a Buffer<T, S>> for View<'a, T> {
    #[inline]
    fn from(buffer: &'a Buffer<T, S>) -> Self {
        Self::new(buffer.untyped(0..buffer.len()))
    }
}

impl<'a, T, S: Storage> From<&'a mut Buffer<T, S>> for ViewMut<'a, T> {
    #[inline]
    fn from(buffer: &'a mut Buffer<T, S>) -> Self {
        Self::new(buffer.untyped(0..buffer.len()))
    }
}

impl<'a, T> From<&'a SubBuffer<'_, T>> for View<'a, T> {
    fn from(part: &'a SubBuffer<'_, T>) -> Self {
        (&**part).into()
    }
}

impl<'a, T> From<&'a mut SubBuffer<'_, T>> for ViewMut<'a, T> {
    fn from(part: &'a mut SubBuffer<'_, T>) -> Self {
        (&mut **part).into()
    }
}

impl<'a, T> From<&'a ViewMut<'_, T>> for View<'a, T> {
    #[inline]
    fn from(view: &'a ViewMut<'_, T>) -> Self {
        Self::new(view.untyped)
    }
}

impl<'a, T> From<&'a mut ViewMut<'_, T>> for ViewMut<'a, T> {
    #[inline]
    fn from(view: &'a mut ViewMut<'_, T>) -> Self {
        Self::new(view.untyped)
    }
}
