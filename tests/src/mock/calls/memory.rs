//! Buffers and pipes, and the room that memory takes on a device.

use super::*;
use crate::mock::{Allocation, send_message};

/// A buffer, an image, a pipe, SVM or USM.
pub(super) struct Memory {
    /// What commands work on. A part shares its whole's.
    pub(super) bytes: Rc<Bytes>,
    /// All of it. Only an image has more than a row.
    pub(super) whole: Window,
    /// The bytes of a pixel, for an image.
    pub(super) pixel: Option<usize>,
    pub(super) kind: cl_mem_object_type,
    pub(super) flags: cl_mem_flags,
    /// What the program knows SVM or USM by. For coarse SVM it is not `bytes`.
    pub(super) address: Option<Rc<Bytes>>,
    pub(super) maps: Vec<map::Mapping>,
    /// The object that it is a part of.
    pub(super) parent: Id,
    /// The device that has found room for it.
    home: Option<usize>,
}

entries! { |call, key|
    create clCreateBuffer(context: Id, flags: u64, size: usize, host: *mut u8) {
        call.allocate(context, Memory::new(size, flags), host, [])
    }
    create clCreateBufferWithProperties(
        context: Id, list: *const u64, flags: u64, size: usize, host: *mut u8
    ) {
        let list = Answer::list(&[pairs(list).as_flattened(), &[0]].concat());
        call.allocate(context, Memory::new(size, flags), host, [(CL_MEM_PROPERTIES, list)])
    }
    create clCreateSubBuffer(buffer: Id, flags: u64, kind: u32, region: &cl_buffer_region) {
        let whole = call.range(buffer, region.origin, region.size)?;
        let is_whole = call.data::<Memory>(buffer).parent == Id::NULL;
        call.check(is_whole && region.origin.is_multiple_of(16), "a part's part, or misaligned")?;
        let part = call.part_of(buffer, whole);
        Ok(call.add_memory(part, answers![CL_MEM_OFFSET => region.origin]))
    }
    create clCreatePipe(context: Id, flags: u64, size: u32, packets: u32, list: usize) {
        let bytes = size as usize * packets as usize;
        let pipe = Memory::new(bytes, flags).of_kind(CL_MEM_OBJECT_PIPE);
        let answers = answers![CL_PIPE_PACKET_SIZE => size, CL_PIPE_MAX_PACKETS => packets];
        call.allocate(context, pipe, std::ptr::null_mut(), answers)
    }
    enqueue clEnqueueMigrateMemObjects(count: u32, objects: *const Id, flags: u64) {
        call.touch(array(objects, count))
    }
}

impl Memory {
    pub(super) fn new(size: usize, flags: cl_mem_flags) -> Self {
        let bytes = Bytes::new(size);
        Self::over(Window::row(bytes.start, size), bytes, flags)
    }

    fn over(whole: Window, bytes: Rc<Bytes>, flags: cl_mem_flags) -> Self {
        let (kind, maps, parent) = (CL_MEM_OBJECT_BUFFER, Vec::new(), Id::NULL);
        Self { bytes, whole, pixel: None, kind, flags, address: None, maps, parent, home: None }
    }

    pub(super) fn of_kind(self, kind: cl_mem_object_type) -> Self {
        Self { kind, ..self }
    }

    pub(super) fn is_pinned(&self) -> bool {
        self.flags & CL_MEM_ALLOC_HOST_PTR != 0
    }
}

impl Call {
    /// # Safety
    ///
    /// `host` is null, or has all of `memory`'s rows, with no gaps.
    pub(super) unsafe fn allocate(
        &mut self,
        context: Id,
        mut memory: Memory,
        host: *mut u8,
        answers: impl IntoIterator<Item = (u32, Answer)>,
    ) -> Outcome<Id> {
        let device = self.get::<Context>(context)?.devices[0];
        self.check(memory.whole.span() > 0, "empty memory")?;
        let copies = memory.flags & CL_MEM_COPY_HOST_PTR != 0;
        self.check(copies != host.is_null(), "a host pointer that its flags do not agree with")?;
        if copies {
            // SAFETY: `host` is not null, so the caller vouches that it has all of `memory`'s rows.
            unsafe { Window::new(host, memory.whole.size, [0; 2]).copy_to(memory.whole) };
        }
        if !memory.is_pinned() && !matches!(device.memory_limit, Some((_, Allocation::Lazy))) {
            memory.home = Some(self.find_room(device, memory.whole.span())?);
        }
        Ok(self.add_memory(memory, answers))
    }

