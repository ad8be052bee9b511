//! Each derive, for `check-install`'s crate, whose one dependency is `cl-safe` as `opencl`.

use opencl::{Buffer, Device, Info, KernelType, Query, Queue};

#[derive(Clone, Copy, Debug, PartialEq, KernelType)]
#[repr(C)]
struct Pair {
    left: i32,
    right: i32,
}

mod engine {
    pub(crate) use opencl as compute;
}

#[derive(Clone, Copy, KernelType)]
#[cl_safe(crate = engine::compute)]
#[repr(C)]
struct Complex<T> {
    re: T,
    im: T,
}

#[derive(Query)]
#[query(Device)]
struct Summary {
    max_compute_units: u32,
}

#[derive(Info)]
#[info(object = Device, trait = OwnKeys)]
struct Keys {
    #[info(key = 0x1002)]
    units: u32,
}

const SOURCE: &str = "
    typedef struct { int left, right; } Pair;
    kernel void add(global Pair *pair) { pair->left += pair->right; }";

fn main() -> opencl::Result<()> {
    assert_eq!(Complex::<f32>::NAME, "Complex");
    let queue = Queue::best()?;
    assert_eq!(queue.device().query::<Summary>()?.max_compute_units, queue.device().units()?);

    let mut add = queue.context().build(SOURCE)?.kernel::<(&mut Buffer<Pair>,)>("add")?;
    let mut pair = queue.upload(&[Pair { left: 1, right: 2 }])?;
    // SAFETY: the one work item touches the one element.
    unsafe { add.launch(&queue, 1, (&mut pair,))? };
    assert_eq!(queue.download(&pair)?, [Pair { left: 3, right: 2 }]);
    Ok(())
}
