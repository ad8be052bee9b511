//! Times cl-algorithms beside its peers. `scripts/bench-algorithms` builds those, and runs this.

mod field;
mod in_process;
mod job;
mod k_means;
mod peer;
mod plot;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use field::{BOOST, C, COPY, CUB, Field, OURS, PLAIN, PYOPENCL, RAYON, SORT};
use job::{Job, Keys, Work};

/// Times cl-algorithms beside its peers, on the device that CL_DEVICE names.
#[derive(Parser)]
struct Arguments {
    /// The folder of the peers' programs
    #[arg(long)]
    peers: PathBuf,
    /// Exit with 1 if a target is missed
    #[arg(long)]
    check: bool,
    /// Also plot rate against size, in this SVG file
    #[arg(long)]
    plot: Option<PathBuf>,
    /// How often each contender gets a turn at each job
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    rounds: u8,
    /// The names of the work to time, if not all
    only: Vec<String>,
}

const SMALL: i32 = 16;

/// Says that the first contender may take at most this many times as long as the second.
type Target = (&'static str, f64, &'static str);

fn targets(is_gpu: bool, power: i32, work: Work, keys: Keys) -> Vec<Target> {
    if !is_gpu {
        return vec![(OURS, if work.is_sort() { 0.5 } else { 1.0 }, BOOST), (OURS, 1.0, RAYON)];
    } else if power == SMALL {
        return vec![(OURS, 1.25, CUB)];
    }
    let of_cub = match work {
        Work::SortBy | Work::Merge | Work::SortSegments | Work::SumSegments => 1.25,
        _ if keys != Keys::Random => 1.2,
        Work::SortPairs => 0.95,
        Work::Scan | Work::ScanFloats | Work::Sort => 1.0,
        Work::Sum | Work::SumToHost => 1.05,
        _ => 1.1,
    };
    let of_opencl = if work.is_sort() { 0.25 } else { 1.0 };
    vec![
        (OURS, of_cub, CUB),
        (OURS, 1.0 / 0.95, COPY),
        (OURS, 0.25, SORT),
        (OURS, 1.1, C),
        (PLAIN, of_opencl, BOOST),
        (PLAIN, of_opencl, PYOPENCL),
    ]
}

fn main() -> Result<ExitCode> {
    use Work::*;
    let Arguments { peers, check, plot, rounds, only } = Arguments::parse();
    let mut field = Field::new(&peers)?;
    let (is_gpu, large) = (field.is_gpu, if field.is_gpu { 26 } else { 24 });
    println!("{}; medians in microseconds", field.device);

    let works =
        [Map, Sum, SumToHost, Scan, ScanFloats, Filter, FilterToHost, Histogram, Sort, SortPairs];
    let mut jobs = Vec::from(works.map(|work| (large, work, Keys::Random)));
    if is_gpu {
        for keys in [Keys::Skewed, Keys::Sorted] {
            jobs.extend([Sort, SortPairs].map(|work| (large, work, keys)));
        }
        jobs.extend(works.map(|work| (SMALL, work, Keys::Random)));
        jobs.extend(
            [SortBy, Merge, SortSegments, SumSegments].map(|work| (24, work, Keys::Random)),
        );
        jobs.extend([SortSegments, SumSegments].map(|work| (24, work, Keys::Skewed)));
        jobs.extend([(large, Top, Keys::Random), (20, KMeans, Keys::Random)]);
    }
    jobs.retain(|(_, work, _)| only.is_empty() || only.iter().any(|name| name == work.name()));
    let mut missed = 0;
    for (power, work, keys) in jobs {
        let job = Job::new(work, keys, 1 << power, field.repeats(work, power))?;
        let row = field.race(&job, rounds.into())?;
        let shape = match keys {
            Keys::Random => "",
            Keys::Skewed => ", skewed",
            Keys::Sorted => ", sorted",
        };
        let times = Vec::from_iter(
            row.0.iter().map(|(name, seconds)| format!("{name} {:.1}", seconds * 1e6)),
        );
        println!("\n{} of 2^{power}{shape}: {}", work.name(), times.join(", "));
        for (ours, most, theirs) in targets(is_gpu, power, work, keys) {
            let Some(ratio) = row.of(ours).zip(row.of(theirs)).map(|(a, b)| a / b) else {
                continue;
            };
            let verdict = if ratio <= most { "met" } else { "MISSED" };
            println!("  {verdict}: {ours} takes {ratio:.2} x {theirs}, of at most {most:.2}");
            missed += usize::from(ratio > most);
        }
    }
    println!("\nMissed targets: {missed}");
    if let Some(path) = plot {
        plot::draw(&mut field, large, &path)?;
    }
    Ok(ExitCode::from(u8::from(check && missed > 0)))
}
