//! The parameters that a kernel declares, as its driver reports them.

use cl_raw::values::{
    KernelArgAccessQualifier as Access, KernelArgAddressQualifier as Space, KernelArgTypeQualifier,
};
use cl_raw::{Core, cl_kernel};

use crate::foundation::arguments::answer;
use crate::foundation::error::Result;
use crate::objects::types::scalar_of;

/// A kernel's parameters. The program cache stores this, so changing the fields changes the cache's
/// format.
#[derive(Clone)]
#[cfg_attr(feature = "cache", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Declaration {
    pub(crate) count: usize,
    /// `None` where the driver has no argument info.
    pub(crate) parameters: Option<Vec<DeclaredParameter>>,
}

#[derive(Clone)]
#[cfg_attr(feature = "cache", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct DeclaredParameter {
    pub(crate) address_qualifier: Space,
    pub(crate) access_qualifier: Access,
    pub(crate) type_qualifier: KernelArgTypeQualifier,
    pub(crate) type_name: String,
    pub(crate) name: String,
}

/// The type of a parameter's value or elements.
pub(crate) enum Element {
    /// A type of the language, with the name of the number or the vector that Rust has for it on a
    /// 64-bit device.
    BuiltIn { name: String, in_rust: String },
    /// A typedef, a struct, a union or an enum. A `*` in front says that the typedef is of the
    /// pointer.
    UserDefined(String),
    /// An object, or a type that the driver's text does not name.
    Other,
}

impl Declaration {
    /// # Safety
    ///
    /// `kernel` is a live kernel of `core`.
    pub(crate) unsafe fn read(core: &Core, kernel: cl_kernel) -> Result<Self> {
        let key = cl_raw::CL_KERNEL_NUM_ARGS;
        // SAFETY: the kernel is live, and `answer` gives a buffer of the size that it says.
        let ask = |n, to, got| unsafe { core.clGetKernelInfo(kernel, key, n, to, got) };
        let count: u32 = answer("clGetKernelInfo", key, ask)?;
        let read = |index| -> Result<_> {
            macro_rules! argument_info {
                ($key:ident) => {
                    // SAFETY: the kernel is live and has this argument, and `answer` gives a buffer
                    // of `n` bytes.
                    answer("clGetKernelArgInfo", cl_raw::$key, |n, to, got| unsafe {
                        core.clGetKernelArgInfo(kernel, index, cl_raw::$key, n, to, got)
                    })?
                };
            }
            Ok(DeclaredParameter {
                address_qualifier: argument_info!(CL_KERNEL_ARG_ADDRESS_QUALIFIER),
                access_qualifier: argument_info!(CL_KERNEL_ARG_ACCESS_QUALIFIER),
                type_qualifier: argument_info!(CL_KERNEL_ARG_TYPE_QUALIFIER),
                type_name: argument_info!(CL_KERNEL_ARG_TYPE_NAME),
                name: argument_info!(CL_KERNEL_ARG_NAME),
            })
        };
        let mut parameters = Vec::new();
        for index in 0..count {
            match read(index) {
                Err(error) if error.is_unsupported() => {
                    return Ok(Self { count: count as usize, parameters: None });
                }
                parameter => parameters.push(parameter?),
            }
        }
        Ok(Self { count: count as usize, parameters: Some(parameters) })
    }

    /// Returns `None` where the driver has no argument info.
    pub(crate) fn parameter(&self, index: usize) -> Option<&DeclaredParameter> {
        self.parameters.as_ref()?.get(index)
    }

    /// The name of a parameter, or nothing where the driver does not give it.
    pub(crate) fn name_of(&self, index: usize) -> &str {
        self.parameter(index).map_or("", |parameter| &parameter.name)
    }
}

