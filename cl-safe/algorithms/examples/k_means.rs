//! Clusters points around centres, each of which moves to the mean of the points nearest to it.
#![forbid(unsafe_code)]
use cl_algorithms::{Algorithms, closure, each, table, uniform};
use cl_safe::{Queue, types::Float2};

fn main() -> cl_safe::Result<()> {
    let (on, xy) = (Algorithms::new(&Queue::best()?)?, (uniform(20_000, 1), uniform(20_000, 2)));
    let points = on.map(xy, closure!(|(x, y)| Float2::new([x, y])))?;
    let mut centres = on.collect(points.slice(..2000)?)?;
    for _ in 0..3 {
        let (nearest, errors) = on.map((&points, table(&centres)), closure!(|(point, centres)| {
            let mut best = (0, f32::INFINITY);
            for (at, &centre) in centres.iter().enumerate() {
                let error = (point - centre).dot(point - centre);
                best = if error < best.1 { (at as u32, error) } else { best };
            }
            best
        }))?;
        let (sums, counts) = (on.histogram_weighted(&nearest, &points, 2000)?, on.histogram(&nearest, 2000)?);
        centres = on.map((&sums, &counts), closure!(|(sum, count)| sum / count.max(1) as f32))?;
        println!("squared error {}", on.sum(&errors)?);
    }
    Ok(())
}
