//! What a transfer reads or writes: all or a part of a buffer or an image.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, Range, RangeBounds};

use super::{Place, Site};
use crate::foundation::error::{ErrorKind, Result};
use crate::foundation::handle::Shared;
use crate::objects::memory::{Buffer, Rect, Storage, SubBuffer};

/// Elements to read. `&buffer` and `&image` convert to one, and their `slice`, `rect` and `region`
/// give one for a part.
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
pub(super) fn within(range: impl RangeBounds<usize>, capacity: usize) -> Result<Range<usize>> {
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
