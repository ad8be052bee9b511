//! Keeps verified releases on disk.

use std::path::{Path, PathBuf};
use std::{env, fs};

use tempfile::TempDir;

use crate::{Error, Headers, Release, git};

const KHRONOS: &str = "https://github.com/KhronosGroup/OpenCL-Headers.git";

/// A folder of verified releases, and the repository that fills it.
#[derive(Clone, Debug)]
pub struct Cache {
    root: PathBuf,
    repository: Option<String>,
}

impl Cache {
    /// A cache at `root`. Without a `repository` it holds only what is [imported](Self::import).
    pub fn new(root: impl Into<PathBuf>, repository: Option<&str>) -> Self {
        Self { root: root.into(), repository: repository.map(str::to_owned) }
    }

    /// The cache that `CL_HEADERS_CACHE`, `CL_HEADERS_SOURCE` and `CL_HEADERS_REPOSITORY` describe.
    pub fn from_env() -> Result<Self, Error> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        let text = |name| variable(name).map(|value| value.to_string_lossy().into_owned());
        let root = variable("CL_HEADERS_CACHE")
            .map(PathBuf::from)
            .or_else(|| Some(dirs::cache_dir()?.join("cl-headers")))
            .ok_or(Error::NoCacheFolder)?;
        let repository = match text("CL_HEADERS_SOURCE").as_deref() {
            None | Some("git") => Some(text("CL_HEADERS_REPOSITORY").unwrap_or(KHRONOS.to_owned())),
            Some("packages") => None,
            Some(value) => return Err(Error::UnknownSource { value: value.to_owned() }),
        };
        Ok(Self { root, repository })
    }

    /// The release's headers: from the cache, or else from its git tag.
    ///
    /// The cached copy is verified on every call. A damaged one is removed and reported.
    pub fn get(&self, release: &Release) -> Result<Headers, Error> {
        if self.entry(release).exists() {
            return self.cached(release);
        }
        let not_cached = || Error::NotCached { release: release.name().to_owned() };
        let headers =
            self.download(release.tag().ok_or_else(not_cached)?)?.ok_or_else(not_cached)?;
        self.store(release, &headers)
    }

    /// The headers at a git tag, neither verified nor kept; `None` without a repository.
    pub fn download(&self, tag: &str) -> Result<Option<Headers>, Error> {
        let Some(repository) = &self.repository else { return Ok(None) };
        let clone = self.scratch()?;
        git::clone_tag(repository, tag, clone.path())?;
        Ok(Some(Headers::read(clone.path())?.named(format!("tag {tag} of {repository}"))))
    }

    /// Fills the cache from a folder that matches the pin.
    pub fn import(&self, release: &Release, folder: &Path) -> Result<Headers, Error> {
        self.store(release, &Headers::read(folder)?)
    }

    fn entry(&self, release: &Release) -> PathBuf {
        self.root.join(release.name())
    }

    fn cached(&self, release: &Release) -> Result<Headers, Error> {
        let entry = self.entry(release);
        let verified = Headers::read(&entry).and_then(|mut headers| {
            release.verify(&headers, "the cache (now cleared: run again)")?;
            headers.retain(release.file_names());
            Ok(headers)
        });
        if verified.is_err() {
            fs::remove_dir_all(&entry).map_err(Error::io(&entry))?;
        }
        verified
    }

    /// Fills the cache with headers that match the pin. An entry appears whole or not at all.
    pub fn store(&self, release: &Release, headers: &Headers) -> Result<Headers, Error> {
        release.verify(headers, &headers.folder().display().to_string())?;
        let entry = self.entry(release);
        if entry.exists()
            && let Ok(cached) = self.cached(release)
        {
            return Ok(cached);
        }
        let scratch = self.scratch()?;
        let folder = scratch.path().join("entry/CL");
        fs::create_dir_all(&folder).map_err(Error::io(&folder))?;
        for name in release.file_names() {
            let path = folder.join(name);
            fs::write(&path, &headers.files()[name]).map_err(Error::io(&path))?;
        }
        match fs::rename(scratch.path().join("entry"), &entry) {
            // Another process may have stored the same release meanwhile.
            Err(cause) if !entry.exists() => Err(Error::Io { path: entry, cause }),
            _ => self.cached(release),
        }
    }

    fn scratch(&self) -> Result<TempDir, Error> {
        fs::create_dir_all(&self.root)
            .and_then(|()| TempDir::with_prefix_in(".partial-", &self.root))
            .map_err(Error::io(&self.root))
    }
}
