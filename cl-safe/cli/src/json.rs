//! The report as JSON.

use cl_safe::info::Value;
use serde_json::{Map, Value as Json, json};

use crate::report::{Answers, PlatformReport};

pub(crate) fn document(reports: &[PlatformReport]) -> Json {
    let platforms = reports.iter().map(|report| {
        let mut platform = object(&report.answers);
        platform["devices"] = report.devices.iter().map(|(_, answers)| object(answers)).collect();
        platform
    });
    json!({ "platforms": platforms.collect::<Json>() })
}

fn object(answers: &Answers) -> Json {
    let (mut info, mut errors) = (Map::new(), Map::new());
    for (key, answer) in answers {
        match answer {
            Ok(answer) => info.insert((*key).to_owned(), value(answer)),
            Err(error) => errors.insert((*key).to_owned(), error.to_string().into()),
        };
    }
    json!({ "info": info, "errors": errors })
}

fn value(answer: &Value) -> Json {
    match answer {
        Value::Bool(truth) => json!(truth),
        Value::Signed(number) | Value::Enum(number, None) => json!(number),
        Value::Unsigned(number) => json!(number),
        Value::Float(number) => json!(number),
        Value::Version(version) => json!(version.raw()),
        Value::Address(address) => json!(address),
        Value::Flags(bits, names) => json!(names.bits(*bits)),
        Value::Text(text) => json!(text),
        Value::List(values) => values.iter().map(value).collect(),
        Value::Record(fields) => fields.iter().map(|(_, field)| value(field)).collect(),
        named => json!(named.to_string()),
    }
}
