//! The report as JSON.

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
            Ok(answer) => info.insert((*key).to_owned(), json!(answer)),
            Err(error) => errors.insert((*key).to_owned(), error.to_string().into()),
        };
    }
    json!({ "info": info, "errors": errors })
}
