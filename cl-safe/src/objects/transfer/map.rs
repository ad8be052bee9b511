//! Maps a device's memory into the host's, for as long as a guard lives.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::ptr::{NonNull, null_mut};
use std::sync::Arc;
use std::{fmt, mem, slice};

use bytemuck::Pod;
use cl_raw::cl_mem;
use cl_raw::values::{CommandType, MapFlags, MemObjectType};

use crate::foundation::call::create;
use crate::foundation::error::{Error, ErrorKind, Result};
use crate::foundation::handle::SendPtr;
use crate::objects::memory::{
    BufferHandle, PointerKind, Rect, Region, SvmKind, UntypedView, UsmKind, ViewMut,
};
use crate::objects::queue::Queue;
use crate::ordering::{AccessTracker, Command, Label, enqueue};

/// A guard through which the host uses a buffer's elements as a slice.
///
/// [`Queue::map`] returns it. On a device that shares the host's memory, a map can avoid the copy
/// that a read or a write makes. On other devices, the driver copies the elements to the host and
/// back. The guard borrows the buffer, so no command can use the buffer meanwhile. Dropping the
/// guard unmaps the elements.
///
/// ```
/// let queue = cl_safe::Queue::best()?;
/// let mut buffer = queue.upload(&[3, 1, 2])?;
/// queue.map(&mut buffer)?.sort();
/// assert_eq!(queue.download(&buffer)?, [1, 2, 3]);
/// # Ok::<(), cl_safe::Error>(())
/// ```
pub struct Mapped<'a, T>(MappedRows<'a, T>);

/// A guard through which the host uses the rows of an image or a window. [`Queue::map_rows`]
/// returns it.
///
/// The memory between the rows is not mapped, so each row is a separate slice. Dropping the guard
/// unmaps the rows.
pub struct MappedRows<'a, T> {
    /// `None` when there is nothing to unmap.
    mapping: Option<Mapping<'a>>,
    start: SendPtr<*mut c_void>,
    /// The size and the pitches of the rows, in bytes.
    layout: Rect,
    elements: PhantomData<&'a mut [T]>,
}

/// A map that can only be read, so that the driver copies nothing back.
#[derive(Debug)]
pub struct ReadOnly<M>(M);

struct Mapping<'a> {
    queue: Queue,
    tracker: &'a Arc<AccessTracker>,
    handle: BufferHandle,
    start: SendPtr<*mut c_void>,
}

impl Queue {
    /// Waits for the commands that use a buffer, and then lets the host use it, or a slice of it,
    /// as a Rust slice.
    ///
    /// If you forget the guard with `mem::forget`, every later use of the buffer is an error.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](ErrorKind::InvalidInput) for an image or a window, which need
    /// [`map_rows`](Self::map_rows), and for USM that is on the device. It can also fail as [any
    /// command can](Queue#how-commands-fail).
    #[doc(alias("clEnqueueMapBuffer", "clEnqueueSVMMap"))]
    pub fn map<'a, T: Pod>(&self, buffer: impl Into<ViewMut<'a, T>>) -> Result<Mapped<'a, T>> {
        self.map_range(buffer.into(), MapFlags::READ | MapFlags::WRITE)
    }

    /// Like [`map`](Self::map), but only for reading, so the driver has nothing to copy back. It
    /// still takes `&mut`, so that no command can start meanwhile.
    ///
    /// # Errors
    ///
    /// Fails as [`map`](Self::map) does.
    pub fn map_to_read<'a, T: Pod>(
        &self,
        buffer: impl Into<ViewMut<'a, T>>,
    ) -> Result<ReadOnly<Mapped<'a, T>>> {
        self.map_range(buffer.into(), MapFlags::READ).map(ReadOnly)
    }

    /// Like [`map`](Self::map), but for an image, a region of an image, or a window into a buffer.
    ///
    /// # Errors
    ///
    /// Returns [`BadAnswer`](ErrorKind::BadAnswer) if the driver returns rows that overlap or are
    /// not aligned for `T`. It can also fail as [any command can](Queue#how-commands-fail).
    #[doc(alias = "clEnqueueMapImage")]
    pub fn map_rows<'a, T: Pod>(
        &self,
        grid: impl Into<ViewMut<'a, T>>,
    ) -> Result<MappedRows<'a, T>> {
        MappedRows::new(self, grid.into().untyped, MapFlags::READ | MapFlags::WRITE)
    }

    /// Like [`map_rows`](Self::map_rows), but only for reading.
    ///
    /// # Errors
    ///
    /// Fails as [`map_rows`](Self::map_rows) does.
    pub fn map_rows_to_read<'a, T: Pod>(
        &self,
        grid: impl Into<ViewMut<'a, T>>,
    ) -> Result<ReadOnly<MappedRows<'a, T>>> {
        MappedRows::new(self, grid.into().untyped, MapFlags::READ).map(ReadOnly)
    }

    fn map_range<'a, T: Pod>(
        &self,
        view: ViewMut<'a, T>,
        flags: MapFlags,
    ) -> Result<Mapped<'a, T>> {
        match view.untyped.region {
            Region::Range { .. } => MappedRows::new(self, view.untyped, flags).map(Mapped),
            _ => Err(Error::invalid_input("an image or a window is not one slice; use `map_rows`")),
        }
    }
}

