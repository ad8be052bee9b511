#![doc = include_str!("../README.md")]

mod algorithms;
mod engine;
mod expression;

pub use algorithms::random::{normal, philox, uniform};
pub use engine::Algorithms;
pub use engine::destination::Destination;
pub use engine::path::Path;
pub use engine::source::{Each, Source, broadcast, each, index, indices, table};
pub use expression::types::{Element, Float, Integer, Number};
pub use expression::values::Values;
pub use expression::{Expr, Function, Operand, Table};
