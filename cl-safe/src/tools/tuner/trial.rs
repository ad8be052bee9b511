//! What a tuner reports.

use std::fmt;
use std::time::Duration;

use cl_raw::Printable;

use crate::foundation::error::Error;

/// What has become of one candidate of a [`Tuner`](super::Tuner). It prints as one line of progress.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trial {
    /// The candidate's name.
    pub name: String,
    /// Its position from 1, and the number of candidates.
    pub position: [usize; 2],
    /// Its time, or why it has none.
    pub verdict: Verdict,
}

/// A candidate's time, or why it was skipped.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Verdict {
    /// The median time of one run.
    Timed(Duration),
    /// It did not build, or did not run.
    Failed(Error),
    /// The index of the first element in which its result differs from the first candidate's.
    Disagrees(usize),
    /// The budget was spent.
    Untried,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Timed(time) => write!(f, "{:10.1} µs", time.as_secs_f64() * 1e6),
            Self::Failed(error) => {
                write!(f, "failed: {}", error.to_string().lines().next().unwrap_or_default())
            }
            Self::Disagrees(element) => write!(f, "disagrees at element {element}"),
            Self::Untried => f.write_str("not tried in the budget"),
        }
    }
}

impl fmt::Display for Trial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [position, count] = self.position;
        write!(
            f,
            "{position}/{count} {}: {}",
            Printable(&self.name),
            self.verdict.to_string().trim_start()
        )
    }
}

pub(super) fn write_table(
    f: &mut fmt::Formatter<'_>,
    name: &str,
    picked: usize,
    trials: &[Trial],
) -> fmt::Result {
    let names = Vec::from_iter(trials.iter().map(|trial| Printable(&trial.name).to_string()));
    let width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0);
    for (name, Trial { verdict, .. }) in names.iter().zip(trials) {
        write!(f, "{name:width$}  {verdict}")?;
        if let (Verdict::Timed(time), Verdict::Timed(best)) = (verdict, &trials[picked].verdict) {
            write!(f, "  {:5.2} x", time.div_duration_f64(*best))?;
        }
        writeln!(f)?;
    }
    write!(f, "{} {}", if trials.is_empty() { "remembered:" } else { "fastest:" }, Printable(name))
}
