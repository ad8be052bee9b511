//! Builds the source that generated bindings carry, and checks them against it.

use std::fmt::{self, Write};
use std::sync::Arc;

use cl_scanner::words;

use super::Source;
use super::join::{Answers, Joined};
use super::text::{Text, definition, end_of_macros};
use crate::discovery::context::Context;
use crate::foundation::error::{Error, ErrorKind, Result};
use crate::objects::kernel::{Checked, Entry, Interface, Written};
use crate::objects::program::{Assertions, BuildOptions, MacroValue, Program};

/// A [`ProgramCache`](crate::ProgramCache). Generated code names this trait, because that type is
/// there only with the `cache` feature.
pub trait Cache: Sealed {}

pub trait Sealed: fmt::Debug + Send + Sync {
    fn build_text(&self, context: &Context, text: &str, options: &BuildOptions) -> Result<Program>;

    fn handle(&self) -> Arc<dyn Sealed>;
}

#[cfg(feature = "cache")]
impl Cache for crate::tools::cache::ProgramCache {}
#[cfg(feature = "cache")]
impl Sealed for crate::tools::cache::ProgramCache {
    #[inline]
    fn build_text(&self, context: &Context, text: &str, options: &BuildOptions) -> Result<Program> {
        self.load_or_build(context, text, options, crate::objects::kernel::Types::Asserted)
    }

    #[inline]
    fn handle(&self) -> Arc<dyn Sealed> {
        Arc::new(self.shared())
    }
}

/// Builds the programs of generated bindings.
#[derive(Debug)]
pub struct Builder<'a> {
    context: &'a Context,
    options: BuildOptions,
    cache: Option<&'a dyn Cache>,
}

/// The kernels of a [`Source`], in the order of their interfaces.
#[derive(Debug)]
pub struct Entries(std::vec::IntoIter<Entry>);

/// All that the build of one program needs.
struct Build {
    context: Context,
    cache: Option<Arc<dyn Sealed>>,
    options: BuildOptions,
    /// The macros of the options and of the source, as lines.
    prelude: String,
    source: Source,
    interfaces: Vec<Interface>,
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

    /// Defines a macro that every build has to give.
    ///
    /// # Errors
    ///
    /// The options define or undefine it too.
    pub fn define(self, name: &str, value: impl MacroValue) -> Result<Self> {
        if self.options_set(name) {
            let reason = format!("the macro {name} is an argument, so the options cannot set it");
            return Err(Error::invalid_input(reason));
        }
        Ok(Self { options: self.options.define_typed(name, value), ..self })
    }

    /// Builds `source`, and gives the kernel of each interface.
    ///
    /// # Errors
    ///
    /// The source does not compile, or a kernel, a type or a constant differs from Rust's.
    #[inline]
    pub fn build(&self, source: &Source, interfaces: &[Interface]) -> Result<Entries> {
        let entries = self.defer(source, interfaces)?;
        entries.0.as_slice().iter().try_for_each(Entry::build).map(|()| entries)
    }

    /// Like [`build`](Self::build), but `source` is built when one of its kernels is first needed.
    ///
    /// # Errors
    ///
    /// The options are malformed.
    #[inline]
    pub fn defer(&self, source: &Source, interfaces: &[Interface]) -> Result<Entries> {
        self.options.checked(self.context)?;
        let (mut options, mut prelude) = (BuildOptions::new(), self.options.before("", None));
        for word in self.options.words() {
            match word {
                // The option would also silence the warnings that the checks turn into errors.
                "-w" => prelude += "#pragma clang diagnostic ignored \"-Weverything\"\n",
                _ => options = options.raw(word),
            }
        }
        let has_language = options.words().any(|word| word.starts_with("-cl-std="));
        if let Some(version) = source.language.filter(|_| !has_language) {
            options = options.raw(&format!("-cl-std={version}"));
        }
        for name in source.undefines.iter().filter(|name| !self.options_set(name)) {
            _ = writeln!(prelude, "#undef {name}");
        }
        for (head, value) in source.defines {
            if let Some(name) = words(head).next().filter(|name| !self.options_set(name)) {
                _ = writeln!(prelude, "#undef {name}\n#define {head} {value}");
            }
        }
        let build = Build {
            context: self.context.clone(),
            cache: self.cache.map(Sealed::handle),
            options,
            prelude,
            source: *source,
            interfaces: interfaces.to_vec(),
        };
        Ok(Entries(Entry::all_of(interfaces.len(), Box::new(move || build.run())).into_iter()))
    }

