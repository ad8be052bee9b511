//! Finds the drivers that an ICD loader is told of, and shows a loader only some of them.

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::{env, fs};

use tempfile::TempDir;

pub(super) const VENDORS: &str = "OCL_ICD_VENDORS";
pub(super) const FILENAMES: &str = "OCL_ICD_FILENAMES";
const VENDOR_PATH: &str = "OPENCL_VENDOR_PATH";
/// Far above any path, for a file that is not what its name says.
const SIZE_LIMIT: u64 = 1 << 13;

/// A driver's registration.
pub(super) struct Icd {
    /// The file, or the variable, that names the driver.
    pub(super) origin: String,
    content: io::Result<Vec<u8>>,
}

fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

/// Where the loader looks: a folder, or for ocl-icd also one ICD file or one driver.
pub(super) fn place() -> PathBuf {
    variable(VENDORS).map_or_else(system_folder, PathBuf::from)
}

/// The variable that has moved the [`place`], if any has.
pub(super) fn chosen_by() -> Option<&'static str> {
    [VENDORS, VENDOR_PATH].into_iter().find(|name| variable(name).is_some())
}

fn system_folder() -> PathBuf {
    variable(VENDOR_PATH).unwrap_or("/etc/OpenCL/vendors".into()).into()
}

/// The drivers in the [`place`].
pub(super) fn registered() -> io::Result<Vec<Icd>> {
    let is_icd = |path: &Path| path.extension().is_some_and(|extension| extension == "icd");
    let place = place();
    if !place.is_dir() && is_icd(&place) {
        let beside_others = Some(system_folder().join(&place)).filter(|path| path.exists());
        return Ok(vec![Icd::read(&beside_others.unwrap_or(place))]);
    }
    if !place.is_dir() && place.to_string_lossy().contains(".so") {
        return Ok(vec![Icd::named(VENDORS, &place)]);
    }
    let mut paths =
        fs::read_dir(place)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths.iter().filter(|path| is_icd(path)).map(|path| Icd::read(path)).collect())
}

/// The drivers that Khronos' loader takes besides.
pub(super) fn named() -> Vec<Icd> {
    let paths = variable(FILENAMES).unwrap_or_default();
    let paths = env::split_paths(&paths).filter(|path| !path.as_os_str().is_empty());
    paths.map(|path| Icd::named(FILENAMES, &path)).collect()
}

/// A folder for `OCL_ICD_VENDORS` that registers just these.
pub(super) fn folder_of(icds: &[&Icd]) -> io::Result<TempDir> {
    let folder = TempDir::new()?;
    for (index, content) in icds.iter().flat_map(|icd| &icd.content).enumerate() {
        fs::write(folder.path().join(format!("{index:03}.icd")), content)?;
    }
    Ok(folder)
}

impl Icd {
    fn read(path: &Path) -> Self {
        let mut bytes = Vec::new();
        let read =
            fs::File::open(path).and_then(|file| file.take(SIZE_LIMIT).read_to_end(&mut bytes));
        Self { origin: path.display().to_string(), content: read.map(|_| bytes) }
    }

    fn named(variable: &str, library: &Path) -> Self {
        let content = Ok(library.as_os_str().as_encoded_bytes().to_vec());
        Self { origin: variable.to_owned(), content }
    }

    /// The library that it means, and whether it has stray characters around that name.
    pub(super) fn library(&self) -> Result<(String, bool), String> {
        let bytes = self.content.as_ref().map_err(|error| format!("cannot be read: {error}"))?;
        let text = String::from_utf8_lossy(bytes);
        match text.trim_start_matches('\u{feff}').trim() {
            "" => Err("is empty".to_owned()),
            name if name.contains(char::is_control) => Err("is not one line of text".to_owned()),
            name => Ok((name.to_owned(), name != text.strip_suffix('\n').unwrap_or(&text))),
        }
    }
}
