//! Columns as Arrow arrays, and frames as record batches.

mod batches;
mod c_interface;
mod export;
mod import;
mod lists;
mod numbers;
mod symbols;
mod types;

use std::panic::{AssertUnwindSafe, catch_unwind};

pub use batches::ArrowBatches;
pub(crate) use batches::{frame_of, frame_of_reader, whole_batch};
#[cfg(feature = "parquet")]
pub(crate) use batches::{read_span, spans};
pub(crate) use c_interface::{frame_of_c, frame_of_stream, frame_to_c, frame_to_stream};
#[cfg(feature = "parquet")]
pub(crate) use export::export;
#[cfg(feature = "parquet")]
pub(crate) use import::{Importer, concatenated, narrowed};
pub(crate) use types::schema_of;
#[cfg(feature = "parquet")]
pub(crate) use types::{column_type, item_field, unsupported};

use crate::runtime::{RayError, Result};

/// Runs code of a library that panics on some malformed input, and makes an error of that.
pub(crate) fn contained<T>(
    library: &str,
    failed: impl FnOnce(RayError) -> RayError,
    work: impl FnOnce() -> Result<T>,
) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|panic| Err(failed(RayError::of_panic(library, &*panic))))
}

/// How an error speaks of an array, which need not have a name.
fn subject(name: &str) -> String {
    if name.is_empty() { "the column".into() } else { format!("the column `{name}`") }
}
