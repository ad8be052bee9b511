//! The report against `clinfo --raw`, on every real driver that is installed.

use std::collections::BTreeMap;
use std::process::Command;

use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::Value;

type Section = BTreeMap<String, String>;

/// PoCL derives the first three from the memory that is free and the clock of the moment, and
/// NVIDIA gives leftover bytes for the last, which only Windows has.
const UNSTEADY: [&str; 4] = [
    "CL_DEVICE_GLOBAL_MEM_SIZE",
    "CL_DEVICE_MAX_CLOCK_FREQUENCY",
    "CL_DEVICE_MAX_MEM_ALLOC_SIZE",
    "CL_DEVICE_LUID_KHR",
];

/// The platforms' sections, then the devices', each in the drivers' order.
fn clinfo() -> (Vec<Section>, Vec<Section>) {
    let output = Command::new("clinfo").arg("--raw").output().expect("this test needs clinfo");
    let (mut platforms, mut devices) = (Vec::<Section>::new(), Vec::<Section>::new());
    for line in String::from_utf8_lossy(&output.stdout).lines() {
        let (sections, entry) = match line.split_once(']').filter(|_| line.starts_with('[')) {
            Some((place, _)) if place.ends_with('*') => continue,
            Some((_, entry)) => (&mut devices, entry.trim()),
            None => (&mut platforms, line.trim()),
        };
        let (key, value) = entry.split_once(' ').unwrap_or((entry, ""));
        if key == "CL_PLATFORM_NAME" || key == "CL_DEVICE_NAME" {
            sections.push(Section::new());
        }
        // clinfo puts an error where the value would be.
        if value.trim_start().starts_with('<') {
            continue;
        }
        sections.last_mut().map(|section| section.insert(key.to_owned(), value.to_owned()));
    }
    (platforms, devices)
}

/// A value as a sorted list of words, with numbers in decimal.
fn words(text: &str) -> Vec<String> {
    let number = |word: &str| u64::from_str_radix(word.strip_prefix("0x")?, 16).ok();
    let words = text.split([' ', '|', ':']).filter(|word| !word.is_empty());
    let mut words: Vec<_> =
        words.map(|word| number(word).map_or(word.to_owned(), |value| value.to_string())).collect();
    words.sort();
    words
}

fn as_clinfo_shows(key: &str, value: &Value) -> String {
    let Some(items) = value.as_array() else {
        return match value {
            Value::Bool(truth) => format!("CL_{truth}").to_uppercase(),
            Value::String(text) => text.clone(),
            number => number.to_string(),
        };
    };
    let hex = |item: &Value, width: usize| format!("{:0width$x}", item.as_u64().unwrap());
    match key {
        // clinfo does not look at this bit, but for single precision.
        "CL_DEVICE_DOUBLE_FP_CONFIG" | "CL_DEVICE_HALF_FP_CONFIG" => {
            as_clinfo_shows("", value).replace("CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT", "")
        }
        // Khronos has withdrawn the name that clinfo's older headers have for this bit.
        "CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR" => as_clinfo_shows("", value)
            .replace("0x8", "CL_COMMAND_BUFFER_CAPABILITY_OUT_OF_ORDER_KHR"),
        "CL_DEVICE_PARTITION_PROPERTIES" if items == &[0] => "CL_NONE".to_owned(),
        "CL_DEVICE_PCI_BUS_INFO_KHR" => {
            format!(
                "PCI-E, {}:{}:{}.{}",
                hex(&items[0], 4),
                hex(&items[1], 2),
                hex(&items[2], 2),
                items[3]
            )
        }
        _ => items.iter().map(|item| as_clinfo_shows("", item)).collect::<Vec<_>>().join(" "),
    }
}

#[test]
fn every_steady_key_that_both_show_is_the_same() {
    let output = cargo_bin_cmd!("cl-info").arg("--json").assert().success();
    let report: Value = serde_json::from_slice(&output.get_output().stdout).unwrap();
    let platforms = report["platforms"].as_array().unwrap();
    let devices: Vec<_> =
        platforms.iter().flat_map(|platform| platform["devices"].as_array().unwrap()).collect();
    let (their_platforms, their_devices) = clinfo();
    let under_test = cl_tests::device().to_string();
    assert!(devices.iter().any(|device| device["info"]["CL_DEVICE_NAME"] == under_test));
    assert_eq!((platforms.len(), devices.len()), (their_platforms.len(), their_devices.len()));

    let (mut compared, mut differences) = (0, Vec::new());
    for (ours, theirs) in
        platforms.iter().chain(devices.clone()).zip(their_platforms.iter().chain(&their_devices))
    {
        for (key, theirs) in theirs.iter().filter(|(key, _)| !UNSTEADY.contains(&key.as_str())) {
            let Some(value) = ours["info"].get(key) else { continue };
            compared += 1;
            if words(&as_clinfo_shows(key, value)) != words(theirs) {
                differences.push(format!("{key}: {value}, but clinfo has {theirs}"));
            }
        }
    }
    assert!(differences.is_empty(), "{differences:#?}");
    assert!(compared >= 70 * devices.len(), "only {compared} keys were compared");
    println!("{compared} keys agree");
}
