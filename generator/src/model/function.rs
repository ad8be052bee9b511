//! A function, and what each of its parameters is for.

use heck::ToKebabCase;
use serde::{Deserialize, Serialize};

use super::ty::{Signature, Ty};
use super::version::Version;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Function {
    pub(crate) signature: Signature,
    /// One for each parameter.
    pub(crate) roles: Vec<Role>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) deprecated_after: Option<Version>,
    /// What its result means, where that does not follow from being a `cl_int` or not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) returns: Option<Returns>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Returns {
    /// Zero for success, and anything else for a failure.
    Status,
    Value,
}

/// What a parameter is for. Numbers are the positions of other parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Role {
    /// A number, a handle, or a pointer whose target is not known.
    Value,
    Text,
    /// Points to one value that the function reads.
    In,
    /// Points to one value that the function writes, such as the returned event.
    Out,
    ErrorOut,
    /// Points to elements that the function reads; bytes, if they have no type.
    Array(Length),
    /// Has room for `room` elements; the parameter `used`, if any, gets how many there are.
    OutArray {
        room: Length,
        used: Option<usize>,
    },
    Properties,
    Callback,
    UserData,
    Key,
    /// Gets the value of the key at that position.
    Answer(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Length {
    Fixed(usize),
    Parameter(usize),
}

impl Function {
    pub(crate) fn returns_status(&self) -> bool {
        let by_type = || self.signature.result.as_ref().is_some_and(Ty::is_status);
        self.returns.map_or_else(by_type, |returns| returns == Returns::Status)
    }

    /// Each parameter that is more than a value, with its role as the config spells it.
    pub(crate) fn roles_in_words(&self) -> impl Iterator<Item = (&str, String)> {
        let all = self.signature.parameters.iter().zip(&self.roles);
        all.filter(|(_, role)| **role != Role::Value)
            .map(|(parameter, role)| (parameter.name.as_str(), role.in_words(&self.signature)))
    }
}

impl Role {
    /// As the config spells it, for a parameter of `signature`.
    pub(crate) fn in_words(self, signature: &Signature) -> String {
        let name = |at: usize| signature.parameters[at].name.as_str();
        let length = |length| match length {
            Length::Fixed(length) => length.to_string(),
            Length::Parameter(at) => name(at).to_owned(),
        };
        match self {
            Self::Array(count) => format!("array {}", length(count)),
            Self::OutArray { room, used: None } => format!("out-array {}", length(room)),
            Self::OutArray { room, used: Some(used) } => {
                format!("out-array {} {}", length(room), name(used))
            }
            Self::Answer(_) => "answer".to_owned(),
            Self::ErrorOut => "error".to_owned(),
            other => format!("{other:?}").to_kebab_case(),
        }
    }
}
