//! Memory that the algorithms keep between calls.

use cl_safe::{Buffer, Queue, Result};

/// The words before the mailboxes, and the epochs that a mailbox tells apart. See `mailbox.cl`.
const HEADER_WORDS: usize = 16;
const EPOCHS: u32 = 1 << 22;

/// A buffer that is replaced by a larger one whenever it is too small.
#[derive(Default)]
pub(crate) struct Room(Option<Buffer<u64>>);

impl Room {
    /// Returns a buffer of at least `bytes`. A new one holds zeros.
    pub(crate) fn reserve(&mut self, queue: &Queue, bytes: usize) -> Result<&mut Buffer<u64>> {
        let words = bytes.div_ceil(8);
        // The old buffer is dropped first, so that the new one can have its memory.
        let kept = self.0.take().filter(|buffer| buffer.len() >= words);
        Ok(self.0.insert(kept.map_or_else(|| queue.zeros(words), Ok)?))
    }

    fn bytes(&self) -> usize {
        self.0.as_ref().map_or(0, |buffer| buffer.len() * 8)
    }
}

/// Where work-groups leave their totals for each other.
#[derive(Default)]
pub(crate) struct Mailboxes {
    room: Room,
    used_epochs: u32,
}

impl Mailboxes {
    /// Returns at least `count` mailboxes, and the first of `launches` epochs that none of them has
    /// seen.
    pub(crate) fn reserve(
        &mut self,
        queue: &Queue,
        count: usize,
        launches: u32,
    ) -> Result<(&mut Buffer<u64>, u32)> {
        if self.used_epochs + launches >= EPOCHS {
            *self = Self::default();
        }
        let first = self.used_epochs + 1;
        self.used_epochs += launches;
        Ok((self.room.reserve(queue, (HEADER_WORDS + count) * 8)?, first))
    }
}

#[derive(Default)]
pub(crate) struct Scratch {
    pub(crate) mailboxes: Mailboxes,
    /// What one launch leaves for the next. It is kept apart from the mailboxes, where it could pass
    /// for a message.
    pub(crate) totals: Room,
    /// A sort moves its keys and values back and forth between their own memory and these.
    pub(crate) keys: Room,
    pub(crate) values: Room,
    /// In place of large values, it moves their indices between these.
    pub(crate) indices: [Room; 2],
}

impl Scratch {
    pub(crate) fn bytes(&self) -> usize {
        let rooms = [&self.mailboxes.room, &self.totals, &self.keys, &self.values];
        rooms.into_iter().chain(&self.indices).map(Room::bytes).sum()
    }
}
