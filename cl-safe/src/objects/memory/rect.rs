//! Rectangles and boxes in linear memory.

use std::ops::Range;

use crate::foundation::error::{Error, ErrorKind, Result};

/// A rectangular window into a grid of 1 to 3 dimensions that is stored row by row.
///
/// A buffer or a slice is linear, but it often holds a picture or a matrix. A `Rect` gives the size
/// of that grid and a range along each axis, all counted in elements. Pass it to
/// [`Buffer::rect`](crate::Buffer::rect) or [`Queue::read_rect`](crate::Queue::read_rect) to
/// transfer only that window.
///
/// ```
/// // The middle of a picture that is 6 wide and 4 high.
/// let middle = cl_safe::Rect::new([6, 4], [1..5, 1..3])?;
/// assert_eq!(middle.len(), 8);
/// # Ok::<(), cl_safe::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rect {
    pub(crate) origin: [usize; 3],
    pub(crate) size: [usize; 3],
    /// The distance from one row to the next, and from one slice to the next.
    pub(crate) pitch: [usize; 2],
    /// The number of elements in the whole grid.
    pub(crate) room: usize,
}

impl Rect {
    /// Describes a `window` of a grid whose size is `grid`. Both list x first, which is the axis
    /// along which elements are adjacent in memory.
    ///
    /// # Errors
    ///
    /// Returns [`OutOfRegion`](ErrorKind::OutOfRegion) if a range is reversed or reaches outside
    /// the grid, or [`InvalidInput`](ErrorKind::InvalidInput) if the grid's size overflows.
    pub fn new<const N: usize>(grid: [usize; N], window: [Range<usize>; N]) -> Result<Self> {
        let (origin, size) = region_of(&grid, window)?;
        let along = |axis| grid.get(axis).copied().unwrap_or(1);
        let slice = along(0).checked_mul(along(1));
        match slice.and_then(|slice| Some((slice, slice.checked_mul(along(2))?))) {
            Some((slice, room)) => Ok(Self { origin, size, pitch: [along(0), slice], room }),
            None => Err(Error::invalid_input(format!(
                "a grid of {grid:?} is more than can be addressed"
            ))),
        }
    }

    /// Returns the window that covers a whole grid. The product of `size` must not overflow.
    pub(crate) fn whole(size: [usize; 3]) -> Self {
        let slice = size[0] * size[1];
        Self { origin: [0; 3], size, pitch: [size[0], slice], room: slice * size[2] }
    }

    /// Returns the number of elements in the window.
    pub fn len(&self) -> usize {
        self.size.iter().product()
    }

    /// Returns whether the window has no elements.
    pub fn is_empty(&self) -> bool {
        self.size.contains(&0)
    }

    /// The index of the window's first element.
    pub(crate) fn start(&self) -> usize {
        self.origin[0] + self.origin[1] * self.pitch[0] + self.origin[2] * self.pitch[1]
    }

    /// Converts the window to bytes, or returns an error if its grid does not fit in `capacity`
    /// elements of `T`.
    pub(crate) fn in_bytes<T>(&self, capacity: usize) -> Result<Self> {
        if self.room > capacity {
            return Err(ErrorKind::OutOfBounds { offset: 0, len: self.room, capacity }.into());
        } else if self.is_empty() {
            return Ok(Self::whole([0; 3]));
        }
        let each = size_of::<T>();
        let scaled = |[x, y, z]: [usize; 3]| [x * each, y, z];
        Ok(Self {
            origin: scaled(self.origin),
            size: scaled(self.size),
            pitch: self.pitch.map(|pitch| pitch * each),
            room: self.room * each,
        })
    }
}

/// The origin and size of `window` in three dimensions, if it is inside `extent`.
pub(crate) fn region_of<const N: usize>(
    extent: &[usize],
    window: [Range<usize>; N],
) -> Result<([usize; 3], [usize; 3])> {
    const { assert!(N >= 1 && N <= 3, "a window has 1 to 3 dimensions") };
    let (mut origin, mut size) = ([0; 3], [1; 3]);
    for (axis, (range, &end)) in window.iter().zip(extent).enumerate() {
        if range.start > range.end || range.end > end {
            let (window, extent) = (window.to_vec(), extent.to_vec());
            return Err(ErrorKind::OutOfRegion { window, extent }.into());
        }
        (origin[axis], size[axis]) = (range.start, range.len());
    }
    Ok((origin, size))
}
