//! Runs clang, which can compile for any target.

use std::ffi::{CStr, CString};

use clang_sys::*;

/// The errors that clang finds in `text`.
pub(super) fn errors(text: &str, options: &[&str]) -> Vec<String> {
    if !is_loaded() {
        load().unwrap();
    }
    let options = options.iter().chain(&["-w", "-ferror-limit=0"]);
    let options: Vec<_> = options.map(|option| CString::new(*option).unwrap()).collect();
    let options: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
    let name = c"random.c".as_ptr();
    let mut file =
        CXUnsavedFile { Filename: name, Contents: text.as_ptr().cast(), Length: text.len() as _ };
    // SAFETY: each pointer is to live data of the length that goes with it, and each of clang's
    // objects is used only until it is disposed of.
    unsafe {
        let index = clang_createIndex(0, 0);
        let unit = clang_parseTranslationUnit(
            index,
            name,
            options.as_ptr(),
            options.len() as _,
            &mut file,
            1,
            0,
        );
        assert!(!unit.is_null());
        let messages = (0..clang_getNumDiagnostics(unit)).map(|at| {
            let diagnostic = clang_getDiagnostic(unit, at);
            let spelling = clang_getDiagnosticSpelling(diagnostic);
            let message = CStr::from_ptr(clang_getCString(spelling)).to_string_lossy().into_owned();
            clang_disposeString(spelling);
            clang_disposeDiagnostic(diagnostic);
            message
        });
        let messages = messages.collect();
        clang_disposeTranslationUnit(unit);
        clang_disposeIndex(index);
        messages
    }
}
