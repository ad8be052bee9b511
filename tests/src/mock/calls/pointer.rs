//! SVM and Intel's USM, which are freed at once, whatever still uses them.

use super::*;

entries! { |call, key|
    value clSVMAlloc(context: Id, flags: u64, size: usize, align: u32) {
        call.pointer(context, size, flags & CL_MEM_SVM_FINE_GRAIN_BUFFER != 0)
    }
    create clHostMemAllocINTEL(context: Id, list: usize, size: usize, align: u32) {
        call.pointer(context, size, true)
    }
    create clDeviceMemAllocINTEL, clSharedMemAllocINTEL(
        context: Id, device: &Object, list: usize, size: usize, align: u32
    ) {
        call.check_device(context, device)?;
        call.pointer(context, size, call.name == "clSharedMemAllocINTEL")
    }
    status clSVMFree, clMemFreeINTEL(context: Id, start: *mut u8) {
        call.get::<Context>(context)?;
        call.allocation(start, 1).map(|(id, _)| call.release(id))
    }
    enqueue clEnqueueSVMFree(count: u32, starts: *const *mut u8, callback: usize, data: usize) {
        let ids = array(starts, count).iter().map(|start| Ok(call.allocation(*start, 1)?.0));
        let ids: Vec<_> = ids.collect::<Outcome<_>>()?;
        let free = Work::new(move |ledger| {
            ids.iter().for_each(|id| ledger.release(*id));
            Ok(())
        });
        Ok(Work { role: Role::Unmap, ..free })
    }
    enqueue clEnqueueSVMMemcpy, clEnqueueMemcpyINTEL(
        blocks: u32, to: *mut u8, from: *mut u8, size: usize
    ) {
        let [from, to] = [from, to].map(|start| match call.find(start) {
            Some(_) => call.allocation(start, size).map(|(_, window)| window),
            None => Ok(Window::row(start, size)),
        });
        Ok(Work::copy(from?, to?).blocking(blocks))
    }
    enqueue clEnqueueSVMMemFill, clEnqueueMemFillINTEL(
        start: *mut u8, pattern: *const u8, width: usize, size: usize
    ) {
        let (_, to) = call.allocation(start, size)?;
        call.fill(to, array(pattern, width))
    }
    enqueue clEnqueueSVMMigrateMem(count: u32, start: &*mut u8, size: &usize, flags: u64) {
        call.allocation(*start, *size).map(|_| Work::nothing(Role::Plain))
    }
    enqueue clEnqueueMigrateMemINTEL(start: *mut u8, size: usize, flags: u64) {
        call.allocation(start, size).map(|_| Work::nothing(Role::Plain))
    }
}

impl Call {
    /// Unless it `is_shared`, the host finds only poison at its address while it is not mapped.
    fn pointer(&mut self, context: Id, size: usize, is_shared: bool) -> Outcome<Id> {
        let mut memory = Memory::new(size, 0);
        let block = if is_shared { memory.bytes.clone() } else { Bytes::new(size) };
        let start = block.start;
        memory.address = Some(block);
        // SAFETY: there is no host pointer.
        let id = unsafe { self.allocate(context, memory, std::ptr::null_mut(), [])? };
        self.unheld(id);
        Ok(address(start))
    }

    /// The allocation that `start` is in, and how far.
    pub(super) fn find(&self, start: *mut u8) -> Option<(Id, usize)> {
        self.all::<Memory>()
            .find_map(|(id, memory)| Some((id, memory.address.as_ref()?.offset_of(start)?)))
    }

    /// The allocation that `start` is in, and the bytes from there as commands see them.
    pub(super) fn allocation(&mut self, start: *mut u8, size: usize) -> Outcome<(Id, Window)> {
        let found = self.find(start);
        self.check(found.is_some(), "an address that is not allocated")?;
        let (id, offset) = found.unwrap_or_default();
        Ok((id, self.range(id, offset, size)?))
    }
}
