//! Runs the passes of a radix sort. See `radix.cl`.

use std::fmt::{Display, Write};

use cl_safe::{Arg, Buffer, Local, Result, View, ViewMut};

use crate::engine::launch::check_access;
use crate::engine::path::Path;
use crate::engine::programs::{Template, Variant};
use crate::engine::target::Target;
use crate::engine::tuning::Tiling;
use crate::engine::{Algorithms, Workspace, lock};
use crate::expression::types::{Class, Kind};

const RADIX: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Order {
    Ascending,
    Descending,
}

/// The size of a value, and of the words that it is copied in.
#[derive(Clone, Copy)]
pub(super) struct Payload {
    pub(super) size: usize,
    pub(super) word: usize,
}

impl Payload {
    /// Returns whether the values are small enough to go through local memory, as the keys do.
    fn is_staged(self) -> bool {
        self.size <= 8
    }
}

/// The form of a pass, for some keys and values on some device.
struct Layout {
    /// The keys that each work item has at once, or on the serial path, that wait for each digit.
    keys: usize,
    /// An upper bound of the local memory that `move_keys` uses. The kernels check it.
    shared_bytes: usize,
}

impl Layout {
    fn new(
        target: &Target,
        tiling: Tiling,
        key: Kind,
        index: Kind,
        payload: Option<Payload>,
    ) -> Self {
        let (group, room) = (target.tuning.group, target.local_argument_bytes);
        let staged =
            payload.map_or(0, |it| if it.is_staged() { it.size } else { size_of::<u16>() });
        let wanted = tiling.bytes / key.size.max(staged).max(4);
        if group == 1 {
            let fitting = room / RADIX / (key.size + staged);
            let keys = 1 << wanted.min(fitting).max(8).ilog2();
            return Self { keys, shared_bytes: RADIX * keys * (key.size + staged) };
        }
        let (tables, scanned) = if target.path == Path::Ptx { (1, 32) } else { (2, 32 + group) };
        let (ranking, rest) = (tables * group / 32 * RADIX * 4, (RADIX + scanned) * index.size);
        let beside_tile = if payload.is_some() { rest } else { ranking + rest };
        let row = group * key.size.max(staged);
        let keys = wanted.min(room.saturating_sub(beside_tile) / row).max(1);
        Self { keys, shared_bytes: (beside_tile + keys * row).max(ranking + rest) }
    }

    fn variant(
        &self,
        target: &Target,
        tiling: Tiling,
        key: Kind,
        index: Kind,
        payload: Option<Payload>,
    ) -> Variant {
        let mut head = String::new();
        let mut define =
            |name: &str, value: &dyn Display| _ = writeln!(head, "#define {name} {value}");
        define("KEY", &Kind::unsigned(key.size).name());
        define("INDEX", &index.name());
        define("KEYS", &self.keys);
        define("SHARED_BYTES", &self.shared_bytes);
        define("COUNTERS", &(1 << (target.local_bytes / 4).clamp(8 * RADIX, 32 * RADIX).ilog2()));
        if key.is_float() {
            define("FLOAT_KEYS", &1);
        }
        if let Some(payload) = payload {
            define("PAYLOAD_WORD", &Kind::unsigned(payload.word).name());
            define("PAYLOAD_WORDS", &(payload.size / payload.word));
            if payload.is_staged() {
                define("STAGES_PAYLOAD", &1);
            }
        }
        let group = target.tuning.group;
        Variant { template: Template::Sort, group, tiling, head, tail: String::new() }
    }
}

