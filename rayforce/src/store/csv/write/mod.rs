//! The CSV writer. Threads spell slices of rows while the caller writes the slices before them.

mod fields;
mod marks;
mod values;

use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::sync_channel;

use self::fields::{Fields, Style};
use super::CsvOptions;
use crate::data::{Column, Dictionary, Frame, Vector, morsels, ranges};
use crate::runtime::Pile;
use crate::runtime::{Context, ErrorKind, RayError, Result};
use crate::store::destination;

const CELLS_PER_TASK: usize = 64 << 10;
const MOST_SPELLED_SYMBOLS: usize = 1 << 20;
const TASKS_PER_THREAD: usize = 8;

/// Writes a file, which replaces any old one only once it is whole.
pub(crate) fn write(ctx: Context, frame: &Frame, path: &Path, options: &CsvOptions) -> Result<()> {
    let failed = |cause| {
        RayError::caused_by(ErrorKind::Io, format!("cannot write {}", path.display()), cause)
    };
    let writer = Writer::new(ctx, frame, options)?;
    destination::with_file(path, &failed, |file| writer.write(file, &failed))
}

pub(crate) fn write_to(
    ctx: Context,
    frame: &Frame,
    out: &mut dyn Write,
    options: &CsvOptions,
) -> Result<()> {
    let failed = |cause| RayError::caused_by(ErrorKind::Io, "cannot write CSV", cause);
    Writer::new(ctx, frame, options)?.write(out, &failed)
}

/// A column's latest dictionary, with its symbols as fields.
type Known = Option<(Arc<Dictionary>, Arc<Fields>)>;

struct Writer<'a> {
    ctx: Context<'a>,
    frame: &'a Frame,
    style: Style<'a>,
    has_header: bool,
    /// For each column, the rows whose text would be misread without quotes.
    marked_rows: Vec<[Option<usize>; 2]>,
}

impl<'a> Writer<'a> {
    fn new(ctx: Context<'a>, frame: &'a Frame, options: &'a CsvOptions) -> Result<Writer<'a>> {
        let width = frame.fields().len();
        let style = Style::new(options, width)?;
        let ctx = ctx.sized_for(frame.len().saturating_mul(width));
        let marked_rows =
            ctx.map(0..width, |position| marks::rows(frame, position, &style.spelling))?;
        Ok(Writer { ctx, frame, style, has_header: options.has_header(), marked_rows })
    }

    fn write(&self, out: &mut dyn Write, failed: &dyn Fn(io::Error) -> RayError) -> Result<()> {
        let width = self.frame.fields().len();
        if width == 0 {
            return Ok(());
        }
        if self.has_header {
            out.write_all(&self.style.header(self.frame.fields())).map_err(failed)?;
        }
        let task_rows = CELLS_PER_TASK.div_ceil(width).next_multiple_of(64);
        let slice_rows = task_rows * TASKS_PER_THREAD * self.ctx.threads();
        let mut known = vec![None; width];
        let mut slices = ranges(0..self.frame.len(), slice_rows)
            .map(|rows| self.spell_slice(rows, task_rows, &mut known));
        let mut put = |texts: Result<Vec<Pile<u8>>>| {
            texts?.iter().try_for_each(|text| out.write_all(text)).map_err(failed)
        };
        if self.ctx.threads() == 1 || self.frame.len() <= slice_rows {
            slices.try_for_each(put)?;
        } else {
            // `out` may not leave this thread, so the spelling does.
            std::thread::scope(|scope| {
                let (sender, receiver) = sync_channel(0);
                let spell = move || slices.try_for_each(|texts| sender.send(texts).ok());
                std::thread::Builder::new().spawn_scoped(scope, spell).map_err(failed)?;
                receiver.into_iter().try_for_each(&mut put)
            })?;
        }
        out.flush().map_err(failed)
    }

    fn spell_slice(
        &self,
        rows: Range<usize>,
        task_rows: usize,
        known: &mut [Known],
    ) -> Result<Vec<Pile<u8>>> {
        let columns = self.ctx.map(known.iter_mut().enumerate(), |(position, known)| {
            let column = self.frame.slice(position, rows.clone())?;
            let symbols = self.spelled_symbols(&column, known);
            Ok((column, symbols))
        })?;
        let start = || Ok((Vector::default(), Vec::new()));
        let spelled =
            self.ctx.map_with(ranges(0..rows.len(), task_rows), start, |(vector, all), task| {
                all.resize_with(columns.len(), Fields::default);
                let mut text = Pile::default();
                for batch in morsels(task.clone()) {
                    let lane = |row: usize| {
                        row.checked_sub(rows.start + batch.start).filter(|&lane| lane < batch.len())
                    };
                    for (((column, symbols), fields), marked) in
                        columns.iter().zip(&mut *all).zip(&self.marked_rows)
                    {
                        column.read(batch.clone(), vector);
                        match (symbols, marked.map(|row| lane(row?))) {
                            (Some(symbols), [None, None]) => fields.pick(symbols, vector),
                            (_, marked) => fields.spell(column, vector, marked, &self.style)?,
                        }
                    }
                    let progress = (batch.end - task.start) as f64 / task.len() as f64;
                    fields::interleave(&self.ctx, all, self.style.delimiter, progress, &mut text)?;
                }
                Ok(text)
            })?;
        Ok(spelled.1)
    }

    /// The symbols of a slice's dictionary as fields, if they are few enough to repay spelling them all.
    fn spelled_symbols(&self, slice: &Column, known: &mut Known) -> Option<Arc<Fields>> {
        let dictionary = slice.dictionary()?;
        // The first dictionary is likely to be the only one.
        let served = if known.is_none() { self.frame.len() / 4 } else { slice.len() };
        let is_known = known.as_ref().is_some_and(|(known, _)| Arc::ptr_eq(known, dictionary));
        if !is_known {
            (dictionary.len() <= served.min(MOST_SPELLED_SYMBOLS)).then_some(())?;
            *known =
                Some((dictionary.clone(), Arc::new(Fields::of_symbols(dictionary, &self.style))));
        }
        known.as_ref().map(|(_, symbols)| symbols.clone())
    }
}
