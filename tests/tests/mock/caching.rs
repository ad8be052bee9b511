//! The program cache: what makes an entry stale, and folders that are damaged, full or shared.

use std::fs;
use std::path::{Path, PathBuf};

use cl_safe::*;
use cl_tests::mock::{self, Faults, Object};

use crate::support::{ADD, assert_fails};

fn files(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

/// Builds, checks the program, and gives whether it came from the cache.
#[track_caller]
fn is_hit(cache: &ProgramCache, context: &Context, source: &str, options: &str) -> bool {
    let hits = cache.hits();
    assert_eq!(cache.build(context, source, options).unwrap().kernel_names().unwrap(), "add");
    cache.hits() > hits
}

#[test]
fn an_entry_is_for_one_source_options_device_and_driver() {
    let folder = tempfile::tempdir().unwrap();
    let cache = ProgramCache::new(&folder);
    let context = |card: Object| Context::new(&[card.alone()]).unwrap();
    let (usual, other) = (context(Object::card("Card")), context(Object::card("Other")));
    let newer = context(Object::card("Card").with(raw::CL_DRIVER_VERSION, "2"));
    let longer = format!("{ADD} ");
    let builds = [
        (&usual, ADD, ""),
        (&usual, &longer, ""),
        (&usual, ADD, "-w"),
        (&other, ADD, ""),
        (&newer, ADD, ""),
    ];
    for expected in [false, true] {
        for (context, source, options) in builds {
            assert_eq!(is_hit(&cache, context, source, options), expected);
        }
    }
}

#[test]
fn a_file_that_appears_earlier_on_the_path_and_a_macro_include_mean_a_build() {
    mock::run(|queue, _| {
        let [folder, first, second] = [(); 3].map(|()| tempfile::tempdir().unwrap());
        let (cache, context) = (ProgramCache::new(&folder), queue.context());
        let options =
            format!("-I \"{}\" -I \"{}\"", first.path().display(), second.path().display());
        let source = format!("#include <a.h>\n{ADD}");
        for includes in [&second, &first] {
            fs::write(includes.path().join("a.h"), "#include \"a.h\"").unwrap();
            assert_eq!([(); 2].map(|()| is_hit(&cache, context, &source, &options)), [false, true]);
        }
        let source = format!("#include NAME\n{ADD}");
        assert_eq!([(); 2].map(|()| is_hit(&cache, context, &source, "")), [false; 2]);
        Ok(())
    });
}

#[test]
fn a_damaged_entry_never_reaches_the_driver_and_is_replaced() {
    mock::run(|queue, driver| {
        let folder = tempfile::tempdir().unwrap();
        let (cache, context) = (ProgramCache::new(&folder), queue.context());
        cache.build(context, ADD, "")?;
        let path = files(folder.path()).remove(0);
        let whole = fs::read(&path).unwrap();
        for damaged in [&[][..], &whole[..whole.len() - 1], &[&whole[..], b"!"].concat()] {
            fs::write(&path, damaged).unwrap();
            assert!(!is_hit(&cache, context, ADD, "") && fs::read(&path).unwrap() == whole);
        }
        assert_eq!(driver.count("clCreateProgramWithBinary"), 0);
        driver.play(Faults::failing("clCreateProgramWithBinary", Status::INVALID_BINARY));
        assert!(!is_hit(&cache, context, ADD, ""));
        Ok(())
    });
}

#[test]
fn a_folder_that_cannot_be_written_only_costs_a_build_and_a_bad_source_is_not_kept() {
    mock::run(|queue, _| {
        let (file, folder) =
            (tempfile::NamedTempFile::new().unwrap(), tempfile::tempdir().unwrap());
        let cache = ProgramCache::new(file.path().join("under a file"));
        assert_eq!([(); 2].map(|()| is_hit(&cache, queue.context(), ADD, "")), [false; 2]);
        assert_fails(
            ProgramCache::new(&folder).build(queue.context(), "#error no", ""),
            "did not build",
        );
        assert!(files(folder.path()).is_empty());
        Ok(())
    });
}

#[test]
fn past_its_limit_the_cache_drops_what_was_used_longest_ago_and_no_other_file() {
    mock::run(|queue, _| {
        let folder = tempfile::tempdir().unwrap();
        let source = |number: u32| format!("{ADD} // {number}");
        ProgramCache::new(&folder).build(queue.context(), &source(0), "")?;
        let size = files(folder.path())[0].metadata().unwrap().len();
        fs::write(folder.path().join("notes.txt"), [0; 10_000]).unwrap();
        let cache = ProgramCache::new(&folder).limit(2 * size);
        let hits =
            [1, 0, 2, 0, 1].map(|number| is_hit(&cache, queue.context(), &source(number), ""));
        assert_eq!((hits, files(folder.path()).len()), ([false, true, false, true, false], 3));
        cache.limit(1).build(queue.context(), &source(3), "")?;
        assert_eq!(files(folder.path()).len(), 1);
        Ok(())
    });
}

#[test]
fn a_changed_file_is_noticed_however_the_compiler_is_led_to_it() {
    mock::run(|queue, _| {
        let folder = tempfile::tempdir().unwrap();
        let (cache, path) = (ProgramCache::new(&folder), folder.path().display());
        let mut stale = Vec::new();
        for (line, options) in [
            ("#\x0cinclude <a.h>", format!("-I \"{path}\"")),
            ("#inc\\ \nlude <a.h>", format!("-I \"{path}\"")),
            ("#inc??/\nlude <a.h>", format!("-I \"{path}\"")),
            ("#inc\\\rlude <a.h>", format!("-I \"{path}\"")),
            ("#include <a.h>", format!("-I \"'{path}'\"")),
            ("#if HAS\n#endif", format!("-I \"{path}\" -DHAS=__has_include(<a.h>)")),
            ("#define BUILT __TIME__", String::new()),
        ] {
            let hits = ["1", "2"].map(|content| {
                fs::write(folder.path().join("a.h"), content).unwrap();
                is_hit(&cache, queue.context(), &format!("{line}\n{ADD}"), &options)
            });
            stale.extend(hits[1].then_some(line));
        }
        assert_eq!(stale, [""; 0]);
        Ok(())
    });
}
