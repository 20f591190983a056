//! CSV files.
//!
//! To read one, its text is cut into pieces of whole records. Each thread splits a piece into batches
//! of cells and converts them a column at a time, and the pieces of each column are joined in order.

mod batches;
mod cell;
mod convert;

mod infer;
mod layout;
mod margins;
mod notation;
mod options;
mod scan;
mod schema;
mod settle;
mod source;
mod split;
mod target;
#[cfg(test)]
mod tests;
mod write;

use std::path::Path;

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
    read_whole(ctx, path, options, None)
}

/// The columns that have the names of these fields, each checked against its field.
pub(crate) fn read_fields(
    path: &Path,
    options: &CsvOptions,
    wanted: &[(Field, Domain)],
) -> Result<Frame> {
    read_whole(options.context(), path, options, Some(wanted))
}

fn read_whole(
    ctx: Context,
    path: &Path,
    options: &CsvOptions,
    wanted: Option<&[(Field, Domain)]>,
) -> Result<Frame> {
    let source = Source::open(path, options, Holding::InMemory)?;
    let layout = Layout::find(&source, options)?;
    let (scan, mut rows) = (Scan::new(ctx, &source, &layout, options, wanted), 0);
    let columns = schema::columns(&scan, options, wanted, |targets| {
        let scanned = scan.read_whole(targets)?;
        rows = scanned.rows;
        Ok(scanned.columns)
    })?;
    let (fields, columns): (Vec<_>, _) =
        columns.into_iter().map(|(field, _, column)| (field, column)).unzip();
    Ok(Frame::from_parts(fields.into(), columns, rows))
}
