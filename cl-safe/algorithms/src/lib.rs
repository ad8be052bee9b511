#![doc = include_str!("../README.md")]

mod algorithms;
mod destination;
mod engine;
mod expression;
mod source;

pub use algorithms::random::{normal, philox, uniform};
pub use destination::Destination;
pub use engine::Algorithms;
pub use engine::path::Path;
pub use expression::types::{Element, Float, Integer, Number};
pub use expression::values::Values;
pub use expression::{Expr, Function, Operand, Table};
pub use source::{Each, Source, broadcast, each, index, indices, table};
