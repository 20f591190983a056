//! Values, columns and untyped tables.

mod builder;
mod chunk;
mod column;
mod concat;
mod dictionary;
mod domain;
mod frame;
mod guid;
mod mask;
mod primitive;
mod print;
mod read;
mod serialize;
mod stats;
mod sym;
mod text;
mod time;
mod value;
mod vector;
pub(crate) mod word;

pub(crate) use builder::{ColumnBuilder, append_validity};
pub(crate) use chunk::{Chunk, Values};
pub use column::Column;
pub(crate) use dictionary::Dictionary;
pub use domain::Domain;
pub use frame::{ColumnType, Field, Frame};
pub use guid::Guid;
pub(crate) use mask::{MORSEL, Mask, morsels, ranges};
pub use primitive::Primitive;
pub use rayforce_syntax::DataType;
pub use stats::Stats;
pub use sym::Sym;
pub use time::{Date, Time, Timespan, Timestamp};
pub use value::{Dict, Value};
pub(crate) use vector::{Layout, Vector};
