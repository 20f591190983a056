//! Loops over vectors and slices. A kernel knows nothing of plans.

pub(crate) mod aggregate;
mod arithmetic;
mod call;
pub(crate) mod cast;
mod compare;
pub(crate) mod constant;
mod decimal;
mod division;
pub(crate) mod exact;
mod function;
pub(crate) mod hash;
pub(crate) mod keys;
pub(crate) mod lists;
pub(crate) mod logic;
pub(crate) mod lookup;
pub(crate) mod loops;
mod member;
pub(crate) mod multiset;
pub(crate) mod parse;
mod pattern;
pub(crate) mod scalar;
pub(crate) mod scatter;
pub(crate) mod sort;
pub(crate) mod summary;
mod text;
pub(crate) mod text_ids;
mod time;

pub(crate) use call::{Call, Kernel, MAX_ARGS, Operand, Shortcut};
pub(crate) use function::UserFunction;
