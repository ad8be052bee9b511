//! A list that work items add to.

use std::sync::{Mutex, PoisonError};

use cl_safe::{Buffer, KernelType, Queue, Result, View};

use crate::Launch;

/// A list that any work item can push to, for results that are rare. A launch gives one as a [`List`].
#[derive(Debug)]
pub struct Append<T> {
    elements: Mutex<Vec<T>>,
    capacity: usize,
}

impl<T> Append<T> {
    /// Makes an empty list on the host, to call a kernel with.
    pub fn new(capacity: usize) -> Self {
        Self { elements: Mutex::default(), capacity }
    }

    /// Adds `element`. On a device, the elements end up in any order.
    ///
    /// # Panics
    ///
    /// Panics if the list is full.
    #[track_caller]
    pub fn push(&self, element: T) {
        let mut elements = self.elements.lock().unwrap_or_else(PoisonError::into_inner);
        assert!(
            elements.len() < self.capacity,
            "the list is full, with its {} elements",
            self.capacity
        );
        elements.push(element);
    }

    /// Returns the elements.
    pub fn into_vec(self) -> Vec<T> {
        self.elements.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The memory on a device for a kernel's [`Append`]. It keeps its elements from launch to launch.
///
/// ```
/// use cl_kernel::{Append, Item, List, kernel};
///
/// #[kernel]
/// fn divisors(item: Item, of: u32, found: &Append<u32>) {
///     let candidate = item.index() as u32 + 1;
///     if of % candidate == 0 {
///         found.push(candidate);
///     }
/// }
///
/// let queue = cl_safe::Queue::best()?;
/// let mut found = List::new(&queue, 100)?;
/// divisors::launch(&queue, 91, 91, &mut found)?; // the first 91 is the number of work items
/// let mut found = found.download(&queue)?;
/// found.sort();
/// assert_eq!(found, [1, 7, 13, 91]);
/// # Ok::<(), cl_safe::Error>(())
/// ```
///
/// Each method can fail as [any command can](Queue#how-commands-fail). Those that wait also return
/// the error of a kernel that has found the list full.
#[derive(Debug)]
pub struct List<T> {
    elements: Buffer<T>,
    len: Buffer<u32>,
}

#[allow(clippy::missing_errors_doc, reason = "the type's page says how its methods fail")]
impl<T: KernelType> List<T> {
    /// Makes an empty list with room for `capacity` elements, which may be up to 2^31.
    pub fn new(queue: &Queue, capacity: usize) -> Result<Self> {
        Ok(Self { elements: queue.zeros(capacity)?, len: queue.zeros(1)? })
    }

    /// Waits for the kernels that push to it, and returns its elements, which stay on the device.
    pub fn elements(&self, queue: &Queue) -> Result<View<'_, T>> {
        let mut len = [0];
        queue.read(&self.len, &mut len)?;
        self.elements.slice(..self.elements.len().min(len[0] as usize))
    }

    /// Like [`elements`](Self::elements), and copies them to the host.
    pub fn download(&self, queue: &Queue) -> Result<Vec<T>> {
        queue.download(self.elements(queue)?)
    }

    /// Queues a command that empties it.
    pub fn clear(&mut self, queue: &Queue) -> Result<()> {
        queue.fill(&mut self.len, 0).map(drop)
    }

    #[doc(hidden)]
    pub fn add_to<'a>(&'a mut self, launch: &mut Launch<'a>) {
        launch.add_output(&mut self.elements);
        launch.add_output(&mut self.len);
    }
}
