//! The bytes on each side of a buffer that show a kernel's stray writes when launches are checked.

/// The least size of one zone. It is a multiple of any alignment that OpenCL C has.
pub(crate) const GUARD_ZONE: usize = 64 << 10;

/// What to fill the zones of the buffer with this number with.
///
/// Both bytes differ between numbers that are near each other, so that a copy from one zone to
/// another changes it. As a float of any width a pattern is small, so that adding changes it too.
pub(crate) fn guard_pattern(number: u64) -> u16 {
    u16::from_le_bytes([0x81 + (number % 127) as u8, 0x10 + (number % 49) as u8])
}
