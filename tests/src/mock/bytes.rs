//! Storage, and windows into it.

use std::alloc::{self, Layout};
use std::rc::Rc;

/// What new memory holds, so that a test sees where nothing has been written.
pub(super) const POISON: u8 = 0xA5;

/// A block of its own, aligned for any OpenCL type.
pub(super) struct Bytes {
    pub(super) start: *mut u8,
    layout: Layout,
}

/// Rows of bytes.
#[derive(Clone, Copy)]
pub(super) struct Window {
    pub(super) start: *mut u8,
    /// The bytes of a row, the rows, and the slices.
    pub(super) size: [usize; 3],
    pub(super) pitch: [usize; 2],
}

impl Bytes {
    pub(super) fn new(size: usize) -> Rc<Self> {
        let layout = Layout::from_size_align(size.max(1), 128).expect("its size has been checked");
        // SAFETY: the layout is not empty, and the block is written only if there is one.
        unsafe {
            let start = alloc::alloc(layout);
            assert!(!start.is_null());
            start.write_bytes(POISON, size);
            Rc::new(Self { start, layout })
        }
    }

    /// How far into the block `address` is, if it is inside.
    pub(super) fn offset_of(&self, address: *mut u8) -> Option<usize> {
        address.addr().checked_sub(self.start.addr()).filter(|offset| *offset < self.layout.size())
    }
}

impl Drop for Bytes {
    fn drop(&mut self) {
        // SAFETY: `new` has allocated `start` with this layout.
        unsafe { alloc::dealloc(self.start, self.layout) };
    }
}

impl Window {
    /// A pitch of zero stands for no gaps.
    pub(super) fn new(start: *mut u8, size: [usize; 3], [row, slice]: [usize; 2]) -> Self {
        let row = if row == 0 { size[0] } else { row };
        Self {
            start,
            size,
            pitch: [row, if slice == 0 { row.saturating_mul(size[1]) } else { slice }],
        }
    }

    pub(super) fn row(start: *mut u8, size: usize) -> Self {
        Self::new(start, [size, 1, 1], [0; 2])
    }

    /// The distance to a byte, a row and a slice.
    pub(super) fn offset(&self, [x, y, z]: [usize; 3]) -> usize {
        let [row, slice] = self.pitch;
        x.saturating_add(y.saturating_mul(row)).saturating_add(z.saturating_mul(slice))
    }

    /// From the first byte to past the last.
    pub(super) fn span(&self) -> usize {
        let [bytes, rows, slices] = self.size;
        self.offset([bytes, rows.saturating_sub(1), slices.saturating_sub(1)])
    }

    pub(super) fn at(self, origin: [usize; 3]) -> Self {
        Self { start: self.start.wrapping_add(self.offset(origin)), ..self }
    }

    fn rows(self) -> impl Iterator<Item = *mut u8> {
        let [_, rows, slices] = self.size;
        (0..rows * slices).map(move |at| self.at([0, at % rows, at / rows]).start)
    }

    /// # Safety
    ///
    /// Both windows are live, and of one size.
    pub(super) unsafe fn copy_to(self, to: Self) {
        // SAFETY: the caller vouches that both windows are live and of one size.
        self.rows().zip(to.rows()).for_each(|(from, to)| unsafe { from.copy_to(to, self.size[0]) });
    }

    /// # Safety
    ///
    /// The window is live, and its rows are whole patterns.
    pub(super) unsafe fn fill(self, pattern: &[u8]) {
        let row = pattern.repeat(self.size[0] / pattern.len());
        // SAFETY: the caller vouches that the window is live, and `row` is no longer than one of
        // its rows.
        self.rows().for_each(|to| unsafe { to.copy_from(row.as_ptr(), row.len()) });
    }
}
