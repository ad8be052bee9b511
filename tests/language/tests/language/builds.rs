//! A build is kept for its context, and is used again only where its proof holds.

use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use cl_kernel::{Item, kernel, use_cache};
use cl_safe::{ProgramCache, Queue, Result};

use crate::{assert_refused, queue};

#[kernel]
fn offset(item: Item, by: usize, x: &[u32], y: &mut u32) {
    *y = x[item.index() + by];
}

#[test]
fn a_check_is_left_out_only_for_the_lengths_that_cannot_fail_it() -> Result<()> {
    let queue = queue();
    let (x, mut y) = (queue.upload(&[1, 2, 3, 4])?, queue.zeros(2)?);
    for (by, is_checked) in
        [(2, false), (3, true), (0, false), (usize::MAX, true), (1 << 32, true), (1, false)]
    {
        assert_eq!(offset::with(by, &x, &mut y).source(&queue)?.contains("CHECK("), is_checked);
        offset::launch(&queue, by, &x, &mut y)?;
        match is_checked {
            true => assert_refused(queue.download(&y), "outside a buffer of 4"),
            false => assert_eq!(queue.download(&y)?, [by as u32 + 1, by as u32 + 2]),
        }
    }
    Ok(())
}

#[test]
fn a_context_builds_once_and_the_next_loads_from_the_cache() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let cache = Arc::new(ProgramCache::new(folder.path()));
    for hits in [0, 1] {
        let context = Queue::new(&cl_tests::device())?.context().clone();
        use_cache(&context, cache.clone())?;
        for len in [5, 9, 300] {
            let queue = context.queue(&context.devices()[0])?;
            let mut y = queue.zeros(len)?;
            offset::launch(&queue, 0, &queue.upload(&vec![7; len])?, &mut y)?;
            assert_eq!(queue.download(&y)?, vec![7; len]);
        }
        assert_eq!(cache.hits(), hits);
    }
    Ok(())
}

#[test]
fn its_builds_do_not_keep_a_context_alive() -> Result<()> {
    let (queue, (sender, destroyed)) = (Queue::new(&cl_tests::device())?, mpsc::channel());
    offset::launch(&queue, 0, &queue.zeros(1)?, &mut queue.zeros(1)?)?;
    let cache = Arc::new(ProgramCache::new("unused"));
    use_cache(queue.context(), cache.clone())?;
    let is_watched = queue.context().on_destroyed(move || _ = sender.send(())).is_ok();
    drop(queue);
    assert!(!is_watched || destroyed.recv_timeout(Duration::from_secs(60)).is_ok());
    assert_eq!(Arc::strong_count(&cache), 1);
    Ok(())
}

#[test]
fn threads_launch_one_kernel_with_their_own_arguments() {
    let run = |by: usize| {
        let queue = queue();
        let (x, mut y) = (queue.upload(&Vec::from_iter(0..8))?, queue.zeros(1)?);
        (0..50).try_for_each(|_| offset::launch(&queue, by, &x, &mut y))?;
        queue.download(&y)
    };
    thread::scope(|scope| {
        let threads = [0, 1, 2, 3].map(|by| scope.spawn(move || run(by)));
        assert_eq!(threads.map(|thread| thread.join().unwrap().unwrap()), [[0], [1], [2], [3]]);
    });
}

#[test]
fn a_narrow_argument_keeps_its_sign_in_an_index() -> Result<()> {
    #[kernel]
    fn back(item: Item, near: i8, far: i16, x: &[u32], y: &mut u32) {
        *y = x[(item.index() as i64 + 300 + i64::from(near) + i64::from(far)) as usize];
    }

    let queue = queue();
    let (x, mut y) = (queue.upload(&Vec::from_iter(0..400))?, queue.zeros(2)?);
    for (near, far, first) in [(-1, -200, 99), (i8::MIN, 5, 177), (7, -1, 306)] {
        back::launch(&queue, near, far, &x, &mut y)?;
        assert_eq!(queue.download(&y)?, [first, first + 1]);
    }
    Ok(())
}
