//! Describes a [`KernelType`] at run time, and writes its declaration in OpenCL C.

use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::KernelType;
use crate::foundation::map::Set;

/// The words that can name a field in Rust and not in OpenCL C, apart from its numbers and vectors.
const RESERVED: &str = "auto bool break case const constant continue default do else enum extern \
    false for generic global goto if inline kernel local pipe private read_only read_write \
    register restrict return signed sizeof static struct switch true typedef union unsigned void \
    volatile while write_only INFINITY NAN NULL";

/// A type as OpenCL C has it.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct Layout {
    pub(crate) name: &'static str,
    pub(crate) size: usize,
    align: usize,
    is_union: bool,
    /// Empty for a number or a vector, and for a type whose members are not known.
    pub(crate) members: Vec<Member>,
}

/// A member of a struct or a union.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct Member {
    /// Empty for a struct or a union whose own members C reaches directly.
    pub(crate) name: &'static str,
    pub(crate) offset: usize,
    /// The lengths of the member's arrays, from the outside in.
    pub(crate) lengths: Vec<usize>,
    pub(crate) element: fn() -> Layout,
}

impl Layout {
    /// Returns its name in OpenCL C, its size, and whether it is a union.
    pub fn summary(&self) -> (&'static str, usize, bool) {
        (self.name, self.size, self.is_union)
    }

    /// Returns each member's name, its offset, the lengths of its arrays, and its elements' layout.
    pub fn members(&self) -> impl Iterator<Item = (&'static str, usize, &[usize], Self)> {
        self.members
            .iter()
            .map(|member| (member.name, member.offset, &*member.lengths, (member.element)()))
    }

    /// That of a type with no members.
    #[inline]
    pub fn plain<T: KernelType>() -> Self {
        Self {
            name: T::NAME,
            size: size_of::<T>(),
            align: T::ALIGN,
            is_union: false,
            members: Vec::new(),
        }
    }

    /// The same, as a struct of `members`.
    #[inline]
    pub fn of_struct(self, members: &[Member]) -> Self {
        Self { members: members.to_vec(), ..self }
    }

    /// The same, as a union of `members`.
    #[inline]
    pub fn of_union(self, members: &[Member]) -> Self {
        Self { is_union: true, ..self.of_struct(members) }
    }

    /// Returns the member that OpenCL C calls `name`, and its offset.
    pub(crate) fn member_named(&self, name: &str) -> Option<(usize, Member)> {
        self.members.iter().find_map(|member| match member.name {
            "" => {
                (member.element)().member_named(name).map(|(at, found)| (member.offset + at, found))
            }
            own => (own == name || usable(own) == name).then(|| (member.offset, member.clone())),
        })
    }

    /// Returns the kind of number that covers the byte at `offset`, and the name of its member.
    /// Returns `None` in a union, or in a type whose insides are not known.
    pub(crate) fn number_at(&self, offset: usize) -> Option<(&'static str, &'static str)> {
        if let Some(scalar) = super::scalar_of(self.name) {
            return Some((scalar, ""));
        }
        let covers =
            |member: &&Member| (member.offset..member.offset + member.size()).contains(&offset);
        let member = self.members.iter().find(covers).filter(|_| !self.is_union)?;
        let element = (member.element)();
        let (scalar, inner) = element.number_at((offset - member.offset) % element.size)?;
        Some((scalar, if inner.is_empty() { member.name } else { inner }))
    }

    /// Whether any number in the type is misaligned when the type starts at `offset`.
    pub(crate) fn has_unaligned_members(&self, offset: usize) -> bool {
        super::size_of_built_in(self.name).is_some_and(|size| !offset.is_multiple_of(size))
            || self
                .members
                .iter()
                .any(|member| (member.element)().has_unaligned_members(offset + member.offset))
    }

    /// The typedefs that a kernel needs for this type, each behind a guard against a second copy.
    pub(crate) fn declaration(&self) -> String {
        let mut text = String::new();
        self.declare(&mut text, &mut Set::new());
        text
    }

    /// Appends the typedefs to `text`. `seen` has the address of each `layout` function whose type
    /// is declared already.
    fn declare(&self, text: &mut String, seen: &mut Set<usize>) {
        if self.members.is_empty() {
            return;
        }
        let elements: Vec<_> = self.members.iter().map(|member| (member.element)()).collect();
        let members = || self.members.iter().zip(&elements);
        for (member, element) in members() {
            if seen.add(member.element as usize) {
                element.declare(text, seen);
            }
        }
        let (mut body, mut end, mut is_packed) = (String::new(), 0, false);
        for (index, (member, element)) in members().enumerate() {
            is_packed |= element.align > self.align || !member.offset.is_multiple_of(element.align);
            if member.offset > end {
                _ = writeln!(body, "    uchar padding_at_{end}[{}];", member.offset - end);
            }
            let name = if member.name.is_empty() {
                format!("unnamed_{index}")
            } else {
                usable(member.name)
            };
            let lengths: String =
                member.lengths.iter().map(|length| format!("[{length}]")).collect();
            _ = writeln!(body, "    {} {name}{lengths};", element.name);
            end = member.offset + member.size();
        }
        let attribute = match is_packed {
            true => format!(" __attribute__((packed, aligned({})))", self.align),
            false if elements.iter().any(|element| element.align == self.align) => String::new(),
            false => format!(" __attribute__((aligned({})))", self.align),
        };
        let keyword = if self.is_union { "union" } else { "struct" };
        let typedef = format!("typedef {keyword}{attribute} {{\n{body}}} {};\n", self.name);
        // Two types of one name have different guards, so the compiler refuses the second.
        let mut digest = DefaultHasher::new();
        typedef.hash(&mut digest);
        let guard = format!("CL_SAFE_{}_{:08X}", self.name, digest.finish() as u32);
        _ = write!(text, "#ifndef {guard}\n#define {guard}\n{typedef}#endif\n");
    }
}

impl Member {
    /// A member that is an `E` inside arrays of these `lengths`.
    #[inline]
    pub fn new<E: KernelType>(name: &'static str, offset: usize, lengths: &[usize]) -> Self {
        Self { name, offset, lengths: lengths.to_vec(), element: E::layout_in_struct }
    }

    /// Adds an array length if the member's real `size` shows that a type alias hides an array.
    #[inline]
    pub(super) fn of_size(mut self, size: usize) -> Self {
        self.lengths.extend(size.checked_div(self.size()).filter(|hidden| *hidden > 1));
        self
    }

    pub(crate) fn size(&self) -> usize {
        self.lengths.iter().product::<usize>() * (self.element)().size
    }
}

/// `name`, with an underscore after it if OpenCL C has reserved it.
fn usable(name: &str) -> String {
    let is_reserved =
        RESERVED.split(' ').any(|word| word == name) || super::scalar_of(name).is_some();
    format!("{name}{}", if is_reserved { "_" } else { "" })
}
