//! Turns tables of short bodies into C's entry points.

use std::ffi::{CStr, c_char};
use std::slice;

use cl_safe::Status;

use super::Answer;
use super::ledger::Outcome;

/// Exports functions, and lists them in `ENTRIES`. The first line names what each body gets: its
/// [`Call`](super::call::Call), and a query's key. Then come a form, the names, the parameters that
/// are not the form's own, `by (…)` if the first does not lead to the driver, and the body.
///
/// | Form | Its own parameters | The body gives |
/// |---|---|---|
/// | `status` | | `()` |
/// | `create` | the status, last | a handle or an address |
/// | `value` | | the same, or null after a failure |
/// | `info` | the key, buffer and sizes, last | an [`Answer`] |
/// | `enqueue` | the queue, first; the wait list and the event, last | a `Work` |
/// | `record` | those of a `clCommand*KHR` | the same |
/// | `both` | of `enqueue` for the first name, and of `record` for the second | the same |
macro_rules! entries {
    (|$call:ident, $key:ident| $(
        $form:ident $($name:ident),+ ($($parameters:tt)*) $(by ($owner:expr))? $body:block
    )*) => {
        $(entry!($form [$($name)+] ($($parameters)*) [$($owner)?] $call $key $body);)*

        pub(super) const ENTRIES: &[(&str, *const std::ffi::c_void)] =
            &[$($((stringify!($name), $name as _)),+),*];
    };
}

macro_rules! entry {
    (both [$enqueue:ident $record:ident] $($rest:tt)*) => {
        entry!(enqueue [$enqueue] $($rest)*);
        entry!(record [$record] $($rest)*);
    };
    ($form:ident [$name:ident $($others:ident)+] $($rest:tt)*) => {
        entry!($form [$name] $($rest)*);
        entry!($form [$($others)+] $($rest)*);
    };
    (status $name:tt $parameters:tt $owner:tt $call:ident $key:ident $body:block) => {
        entry!(@export $name $parameters $owner $call $body -> i32, status_of);
    };
    (value $name:tt $parameters:tt $owner:tt $call:ident $key:ident $body:block) => {
        entry!(@export $name $parameters $owner $call $body -> Id, Outcome::unwrap_or_default);
    };
    (create $name:tt ($($p:ident: $t:ty),* $(,)?) $owner:tt $call:ident $key:ident $body:block) => {
        entry!(@export $name ($($p: $t,)* status: Option<&mut i32>) $owner $call $body
            -> Id, |made: Outcome<Id>| {
            set(status, status_of(made.map(drop)));
            made.unwrap_or_default()
        });
    };
    (info $name:tt ($($p:ident: $t:ty),*) $owner:tt $call:ident $key:ident $body:block) => {
        entry!(status $name (
            $($p: $t,)* $key: u32, room: usize, to: *mut u8, size: Option<&mut usize>
        ) $owner $call $key {
            reply($body?, room, to, size)
        });
    };
    (enqueue $name:tt ($($p:ident: $t:ty),*) $owner:tt $call:ident $key:ident $body:block) => {
        entry!(status $name (
            queue: Id, $($p: $t,)* count: u32, after: *const Id, event: Option<&mut Id>
        ) $owner $call $key {
            let work: Outcome<Work> = $body;
            $call.submit(queue, work?, array(after, count), event)
        });
    };
    (record $name:tt ($($p:ident: $t:ty),* $(,)?) $owner:tt $call:ident $key:ident $body:block) => {
        entry!(status $name (
            commands: Id, _queue: Id, _properties: usize, $($p: $t,)*
            count: u32, after: *const u32, point: Option<&mut u32>, _handle: usize
        ) $owner $call $key {
            let work: Outcome<Work> = $body;
            $call.record(commands, work?, array(after, count), point)
        });
    };
    (@export [$name:ident] ($first:ident: $first_type:ty $(, $p:ident: $t:ty)* $(,)?)
        [$($owner:expr)?] $call:ident $body:block -> $result:ty, $finish:expr) => {
        #[unsafe(no_mangle)]
        #[allow(unused_unsafe, unused_variables)]
        unsafe extern "system" fn $name($first: $first_type $(, $p: $t)*) -> $result {
            // SAFETY: the arguments are as OpenCL requires for a function of this name.
            let outcome = unsafe {
                enter(($($owner,)? $first,).0, stringify!($name), |$call| $body)
            };
            $finish(outcome)
        }
    };
}
pub(super) use {entries, entry};

pub(super) fn status_of(outcome: Outcome) -> i32 {
    outcome.err().unwrap_or(Status::SUCCESS).raw()
}

pub(super) fn set<T>(place: Option<&mut T>, value: T) {
    if let Some(place) = place {
        *place = value;
    }
}

/// # Safety
///
/// `start` is null, or has `count` elements.
pub(super) unsafe fn array<'a, T>(start: *const T, count: impl TryInto<usize>) -> &'a [T] {
    match count.try_into() {
        // SAFETY: `start` is not null, so the caller vouches that it has `count` elements.
        Ok(count) if !start.is_null() => unsafe { slice::from_raw_parts(start, count) },
        _ => &[],
    }
}

/// # Safety
///
/// `start` is null, or a C string.
pub(super) unsafe fn text(start: *const c_char) -> String {
    // SAFETY: `start` is not null, so the caller vouches that it is a C string.
    let text = (!start.is_null()).then(|| unsafe { CStr::from_ptr(start) });
    text.unwrap_or_default().to_string_lossy().into_owned()
}

/// # Safety
///
/// `list` is null, or pairs up to a name of zero.
pub(super) unsafe fn pairs<T: Copy + Default + PartialEq>(list: *const T) -> Vec<[T; 2]> {
    // SAFETY: the caller vouches that a list which is not null has whole pairs up to a name of
    // zero, and the reading stops there.
    let pair = |at| unsafe {
        (!list.is_null() && *list.add(at) != T::default()).then(|| *list.add(at).cast())
    };
    (0..).step_by(2).map_while(pair).collect()
}

/// Answers a call that lists things.
///
/// # Safety
///
/// `to` has `room` elements.
pub(super) unsafe fn list<T: Copy>(items: &[T], room: u32, to: *mut T, count: Option<&mut u32>) {
    for (index, item) in items.iter().take(room as usize).enumerate() {
        // SAFETY: `index` is below `room`, and the caller vouches that `to` has `room` elements.
        unsafe { to.add(index).write(*item) };
    }
    set(count, items.len() as u32);
}

/// # Safety
///
/// `to` is null, or has `room` bytes.
pub(super) unsafe fn reply(
    answer: Answer,
    room: usize,
    to: *mut u8,
    size: Option<&mut usize>,
) -> Outcome {
    // SAFETY: `to` is not null, so the caller vouches that it has `room` bytes.
    let buffer = (!to.is_null()).then(|| unsafe { slice::from_raw_parts_mut(to, room) });
    match answer.give(buffer, size) {
        Status::SUCCESS => Ok(()),
        status => Err(status),
    }
}
