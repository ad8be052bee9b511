#![doc = include_str!("../README.md")]

mod algorithms;
mod engine;
mod expression;

pub use algorithms::random::{normal, philox, uniform};
#[doc(inline)]
pub use cl_kernel::__embed::{Expr, Operand};
#[doc(hidden)]
pub use cl_kernel::__lang;
pub use cl_kernel::{Element, Float, Integer, Number, Summand};
pub use engine::Algorithms;
pub use engine::destination::Destination;
pub use engine::path::Path;
pub use engine::source::{Each, Source, broadcast, each, index, indices, table};
pub use expression::column::Data;
pub use expression::values::Values;
pub use expression::{Function, Table};
