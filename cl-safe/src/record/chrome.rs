//! Writes a timeline in Chrome's trace event format.

use std::io::{self, BufWriter, Write};
use std::time::Duration;

use serde_json::json;

use super::Timeline;

impl Timeline {
    /// Writes JSON that Perfetto and `chrome://tracing` open, with a row for each queue.
    ///
    /// Needs the `chrome-trace` feature.
    pub fn write_chrome_trace(&self, to: impl Write) -> io::Result<()> {
        let micros = |time: Duration| time.as_nanos() as f64 / 1e3;
        // Viewers take thread 0 for the system's idle task.
        let rows = self.queues().iter().enumerate().map(|(queue, device)| {
            let name = format!("queue {queue} on {device}");
            json!({"ph": "M", "name": "thread_name", "pid": 1, "tid": queue + 1, "args": {"name": name}})
        });
        let spans = self.spans().iter().map(|span| {
            let (start, duration) = (micros(span.start), micros(span.duration));
            json!({"ph": "X", "name": span.name, "pid": 1, "tid": span.queue + 1, "ts": start, "dur": duration})
        });
        let mut to = BufWriter::new(to);
        let process =
            json!({"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "OpenCL"}});
        write!(to, "{{\"traceEvents\": [\n{process}")?;
        rows.chain(spans).try_for_each(|event| write!(to, ",\n{event}"))?;
        writeln!(to, "\n]}}")?;
        to.flush()
    }
}
