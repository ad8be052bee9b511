//! Runs the passes of a radix sort. See `radix.cl`.

use std::fmt::{Display, Write};

use cl_safe::{Arg, Buffer, Local, Queue, Result, View, ViewMut};

use crate::engine::launch::check_access;
use crate::engine::layout::{RADIX, Sizes};
use crate::engine::programs::{Kernels, Template, Variant};
use crate::engine::target::{Runs, Target};
use crate::engine::{Algorithms, Workspace, lock};
use crate::expression::Scalar;
use crate::expression::column::counting;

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

    /// Returns whether the values are so large that the passes move their indices instead. A copy
    /// for each key of a tile would spill registers, and take some compilers half a minute.
    fn is_gathered(self) -> bool {
        self.size > 32
    }
}

fn variant(target: &Target, key: Scalar, index: Scalar, mut payload: Option<Payload>) -> Variant {
    let mut head = String::new();
    let mut define = |name: &str, value: &dyn Display| _ = writeln!(head, "#define {name} {value}");
    define("KEY", &Scalar::unsigned(key.size()).name());
    define("INDEX", &index.name());
    define("COUNTERS", &(1 << (target.local_bytes / 4).clamp(RADIX, 32 * RADIX).ilog2()));
    if key.is_float() || key == Scalar::F16 {
        define("FLOAT_KEYS", &1);
    }
    if let Some(large) = payload.filter(|payload| payload.is_gathered()) {
        define("GATHERED_WORD", &Scalar::unsigned(large.word).name());
        define("GATHERED_WORDS", &(large.size / large.word));
        payload = Some(Payload { size: index.size(), word: index.size() });
    }
    let mut staged = 0;
    if let Some(payload) = payload {
        define("PAYLOAD_WORD", &Scalar::unsigned(payload.word).name());
        define("PAYLOAD_WORDS", &(payload.size / payload.word));
        staged = size_of::<u16>();
        if payload.is_staged() {
            define("STAGES_PAYLOAD", &1);
            staged = payload.size.max(1);
        }
    }
    let are_large = payload.is_some_and(|payload| !payload.is_staged());
    let sizes = Sizes::Sort { key: key.size(), index: index.size(), staged, are_large };
    Variant {
        template: Template::Sort,
        sizes,
        head,
        interface: None,
        functions: Default::default(),
    }
}

impl Algorithms {
    /// Sorts the bytes of `keys` of the given kind. If there are `values`, there is one for each key.
    pub(super) fn radix_sort(
        &self,
        mut keys: ViewMut<'_, u8>,
        key: Scalar,
        values: Option<(ViewMut<'_, u8>, Payload)>,
        order: Order,
    ) -> Result<()> {
        let (queue, target, len) = (self.queue(), &self.shared.target, keys.len() / key.size());
        if len < 2 {
            return Ok(());
        }
        check_access(View::from(&keys).into(), true, true)?;
        if let Some((values, _)) = &values {
            check_access(View::from(values).into(), true, true)?;
        }
        let (index, payload) = (counting(len), values.as_ref().map(|&(_, payload)| payload));
        let mut values = values.map(|(values, _)| values);
        // Keys of one byte get a second pass, whose digits are all zero, to bring them back.
        let passes = key.size().max(2) as u32;

        // Whatever can fail for lack of room comes before the first launch.
        let Workspace { programs, scratch } = &mut *lock(&self.shared.workspace);
        let kernels = programs.get(queue, target, variant(target, key, index, payload))?;
        let layout = kernels.layout;
        let shared = [Local::<u64>::new(layout.local_bytes.div_ceil(8)).into()];
        let runs = target.runs(len, layout.tile(), layout.tiling, 0);
        let (mailboxes, count_rows) = if layout.looks_back {
            (runs.count * RADIX, passes as usize)
        } else {
            (0, runs.count + 1)
        };
        let (mailboxes, first_epoch) = scratch.mailboxes.reserve(queue, mailboxes, passes)?;
        let counts = scratch.totals.reserve(queue, count_rows * RADIX * 8)?;
        let other_keys = scratch.keys.reserve(queue, keys.len())?;
        let mut other_values =
            scratch.values.reserve(queue, values.as_ref().map_or(0, |values| values.len()))?;
        let mut gathering = None;
        if let Some(large) = payload.filter(|payload| payload.is_gathered()) {
            let [indices, other_indices] =
                scratch.indices.each_mut().map(|room| room.reserve(queue, len * index.size()));
            let words = len * (large.size / large.word);
            let runs = target.runs(words, layout.tile(), layout.tiling, 0);
            let large_values = values.replace(ViewMut::from(indices?).into_bytes()?);
            let copies = std::mem::replace(&mut other_values, other_indices?);
            gathering = large_values.map(|values| Gathering { values, copies, words, runs });
        }
        if let (Some(gathering), Some(indices)) = (&mut gathering, &mut values) {
            gathering.launch(queue, kernels, "set_values_aside", indices)?;
        }

        for pass in 0..passes {
            let has_sign = pass as usize == key.size() - 1 && key != Scalar::unsigned(key.size());
            let flip: u32 =
                if has_sign { 0x80 } else { 0 } ^ if order == Order::Descending { 0xff } else { 0 };
            let [keys_in, keys_out] = from_and_to(Some(&mut keys), other_keys, pass);
            let [values_in, values_out] = from_and_to(values.as_mut(), other_values, pass);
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
            if !layout.looks_back {
                launch("count_digits", runs.len, runs.count, &[])?;
                launch("accumulate_counts", runs.len, 1, &[])?;
            } else if pass == 0 {
                let runs = target.runs(len, layout.tile(), target.tuning.count_digits, 0);
                launch("clear_counts", runs.len, passes as usize, &[])?;
                launch("count_digits", runs.len, runs.count, &[])?;
            }
            launch("move_keys", runs.len, runs.count, &shared)?;
        }
        if let (Some(gathering), Some(indices)) = (&mut gathering, &mut values) {
            gathering.launch(queue, kernels, "gather_values", indices)?;
        }
        Ok(())
    }
}

/// Large values, and the `copies` that they are gathered from once their indices are sorted.
struct Gathering<'a, 'b> {
    values: ViewMut<'a, u8>,
    copies: &'b mut Buffer<u64>,
    words: usize,
    runs: Runs,
}

impl Gathering<'_, '_> {
    fn launch(
        &mut self,
        queue: &Queue,
        kernels: &mut Kernels,
        name: &str,
        indices: &mut ViewMut<'_, u8>,
    ) -> Result<()> {
        let [words, run] = [self.words as u64, self.runs.len as u64];
        let (values, indices) = (ViewMut::from(&mut self.values), ViewMut::from(indices));
        let arguments = [
            (&words).into(),
            (&run).into(),
            values.into(),
            (&mut *self.copies).into(),
            indices.into(),
        ];
        // SAFETY: the values and their copies have that many words, and there is an index for each
        // value. One work item writes each word or index, and it checks the indices that it reads.
        unsafe { kernels.launch(queue, name, self.runs.count, &arguments) }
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
