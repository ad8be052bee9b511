//! Command buffers, with the signatures of revisions 0.9.5 to 0.9.8.

use super::*;

#[derive(Clone, Default)]
struct Commands {
    queue: Id,
    works: Vec<Work>,
    used: Vec<Id>,
    is_final: bool,
    last_replay: Id,
}

entries! { |call, key|
    create clCreateCommandBufferKHR(count: u32, queue: &Id, list: usize) by (*queue) {
        call.get::<Queue>(*queue)?;
        let answers = answers![CL_COMMAND_BUFFER_QUEUES_KHR => *queue];
        Ok(call.create(Commands { queue: *queue, ..Commands::default() }, answers))
    }
    status clFinalizeCommandBufferKHR(id: Id) {
        let was_final = std::mem::replace(&mut call.get::<Commands>(id)?.is_final, true);
        call.check(!was_final, "it is final")
    }
    status clEnqueueCommandBufferKHR(
        queue_count: u32, queues: usize, id: Id, count: u32, after: *const Id, out: &mut Id
    ) by (id) {
        let Commands { queue, works, used, is_final, last_replay } =
            call.get::<Commands>(id)?.clone();
        let is_pending = call.pending.contains_key(&last_replay);
        call.check(is_final && !is_pending, "it is not final, or is pending")?;
        let is_whole = used.iter().all(|object| call.entries.contains_key(object));
        call.check(is_whole, "what it uses has been freed")?;
        call.used.extend(used);
        let work = Work::new(move |ledger| works.iter().try_for_each(|work| (work.run)(ledger)));
        call.submit(queue, work, array(after, count), Some(out))?;
        call.data::<Commands>(id).last_replay = *out;
        Ok(())
    }
}

impl Call {
    pub(super) fn record(
        &mut self,
        id: Id,
        work: Work,
        after: &[u32],
        point: Option<&mut u32>,
    ) -> Outcome {
        let used = self.used.clone();
        let commands = self.get::<Commands>(id)?;
        let (is_final, count) = (commands.is_final, commands.works.len() as u32);
        self.check(
            !is_final && after.iter().all(|earlier| (1..=count).contains(earlier)),
            "it is final, or has no such point",
        )?;
        self.hold(&used);
        self.entry(id).holds.extend(&used);
        let commands = self.data::<Commands>(id);
        commands.used.extend(used);
        commands.works.push(work);
        set(point, count + 1);
        Ok(())
    }
}
