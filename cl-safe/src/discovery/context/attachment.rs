//! Lets other crates keep values, such as built programs, for as long as a context lives.

use std::any::Any;
use std::panic::AssertUnwindSafe;
use std::sync::OnceLock;

use super::Context;
use crate::foundation::error::Result;
use crate::foundation::handle::Ownership;

/// A list that only grows, so a search needs no lock.
#[derive(Default)]
pub(super) struct Attachments(AssertUnwindSafe<OnceLock<Box<(Value, Self)>>>);

type Value = Box<dyn Any + Send + Sync>;

impl Context {
    /// Returns the context's value of the type `T`, which `create` makes at the first call. The value
    /// is dropped with the last object of the context.
    ///
    /// `create` gets an equal context that does not keep the value alive. Make the value's own
    /// objects in that one, since a value that holds `self` would never be dropped.
    ///
    /// ```
    /// struct Helpers(cl_safe::Program);
    ///
    /// let context = cl_safe::Queue::best()?.context().clone();
    /// let helpers = || context.attachment(|own| own.build("kernel void k(int x) {}").map(Helpers));
    /// assert!(std::ptr::eq(helpers()?, helpers()?));
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Returns the error of `create`, or that of a driver which refuses another reference.
    #[inline]
    pub fn attachment<T: Any + Send + Sync>(
        &self,
        create: impl Fn(Self) -> Result<T>,
    ) -> Result<&T> {
        let mut list = &self.0.attachments;
        loop {
            let Some((value, rest)) = list.0.get().map(|node| &**node) else {
                // Another thread may take this place first, and the search then goes on.
                _ = list
                    .0
                    .set(Box::new((Box::new(create(self.detached()?)?), Attachments::default())));
                continue;
            };
            match value.downcast_ref() {
                Some(value) => return Ok(value),
                None => list = rest,
            }
        }
    }

    fn detached(&self) -> Result<Self> {
        // SAFETY: the context is live.
        let handle = unsafe { Ownership::Borrowed.take(self.core(), self.as_raw())? };
        Self::of(handle, self.devices().to_vec(), None, Some(self.checks_launches()))
    }
}
