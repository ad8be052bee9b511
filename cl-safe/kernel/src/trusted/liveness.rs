//! Finds the instructions that a kernel's results depend on.

use super::ir::{Id, Kind, Op, Program};
use super::proof::Proof;

pub(super) struct Liveness {
    pub(super) is_live: Vec<bool>,
    /// How often each value is used, and the last instruction that uses it.
    pub(super) uses: Vec<(usize, Id)>,
    /// Whether each storage is read, and whether it is written.
    pub(super) is_read: Vec<bool>,
    pub(super) is_written: Vec<bool>,
}

impl Liveness {
    pub(super) fn of(program: &Program, proof: &Proof) -> Self {
        let (all, storages) = (&program.instructions, program.storages.len());
        let is_inner = |storage: usize| {
            matches!(program.storages[storage].kind, Kind::Private { .. } | Kind::Local(_))
        };
        // These become live with their storage's first read, and those with their block.
        let (mut writers, mut followers) =
            (vec![Vec::new(); storages], vec![Vec::new(); all.len()]);
        let (mut waiting, mut skipped_guard) = (program.position.to_vec(), None);
        for (id, step) in all.iter().enumerate() {
            let opener = step.parent.unwrap_or(0);
            match &step.op {
                Op::End if skipped_guard.is_none_or(|guard| guard == opener) => {
                    skipped_guard = None;
                    followers[opener].push(id);
                }
                _ if skipped_guard.is_some() => {}
                Op::Else if proof.holds(opener) => skipped_guard = Some(opener),
                Op::Else => followers[opener].push(id),
                Op::Break(block) | Op::Continue(block) => followers[*block].push(id),
                Op::Declare(storage) => writers[*storage].push(id),
                op @ (Op::Store(path) | Op::Atomic(path, _))
                    if op.writes() && is_inner(path.storage) =>
                {
                    writers[path.storage].push(id)
                }
                Op::Check if proof.holds(id) => {}
                Op::Check
                | Op::Loop
                | Op::WriteImage(_)
                | Op::Foreign { is_statement: true, .. } => waiting.push(id),
                op => waiting.extend(op.writes().then_some(id)),
            }
        }
        let (is_read, is_written) = (vec![false; storages], vec![false; storages]);
        let mut found = Self {
            is_live: vec![false; all.len()],
            uses: vec![(0, 0); all.len()],
            is_read,
            is_written,
        };
        while let Some(id) = waiting.pop() {
            if std::mem::replace(&mut found.is_live[id], true) {
                continue;
            }
            let step = &all[id];
            waiting.extend(followers[id].iter().chain(
                step.parent.iter().filter(|_| !matches!(step.op, Op::Constant(_) | Op::Number(_))),
            ));
            let operands = match step.op {
                Op::If { .. } if proof.holds(id) => &[],
                Op::Select if proof.holds(id) => &step.operands[1..2],
                _ => &step.operands[..],
            };
            for &operand in operands {
                found.uses[operand] = (found.uses[operand].0 + 1, id);
                waiting.push(operand);
            }
            match step.op {
                Op::Load(ref path) | Op::Atomic(ref path, _) => {
                    found.is_read[path.storage] = true;
                    found.is_written[path.storage] |= step.op.writes();
                    waiting.append(&mut writers[path.storage]);
                }
                Op::Store(ref path) => found.is_written[path.storage] = true,
                Op::ReadImage(image, sampler) => {
                    [image, sampler].into_iter().for_each(|read| found.is_read[read] = true)
                }
                Op::WriteImage(image) => found.is_written[image] = true,
                _ => {}
            }
        }
        found
    }

    pub(super) fn is_used(&self, storage: usize) -> bool {
        self.is_read[storage] || self.is_written[storage]
    }
}
