//! A table of optional functions, and the one path that every call takes.

use std::ffi::{CStr, c_void};
use std::{fmt, mem, ptr};

use crate::exports::Exports;
use crate::signature::{Function, Word};
use crate::turn::in_turn;
use crate::{Need, Needs, Version, trace};

type Slot = unsafe extern "system" fn();

/// The library or the platform does not have a function.
#[derive(Clone, Copy)]
pub struct MissingFunction(&'static Function);

impl MissingFunction {
    /// The function's C name.
    pub fn name(&self) -> &'static str {
        self.0.name()
    }

    /// The version or extension that brings the function.
    pub fn needs(&self) -> Needs {
        self.0.needs
    }
}

impl fmt::Display for MissingFunction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} is not available: it needs {}", self.name(), self.needs())
    }
}

impl std::error::Error for MissingFunction {}

impl fmt::Debug for MissingFunction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("MissingFunction").field(&self.name()).finish()
    }
}

/// The addresses of `N` functions, any of which may be missing.
#[derive(Clone)]
pub struct Table<const N: usize> {
    slots: [Option<Slot>; N],
    functions: &'static [Function; N],
    /// Whether the driver is not thread-safe.
    pub(crate) serial: bool,
    /// The file that the functions are from, whose other exports may be those of extensions.
    pub(crate) exports: Option<&'static Exports>,
}

impl<const N: usize> Table<N> {
    /// Looks each of `functions` up.
    ///
    /// # Safety
    ///
    /// `resolve` returns null, or the function of that name, which is never unloaded.
    pub unsafe fn resolve(
        functions: &'static [Function; N],
        mut resolve: impl FnMut(&CStr) -> *const c_void,
    ) -> Self {
        let slots = functions.each_ref().map(|function| {
            let address =
                if function.name.is_empty() { ptr::null() } else { resolve(function.name) };
            // SAFETY: the address is null, which is `None`, or a function's.
            unsafe { mem::transmute::<*const c_void, Option<Slot>>(address) }
        });
        Self { slots, functions, serial: false, exports: None }
    }

    /// A copy without the functions that came after `version`.
    pub(crate) fn up_to(&self, version: Version) -> Self {
        let mut table = self.clone();
        for (slot, function) in table.slots.iter_mut().zip(self.functions) {
            if function.needs.iter().any(|need| matches!(need, Need::Version(v) if v > version)) {
                *slot = None;
            }
        }
        table
    }

    pub(crate) fn address(&self, name: &str) -> Option<*const c_void> {
        let index = self.functions.iter().position(|function| function.name() == name)?;
        self.slots[index].map(|slot| slot as *const c_void)
    }

    /// Hands function `index` to `invoke`; `words` gives the arguments, for tracing alone.
    ///
    /// # Safety
    ///
    /// `F` is that function's type, and `words` are arguments that its specification allows and
    /// that its [roles](crate::vendor::Role) describe.
    #[inline(always)]
    pub unsafe fn call<F: Copy, R: Word, const A: usize>(
        &self,
        index: usize,
        invoke: impl FnOnce(F) -> R,
        words: impl FnOnce() -> [u64; A],
    ) -> Result<R, MissingFunction> {
        const { assert!(size_of::<F>() == size_of::<Slot>()) };
        let Some(slot) = self.slots[index] else {
            return Err(MissingFunction(&self.functions[index]));
        };
        // SAFETY: the caller promises that `F` is the type of the function in the slot.
        let function = unsafe { *(&raw const slot).cast::<F>() };
        // One branch keeps the usual call as cheap as C's.
        if !(self.serial | trace::is_on()) {
            return Ok(invoke(function));
        }
        let start = trace::start();
        let result = match self.serial {
            // SAFETY: the closure holds only a C function and its arguments, which any thread may pass.
            true => unsafe { in_turn(move || invoke(function)) },
            false => invoke(function),
        };
        if let Some(start) = start {
            // SAFETY: the caller promises that the arguments are valid, and the call has ended.
            unsafe { trace::finish(&self.functions[index], &words(), result.word(), start) };
        }
        Ok(result)
    }
}

/// Lists the functions that are there.
impl<const N: usize> fmt::Debug for Table<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let present = self.functions.iter().zip(&self.slots).filter(|(_, slot)| slot.is_some());
        f.debug_list().entries(present.map(|(function, _)| function.name)).finish()
    }
}
