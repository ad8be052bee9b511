//! Turns ranges, slices and their adapters into the bounds of one counted loop.

use std::rc::Rc;

use cl_safe::Result;

use super::node::Node;
use super::recording::Recording;
use crate::trusted::ir::{Binary, Compare, Id, Scalar};

type ItemAt = Rc<dyn Fn(&mut Recording, Id) -> Result<Node>>;

#[derive(Clone)]
pub(super) struct Sequence {
    /// The counter's start, end and step.
    pub(super) bounds: [Id; 3],
    pub(super) is_inclusive: bool,
    /// That of the [`Numbered`] whose positions it counts through.
    last: Option<Id>,
    /// Makes the item for a value of the counter.
    pub(super) item: ItemAt,
}

/// The items of a sequence by their positions.
struct Numbered {
    count: Id,
    /// The last position, or 0 for no items, if there may be one more item than a `usize` counts.
    last: Option<Id>,
    item: ItemAt,
}

impl Recording {
    /// A slice gives mutable references if it `is_mutable`. Shared ones are as good as values.
    pub(super) fn sequence_of(&mut self, node: &Node, is_mutable: bool) -> Result<Sequence> {
        let (start, end, is_inclusive, item): (_, _, _, ItemAt) = match *node.target() {
            Node::Sequence(ref sequence) => return Ok(Sequence::clone(sequence)),
            Node::Range([Some(start), Some(end)], is_inclusive) => {
                (start, end, is_inclusive, Rc::new(|_, counter| Ok(Node::Scalar(counter))))
            }
            _ => {
                let slice = self.slice_of(node)?;
                (
                    slice.start,
                    slice.end,
                    false,
                    Rc::new(move |recording, index| {
                        let element = recording.element_of(&slice.base, index)?;
                        match is_mutable {
                            true => Ok(Node::Ref(element.into())),
                            false if element.is_long() => recording.read(&element),
                            false => recording.reference(&element),
                        }
                    }),
                )
            }
        };
        let one = self
            .scalar(start)
            .and_then(|scalar| self.constant(Scalar::unsigned(scalar.size()), 1))?;
        Ok(Sequence { bounds: [start, end, one], is_inclusive, last: None, item })
    }

    /// Returns `to - from` as a `usize`, or 0 if that would be negative.
    fn distance(&mut self, from: Id, to: Id) -> Result<Id> {
        let scalar = self.scalar(from)?;
        let distance = match (scalar.is_signed(), scalar.size()) {
            (false, _) => self.binary(Binary::SaturatingSub, to, from)?,
            (true, _) => {
                let (from, to) = (self.cast(from, Scalar::I64)?, self.cast(to, Scalar::I64)?);
                self.binary(Binary::Max, to, from)
                    .and_then(|to| self.binary(Binary::Sub, to, from))?
            }
        };
        self.cast(distance, Scalar::USIZE)
    }

    fn numbered(&mut self, sequence: Sequence) -> Result<Numbered> {
        let [start, end, step] = sequence.bounds;
        let (scalar, step, one) =
            (self.scalar(start)?, self.cast(step, Scalar::USIZE)?, self.usize(1)?);
        let (mut count, mut last) = (self.distance(start, end)?, sequence.last);
        if sequence.is_inclusive {
            let has_items = self
                .compare(Compare::Le, start, end)
                .and_then(|has_items| self.cast(has_items, Scalar::USIZE))?;
            let steps = self.binary(Binary::Div, count, step)?;
            count = self.binary(Binary::SaturatingAdd, steps, has_items)?;
            last = (scalar.size() == size_of::<usize>()).then_some(steps);
        } else if self.bits(step) != Some(1) {
            let (rest, first) = (
                self.binary(Binary::SaturatingSub, count, one)?,
                self.binary(Binary::Min, count, one)?,
            );
            count = self
                .binary(Binary::Div, rest, step)
                .and_then(|more| self.binary(Binary::Add, more, first))?;
        }
        let item = move |recording: &mut Self, position| {
            let offset = recording
                .binary(Binary::Mul, position, step)
                .and_then(|offset| recording.cast(offset, scalar))?;
            recording
                .binary(Binary::Add, start, offset)
                .and_then(|counter| (sequence.item)(recording, counter))
        };
        Ok(Numbered { count, last, item: Rc::new(item) })
    }

