//! What a command is called in errors and recordings.

use std::fmt;
use std::sync::Arc;

use cl_raw::values::CommandType;

/// A command's name and type.
#[derive(Clone, Copy)]
pub(crate) enum Label<'a> {
    Command(&'static str, CommandType),
    /// A launch of the kernel that has this name.
    Launch(&'a Arc<str>),
    /// A copy of a slice for a launch of the named kernel. The copy's errors have the kernel's
    /// name.
    CopyFor(&'a Arc<str>),
}

/// A command's name, which can outlive the call that gave the command.
#[derive(Clone)]
pub(crate) enum CommandName {
    Fixed(&'static str),
    Kernel(Arc<str>),
}

impl Label<'_> {
    pub(crate) fn kind(self) -> CommandType {
        match self {
            Self::Command(_, kind) => kind,
            Self::Launch(_) => CommandType::NDRANGE_KERNEL,
            Self::CopyFor(_) => CommandType::COPY_BUFFER,
        }
    }

    /// The name of the command in a recording.
    pub(crate) fn title(&self) -> &str {
        match self {
            Self::Command(name, _) => name,
            Self::Launch(kernel) => kernel,
            Self::CopyFor(_) => "copy",
        }
    }

    pub(crate) fn name(self) -> CommandName {
        match self {
            Self::Command(name, _) => CommandName::Fixed(name),
            Self::Launch(kernel) | Self::CopyFor(kernel) => CommandName::Kernel(kernel.clone()),
        }
    }
}

impl CommandName {
    pub(crate) fn as_str(&self) -> &str {
        match self {
            Self::Fixed(name) => name,
            Self::Kernel(name) => name,
        }
    }
}

impl Default for CommandName {
    fn default() -> Self {
        Self::Fixed("")
    }
}

impl fmt::Display for CommandName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
