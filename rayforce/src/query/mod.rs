//! The front door: tables, lazy queries and the builder for queries made at run time.

#[cfg(feature = "arrow")]
mod arrow;
mod asynchronous;
mod batches;
mod builder;
mod changes;
mod csv;
mod exprs;
mod graph;
mod joins;
mod options;
#[cfg(feature = "parquet")]
mod parquet;
mod plans;
mod run;
mod shared;
mod store;
mod table;
mod vector;
mod windows;

pub use crate::optimize::Pass;
pub use crate::plan::{Expr, JoinKind, Operator, Outline, SortKey, WindowFrame};
#[cfg(feature = "arrow")]
pub use arrow::*;
pub use asynchronous::{BatchStream, Running};
pub use batches::Batches;
pub use builder::{Grouped, Query};
pub use changes::Update;
pub use csv::*;
pub use exprs::{apply, col, count, lit, param};
pub use graph::{Algorithm, Direction, Graph, GraphBuilder, Hops, Pattern, Seeds};
pub(crate) use graph::{grown, load, save};
pub use joins::{On, WindowStart};
pub use options::Options;
#[cfg(feature = "parquet")]
pub use parquet::*;
pub use shared::Shared;
pub(crate) use store::RowType;
pub use store::Store;
pub use table::{Dynamic, Table};
pub use vector::{IndexOptions, Metric, Neighbour, VectorIndex};
pub use windows::{Over, dense_rank, ntile, rank, row_number};
