//! A step of k-means: the bytes of each word are a point, and the first points are the centres.

use anyhow::Result;
use cl_algorithms::{Algorithms, closure, table};
use cl_safe::types::Float4;
use cl_safe::{Buffer, Queue};
use rayon::prelude::*;

use crate::job::{Contender, Job, Measurement, Work, checksum};

const CENTRES: usize = 2000;

const SOURCE: &str = "
#pragma OPENCL FP_CONTRACT OFF
static void add(global float *sum, float x) {
#ifdef __NV_CL_C_VERSION
    asm volatile(\"red.global.add.f32 [%0], %1;\" :: \"l\"(sum), \"f\"(x));
#else
    for (uint old = 0, seen; (seen = atomic_cmpxchg((global uint *)sum, old, as_uint(as_float(old) + x))) != old;) old = seen;
#endif
}

kernel void assign(global const float4 *restrict points, global const float4 *restrict centres, uint k,
                   global float *sums, global uint *counts) {
    float4 point = points[get_global_id(0)];
    uint nearest = 0;
    float least = INFINITY;
    for (uint at = 0; at < k; at++) {
        float4 d = point - centres[at];
        float error = d.x * d.x + d.y * d.y + d.z * d.z + d.w * d.w;
        if (error < least) nearest = at, least = error;
    }
    global float *sum = sums + 4 * nearest;
    add(sum, point.x), add(sum + 1, point.y), add(sum + 2, point.z), add(sum + 3, point.w);
    atomic_inc(counts + nearest);
}";

fn points(words: &[u32]) -> Vec<Float4> {
    words.iter().map(|word| Float4::new(word.to_ne_bytes().map(f32::from))).collect()
}

/// The sums are of small integers, so they are exact in any order.
fn checksum_of(sums: Vec<Float4>, counts: impl IntoIterator<Item = u32>) -> u64 {
    checksum(sums.into_iter().flat_map(|sum| sum.map(|lane| lane as u32)).chain(counts))
}

pub(crate) fn expected(words: &[u32]) -> u64 {
    let points = points(words);
    let error = |point: Float4, at: usize| (point - points[at]).dot(point - points[at]) as u32;
    let nearest = |&point: &Float4| (0..CENTRES).min_by_key(|&at| error(point, at)).unwrap_or(0);
    let (mut sums, mut counts) = (vec![Float4::splat(0.0); CENTRES], vec![0; CENTRES]);
    for (at, &point) in points.par_iter().map(nearest).collect::<Vec<_>>().into_iter().zip(&points)
    {
        sums[at] += point;
        counts[at] += 1;
    }
    checksum_of(sums, counts)
}

pub(crate) fn measure(on: &Algorithms, job: &Job) -> Result<Measurement> {
    let (queue, host) = (on.queue(), points(&job.input));
    let (points, centres) = (queue.upload(&host)?, queue.upload(&host[..CENTRES])?);
    let step = |(): &mut ()| {
        let nearest = on.map(
            (&points, table(&centres)),
            closure!(|(point, centres)| {
                let mut best = (0, f32::INFINITY);
                for (at, &centre) in centres.iter().enumerate() {
                    let error = (point - centre).dot(point - centre);
                    best = if error < best.1 { (at as u32, error) } else { best };
                }
                best.0
            }),
        )?;
        let totals =
            (on.histogram_weighted(&nearest, &points, CENTRES)?, on.histogram(&nearest, CENTRES)?);
        queue.finish()?;
        Ok(totals)
    };
    let (built, start) = (on.built_programs(), std::time::Instant::now());
    step(&mut ())?;
    if on.built_programs() > built {
        println!(
            "the first step of k-means on the {} path takes {:.2?}",
            on.path(),
            start.elapsed()
        );
    }
    let (seconds, (sums, counts)) = job.time(&mut (), |()| Ok(()), step)?;
    let counts = queue.download(&counts)?.into_iter().map(|count| count as u32);
    Ok(Measurement { seconds, checksum: checksum_of(queue.download(&sums)?, counts) })
}

/// One kernel in unchecked OpenCL C, which adds with atomics.
pub(crate) struct InC(pub(crate) Queue);

impl Contender for InC {
    fn measure(&mut self, job: &Job) -> Result<Option<Measurement>> {
        type Parameters<'a> =
            (&'a Buffer<Float4>, &'a Buffer<Float4>, u32, &'a mut Buffer<f32>, &'a mut Buffer<u32>);
        if job.work != Work::KMeans {
            return Ok(None);
        }
        let (queue, host) = (&self.0, points(&job.input));
        let (points, centres) = (queue.upload(&host)?, queue.upload(&host[..CENTRES])?);
        let kernel = queue.context().build(SOURCE)?.kernel::<Parameters<'_>>("assign")?;
        let mut state = (kernel, queue.zeros(4 * CENTRES)?, queue.zeros(CENTRES)?);
        let (seconds, ()) = job.time(
            &mut state,
            |_| Ok(()),
            |(kernel, sums, counts)| {
                queue.fill(&mut *sums, 0.0)?;
                queue.fill(&mut *counts, 0)?;
                // SAFETY: there is a point for each work item, and a count and four sums for each centre.
                unsafe {
                    kernel.launch(
                        queue,
                        host.len(),
                        (&points, &centres, CENTRES as u32, sums, counts),
                    )?
                };
                Ok(queue.finish()?)
            },
        )?;
        let sums =
            queue.download(&state.1)?.as_chunks().0.iter().copied().map(Float4::new).collect();
        Ok(Some(Measurement { seconds, checksum: checksum_of(sums, queue.download(&state.2)?) }))
    }
}
