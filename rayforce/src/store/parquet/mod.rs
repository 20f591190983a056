//! Parquet files.

mod input;
mod options;
mod read;
mod schema;
mod write;
mod zones;

pub use options::{ParquetCodec, ParquetOptions};
pub(crate) use read::ParquetFile;
pub(crate) use write::write;

/// How the files that we write name their writer, before its version.
const WRITER: &str = "rayforce version ";
