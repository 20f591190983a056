//! Tables from and to CSV files.

use std::io::Write;
use std::path::Path;

use super::Table;
use crate::data::{Domain, Field, Frame};
use crate::runtime::{Context, Result};
use crate::store::csv;
pub use crate::store::csv::CsvOptions;

impl Table {
    /// Reads a CSV file whose first line names its columns, and infers their types from all rows.
    ///
    /// The file is mapped into memory, so nothing may change it during the call. Fails if it cannot
    /// be read, or with the number of the first line that is not a row of the table.
    ///
    /// ```no_run
    /// let trades = rayforce::Table::read_csv("trades.csv")?;
    /// println!("{trades}");
    /// # Ok::<(), rayforce::RayError>(())
    /// ```
    pub fn read_csv(path: impl AsRef<Path>) -> Result<Table> {
        Table::read_csv_with(path, &CsvOptions::new())
    }

    /// Like [`Table::read_csv`], with options. Also fails on a field that does not fit a stated
    /// type, naming its line and column.
    pub fn read_csv_with(path: impl AsRef<Path>, options: &CsvOptions) -> Result<Table> {
        Table::read_csv_in(options.context(), path.as_ref(), options)
    }

    pub(crate) fn read_csv_in(ctx: Context, path: &Path, options: &CsvOptions) -> Result<Table> {
        csv::read(ctx, path, options).map(Table::from_frame)
    }

    /// The columns that the header names as these fields, each checked against its field's type,
    /// nullability and domain. Other columns are ignored.
    pub(crate) fn read_csv_fields(
        path: &Path,
        options: &CsvOptions,
        wanted: &[(Field, Domain)],
    ) -> Result<Frame> {
        csv::read_fields(path, options, wanted)
    }
}

impl<S> Table<S> {
    /// Writes a CSV file with a header. An old file is replaced only once the new one is whole.
    ///
    /// ```no_run
    /// let trades = rayforce::Table::read_csv("trades.csv")?;
    /// trades.write_csv("copy.csv")?;
    /// # Ok::<(), rayforce::RayError>(())
    /// ```
    pub fn write_csv(&self, path: impl AsRef<Path>) -> Result<()> {
        self.write_csv_with(path, &CsvOptions::new())
    }

    /// Like [`Table::write_csv`], with options.
    pub fn write_csv_with(&self, path: impl AsRef<Path>, options: &CsvOptions) -> Result<()> {
        csv::write(options.context(), self.frame(), path.as_ref(), options)
    }

    /// Like [`Table::write_csv_with`], to any writer. It needs no buffer, and is flushed at the end.
    pub fn write_csv_to(&self, mut out: impl Write, options: &CsvOptions) -> Result<()> {
        csv::write_to(options.context(), self.frame(), &mut out, options)
    }
}
