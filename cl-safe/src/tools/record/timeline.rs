//! What a recorder has collected, and its summary.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use cl_raw::Printable;

/// The commands that a [`Recorder`](crate::Recorder) has collected, with their times.
///
/// `Display` prints a table with a row for each kernel and each kind of transfer. The row with the
/// longest total time comes first.
#[derive(Clone, Debug)]
pub struct Timeline {
    spans: Vec<Span>,
    queues: Vec<String>,
}

/// The time during which one command ran.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Span {
    /// The kernel's name, or the kind of command, such as `read`.
    pub name: String,
    /// The position of the command's queue in [`Timeline::queues`].
    pub queue: usize,
    /// The time from the recorder's creation to the command's start. Each device's clock is aligned
    /// with the host's at that device's first command.
    pub start: Duration,
    /// How long the command ran.
    pub duration: Duration,
}

impl Timeline {
    #[inline]
    pub(super) fn new(mut spans: Vec<Span>, queues: Vec<String>) -> Self {
        spans.sort_by_key(|span| span.start);
        Self { spans, queues }
    }

    /// Returns the commands, in the order in which they started.
    pub fn spans(&self) -> &[Span] {
        &self.spans
    }

    /// Returns the name of each queue's device, in the order in which the queues were created.
    pub fn queues(&self) -> &[String] {
        &self.queues
    }
}

impl fmt::Display for Timeline {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut by_name = BTreeMap::<_, Vec<Duration>>::new();
        for span in &self.spans {
            by_name.entry(Printable(&span.name).to_string()).or_default().push(span.duration);
        }
        let total =
            |runs: &[Duration]| runs.iter().copied().fold(Duration::ZERO, Duration::saturating_add);
        let mut rows: Vec<_> =
            by_name.iter().map(|(name, runs)| (name, runs, total(runs))).collect();
        rows.sort_by_key(|&(.., total)| Reverse(total));
        let width =
            rows.iter().map(|(name, ..)| name.chars().count()).fold("command".len(), usize::max);

        write!(f, "{:width$} {:>8}", "command", "runs")?;
        ["total", "mean", "shortest", "longest"]
            .iter()
            .try_for_each(|title| write!(f, " {title:>10}"))?;
        for (name, runs, total) in rows {
            write!(f, "\n{name:width$} {:>8}", runs.len())?;
            let mean = total.div_f64(runs.len() as f64);
            let times = [Some(&total), Some(&mean), runs.iter().min(), runs.iter().max()];
            times.iter().flatten().try_for_each(|time| write!(f, " {time:>10.1?}"))?;
        }
        Ok(())
    }
}
