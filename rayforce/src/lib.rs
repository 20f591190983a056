//! An embedded analytics engine whose queries are checked at compile time.

#![deny(missing_docs)]

mod data;
mod exec;
mod kernel;
pub mod lang;
mod optimize;
mod plan;
mod query;
mod runtime;
mod store;

pub use data::{
    Column, ColumnType, DataType, Date, Dict, Field, Frame, Guid, Primitive, Stats, Sym, Time,
    Timespan, Timestamp, Value,
};
pub use query::*;
pub use runtime::{CancelToken, ErrorKind, RayError, Result, Runtime, RuntimeBuilder};
