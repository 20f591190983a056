//! Loops over vectors and slices. A kernel knows nothing of plans.

mod call;
mod function;
pub(crate) mod parse;

pub(crate) use call::{Call, Kernel, MAX_ARGS, Operand};
pub(crate) use function::UserFunction;
