//! The report for people to read.

use std::io::{Result, Write};

use bytesize::ByteSize;
use cl_safe::info::Value;
use cl_safe::{ErrorKind, Platform};

use crate::report::{Answers, PlatformReport};

/// Values longer than this are shown an item to a line.
const VALUE_WIDTH: usize = 64;

pub(crate) fn write_tree(out: &mut impl Write, platforms: &[Platform]) -> Result<()> {
    for platform in platforms {
        let at = platform.index();
        writeln!(out, "{at} {platform} (OpenCL {})", platform.opencl_version())?;
        match platform.devices() {
            Err(error) => writeln!(out, "  {error}")?,
            Ok(devices) if devices.is_empty() => writeln!(out, "  no devices")?,
            Ok(devices) => {
                for (index, device) in devices.iter().enumerate() {
                    match device.snapshot() {
                        Ok(snapshot) => writeln!(out, "  {at}:{index} {snapshot}")?,
                        Err(error) => writeln!(out, "  {at}:{index} {device}: {error}")?,
                    }
                }
            }
        }
    }
    Ok(())
}

pub(crate) fn write_report(out: &mut impl Write, reports: &[PlatformReport]) -> Result<()> {
    for PlatformReport { platform, answers, devices } in reports {
        let at = platform.index();
        write_section(out, &format!("Platform {at}: {platform}"), answers)?;
        for (index, (device, answers)) in devices.iter().enumerate() {
            write_section(out, &format!("Device {at}:{index}: {device}"), answers)?;
        }
    }
    Ok(())
}

fn write_section(out: &mut impl Write, title: &str, answers: &Answers) -> Result<()> {
    writeln!(out, "{title}")?;
    let width = answers.iter().map(|(key, _)| key.len()).max().unwrap_or(0);
    for (key, answer) in answers {
        let lines = match answer.as_ref().map_err(|error| (error, error.kind())) {
            Ok(value) => lines(key, value),
            Err((_, ErrorKind::Query { cause, .. })) => vec![format!("(failed: {cause})")],
            Err((error, _)) => vec![format!("({error})")],
        };
        for (index, line) in lines.iter().enumerate() {
            writeln!(out, "  {:width$}  {line}", if index == 0 { key } else { "" })?;
        }
    }
    writeln!(out)
}

fn lines(key: &str, value: &Value) -> Vec<String> {
    let items: Vec<_> = match value {
        Value::Unsigned(bytes) if is_in_bytes(key) && *bytes >= 1024 => {
            vec![format!("{bytes} ({})", ByteSize(*bytes))]
        }
        Value::Flags(bits, names) => names.bits(*bits),
        Value::List(values) => values.iter().map(item).collect(),
        Value::Text(_) if key.ends_with("_EXTENSIONS") || key.ends_with("_KERNELS") => value
            .to_string()
            .split([' ', ';'])
            .filter(|name| !name.is_empty())
            .map(str::to_owned)
            .collect(),
        Value::Record(fields) => {
            fields.iter().map(|(name, field)| format!("{name}: {field}")).collect()
        }
        _ => vec![value.to_string()],
    };
    match items.join(", ") {
        line if line.is_empty() => vec!["(none)".to_owned()],
        line if line.len() <= VALUE_WIDTH => vec![line],
        _ => items,
    }
}

/// A name with a version reads best as just that.
fn item(value: &Value) -> String {
    match value {
        Value::Record(fields) => match &fields[..] {
            [(_, version @ Value::Version(_)), (_, name)] => format!("{name} {version}"),
            _ => value.to_string(),
        },
        _ => value.to_string(),
    }
}

fn is_in_bytes(key: &str) -> bool {
    key.ends_with("_SIZE")
        && (key.contains("_MEM_") || key.contains("_BUFFER_") && !key.contains("IMAGE"))
}
