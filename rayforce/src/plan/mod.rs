//! Queries as they are written, and the typed DAG that the binder makes of them.

mod expr;
mod relation;
mod suggest;

pub use expr::Expr;
pub(crate) use expr::Term;
pub use relation::SortKey;
pub(crate) use relation::{Named, Relation, Select, Step, Take};
pub(crate) use suggest::{suggestion, unknown_column};
