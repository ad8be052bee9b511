//! Writes a timeline in Chrome's trace event format.

use std::io::{self, BufWriter, Write};
use std::time::Duration;

use serde_json::json;

use super::{Span, Timeline};

impl Timeline {
    /// Writes the timeline as JSON that Perfetto and `chrome://tracing` can open. Needs the
    /// `chrome-trace` feature.
    ///
    /// Each queue gets a row. If commands of one queue overlap, they get further rows, because the
    /// viewers would drop them otherwise.
    ///
    /// # Errors
    ///
    /// Returns any error of the writer.
    pub fn write_chrome_trace(&self, to: impl Write) -> io::Result<()> {
        let micros = |time: Duration| time.as_nanos() as f64 / 1e3;
        let (mut rows, mut events) = (Rows::new(self.queues().len()), Vec::new());
        for span in self.spans() {
            let (start, duration, row) =
                (micros(span.start), micros(span.duration), rows.place(span));
            events.push(json!({"ph": "X", "name": span.name, "pid": 1, "tid": row, "ts": start, "dur": duration}));
        }
        let names = rows.named(self.queues()).map(|(row, name)| {
            json!({"ph": "M", "name": "thread_name", "pid": 1, "tid": row, "args": {"name": name}})
        });
        let mut to = BufWriter::new(to);
        let process =
            json!({"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "OpenCL"}});
        write!(to, "{{\"traceEvents\": [\n{process}")?;
        names.chain(events).try_for_each(|event| write!(to, ",\n{event}"))?;
        writeln!(to, "\n]}}")?;
        to.flush()
    }
}

/// For each queue, the time at which each of its rows becomes free.
struct Rows(Vec<Vec<Duration>>);

impl Rows {
    fn new(queues: usize) -> Self {
        Self(vec![vec![Duration::ZERO]; queues])
    }

    /// Returns the number of the first row that is free for `span`. Spans must come in the order of
    /// their starts.
    fn place(&mut self, span: &Span) -> usize {
        let ends = &mut self.0[span.queue];
        let row = ends.iter().position(|end| *end <= span.start).unwrap_or(ends.len());
        ends.resize(ends.len().max(row + 1), Duration::ZERO);
        ends[row] = span.start.saturating_add(span.duration);
        self.number(span.queue, row)
    }

    fn named(&self, devices: &[String]) -> impl Iterator<Item = (usize, String)> {
        self.0.iter().zip(devices).enumerate().flat_map(move |(queue, (ends, device))| {
            (0..ends.len()).map(move |row| {
                let further = if row == 0 { String::new() } else { format!(" ({})", row + 1) };
                (self.number(queue, row), format!("queue {queue} on {device}{further}"))
            })
        })
    }

    /// Numbers a row from 1, because viewers take thread 0 for the system's idle task.
    fn number(&self, queue: usize, row: usize) -> usize {
        1 + queue + row * self.0.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_that_overlap_are_on_different_rows() {
        let mut rows = Rows::new(2);
        let placed = [(0, 0, 5), (1, 1, 9), (0, 2, 9), (0, 5, 1)].map(|(queue, start, length)| {
            let [start, duration] = [start, length].map(Duration::from_nanos);
            rows.place(&Span { name: String::new(), queue, start, duration })
        });
        assert_eq!(placed, [1, 2, 3, 1]);
        let names = Vec::from_iter(rows.named(&["A".into(), "B".into()]));
        assert_eq!((names.len(), &names[1]), (3, &(3, "queue 0 on A (2)".to_owned())));
    }
}
