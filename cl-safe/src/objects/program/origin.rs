//! The source that a program was built from, kept so that the compiler can be asked about its types.

use super::includes;
use super::outline::{Outline, words};
use super::{BuildOptions, Program};
use crate::discovery::context::Context;
use crate::foundation::error::Result;

/// One source that is built in one step, or several that are compiled and then linked.
#[derive(Clone)]
pub(crate) enum Origin {
    Built(Unit),
    Linked(Vec<Unit>, BuildOptions),
}

/// What one run of the compiler is given.
#[derive(Clone)]
pub(crate) struct Unit {
    /// It has the definitions of the options in it already.
    pub(super) text: String,
    pub(super) headers: Vec<(String, String)>,
    pub(super) options: BuildOptions,
}

impl Origin {
    pub(crate) fn built(text: &str, options: &BuildOptions) -> Self {
        Self::Built(Unit { text: text.to_owned(), headers: Vec::new(), options: options.clone() })
    }

    pub(crate) fn units(&self) -> &[Unit] {
        match self {
            Self::Built(unit) => std::slice::from_ref(unit),
            Self::Linked(units, _) => units,
        }
    }

    /// Returns the index of the unit that defines `kernel`, or else of the first that names it.
    pub(crate) fn unit_with_kernel(&self, kernel: &str) -> usize {
        let Self::Linked(units, _) = self else { return 0 };
        let rank = |unit: &Unit| {
            let words: Vec<_> = unit.texts().flat_map(words).collect();
            let is_definition =
                |at: &usize| words[*at..].iter().find(|it| ["{", ";"].contains(it)) == Some(&"{");
            let mut mentions = (1..words.len()).filter(|at| words[*at] == kernel).peekable();
            (
                mentions.peek().is_none(),
                !mentions.any(|at| words[at - 1] == "void" && is_definition(&at)),
            )
        };
        (0..units.len()).min_by_key(|index| rank(&units[*index])).unwrap_or(0)
    }

    /// Builds the program again, with more source at the end of each unit.
    pub(crate) fn build_with_endings(
        &self,
        context: &Context,
        endings: &[String],
    ) -> Result<Program> {
        let mut units = self
            .units()
            .iter()
            .zip(endings)
            .map(|(unit, ending)| Unit { text: format!("{}{ending}", unit.text), ..unit.clone() });
        match (self, units.next()) {
            (Self::Built(_), Some(unit)) => context.with_source(&unit.text)?.built(&unit.options),
            (_, first) => {
                let parts = first.into_iter().chain(units).map(|unit| context.compile_unit(unit));
                let options = if let Self::Linked(_, options) = self {
                    options.clone()
                } else {
                    BuildOptions::new()
                };
                context.link(&Vec::from_iter(&parts.collect::<Result<Vec<_>>>()?), options)
            }
        }
    }
}

impl Unit {
    fn texts(&self) -> impl Iterator<Item = &str> {
        [&*self.text].into_iter().chain(self.headers.iter().map(|(_, text)| &**text))
    }

    /// Returns the outline of the text and of the files that it can be seen to include.
    pub(crate) fn outline(&self) -> Outline {
        let mut outline = Outline::default();
        self.texts().for_each(|text| outline.add_file(text));
        _ = includes::visit(&self.text, &self.options, |content| {
            outline.add_file(&String::from_utf8_lossy(content.unwrap_or_default()));
        });
        let options = self.options.words().map(|word| word.trim_start_matches("-D"));
        options.for_each(|word| outline.add_macro(word));
        outline
    }
}
