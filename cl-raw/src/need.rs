//! What a function or key asks of a driver.

use std::fmt;

use crate::Version;

/// One way for a driver to offer a function or key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Need {
    /// This version of OpenCL or a later one.
    Version(Version),
    /// The extension of this name.
    Extension(&'static str),
}

/// The ways for a driver to offer a function or key; any one is enough.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Needs(pub(crate) &'static [Need]);

impl Needs {
    /// Lists the ways, for [generated crates](crate::vendor).
    pub const fn new(ways: &'static [Need]) -> Self {
        Self(ways)
    }

    /// Each way, the core version first.
    pub fn iter(self) -> impl Iterator<Item = Need> {
        self.0.iter().copied()
    }
}

impl fmt::Display for Needs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, need) in self.iter().enumerate() {
            f.write_str(if index == 0 { "" } else { " or " })?;
            match need {
                Need::Version(version) => write!(f, "OpenCL {version}")?,
                Need::Extension(name) => f.write_str(name)?,
            }
        }
        Ok(())
    }
}
