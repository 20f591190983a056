//! Rust's types for tables and queries: what the derives and `rayfall!` expand to.
//!
//! Types exist only to be checked. Each call here drops them and builds the same plan that Rayfall
//! text and the builder make.

mod atoms;
mod cell;
mod check;
mod codec;
mod compose;
mod compound;
mod csv;
mod expr;
mod foreign;
mod function;
mod graph;
mod input;
mod into;
mod join;
mod layout;
mod lookup;
mod nearest;
#[cfg(feature = "parquet")]
mod parquet;
mod record;
mod scope;
mod select;
mod shape;
mod stored;
mod tag;
mod update;
mod window;

pub use cell::{Cell, Param};
pub use compose::{Condition, Order};
pub use csv::ReadCsv;
pub use graph::{Edge, EdgeType, ForeignKey, Node};
pub use nearest::Embedding;
#[cfg(feature = "parquet")]
pub use parquet::ReadParquet;
pub use record::{AlwaysFits, Readable, Record, Rows};
pub use scope::Col;
pub use stored::Stored;
pub use update::Key;

/// Not an API: generated code names these, and they change without notice.
#[allow(missing_docs, reason = "hidden")]
pub mod private {
    pub use rayforce_syntax::{Algorithm, Builtin, Measure, Metric, Walk};
    pub use serde;

    pub use super::atoms::{List, Null};
    pub use super::cell::{Holdable, Newtype, NotNull, Nullability, Nullable, Present};
    pub use super::codec::{Lane, RowReader, RowWriter, Sink};
    pub use super::compose::condition_of;
    pub use super::compound::*;
    pub use super::expr::*;
    pub use super::foreign::AtScale;
    pub use super::function::*;
    pub use super::graph::keys::*;
    pub use super::graph::steps::*;
    pub use super::graph::trail::*;
    pub use super::graph::{Unweighted, WeightAt};
    pub use super::input::*;
    pub use super::into::*;
    pub use super::join::*;
    pub use super::layout::*;
    pub use super::lookup::*;
    pub use super::nearest::*;
    pub use super::update::*;
    pub use super::window::*;

    pub use super::scope::*;
    pub use super::select::*;
    pub use super::shape::Shape;
    pub use super::tag::*;

    /// For each typing rule of the builtin table, a trait and a function that demands it.
    pub mod rules {
        rayforce_macros::typing_rules!();
    }
}