    /// Whether the options define or undefine the macro `name`.
    #[inline]
    fn options_set(&self, name: &str) -> bool {
        let mut previous = "";
        let in_words = self.options.words().any(|word| {
            let attached = word.strip_prefix("-D").or(word.strip_prefix("-U"));
            let apart = matches!(std::mem::replace(&mut previous, word), "-D" | "-U");
            attached.or(apart.then_some(word)).and_then(|text| words(text).next()) == Some(name)
        });
        let lines = self.options.before("", None);
        in_words || lines.lines().filter_map(definition).any(|(defined, _)| defined == name)
    }
}

impl Build {
    #[inline]
    fn run(&self) -> Result<Vec<Checked>> {
        let texts = self.texts(self.source.read_only);
        let mut answers = Answers::new();
        let (mut joined, mut assertions, mut built) = self.build_checked(&texts, &answers)?;
        if built.as_ref().is_err_and(|error| !answers_in(error, &joined).is_empty()) {
            answers = self.answers(&texts)?;
            (joined, assertions, built) = self.build_checked(&texts, &answers)?;
        }
        let error = match built {
            Ok(program) => return self.kernels(&program, &texts),
            Err(error) => error,
        };
        // The source alone shows its own errors best, and its kernels may show what has changed.
        match self.build_alone(&joined) {
            Ok(program) => {
                let failure = assertions.failure_in(&error);
                Err(failure.or_else(|| self.kernels(&program, &texts).err()).unwrap_or(error))
            }
            Err(error) => Err(self.blame_writes(error, &answers)),
        }
    }

    #[inline]
    fn texts(&self, read_only: &[(&str, &str)]) -> Vec<Text> {
        self.source.files.iter().map(|file| Text::new(file.bytes, read_only)).collect()
    }

    #[inline]
    fn join(&self, texts: &[Text], answers: &Answers) -> Result<Joined> {
        let has_folders = self.options.words().any(|word| word.starts_with("-I"));
        let mut joined = Joined::new(&self.source, texts, has_folders, answers)?;
        joined.text.insert_str(0, &self.prelude);
        Ok(joined)
    }

    #[inline]
    fn build_alone(&self, joined: &Joined) -> Result<Program> {
        self.context.build_text(&joined.text, &self.options)
    }

    /// Builds the source with its assertions, and returns both beside the outcome.
    #[inline]
    fn build_checked(
        &self,
        texts: &[Text],
        answers: &Answers,
    ) -> Result<(Joined, Assertions, Result<Program>)> {
        let joined = self.join(texts, answers)?;
        let assertions = self.assertions(texts, &joined);
        let text = assertions.after(&joined.text);
        let built = match &self.cache {
            Some(cache) => cache.build_text(&self.context, &text, &self.options),
            None => self.context.build_text(&text, &self.options),
        };
        Ok((joined, assertions, built))
    }

