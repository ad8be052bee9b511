//! An everyday data job on a million values, with no `unsafe` and no OpenCL C.
#![forbid(unsafe_code)]
fn main() -> cl_safe::Result<()> {
    let on = cl_algorithms::Algorithms::new(&cl_safe::Queue::best()?)?;
    let (x, y) = (on.uniform::<f32>(1 << 20, 1)?, on.normal::<f32>(1 << 20, 2)?);
    let z = on.map((&x, &y), |(x, y)| 2.0 * x.sin() + y)?;
    let (mut high, mut causes) = on.filter((&z, &x), |(z, _)| z.gt(1.0))?;
    on.sort_by_key(&mut high, &mut causes)?;
    let counts = on.queue().download(&on.histogram_even(&high, 1.0..5.0, 4)?)?;
    println!("sum {}; {} above 1, by units: {counts:?}", on.sum(&z)?, high.len());
    Ok(())
}
