//! Queries as they are written, and the typed DAG that the binder makes of them.

mod bind;
mod dag;
mod explain;
mod explain_graph;
mod expr;
pub(crate) mod graph;
pub(crate) mod nearest;
mod op;
mod outline;
mod relation;
mod shape;
mod slots;
mod step;
mod suggest;

pub(crate) use bind::bind;
pub(crate) use dag::{Bound, ByNode, ColumnId, ExprId, Inputs, Node, NodeId, Plan, Scalar};
pub use expr::Expr;
pub(crate) use expr::{Subquery, Term};
pub(crate) use op::{Aggregate, Definition, JoinOp, Matching, Merged, Op, Order, Over};
pub use outline::{Operator, Outline};
pub(crate) use relation::Relation;
pub(crate) use shape::Shape;
pub(crate) use slots::Slots;
pub(crate) use step::{Join, Keys, Named, Select, Step, Take, Update, Window, WindowJoin};
pub use step::{JoinKind, SortKey, WindowFrame};
pub(crate) use suggest::{suggestion, unknown_column};
