//! What a function's twin calls. The twin runs once, and each call adds to a program.
//!
//! Where the function has a value of the type `T`, its twin has an [`Expr<T>`](expr::Expr). The types
//! are only there to make rustc infer and refuse as it does in the function. What a value is made of
//! is in its [`Node`](node::Node), and the builder checks all that comes of that.

mod atomics;
mod control;
pub(crate) mod embed;
pub(crate) mod expr;
mod floats;
mod groups;
mod images;
mod integers;
mod iterators;
mod node;
pub(crate) mod operators;
mod options;
mod parameters;
mod patterns;
mod places;
mod recording;
mod sequences;
mod slices;
pub(crate) mod value;

pub(crate) use parameters::record_kernel;

pub(crate) mod api {
    pub use super::atomics::Relaxed;
    pub use super::control::{Branch, Call, Label, and, check, fail, never};
    pub use super::embed::{Capture, capture, enter, unpack};
    pub use super::expr::{Expr, Pack, array, constant, repeat, tuple};
    pub use super::iterators::range;
    pub use super::operators::{
        assign_with, binary, compare, convert, negate, not, shift, shift_assign,
    };
    pub use super::options::{none, some};
    pub use super::parameters::Parameter;
    pub use super::patterns::{Pattern, bindings, matches, pair, whole_number};
    pub use super::places::{assign, blank, pass, swap, variable};
    pub use crate::host::grid::{Input, Output, Shaped, Size};
    pub use crate::trusted::ir::{Binary, Compare};
    pub use crate::{Atomic, Launch, List};
}
