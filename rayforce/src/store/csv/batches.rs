//! Reads a file as a series of frames, in memory that does not grow with the file.

use std::path::Path;
use std::sync::Arc;

use super::CsvOptions;
use super::layout::Layout;
use super::scan::{Scan, Scanned};
use super::schema::{self, Tally};
use super::settle::Outcomes;
use super::source::{Holding, Source};
use super::target::Target;
use crate::data::{Column, ColumnBuilder, Domain, Field, Frame};
use crate::runtime::{Context, Result, bail};

/// Gives `sink` the rows that [`super::read`] or, with `wanted`, [`super::read_fields`] would give,
/// in frames of `rows_per_batch` rows and of the same fields. The last may be shorter, and a file
/// with no rows gives one empty frame.
///
/// A first pass finds the fields, and with them any fault in the file.
pub(crate) fn batches(
    ctx: Context,
    path: &Path,
    options: &CsvOptions,
    wanted: Option<&[(Field, Domain)]>,
    rows_per_batch: usize,
    sink: &mut dyn FnMut(Frame) -> Result<()>,
) -> Result<()> {
    if rows_per_batch == 0 {
        bail!(Domain, "a batch must have at least one row");
    }
    let source = Source::open(path, options, Holding::OnDisk)?;
    let layout = Layout::find(&source, options)?;
    let scan = Scan::new(ctx, &source, &layout, options, wanted);
    let columns = schema::columns(&scan, options, wanted, |targets| survey(&scan, targets))?;
    let (fields, targets): (Vec<_>, Vec<_>) =
        columns.into_iter().map(|(field, target, _)| (field, target)).unzip();
    let parts = vec![Vec::new(); targets.len()];
    let (mut batch, mut is_first) = (Batch { fields: fields.into(), parts, rows: 0 }, true);
    for window in scan.windows()? {
        let Scanned { rows, columns } = scan.read(window, &targets)?;
        let Ok(columns) = columns.into_iter().collect::<Result<Vec<_>, _>>() else {
            bail!(Io, "{} changed while it was read", scan.file());
        };
        let mut start = 0;
        while start < rows {
            let end = rows.min(start.saturating_add(rows_per_batch - batch.rows));
            for (parts, column) in batch.parts.iter_mut().zip(&columns) {
                parts.push(column.slice(start..end));
            }
            (batch.rows, start) = (batch.rows + end - start, end);
            if batch.rows == rows_per_batch {
                is_first = false;
                sink(batch.take(&ctx)?)?;
            }
        }
    }
    if batch.rows > 0 || is_first { sink(batch.take(&ctx)?) } else { Ok(()) }
}

/// Reads every row, and keeps only each column's tally.
fn survey<'a>(scan: &Scan<'a>, targets: &[Target<'a>]) -> Result<Outcomes<'a, Tally>> {
    let mut tallies: Outcomes<'a, Tally> = vec![Ok(Tally::default()); targets.len()];
    for window in scan.windows()? {
        let columns = scan.read(window, targets)?.columns;
        for (tally, column) in tallies.iter_mut().zip(columns) {
            match (&mut *tally, column) {
                (Ok(tally), Ok(column)) => tally.add(&column),
                (Ok(_), Err(misfits)) => *tally = Err(misfits),
                (Err(_), _) => {}
            }
        }
    }
    Ok(tallies)
}

/// The rows that have been read and not yet given.
struct Batch {
    fields: Arc<[Field]>,
    parts: Vec<Vec<Column>>,
    rows: usize,
}

impl Batch {
    fn take(&mut self, ctx: &Context) -> Result<Frame> {
        let join = |(field, parts): (&Field, &mut Vec<Column>)| match &std::mem::take(parts)[..] {
            [] => Ok(ColumnBuilder::new(field.ty.dtype).finish()),
            [first, rest @ ..] => first.chain(ctx, rest)?.without_stale_symbols(ctx),
        };
        let columns =
            ctx.sized_for(self.rows).map(self.fields.iter().zip(&mut self.parts), join)?;
        Ok(Frame::from_parts(self.fields.clone(), columns, std::mem::take(&mut self.rows)))
    }
}