    pub(super) fn add_memory(
        &mut self,
        memory: Memory,
        answers: impl IntoIterator<Item = (u32, Answer)>,
    ) -> Id {
        let common = answers![
            CL_MEM_TYPE => memory.kind,
            CL_MEM_FLAGS => memory.flags,
            CL_MEM_SIZE => memory.whole.span(),
            CL_MEM_CONTEXT => self.context.unwrap_or_default(),
            CL_MEM_ASSOCIATED_MEMOBJECT => memory.parent,
        ];
        self.create(memory, common.into_iter().chain(answers))
    }

    pub(super) fn part_of(&mut self, parent: Id, window: Window) -> Memory {
        let Memory { bytes, flags, .. } = self.data(parent);
        Memory { parent, ..Memory::over(window, bytes.clone(), *flags) }
    }

    /// A command that uses `objects`, and changes nothing.
    pub(super) fn touch(&mut self, objects: &[Id]) -> Outcome<Work> {
        objects.iter().try_for_each(|object| self.get::<Memory>(*object).map(drop))?;
        Ok(Work::nothing(Role::Plain))
    }

    /// A window into a buffer, with its origin and size in bytes, rows and slices.
    pub(super) fn rect(
        &mut self,
        id: Id,
        origin: Triple,
        size: Triple,
        pitch: [usize; 2],
    ) -> Outcome<Window> {
        let &mut Memory { whole, kind, .. } = self.get(id)?;
        let window = Window::new(whole.start, size, pitch);
        let end = window.offset(origin).saturating_add(window.span());
        self.check(kind == CL_MEM_OBJECT_BUFFER, "no buffer")?;
        self.check(
            !size.contains(&0) && end <= whole.span(),
            "an empty range, or one out of bounds",
        )?;
        let [row, slice] = window.pitch;
        self.check(row >= size[0] && slice >= row * size[1] && slice % row == 0, "wrong pitches")?;
        Ok(window.at(origin))
    }

    pub(super) fn range(&mut self, id: Id, start: usize, size: usize) -> Outcome<Window> {
        self.rect(id, [start, 0, 0], [size, 1, 1], [0; 2])
    }

    /// Finds room on a lazy `device` for the memory that the call uses, or says why it cannot.
    pub(in crate::mock) fn make_resident(&mut self, device: &Object) -> Outcome {
        for mut id in self.used.clone() {
            while let Some(memory) = self.entry(id).data.downcast_ref::<Memory>() {
                let size = memory.whole.span();
                if memory.parent != Id::NULL {
                    id = memory.parent;
                    continue;
                } else if memory.home.is_none() && !memory.is_pinned() {
                    let context = std::ptr::without_provenance_mut(self.entry(id).context.0);
                    let home = self.find_room(device, size).inspect_err(|_| {
                        self.due.push(Box::new(move || send_message(context, c"out of memory")));
                    });
                    self.data::<Memory>(id).home = Some(home?);
                }
                break;
            }
        }
        Ok(())
    }

    fn find_room(&self, device: &Object, size: usize) -> Outcome<usize> {
        match device.memory_limit {
            Some((limit, _)) if self.memory_in_use(device.address()) + size > limit => {
                Err(Status::MEM_OBJECT_ALLOCATION_FAILURE)
            }
            _ => Ok(device.address()),
        }
    }
}

impl Ledger {
    pub(in crate::mock) fn memory_in_use(&self, device: usize) -> usize {
        let there = self.all::<Memory>().filter(|(_, memory)| memory.home == Some(device));
        there.map(|(_, memory)| memory.whole.span()).sum()
    }

    pub(in crate::mock) fn is_mapped(&self, id: Id) -> bool {
        self.entries[&id]
            .data
            .downcast_ref::<Memory>()
            .is_some_and(|memory| !memory.maps.is_empty())
    }
}
