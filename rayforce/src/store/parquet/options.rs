//! How a Parquet file is written.

use crate::runtime::{Context, Runtime};

/// How the pages of a Parquet file are compressed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ParquetCodec {
    /// Not at all.
    Uncompressed,
    /// Snappy, which the oldest readers know.
    Snappy,
    /// LZ4 blocks, which the format calls `LZ4_RAW`.
    Lz4,
    /// Zstandard, at level 1.
    #[default]
    Zstd,
    /// Gzip.
    Gzip,
    /// Brotli.
    Brotli,
}

/// How to write a Parquet file.
///
/// ```
/// use rayforce::{ParquetCodec, ParquetOptions};
///
/// let options = ParquetOptions::new().codec(ParquetCodec::Snappy).row_group_rows(100_000);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct ParquetOptions {
    pub(super) codec: ParquetCodec,
    pub(super) row_group_rows: usize,
    runtime: Option<Runtime>,
}

impl Default for ParquetOptions {
    fn default() -> ParquetOptions {
        ParquetOptions { codec: ParquetCodec::default(), row_group_rows: 256 << 10, runtime: None }
    }
}

impl ParquetOptions {
    /// Zstandard, and row groups of 262,144 rows.
    pub fn new() -> ParquetOptions {
        ParquetOptions::default()
    }

    /// How pages are compressed.
    pub fn codec(self, codec: ParquetCodec) -> ParquetOptions {
        ParquetOptions { codec, ..self }
    }

    /// The most rows in a row group, which is the least that a query reads or skips.
    pub fn row_group_rows(self, rows: usize) -> ParquetOptions {
        ParquetOptions { row_group_rows: rows, ..self }
    }

    /// The runtime whose threads and memory to use, instead of the default one.
    pub fn runtime(self, runtime: &Runtime) -> ParquetOptions {
        ParquetOptions { runtime: Some(runtime.clone()), ..self }
    }

    pub(crate) fn context(&self) -> Context<'_> {
        self.runtime.as_ref().map_or_else(|| Context::global(), Context::on)
    }
}
