//! Splits text into pieces, records and cells.

pub(super) mod borders;
mod marks;
mod records;

use std::ops::Range;

use self::marks::Marked;
pub(super) use self::records::{
    Dialect, Malformed, QUOTE, Records, is_blank, is_line_break, next_line,
};
use super::cell::Cell;

/// The text before a batch's first cell that stays in reach, as cells are loaded from their ends.
const LEAD: usize = 32;
/// The most text that a batch reaches, so that its marks fit 32 bits.
const REACH: usize = u32::MAX as usize - 2 * 64;

/// What a file's records look like.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub(super) dialect: Dialect,
    pub(super) width: usize,
    /// Whether a line of delimiters alone is passed over.
    pub(super) skips_empty_rows: bool,
}

/// Some consecutive records.
#[derive(Default)]
pub(super) struct Batch<'a> {
    /// What the marks are offsets in.
    pub(super) text: &'a [u8],
    /// A cell runs from one mark to the byte before the next.
    marks: Vec<u32>,
    /// The distances between the first marks of neighbouring rows, and of neighbouring columns.
    row_step: usize,
    column_step: usize,
    pub(super) rows: usize,
    pub(super) may_have_quotes: bool,
    pub(super) may_have_doubled_quotes: bool,
    pub(super) is_ascii: bool,
}

impl<'a> Batch<'a> {
    /// Takes up to `rows` records from the front of `range`, which starts and ends between records.
    /// After an error it holds those before the malformed one.
    pub(super) fn fill(
        &mut self,
        text: &'a [u8],
        range: &mut Range<usize>,
        shape: Shape,
        rows: usize,
    ) -> Result<(), Malformed> {
        let outcome = match self.fill_regular(text, range, shape, rows) {
            Some(()) => Ok(()),
            None => self.fill_plainly(text, range, shape, rows),
        };
        self.pad();
        outcome
    }

    /// A column is walked in whole steps, the last of which runs past the last row.
    fn pad(&mut self) {
        self.marks.resize(self.marks.len().max((self.rows + 1) * self.row_step), 0);
    }

    /// For records that all end alike, with no blank line between them and no stray quote.
    fn fill_regular(
        &mut self,
        text: &'a [u8],
        range: &mut Range<usize>,
        Shape { dialect, width, skips_empty_rows }: Shape,
        rows: usize,
    ) -> Option<()> {
        if dialect.is_spaced {
            return None;
        }
        let origin = range.start.saturating_sub(LEAD);
        let text = reach(text, origin);
        let within = range.start - origin..text.len().min(range.end - origin);
        // The LF of a CR LF is marked too, as the end of an empty cell that nothing reads.
        let line_end = &text[next_line(&text[..within.end], within.start)?.saturating_sub(2)..];
        let has_pairs = line_end.starts_with(b"\r\n");
        let step = width + usize::from(has_pairs);
        let Marked { count, line_breaks, has_quotes, has_doubled_quotes, is_ascii } =
            marks::find(text, within, dialect.delimiter, rows * step, &mut self.marks)?;
        let (marks, rows) = (&self.marks[..=count], rows.min(count / step));
        let marked_byte = |mark: u32| text[mark as usize - 1];
        let later =
            marks[rows * step + 1..].iter().filter(|&&mark| is_line_break(marked_byte(mark)));
        let mut is_regular = rows > 0 && line_breaks - later.count() == rows * (step - width + 1);
        let mut start = marks[0];
        for row in marks[1..=rows * step].chunks_exact(step) {
            let (last_cell, end) = (row[width - 1], row[step - 1]);
            is_regular &= marked_byte(end) == b'\n';
            is_regular &= !has_pairs || (end == last_cell + 1) & (marked_byte(last_cell) == b'\r');
            is_regular &= !(skips_empty_rows & ((end - start) as usize == step));
            start = end;
        }
        is_regular.then(|| {
            range.start = origin + start as usize;
            (self.text, self.rows, self.row_step, self.column_step) = (text, rows, step, 1);
            (self.may_have_quotes, self.may_have_doubled_quotes) = (has_quotes, has_doubled_quotes);
            self.is_ascii = is_ascii;
        })
    }

