//! Finds the text that needs quotes only so that a reader does not take it for something else.

use crate::data::{Column, Frame, ranges};
use crate::runtime::Result;
use crate::store::csv::cell::{Cell, Spelling};
use crate::store::csv::infer::Guess;
use crate::store::csv::margins::{self, ROWS_UNDER_UNITS};

const ROWS_PER_SLICE: usize = 64 << 10;

/// The row that shows a column to be text, and a last row that is not to be taken for totals.
pub(super) fn rows(
    frame: &Frame,
    position: usize,
    spelling: &Spelling<'_>,
) -> Result<[Option<usize>; 2]> {
    if !frame.fields()[position].ty.dtype.is_text() || frame.len() == 0 {
        return Ok([None; 2]);
    }
    let last = frame.len() - 1;
    let is_label =
        frame.slice(position, last..last + 1)?.bytes(0).is_some_and(margins::is_total_label);
    Ok([row_to_mark(frame, position, spelling)?, is_label.then_some(last)])
}

/// The first row whose quotes could tell, if the column would be read as values, or as units over them.
fn row_to_mark(frame: &Frame, position: usize, spelling: &Spelling<'_>) -> Result<Option<usize>> {
    let top = frame.slice(position, 0..frame.len().min(1 + ROWS_UNDER_UNITS))?;
    let may_be_units = frame.fields().len() > 1
        && frame.len() > 2
        && cells(&top).next().is_some_and(|first| {
            spelling.content(first).is_some() && !margins::are_values([first].into_iter(), spelling)
        });
    if may_be_units && margins::are_values(cells(&top).skip(1), spelling) {
        return Ok(Some(0));
    }
    let (mut guess, mut first) = (Guess::open(spelling), None);
    for rows in ranges(0..frame.len(), ROWS_PER_SLICE) {
        let column = frame.slice(position, rows.clone())?;
        let mut within = guess.detached();
        for (row, cell) in rows.zip(cells(&column)).filter(|(_, cell)| !cell.raw().is_empty()) {
            first = first.or(spelling.can_be_marked(cell.raw()).then_some(row));
            within.admit(cell, spelling);
            if within.best().is_none() || spelling.needs_guard(cell.raw()) {
                return Ok(None);
            }
        }
        guess = within.detached();
    }
    Ok(first.filter(|_| guess.has_values()))
}

fn cells(column: &Column) -> impl Iterator<Item = Cell<'_>> {
    (0..column.len()).map(|row| Cell::bare(column.bytes(row).unwrap_or_default()))
}