impl<'a, T: Pod> MappedRows<'a, T> {
    fn new(queue: &Queue, view: UntypedView<'a>, flags: MapFlags) -> Result<Self> {
        let UntypedView { tracker, mut region } = view;
        if queue.context().quirks().mishandles_buffer_images {
            region = region.in_its_buffer();
        }
        let (shape, mut skipped_layers) = (region.shape(), 0);
        if let Region::Image { image, origin, size } = &mut region
            && image.kind == MemObjectType::IMAGE1D_ARRAY
            && queue.context().quirks().maps_from_first_layer
        {
            skipped_layers = mem::take(&mut origin[1]);
            size[1] += skipped_layers;
        }
        queue.context().check_same(&tracker.context, || "the memory".to_owned())?;
        let mut rows = Self {
            mapping: None,
            start: SendPtr(NonNull::<T>::dangling().as_ptr().cast()),
            layout: Rect::whole([0; 3]),
            elements: PhantomData,
        };
        if shape.contains(&0) {
            return tracker.content.report().map(|()| rows);
        }
        tracker.check_available()?;
        queue.scheduler().records.start_download();
        let unused =
            tracker.wait_until_unused().map_err(|error| queue.handle().blame_launches(error));
        unused.and_then(|()| tracker.content.report())?;
        let (label, accesses) = (Label::Command("map", CommandType::MAP_BUFFER), [tracker.write()]);
        queue.submit_and_wait(&queue.request(label, &accesses), &mut |command| {
            // SAFETY: the region is of the queue's context, and not empty.
            let (handle, start, pitch) = unsafe { map(command, region, flags)? };
            let (queue, start) = (queue.without_wait_list(), SendPtr(start));
            rows.mapping = Some(Mapping { queue, tracker, handle, start });
            rows.start = SendPtr(start.0.wrapping_byte_add(skipped_layers.wrapping_mul(pitch[0])));
            rows.layout = Rect { pitch, ..Rect::whole(shape) };
            Ok(())
        })?;
        tracker.set_mapped(true);
        rows.check_layout().map(|()| rows)
    }

    /// Checks the driver's pitches, because Rust's slices have to be aligned, and mutable ones must
    /// not overlap.
    fn check_layout(&self) -> Result<()> {
        let Rect { size: [bytes, rows, slices], pitch: [row, slice], .. } = self.layout;
        let plane = row.checked_mul(rows - 1).and_then(|last_row| last_row.checked_add(bytes));
        let is_apart = (rows == 1 || row >= bytes)
            && (slices == 1 || plane.is_some_and(|plane| slice >= plane));
        let span = plane.and_then(|plane| plane.checked_add(slice.checked_mul(slices - 1)?));
        let end =
            span.and_then(|span| self.start.0.addr().checked_add_signed(span.try_into().ok()?));
        let steps = [
            self.start.0.addr(),
            if rows > 1 { row } else { 0 },
            if slices > 1 { slice } else { 0 },
        ];
        let what = match steps.iter().all(|step| step.is_multiple_of(align_of::<T>())) {
            _ if end.is_none() => "pitches that reach past all memory",
            true if is_apart => return Ok(()),
            true => "pitches at which the rows overlap",
            false => "memory that is not aligned for the elements",
        };
        Err(ErrorKind::BadAnswer { function: "a map", what }.into())
    }
}

