//! What a transfer or a launch reads or writes: all or a part of a buffer or an image.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, Range, RangeBounds};

use super::{Place, Site};
use crate::foundation::error::{ErrorKind, Result};
use crate::foundation::handle::Shared;
use crate::objects::memory::{Buffer, Rect, Storage, SubBuffer};

/// Elements to read. `&buffer` and `&image` convert to one, and their `slice`, `rect` and `region`
/// give one for a part.
///
/// # As a kernel's argument
///
/// A slice of a buffer is a kernel's argument wherever it starts, and so is a [`ViewMut`] of one.
/// A view for reading borrows with `&`, so threads can each launch on their own slice of one buffer.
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
/// When something is copied back, the event of [`start`](crate::Kernel::start) is that copy's.
/// A window or a region of an image is no argument.
#[derive(Clone, Copy)]
pub struct View<'a, T> {
    pub(crate) site: Site<'a>,
    element: PhantomData<&'a [T]>,
}

/// Elements to write. `&mut buffer` and `&mut image` convert to one, and their `slice_mut`,
/// `rect_mut` and `region_mut` give one for a part.
pub struct ViewMut<'a, T> {
    pub(crate) site: Site<'a>,
    element: PhantomData<&'a mut [T]>,
}

macro_rules! views {
    ($($view:ident),*) => {$(
        impl<'a, T> $view<'a, T> {
            #[inline]
            pub(crate) fn new(site: Site<'a>) -> Self {
                Self { site, element: PhantomData }
            }

            /// The number of elements.
            #[inline]
            pub fn len(&self) -> usize {
                self.site.place.bytes() / size_of::<T>()
            }

            /// Whether there are none.
            pub fn is_empty(&self) -> bool {
                self.site.place.bytes() == 0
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
    /// Some of the elements of a slice.
    ///
    /// # Errors
    ///
    /// The range is not inside the view, or the view is a window or of an image.
    pub fn slice(self, range: impl RangeBounds<usize>) -> Result<Self> {
        Ok(Self::new(self.site.narrowed::<T>(within(range, self.len())?)?))
    }
}

impl<'a, T> ViewMut<'a, T> {
    /// Some of the elements of a slice.
    ///
    /// # Errors
    ///
    /// The range is not inside the view, or the view is a window or of an image.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<ViewMut<'_, T>> {
        Ok(ViewMut::new(self.site.narrowed::<T>(within(range, self.len())?)?))
    }

    /// The same elements twice, for a launch that has them as both its input and its output.
    ///
    /// # Safety
    ///
    /// As for [`Buffer::in_place`].
    pub unsafe fn in_place(self) -> (View<'a, T>, Self) {
        (View::new(self.site), self)
    }
}

impl<T, S: Storage> Buffer<T, S> {
    /// These elements, to read.
    #[inline]
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<View<'_, T>> {
        Ok(View::new(self.site(within(range, self.len())?)))
    }

    /// These elements, to write.
    #[inline]
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<ViewMut<'_, T>> {
        Ok(ViewMut::new(self.site(within(range, self.len())?)))
    }

    /// The whole buffer twice, for a launch that has it as both its input and its output.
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
    /// The two views are used only as they are, as arguments of one launch. The kernel allows
    /// those to be the same memory, so neither is `restrict` or `constant`.
    pub unsafe fn in_place(&mut self) -> (View<'_, T>, ViewMut<'_, T>) {
        // SAFETY: the caller's promise is the same.
        unsafe { ViewMut::from(self).in_place() }
    }

    #[inline]
    fn site(&self, range: Range<usize>) -> Site<'_> {
        let [start, size] = [range.start, range.len()].map(|count| count * size_of::<T>());
        Site { tracker: self.tracker(), place: Place::Range { store: self.store(), start, size } }
    }
}

impl<T> Buffer<T> {
    /// A window into the buffer, taken as a grid, to read. Needs OpenCL 1.1.
    pub fn rect(&self, rect: Rect) -> Result<View<'_, T>> {
        let place = Place::Rect(Shared(self.raw()), rect.in_bytes::<T>(self.len())?);
        Ok(View::new(Site { tracker: self.tracker(), place }))
    }

    /// A window into the buffer, taken as a grid, to write. Needs OpenCL 1.1.
    pub fn rect_mut(&mut self, rect: Rect) -> Result<ViewMut<'_, T>> {
        Ok(ViewMut::new(self.rect(rect)?.site))
    }
}

/// `range`, if it is inside `capacity` elements.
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
        None => Err(crate::foundation::error::Error::invalid_input(format!(
            "the range {start}..{end} ends before it starts"
        ))),
    }
}

impl<'a, T, S: Storage> From<&'a Buffer<T, S>> for View<'a, T> {
    #[inline]
    fn from(buffer: &'a Buffer<T, S>) -> Self {
        Self::new(buffer.site(0..buffer.len()))
    }
}

impl<'a, T, S: Storage> From<&'a mut Buffer<T, S>> for ViewMut<'a, T> {
    #[inline]
    fn from(buffer: &'a mut Buffer<T, S>) -> Self {
        Self::new(buffer.site(0..buffer.len()))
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
        Self::new(view.site)
    }
}

impl<'a, T> From<&'a mut ViewMut<'_, T>> for ViewMut<'a, T> {
    #[inline]
    fn from(view: &'a mut ViewMut<'_, T>) -> Self {
        Self::new(view.site)
    }
}
