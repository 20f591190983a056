//! The CSV writer. Threads spell slices of rows while the caller writes the slices before them.

mod destination;
mod fields;
mod values;

use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::mpsc::sync_channel;

use self::fields::{Fields, Style};
use super::CsvOptions;
use super::cell::Spelling;
use super::infer::Guess;
use crate::data::{Column, Frame, MORSEL, Vector, morsels, ranges};
use crate::runtime::{Context, ErrorKind, RayError, Result};

const CELLS_PER_TASK: usize = 64 << 10;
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

struct Writer<'a> {
    ctx: Context<'a>,
    frame: &'a Frame,
    style: Style<'a>,
    has_header: bool,
    /// For each column of text that would read back as values, the row whose quotes prevent that.
    marked_rows: Vec<Option<usize>>,
}

impl<'a> Writer<'a> {
    fn new(ctx: Context<'a>, frame: &'a Frame, options: &'a CsvOptions) -> Result<Writer<'a>> {
        let (width, spelling) = (frame.fields().len(), Spelling::new(options));
        let style = Style::new(options, width)?;
        let ctx = ctx.sized_for(frame.len().saturating_mul(width));
        let marked_rows = ctx.map(0..width, |position| row_to_mark(frame, position, &spelling))?;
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
        let mut slices =
            ranges(0..self.frame.len(), slice_rows).map(|rows| self.spell_slice(rows, task_rows));
        let mut put = |texts: Result<Vec<Vec<u8>>>| {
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

    fn spell_slice(&self, rows: Range<usize>, task_rows: usize) -> Result<Vec<Vec<u8>>> {
        let positions = 0..self.frame.fields().len();
        let columns =
            self.ctx.map(positions, |position| self.frame.slice(position, rows.clone()))?;
        let start = || Ok((Vector::default(), Vec::new()));
        let tasks = ranges(0..rows.len(), task_rows);
        let spelled = self.ctx.map_with(tasks, start, |(vector, fields), task| {
            fields.resize_with(columns.len(), Fields::default);
            let mut text = Vec::new();
            for batch in morsels(task.clone()) {
                for (position, (column, fields)) in columns.iter().zip(&mut *fields).enumerate() {
                    let marked = self.marked_rows[position]
                        .and_then(|row| row.checked_sub(rows.start + batch.start));
                    column.read(batch.clone(), vector);
                    fields.spell(column, vector, marked, &self.style)?;
                }
                let batches_left = (task.end - batch.start).div_ceil(MORSEL);
                fields::interleave(fields, self.style.delimiter, batches_left, &mut text);
            }
            Ok(text)
        })?;
        Ok(spelled.1)
    }
}

/// The first row that is not empty, if the column is text that a reader would take for values.
fn row_to_mark(frame: &Frame, position: usize, spelling: &Spelling<'_>) -> Result<Option<usize>> {
    if !frame.fields()[position].ty.dtype.is_text() {
        return Ok(None);
    }
    let (mut guess, mut first) = (Guess::open(), None);
    for rows in ranges(0..frame.len(), CELLS_PER_TASK) {
        let column: Column = frame.slice(position, rows.clone())?;
        for row in 0..column.len() {
            let Some(text) = column.bytes(row).filter(|text| !text.is_empty()) else { continue };
            first = first.or(Some(rows.start + row));
            guess.admit_text(text, spelling);
            if guess.is_refuted() || spelling.needs_guard(text) {
                return Ok(None);
            }
        }
    }
    Ok(first.filter(|_| guess.has_values()))
}
