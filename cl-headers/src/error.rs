//! Why headers could not be had.

use std::io;
use std::path::{Path, PathBuf};

/// Why headers could not be read, obtained or verified.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says what its variant and fields mean")]
pub enum Error {
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },

    #[error("{} holds no OpenCL headers: neither CL/cl.h nor cl.h is there", folder.display())]
    NoHeaders { folder: PathBuf },

    #[error("{} is past the limit of {} MiB", path.display(), crate::SIZE_LIMIT >> 20)]
    TooLarge { path: PathBuf },

    #[error("{}: {cause}", path.display())]
    BadPins { path: PathBuf, cause: String },

    #[error("{name:?} is not a plain file name: use letters, digits, `.`, `_` and `-`")]
    NotPlainName { name: String },

    #[error("no release is pinned as {name:?}; there are {}", known.join(", "))]
    UnknownRelease { name: String, known: Vec<String> },

    #[error("{origin} lacks {file}, which release {release} has")]
    MissingFile { release: String, origin: String, file: String },

    #[error(
        "{file} in {origin} has the wrong checksum for release {release}: \
         its SHA-256 is {found}, the pin says {pinned}"
    )]
    WrongChecksum { release: String, origin: String, file: String, found: String, pinned: String },

    #[error(
        "release {release} is not in the cache; run `scripts/setup {release}`, \
         or `cl-headers import FOLDER {release}` if you have the files"
    )]
    NotCached { release: String },

    #[error(
        "could not download {tag} from {repository}: {cause}\n\
         `scripts/setup` can take the headers from a package instead"
    )]
    Download { repository: String, tag: String, cause: String },

    #[error("CL_HEADERS_SOURCE is {value:?}, but must be \"git\" or \"packages\"")]
    UnknownSource { value: String },

    #[error("this user has no cache folder; name one in CL_HEADERS_CACHE")]
    NoCacheFolder,
}

impl Error {
    pub(crate) fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { path: path.to_owned(), cause }
    }
}
