//! Keeps built programs on disk.

mod entry;
mod folder;
mod key;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::discovery::context::Context;
use crate::foundation::error::{Error, Result};
use crate::objects::kernel::Types;
use crate::objects::program::{BuildOptions, Origin, Program, read_source};
use entry::Entry;
use folder::Folder;
use key::Key;

const DEFAULT_LIMIT: u64 = 256 << 20;

/// Keeps built programs on disk, so that later runs can load them instead of compiling. Needs the
/// `cache` feature.
///
/// An entry is used only for the same source, included files, options, devices and drivers. If
/// anything goes wrong with the cache, the problem is logged and the source is built instead. A
/// source is not cached if its inputs cannot all be known, as with `#include MACRO` or `__TIME__`.
///
/// Several processes can share a folder. Entries are machine code, so anyone who can write to the
/// folder can run code in your process.
///
/// ```
/// use cl_safe::{ProgramCache, Queue};
///
/// # let folder = tempfile::tempdir().unwrap();
/// let (queue, cache) = (Queue::best()?, ProgramCache::new(&folder));
/// for _ in 0..2 {
///     cache.build(queue.context(), "kernel void one(global int *n) { *n = 1; }", "")?;
/// }
/// assert_eq!(cache.hits(), 1);
/// # Ok::<(), cl_safe::Error>(())
/// ```
#[derive(Debug)]
pub struct ProgramCache {
    folder: Folder,
    hits: Arc<AtomicU64>,
}

/// Returns the folder `cl-safe/{name}` under the user's cache folder.
pub(super) fn user_folder(name: &str) -> Result<PathBuf> {
    let missing = || Error::invalid_input("the user has no cache folder; name one");
    Ok(dirs::cache_dir().ok_or_else(missing)?.join("cl-safe").join(name))
}

impl ProgramCache {
    /// Creates a cache in `folder`. The folder is created when the first program is stored.
    pub fn new(folder: impl AsRef<Path>) -> Self {
        let folder = Folder { path: folder.as_ref().to_owned(), limit: DEFAULT_LIMIT };
        Self { folder, hits: Arc::default() }
    }

    /// Creates a cache in `cl-safe/programs` under the user's cache folder, such as `~/.cache`.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](crate::ErrorKind::InvalidInput) if the system has no cache folder
    /// for this user.
    pub fn for_user() -> Result<Self> {
        user_folder("programs").map(Self::new)
    }

    /// Limits the cache to `bytes`. When a program is stored, the entries that were used longest
    /// ago are removed to make room. The default is 256 MiB.
    #[must_use]
    pub fn limit(mut self, bytes: u64) -> Self {
        self.folder.limit = bytes;
        self
    }

    /// Loads the program from the cache, or else builds it as [`Context::build_with`] does and
    /// stores it.
    ///
    /// A loaded program has no [`source`](Program::source), and on some drivers no
    /// [`argument_info`](crate::UntypedKernel::argument_info). The signatures of its kernels are
    /// still checked.
    ///
    /// # Errors
    ///
    /// Fails as [`Context::build_with`] does. A problem with the cache itself is never an error.
    pub fn build(
        &self,
        context: &Context,
        source: &str,
        options: impl Into<BuildOptions>,
    ) -> Result<Program> {
        let options = options.into();
        self.load_or_build(context, &options.before(source, None), &options, Types::Probed)
    }

    /// Like [`build`](Self::build), but for the source in the file at `path`.
    ///
    /// # Errors
    ///
    /// Fails as [`Context::build_file`] does. A problem with the cache itself is never an error.
    pub fn build_file(
        &self,
        context: &Context,
        path: impl AsRef<Path>,
        options: impl Into<BuildOptions>,
    ) -> Result<Program> {
        let (source, options) = read_source(path.as_ref(), options.into())?;
        self.load_or_build(context, &source, &options, Types::Probed)
    }

    /// Returns the number of programs that this cache has loaded instead of building them.
    pub fn hits(&self) -> u64 {
        self.hits.load(Ordering::Relaxed)
    }

    /// Returns another handle to this cache, for a build that comes later.
    pub(crate) fn shared(&self) -> Self {
        let folder = Folder { path: self.folder.path.clone(), limit: self.folder.limit };
        Self { folder, hits: self.hits.clone() }
    }

    pub(crate) fn load_or_build(
        &self,
        context: &Context,
        text: &str,
        options: &BuildOptions,
        types: Types,
    ) -> Result<Program> {
        let build = || context.build_text(text, options);
        let key = match Key::of(context, text, options) {
            Ok(key) => key,
            Err(why) => return build().inspect(|_| log::debug!("a program is not cached: {why}")),
        };
        match self.load(context, &key, text, options, types) {
            Ok(Some(program)) => {
                self.hits.fetch_add(1, Ordering::Relaxed);
                return Ok(program);
            }
            Ok(None) => {}
            Err(error) => log::warn!("a cached program is built again: {error}"),
        }
        let program = build()?;
        // If an included file changed during the build, the binary may have either version, so it
        // is not stored.
        let entry = Entry::of(&program, types);
        if Key::of(context, text, options).is_ok_and(|after| after == key) {
            self.store(&key, entry);
        }
        Ok(program)
    }

    fn store(&self, key: &Key, entry: Result<Entry>) {
        if let Err(error) = entry.and_then(|entry| self.folder.write(key, &entry.encode(key)?)) {
            log::warn!("a program was not cached: {error}");
        }
    }

    fn load(
        &self,
        context: &Context,
        key: &Key,
        text: &str,
        options: &BuildOptions,
        types: Types,
    ) -> Result<Option<Program>> {
        let Some(bytes) = self.folder.read(key)? else { return Ok(None) };
        let mut entry = Entry::decode(key, &bytes)?;
        // SAFETY: the checksum shows that the binaries are complete, and are for the drivers that
        // the key names.
        let program = unsafe { context.build_binaries(&entry.binaries, options)? };
        let program = program.with_origin(Origin::built(text, options));
        program.declare(entry.kernels.clone());
        if let Some(probed) = &entry.types {
            program.probed_types().extend(probed.iter().map(|types| types[..].into()));
        } else if entry.add_types(&program, types) {
            // An entry of format 1 lacks the types, so it gets them once.
            self.store(key, Ok(entry));
        }
        Ok(Some(program))
    }
}