impl<T> MappedRows<'_, T> {
    /// Returns the distance in bytes from one row to the next, and from one slice or layer to the
    /// next.
    pub fn pitches(&self) -> [usize; 2] {
        self.layout.pitch
    }

    /// Iterates over the rows. In three dimensions, it goes through one slice or layer after
    /// another.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[T]> {
        // SAFETY: the rows are mapped, aligned and initialised, and no command uses them.
        self.raw_rows().map(|row| unsafe { &*row })
    }

    /// Like [`rows`](Self::rows), but for writing.
    pub fn rows_mut(&mut self) -> impl ExactSizeIterator<Item = &mut [T]> {
        // SAFETY: the rows are mapped, aligned and initialised, do not overlap, and no command uses
        // them. The map is writable, because `ReadOnly` gives no `&mut`.
        self.raw_rows().map(|row| unsafe { &mut *row })
    }

    /// Unmaps the rows now. Unlike dropping the guard, which only logs a failure, this returns it.
    ///
    /// # Errors
    ///
    /// Returns [`Call`](ErrorKind::Call) if the driver refuses. The memory then stays mapped, and
    /// every later use of it is an error.
    #[doc(alias("clEnqueueUnmapMemObject", "clEnqueueSVMUnmap"))]
    pub fn unmap(mut self) -> Result<()> {
        self.mapping.take().map_or(Ok(()), Mapping::unmap)
    }

    fn raw_rows(&self) -> impl ExactSizeIterator<Item = *mut [T]> + use<T> {
        let (Rect { size: [bytes, rows, slices], pitch, .. }, start) = (self.layout, self.start);
        (0..rows * slices).map(move |at| {
            let start = start;
            let row = start.0.wrapping_byte_add(at % rows * pitch[0] + at / rows * pitch[1]);
            std::ptr::slice_from_raw_parts_mut(row.cast(), bytes / size_of::<T>())
        })
    }
}

impl<T> Mapped<'_, T> {
    /// Unmaps the elements now. Unlike dropping the guard, which only logs a failure, this returns
    /// it.
    ///
    /// # Errors
    ///
    /// Returns [`Call`](ErrorKind::Call) if the driver refuses. The memory then stays mapped, and
    /// every later use of it is an error.
    pub fn unmap(self) -> Result<()> {
        self.0.unmap()
    }
}

impl<T> Deref for Mapped<'_, T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: the elements are one row that is mapped, aligned and initialised, and no command
        // uses it. An empty map has an aligned, dangling pointer.
        unsafe {
            slice::from_raw_parts(self.0.start.0.cast(), self.0.layout.size[0] / size_of::<T>())
        }
    }
}

impl<T> DerefMut for Mapped<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: the elements are one row that is mapped, aligned and initialised, or are empty,
        // and no command uses them. The map is writable, because `ReadOnly` gives no `&mut`.
        unsafe {
            slice::from_raw_parts_mut(self.0.start.0.cast(), self.0.layout.size[0] / size_of::<T>())
        }
    }
}

crate::objects::memory::like_a_slice!(Mapped<'_, T>);

impl<M> Deref for ReadOnly<M> {
    type Target = M;

    fn deref(&self) -> &M {
        &self.0
    }
}

impl<T: fmt::Debug> fmt::Debug for Mapped<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl<T: fmt::Debug> fmt::Debug for MappedRows<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.rows()).finish()
    }
}

impl<T> Drop for MappedRows<'_, T> {
    fn drop(&mut self) {
        if let Some(Err(error)) = self.mapping.take().map(Mapping::unmap) {
            log::warn!("memory has stayed mapped: {error}");
        }
    }
}

