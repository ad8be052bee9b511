//! What a device's compiler has said of the typedefs and structs that a program's kernels take.
//!
//! The program cache stores these, so changing their fields changes the cache's format.

use std::collections::HashMap;

/// The types of one program on one device.
#[derive(Clone, Default)]
#[cfg_attr(feature = "cache", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct DeviceTypes {
    /// A member's type comes before the type that has the member.
    pub(crate) types: Vec<DeviceType>,
    /// The index of each type that a kernel takes, by the kernel's name and the type's.
    pub(crate) by_name: HashMap<(String, String), usize>,
}

#[derive(Clone)]
#[cfg_attr(feature = "cache", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct DeviceType {
    pub(crate) size: usize,
    pub(crate) align: usize,
    pub(crate) class: Class,
    /// The members whose names the source shows.
    pub(crate) members: Vec<DeviceMember>,
}

#[derive(Clone, PartialEq, Eq)]
#[cfg_attr(feature = "cache", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Class {
    /// A number, a vector or `bool`, by its name in OpenCL C.
    BuiltIn(String),
    /// An enum, with the name of its number.
    Enum(String),
    Union,
    /// A struct, an array or a pointer, or any type for a compiler that does not say.
    Other,
}

/// A member of a struct or a union. An array's elements are a member with no name.
#[derive(Clone)]
#[cfg_attr(feature = "cache", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct DeviceMember {
    pub(crate) name: String,
    pub(crate) offset: usize,
    /// The size of the whole member, which for an array is more than the size of `element`.
    pub(crate) size: usize,
    pub(crate) element: usize,
    /// Whether the member shares its bytes with other members, as in a union.
    pub(crate) overlaps: bool,
}
