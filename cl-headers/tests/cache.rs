//! The cache, filled from local folders and a local git repository.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use cl_headers::{Cache, Error, Headers, Pins, Release, SIZE_LIMIT};
use tempfile::TempDir;

const HEADER: &str = "#define CL_ONE 1\n";
/// From `sha256sum`.
const CHECKSUM: &str = "6dddc2febbeeb128b2aedb8d23667be3c8826efee077e8bc8162cf22066ea9db";

struct Fixture {
    root: TempDir,
    release: Release,
}

impl Fixture {
    fn new() -> Self {
        let root = TempDir::with_prefix("en-têtes ").unwrap();
        let pins = root.path().join("pins.toml");
        let release = format!("tag = 'v1'\nfiles = {{ 'cl.h' = '{CHECKSUM}' }}");
        fs::write(&pins, format!("format = 1\ncurrent = 'one'\n[releases.one]\n{release}"))
            .unwrap();
        let release = Pins::read(&pins).unwrap().current().unwrap().clone();
        Self { root, release }
    }

    fn folder(&self, header: &str) -> PathBuf {
        let folder = self.root.path().join("source");
        fs::create_dir_all(folder.join("CL")).unwrap();
        fs::write(folder.join("CL/cl.h"), header).unwrap();
        folder
    }

    fn repository(&self, header: &str) -> PathBuf {
        let folder = self.folder(header);
        for command in ["init -q", "add .", "commit -qm headers", "tag v1"] {
            let identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
            let mut git = Command::new("git");
            git.current_dir(&folder).args(identity).args(command.split(' '));
            assert!(git.status().unwrap().success());
        }
        folder
    }

    fn cache(&self, repository: Option<&Path>) -> Cache {
        Cache::new(self.root.path().join("cache"), repository.and_then(Path::to_str))
    }

    fn cache_is_empty(&self) -> bool {
        fs::read_dir(self.root.path().join("cache")).map_or(true, |entries| entries.count() == 0)
    }
}

#[test]
fn a_release_is_downloaded_from_its_tag_once() {
    let fixture = Fixture::new();
    let repository = fixture.repository(HEADER);
    let cache = fixture.cache(Some(&repository));
    assert_eq!(cache.get(&fixture.release).unwrap().files()["cl.h"], HEADER);
    fs::remove_dir_all(repository).unwrap();
    assert_eq!(cache.get(&fixture.release).unwrap().files()["cl.h"], HEADER);
}

#[test]
fn a_moved_tag_is_refused_and_caches_nothing() {
    let fixture = Fixture::new();
    let cache = fixture.cache(Some(&fixture.repository("#define CL_ONE 2\n")));
    let message = cache.get(&fixture.release).unwrap_err().to_string();
    assert!(message.starts_with("cl.h in tag v1") && message.contains(CHECKSUM), "{message}");
    assert!(fixture.cache_is_empty());
}

#[test]
fn a_download_that_breaks_off_caches_nothing() {
    let fixture = Fixture::new();
    let repository = fixture.repository(HEADER);
    // The tag is still advertised, but the file that it leads to cannot be sent.
    let blob = Command::new("git")
        .current_dir(&repository)
        .args(["rev-parse", "v1:CL/cl.h"])
        .output()
        .unwrap();
    let blob = String::from_utf8(blob.stdout).unwrap();
    let (folder, file) = blob.trim().split_at(2);
    fs::remove_file(repository.join(".git/objects").join(folder).join(file)).unwrap();

    let error = fixture.cache(Some(&repository)).get(&fixture.release).unwrap_err();
    assert!(matches!(error, Error::Download { .. }), "{error}");
    assert!(fixture.cache_is_empty());
}

#[test]
fn without_a_repository_the_error_names_the_set_up_script() {
    let fixture = Fixture::new();
    let error = fixture.cache(None).get(&fixture.release).unwrap_err();
    assert!(error.to_string().contains("scripts/setup one"), "{error}");
}

#[test]
fn a_folder_saved_on_windows_matches_the_pin_and_only_pinned_files_are_taken() {
    let fixture = Fixture::new();
    let folder = fixture.folder(&format!("\u{feff}{}", HEADER.replace('\n', "\r\n")));
    fs::write(folder.join("CL/other.h"), "").unwrap();
    let headers = fixture.cache(None).import(&fixture.release, &folder.join("CL")).unwrap();
    assert_eq!(Vec::from_iter(headers.files().values()), [HEADER]);
}

#[test]
fn a_damaged_cache_is_reported_and_cleared() {
    let fixture = Fixture::new();
    let cache = fixture.cache(None);
    let headers = cache.import(&fixture.release, &fixture.folder(HEADER)).unwrap();
    fs::write(headers.folder().join("cl.h"), "#define CL_").unwrap();
    assert!(matches!(cache.get(&fixture.release), Err(Error::WrongChecksum { .. })));
    assert!(fixture.cache_is_empty());
}

#[test]
fn many_imports_at_once_all_succeed() {
    let fixture = Fixture::new();
    let (cache, folder) = (fixture.cache(None), fixture.folder(HEADER));
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| assert!(cache.import(&fixture.release, &folder).is_ok()));
        }
    });
}

#[test]
fn headers_past_the_size_limit_are_refused() {
    let fixture = Fixture::new();
    let folder = fixture.folder(&" ".repeat(SIZE_LIMIT + 1));
    assert!(matches!(Headers::read(&folder), Err(Error::TooLarge { .. })));
}

#[test]
fn pins_of_another_format_or_with_paths_for_names_are_refused() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("pins.toml");
    for (text, cause) in [
        ("format = 2\ncurrent = 'a'\nreleases = {}", "format 2"),
        ("format = 1\ncurrent = 'a'\nreleases.'../a'.files = {}", "not a plain file name"),
    ] {
        fs::write(&path, text).unwrap();
        assert!(Pins::read(&path).unwrap_err().to_string().contains(cause));
    }
}
