//! Parts of a buffer that are buffers of their own.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Range, RangeBounds};
use std::ptr;
use std::sync::Arc;

use bytemuck::Pod;
use cl_raw::{CL_BUFFER_CREATE_TYPE_REGION, CL_MEM_REFERENCE_COUNT, cl_buffer_region, cl_mem};

use super::view::within;
use crate::foundation::arguments::answer;
use crate::foundation::call::create;
use crate::foundation::error::{Error, Result};
use crate::foundation::handle::{Owned, Ownership};
use crate::objects::memory::{Buffer, Memory};
use crate::ordering::{AccessTracker, KeptPart};

/// A part of a [`Buffer`], which it borrows, and as which it can be used.
#[derive(Debug)]
pub struct SubBuffer<'a, T> {
    part: Buffer<T>,
    whole: PhantomData<&'a mut Buffer<T>>,
}

impl<T: Pod> Buffer<T> {
    /// A part for a kernel to take. It starts at a multiple of [`sub_buffer_step`](Self::sub_buffer_step).
    ///
    /// For a transfer, [`slice`](Self::slice) is enough, and starts anywhere.
    #[doc(alias = "clCreateSubBuffer")]
    pub fn sub_buffer(&mut self, range: impl RangeBounds<usize>) -> Result<SubBuffer<'_, T>> {
        let range = within(range, self.len())?;
        Ok(self.split([range])?.remove(0))
    }

    /// Parts that do not overlap, which can be used at the same time, as by several devices.
    pub fn split(
        &mut self,
        ranges: impl IntoIterator<Item = Range<usize>>,
    ) -> Result<Vec<SubBuffer<'_, T>>> {
        let ranges: Vec<_> = ranges.into_iter().collect();
        self.check_parts(ranges.clone())?;
        let core = self.context().core();
        self.tracker
            .kept_parts()
            .retain(|part| references(&part.handle).is_ok_and(|count| count > 1));
        let rejoin = |part| Rejoin { whole: self.tracker.clone(), part };
        let trackers: Vec<_> = self.tracker.divide(ranges.len())?.into_iter().map(rejoin).collect();
        let parts = trackers.into_iter().zip(ranges).map(|(rejoin, range)| {
            let [origin, size] = [range.start, range.len()].map(|count| count * size_of::<T>());
            let region = cl_buffer_region { origin, size };
            let (kind, region) = (CL_BUFFER_CREATE_TYPE_REGION, ptr::from_ref(&region).cast());
            // SAFETY: the region is inside the buffer, and the result a new reference.
            let handle = unsafe {
                Owned::new(core, create!(core, clCreateSubBuffer(self.as_raw(), 0, kind, region))?)
            };
            self.keep(&handle)?;
            let mut memory = Memory::tracked_by(handle, rejoin.part.clone());
            memory.epilogue = Some(Box::new(rejoin));
            Ok(SubBuffer { part: Buffer::new(memory, range.len()), whole: PhantomData })
        });
        parts.collect()
    }

    /// The number of elements that the start of a part has to be a multiple of, on every device.
    pub fn sub_buffer_step(&self) -> Result<usize> {
        let mut bytes = 1;
        for device in self.context().devices() {
            bytes = bytes.max((device.mem_base_addr_align()? as usize / 8).next_power_of_two());
        }
        Ok(bytes >> bytes.trailing_zeros().min(size_of::<T>().trailing_zeros()))
    }

    /// Where the driver must not have the last reference, keeps one until a split finds it idle.
    fn keep(&self, part: &Owned<cl_mem>) -> Result<()> {
        if self.context().quirks().sub_buffer_release_races {
            // SAFETY: the part is live.
            let handle = unsafe { Ownership::Borrowed.take(part.core(), part.raw())? };
            self.tracker.kept_parts().push(KeptPart { range: None, handle: Arc::new(handle) });
        }
        Ok(())
    }

    fn check_parts(&self, mut ranges: Vec<Range<usize>>) -> Result<()> {
        if self.associated_memobject()?.is_some() {
            return Err(Error::invalid_input(
                "a sub-buffer has no parts; take them from the whole",
            ));
        }
        let (step, mut taken) = (self.sub_buffer_step()?, 0);
        ranges.sort_by_key(|range| range.start);
        for range in ranges {
            let fault = match within(range.clone(), self.len())? {
                range if range.is_empty() => "is empty".to_owned(),
                range if range.start < taken => "overlaps another".to_owned(),
                range if !range.start.is_multiple_of(step) => {
                    format!("does not start at a multiple of {step} elements, as the device needs")
                }
                range => {
                    taken = range.end;
                    continue;
                }
            };
            return Err(Error::invalid_input(format!("the sub-buffer {range:?} {fault}")));
        }
        Ok(())
    }
}

fn references(memory: &Owned<cl_mem>) -> Result<u32> {
    let key = CL_MEM_REFERENCE_COUNT;
    // SAFETY: the object is live, and `answer` gives a buffer of the size that it says.
    let ask =
        |n, to, got| unsafe { memory.core().clGetMemObjectInfo(memory.raw(), key, n, to, got) };
    answer("clGetMemObjectInfo", key, ask)
}

/// Hands a part's commands to the whole when the part is dropped.
struct Rejoin {
    whole: Arc<AccessTracker>,
    part: Arc<AccessTracker>,
}

impl Drop for Rejoin {
    fn drop(&mut self) {
        self.whole.join(&self.part);
    }
}

impl<T> Deref for SubBuffer<'_, T> {
    type Target = Buffer<T>;

    fn deref(&self) -> &Buffer<T> {
        &self.part
    }
}

/// A part that is swapped out of its borrow this way keeps the whole unusable while it lives.
impl<T> DerefMut for SubBuffer<'_, T> {
    fn deref_mut(&mut self) -> &mut Buffer<T> {
        &mut self.part
    }
}

/// Makes the borrow last until the part is released.
impl<T> Drop for SubBuffer<'_, T> {
    fn drop(&mut self) {}
}
