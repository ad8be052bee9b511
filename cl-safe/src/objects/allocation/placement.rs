//! Creates buffers, initialised, in each kind of storage.

use std::ptr::null_mut;
use std::sync::LazyLock;
use std::sync::atomic::Ordering;

use bytemuck::Pod;
use cl_raw::CL_FALSE;
use cl_raw::values::{CommandType, MemFlags};

use super::in_host;
use crate::discovery::context::Context;
use crate::foundation::error::Result;
use crate::foundation::handle::SendPtr;
use crate::objects::memory::{Buffer, Memory, Pinned, Storage, Wanted, allocation_size, with_room};
use crate::objects::queue::{Queue, QueueOptions, Work};
use crate::ordering::{Command, Label, enqueue};

/// From this many bytes on, an upload by a write command is faster than `CL_MEM_COPY_HOST_PTR`.
const DIRECT_UPLOAD: usize = 1 << 20;
/// On a device that shares the host's memory, `CL_MEM_COPY_HOST_PTR` is faster than waiting for a
/// command up to this many bytes.
const CHEAPER_THAN_A_COMMAND: usize = 256 << 10;

/// Up to this size, NVIDIA's driver takes a write of zeros in half the time of a fill.
const LARGEST_WRITTEN: usize = 16 << 10;

static ZEROS: LazyLock<Vec<u8>> = LazyLock::new(|| vec![0; CHEAPER_THAN_A_COMMAND]);

const ZEROING: Label<'static> = Label::Command("zeros", CommandType::FILL_BUFFER);

/// A choice of where a new [`Buffer`] is stored: [`BufferOptions`], an [`SvmKind`](crate::SvmKind), a [`UsmKind`](crate::UsmKind) or a
/// [`&Pool`](crate::Pool).
pub trait Placement: Sealed {
    /// The kind of memory that the buffer then has.
    type Storage: Storage;

    /// The content is undefined, so the caller writes all of it.
    #[doc(hidden)]
    fn allocate<T: Pod>(
        self,
        queue: &Queue,
        len: usize,
        _: Private,
    ) -> Result<Buffer<T, Self::Storage>>;
}

pub trait Sealed {}

/// Keeps uninitialised memory from safe code.
pub struct Private(());

/// How a buffer in a [`Memory`] object is set up.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct BufferOptions {
    access: MemFlags,
    location: Location,
}

#[derive(Clone, Copy, Debug)]
enum Location {
    Device,
    HostIfShared,
    Host,
}

impl Default for BufferOptions {
    fn default() -> Self {
        Self { access: MemFlags::READ_WRITE, location: Location::Device }
    }
}

impl BufferOptions {
    /// Returns the options for an ordinary buffer, which kernels read and write.
    pub fn new() -> Self {
        Self::default()
    }

    /// Tells the driver that kernels only read the buffer.
    pub fn kernels_read_only(self) -> Self {
        Self { access: MemFlags::READ_ONLY, ..self }
    }

    /// Tells the driver that kernels only write the buffer.
    pub fn kernels_write_only(self) -> Self {
        Self { access: MemFlags::WRITE_ONLY, ..self }
    }

    /// Puts the buffer in the host's memory if every device
    /// [shares](crate::Device::shares_host_memory) that memory, so that a [map](Queue::map) copies
    /// nothing. On other devices this option has no effect.
    ///
    /// ```
    /// use cl_safe::{BufferOptions, Queue};
    ///
    /// let queue = Queue::best()?;
    /// let mut buffer = queue.zeros_in::<f32, _>(BufferOptions::new().zero_copy(), 1024)?;
    /// queue.map(&mut buffer)?.fill(1.0);
    /// assert_eq!(queue.download(&buffer)?, [1.0; 1024]);
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    pub fn zero_copy(self) -> Self {
        Self { location: Location::HostIfShared, ..self }
    }

    /// Puts the buffer in the host's memory on every device, so that a GPU's kernels stream it over
    /// the bus.
    ///
    /// That suits data which is read once. NVIDIA and Intel have extensions for this; other
    /// drivers get `CL_MEM_ALLOC_HOST_PTR`, and may still keep a copy.
    pub fn in_host_memory(self) -> Self {
        Self { location: Location::Host, ..self }
    }
}

