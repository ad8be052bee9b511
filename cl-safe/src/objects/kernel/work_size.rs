//! The range that a kernel runs over.

use std::{fmt, ptr};

use crate::discovery::device::Device;
use crate::foundation::error::{Error, Result};
use crate::foundation::quirks::Quirks;
use crate::ordering::KernelVariant;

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
    global: [usize; N],
    local: Option<[usize; N]>,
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
}

/// A [`WorkSize`] of any number of dimensions. Each unused axis has one work item.
#[derive(Clone, Copy)]
pub(crate) struct NdRange {
    dimensions: usize,
    pub(super) global: [usize; 3],
    pub(super) local: Option<[usize; 3]>,
    offset: Option<[usize; 3]>,
}

impl<const N: usize> From<WorkSize<N>> for NdRange {
    #[inline]
    fn from(WorkSize { global, local, offset }: WorkSize<N>) -> Self {
        let padded =
            |part: [usize; N], rest| [0, 1, 2].map(|axis| *part.get(axis).unwrap_or(&rest));
        let (local, offset) =
            (local.map(|local| padded(local, 1)), offset.map(|offset| padded(offset, 0)));
        Self { dimensions: N, global: padded(global, 1), local, offset }
    }
}

impl NdRange {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.global.contains(&0)
    }

    #[inline]
    pub(crate) fn dimensions(&self) -> u32 {
        self.dimensions as u32
    }

    /// Refuses what a driver would mishandle: drivers divide by the local size, and add the offset and
    /// multiply the sizes without checking for overflow.
    #[inline]
    pub(super) fn check(&self, device: &Device, quirks: &Quirks) -> Result<()> {
        let overflows = |offset: [usize; 3]| {
            offset.iter().zip(self.global).any(|(offset, size)| offset.checked_add(size).is_none())
        };
        if self.local.is_some_and(|local| local.contains(&0)) || self.offset.is_some_and(overflows)
        {
            return Err(Error::invalid_input(format!(
                "{self} is no range to launch: a work-group is empty, or an ID overflows"
            )));
        }
        match self.global.into_iter().try_fold(1, usize::checked_mul) {
            Some(items) if items <= u32::MAX as usize => Ok(()),
            items => self.check_large(items, device, quirks),
        }
    }

    #[cold]
    fn check_large(&self, items: Option<usize>, device: &Device, quirks: &Quirks) -> Result<()> {
        // A driver that chooses the size of the groups finds at least this power of two.
        let chosen = 1 << self.global[0].trailing_zeros().min(6);
        let group =
            self.local.map_or(chosen, |local| local.into_iter().fold(1, usize::saturating_mul));
        let limit = match items {
            _ if self.is_empty() => return Ok(()),
            None => "the number of its work items overflows".to_owned(),
            Some(_) if quirks.counts_items_in_32_bits => {
                format!("{device} runs fewer than 2^32 work items at once")
            }
            Some(items) if quirks.counts_groups_in_32_bits && items / group > u32::MAX as usize => {
                format!("{device} runs fewer than 2^32 work-groups at once")
            }
            Some(_) => return Ok(()),
        };
        Err(Error::invalid_input(format!("{self} is no range to launch: {limit}")))
    }

    /// Sets the work-group size to the used axes of `local`.
    pub(super) fn set_local(&mut self, local: [usize; 3]) {
        self.local =
            Some([0, 1, 2].map(|axis| if axis < self.dimensions { local[axis] } else { 1 }));
    }

    /// Returns pointers to the offset, the global size and the local size. A part that is not set
    /// is null.
    #[inline]
    pub(crate) fn parts(&self) -> [*const usize; 3] {
        let optional =
            |part: &Option<[usize; 3]>| part.as_ref().map_or(ptr::null(), |sizes| sizes.as_ptr());
        [optional(&self.offset), self.global.as_ptr(), optional(&self.local)]
    }

    pub(super) fn variant(&self) -> KernelVariant {
        let has_offset = self.offset.is_some_and(|offset| offset != [0; 3]);
        KernelVariant { has_offset, widest_axis: self.global.into_iter().fold(0, usize::max) }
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
        NdRange::from(*self).fmt(f)
    }
}

impl fmt::Display for NdRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let used = ..self.dimensions;
        write!(f, "{:?}", &self.global[used])?;
        self.offset.map_or(Ok(()), |offset| write!(f, " from {:?}", &offset[used]))?;
        self.local.map_or(Ok(()), |local| write!(f, " in work-groups of {:?}", &local[used]))
    }
}
