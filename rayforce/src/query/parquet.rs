//! Tables from and to Parquet files.

use std::path::Path;

use super::{Query, Table};
use crate::runtime::{Context, Result};
use crate::store::parquet::{self, ParquetFile};
pub use crate::store::parquet::{ParquetCodec, ParquetOptions};

impl Table {
    /// Reads all of a Parquet file into memory.
    ///
    /// Fails if the file is damaged, or if a column has a type or a value that cannot be held
    /// exactly. [`Table::scan_parquet`] can leave such a column out.
    ///
    /// ```no_run
    /// let trades = rayforce::Table::read_parquet("trades.parquet")?;
    /// println!("{trades}");
    /// # Ok::<(), rayforce::RayError>(())
    /// ```
    pub fn read_parquet(path: impl AsRef<Path>) -> Result<Table> {
        let file = ParquetFile::open(path.as_ref(), &[])?;
        file.read(&Context::global(), |_| true).map(Table::from_frame)
    }

    /// A query of a Parquet file, which stays open. Only the footer is read now, and each run reads
    /// just the columns and row groups that it needs.
    ///
    /// ```no_run
    /// use rayforce::{Table, col};
    ///
    /// let large = Table::scan_parquet("trades.parquet")?.filter(col("qty").gt(1000_i64));
    /// println!("{}", large.select_columns(["sym", "qty"]).run()?);
    /// # Ok::<(), rayforce::RayError>(())
    /// ```
    pub fn scan_parquet(path: impl AsRef<Path>) -> Result<Query> {
        Ok(Table::from(ParquetFile::open(path.as_ref(), &[])?.frame()).query())
    }
}

impl<S> Table<S> {
    /// Writes a Parquet file. An old file is replaced only once the new one is whole.
    pub fn write_parquet(&self, path: impl AsRef<Path>) -> Result<()> {
        self.write_parquet_with(path, &ParquetOptions::new())
    }

    /// Like [`Table::write_parquet`], with options.
    pub fn write_parquet_with(
        &self,
        path: impl AsRef<Path>,
        options: &ParquetOptions,
    ) -> Result<()> {
        parquet::write(&options.context(), self.frame(), path.as_ref(), options)
    }
}
