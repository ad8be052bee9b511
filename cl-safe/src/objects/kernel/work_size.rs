//! The range that a kernel runs over.

use std::{fmt, ptr};

use crate::foundation::error::{Error, Result};

/// The number of work items in a launch, in 1 to 3 dimensions, and how they are grouped.
///
/// The *global size* is the number of work items. A launch that needs nothing else can pass a
/// number or an array, which converts to a `WorkSize`.
///
/// Work items run in *work-groups*, whose members can share [`Local`](crate::Local) memory and wait
/// for each other at a barrier. The size of a group is the [`local`](Self::local) size, which has
/// to divide the global size. [`covering`](Self::covering) rounds the global size up so that it
/// does.
///
/// ```
/// let tiles = cl_safe::WorkSize::new([1920, 1080]).local([16, 8]);
/// assert_eq!(tiles.to_string(), "[1920, 1080] in work-groups of [16, 8]");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct WorkSize<const N: usize> {
    pub(super) global: [usize; N],
    pub(super) local: Option<[usize; N]>,
    offset: Option<[usize; N]>,
}

impl<const N: usize> WorkSize<N> {
    /// Creates a size of `global` work items in each dimension. The driver chooses the size of a
    /// work-group.
    #[inline]
    pub fn new(global: [usize; N]) -> Self {
        const { assert!(N >= 1 && N <= 3, "a launch has 1 to 3 dimensions") };
        Self { global, local: None, offset: None }
    }

    /// Creates the fewest whole work-groups of size `local` that cover `items` work items in each
    /// dimension.
    ///
    /// The last groups may reach past `items`. So pass that count to the kernel too, and make it
    /// skip any work item whose global ID is too large.
    ///
    /// ```
    /// use cl_safe::WorkSize;
    ///
    /// assert_eq!(WorkSize::covering([1000], [256]), WorkSize::new([1024]).local([256]));
    /// ```
    #[inline]
    pub fn covering(items: [usize; N], local: [usize; N]) -> Self {
        // A launch refuses an empty work-group, and an ID that overflows.
        let whole = |axis: usize| items[axis].checked_next_multiple_of(local[axis]);
        let size =
            Self::new(std::array::from_fn(|axis| whole(axis).unwrap_or(usize::MAX))).local(local);
        if (0..N).all(|axis| whole(axis).is_some()) { size } else { size.offset([1; N]) }
    }

    /// Sets the size of a work-group.
    #[inline]
    pub fn local(self, local: [usize; N]) -> Self {
        Self { local: Some(local), ..self }
    }

    /// Sets the first work item's global ID.
    #[inline]
    pub fn offset(self, offset: [usize; N]) -> Self {
        Self { offset: Some(offset), ..self }
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.global.contains(&0)
    }

    /// Refuses what a driver would mishandle: drivers divide by the local size, and add the offset
    /// without checking for overflow.
    #[inline]
    pub(super) fn check(&self) -> Result<()> {
        let overflows = |offset: [usize; N]| {
            offset.iter().zip(self.global).any(|(offset, size)| offset.checked_add(size).is_none())
        };
        if self.local.is_some_and(|local| local.contains(&0)) || self.offset.is_some_and(overflows)
        {
            return Err(Error::invalid_input(format!(
                "{self} is no range to launch: a work-group is empty, or an ID overflows"
            )));
        }
        Ok(())
    }

    /// Returns pointers to the offset, the global size and the local size. A part that is not set
    /// is null.
    #[inline]
    pub(crate) fn parts(&self) -> [*const usize; 3] {
        let optional =
            |part: &Option<[usize; N]>| part.as_ref().map_or(ptr::null(), |it| it.as_ptr());
        [optional(&self.offset), self.global.as_ptr(), optional(&self.local)]
    }
}

impl From<usize> for WorkSize<1> {
    #[inline]
    fn from(global: usize) -> Self {
        Self::new([global])
    }
}

impl<const N: usize> From<[usize; N]> for WorkSize<N> {
    #[inline]
    fn from(global: [usize; N]) -> Self {
        Self::new(global)
    }
}

impl<const N: usize> fmt::Display for WorkSize<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.global)?;
        self.offset.map_or(Ok(()), |offset| write!(f, " from {offset:?}"))?;
        self.local.map_or(Ok(()), |local| write!(f, " in work-groups of {local:?}"))
    }
}
