//! A type for each kind of rule. `Display` shows a rule as the config spells it.

use std::fmt;

use serde::Deserialize;

use crate::model::{Need, Returns};

/// Leaves an item out.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Omit {
    Skip,
    ByHand,
}

/// Gives a constant this type.
#[derive(Debug)]
pub(crate) struct Retype(pub(crate) String);

/// Says which versions or extensions bring an item.
#[derive(Debug)]
pub(crate) struct Needs(pub(crate) Vec<Need>);

/// Says what one of a function's parameters is for.
#[derive(Debug)]
pub(crate) struct ParameterRole {
    pub(crate) parameter: String,
    pub(crate) role: RoleName,
    /// The role as it is written.
    text: String,
}

/// A role that still refers to other parameters by name. A length may also be a number.
#[derive(Debug)]
pub(crate) enum RoleName {
    Value,
    Text,
    In,
    Out,
    Error,
    Properties,
    Array { length: String },
    OutArray { room: String, used: Option<String> },
}

/// Says whether a function's result is a status.
#[derive(Debug)]
pub(crate) struct ResultRole(pub(crate) Returns);

/// Gives an item this name in Rust.
#[derive(Debug)]
pub(crate) struct Rename(pub(crate) String);

/// Lets a published item change.
#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "`accept_break` takes true, or the mark that cl-gen printed")]
pub(crate) enum AcceptBreak {
    Any(bool),
    /// The mark of one change, so that the next one stops the run again.
    Only(String),
}

/// Names the function that makes another needless in `cl-safe`.
#[derive(Debug)]
pub(crate) struct SupersededBy(pub(crate) String);

/// Lets fields be appended to a struct.
#[derive(Debug)]
pub(crate) struct Extensible;

impl ParameterRole {
    pub(super) fn new(parameter: String, text: String) -> Result<Self, String> {
        let role = match text.split_whitespace().collect::<Vec<_>>()[..] {
            ["value"] => RoleName::Value,
            ["text"] => RoleName::Text,
            ["in"] => RoleName::In,
            ["out"] => RoleName::Out,
            ["error"] => RoleName::Error,
            ["properties"] => RoleName::Properties,
            ["array", length] => RoleName::Array { length: length.to_owned() },
            ["out-array", room] => RoleName::OutArray { room: room.to_owned(), used: None },
            ["out-array", room, used] => {
                RoleName::OutArray { room: room.to_owned(), used: Some(used.to_owned()) }
            }
            _ => {
                return Err(format!(
                    "{text:?} is not a role: use value, text, in, out, error, properties, \
                     \"array LENGTH\" or \"out-array LENGTH [USED]\""
                ));
            }
        };
        Ok(Self { parameter, role, text })
    }
}

impl ResultRole {
    pub(super) fn new(text: &str) -> Result<Self, String> {
        match text {
            "status" => Ok(Self(Returns::Status)),
            "value" => Ok(Self(Returns::Value)),
            _ => Err(format!("{text:?} is not the role of a result: use status or value")),
        }
    }
}

impl AcceptBreak {
    pub(crate) fn accepts(&self, mark: &str) -> bool {
        match self {
            Self::Any(accepted) => *accepted,
            Self::Only(accepted) => accepted == mark,
        }
    }
}

macro_rules! spellings {
    ($($kind:ty => |$rule:pat_param| ($($text:tt)+);)*) => {$(
        impl fmt::Display for $kind {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let $rule = self;
                write!(f, $($text)+)
            }
        }
    )*};
}

spellings! {
    Omit => |omit| ("{}", if matches!(omit, Omit::Skip) { "skip" } else { "by_hand" });
    Retype => |Self(ty)| ("type = {:?}", ty);
    Needs => |Self(needs)| ("needs = {:?}", Vec::from_iter(needs.iter().cloned().map(String::from)));
    ParameterRole => |rule| ("roles.{} = {:?}", rule.parameter, rule.text);
    ResultRole => |Self(returns)| ("roles.return = {:?}", format!("{returns:?}").to_lowercase());
    Rename => |Self(name)| ("rename = {:?}", name);
    AcceptBreak => |_| ("accept_break");
    SupersededBy => |Self(name)| ("superseded_by = {:?}", name);
    Extensible => |_| ("extensible");
}
