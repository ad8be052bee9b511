//! Version numbers, packed as OpenCL packs them.

use std::fmt;

/// A version of OpenCL, or a revision of an extension.
///
/// ```
/// use cl_raw::Version;
///
/// let version = Version::find("OpenCL 3.0 CUDA");
/// assert_eq!(version, Some(Version::new(3, 0, 0)));
/// assert!(version > Some(Version::new(1, 2, 0)));
/// ```
#[doc(alias("cl_version", "cl_version_khr"))]
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Version(u32);

impl Version {
    /// Packs the parts into 10, 10 and 12 bits; one that is too large saturates.
    #[doc(alias("CL_MAKE_VERSION", "CL_MAKE_VERSION_KHR"))]
    pub const fn new(major: u32, minor: u32, patch: u32) -> Self {
        const fn at_most(part: u32, limit: u32) -> u32 {
            if part < limit { part } else { limit }
        }
        Self(at_most(major, 0x3ff) << 22 | at_most(minor, 0x3ff) << 12 | at_most(patch, 0xfff))
    }

    /// Wraps a `cl_version`.
    pub const fn from_raw(raw: u32) -> Self {
        Self(raw)
    }

    /// The `cl_version`.
    pub const fn raw(self) -> u32 {
        self.0
    }

    /// The first number.
    #[doc(alias("CL_VERSION_MAJOR", "CL_VERSION_MAJOR_KHR"))]
    pub const fn major(self) -> u32 {
        self.0 >> 22
    }

    /// The second number.
    #[doc(alias("CL_VERSION_MINOR", "CL_VERSION_MINOR_KHR"))]
    pub const fn minor(self) -> u32 {
        self.0 >> 12 & 0x3ff
    }

    /// The third number.
    #[doc(alias("CL_VERSION_PATCH", "CL_VERSION_PATCH_KHR"))]
    pub const fn patch(self) -> u32 {
        self.0 & 0xfff
    }

    /// The first `major.minor` in a driver's version text.
    pub fn find(text: &str) -> Option<Self> {
        text.split(|c: char| !c.is_ascii_digit() && c != '.').find_map(|word| {
            let mut parts = word.split('.').map(str::parse);
            Some(Self::new(parts.next()?.ok()?, parts.next()?.ok()?, 0))
        })
    }
}

/// Shows `major.minor`, and the patch unless it is zero.
impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.major(), self.minor(), self.patch()) {
            (major, minor, 0) => write!(f, "{major}.{minor}"),
            (major, minor, patch) => write!(f, "{major}.{minor}.{patch}"),
        }
    }
}

impl fmt::Debug for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::Version;

    #[test]
    fn the_number_is_found_however_a_driver_surrounds_it() {
        for (text, major, minor) in [
            ("OpenCL 1.2 (Oclgrind 21.10)", 1, 2),
            ("OpenCL2.1", 2, 1),
            ("OpenCL 3.0CUDA", 3, 0),
            ("OpenCL 1.2.4-beta", 1, 2),
            ("OpenCL v2 4.11 future", 4, 11),
        ] {
            assert_eq!(Version::find(text), Some(Version::new(major, minor, 0)), "{text}");
        }
        assert_eq!(Version::find("OpenCL. Version 3"), None);
    }

    #[test]
    fn parts_are_packed_as_the_headers_pack_them() {
        assert_eq!(Version::new(3, 1, 7).raw(), 0x00c0_1007);
        assert_eq!(Version::from_raw(0x9008).to_string(), "0.9.8");
        assert_eq!(Version::new(1, 5000, 0).major(), 1);
    }
}
