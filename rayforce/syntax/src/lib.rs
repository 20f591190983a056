//! The Rayfall grammar and builtin signatures, shared by the macro and the engine.

#![deny(missing_docs)]

mod builtins;
pub mod calendar;
mod rules;
pub mod temporal;
mod types;

pub use builtins::{Builtin, Class, Nulls, Signature};
pub use rules::{Rule, can_cast};
pub use types::DataType;

/// How deeply expressions may nest, in text, in the macro and in the builder.
pub const MAX_DEPTH: usize = 128;
