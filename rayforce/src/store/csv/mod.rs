//! CSV files.
//!
//! To read one, its text is cut into pieces of whole records. Each thread splits a piece into batches
//! of cells and converts them a column at a time, and the pieces of each column are joined in order.

#[allow(dead_code, reason = "stored tables are its first caller")]
mod batches;
mod borders;
mod cell;
mod column;
mod infer;
mod join;
mod layout;
mod options;
mod records;
mod scan;
mod schema;
mod source;
mod symbols;
#[cfg(test)]
mod tests;
mod write;

use std::path::Path;

#[allow(unused_imports, reason = "stored tables are its first caller")]
pub(crate) use self::batches::batches;
use self::layout::Layout;
pub use self::options::CsvOptions;
use self::scan::Scan;
use self::source::{Holding, Source};
pub(crate) use self::write::{write, write_to};
use crate::data::{Domain, Field, Frame};
use crate::runtime::{Context, Result};

/// Every column of the file, of the stated types or of inferred ones.
pub(crate) fn read(ctx: Context, path: &Path, options: &CsvOptions) -> Result<Frame> {
    with_scan(ctx, path, options, Holding::InMemory, |scan| {
        let pass = |targets: &[_]| Ok(scan.read(scan.whole(), targets)?.columns);
        let named = schema::of_file(scan, options, pass)?.into_iter();
        Frame::new(named.map(|(field, _, column)| (field.name, column)))
    })
}

/// The columns that have the names of these fields, each checked against its field.
pub(crate) fn read_fields(
    path: &Path,
    options: &CsvOptions,
    wanted: &[(Field, Domain)],
) -> Result<Frame> {
    with_scan(options.context(), path, options, Holding::InMemory, |scan| {
        let (fields, targets) = schema::of_fields(scan, options, wanted)?;
        let (rows, columns) = scan.read_settled(scan.whole(), &targets)?;
        Ok(Frame::from_parts(fields.into(), columns, rows))
    })
}

fn with_scan<T>(
    ctx: Context,
    path: &Path,
    options: &CsvOptions,
    holding: Holding,
    read: impl FnOnce(&Scan<'_>) -> Result<T>,
) -> Result<T> {
    let source = Source::open(path, options, holding)?;
    let layout = Layout::find(&source, options)?;
    read(&Scan::new(ctx, &source, &layout, options)?)
}
