//! The mock's functions, in a table for each kind of object.
#![expect(clippy::missing_safety_doc, reason = "each has the contract of its OpenCL namesake")]

mod command_buffer;
pub(super) mod context;
mod event;
pub(super) mod image;
mod kernel;
mod map;
mod memory;
mod platform;
mod pointer;
pub(super) mod program;
mod sharing;
mod transfer;

use std::collections::BTreeMap;
use std::ffi::{c_char, c_void};
use std::rc::Rc;
use std::sync::LazyLock;

use cl_safe::raw::*;

use super::answer::answers;
use super::bytes::{Bytes, Window};
use super::call::{Call, enter};
use super::entry::{array, entries, entry, list, pairs, reply, set, status_of, text};
use super::ledger::{Id, Ledger, Outcome};
use super::schedule::{Event, Queue, Role, Work};
use super::{Answer, Object};
use context::Context;
use memory::Memory;

type Triple = [usize; 3];

/// The function of this name, or null.
pub(super) fn resolve(name: &str) -> *const c_void {
    static ADDRESSES: LazyLock<BTreeMap<&str, usize>> = LazyLock::new(|| {
        let tables = [
            command_buffer::ENTRIES,
            context::ENTRIES,
            event::ENTRIES,
            image::ENTRIES,
            kernel::ENTRIES,
            map::ENTRIES,
            memory::ENTRIES,
            platform::ENTRIES,
            platform::OWNERLESS,
            pointer::ENTRIES,
            program::ENTRIES,
            sharing::ENTRIES,
            transfer::ENTRIES,
        ];
        tables.concat().into_iter().map(|(name, at)| (name, at.expose_provenance())).collect()
    });
    std::ptr::with_exposed_provenance(ADDRESSES.get(name).copied().unwrap_or(0))
}

/// An address, in the form that entry points return.
fn address(start: *mut u8) -> Id {
    Id(start.expose_provenance())
}