    #[inline]
    fn assertions(&self, texts: &[Text], joined: &Joined) -> Assertions {
        let mut assertions = Assertions::default();
        for interface in &self.interfaces {
            interface.assert_types(self.signature_of(interface), &mut assertions);
        }
        let add_types = |assertions: &mut Assertions, records: bool| {
            for (name, layout) in self.source.types.iter().map(|ty| (ty.name, (ty.layout)())) {
                if layout.members.is_empty() != records {
                    assertions.add(&format!("the type `{name}`"), name, &layout, &[]);
                }
            }
        };
        add_types(&mut assertions, true);
        // A constant and another name for a number may be macros, so they come while those last.
        assertions.prepend(&end_of_macros(texts), |assertions| {
            add_types(assertions, false);
            let rounds = self.options.words().any(|word| word == "-cl-single-precision-constant");
            for (name, value) in self.source.constants {
                assertions.add_constant(name, *value, rounds);
            }
            for (name, marks) in joined.rival_definitions() {
                assertions.add_single_definition(name, &marks);
            }
        });
        assertions
    }

    #[inline]
    fn signature_of(&self, interface: &Interface) -> Option<&'static str> {
        self.source.signatures.iter().find(|pair| pair.0 == interface.name).map(|pair| pair.1)
    }

    #[inline]
    fn kernels(&self, program: &Program, texts: &[Text]) -> Result<Vec<Checked>> {
        let texts = &|| texts.iter().map(|text| text.lines.concat()).collect();
        let (mut kernels, mut left) = (Vec::new(), Assertions::default());
        for interface in &self.interfaces {
            let written = Written { signature: self.signature_of(interface), texts };
            kernels.push(interface.kernel_in(program, &written, &mut left)?);
        }
        program.confirm(&left).map(|()| kernels)
    }

    /// Has each device's compiler answer the source's questions. Each is asked alone, because a
    /// driver may stop at the first device whose build fails.
    #[inline]
    fn answers(&self, texts: &[Text]) -> Result<Answers> {
        let mut all = Answers::new();
        for device in self.context.devices() {
            let context = match self.context.devices() {
                [_] => self.context.clone(),
                _ => Context::new(std::slice::from_ref(device))?,
            };
            let mut answers = Answers::new();
            loop {
                let joined = self.join(texts, &answers)?;
                let asked = context.build_text(&joined.for_questions(), &self.options);
                match asked.err().map(|error| answers_in(&error, &joined)) {
                    Some(more) if !more.is_empty() => answers.extend(more),
                    _ => break,
                }
            }
            for (place, name) in answers {
                if let Some(other) = all.insert(place, name.clone()).filter(|other| *other != name)
                {
                    return Err(Error::invalid_input(format!(
                        "one `#include` is of {name} for {device} and of {other} for another \
                         device; give each device a context of its own"
                    )));
                }
            }
        }
        Ok(all)
    }

    /// Explains `error`, which the source gives when the pointers that Rust passes with `&` are
    /// `const`. Returns the source's own error if it has one, or else names the pointer.
    #[inline]
    fn blame_writes(&self, error: Error, answers: &Answers) -> Error {
        let pointers = self.source.read_only;
        let build = |count| self.build_alone(&self.join(&self.texts(&pointers[..count]), answers)?);
        if pointers.is_empty() {
            return error;
        } else if let Err(own) = build(0) {
            return own;
        }
        let counts = Vec::from_iter(1..pointers.len());
        let (function, pointer) = pointers[counts.partition_point(|count| build(*count).is_ok())];
        let reason = format!("Rust takes it for `const`, so generate the bindings again: {error}");
        Error::mismatch(format!("the pointer `{pointer}` of `{function}`"), reason)
    }
}

#[inline]
fn answers_in(error: &Error, joined: &Joined) -> Answers {
    let ErrorKind::Build { logs, .. } = error.kind() else { return Answers::new() };
    logs.iter().flat_map(|(_, log)| joined.answers_in(log)).collect()
}

impl Entries {
    /// The next kernel.
    ///
    /// # Errors
    ///
    /// Every interface has had its kernel.
    #[inline]
    pub fn take(&mut self) -> Result<Entry> {
        self.0.next().ok_or_else(|| {
            Error::invalid_input("the bindings ask for more kernels than they have built")
        })
    }
}
