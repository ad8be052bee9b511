//! The bytes on each side of a buffer that show a kernel's stray writes when launches are checked.

/// The least size of one zone. It is a multiple of any alignment that OpenCL C has.
pub(crate) const GUARD_ZONE: usize = 64 << 10;

/// Returns the pattern for the guard zones of the buffer with this number.
///
/// Both bytes differ between nearby numbers, so a copy from one buffer's zone to another's shows.
/// The pattern is small as a float of any width, so an addition to it shows too.
pub(crate) fn guard_pattern(number: u64) -> u16 {
    u16::from_le_bytes([0x81 + (number % 127) as u8, 0x10 + (number % 49) as u8])
}
