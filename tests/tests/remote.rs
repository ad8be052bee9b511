//! A split over two PoCL-Remote servers. `scripts/test` runs it where there is only loopback.

use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use cl_safe::{Buffer, Device, Kernel, Result, Split, WorkSize};

const PORTS: [u16; 2] = [21000, 21010];
const SOURCE: &str = "kernel void square(global uint *to) {
    uint i = get_global_id(0);
    to[i - get_global_offset(0)] = i * i;
}";

type Square = Kernel<(&'static mut Buffer<u32>,)>;

struct Server(Child);

impl Server {
    fn start(port: u16) -> Self {
        // `pocld` listens on every interface, whatever it is told, and lets anyone run code.
        let interfaces = fs::read_to_string("/proc/net/dev").unwrap();
        let mut names = interfaces.lines().filter_map(|line| Some(line.split_once(':')?.0.trim()));
        assert!(names.all(|name| name == "lo"), "run this in a namespace that has only loopback");

        let prefix = env::var("CL_TEST_SERVER").expect("CL_TEST_SERVER names the server's prefix");
        let mut command = Command::new(format!("{prefix}/bin/pocld"));
        command.args(["-a", "127.0.0.1", "-p", &port.to_string()]).stdin(Stdio::piped());
        command
            .env_remove("POCL_DEVICES")
            .env("OCL_ICD_VENDORS", format!("{prefix}/etc/OpenCL/vendors"));
        let mut server = Self(command.spawn().unwrap());
        while !fs::read_to_string("/proc/net/tcp").unwrap().contains(&format!(":{:04X} ", port + 1))
        {
            assert!(server.0.try_wait().unwrap().is_none(), "the server has ended");
            thread::sleep(Duration::from_millis(20));
        }
        server
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = (self.0.kill(), self.0.wait());
    }
}

fn round(split: &mut Split<Square>) -> Result<()> {
    let mut squares = vec![0; 4096];
    split.run(&mut squares, |square, part| {
        let mut to = part.queue.zeros(part.range.len())?;
        let range = WorkSize::new([to.len()]).offset([part.range.start]).local([64]);
        // SAFETY: each work item writes its own element.
        unsafe { square.launch(part.queue, range, (&mut to,))? };
        part.queue.read(&to, part.output)
    })?;
    assert!(squares.into_iter().eq((0..4096).map(|number| number * number)));
    Ok(())
}

#[test]
fn two_servers_share_a_range() -> Result<()> {
    let _servers = PORTS.map(Server::start);
    let devices = Device::all()?;
    assert_eq!(devices.len(), 2);
    let split = Split::new(&devices, |queue| queue.context().build(SOURCE)?.kernel("square"));
    let mut split = split?.step(64);
    (0..5).try_for_each(|_| round(&mut split))
}
