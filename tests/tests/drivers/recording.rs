//! The recorder, and its trace.

use cl_safe::*;
use serde_json::Value;

use crate::{assert_saxpy, queue_with, saxpy};

#[test]
fn a_trace_has_a_row_for_each_queue_and_the_summary_a_line_for_each_kernel() -> Result<()> {
    let recorder = Recorder::new();
    let options = QueueOptions::new().record(&recorder);
    let (first, second) = (queue_with(options.clone())?, queue_with(options)?);
    [&first, &second, &second].into_iter().for_each(|queue| assert_saxpy(queue, &mut saxpy()));

    let (timeline, mut text) = (recorder.take()?, Vec::new());
    if !crate::has_timer() {
        assert!(timeline.spans().is_empty());
        return Ok(());
    }
    timeline.write_chrome_trace(&mut text).unwrap();
    let trace: Value = serde_json::from_slice(&text).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();
    let rows_of = |name: &str| -> Vec<_> {
        events
            .iter()
            .filter(|event| event["name"] == name)
            .map(|event| event["tid"].as_u64().unwrap())
            .collect()
    };
    assert_eq!((rows_of("thread_name"), rows_of("saxpy")), (vec![1, 2], vec![1, 2, 2]));

    let names: Vec<_> = timeline.spans().iter().map(|span| &span.name).collect();
    assert_eq!(names, ["saxpy", "read"].repeat(3));
    let summary = timeline.to_string();
    assert!(
        summary.lines().any(|line| line.split_whitespace().take(2).eq(["saxpy", "3"])),
        "{summary}"
    );
    assert!(recorder.take()?.spans().is_empty());
    Ok(())
}

#[test]
fn a_long_recording_loses_no_command() -> Result<()> {
    let recorder = Recorder::new();
    let queue = queue_with(QueueOptions::new().record(&recorder))?;
    let mut buffer = queue.upload(&[0u32])?;
    (0..1000).try_for_each(|value| queue.fill(&mut buffer, value).map(drop))?;
    drop((queue, buffer));
    assert_eq!(recorder.take()?.spans().len(), if crate::has_timer() { 1000 } else { 0 });
    Ok(())
}
