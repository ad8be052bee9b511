//! A fresh process for the tests of what happens once: loading, listing and the environment.
//!
//! Eight threads make their first call together. Prints the device that they agree on.

use std::sync::Barrier;
use std::thread;

use cl_safe::Device;

fn main() -> cl_safe::Result<()> {
    let start = Barrier::new(8);
    let choose = || {
        start.wait();
        Device::best()
    };
    let chosen = thread::scope(|scope| {
        let threads = [(); 8].map(|()| scope.spawn(choose));
        threads.map(|thread| thread.join().expect("choosing does not panic"))
    });
    let mut devices = chosen.into_iter().collect::<Result<Vec<_>, _>>()?;
    devices.dedup();
    assert_eq!(devices.len(), 1);
    println!("{}", devices[0]);
    Ok(())
}
