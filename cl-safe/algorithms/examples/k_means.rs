//! Clusters points around centres, each of which moves to the mean of the points nearest to it.
#![forbid(unsafe_code)]
use cl_algorithms::{Algorithms, closure, each, table, uniform};
fn main() -> cl_safe::Result<()> {
    let (on, k) = (Algorithms::new(&cl_safe::Queue::best()?)?, 2000);
    let xy = (uniform::<f32>(20_000, 1), uniform::<f32>(20_000, 2));
    let points = on.map(xy, closure!(|(x, y)| cl_safe::types::Float2::new([x, y])))?;
    let mut centres = on.collect(points.slice(..k)?)?;
    for _ in 0..3 {
        let search = each((&points, table(&centres))).map(closure!(|(point, centres)| {
            let mut best = (0, f32::INFINITY);
            for (at, &centre) in centres.iter().enumerate() {
                let error = (point - centre).dot(point - centre);
                best = if error < best.1 { (at as u32, error) } else { best };
            }
            best
        }));
        let (near, errors) = on.collect(search)?;
        let (sums, counts) = (on.histogram_weighted(&near, &points, k)?, on.histogram(&near, k)?);
        centres = on.map((&sums, &counts), closure!(|(sum, count)| sum / count.max(1) as f32))?;
        println!("squared error {}", on.sum(&errors)?);
    }
    Ok(())
}
