//! A table of optional functions, and the one path that every call takes.

use std::ffi::{CStr, c_void};
use std::{fmt, mem};

use crate::exports::Exports;
use crate::serial::run_serially;
use crate::signature::{Function, Word};
use crate::{Need, Needs, Version, trace};

/// The address of a function, whatever its type.
pub(crate) type Slot = unsafe extern "system" fn();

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
        let mut slots = [None; N];
        // SAFETY: `resolve` returns null or the address of a function.
        unsafe { fill(&mut slots, functions, &mut resolve) };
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

    /// Function `index`, if it is there and a call needs neither a lock nor a trace.
    #[inline(always)]
    pub(crate) fn direct(&self, index: usize) -> Option<Slot> {
        // One branch keeps the usual call as cheap as C's.
        if self.serial | trace::is_on() { None } else { self.slots[index] }
    }

    /// Makes a call for which there is no [`direct`](Self::direct) way.
    ///
    /// # Safety
    ///
    /// `invoke` only calls function `index`, with arguments that its specification allows. `words`
    /// are those arguments, as the function's [roles](crate::vendor::Role) describe them.
    #[cold]
    pub(crate) unsafe fn call_indirectly<R: Word>(
        &self,
        index: usize,
        words: &[u64],
        invoke: &mut dyn FnMut(Slot) -> R,
    ) -> Result<R, MissingFunction> {
        let (function, mut result) = (&self.functions[index], None);
        let Some(slot) = self.slots[index] else { return Err(MissingFunction(function)) };
        // SAFETY: the closure holds only a C function, its arguments and its result, and `words`
        // are the arguments.
        unsafe { run(function, self.serial, words, &mut || result.insert(invoke(slot)).word()) };
        Ok(result.expect("the function has been called"))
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
        // SAFETY: `F` is the type of the function in the slot, which `invoke` calls with `words`.
        unsafe {
            if let Some(slot) = self.direct(index) {
                return Ok(invoke(mem::transmute_copy(&slot)));
            }
            let mut invoke = Some(invoke);
            self.call_indirectly(index, &words(), &mut |slot| {
                invoke.take().expect("a call is made once")(mem::transmute_copy(&slot))
            })
        }
    }
}

/// Does what [`Table::call`] does, for a function that takes only integers and pointers to data.
///
/// A debug build compiles `Table::call` and its closures once for each function that is used. This
/// macro leaves it one closure to compile.
macro_rules! call {
    ($table:expr, $index:literal, $ty:ty $(, $argument:ident)* $(,)?) => {{
        let invoke = move |slot| std::mem::transmute::<$crate::table::Slot, $ty>(slot)($($argument),*);
        match $table.direct($index) {
            Some(slot) => Ok(invoke(slot)),
            // Borrowing a copy keeps the arguments in registers on the direct way.
            None => $table.call_indirectly($index, &[$($argument as u64),*], &mut { invoke }),
        }
    }};
}
pub(crate) use call;

/// # Safety
///
/// `resolve` returns null or the address of a function.
unsafe fn fill(
    slots: &mut [Option<Slot>],
    functions: &[Function],
    resolve: &mut dyn FnMut(&CStr) -> *const c_void,
) {
    for (slot, function) in slots.iter_mut().zip(functions) {
        if !function.name.is_empty() {
            // SAFETY: the address is null, which is `None`, or a function's.
            *slot =
                unsafe { mem::transmute::<*const c_void, Option<Slot>>(resolve(function.name)) };
        }
    }
}

/// Runs `call`, under the lock if the driver is `serial`, and traces it if tracing is on.
///
/// # Safety
///
/// `call` may go to another thread. It calls `function` with `words`, which the specification
/// allows, and returns the result.
unsafe fn run(
    function: &'static Function,
    serial: bool,
    words: &[u64],
    call: &mut dyn FnMut() -> u64,
) {
    let (start, mut result) = (trace::start(), 0);
    match serial {
        // SAFETY: `call` and its result, a number, may go to another thread.
        true => unsafe { run_serially(&mut || result = call()) },
        false => result = call(),
    }
    if let Some(start) = start {
        // SAFETY: `function` has just returned `result` for `words`.
        unsafe { trace::finish(function, words, result, start) };
    }
}

/// Lists the functions that are there.
impl<const N: usize> fmt::Debug for Table<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        list_present(f, &self.slots, self.functions)
    }
}

fn list_present(
    f: &mut fmt::Formatter<'_>,
    slots: &[Option<Slot>],
    functions: &[Function],
) -> fmt::Result {
    let present = functions.iter().zip(slots).filter(|(_, slot)| slot.is_some());
    f.debug_list().entries(present.map(|(function, _)| function.name)).finish()
}
