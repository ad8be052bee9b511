//! Places a work-group's barriers: before each phase or load that conflicts with one since the last.
//!
//! Barriers stand only outside phases, where the whole group takes the same way.

use super::ir::{Atomic, Binary, Form, Id, Kind, Op, Program, Sharing};
use super::liveness::Liveness;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Barrier {
    None,
    Local,
    /// It also orders the group's accesses to buffers.
    Global,
}

#[derive(Clone, PartialEq)]
struct Access<'a> {
    storage: usize,
    sharing: &'a Sharing,
    writes: bool,
    /// Whether it adds to an integer and does not look at the result, so that its order is free.
    commutes: bool,
}

impl Access<'_> {
    fn conflicts(&self, other: &Self) -> bool {
        let is_own = matches!(self.sharing, Sharing::Own(Some(_))) && self.sharing == other.sharing;
        self.storage == other.storage
            && (self.writes || other.writes)
            && !is_own
            && !(self.commutes && other.commutes)
    }
}

/// Adds those of `more` that are new, and returns whether there were any.
fn merge<'a>(into: &mut Vec<Access<'a>>, more: &[Access<'a>]) -> bool {
    let before = into.len();
    for access in more {
        if !into.contains(access) {
            into.push(access.clone());
        }
    }
    into.len() > before
}

/// Returns the barrier that each instruction needs in front of it.
pub(super) fn place(program: &Program, liveness: &Liveness) -> Vec<Barrier> {
    let all = &program.instructions;
    let mut barriers = vec![Barrier::None; all.len()];
    if !matches!(program.form, Form::Group([rows, columns]) if rows * columns > 1) {
        return barriers;
    }
    let access = |id: Id| {
        let (op, path) = (&all[id].op, all[id].op.path()?);
        let is_shared = !matches!(program.storages[path.storage].kind, Kind::Private { .. });
        let commutes =
            matches!(op, Op::Atomic(_, Atomic::Update(Binary::Add))) && liveness.uses[id].0 == 0;
        let (storage, sharing) = (path.storage, &path.sharing);
        (is_shared && liveness.is_live[id] && liveness.is_written[storage]).then_some(Access {
            storage,
            sharing,
            writes: op.writes(),
            commutes,
        })
    };
    // Each step of the group, with what it does to shared memory.
    let steps = (0..all.len())
        .filter(|id| liveness.is_live[*id] && program.phase_of(*id).is_none())
        .map(|id| {
            let mut accesses = Vec::from_iter(access(id));
            if all[id].op == Op::Phase {
                merge(
                    &mut accesses,
                    &Vec::from_iter(program.inside(id).filter_map(|(inner, _)| access(inner))),
                );
            }
            (id, accesses)
        });
    let steps = Vec::from_iter(steps);

    // For each block, the accesses that may be unfinished at its end, or at a loop's start.
    let (mut carried, mut has_grown) = (vec![Vec::new(); all.len()], true);
    while std::mem::take(&mut has_grown) {
        let mut unfinished = Vec::new();
        for (id, accesses) in &steps {
            let step = &all[*id];
            for access in accesses
                .iter()
                .filter(|access| unfinished.iter().any(|earlier| access.conflicts(earlier)))
            {
                let is_local = matches!(program.storages[access.storage].kind, Kind::Local(_));
                barriers[*id] =
                    barriers[*id].max(if is_local { Barrier::Local } else { Barrier::Global });
            }
            match barriers[*id] {
                Barrier::None => {}
                Barrier::Local => unfinished.retain(|access| {
                    !matches!(program.storages[access.storage].kind, Kind::Local(_))
                }),
                Barrier::Global => unfinished.clear(),
            }
            merge(&mut unfinished, accesses);
            // Every point where ways part or meet shares one list for its block, which is cautious.
            let block = match step.op {
                Op::Break(block) | Op::Continue(block) => Some(block),
                Op::Else | Op::End => step.parent,
                Op::If { .. } | Op::Loop | Op::For { .. } => Some(*id),
                _ => None,
            };
            if let Some(block) = block {
                has_grown |= merge(&mut carried[block], &unfinished);
                if !matches!(step.op, Op::If { .. } | Op::Break(_) | Op::Continue(_)) {
                    merge(&mut unfinished, &carried[block]);
                }
            }
        }
    }
    barriers
}
