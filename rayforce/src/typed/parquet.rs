//! Typed tables from Parquet files.

use std::path::Path;

use super::Record;
use super::check::conform_unread;
use crate::query::{Query, Table};
use crate::runtime::{Context, Result};
use crate::store::parquet::ParquetFile;

/// Reads a table of a row type from a Parquet file. Every [`Record`] has it.
///
/// Columns are matched to fields as by [`Table::typed`], and others are never read. A decimal also
/// fits a field of any scale, and a 64-bit time fits a [`Time`](crate::Time), if no value changes.
pub trait ReadParquet: Record {
    /// [`Table::read_parquet`] for this row type.
    fn read_parquet(path: impl AsRef<Path>) -> Result<Table<Self>> {
        let fields = Self::fields();
        let file = ParquetFile::open(path.as_ref(), &fields)?;
        // A wrong name or type is found before any rows are read.
        conform_unread(&file.frame(), fields.clone(), Self::SHAPES)?;
        let is_field = |name: &str| fields.iter().any(|field| field.name == name);
        Table::from(file.read(&Context::global(), is_field)?).typed()
    }

    /// [`Table::scan_parquet`] for this row type. Names and types are checked now, and values as
    /// they are read.
    fn scan_parquet(path: impl AsRef<Path>) -> Result<Query<Self>> {
        let fields = Self::fields();
        let frame = ParquetFile::open(path.as_ref(), &fields)?.frame();
        Ok(Table::<Self>::from_frame(conform_unread(&frame, fields, Self::SHAPES)?).query())
    }
}

impl<S: Record> ReadParquet for S {}
