//! Keeps built programs on disk.

mod entry;
mod folder;
mod includes;
mod key;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use crate::discovery::context::Context;
use crate::foundation::error::{Error, Result};
use crate::objects::program::{BuildOptions, Program, read_source};
use entry::Entry;
use folder::Folder;
use key::Key;

const DEFAULT_LIMIT: u64 = 256 << 20;

/// Builds programs, or loads them from an earlier build. Needs the `cache` feature.
///
/// An entry is for one source, with its included files and options, on the same devices and
/// drivers. Whatever goes wrong with the cache is logged, and the source is built instead.
/// A source whose inputs cannot all be known, as with `#include MACRO` or `__TIME__`, is not kept.
///
/// Processes can share a folder. Entries are code: whoever can write to it can run their own.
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
    hits: AtomicU64,
}

impl ProgramCache {
    /// A cache in `folder`, which is made when the first program is stored.
    pub fn new(folder: impl AsRef<Path>) -> Self {
        let folder = Folder { path: folder.as_ref().to_owned(), limit: DEFAULT_LIMIT };
        Self { folder, hits: AtomicU64::new(0) }
    }

    /// A cache in `cl-safe/programs` under the user's cache folder, such as `~/.cache`.
    pub fn for_user() -> Result<Self> {
        let base: Option<PathBuf> = dirs::cache_dir();
        let base =
            base.ok_or_else(|| Error::invalid_input("the user has no cache folder; name one"))?;
        Ok(Self::new(base.join("cl-safe").join("programs")))
    }

    /// Keeps at most `bytes` of entries, those that were used last, from the next build on.
    /// The default is 256 MiB.
    #[must_use]
    pub fn limit(mut self, bytes: u64) -> Self {
        self.folder.limit = bytes;
        self
    }

    /// Like [`Context::build_with`].
    ///
    /// A program that is loaded has no [`source`](Program::source), and on some drivers no
    /// [`argument_info`](crate::UntypedKernel::argument_info). Signatures are checked all the same.
    pub fn build(
        &self,
        context: &Context,
        source: &str,
        options: impl Into<BuildOptions>,
    ) -> Result<Program> {
        let options = options.into();
        self.load_or_build(context, &options.before(source, None), &options)
    }

    /// Like [`Context::build_file`].
    pub fn build_file(
        &self,
        context: &Context,
        path: impl AsRef<Path>,
        options: impl Into<BuildOptions>,
    ) -> Result<Program> {
        let (source, options) = read_source(path.as_ref(), options.into())?;
        self.load_or_build(context, &source, &options)
    }

    /// How many programs it has loaded instead of building them.
    pub fn hits(&self) -> u64 {
        self.hits.load(Ordering::Relaxed)
    }

    fn load_or_build(
        &self,
        context: &Context,
        text: &str,
        options: &BuildOptions,
    ) -> Result<Program> {
        let build = || context.with_source(text)?.built(options);
        let key = match Key::of(context, text, options) {
            Ok(key) => key,
            Err(why) => return build().inspect(|_| log::debug!("a program is not cached: {why}")),
        };
        match self.load(context, &key, options) {
            Ok(Some(program)) => {
                self.hits.fetch_add(1, Ordering::Relaxed);
                return Ok(program);
            }
            Ok(None) => {}
            Err(error) => log::warn!("a cached program is built again: {error}"),
        }
        let program = build()?;
        // An included file that changed during the build may be in the binary in either form.
        if Key::of(context, text, options).is_ok_and(|after| after == key)
            && let Err(error) =
                Entry::of(&program).and_then(|it| self.folder.write(&key, &it.encode(&key)?))
        {
            log::warn!("a program was not cached: {error}");
        }
        Ok(program)
    }

    fn load(
        &self,
        context: &Context,
        key: &Key,
        options: &BuildOptions,
    ) -> Result<Option<Program>> {
        let Some(bytes) = self.folder.read(key)? else { return Ok(None) };
        let Entry { binaries, kernels } = Entry::decode(key, &bytes)?;
        // SAFETY: the checksum shows that these are whole, and for the drivers that the key names.
        let program = unsafe { context.build_binaries(&binaries, options)? };
        program.declare(kernels);
        Ok(Some(program))
    }
}