impl Sealed for BufferOptions {}
impl Placement for BufferOptions {
    type Storage = Memory;

    fn allocate<T: Pod>(self, queue: &Queue, len: usize, _: Private) -> Result<Buffer<T>> {
        let context = queue.context();
        let in_host = match self.location {
            Location::Device => false,
            Location::Host => true,
            Location::HostIfShared => {
                let mut devices = context.devices().iter();
                devices.try_fold(true, |all, device| {
                    device.shares_host_memory().map(|shares| all && shares)
                })?
            }
        };
        // SAFETY: the flags take no pointer, and the caller writes every element.
        unsafe {
            match (in_host, self.access) {
                (true, access) => with_room(context, || in_host::create(context, len, access)),
                (false, MemFlags::READ_WRITE) => match queue.reuse(len)? {
                    Some(spare) => Ok(spare),
                    None => queue.create(len, None),
                },
                (false, access) => Buffer::with_properties(context, len, access, &[], null_mut()),
            }
        }
    }
}

/// These calls create buffers. No call waits for the queue's earlier commands.
impl Queue {
    /// Creates a buffer that holds a copy of `data`.
    ///
    /// # Errors
    ///
    /// Returns [`Call`](crate::ErrorKind::Call) if the device has no room for the buffer. Some
    /// drivers find that out only at its first use.
    #[doc(alias = "clCreateBuffer")]
    pub fn upload<T: Pod>(&self, data: &[T]) -> Result<Buffer<T>> {
        let (size, shares_memory) = (size_of_val(data), self.device().shares_host_memory()?);
        if data.is_empty() {
            return self.zeros(0);
        } else if shares_memory && size <= CHEAPER_THAN_A_COMMAND {
            return Self::create_unkept(self.context(), data);
        }
        match self.reuse(data.len())? {
            // A recording shows only the large uploads.
            Some(spare) if shares_memory || size < DIRECT_UPLOAD => {
                self.side_queue()?.unobserved().filled(spare, data)
            }
            Some(spare) => self.side_queue()?.filled(spare, data),
            // With `CL_MEM_COPY_HOST_PTR`, a device that has its own memory gets the data through
            // an extra copy on the host.
            None if size >= DIRECT_UPLOAD && !shares_memory => {
                self.upload_in(BufferOptions::new(), data)
            }
            // SAFETY: there is data for every element.
            None => unsafe { self.create(data.len(), Some(data)) },
        }
    }