impl Mapping<'_> {
    #[inline]
    fn unmap(self) -> Result<()> {
        let Self { queue, tracker, handle, start } = self;
        let kind = match handle {
            BufferHandle::Object(_) => CommandType::UNMAP_MEM_OBJECT,
            BufferHandle::Pointer(_) => CommandType::SVM_UNMAP,
        };
        // SAFETY: this is the pointer that the map gave, and no slice of it is left.
        let unmap = move |command: Command| unsafe {
            match (handle, start) {
                (BufferHandle::Object(memory), SendPtr(start)) => {
                    enqueue!(command, clEnqueueUnmapMemObject(memory.0, start))
                }
                (BufferHandle::Pointer(pointer), SendPtr(start))
                    if matches!(pointer.kind, PointerKind::Svm(SvmKind::Coarse)) =>
                {
                    enqueue!(command, clEnqueueSVMUnmap(start))
                }
                (BufferHandle::Pointer(_), _) => command.nothing(),
            }
        };
        tracker.set_mapped(false);
        let unmapped =
            queue.start(Label::Command("unmap", kind), &[tracker.write()], unmap).map(drop);
        unmapped.inspect_err(|_| tracker.set_mapped(true))
    }
}

/// Queues the command that maps `region`, which the caller then waits for. Returns what to unmap,
/// the first byte, and the pitches.
///
/// # Safety
///
/// `region` is of the queue's context, and not empty.
#[inline]
unsafe fn map(
    command: Command,
    region: Region,
    flags: MapFlags,
) -> Result<(BufferHandle, *mut c_void, [usize; 2])> {
    let (Command { core, queue, wait_count: count, wait_list: after, event, .. }, flags) =
        (command, flags.raw());
    let permit = command.permit_to_block();
    let blocking = permit.is_some().into();
    // SAFETY: the range is inside the buffer, and the caller vouches that it is of the queue's
    // context and not empty.
    let range = |memory: SendPtr<cl_mem>, start, size| unsafe {
        create!(
            core,
            clEnqueueMapBuffer(queue, memory.0, blocking, flags, start, size, count, after, event)
        )
    };
    match region {
        Region::Range { handle: handle @ BufferHandle::Object(memory), start, size } => {
            Ok((handle, range(memory, start, size)?, [size; 2]))
        }
        Region::Rect(memory, rect) => {
            let [bytes, rows, slices] = rect.size;
            let span = bytes + (rows - 1) * rect.pitch[0] + (slices - 1) * rect.pitch[1];
            Ok((BufferHandle::Object(memory), range(memory, rect.start(), span)?, rect.pitch))
        }
        Region::Range { handle: handle @ BufferHandle::Pointer(pointer), start, size } => {
            match pointer.kind {
                // SAFETY: the range is inside the allocation, and the caller vouches that it is of
                // the queue's context and not empty.
                PointerKind::Svm(SvmKind::Coarse) => unsafe {
                    enqueue!(command, clEnqueueSVMMap(blocking, flags, pointer.at(start), size))?;
                },
                PointerKind::Usm(UsmKind::Device, _) => {
                    return Err(Error::invalid_input(
                        "the host cannot reach USM in a device; read it instead",
                    ));
                }
                // The host sees the same bytes, so no map is needed. An empty command still gives
                // an event to wait for.
                _ => command.nothing()?,
            }
            Ok((handle, pointer.at(start), [size; 2]))
        }
        Region::Image { image, origin, size } => {
            let (mut row, mut slice, origin, size) = (0, 0, origin.as_ptr(), size.as_ptr());
            let has_slices = !matches!(
                image.kind,
                MemObjectType::IMAGE1D | MemObjectType::IMAGE1D_BUFFER | MemObjectType::IMAGE2D
            );
            let slice_out = if has_slices { &raw mut slice } else { null_mut() };
            // SAFETY: the region is inside the image, and the caller vouches that it is of the
            // queue's context and not empty.
            let start = unsafe {
                create!(
                    core,
                    clEnqueueMapImage(
                        queue,
                        image.handle.0,
                        blocking,
                        flags,
                        origin,
                        size,
                        &mut row,
                        slice_out,
                        count,
                        after,
                        event
                    )
                )?
            };
            // The rows of an `image1d_array_t` are its layers.
            let row = if image.kind == MemObjectType::IMAGE1D_ARRAY { slice } else { row };
            Ok((BufferHandle::Object(image.handle), start, [row, slice]))
        }
    }
}