    fn counting(&mut self, Numbered { count, last, item }: Numbered) -> Result<Sequence> {
        let bounds = [self.usize(0)?, count, self.usize(1)?];
        Ok(Sequence { bounds, is_inclusive: false, last, item })
    }

    /// Returns the items from the position `start` on, `step` positions apart.
    fn stepping(&mut self, all: Numbered, mut start: Id, step: Id) -> Result<Sequence> {
        let Numbered { count, last, item } = all;
        if last.is_some() {
            // Only a start after its end makes an inclusive range empty.
            let is_empty = self.usize(0).and_then(|zero| self.compare(Compare::Eq, count, zero))?;
            let least = self.cast(is_empty, Scalar::USIZE)?;
            start = self.binary(Binary::Max, start, least)?;
        }
        let bounds = [start, last.unwrap_or(count), step];
        Ok(Sequence { bounds, is_inclusive: last.is_some(), last: None, item })
    }

    pub(super) fn adapt(
        &mut self,
        adapter: Adapter,
        sequence: Sequence,
        argument: &Node,
    ) -> Result<Sequence> {
        let (zero, one) = (self.usize(0)?, self.usize(1)?);
        let [start, end, step] = sequence.bounds;
        if let Adapter::StepBy = adapter {
            let (by, scalar) = (self.number_of(argument)?, self.scalar(step)?);
            self.compare(Compare::Ne, by, zero)
                .and_then(|moves| self.require_that(moves, "assertion failed: step != 0", by))?;
            let fits = scalar == Scalar::USIZE
                || self.bits(by).is_some_and(|by| by == scalar.truncate(by.into()));
            if fits && self.bits(step) == Some(1) && sequence.last.is_none() {
                return Ok(Sequence { bounds: [start, end, self.cast(by, scalar)?], ..sequence });
            }
        }
        let mut all = self.numbered(sequence)?;
        let item = all.item.clone();
        match adapter {
            Adapter::StepBy => {
                return self.number_of(argument).and_then(|by| self.stepping(all, zero, by));
            }
            Adapter::Skip => {
                return self.number_of(argument).and_then(|first| self.stepping(all, first, one));
            }
            Adapter::Take => {
                let most = self.number_of(argument)?;
                (all.count, all.last) = (self.binary(Binary::Min, all.count, most)?, None);
            }
            Adapter::Enumerate => {
                all.item = Rc::new(move |recording, position| {
                    Ok(Node::tuple([Node::Scalar(position), item(recording, position)?]))
                });
            }
            Adapter::Rev => {
                let last = all
                    .last
                    .map_or_else(|| self.binary(Binary::SaturatingSub, all.count, one), Ok)?;
                all.item = Rc::new(move |recording, position| {
                    recording
                        .binary(Binary::Sub, last, position)
                        .and_then(|position| item(recording, position))
                });
            }
            Adapter::Zip { is_mutable } => {
                let other = self
                    .sequence_of(argument, is_mutable)
                    .and_then(|other| self.numbered(other))?;
                let lasts = all.last.zip(other.last);
                all.count = self.binary(Binary::Min, all.count, other.count)?;
                all.last =
                    lasts.map(|(own, other)| self.binary(Binary::Min, own, other)).transpose()?;
                all.item = Rc::new(move |recording, position| {
                    let first = item(recording, position)?;
                    Ok(Node::tuple([first, (other.item)(recording, position)?]))
                });
            }
        }
        self.counting(all)
    }
}

#[derive(Clone, Copy)]
pub(super) enum Adapter {
    StepBy,
    Skip,
    Take,
    Enumerate,
    Rev,
    Zip { is_mutable: bool },
}
