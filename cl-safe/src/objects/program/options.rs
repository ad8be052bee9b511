//! The options and macros that a program is built with.

use std::fmt::Write;
use std::path::Path;

use cl_raw::Version;

use super::MacroValue;
use crate::discovery::context::Context;
use crate::foundation::error::{Error, Result};

/// Options for the OpenCL C compiler, and macros to define for the source.
///
/// Wherever these are expected, you can also pass a `&str` of options, such as `"-DN=4 -w"`. A
/// mistake in the options, such as a macro without a valid name, is reported by the build that uses
/// them.
///
/// ```
/// use cl_safe::{BuildOptions, Queue};
///
/// let options = BuildOptions::new().define("TILE", 16).define("real", "unsigned int").warnings_as_errors();
/// Queue::best()?.context().build_with("kernel void k(global real *x) { *x = TILE; }", options)?;
/// # Ok::<(), cl_safe::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct BuildOptions {
    text: String,
    /// `#define` lines, which go in front of the source because drivers split options in different
    /// ways.
    definitions: String,
    /// The first mistake, which the build reports.
    fault: Option<String>,
}

macro_rules! switches {
    ($($(#[$doc:meta])* $method:ident = $option:literal;)*) => {$(
        $(#[$doc])*
        #[doc = concat!("This is `", $option, "`.")]
        pub fn $method(self) -> Self {
            self.raw($option)
        }
    )*};
}

impl BuildOptions {
    /// Returns an empty set of options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Defines a macro for the source. Its value is a number or one line of text. Its name may have
    /// parameters, as in `define("SQUARE(x)", "((x) * (x))")`.
    ///
    /// A float keeps its type. An integer is written without a suffix, so that `##` can paste it,
    /// and OpenCL C then takes it for an `int` if it fits in one. If the type matters, as for the
    /// `1` in `1 << 40`, use [`define_typed`](Self::define_typed).
    pub fn define(self, name: &str, value: impl MacroValue) -> Self {
        self.define_text(name, &value.in_c())
    }

    /// Like [`define`](Self::define), but an integer keeps its type: `1u64` is `1UL`.
    pub fn define_typed(self, name: &str, value: impl MacroValue) -> Self {
        self.define_text(name, &value.typed_in_c())
    }

    #[inline]
    fn define_text(mut self, name: &str, value: &str) -> Self {
        let runs_on = value.contains(['\n', '\r'])
            || value.trim_end().ends_with('\\')
            || value.contains("/*");
        if !is_macro_head(name) {
            return self.mistake(format!("{name:?} cannot name a macro"));
        } else if runs_on {
            return self.mistake(format!("the value of {name} runs past its line"));
        }
        _ = writeln!(self.definitions, "#define {name} {value}");
        self
    }

    /// Adds `folder` to the folders that the compiler searches for included files.
    pub fn include(self, folder: impl AsRef<Path>) -> Self {
        match folder.as_ref().to_str() {
            Some(folder) if folder.contains(['"', '\n']) => {
                self.mistake(format!("drivers cannot be given the folder {folder:?}"))
            }
            Some("") => self.raw("-I ."),
            Some(folder) if folder.contains(char::is_whitespace) => {
                self.raw(&format!("-I \"{folder}\""))
            }
            Some(folder) => self.raw(&format!("-I {folder}")),
            None => {
                self.mistake(format!("the folder {} is not Unicode", folder.as_ref().display()))
            }
        }
    }

    /// Sets the version of OpenCL C to compile. Without it, drivers compile version 1.2.
    pub fn language(self, version: Version) -> Self {
        self.raw(&format!("-cl-std=CL{}.{}", version.major(), version.minor()))
    }

    switches! {
        /// Trades IEEE 754's guarantees for speed.
        fast_relaxed_math = "-cl-fast-relaxed-math";
        /// Assumes that no value is infinite or NaN.
        finite_math_only = "-cl-finite-math-only";
        /// Lets `a * b + c` be less exact.
        mad_enable = "-cl-mad-enable";
        /// Lets denormal numbers be treated as zero.
        denormals_are_zero = "-cl-denorms-are-zero";
        /// Makes `1.0` a `float`.
        single_precision_constants = "-cl-single-precision-constant";
        /// Leaves the code unoptimised.
        unoptimized = "-cl-opt-disable";
        /// Keeps warnings out of the log.
        no_warnings = "-w";
        /// Fails the build for a warning.
        warnings_as_errors = "-Werror";
    }

    /// Adds options in the form that the compiler takes. Put a path that has spaces in double
    /// quotes.
    pub fn raw(mut self, options: &str) -> Self {
        self.text = self.text + " " + options;
        self
    }

    fn mistake(mut self, fault: String) -> Self {
        self.fault.get_or_insert(fault);
        self
    }

    /// Returns `source` with the definitions in front. A `#line` restores its line numbers, and
    /// gives it `name` if there is one.
    pub(crate) fn before(&self, source: &str, name: Option<&Path>) -> String {
        let source = source.strip_prefix('\u{feff}').unwrap_or(source);
        let name = name.map(|name| {
            let name = name.to_string_lossy().replace(char::is_control, " ");
            format!(" \"{}\"", name.replace('\\', "\\\\").replace('"', "\\\""))
        });
        match (self.definitions.as_str(), name) {
            ("", None) => source.to_owned(),
            (definitions, name) => {
                format!("{definitions}#line 1{}\n{source}", name.unwrap_or_default())
            }
        }
    }

    /// Splits the options at whitespace that is outside quotes.
    pub(crate) fn words(&self) -> impl Iterator<Item = &str> {
        let mut quoted = false;
        let words = self.text.split(move |c: char| {
            quoted ^= c == '"';
            c.is_whitespace() && !quoted
        });
        words.filter(|word| !word.is_empty())
    }

    /// Returns the options' text, or an error if it has a mistake, such as a path with a space and
    /// no quotes.
    pub(crate) fn checked(&self, context: &Context) -> Result<&str> {
        const WITH_OPERAND: [&str; 8] =
            ["-D", "-I", "-U", "-include", "-x", "-s", "-Xclang", "-mllvm"];
        let refuse = |why: &str| Err(Error::invalid_input(format!("in the build options, {why}")));
        if let Some(fault) = &self.fault {
            return refuse(fault);
        }
        let (mut words, mut may_be_operand) = (self.words(), false);
        while let Some(word) = words.next() {
            // A compiler takes a lone dash for its standard input, and `-s` names a source file.
            let names_a_file = word == "-" || word == "-s" && context.quirks().crashes_on_operands;
            if names_a_file || !word.starts_with('-') && !may_be_operand {
                return refuse(&format!(
                    "{word:?} is not an option; put a path with spaces in double quotes"
                ));
            } else if WITH_OPERAND.contains(&word) && words.next().is_none() {
                return refuse(&format!("{word} has nothing after it"));
            }
            // A vendor's option may take an operand, as NVIDIA's `-cl-nv-maxrregcount 32` does.
            let is_whole = ["-D", "-I", "-U", "-W"].iter().any(|prefix| word.starts_with(prefix))
                || WITH_OPERAND.contains(&word)
                || matches!(word, "-w" | "-g")
                || word.contains('=');
            may_be_operand =
                word.starts_with('-') && !is_whole && !context.quirks().crashes_on_operands;
        }
        match self.text.matches('"').count() % 2 {
            0 => Ok(self.text.trim()),
            _ => refuse("a double quote is not closed"),
        }
    }
}

/// Whether `text` is a name, with or without a list of parameters.
#[inline]
fn is_macro_head(text: &str) -> bool {
    let is_name = |name: &str| {
        name.starts_with(|c: char| !c.is_ascii_digit())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let Some((name, list)) = text.strip_suffix(')').and_then(|head| head.split_once('(')) else {
        return is_name(text);
    };
    let mut parameters = list.split(',').map(|parameter| parameter.trim_matches(' '));
    let last = parameters.next_back().unwrap_or_default();
    let ends_well = is_name(last) || last == "..." || list.trim_matches(' ').is_empty();
    is_name(name) && parameters.all(is_name) && ends_well
}

impl From<&str> for BuildOptions {
    fn from(options: &str) -> Self {
        Self::new().raw(options)
    }
}

impl From<&Self> for BuildOptions {
    fn from(options: &Self) -> Self {
        options.clone()
    }
}
