//! Sends the library's commands past the blocks that stand in a driver's queue.
//!
//! Other code's commands cannot be held, so a [loan](super::loan) behind a user event puts a *block*
//! in front of them: a barrier that waits for a user event which never fails. Until every block has
//! been lifted, the library gives its own commands to a second queue of the driver's, the *bypass*.

use std::sync::PoisonError;

use cl_raw::{CL_COMPLETE, cl_command_queue, cl_event};

use super::command::Command;
use super::queue::QueueHandle;
use super::sync::{Mutex, MutexGuard, RwLock, RwLockReadGuard, lock};
use super::waiting::Waiting;
use crate::foundation::call::{call, create, retry};
use crate::foundation::error::Result;
use crate::foundation::handle::Owned;

/// Which of the driver's queues takes a queue's next command.
pub(super) struct Routing {
    blocks: RwLock<Blocks>,
    /// Present if threads have to take turns to give the queue commands.
    turn: Option<Mutex<()>>,
}

struct Blocks {
    count: usize,
    /// The bypass, which is created for the first block and kept for later ones.
    bypass: Option<Owned<cl_command_queue>>,
}

/// A command, and the locks that keep it valid for its queue.
pub(super) struct Route<'a> {
    pub(super) command: Command,
    _turn: Option<MutexGuard<'a, ()>>,
    _blocks: RwLockReadGuard<'a, Blocks>,
}

/// The user event that one block waits for.
pub(super) struct Block(Owned<cl_event>);

impl Routing {
    pub(super) fn direct(takes_turns: bool) -> Self {
        let blocks = RwLock::new(Blocks { count: 0, bypass: None });
        Self { blocks, turn: takes_turns.then(Mutex::default) }
    }
}

impl QueueHandle {
    /// Returns a command that no block stands in front of. While the result lives, the caller must
    /// not use this queue in any other way.
    #[inline]
    pub(super) fn route(&self) -> Route<'_> {
        let blocks = self.routing.blocks.read().unwrap_or_else(PoisonError::into_inner);
        let turn = self.routing.turn.as_ref().map(lock);
        let command = Command { may_block: turn.is_none(), ..self.routed(&blocks) };
        Route { command, _turn: turn, _blocks: blocks }
    }

    /// Waits for the commands that no block stands in front of.
    pub(super) fn finish_route(&self, waiting: Waiting) -> Result<()> {
        let blocks = self.routing.blocks.read().unwrap_or_else(PoisonError::into_inner);
        Command { waiting, ..self.routed(&blocks) }.finish(self.routing.turn.as_ref())
    }

    /// An event for the end of all that the driver's own queue has, behind blocks or not.
    pub(super) fn marker_behind_blocks(&self) -> Result<Owned<cl_event>> {
        let _turn = self.routing.turn.as_ref().map(lock);
        let marker = self.command().with_event(Command::marker)?;
        self.command().start_running().map(|()| marker)
    }

    /// Puts a block in the driver's own queue. `new_bypass` creates a queue with the same
    /// properties.
    pub(super) fn block(
        &self,
        new_bypass: impl FnOnce() -> Result<Owned<cl_command_queue>>,
    ) -> Result<Block> {
        let (core, context) = (self.core(), self.context.as_raw());
        let blocks = &mut *self.routing.blocks.write().unwrap_or_else(PoisonError::into_inner);
        let bypass = match &blocks.bypass {
            Some(bypass) => bypass.raw(),
            None => blocks.bypass.insert(new_bypass()?).raw(),
        };
        if blocks.count == 0 {
            let so_far = self.marker_behind_blocks()?;
            Command { queue: bypass, ..self.command() }.barrier_after_event(&so_far)?;
            self.note_command();
            self.note_wait_list();
        }
        // SAFETY: the context is live, and the result is a new reference.
        let block = Block(unsafe { Owned::new(core, create!(core, clCreateUserEvent(context))?) });
        self.command().after(&block.0.raw()).barrier().inspect_err(|_| self.complete(&block))?;
        blocks.count += 1;
        Ok(block)
    }

    /// Waits for the commands of the bypass, and then lets those behind `block` run.
    #[inline]
    pub(super) fn lift(&self, block: &Block) -> Result<()> {
        // Most of the waiting is done here, while other threads can still give commands.
        _ = self.finish();
        let blocks = &mut *self.routing.blocks.write().unwrap_or_else(PoisonError::into_inner);
        let finished = retry(|| self.routed(blocks).finish(None));
        blocks.count -= 1;
        self.complete(block);
        self.note_command();
        self.note_wait_list();
        finished.and_then(|()| self.command().start_running())
    }

    fn complete(&self, Block(event): &Block) {
        // This bypasses the driver lock, because a thread that waits for this event on Oclgrind
        // holds that lock.
        let core = self.context.platform().library().core();
        // SAFETY: the event is a live user event, and a driver refuses a second status.
        let complete =
            || unsafe { call!(core, clSetUserEventStatus(event.raw(), CL_COMPLETE as _)) };
        if let Err(error) = retry(complete) {
            log::warn!("commands that were given inside `lend` may never run: {error}");
        }
    }

    fn routed(&self, blocks: &Blocks) -> Command {
        match blocks.bypass.as_ref().filter(|_| blocks.count > 0) {
            Some(bypass) => Command { queue: bypass.raw(), ..self.command() },
            None => self.command(),
        }
    }
}
