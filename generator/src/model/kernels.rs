//! What users' kernels take, as Rust will have it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

/// A number of OpenCL C.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Scalar {
    pub(crate) in_c: &'static str,
    pub(crate) in_rust: &'static str,
    pub(crate) size: u64,
}

/// The data that host and kernels share.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    Scalar(Scalar),
    /// Of a scalar, or of an associated type that is one.
    Vector(Box<Type>, u64),
    Array(Box<Type>, u64),
    Record(RecordId),
    /// A type that Rust would align more strictly than its place in a struct allows.
    Unaligned(Box<Type>),
    /// A type that differs between variants, by its name in their trait.
    Associated(String),
    /// The size of a work-group.
    Size,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct RecordId(usize);

/// A struct or a union, with the device's layout.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Record {
    /// Its typedef's name, else its tag, else one made from where it is used.
    pub(crate) name: String,
    pub(crate) doc: String,
    pub(crate) is_union: bool,
    pub(crate) size: u64,
    pub(crate) align: u64,
    pub(crate) fields: Vec<Field>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Field {
    /// Empty for a struct or a union whose own members C reaches directly.
    pub(crate) name: String,
    pub(crate) doc: String,
    pub(crate) ty: Type,
    pub(crate) offset: u64,
    /// Whether it is a pointer in C, and its address here.
    pub(crate) is_address: bool,
}

/// The records of every file and variant. Those that are alike have one ID.
#[derive(Default)]
pub(crate) struct Records {
    all: Vec<Record>,
    ids: HashMap<Record, RecordId>,
}

/// A kernel, with C's names.
#[derive(Clone, Debug)]
pub(crate) struct Kernel {
    pub(crate) name: String,
    pub(crate) doc: String,
    pub(crate) arguments: Vec<Argument>,
    pub(crate) work_group_size: Option<[u64; 3]>,
    /// Whether its required size depends on the device or on a macro of the build, and so is not known.
    pub(crate) has_varying_size: bool,
    /// The extensions and assumed macros without which the source leaves it out.
    pub(crate) needs: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Argument {
    pub(crate) name: String,
    pub(crate) doc: String,
    pub(crate) passing: Passing,
    /// The value's type, or the element's. `None` for `void` and for objects.
    pub(crate) ty: Option<Type>,
    /// The typedef or the struct that the source names for that type, if it names one. A typedef of
    /// an array has a `[0]` after it for each level.
    pub(crate) written_as: String,
    /// Its whole type in OpenCL C, with the length of each array that it points to.
    pub(crate) in_c: String,
    /// For a pointer that is only read and not declared `const`: the pointers that have to be
    /// `const` for a compiler to confirm that. It is itself the last of them.
    pub(crate) read_only: Vec<Pointer>,
}

/// A parameter or a variable: the name of its function, and its own.
pub(crate) type Pointer = (String, String);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Passing {
    Value,
    Buffer {
        writes: bool,
    },
    Local,
    /// `shape` ends the name of an alias in `cl-safe`, such as `Image2dArray`.
    Image {
        shape: &'static str,
        writes: bool,
    },
    Sampler,
    Pipe,
    Queue,
}

/// A macro, an enumerator or a `constant` variable.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Constant {
    pub(crate) name: String,
    pub(crate) doc: String,
    pub(crate) ty: Type,
    /// A Rust expression.
    pub(crate) value: String,
}

/// Another name for a number or a vector: a typedef, an enum or a macro.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Alias {
    pub(crate) name: String,
    /// How OpenCL C writes it, such as `enum mode`.
    pub(crate) in_c: String,
    pub(crate) doc: String,
    pub(crate) ty: Type,
}

/// A file that a program carries.
#[derive(Clone, Debug)]
pub(crate) struct SourceFile {
    pub(crate) path: PathBuf,
    /// Each name that it may include or test for, with the index of that file. A name that is left
    /// to the driver, such as `<stdint.h>`, has none.
    pub(crate) includes: BTreeMap<String, Option<usize>>,
}

/// One of the user's files, or several that are joined, as one variant compiles it.
#[derive(Debug, Default)]
pub(crate) struct Program {
    /// The first `roots` are those that the user has named.
    pub(crate) files: Vec<SourceFile>,
    pub(crate) roots: usize,
    /// The folders in which a file that the source tests for would be found, if it were there.
    pub(crate) watched_folders: Vec<PathBuf>,
    pub(crate) kernels: Vec<Kernel>,
    /// Each comes after those that it contains.
    pub(crate) records: Vec<RecordId>,
    /// How OpenCL C writes each record that is the same on every device. The others are confirmed
    /// as a part of one of these, or of a kernel's argument.
    pub(crate) records_in_c: BTreeMap<RecordId, String>,
    pub(crate) aliases: Vec<Alias>,
    pub(crate) constants: Vec<Constant>,
    /// The macros that the constants and the aliases are made of.
    pub(crate) macros: BTreeSet<String>,
    /// The names of the constants and types that differ between builds, which Rust does not get.
    pub(crate) varying: BTreeSet<String>,
    /// The other macros, variables and records that Rust does not get.
    pub(crate) left_out: BTreeSet<String>,
}

/// The macros that the generator is given.
#[derive(Clone, Debug, Default)]
pub(crate) struct Macros {
    /// For the generator and for every build. A name may have parameters.
    pub(crate) defines: Vec<(String, String)>,
    pub(crate) undefines: Vec<String>,
    /// For the generator alone.
    pub(crate) assumed: Vec<(String, String)>,
    pub(crate) required: Vec<Required>,
}

/// A macro whose value is an argument of `build`.
#[derive(Clone, Debug)]
pub(crate) struct Required {
    pub(crate) name: String,
    /// Its type in Rust.
    pub(crate) ty: &'static str,
    /// The value that the generator reads the source with.
    pub(crate) example: String,
}

