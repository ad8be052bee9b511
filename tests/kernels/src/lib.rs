//! The bindings that `build.rs` generates.

/// Two files with every kind of argument and of type.
pub mod features {
    include!(concat!(env!("OUT_DIR"), "/features.rs"));
}

/// Every way to include a file.
pub mod includes {
    include!(concat!(env!("OUT_DIR"), "/includes.rs"));
}

/// Two files as one program, with every kind of macro.
pub mod macros {
    include!(concat!(env!("OUT_DIR"), "/macros.rs"));
}

/// What needs OpenCL C 2.0.
pub mod pipes {
    include!(concat!(env!("OUT_DIR"), "/pipes.rs"));
}

/// One source in two precisions.
pub mod variants {
    include!(concat!(env!("OUT_DIR"), "/variants.rs"));
}

/// Seeded structs and unions of every shape.
pub mod random {
    include!(concat!(env!("OUT_DIR"), "/random.rs"));
}

/// Compiles and runs the samples of the manual's page.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/bindings.md")]
mod manual {}
