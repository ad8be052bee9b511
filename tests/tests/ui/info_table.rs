use cl_safe::Info;

#[derive(Info)]
#[info(object = cl_safe::Device, trait = Incomplete)]
struct WithoutNumbers {
    first: u32,
    #[info(number = 1)]
    second: u32,
}

// A number from the driver must not become a handle.
#[derive(Info)]
#[info(object = cl_safe::Device, trait = Forged)]
struct NotPlainData {
    #[info(key = 0x1002)]
    units: cl_safe::Context,
}

fn main() {}
