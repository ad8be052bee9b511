//! A fresh process for the tests of what happens once: loading, listing and the environment.
//!
//! Eight threads make their first call together. Prints the device that they agree on. With
//! `FIRST_USE_TRANSFERS` set, each also makes a context and moves data through it.

use std::sync::Barrier;
use std::{env, thread};

use cl_safe::{Device, Queue};

fn main() -> cl_safe::Result<()> {
    let transfers = env::var_os("FIRST_USE_TRANSFERS").is_some();
    let start = Barrier::new(8);
    let choose = || {
        start.wait();
        let device = Device::best()?;
        if transfers {
            let queue = Queue::new(&device)?;
            assert_eq!(queue.download(&queue.upload(&[7, 8])?)?, [7, 8]);
        }
        Ok(device)
    };
    let chosen = thread::scope(|scope| {
        let threads = [(); 8].map(|()| scope.spawn(choose));
        threads.map(|thread| thread.join().expect("choosing does not panic"))
    });
    let mut devices = chosen.into_iter().collect::<cl_safe::Result<Vec<_>>>()?;
    devices.dedup();
    assert_eq!(devices.len(), 1);
    println!("{}", devices[0]);
    Ok(())
}
