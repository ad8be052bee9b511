//! Generated bindings on a real driver. `scripts/test` runs this once for each.

mod arguments;
mod drift;
mod includes;
mod layouts;
mod macros;
mod variants;

use std::sync::LazyLock;

use cl_kernel_tests::features::Kernels;
use cl_safe::{Context, Queue};

static CONTEXT: LazyLock<Context> = LazyLock::new(|| Context::new(&[cl_tests::device()]).unwrap());
static KERNELS: LazyLock<Kernels> = LazyLock::new(|| Kernels::build(&CONTEXT).unwrap());

fn queue() -> Queue {
    CONTEXT.queue(&cl_tests::device()).unwrap()
}
