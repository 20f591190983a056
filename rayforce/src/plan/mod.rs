//! Queries as they are written, and the typed DAG that the binder makes of them.

mod bind;
mod dag;
mod explain;
mod expr;
mod op;
mod relation;
mod suggest;

pub(crate) use bind::bind;
pub(crate) use dag::{Bound, ColumnId, ExprId, Inputs, Node, NodeId, Plan, Scalar};
pub use expr::Expr;
pub(crate) use expr::Term;
pub(crate) use op::{Aggregate, Definition, Op, Order};
pub use relation::SortKey;
pub(crate) use relation::{Named, Relation, Select, Step, Take};
pub(crate) use suggest::{suggestion, unknown_column};
