//! What brings an item: a version of OpenCL, or an extension.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Version;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(crate) enum Need {
    Version(Version),
    Extension(String),
}

impl Need {
    pub(crate) fn extension(&self) -> Option<&str> {
        match self {
            Self::Extension(name) => Some(name),
            Self::Version(_) => None,
        }
    }

    /// Several needs, of which any one is enough.
    pub(crate) fn list(needs: &[Self]) -> String {
        needs.iter().map(Self::to_string).collect::<Vec<_>>().join(" or ")
    }
}

impl TryFrom<String> for Need {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if is_identifier(&text) {
            Ok(Self::Extension(text))
        } else {
            text.try_into().map(Self::Version)
        }
    }
}

impl From<Need> for String {
    fn from(need: Need) -> Self {
        match need {
            Need::Version(version) => format!("{}.{}", version.major, version.minor),
            Need::Extension(name) => name,
        }
    }
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = if self.extension().is_none() { "OpenCL " } else { "" };
        write!(f, "{prefix}{}", String::from(self.clone()))
    }
}

pub(crate) fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
