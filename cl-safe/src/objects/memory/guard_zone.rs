//! The bytes on each side of a buffer that show a kernel's stray writes when launches are checked.

use std::sync::atomic::{AtomicU8, Ordering};

/// The least size of one zone. It is a multiple of any alignment that OpenCL C has.
pub(crate) const GUARD_ZONE: usize = 64 << 10;

/// What to fill the next buffer's zones with.
///
/// Buffers get different patterns, so that a copy from one zone to another changes it. As a float
/// of any width a pattern is a small number, so that adding to it changes it too.
pub(crate) fn guard_pattern() -> u16 {
    static COUNT: AtomicU8 = AtomicU8::new(0);
    let count = COUNT.fetch_add(1, Ordering::Relaxed);
    u16::from_le_bytes([0x81 + count % 120, 0x3e + count % 3])
}
