//! New buffers that are made of dropped ones show nothing of those.

use cl_safe::Result;

use crate::{queue, saxpy};

/// In elements. They fall on both sides of each size at which buffers are made or read another way.
const LENGTHS: [usize; 4] = [3, 5_000, 70_000, 300_001];

#[test]
fn a_reused_buffer_has_only_its_new_content() -> Result<()> {
    let queue = queue();
    for len in LENGTHS {
        drop(queue.upload(&vec![7u32; len])?);
        assert!(queue.download(&queue.zeros::<u8>(4 * len)?)?.iter().all(|byte| *byte == 0));
        let data: Vec<_> = (0..len as u32).collect();
        assert!(queue.download(&queue.upload(&data)?)? == data);
    }
    Ok(())
}

#[test]
fn temporaries_start_as_zeros_while_kernels_still_write_to_earlier_ones() -> Result<()> {
    let (queues, mut saxpy) = ([queue(), queue()], saxpy());
    for len in LENGTHS {
        let (ones, mut sum) = (queues[0].upload(&vec![1.0; len])?, queues[0].zeros(len)?);
        let used = len.min(256);
        for step in 0..40 {
            let (mut temporary, queue) = (queues[0].zeros(len)?, &queues[usize::from(step >= 30)]);
            // SAFETY: the kernel touches one element per work item, and every buffer has that many.
            unsafe {
                saxpy.launch(queue, used, (1.0, &ones, &mut temporary))?;
                saxpy.launch(queue, used, (1.0, &temporary, &mut sum))?;
            }
        }
        assert_eq!(queues[0].download(sum.slice(..used)?)?, vec![40.0; used]);
    }
    Ok(())
}

/// Left to itself, PoCL 7 corrupts its heap in some runs of this.
#[test]
fn a_buffer_is_dropped_while_commands_use_it_and_a_part_of_it() -> Result<()> {
    let queue = queue();
    let step = queue.zeros::<u32>(0)?.sub_buffer_step()?;
    for _ in 0..3000 {
        let mut buffer = queue.zeros::<u32>(4 * step)?;
        queue.fill(&mut buffer.sub_buffer(step..2 * step)?, 1)?;
        (0..3).try_for_each(|_| queue.fill(&mut buffer, 2).map(drop))?;
    }
    queue.finish()
}
