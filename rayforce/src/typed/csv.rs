//! Typed tables from CSV files.

use std::path::Path;

use super::Record;
use crate::query::{CsvOptions, Table};
use crate::runtime::Result;

/// Reads a table of a row type from a CSV file. Every [`Record`] has it.
pub trait ReadCsv: Record {
    /// Reads a file with a header. Columns are matched to fields by name, and others are ignored.
    ///
    /// Fails if the file cannot be read, if a column is missing, or if a value does not fit its
    /// field. That error gives the line and the column.
    fn read_csv(path: impl AsRef<Path>) -> Result<Table<Self>> {
        Self::read_csv_with(path, &CsvOptions::new())
    }

    /// [`Self::read_csv`], for a file with another delimiter, null marker or encoding.
    fn read_csv_with(path: impl AsRef<Path>, options: &CsvOptions) -> Result<Table<Self>> {
        let domains = Self::SHAPES.iter().map(|shape| shape.domain);
        let wanted: Vec<_> = Self::fields().into_iter().zip(domains).collect();
        Table::read_csv_fields(path.as_ref(), options, &wanted).map(Table::from_frame)
    }
}

impl<S: Record> ReadCsv for S {}
