//! The CSV reader.
//!
//! The text is cut into pieces of whole records. Each thread splits a piece into batches of cells
//! and converts them a column at a time, and the pieces of each column are joined in order.

mod borders;
mod cell;
mod column;
mod infer;
mod join;
mod layout;
mod options;
mod records;
mod scan;
mod source;
mod symbols;
#[cfg(test)]
mod tests;

use std::path::Path;

use hashbrown::HashMap;

use self::column::Target;
use self::infer::Guess;
use self::layout::{Layout, TITLE_HINT};
pub use self::options::CsvOptions;
use self::scan::Scan;
use self::source::Source;
use super::file::FileBytes;
use crate::data::{Column, ColumnType, DataType, Domain, Field, Frame, Sym, Value};
use crate::plan::suggestion;
use crate::runtime::{Context, Result, bail};

/// Every column of the file, of the stated types or of inferred ones.
pub(crate) fn read(ctx: Context, path: &Path, options: &CsvOptions) -> Result<Frame> {
    with_scan(ctx, path, &FileBytes::open(path)?, options, |scan| {
        let columns = match &options.types {
            Some(types) => read_by_position(scan, types)?,
            None => read_inferred(scan, options)?,
        };
        name_columns(scan, columns)
    })
}

/// The columns that have the names of these fields, each checked against its field.
pub(crate) fn read_fields(
    path: &Path,
    options: &CsvOptions,
    wanted: &[(Field, Domain)],
) -> Result<Frame> {
    if options.types.is_some() {
        bail!(Domain, "the row type gives the column types, so `CsvOptions::types` cannot");
    }
    with_scan(options.context(), path, &FileBytes::open(path)?, options, |scan| {
        match_fields(scan, wanted)
    })
}

fn with_scan(
    ctx: Context,
    path: &Path,
    bytes: &[u8],
    options: &CsvOptions,
    read: impl FnOnce(&Scan<'_>) -> Result<Frame>,
) -> Result<Frame> {
    let source = Source::decode(path, bytes, options.encoding.as_deref())?;
    let layout = Layout::find(&source, options)?;
    read(&Scan::new(ctx, &source, &layout, options)?)
}

fn match_fields(scan: &Scan<'_>, wanted: &[(Field, Domain)]) -> Result<Frame> {
    let (file, names) = (scan.file(), &scan.layout.names);
    let target = |(Field { name, ty }, domain): &(Field, Domain)| {
        let mut positions = (0..names.len()).filter(|&position| names[position] == *name);
        match (positions.next(), positions.next()) {
            (Some(position), None) => Ok(Target::stated(position, *ty, *domain)),
            (Some(_), Some(_)) => bail!(Schema, "{file}: two columns are named `{name}`"),
            (None, _) => {
                let hint = suggestion(name, names.iter().map(Sym::as_str));
                bail!(Schema, "{file}: there is no column `{name}`{hint}")
            }
        }
    };
    let columns = read_stated(scan, wanted.iter().map(target).collect::<Result<_>>()?)?;
    let rows = match columns.first() {
        Some(column) => column.len(),
        None => scan.read(&[])?.rows,
    };
    Ok(Frame::from_parts(wanted.iter().map(|(field, _)| field.clone()).collect(), columns, rows))
}

fn name_columns(scan: &Scan<'_>, columns: Vec<Column>) -> Result<Frame> {
    let (file, mut named, mut numbers) = (scan.file(), Vec::new(), HashMap::new());
    let is_nothing = |value: Value| value.is_null() || value.as_str() == Some("");
    for ((name, column), number) in scan.layout.names.iter().zip(columns).zip(1..) {
        let name = match name.as_str() {
            // Other programs leave a first column of row labels unnamed.
            "" if number == 1 => Sym::new("column1"),
            // A delimiter at the end of each line makes a column of nothing.
            "" if column.iter().all(is_nothing) => continue,
            "" => bail!(Schema, "{file}: column {number} has no name in the header{TITLE_HINT}"),
            _ => name.clone(),
        };
        if let Some(earlier) = numbers.insert(name.clone(), number) {
            bail!(Schema, "{file}: columns {earlier} and {number} are both named `{name}`");
        }
        named.push((name, column));
    }
    Frame::new(named)
}

fn read_by_position(scan: &Scan<'_>, types: &[DataType]) -> Result<Vec<Column>> {
    // Unnamed columns at the end need no type, as they are dropped if they are empty.
    let names = &scan.layout.names;
    let named = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
    if !(named..=names.len()).contains(&types.len()) {
        let (file, stated) = (scan.file(), types.len());
        bail!(Length, "{file}: the number of types is {stated}, but that of columns is {named}");
    }
    let targets = (0..names.len()).map(|position| {
        let dtype = types.get(position).copied().unwrap_or(DataType::Sym);
        Target::stated(position, ColumnType::new(dtype, true), Domain::Any)
    });
    read_stated(scan, targets.collect())
}

fn read_stated(scan: &Scan<'_>, targets: Vec<Target>) -> Result<Vec<Column>> {
    if let Some(target) = targets.iter().find(|target| !target.ty.dtype.is_atom()) {
        let (name, dtype) = (&scan.layout.names[target.position], target.ty.dtype);
        bail!(Type, "the column `{name}` cannot be read as `{dtype}`: a CSV field holds one atom");
    }
    Ok(scan.read(&targets)?.columns.into_iter().flatten().collect())
}

/// Reads each column as the type that its first rows suggest. If a later cell rules that type out,
/// the column is read again as the next, so no value is ever converted from a wrong guess.
fn read_inferred(scan: &Scan<'_>, options: &CsvOptions) -> Result<Vec<Column>> {
    let (sample, names) = (scan.sample(), &scan.layout.names);
    let may_have_decimal_commas =
        options.decimal_comma.is_none() && scan.layout.dialect.delimiter == b';';
    let mut guesses = scan.ctx.map(0..names.len(), |position| {
        let cells = sample.column(position);
        let guess = Guess::new(cells.clone(), sample.rows_in_file, &scan.spelling);
        if may_have_decimal_commas && guess.wants_decimal_comma(cells, &scan.spelling) {
            let (file, name) = (scan.file(), &names[position]);
            bail!(
                Domain,
                "{file}: the column `{name}` seems to hold numbers with decimal commas; say whether \
                 it does with `CsvOptions::decimal_comma`"
            );
        }
        Ok(guess)
    })?;
    let mut columns: Vec<Option<Column>> = vec![None; guesses.len()];
    loop {
        let unread = (0..columns.len()).filter(|&position| columns[position].is_none());
        let targets: Vec<Target> =
            unread.map(|position| Target::guessed(position, guesses[position].dtype())).collect();
        if targets.is_empty() {
            return Ok(columns.into_iter().flatten().collect());
        }
        for (target, outcome) in targets.iter().zip(scan.read(&targets)?.columns) {
            let guess = &mut guesses[target.position];
            let is_text = target.ty.dtype.is_text();
            match outcome {
                Ok(column) if !is_text && column.null_count() == column.len() => guess.make_text(),
                Ok(column) => columns[target.position] = Some(column),
                Err(misfits) => misfits.iter().for_each(|&cell| guess.admit(cell, &scan.spelling)),
            }
        }
    }
}
