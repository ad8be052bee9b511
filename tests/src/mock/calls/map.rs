//! Maps. Only pinned memory is mapped in place; the rest is copied to a block that the unmap frees.

use super::*;
use crate::mock::bytes::POISON;

#[derive(Clone)]
pub(super) struct Mapping {
    device: Window,
    host: Window,
    writes: bool,
    _block: Rc<Bytes>,
}

entries! { |call, key|
    create clEnqueueMapBuffer(
        queue: Id, id: Id, blocks: u32, flags: u64, start: usize, size: usize,
        count: u32, after: *const Id, event: Option<&mut Id>
    ) {
        let device = call.range(id, start, size)?;
        let skew = usize::from(call.faults.misaligned_maps);
        let (start, block) = match call.data::<Memory>(id) {
            memory if memory.is_pinned() => (device.start, memory.bytes.clone()),
            _ => {
                let block = Bytes::new(size + skew);
                (block.start.add(skew), block)
            }
        };
        let work = map(id, flags, device, Window::row(start, size), block).blocking(blocks);
        call.submit(queue, work, array(after, count), event).map(|()| address(start))
    }
    create clEnqueueMapImage(
        queue: Id, id: Id, blocks: u32, flags: u64, origin: &Triple, size: &Triple,
        row: &mut usize, slice: Option<&mut usize>,
        count: u32, after: *const Id, event: Option<&mut Id>
    ) {
        let device = call.region(id, origin, size)?;
        let (block, host) = image::padded(device.size, device.size[0] / size[0]);
        let pitch = match call.data::<Memory>(id).kind {
            CL_MEM_OBJECT_IMAGE1D_ARRAY => [host.size[0], host.pitch[0]],
            CL_MEM_OBJECT_IMAGE2D_ARRAY | CL_MEM_OBJECT_IMAGE3D => host.pitch,
            _ => [host.pitch[0], 0],
        };
        call.check(slice.is_some() || pitch[1] == 0, "no place for the slice pitch")?;
        let pitch = call.faults.map_pitches.unwrap_or(pitch);
        *row = pitch[0];
        set(slice, pitch[1]);
        let work = map(id, flags, device, host, block).blocking(blocks);
        call.submit(queue, work, array(after, count), event).map(|()| address(host.start))
    }
    enqueue clEnqueueUnmapMemObject(id: Id, start: *mut u8) {
        call.get::<Memory>(id)?;
        Ok(unmap(id, start))
    }
    enqueue clEnqueueSVMMap(blocks: u32, flags: u64, start: *mut u8, size: usize) {
        let (id, device) = call.allocation(start, size)?;
        let block = call.data::<Memory>(id).bytes.clone();
        Ok(map(id, flags, device, Window::row(start, size), block).blocking(blocks))
    }
    enqueue clEnqueueSVMUnmap(start: *mut u8) { Ok(unmap(call.allocation(start, 1)?.0, start)) }
}

/// # Safety
///
/// The windows are of one size. `id` keeps `device` alive, and `id` or `block` keeps `host` alive.
unsafe fn map(id: Id, flags: u64, device: Window, host: Window, block: Rc<Bytes>) -> Work {
    let mapping = Mapping { device, host, writes: flags != CL_MAP_READ, _block: block };
    Work::new(move |ledger| {
        // SAFETY: the caller vouches that the windows are of one size, and that `id` and `block`,
        // which the command holds, keep them alive.
        unsafe { device.copy_to(host) };
        ledger.data::<Memory>(id).maps.push(mapping.clone());
        Ok(())
    })
}

fn unmap(id: Id, start: *mut u8) -> Work {
    let work = Work::new(move |ledger| {
        let maps = &mut ledger.data::<Memory>(id).maps;
        let Some(at) = maps.iter().position(|mapping| mapping.host.start == start) else {
            return Err(ledger.violate("an unmap", "an address that is not mapped"));
        };
        let Mapping { device, host, writes, _block } = maps.remove(at);
        // SAFETY: the mapping's windows are of one size, and `id` and `_block` keep them alive.
        unsafe {
            if writes {
                host.copy_to(device);
            }
            if host.start != device.start {
                host.fill(&[POISON]);
            }
        }
        Ok(())
    });
    Work { role: Role::Unmap, ..work }
}
