//! The source that generated bindings carry, and what Rust has a copy of.

use crate::objects::program::Number;
use crate::objects::types::{KernelType, Layout};

type Pairs = &'static [(&'static str, &'static str)];
type Names = &'static [&'static str];

/// One file of a [`Source`].
#[derive(Clone, Copy, Debug)]
pub struct File {
    pub(super) name: &'static str,
    pub(super) bytes: &'static [u8],
    pub(super) includes: &'static [(&'static str, usize)],
}

/// A type that Rust has a copy of.
#[derive(Clone, Copy, Debug)]
pub struct NamedType {
    pub(super) name: &'static str,
    pub(super) layout: fn() -> Layout,
}

/// The source of one program.
#[derive(Clone, Copy, Debug)]
pub struct Source {
    pub(super) files: &'static [File],
    pub(super) roots: usize,
    pub(super) language: Option<&'static str>,
    pub(super) defines: Pairs,
    pub(super) undefines: Names,
    pub(super) constants: &'static [(&'static str, Number)],
    pub(super) defined_once: Names,
    pub(super) types: &'static [NamedType],
    pub(super) signatures: Pairs,
    pub(super) read_only: Pairs,
}

impl File {
    /// In place of an index, it leaves a name to the driver, as suits `<stdint.h>`.
    pub const OF_DRIVER: usize = usize::MAX;

    /// The file that logs call `name`. `includes` has each name that it may include or test for,
    /// with the index of the file that the name stands for.
    pub const fn new(
        name: &'static str,
        bytes: &'static [u8],
        includes: &'static [(&'static str, usize)],
    ) -> Self {
        Self { name, bytes, includes }
    }
}

impl NamedType {
    /// Says that the type which OpenCL C calls `name` is a `T`.
    pub const fn new<T: KernelType>(name: &'static str) -> Self {
        Self { name, layout: T::layout }
    }
}

impl Source {
    /// The first of `files`, which includes the others.
    pub const fn new(files: &'static [File]) -> Self {
        Self {
            files,
            roots: 1,
            language: None,
            defines: &[],
            undefines: &[],
            constants: &[],
            defined_once: &[],
            types: &[],
            signatures: &[],
            read_only: &[],
        }
    }

    /// Says that the program is the first `count` files, one after another.
    pub const fn roots(self, count: usize) -> Self {
        Self { roots: count, ..self }
    }

    /// Gives the value of `-cl-std`, unless a build's options have another.
    pub const fn language(self, language: &'static str) -> Self {
        Self { language: Some(language), ..self }
    }

    /// Gives macros and their values, unless a build's options define or undefine them.
    pub const fn defines(self, defines: Pairs) -> Self {
        Self { defines, ..self }
    }

    /// Gives macros to undefine, unless a build's options define them.
    pub const fn undefines(self, undefines: Names) -> Self {
        Self { undefines, ..self }
    }

    /// Gives the constants that Rust has, by their names in OpenCL C.
    pub const fn constants(self, constants: &'static [(&'static str, Number)]) -> Self {
        Self { constants, ..self }
    }

    /// Gives the macros that those constants and types are made of. The compiler confirms a value
    /// at the end of the source, which says nothing about a kernel that has seen another definition.
    pub const fn defined_once(self, defined_once: Names) -> Self {
        Self { defined_once, ..self }
    }

    /// Gives the types that Rust has.
    pub const fn types(self, types: &'static [NamedType]) -> Self {
        Self { types, ..self }
    }

    /// Gives each kernel's name, with the types of its parameters in OpenCL C.
    pub const fn signatures(self, signatures: Pairs) -> Self {
        Self { signatures, ..self }
    }

    /// Gives the pointers that are compiled as `const`, each by its function and its own name. A
    /// pointer comes after those that it is copied to.
    pub const fn read_only(self, read_only: Pairs) -> Self {
        Self { read_only, ..self }
    }

    #[doc(hidden)]
    #[deprecated = "run `cl-gen kernels` again, so that the compiler confirms this module's constants"]
    pub const fn definitions(self, _: Pairs) -> Self {
        self
    }
}
