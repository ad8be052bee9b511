//! The source that generated bindings carry, and the build that checks them against it.

use std::collections::HashSet;
use std::fmt::{self, Write};

use cl_scanner::directive;

use super::preprocess::{Text, end_of_macros, join};
use crate::discovery::context::Context;
use crate::foundation::error::{Error, Result};
use crate::objects::kernel::{Entry, Interface};
use crate::objects::program::{Assertions, BuildOptions, Program};

type Pairs = &'static [(&'static str, &'static str)];

/// One file of a [`Source`].
#[derive(Clone, Copy, Debug)]
pub struct File {
    pub(super) name: &'static str,
    pub(super) bytes: &'static [u8],
    pub(super) includes: &'static [(&'static str, usize)],
}

/// The source of one program.
#[derive(Clone, Copy, Debug)]
pub struct Source {
    files: &'static [File],
    language: Option<&'static str>,
    defines: Pairs,
    definitions: Pairs,
}

/// A [`ProgramCache`](crate::ProgramCache). Generated code names this trait, because that type is
/// there only with the `cache` feature.
pub trait Cache: Sealed {}

pub trait Sealed: fmt::Debug {
    fn build_source(
        &self,
        context: &Context,
        source: &str,
        options: &BuildOptions,
    ) -> Result<Program>;
}

#[cfg(feature = "cache")]
impl Cache for crate::tools::cache::ProgramCache {}
#[cfg(feature = "cache")]
impl Sealed for crate::tools::cache::ProgramCache {
    fn build_source(
        &self,
        context: &Context,
        source: &str,
        options: &BuildOptions,
    ) -> Result<Program> {
        self.load_or_build(
            context,
            &options.before(source, None),
            options,
            crate::objects::kernel::Types::Asserted,
        )
    }
}

/// Builds the programs of generated bindings.
#[derive(Debug)]
pub struct Builder<'a> {
    context: &'a Context,
    options: BuildOptions,
    cache: Option<&'a dyn Cache>,
}

/// The kernels of a [`Source`] that has been built, in the order of their interfaces.
#[derive(Debug)]
pub struct Entries(std::vec::IntoIter<Entry>);

impl File {
    /// In place of an index, it leaves an `#include` to the driver, as suits `<stdint.h>`.
    pub const OF_DRIVER: usize = usize::MAX;

    /// The file that logs call `name`. `includes` has the text after each `#include`, with the
    /// index of the file that it stands for.
    pub const fn new(
        name: &'static str,
        bytes: &'static [u8],
        includes: &'static [(&'static str, usize)],
    ) -> Self {
        Self { name, bytes, includes }
    }
}

impl Source {
    /// The first of `files`, which includes the others.
    pub const fn new(files: &'static [File]) -> Self {
        Self { files, language: None, defines: &[], definitions: &[] }
    }

    /// Gives the value of `-cl-std`, unless a build's options have another.
    pub const fn language(self, language: &'static str) -> Self {
        Self { language: Some(language), ..self }
    }

    /// Gives macros and their values, unless a build's options define them too.
    pub const fn defines(self, defines: Pairs) -> Self {
        Self { defines, ..self }
    }

    /// Gives the name and the text of each definition that Rust has a copy of.
    pub const fn definitions(self, definitions: Pairs) -> Self {
        Self { definitions, ..self }
    }

    /// An error for the first definition that the files no longer have, white space aside.
    ///
    /// The text is compared and not the value, because a value may depend on the device.
    fn check_definitions(&self, texts: &[Text]) -> Result<()> {
        let squeezed = |text: &str| text.replace(|c: char| c.is_whitespace() || c == '\\', "");
        let (mut code, mut directives) = (String::new(), HashSet::new());
        for line in texts.iter().flat_map(|text| &text.lines) {
            directives.extend(directive(line).map(|_| squeezed(line)));
            code += &squeezed(line);
        }
        // Definitions come mostly in the order of the source, so each search starts where the last ended.
        let mut last = 0;
        let mut is_in_code = |text: &str| {
            let is_whole =
                |end: &usize| text.ends_with(['}', ')']) || code[*end..].starts_with([';', ',']);
            let find = |from: usize| {
                code[from..]
                    .match_indices(text)
                    .map(|(at, _)| from + at + text.len())
                    .find(is_whole)
            };
            text.is_empty() || find(last).or_else(|| find(0)).map(|end| last = end).is_some()
        };
        for (name, text) in self.definitions {
            let is_there = if text.starts_with('#') {
                directives.contains(&squeezed(text))
            } else {
                is_in_code(&squeezed(text))
            };
            if !is_there {
                return Err(Error::mismatch(
                    format!("`{name}`"),
                    format!("the source no longer has `{text}`"),
                ));
            }
        }
        Ok(())
    }
}

impl<'a> Builder<'a> {
    /// Builds for the devices of `context`, with `options`.
    pub fn new(context: &'a Context, options: impl Into<BuildOptions>) -> Self {
        Self { context, options: options.into(), cache: None }
    }

    /// Builds through `cache`.
    #[must_use]
    pub fn cached(self, cache: &'a impl Cache) -> Self {
        Self { cache: Some(cache), ..self }
    }

    /// Builds `source`, and gives the kernel of each interface.
    ///
    /// # Errors
    ///
    /// The source does not compile, or a kernel, a type or a definition differs from its interface.
    pub fn build(&self, source: &Source, interfaces: &[Interface]) -> Result<Entries> {
        let has_language = self.options.words().any(|word| word.starts_with("-cl-std="));
        let language =
            source.language.filter(|_| !has_language).map(|version| format!("-cl-std={version}"));
        let options = self.options.clone().raw(&language.unwrap_or_default());
        let mut text = String::new();
        for (head, value) in source.defines {
            _ = writeln!(
                text,
                "#ifndef {}\n#define {head} {value}\n#endif",
                head.split('(').next().unwrap_or(head)
            );
        }
        let texts: Vec<_> = source.files.iter().map(|file| Text::new(file.bytes)).collect();
        let has_folders = self.options.words().any(|word| word.starts_with("-I"));
        let text = join(source.files, &texts, has_folders, text)? + &end_of_macros(&texts);
        let mut assertions = Assertions::default();
        interfaces.iter().for_each(|interface| interface.assert_types(&mut assertions));

        let built = match self.cache {
            Some(cache) => cache.build_source(self.context, &assertions.after(&text), &options),
            None => self.context.build_with(&assertions.after(&text), &options),
        };
        let (program, unexplained) = match built {
            Ok(program) => (program, None),
            Err(error) if assertions.is_empty() => return Err(error),
            // The source alone shows its own errors best, and its kernels may show what has changed.
            Err(error) => (self.context.build_with(&text, &options)?, Some(error)),
        };
        if let Some(failure) = unexplained.as_ref().and_then(|error| assertions.failure_in(error)) {
            return Err(failure);
        }
        let entries: Vec<_> = interfaces
            .iter()
            .map(|interface| interface.entry_in(&program))
            .collect::<Result<_>>()?;
        source.check_definitions(&texts)?;
        unexplained.map_or(Ok(Entries(entries.into_iter())), |error| {
            Err(Assertions::undeclared_name_error(&error))
        })
    }
}

impl Entries {
    /// The next kernel.
    ///
    /// # Errors
    ///
    /// Every interface has had its kernel.
    pub fn take(&mut self) -> Result<Entry> {
        self.0.next().ok_or_else(|| {
            Error::invalid_input("the bindings ask for more kernels than they have built")
        })
    }
}