impl DeclaredParameter {
    /// The type of the value or the elements, apart from any arrays.
    pub(crate) fn element(&self) -> Element {
        let name = canonical(self.type_name.split(['[', '(']).next().unwrap_or_default());
        let name = name.trim_start_matches("union ").trim_start_matches("enum ");
        // A type with no tag is reported as a keyword and a description in parentheses.
        let is_name = !["", "struct", "union", "enum"].contains(&name)
            && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
        if !is_name || self.is_object() || self.type_name.matches('*').count() > 1 {
            return Element::Other;
        }
        let plain = name.trim_start_matches("atomic_");
        let number = match plain {
            "bool" => "uchar",
            "flag" if plain != name => "int",
            "size_t" | "uintptr_t" => "ulong",
            "ptrdiff_t" | "intptr_t" => "long",
            _ => plain,
        };
        if name == "void" || scalar_of(number).is_some() {
            return Element::BuiltIn { name: name.to_owned(), in_rust: number.to_owned() };
        }
        let keywords = ["struct ", "union ", "enum "];
        let keyword = keywords.into_iter().find(|keyword| self.type_name.contains(keyword));
        let hides_pointer = !self.is_pointer() && self.address_qualifier != Space::PRIVATE;
        let star = if hides_pointer { "*" } else { "" };
        Element::UserDefined(format!("{star}{}{name}", keyword.unwrap_or_default()))
    }

    /// The name of the value's or the elements' type, if only the compiler knows what that is. A `*`
    /// in front says that the type is a pointer to the elements, and a `&` that it is an image.
    pub(crate) fn type_to_probe(&self) -> Option<String> {
        match self.element() {
            _ if self.is_image() => {
                (!self.names_an_image()).then(|| format!("&{}", canonical(&self.type_name)))
            }
            Element::UserDefined(name) => Some(name),
            Element::BuiltIn { name, .. } if name.ends_with("_t") => Some(name),
            _ => None,
        }
    }

    /// Whether the parameter is a `const` or `constant` pointer. Drivers miss the `const` of a
    /// pointer to an array.
    pub(crate) fn is_constant(&self) -> bool {
        self.address_qualifier == Space::CONSTANT
            || self.type_qualifier.contains(KernelArgTypeQualifier::CONST)
    }

    /// Whether the parameter is an image, a sampler, a queue or an event.
    fn is_object(&self) -> bool {
        self.is_image()
            || matches!(&*canonical(&self.type_name), "sampler_t" | "queue_t" | "clk_event_t")
    }

    pub(crate) fn is_image(&self) -> bool {
        self.access_qualifier != Access::NONE && !self.is_pipe() && !self.is_pointer()
            || self.names_an_image()
    }

    /// Whether the parameter's type names an image directly, not through a typedef.
    pub(crate) fn names_an_image(&self) -> bool {
        let name = canonical(&self.type_name);
        name.ends_with("_t")
            && name.strip_prefix("image").is_some_and(|rest| rest.starts_with(['1', '2', '3']))
    }

    pub(crate) fn is_pipe(&self) -> bool {
        self.type_qualifier.contains(KernelArgTypeQualifier::PIPE)
    }

    pub(crate) fn is_pointer(&self) -> bool {
        self.type_name.contains('*') || self.is_pipe()
    }

    pub(crate) fn in_c(&self) -> String {
        let prefix = match (self.address_qualifier, self.access_qualifier) {
            _ if self.is_pipe() => "pipe ",
            (Space::GLOBAL, _) if self.is_pointer() => "global ",
            (Space::CONSTANT, _) => "constant ",
            (Space::LOCAL, _) => "local ",
            (_, Access::WRITE_ONLY) => "write_only ",
            (_, Access::READ_WRITE) => "read_write ",
            _ => "",
        };
        format!("{prefix}{} {}", self.type_name, self.name)
    }
}

/// Returns the shortest spelling of the element's type. For example, `unsigned int*` gives `uint`.
pub(crate) fn canonical(type_name: &str) -> String {
    let words = type_name.split(|c: char| c.is_whitespace() || c == '*');
    let words = words.filter(|word| {
        !matches!(
            word.trim_start_matches("__"),
            "" | "const"
                | "volatile"
                | "restrict"
                | "signed"
                | "struct"
                | "global"
                | "constant"
                | "local"
                | "read_only"
                | "write_only"
                | "read_write"
        )
    });
    match words.collect::<Vec<_>>()[..] {
        ["unsigned"] => "uint".to_owned(),
        ["unsigned", name] | ["unsigned", name, "int"] => format!("u{name}"),
        [name, "int"] => name.to_owned(),
        ref words => words.join(" "),
    }
}
