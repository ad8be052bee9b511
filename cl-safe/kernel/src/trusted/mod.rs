//! All that the soundness of a launch rests on.
//!
//! The rest of this crate, and the code that the attributes write, only call into this folder. They
//! can describe a wrong kernel, but not one that goes out of bounds or races.
//!
//! | Module | Guarantees |
//! |---|---|
//! | `ir` | Every operation is defined for all operands. Every access has a check before it. A work item writes only what it owns. |
//! | `proof` | A check is left out only if it holds for the sizes of the launch. |
//! | `barriers` | Phases that conflict have a barrier between them, which every work item reaches. |
//! | `print` | The OpenCL C means what the IR does. |
//! | `launch` | The arguments have the types and the lengths that the IR assumes. |

mod barriers;
pub(crate) mod compiler;
pub(crate) mod ir;
pub(crate) mod launch;
mod liveness;
pub(crate) mod print;
pub(crate) mod proof;
mod range;
