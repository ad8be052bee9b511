//! The source that a program was built from, kept so that the compiler can be asked about its types.

use std::hash::{DefaultHasher, Hash, Hasher};

use cl_scanner::without_comments;

use super::includes::{self, normalised};
use super::outline::{Outline, words};
use super::{BuildOptions, Program};
use crate::discovery::context::Context;
use crate::foundation::error::{Error, Result};

/// One source that is built in one step, or several that are compiled and then linked.
#[derive(Clone)]
pub(crate) enum Origin {
    Built(Unit),
    Linked(Vec<Unit>, BuildOptions),
}

/// What one run of the compiler is given.
#[derive(Clone)]
pub(crate) struct Unit {
    /// The source, with the definitions of `options` in front.
    pub(super) text: String,
    pub(super) headers: Vec<(String, String)>,
    pub(super) options: BuildOptions,
    /// The hash of the included files, as they were at the build.
    files_hash: u64,
}

impl Origin {
    pub(crate) fn built(text: &str, options: &BuildOptions) -> Self {
        Self::Built(Unit::new(text.to_owned(), Vec::new(), options.clone()))
    }

    pub(crate) fn units(&self) -> &[Unit] {
        match self {
            Self::Built(unit) => std::slice::from_ref(unit),
            Self::Linked(units, _) => units,
        }
    }

    /// Returns the index of a unit that declares `kernel`.
    pub(crate) fn unit_with_kernel(&self, context: &Context, kernel: &str) -> usize {
        let Self::Linked(units, _) = self else { return 0 };
        let shown: Vec<_> = (0..units.len()).filter(|at| units[*at].defines(kernel)).collect();
        if let [only] = shown[..] {
            return only;
        }
        // Macros or conditions hide the definition. A typedef of the kernel's name fails to compile
        // in a unit that declares the kernel.
        let clash = format!("\n#undef {kernel}\ntypedef int {kernel};\n");
        let declares = |unit: &Unit| context.compile_unit(unit.with_ending(&clash)).is_err();
        units[..units.len() - 1].iter().position(declares).unwrap_or(units.len() - 1)
    }

    /// Returns an error if an included file has changed since the build.
    pub(crate) fn check_files(&self) -> Result<()> {
        let is_same = |unit: &Unit| hash_of_files(&unit.text, &unit.options) == unit.files_hash;
        match self.units().iter().all(is_same) {
            true => Ok(()),
            false => Err(Error::invalid_input(
                "a file that its source includes has changed or gone since the build; create the kernel first",
            )),
        }
    }

    /// Builds the program again, with more source at the end of each unit.
    pub(crate) fn build_with_endings(
        &self,
        context: &Context,
        endings: &[String],
    ) -> Result<Program> {
        match self {
            Self::Built(unit) => {
                context.with_source(&(unit.text.clone() + &endings.concat()))?.built(&unit.options)
            }
            Self::Linked(units, options) => {
                let mut parts = Vec::new();
                for (unit, ending) in units.iter().zip(endings) {
                    parts.push(context.compile_unit(unit.with_ending(ending))?);
                }
                context.link_with(&Vec::from_iter(&parts), options.clone())
            }
        }
    }
}

fn hash_of_files(text: &str, options: &BuildOptions) -> u64 {
    let mut hasher = DefaultHasher::new();
    _ = includes::visit(text, options, &mut |content| content.hash(&mut hasher));
    hasher.finish()
}

impl Unit {
    pub(super) fn new(text: String, headers: Vec<(String, String)>, options: BuildOptions) -> Self {
        Self { files_hash: hash_of_files(&text, &options), text, headers, options }
    }

    /// Whether the text shows a definition of `kernel`.
    fn defines(&self, kernel: &str) -> bool {
        self.texts().iter().any(|text| {
            let code = without_comments(&normalised(text));
            let words: Vec<_> = words(&code).collect();
            let has_body =
                |at: usize| words[at..].iter().find(|word| ["{", ";"].contains(word)) == Some(&"{");
            (1..words.len()).any(|at| words[at - 1..=at] == ["void", kernel] && has_body(at))
        })
    }

    fn with_ending(&self, ending: &str) -> Self {
        Self { text: format!("{}{ending}", self.text), ..self.clone() }
    }

    fn texts(&self) -> Vec<&str> {
        let mut texts = vec![&*self.text];
        for (_, header) in &self.headers {
            texts.push(header);
        }
        texts
    }

    /// Returns the outline of the text and of the files that it can be seen to include.
    pub(crate) fn outline(&self) -> Outline {
        let mut outline = Outline::default();
        for text in self.texts() {
            outline.add_file(text);
        }
        _ = includes::visit(&self.text, &self.options, &mut |content| {
            outline.add_file(&String::from_utf8_lossy(content.unwrap_or_default()));
        });
        for word in self.options.words() {
            outline.add_macro(word.trim_start_matches("-D"));
        }
        outline
    }
}
