//! Reads a folder of headers as text, however its files were saved.

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::Error;

/// The most bytes that a file, or a folder's headers together, may hold: 40 times a real release.
pub const SIZE_LIMIT: usize = 16 << 20;

/// The headers of one `CL/` folder.
#[derive(Clone, Debug)]
pub struct Headers {
    folder: PathBuf,
    files: BTreeMap<String, String>,
}

impl Headers {
    /// Reads every `*.h` of a folder that holds `CL/`, or that is `CL/` itself.
    pub fn read(root: &Path) -> Result<Self, Error> {
        fs::metadata(root).map_err(Error::io(root))?;
        let folder = [root.join("CL"), root.to_owned()]
            .into_iter()
            .find(|folder| folder.join("cl.h").is_file())
            .ok_or_else(|| Error::NoHeaders { folder: root.to_owned() })?;

        let mut files = BTreeMap::new();
        let mut size = 0;
        for entry in fs::read_dir(&folder).map_err(Error::io(&folder))? {
            let entry = entry.map_err(Error::io(&folder))?;
            let name = entry.file_name().to_string_lossy().into_owned();
            // macOS and editors leave hidden companions such as `._cl.h`.
            if name.ends_with(".h") && !name.starts_with('.') {
                let text = read_text(&entry.path())?;
                size += text.len();
                if size > SIZE_LIMIT {
                    return Err(Error::TooLarge { path: folder });
                }
                files.insert(name, text);
            }
        }
        Ok(Self { folder, files })
    }

    /// The `CL/` folder itself; for a download, its tag and repository.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Each file's text, by its name.
    pub fn files(&self) -> &BTreeMap<String, String> {
        &self.files
    }

    /// Says where they are from, once their folder is gone.
    pub(crate) fn named(self, origin: String) -> Self {
        Self { folder: origin.into(), ..self }
    }

    /// Keeps only the files of these names.
    pub(crate) fn retain<'a>(&mut self, names: impl Iterator<Item = &'a String>) {
        self.files = names.filter_map(|name| self.files.remove_entry(name)).collect();
    }
}

/// Reads a text file of at most [`SIZE_LIMIT`] bytes, without its BOM and with LF line ends.
pub fn read_text(path: &Path) -> Result<String, Error> {
    let mut bytes = Vec::new();
    fs::File::open(path)
        .and_then(|file| file.take(SIZE_LIMIT as u64 + 1).read_to_end(&mut bytes))
        .map_err(Error::io(path))?;
    if bytes.len() > SIZE_LIMIT {
        return Err(Error::TooLarge { path: path.to_owned() });
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n").replace('\r', "\n"))
}