    /// Creates a buffer of `len` zeroed elements.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](crate::ErrorKind::InvalidInput) if the size in bytes overflows, or
    /// [`Call`](crate::ErrorKind::Call) if the device has no room for the buffer.
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let size = allocation_size::<T>(self.context(), len)?;
        // A recording shows the fill of each new buffer.
        if len == 0 || self.observer().is_some() {
            return self.zeros_in(BufferOptions::new(), len);
        }
        let shares_memory = self.device().shares_host_memory()?;
        if let Some(zeros) = ZEROS.get(..size).filter(|_| shares_memory) {
            return Ok(Buffer::new(Self::create_unkept(self.context(), zeros)?.storage, len));
        }
        // The spare is zeroed right after the commands that still use it, and nothing waits. Its
        // bytes are initialised even if the zeroing fails, and the first read reports the failure.
        if self.context().can_fill()
            && self.scheduler().is_fast(&self.request(ZEROING, &[]))
            && let Some(spare) = self.take_spare(size, Wanted::OnOwnQueue)?
        {
            let mut buffer = Buffer::new(spare, len);
            self.without_wait_list().start_zeroing(&mut buffer)?;
            return Ok(buffer);
        }
        match self.take_spare(size, Wanted::Unused)? {
            Some(memory) => self.zeroed(Buffer::new(memory, len)),
            // SAFETY: `zeroed` writes every element before it returns the buffer.
            None => self.zeroed(unsafe { self.create(len, None)? }),
        }
    }

    /// Like [`upload`](Self::upload), in a [place](Placement) of your choice.
    ///
    /// # Errors
    ///
    /// Fails as [`zeros_in`](Self::zeros_in) does.
    pub fn upload_in<T: Pod, P: Placement>(
        &self,
        place: P,
        data: &[T],
    ) -> Result<Buffer<T, P::Storage>> {
        match data.len() {
            0 => self.zeros_in(place, 0),
            len => self.side_queue()?.filled(place.allocate(self, len, Private(()))?, data),
        }
    }

    /// Like [`zeros`](Self::zeros), in a [place](Placement) of your choice.
    ///
    /// ```
    /// use cl_safe::{Queue, SvmKind};
    ///
    /// let queue = Queue::best()?;
    /// let mut shared = queue.zeros_in::<u32, _>(SvmKind::Coarse, 4)?;
    /// queue.map(&mut shared)?[1] = 7;
    /// assert_eq!(queue.download(&shared)?, [0, 7, 0, 0]);
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails as [`zeros`](Self::zeros) does. If the device lacks that kind of memory, the error
    /// [is unsupported](crate::Error::is_unsupported).
    #[doc(alias(
        "clSVMAlloc",
        "clSVMFree",
        "clDeviceMemAllocINTEL",
        "clHostMemAllocINTEL",
        "clSharedMemAllocINTEL"
    ))]
    pub fn zeros_in<T: Pod, P: Placement>(
        &self,
        place: P,
        len: usize,
    ) -> Result<Buffer<T, P::Storage>> {
        // OpenCL has no empty memory, so the storage of an empty buffer has one element.
        let mut buffer = self.zeroed(place.allocate(self, len.max(1), Private(()))?)?;
        buffer.truncate(len);
        Ok(buffer)
    }

    /// Creates a buffer of `len` elements for a command to overwrite. It holds zeros, or whatever a
    /// buffer that was [dropped](Buffer#reuse) had in it.
    ///
    /// Where such a buffer is at hand, this queues no command and waits for none, even if the
    /// dropped buffer's commands are still running. Those of the new buffer come after them.
    ///
    /// ```
    /// let queue = cl_safe::Queue::best()?;
    /// let source = queue.upload(&[1, 2, 3])?;
    /// let mut copy = queue.recycled::<i32>(source.len())?;
    /// queue.copy(&source, &mut copy)?;
    /// assert_eq!(queue.download(&copy)?, [1, 2, 3]);
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails as [`zeros`](Self::zeros) does.
    pub fn recycled<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        match self.take_spare(allocation_size::<T>(self.context(), len)?, Wanted::Initialised)? {
            Some(memory) => Ok(Buffer::new(memory, len)),
            None => self.zeros(len),
        }
    }

    /// Allocates `len` zeroed elements of [`Pinned`] host memory, for transfers on any queue of
    /// this context.
    ///
    /// ```
    /// let queue = cl_safe::Queue::best()?;
    /// let mut samples = queue.pinned::<f32>(1 << 20)?;
    /// samples.fill(0.5);
    /// let buffer = queue.upload(&samples)?;
    /// let samples = queue.start_read(&buffer, samples).wait()?;
    /// assert_eq!(samples[7], 0.5);
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](crate::ErrorKind::InvalidInput) if the size is more than any device has,
    /// or [`Call`](crate::ErrorKind::Call) if the driver cannot allocate or map the memory.
    #[doc(alias = "CL_MEM_ALLOC_HOST_PTR")]
    pub fn pinned<T: Pod>(&self, len: usize) -> Result<Pinned<T>> {
        Pinned::new(self.context().create_queue(self.device(), &QueueOptions::new())?, len)
    }

    /// Returns `size` bytes of possibly reused memory for this crate's own commands.
    ///
    /// # Safety
    ///
    /// The content is undefined, so the caller writes each byte before the host or a user reads it.
    pub(crate) unsafe fn scratch(&self, size: usize) -> Result<Buffer<u8>> {
        // Sizes are rounded up by at most an eighth, so that similar ones share their memory.
        let rounded = size.max(1).next_multiple_of(size.next_power_of_two().div_ceil(16));
        let memory = match self.take_spare(rounded, Wanted::Any)? {
            Some(memory) => memory,
            // SAFETY: the caller writes the bytes that it uses, and the buffer hides the others.
            None => unsafe { self.create::<u8>(rounded, None)?.storage },
        };
        Ok(Buffer::new(memory, size))
    }

    /// Queues a command that zeroes `buffer`.
    fn start_zeroing<T: Pod>(&self, buffer: &mut Buffer<T>) -> Result<()> {
        let (memory, size) = (SendPtr(buffer.raw()), buffer.len() * size_of::<T>());
        let (accesses, zeros) = ([buffer.tracker().write()], ZEROS.as_ptr().cast());
        let request = self.request(ZEROING, &accesses);
        if size > LARGEST_WRITTEN || self.scheduler().must_hold(&request)? {
            return self.fill(buffer, T::zeroed()).map(drop);
        }
        // SAFETY: the range is the buffer, and the zeros are static and enough for it.
        let mut write = |command: Command| unsafe {
            enqueue!(command, clEnqueueWriteBuffer(memory.get(), CL_FALSE, 0, size, zeros))
        };
        self.submit(&request, Work::Now(&mut write)).map(drop)
    }

    /// Zeroes a new buffer and waits, since a fill that failed later would leave it uninitialised.
    fn zeroed<T: Pod, S: Storage>(&self, mut buffer: Buffer<T, S>) -> Result<Buffer<T, S>> {
        self.side_queue()?.fill(&mut buffer, T::zeroed())?.wait()?;
        Ok(Self::initialised(buffer))
    }

    /// Writes all of a new buffer, and waits until the device has the data.
    fn filled<T: Pod, S: Storage>(
        &self,
        mut buffer: Buffer<T, S>,
        data: &[T],
    ) -> Result<Buffer<T, S>> {
        self.write_to_device(&mut buffer, data)?;
        Ok(Self::initialised(buffer))
    }

    /// Notes that all of a new buffer has been written, by commands that have ended.
    fn initialised<T, S: Storage>(buffer: Buffer<T, S>) -> Buffer<T, S> {
        buffer.tracker().is_uninitialised.store(false, Ordering::Relaxed);
        // The buffer's first command then needs no marker on the side queue.
        buffer.tracker().forget_commands();
        buffer
    }

    fn take_spare(&self, size: usize, wanted: Wanted) -> Result<Option<Memory>> {
        self.spares().take(size..=size, wanted)
    }

    /// Takes a spare buffer of `len` elements, whose old content the caller overwrites.
    fn reuse<T>(&self, len: usize) -> Result<Option<Buffer<T>>> {
        let spare = self.take_spare(allocation_size::<T>(self.context(), len)?, Wanted::Unused)?;
        Ok(spare.map(|memory| Buffer::new(memory, len)))
    }

    /// Creates a plain buffer, which this queue keeps for reuse when the buffer is dropped.
    ///
    /// # Safety
    ///
    /// `content` has `len` elements. If it is `None`, the caller writes every element.
    unsafe fn create<T: Pod>(&self, len: usize, content: Option<&[T]>) -> Result<Buffer<T>> {
        let (context, flags) = (self.context(), MemFlags::READ_WRITE);
        let mut buffer = match content {
            Some(content) => Self::create_unkept(context, content)?,
            // SAFETY: the flags take no pointer, and the caller writes every element.
            None => unsafe { Buffer::with_properties(context, len, flags, &[], null_mut())? },
        };
        buffer.tracker().is_uninitialised.store(content.is_none(), Ordering::Relaxed);
        self.spares().adopt(&mut buffer.storage, allocation_size::<T>(context, len)?);
        Ok(buffer)
    }

    /// Creates a plain buffer with a copy of `content`, which is not kept for reuse.
    fn create_unkept<T: Pod>(context: &Context, content: &[T]) -> Result<Buffer<T>> {
        let (flags, host) =
            (MemFlags::READ_WRITE | MemFlags::COPY_HOST_PTR, content.as_ptr().cast_mut());
        // SAFETY: the driver only reads `content`, and only in this call.
        unsafe { Buffer::with_properties(context, content.len(), flags, &[], host.cast()) }
    }
}