    fn fill_plainly(
        &mut self,
        text: &'a [u8],
        range: &mut Range<usize>,
        Shape { dialect, width, skips_empty_rows }: Shape,
        rows: usize,
    ) -> Result<(), Malformed> {
        let origin = range.start.saturating_sub(LEAD);
        (self.text, self.rows, self.row_step, self.column_step) =
            (reach(text, origin), 0, 2 * width, 2);
        (self.may_have_quotes, self.may_have_doubled_quotes, self.is_ascii) = (true, true, false);
        self.marks.clear();
        let (mut records, mut cells) = (Records::new(text, range.clone(), dialect), Vec::new());
        while self.rows < rows && !records.is_done() {
            let is_row = records.next_of_width(&mut cells, width)?
                && !(skips_empty_rows && cells.iter().all(|cell| cell.raw().is_empty()));
            if records.offset() - origin > REACH {
                return match range.start - origin <= LEAD {
                    true => Err(Malformed::at(range.start, "a record is longer than 4 GiB")),
                    false => Ok(()),
                };
            }
            range.start = records.offset();
            if is_row {
                for cell in &cells {
                    let start = cell.offset_in(self.text) as u32;
                    self.marks.extend([start, start + cell.raw().len() as u32 + 1]);
                }
                self.rows += 1;
            }
        }
        Ok(())
    }

    /// Where in [`Self::text`] each cell of a column starts and ends.
    #[inline(always)]
    pub(super) fn spans(&self, position: usize) -> impl Iterator<Item = (u32, u32)> + Clone {
        let (first, step) = (position * self.column_step, self.row_step);
        let rows = |first: usize| self.marks[first..][..self.rows * step].chunks_exact(step);
        rows(first).zip(rows(first + 1)).map(|(start, next)| (start[0], next[0] - 1))
    }

    #[inline(always)]
    pub(super) fn cell(&self, row: usize, position: usize) -> Cell<'a> {
        let first = row * self.row_step + position * self.column_step;
        Cell::new(self.text, self.marks[first] as usize..self.marks[first + 1] as usize - 1)
    }

    #[inline(always)]
    pub(super) fn column(&self, position: usize) -> impl Iterator<Item = Cell<'a>> + Clone {
        self.spans(position).map(|(start, end)| Cell::new(self.text, start as usize..end as usize))
    }
}

fn reach(text: &[u8], origin: usize) -> &[u8] {
    &text[origin..][..REACH.min(text.len() - origin)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn regular_records_are_split_as_any_others() {
        let (mut random, mut regular) = (fastrand::Rng::with_seed(0), 0);
        for _ in 0..3000 {
            let (width, end) = (random.usize(1..5), ["\n", "\r\n"][random.usize(..2)]);
            let cells = ["", "1", "some words", "\"\"", "\"a,\"\"\"", "\"\r\n\n\"", "é"];
            let mut text = Vec::new();
            for cell in 1..=width * random.usize(..30) {
                text.extend(random.choice(cells).unwrap().bytes());
                text.extend(if cell % width == 0 { end } else { "," }.bytes());
            }
            if random.bool() {
                text.insert(random.usize(..=text.len()), random.choice(*b"\",\r\nx").unwrap());
            }
            let dialect = Dialect { delimiter: b',', is_spaced: false };
            let shape = Shape { dialect, width, skips_empty_rows: random.bool() };
            let ([mut quick, mut plain], mut rest) = (<[Batch; 2]>::default(), 0..text.len());
            while let mut same = rest.clone()
                && quick.fill_regular(&text, &mut rest, shape, random.usize(1..20)).is_some()
            {
                assert!(plain.fill_plainly(&text, &mut same, shape, quick.rows).is_ok());
                [&mut quick, &mut plain].into_iter().for_each(Batch::pad);
                assert_eq!((&rest, quick.rows), (&same, plain.rows));
                assert!((0..width).all(|column| quick.spans(column).eq(plain.spans(column))));
                regular += 1;
            }
        }
        assert!(regular > 2000, "{regular}");
    }
}
