//! The contenders, and a row of their times for one job.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use cl_algorithms::Algorithms;
use cl_safe::{DeviceType, Queue, QueueOptions};

use crate::in_process::{PlainCopy, Rayon, WholeSort};
use crate::job::{Contender, Job, Work, median};
use crate::k_means::InC;
use crate::peer::Peer;

pub(crate) const OURS: &str = "cl-algorithms";
pub(crate) const PLAIN: &str = "its plain path";
pub(crate) const COPY: &str = "a copy";
pub(crate) const SORT: &str = "a whole sort";
pub(crate) const C: &str = "OpenCL C";
pub(crate) const CUB: &str = "CUB";
pub(crate) const BOOST: &str = "Boost.Compute";
pub(crate) const PYOPENCL: &str = "PyOpenCL";
pub(crate) const RAYON: &str = "rayon";

pub(crate) struct Field {
    contenders: Vec<(&'static str, Box<dyn Contender>)>,
    pub(crate) device: String,
    pub(crate) is_gpu: bool,
}

/// The seconds of each contender that can do a job.
pub(crate) struct Row(pub(crate) Vec<(&'static str, f64)>);

impl Row {
    pub(crate) fn of(&self, contender: &str) -> Option<f64> {
        self.0.iter().find(|(name, _)| *name == contender).map(|(_, seconds)| *seconds)
    }
}

impl Field {
    /// `peers` is the folder of the other libraries' programs.
    pub(crate) fn new(peers: &Path) -> Result<Self> {
        // NVIDIA's loader cuts this variable short in a process that uses it, and the peers need all of it.
        let drivers = std::env::var_os("OCL_ICD_FILENAMES");
        // The peers keep a core busy while they wait, too.
        let queue = Queue::best_with(QueueOptions::new().spin_while_waiting())?;
        let device = queue.device().name()?;
        let is_gpu = queue.device().device_type()?.contains(DeviceType::GPU);
        let mut contenders: Vec<(_, Box<dyn Contender>)> =
            vec![(OURS, Box::new(Algorithms::new(&queue)?))];
        let mut programs = vec![(BOOST, "boost")];
        if is_gpu {
            contenders.push((
                PLAIN,
                Box::new(Algorithms::with_path(&queue, cl_algorithms::Path::Plain)?),
            ));
            programs.push((PYOPENCL, "with_pyopencl.py"));
        } else {
            contenders.push((RAYON, Box::new(Rayon)));
        }
        if device.contains("NVIDIA") {
            programs.insert(0, (CUB, "cub"));
        }
        for (name, program) in programs {
            if !peers.join(program).exists() {
                println!("{name} is left out, since {program} is not among the peers");
                continue;
            }
            contenders.push((
                name,
                Box::new(Peer::start(&peers.join(program), &device, drivers.as_deref())?),
            ));
        }
        contenders.push((SORT, Box::new(WholeSort(Algorithms::new(&queue)?))));
        contenders.push((C, Box::new(InC(queue.clone()))));
        contenders.push((COPY, Box::new(PlainCopy(queue))));
        Ok(Self { contenders, device, is_gpu })
    }

    /// Returns how often to repeat a job of 2^`power` words. A GPU that another process has just used
    /// needs some milliseconds to settle, so short jobs are repeated more.
    pub(crate) fn repeats(&self, work: Work, power: i32) -> usize {
        match power {
            ..=18 if self.is_gpu => 201,
            _ if self.is_gpu && work.is_sort() => 11,
            _ if self.is_gpu => 51,
            _ => 3,
        }
    }

    /// Lets the contenders take turns for some `rounds`, and checks every result.
    pub(crate) fn race(&mut self, job: &Job, rounds: usize) -> Result<Row> {
        let (expected, mut times) = (job.expected(), vec![Vec::new(); self.contenders.len()]);
        for _ in 0..rounds {
            for ((name, contender), times) in self.contenders.iter_mut().zip(&mut times) {
                let what =
                    || format!("{name}, in {} of {} words", job.work.name(), job.input.len());
                if let Some(measured) = contender.measure(job).with_context(what)? {
                    ensure!(measured.checksum == expected, "{} has a wrong result", what());
                    times.push(measured.seconds);
                }
            }
        }
        let named = self.contenders.iter().zip(times).filter(|(_, times)| !times.is_empty());
        Ok(Row(named.map(|((name, _), mut times)| (*name, median(&mut times))).collect()))
    }
}
