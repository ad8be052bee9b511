use cl_safe::{Device, Query, info};

#[derive(Query)]
#[query(Device)]
struct Misspelt {
    vendr: String,
}

#[derive(Query)]
#[query(Device)]
struct TooNarrow {
    global_mem_size: u32,
}

#[derive(Query)]
#[query(Device)]
struct OtherObject {
    #[query(key = info::kernel::NumArgs)]
    count: u32,
}

fn main() {}
