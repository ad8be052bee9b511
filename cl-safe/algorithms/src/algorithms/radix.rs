//! Runs the passes of a radix sort. See `radix.cl`.

use std::fmt::Write;

use cl_safe::{Arg, Buffer, Result, View, ViewMut};

use super::sort::Order;
use crate::engine::path::Path;
use crate::engine::programs::{Template, Variant};
use crate::engine::target::Target;
use crate::engine::tuning::Tiling;
use crate::engine::{Algorithms, Workspace, lock};
use crate::expression::types::{Class, Kind};

const RADIX: usize = 256;
/// Values up to this size go through local memory, as the keys do.
const LARGEST_STAGED: usize = 8;

/// The size of a value, and of the words that it is copied in.
#[derive(Clone, Copy)]
pub(super) struct Payload {
    pub(super) size: usize,
    pub(super) word: usize,
}

/// Returns the program for these keys and values, and the number of keys in its tiles.
fn variant(
    target: &Target,
    tiling: Tiling,
    len: usize,
    key: Kind,
    payload: Option<Payload>,
) -> (Variant, usize) {
    let (group, index) = (target.tuning.group, Kind::counting(len));
    let mut head = String::new();
    let mut define =
        |name: &str, value: &dyn std::fmt::Display| _ = writeln!(head, "#define {name} {value}");
    define("KEY", &Kind::unsigned(key.size).name());
    define("INDEX", &index.name());
    if key.is_float() {
        define("FLOAT_KEYS", &"");
    }
    let mut staged = 0;
    if let Some(Payload { size, word }) = payload {
        define("PAYLOAD_WORD", &Kind::unsigned(word).name());
        define("PAYLOAD_WORDS", &(size / word));
        staged = if size <= LARGEST_STAGED { size } else { size_of::<u16>() };
        if size <= LARGEST_STAGED {
            define("STAGES_PAYLOAD", &"");
        }
    }
    let wanted = tiling.bytes / key.size.max(staged).max(4);
    let tile = if group == 1 {
        let fitting = target.local_bytes / RADIX / (key.size + staged + 1);
        define("BATCH", &(1 << wanted.min(fitting).max(1).ilog2()));
        1
    } else {
        // These are upper bounds of the members of `Shared` in `sort_tiled.cl`, apart from the tile.
        let (tables, scanned) = if target.path == Path::Ptx { (1, 32) } else { (2, 32 + group) };
        let ranking = if payload.is_some() { 0 } else { tables * group / 32 * RADIX * 4 };
        let fixed = ranking + (RADIX + scanned) * index.size;
        let fitting = target.local_bytes.saturating_sub(fixed) / group / key.size.max(staged);
        let keys = wanted.min(fitting).max(1);
        define("KEYS", &keys);
        define("COUNTERS", &(1 << (target.local_bytes / 4).clamp(8 * RADIX, 32 * RADIX).ilog2()));
        group * keys
    };
    (
        Variant {
            template: Template::Sort,
            group,
            registers: tiling.registers,
            head,
            tail: String::new(),
        },
        tile,
    )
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
        let (tuning, payload) = (&target.tuning, values.as_ref().map(|it| it.1));
        let tiling = if payload.is_some() { tuning.sort_pairs } else { tuning.sort_keys };
        let (variant, tile) = variant(target, tiling, len, key, payload);
        let runs = target.runs(len, tile, tiling);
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
            let mut launch = |name, run: usize, groups| {
                let ([len, run], epoch) = ([len as u64, run as u64], first_epoch + pass);
                let numbers =
                    [(&len).into(), (&run).into(), (&epoch).into(), (&pass).into(), (&flip).into()];
                let buffers = [keys_in, keys_out, values_in, values_out, counts, mailboxes];
                // SAFETY: each buffer of keys or values has room for `len`, and the kernels write
                // below that only. The counts and the mailboxes have a row for each group that uses
                // one, and they give each key a place of its own.
                unsafe { kernels.launch(queue, name, groups, &[&numbers[..], &buffers].concat()) }
            };
            if !tuning.looks_back {
                launch("count_digits", runs.len, runs.count)?;
                launch("accumulate_counts", runs.len, 1)?;
            } else if pass == 0 {
                let runs = target.runs(len, tile, tuning.count_digits);
                launch("count_digits", runs.len, runs.count)?;
            }
            launch("move_keys", runs.len, runs.count)?;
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
