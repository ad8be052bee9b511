//! One declaration of a name in a header, with the extension and the version that it is under.

use std::rc::Rc;

use crate::config::Location;
use crate::model::{Need, Version};

/// Where a name is declared.
#[derive(Clone, Debug)]
pub(crate) struct Occurrence {
    pub(crate) at: Location,
    pub(crate) extension: Option<Rc<str>>,
    /// In a vendor's header: the table for functions that have no `extension`.
    pub(crate) own_table: Option<Rc<str>>,
    /// The extensions that the text mentions, where it leaves open which is meant.
    pub(crate) candidates: Rc<[String]>,
    pub(crate) version: Option<Version>,
    pub(crate) deprecated_after: Option<Version>,
    pub(crate) beta: bool,
    /// The [words](crate::config::words) of the comment above the run of macros that this one is in.
    pub(crate) heading: Option<Rc<str>>,
}

impl Occurrence {
    pub(crate) fn need(&self) -> Need {
        match self.extension.as_ref().or(self.own_table.as_ref()) {
            Some(extension) => Need::Extension(extension.to_string()),
            None => Need::Version(self.version.unwrap_or(Version::FIRST)),
        }
    }
}