/// The user's files under one set of macros.
#[derive(Debug)]
pub(crate) struct Variant {
    /// Empty if it is the only one.
    pub(crate) name: String,
    pub(crate) macros: Macros,
    pub(crate) programs: Vec<Program>,
}

/// The types and constants of one module, with Rust's names.
#[derive(Debug, Default)]
pub(crate) struct Items {
    pub(crate) constants: Vec<Constant>,
    pub(crate) aliases: Vec<Alias>,
    pub(crate) records: Vec<RecordId>,
}

/// A kernel, with the Rust names of all that is emitted for it.
#[derive(Debug)]
pub(crate) struct Method {
    pub(crate) kernel: Kernel,
    /// The index of its file.
    pub(crate) program: usize,
    pub(crate) launch: String,
    pub(crate) start: String,
    pub(crate) arguments: String,
    /// The constant for its required work-group size.
    pub(crate) work_group_size: Option<String>,
}

/// What has the same name in every variant, and not the same type or value.
#[derive(Debug, Default)]
pub(crate) struct Differences {
    /// Each with what it is in each variant.
    pub(crate) types: Vec<(String, Vec<Type>)>,
    pub(crate) constants: BTreeMap<String, Type>,
    /// For each struct among the types, the types of its fields in the trait's terms.
    pub(crate) fields: HashMap<String, Vec<Type>>,
}

/// All that one generated file has.
pub(crate) struct Bindings {
    pub(crate) records: Records,
    pub(crate) record_names: HashMap<RecordId, String>,
    pub(crate) shared: Items,
    /// Each with its own items.
    pub(crate) variants: Vec<(Variant, Items)>,
    pub(crate) differences: Differences,
    pub(crate) methods: Vec<Method>,
    /// The value of `-cl-std`, if one was asked for.
    pub(crate) language: Option<String>,
}

impl Scalar {
    pub(crate) const ALL: [Self; 11] = [
        Self::new("char", "i8", 1),
        Self::new("uchar", "u8", 1),
        Self::new("short", "i16", 2),
        Self::new("ushort", "u16", 2),
        Self::new("int", "i32", 4),
        Self::new("uint", "u32", 4),
        Self::new("long", "i64", 8),
        Self::new("ulong", "u64", 8),
        Self::new("half", "cl::f16", 2),
        Self::new("float", "f32", 4),
        Self::new("double", "f64", 8),
    ];

    const fn new(in_c: &'static str, in_rust: &'static str, size: u64) -> Self {
        Self { in_c, in_rust, size }
    }
}

impl Required {
    /// `value` as a build defines it, with the suffix of its type.
    pub(crate) fn literal(&self, value: &str) -> String {
        match self.ty {
            "u32" => format!("{value}U"),
            "i64" => format!("{value}L"),
            "u64" => format!("{value}UL"),
            "f32" => format!("((float){value})"),
            "f64" => format!("((double){value})"),
            _ => value.to_owned(),
        }
    }
}

impl Program {
    /// The files that the user has named.
    pub(crate) fn roots(&self) -> &[SourceFile] {
        &self.files[..self.roots]
    }
}

impl Type {
    /// The type without its arrays, and their lengths from the outside in.
    pub(crate) fn without_arrays(&self) -> (&Self, Vec<u64>) {
        let (mut element, mut lengths) = (self, Vec::new());
        while let Self::Array(inner, length) = element {
            lengths.push(*length);
            element = inner;
        }
        (element, lengths)
    }

    pub(crate) fn is_half(&self) -> bool {
        matches!(self.innermost(), Self::Scalar(scalar) if scalar.in_c == "half")
    }

    /// The scalar or the record that it is made of.
    pub(crate) fn innermost(&self) -> &Self {
        match self {
            Self::Vector(inner, _) | Self::Array(inner, _) | Self::Unaligned(inner) => {
                inner.innermost()
            }
            _ => self,
        }
    }
}

impl Record {
    /// Whether `repr(packed)` can say its layout. That refuses fields which have `repr(align)`.
    pub(crate) fn is_packed(&self) -> bool {
        let is_plain = |field: &Field| matches!(field.ty.without_arrays().0, Type::Scalar(_));
        let is_wide =
            |field: &Field| matches!(field.ty.innermost(), Type::Scalar(scalar) if scalar.size > 1);
        self.align == 1
            && !self.is_union
            && self.fields.iter().all(is_plain)
            && self.fields.iter().any(is_wide)
    }
}

impl Records {
    pub(crate) fn add(&mut self, record: Record) -> RecordId {
        let mut likeness = Record { doc: String::new(), ..record.clone() };
        likeness.fields.iter_mut().for_each(|field| field.doc.clear());
        *self.ids.entry(likeness).or_insert_with(|| {
            self.all.push(record);
            RecordId(self.all.len() - 1)
        })
    }

    /// The size and the alignment that a field of this type has in Rust.
    pub(crate) fn layout_of(&self, ty: &Type) -> (u64, u64) {
        match ty {
            Type::Scalar(scalar) => (scalar.size, scalar.size),
            Type::Vector(scalar, count) => {
                let size = self.layout_of(scalar).0 * count.next_power_of_two();
                (size, size)
            }
            Type::Array(element, count) => {
                let (size, align) = self.layout_of(element);
                (size * count, align)
            }
            Type::Record(id) => (self[*id].size, self[*id].align),
            Type::Unaligned(inner) => (self.layout_of(inner).0, 1),
            Type::Associated(_) | Type::Size => unreachable!("no record has such a field"),
        }
    }
}

impl std::ops::Index<RecordId> for Records {
    type Output = Record;

    fn index(&self, id: RecordId) -> &Record {
        &self.all[id.0]
    }
}
