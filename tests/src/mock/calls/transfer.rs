//! Reads, writes, copies and fills of memory objects.

use super::*;

entries! { |call, key|
    enqueue clEnqueueReadBuffer, clEnqueueWriteBuffer(
        id: Id, blocks: u32, start: usize, size: usize, host: *mut u8
    ) {
        let device = call.range(id, start, size)?;
        call.transfer(device, Window::row(host, size), blocks)
    }
    enqueue clEnqueueReadBufferRect, clEnqueueWriteBufferRect(
        id: Id, blocks: u32, origin: &Triple, host_origin: &Triple, size: &Triple,
        row: usize, slice: usize, host_row: usize, host_slice: usize, host: *mut u8
    ) {
        let device = call.rect(id, *origin, *size, [row, slice])?;
        let host = Window::new(host, *size, [host_row, host_slice]).at(*host_origin);
        call.transfer(device, host, blocks)
    }
    enqueue clEnqueueReadImage, clEnqueueWriteImage(
        id: Id, blocks: u32, origin: &Triple, size: &Triple, row: usize, slice: usize, host: *mut u8
    ) {
        let device = call.region(id, origin, size)?;
        let pitch = match call.data::<Memory>(id).kind {
            CL_MEM_OBJECT_IMAGE1D_ARRAY => [slice, 0],
            CL_MEM_OBJECT_IMAGE2D_ARRAY | CL_MEM_OBJECT_IMAGE3D => [row, slice],
            _ => call.check(slice == 0, "a slice pitch for a flat image").map(|()| [row, 0])?,
        };
        call.transfer(device, Window::new(host, device.size, pitch), blocks)
    }
    both clEnqueueCopyBuffer, clCommandCopyBufferKHR(
        from: Id, to: Id, start: usize, at: usize, size: usize
    ) {
        Ok(Work::copy(call.range(from, start, size)?, call.range(to, at, size)?))
    }
    both clEnqueueCopyBufferRect, clCommandCopyBufferRectKHR(
        from: Id, to: Id, origin: &Triple, at: &Triple, size: &Triple,
        row: usize, slice: usize, to_row: usize, to_slice: usize
    ) {
        let from = call.rect(from, *origin, *size, [row, slice])?;
        Ok(Work::copy(from, call.rect(to, *at, *size, [to_row, to_slice])?))
    }
    both clEnqueueCopyImage, clCommandCopyImageKHR(
        from: Id, to: Id, origin: &Triple, at: &Triple, size: &Triple
    ) {
        let (from, to) = (call.region(from, origin, size)?, call.region(to, at, size)?);
        (from.size == to.size).then(|| Work::copy(from, to)).ok_or(Status::IMAGE_FORMAT_MISMATCH)
    }
    both clEnqueueCopyImageToBuffer, clCommandCopyImageToBufferKHR(
        from: Id, to: Id, origin: &Triple, size: &Triple, at: usize
    ) {
        let from = call.region(from, origin, size)?;
        Ok(Work::copy(from, call.rect(to, [at, 0, 0], from.size, [0; 2])?))
    }
    both clEnqueueCopyBufferToImage, clCommandCopyBufferToImageKHR(
        from: Id, to: Id, start: usize, at: &Triple, size: &Triple
    ) {
        let to = call.region(to, at, size)?;
        Ok(Work::copy(call.rect(from, [start, 0, 0], to.size, [0; 2])?, to))
    }
    both clEnqueueFillBuffer, clCommandFillBufferKHR(
        id: Id, pattern: *const u8, width: usize, start: usize, size: usize
    ) {
        let to = call.range(id, start, size)?;
        call.fill(to, array(pattern, width))
    }
    // Only formats whose channels have 32 bits get the right colour.
    both clEnqueueFillImage, clCommandFillImageKHR(
        id: Id, color: &[u8; 16], origin: &Triple, size: &Triple
    ) {
        let to = call.region(id, origin, size)?;
        call.fill(to, &color[..to.size[0] / size[0]])
    }
}

impl Call {
    /// Reads or writes, as the function's name says.
    ///
    /// # Safety
    ///
    /// The windows are of one size, and live when the command runs.
    unsafe fn transfer(&mut self, device: Window, host: Window, blocks: u32) -> Outcome<Work> {
        self.check(host.pitch[0] >= host.size[0], "rows of the host that overlap")?;
        let pins =
            |memory: &Memory| memory.is_pinned() && memory.bytes.offset_of(host.start).is_some();
        let bytes: usize = host.size.iter().product();
        let is_pinned = self.all().any(|(_, memory)| pins(memory));
        match is_pinned {
            true => self.traffic.pinned += bytes,
            false => self.traffic.pageable += bytes,
        }
        let (from, to) = if self.name.contains("Read") { (device, host) } else { (host, device) };
        // SAFETY: the caller vouches that the windows are of one size, and are live when the
        // command runs.
        Ok(unsafe { Work::copy(from, to) }.blocking(blocks))
    }

    /// # Safety
    ///
    /// The window is live when the command runs.
    pub(super) unsafe fn fill(&mut self, to: Window, pattern: &[u8]) -> Outcome<Work> {
        let (pattern, width) = (pattern.to_vec(), pattern.len());
        let is_whole = (to.start.addr() | to.size[0]).is_multiple_of(width);
        self.check(
            width.is_power_of_two() && width <= 128 && is_whole,
            "a pattern that does not fit",
        )?;
        Ok(Work::new(move |_| {
            // SAFETY: the caller vouches that the window is live when the command runs, and its
            // rows have been checked to be whole patterns.
            unsafe { to.fill(&pattern) };
            Ok(())
        }))
    }
}
