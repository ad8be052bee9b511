//! The struct of each kernel's arguments, and `Kernels`, which launches them.

use super::{Emitter, lines, quoted};
use crate::build::kernels::names::{Case, Namespace, argument_names};
use crate::model::kernels::{Argument, Method, Passing, Required, Type};

const BUILD_ERRORS: &str =
    "The source does not compile, or it no longer matches these bindings on some device.";
const LAUNCH_PARAMETERS: &str = "&self,\nqueue: &cl::Queue,\nrange: impl Into<cl::WorkSize<N>>,";

impl Emitter<'_> {
    pub(super) fn arguments(&mut self, method: &Method) {
        let (name, arguments) = (&method.arguments, &method.kernel.arguments);
        let names = argument_names(&method.kernel).0;
        let declared = generics(method, "'a", "V: Variant");
        lines!(
            self.code,
            "/// The arguments of [`Kernels::{}`].\npub struct {name}{declared} {{",
            method.launch
        );
        for (argument, name) in arguments.iter().zip(&names) {
            self.code.doc(&argument.doc, &format!("{}.", quoted(&argument.name)));
            lines!(self.code, "pub {name}: {},", self.argument_type(argument, "'a "));
        }
        lines!(
            self.code,
            "}}

            impl{} {name}{} {{
            #[inline(always)]
            fn list(&mut self) -> [cl::Arg<'_>; {}] {{
            [",
            if is_generic(method) { "<V: Variant>" } else { "" },
            generics(method, "'_", "V"),
            arguments.len()
        );
        for (argument, name) in arguments.iter().zip(&names) {
            let borrow = match argument.passing {
                Passing::Value => "&",
                Passing::Buffer { writes: true }
                | Passing::Image { writes: true, .. }
                | Passing::Pipe => "&mut *",
                _ => "",
            };
            lines!(self.code, "cl::Arg::from({borrow}self.{name}),");
        }
        self.code.add("]\n}\n}\n");
    }

    pub(super) fn kernels(&mut self) {
        let methods = &self.bindings.methods;
        let (macros, with_macros) = self.macros();
        // Whoever has a single program needs it, and hears of its faults sooner this way.
        let is_lazy = methods.iter().any(|method| method.program != methods[0].program);
        let (about, verb) = match is_lazy {
            true => (
                "Prepares the source that this program carries. Each of its programs is built when its\n/// first kernel is needed, and that kernel's launch has the errors of [`build_all`](Self::build_all).",
                "defer",
            ),
            false => ("Builds the source that this program carries.", "build"),
        };
        let errors = if is_lazy { "The options are malformed." } else { BUILD_ERRORS };
        let pass_macros = if macros.is_empty() { "" } else { "macros, " };
        let (declared, used, sources) = if self.has_variants() {
            ("<V: Variant>", "<V>", "V::_SOURCES")
        } else {
            ("", "", "_SOURCES")
        };
        lines!(
            self.code,
            "/// The kernels, built for the devices of one context. Threads can share it.
            #[derive(Debug)]
            pub struct Kernels{declared} {{"
        );
        for method in methods {
            lines!(
                self.code,
                "/// {}, for its limits and other queries.\npub {}: cl::Entry,",
                quoted(&method.kernel.name),
                method.launch
            );
        }
        if self.has_variants() {
            self.code.add("_variant: ::core::marker::PhantomData<V>,");
        }
        lines!(
            self.code,
            "}}

            impl{declared} Kernels{used} {{
            /// {about}
            ///
            /// # Errors
            ///
            /// {errors}
            pub fn build(context: &cl::Context{macros}) -> cl::Result<Self> {{
                Self::build_with(context, {pass_macros}\"\")
            }}

            /// Like [`build`](Self::build), with more options for the compiler.
            pub fn build_with(context: &cl::Context{macros}, options: impl Into<cl::BuildOptions>) -> cl::Result<Self> {{
                Self::from_builder(&cl::Builder::new(context, options){with_macros})
            }}

            /// Like [`build_with`](Self::build_with), through a `ProgramCache`.
            pub fn build_cached(
                context: &cl::Context,
                cache: &impl cl::Cache{macros},
                options: impl Into<cl::BuildOptions>,
            ) -> cl::Result<Self> {{
                Self::from_builder(&cl::Builder::new(context, options).cached(cache){with_macros})
            }}

            /// Builds each program that has not been built yet.
            ///
            /// # Errors
            ///
            /// {BUILD_ERRORS}
            pub fn build_all(&self) -> cl::Result<()> {{"
        );
        for in_file in methods.chunk_by(|one, other| one.program == other.program) {
            lines!(self.code, "self.{}.build()?;", in_file[0].launch);
        }
        self.code.add("Ok(())\n}\n");
        methods.iter().for_each(|method| self.launches(method));
        self.code.add("fn from_builder(builder: &cl::Builder<'_>) -> cl::Result<Self> {");
        for in_file in methods.chunk_by(|one, other| one.program == other.program) {
            let program = in_file[0].program;
            lines!(
                self.code,
                "let mut program_{program} = builder.{verb}(&{sources}[{program}], const {{ &["
            );
            in_file.iter().for_each(|method| self.interface(method));
            self.code.add("] })?;");
        }
        self.code.add("Ok(Self {");
        for method in methods {
            lines!(self.code, "{}: program_{}.take()?,", method.launch, method.program);
        }
        if self.has_variants() {
            self.code.add("_variant: ::core::marker::PhantomData,");
        }
        self.code.add("})\n}\n}\n");
    }

    /// Declares the struct of the macros that a build requires, if there are any. Returns the
    /// parameter that takes it, and the calls that define them.
    fn macros(&mut self) -> (&'static str, String) {
        let required = &self.bindings.variants[0].0.macros.required;
        if required.is_empty() {
            return ("", String::new());
        }
        self.code.add("/// The macros that every build has to give.\n#[derive(Clone, Copy, Debug, PartialEq)]");
        self.code.add("pub struct Macros {");
        let fields =
            Namespace::new(Case::Value, &[]).claim_all(required.iter().map(|one| &*one.name));
        let mut calls = String::new();
        for (Required { name, ty, .. }, field) in required.iter().zip(fields) {
            lines!(self.code, "/// {}.\npub {field}: {ty},", quoted(name));
            calls += &format!(".define({name:?}, macros.{field})?");
        }
        self.code.add("}\n");
        (", macros: Macros", calls)
    }

    fn launches(&mut self, method: &Method) {
        let Method { kernel, launch, start, .. } = method;
        let arguments = format!("{}{}", method.arguments, generics(method, "'_", "V"));
        self.code.doc(&kernel.doc, &format!("Launches {}.", quoted(&kernel.name)));
        if !kernel.needs.is_empty() {
            lines!(
                self.code,
                "///\n/// The source has it only for devices with {}.",
                quoted(&kernel.needs.join(" and "))
            );
        }
        lines!(
            self.code,
            "///
            /// # Safety
            ///
            /// For this range and these arguments, the kernel stays inside its memory and has no race.
            #[inline]
            pub unsafe fn {launch}<const N: usize>(
                {LAUNCH_PARAMETERS}
                mut arguments: {arguments},
            ) -> cl::Result<()> {{
                // SAFETY: the types are the kernel's, and it stays inside its memory and has no race.
                unsafe {{ self.{launch}.launch(queue, range.into(), &arguments.list()) }}
            }}

            /// Like [`{launch}`](Self::{launch}()), and gives the launch's event.
            ///
            /// # Safety
            ///
            /// As for [`{launch}`](Self::{launch}()).
            pub unsafe fn {start}<const N: usize>(
                {LAUNCH_PARAMETERS}
                mut arguments: {arguments},
            ) -> cl::Result<cl::Event> {{
                // SAFETY: the types are the kernel's, and it stays inside its memory and has no race.
                unsafe {{ self.{launch}.start(queue, range.into(), &arguments.list()) }}
            }}
            "
        );
    }

    /// What the library checks the built kernel against.
    fn interface(&mut self, Method { kernel, work_group_size, .. }: &Method) {
        lines!(self.code, "cl::Interface::new({:?}, const {{ &[", kernel.name);
        for argument in &kernel.arguments {
            let ty = self.argument_type(argument, "");
            lines!(
                self.code,
                "cl::Parameter::new::<{ty}>({:?}, {:?}),",
                argument.name,
                argument.written_as
            );
        }
        self.code.add("] })");
        if let Some(name) = work_group_size {
            let differs = self.bindings.differences.constants.contains_key(name);
            lines!(self.code, ".work_group_size({}{name})", if differs { "V::" } else { "" });
        }
        if kernel.has_varying_size {
            self.code.add(".varying_work_group_size()");
        }
        if !kernel.needs.is_empty() {
            lines!(self.code, ".needs(&{:?})", kernel.needs);
        }
        self.code.end_with_comma();
    }

    /// `lifetime` is empty, or ends with a space.
    fn argument_type(&self, argument: &Argument, lifetime: &str) -> String {
        let ty = |void: &str| argument.ty.as_ref().map_or(void.to_owned(), |ty| self.ty(ty));
        match argument.passing {
            Passing::Value => ty(""),
            Passing::Buffer { writes: false } => {
                format!("&{lifetime}dyn cl::Input<{}>", ty("cl::Void"))
            }
            Passing::Buffer { writes: true } => {
                format!("&{lifetime}mut dyn cl::Output<{}>", ty("cl::Void"))
            }
            Passing::Local => format!("cl::Local<{}>", ty("u8")),
            Passing::Image { shape, writes: false } => format!("&{lifetime}cl::Any{shape}"),
            Passing::Image { shape, writes: true } => format!("&{lifetime}mut cl::Any{shape}"),
            Passing::Sampler => format!("&{lifetime}cl::Sampler"),
            Passing::Pipe => format!("&{lifetime}mut cl::Pipe<{}>", ty("")),
            Passing::Queue => format!("&{lifetime}cl::Queue"),
        }
    }
}

/// The generic parameters or arguments that a kernel's struct needs, of those that are given.
pub(super) fn generics(method: &Method, lifetime: &str, variant: &str) -> String {
    let borrows = method
        .kernel
        .arguments
        .iter()
        .any(|argument| !matches!(argument.passing, Passing::Value | Passing::Local));
    let needed: Vec<_> = borrows
        .then_some(lifetime)
        .into_iter()
        .chain(is_generic(method).then_some(variant))
        .collect();
    if needed.is_empty() { String::new() } else { format!("<{}>", needed.join(", ")) }
}

fn is_generic(method: &Method) -> bool {
    let mut types = method.kernel.arguments.iter().filter_map(|argument| argument.ty.as_ref());
    types.any(|ty| matches!(ty.innermost(), Type::Associated(_)))
}