impl Algorithms {
    /// Sorts the bytes of `keys` of the given kind. If there are `values`, there is one for each key.
    pub(super) fn radix_sort(
        &self,
        mut keys: ViewMut<'_, u8>,
        key: Kind,
        mut values: Option<(ViewMut<'_, u8>, Payload)>,
        order: Order,
    ) -> Result<()> {
        let (queue, target, len) = (self.queue(), &self.shared.target, keys.len() / key.size);
        if len < 2 {
            return Ok(());
        }
        check_access(View::from(&keys).into(), true, true)?;
        values.iter().try_for_each(|it| check_access(View::from(&it.0).into(), true, true))?;
        let (tuning, payload) = (&target.tuning, values.as_ref().map(|it| it.1));
        let tiling = if payload.is_some() { tuning.sort_pairs } else { tuning.sort_keys };
        let layout = Layout::new(target, tiling, key, Kind::counting(len), payload);
        let variant = layout.variant(target, tiling, key, Kind::counting(len), payload);
        let tile = tuning.group * layout.keys;
        let shared = [Local::<u64>::new(layout.shared_bytes.div_ceil(8)).into()];
        let runs = target.runs(len, tile, tiling, 0)?;
        // Keys of one byte get a second pass, whose digits are all zero, to bring them back.
        let passes = key.size.max(2) as u32;

        // Whatever can fail for lack of room comes before the first launch.
        let Workspace { programs, scratch } = &mut *lock(&self.shared.workspace);
        let kernels = programs.get(queue, target, variant)?;
        let (mailboxes, count_rows) = if tuning.looks_back {
            (runs.count * RADIX, passes as usize)
        } else {
            (0, runs.count + 1)
        };
        let (mailboxes, first_epoch) = scratch.mailboxes.reserve(queue, mailboxes, passes)?;
        let counts = scratch.digit_counts.reserve(queue, count_rows * RADIX * 8)?;
        let other_keys = scratch.keys.reserve(queue, keys.len())?;
        let other_values =
            scratch.values.reserve(queue, values.as_ref().map_or(0, |it| it.0.len()))?;
        if tuning.looks_back {
            queue.fill(counts.slice_mut(..count_rows * RADIX)?, 0)?;
        }

        for pass in 0..passes {
            let has_sign = pass as usize == key.size - 1 && key.class != Class::Unsigned;
            let flip: u32 =
                if has_sign { 0x80 } else { 0 } ^ if order == Order::Descending { 0xff } else { 0 };
            let [keys_in, keys_out] = from_and_to(Some(&mut keys), other_keys, pass);
            let [values_in, values_out] =
                from_and_to(values.as_mut().map(|it| &mut it.0), other_values, pass);
            let (counts, mailboxes) = (Arg::from(&mut *counts), Arg::from(&mut *mailboxes));
            let mut launch = |name, run: usize, groups, more: &[Arg<'_>]| {
                let ([len, run], epoch) = ([len as u64, run as u64], first_epoch + pass);
                let numbers =
                    [(&len).into(), (&run).into(), (&epoch).into(), (&pass).into(), (&flip).into()];
                let buffers = [keys_in, keys_out, values_in, values_out, counts, mailboxes];
                // SAFETY: each buffer of keys or values has room for `len`, and the kernels write
                // below that only. The counts and the mailboxes have a row for each group that uses
                // one, and they give each key a place of its own.
                unsafe {
                    kernels.launch(queue, name, groups, &[&numbers[..], &buffers, more].concat())
                }
            };
            if !tuning.looks_back {
                launch("count_digits", runs.len, runs.count, &[])?;
                launch("accumulate_counts", runs.len, 1, &[])?;
            } else if pass == 0 {
                let runs = target.runs(len, tile, tuning.count_digits, 0)?;
                launch("count_digits", runs.len, runs.count, &[])?;
            }
            launch("move_keys", runs.len, runs.count, &shared)?;
        }
        Ok(())
    }
}

/// Returns the memory that a pass reads and the memory that it writes. Even passes move the data
/// from its `own` memory to the `other`, and odd passes move it back.
fn from_and_to<'a>(
    own: Option<&'a mut ViewMut<'_, u8>>,
    other: &'a mut Buffer<u64>,
    pass: u32,
) -> [Arg<'a>; 2] {
    match own {
        None => [None::<&Buffer<u8>>.into(), None::<&mut Buffer<u8>>.into()],
        Some(own) if pass.is_multiple_of(2) => [View::from(&*own).into(), other.into()],
        Some(own) => [(&*other).into(), ViewMut::from(own).into()],
    }
}
