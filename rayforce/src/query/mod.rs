//! The front door: tables, lazy queries and the builder for queries made at run time.

mod builder;
mod csv;
mod exprs;
mod run;
mod table;

pub use crate::optimize::Pass;
pub use crate::plan::{Expr, SortKey};
pub use builder::{Grouped, Query};
pub use csv::*;
pub use exprs::{apply, col, count, lit, param};
pub use run::Options;
pub use table::{Dynamic, Table};
