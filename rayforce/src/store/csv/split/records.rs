//! Splits text into records and cells.
//!
//! A quote opens a quoted cell only as the cell's first byte. Anywhere else it is plain text.

use std::ops::Range;

use super::marks::matches;
use crate::store::csv::cell::Cell;

pub(in crate::store::csv) const QUOTE: u8 = b'"';

#[inline]
pub(in crate::store::csv) fn is_line_break(byte: u8) -> bool {
    (byte == b'\n') | (byte == b'\r')
}

/// The offset after the line break at `offset`, which may be CR LF.
#[inline]
fn after_line_break(text: &[u8], offset: usize) -> usize {
    offset + 1 + usize::from(text[offset..].starts_with(b"\r\n"))
}

/// The offset after the first line break from `offset` on, whether or not it is quoted.
pub(in crate::store::csv) fn next_line(text: &[u8], offset: usize) -> Option<usize> {
    let distance = memchr::memchr2(b'\n', b'\r', text.get(offset..)?)?;
    Some(after_line_break(text, offset + distance))
}

/// The offsets of some bytes in a text, found 64 bytes at a time.
pub(super) struct Marks<'a, const N: usize> {
    text: &'a [u8],
    wanted: [u8; N],
    block: usize,
    /// A bit for each mark of the block that is yet to be given.
    pending: u64,
}

impl<'a, const N: usize> Marks<'a, N> {
    /// No wanted byte may be zero.
    pub(super) fn new(text: &'a [u8], start: usize, wanted: [u8; N]) -> Self {
        Marks { text, wanted, block: start, pending: Self::in_block(&text[start..], wanted) }
    }

    #[inline(always)]
    fn in_block(text: &[u8], wanted: [u8; N]) -> u64 {
        let mut padded = [0; 64];
        let block = text.first_chunk().unwrap_or_else(|| {
            padded[..text.len()].copy_from_slice(text);
            &padded
        });
        matches(block, wanted)
    }
}

impl<const N: usize> Iterator for Marks<'_, N> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        while self.pending == 0 {
            self.block += 64;
            self.pending = Self::in_block(self.text.get(self.block..)?, self.wanted);
        }
        let offset = self.block + self.pending.trailing_zeros() as usize;
        self.pending &= self.pending - 1;
        Some(offset)
    }
}

/// Passes over the rest of a quoted cell, and gives the offset after its closing quote.
#[inline]
pub(super) fn close_quote<const N: usize>(marks: &mut Marks<'_, N>) -> Option<usize> {
    let text = marks.text;
    loop {
        let after = marks.find(|&offset| text[offset] == QUOTE)? + 1;
        if text.get(after) != Some(&QUOTE) {
            return Some(after);
        }
        marks.next();
    }
}

/// What separates the cells of a record.
#[derive(Clone, Copy)]
pub(in crate::store::csv) struct Dialect {
    pub(in crate::store::csv) delimiter: u8,
    /// Whether a space after a delimiter belongs to it.
    pub(in crate::store::csv) is_spaced: bool,
}

impl Dialect {
    #[inline]
    pub(super) fn ends_cell(self, text: &[u8], offset: usize) -> bool {
        text.get(offset).is_none_or(|&byte| byte == self.delimiter || is_line_break(byte))
    }

    /// Where the cell starts that follows the delimiter at `offset`.
    #[inline(always)]
    fn after_delimiter(self, text: &[u8], offset: usize) -> usize {
        offset + 1 + usize::from(self.is_spaced && text.get(offset + 1) == Some(&b' '))
    }

    /// Whether a cell starts with the unquoted byte at `offset`.
    #[inline]
    pub(super) fn starts_cell(self, text: &[u8], offset: usize) -> bool {
        offset == 0
            || self.ends_cell(text, offset - 1)
            || self.is_spaced && text[..offset].ends_with(&[self.delimiter, b' '])
    }
}

/// Text that is not a record of the table.
pub(in crate::store::csv) struct Malformed {
    pub(in crate::store::csv) offset: usize,
    pub(in crate::store::csv) problem: String,
}

impl Malformed {
    #[cold]
    pub(super) fn at(offset: usize, problem: &str) -> Malformed {
        Malformed { offset, problem: problem.into() }
    }
}

/// The records in a range of a text. The range starts and ends between records.
pub(in crate::store::csv) struct Records<'a> {
    marks: Marks<'a, 4>,
    dialect: Dialect,
    offset: usize,
}

impl<'a> Records<'a> {
    pub(in crate::store::csv) fn new(
        text: &'a [u8],
        range: Range<usize>,
        dialect: Dialect,
    ) -> Records<'a> {
        let wanted = [dialect.delimiter, QUOTE, b'\n', b'\r'];
        let marks = Marks::new(&text[..range.end], range.start, wanted);
        Records { marks, dialect, offset: range.start }
    }

    /// Where the next record starts.
    pub(in crate::store::csv) fn offset(&self) -> usize {
        self.offset
    }

    pub(super) fn is_done(&self) -> bool {
        self.offset >= self.marks.text.len()
    }

    /// Appends the cells of the next record, of which there is at least one.
    #[inline(always)]
    fn push_record(&mut self, cells: &mut Vec<Cell<'a>>) -> Result<(), Malformed> {
        let (text, mut start) = (self.marks.text, self.offset);
        while let Some(mark) = self.marks.next() {
            if text[mark] == self.dialect.delimiter {
                cells.push(Cell::new(text, start..mark));
                start = self.dialect.after_delimiter(text, mark);
            } else if text[mark] != QUOTE {
                cells.push(Cell::new(text, start..mark));
                self.offset = after_line_break(text, mark);
                if self.offset > mark + 1 {
                    self.marks.next();
                }
                return Ok(());
            } else if mark == start {
                let Some(end) = close_quote(&mut self.marks) else {
                    return Err(Malformed::at(start, "a quote is never closed"));
                };
                if !self.dialect.ends_cell(text, end) {
                    let problem = "text follows the closing quote of a field that starts on this \
                                   line; a quote inside quotes is written \"\"";
                    return Err(Malformed::at(start, problem));
                }
            }
        }
        cells.push(Cell::new(text, start..text.len()));
        self.offset = text.len();
        Ok(())
    }

    /// The next record, however many cells it has.
    pub(in crate::store::csv) fn next_any(&mut self) -> Result<Option<Vec<Cell<'a>>>, Malformed> {
        let mut cells = Vec::new();
        if self.is_done() { Ok(None) } else { self.push_record(&mut cells).map(|()| Some(cells)) }
    }

    /// The next record that is not a blank line.
    pub(in crate::store::csv) fn next_filled(
        &mut self,
    ) -> Result<Option<Vec<Cell<'a>>>, Malformed> {
        loop {
            match self.next_any()? {
                Some(cells) if is_blank(&cells) => {}
                record => return Ok(record),
            }
        }
    }

    /// Replaces `cells` with the next record, and tells whether it is a row and not a blank line.
    #[inline]
    pub(super) fn next_of_width(
        &mut self,
        cells: &mut Vec<Cell<'a>>,
        width: usize,
    ) -> Result<bool, Malformed> {
        let offset = self.offset;
        cells.clear();
        self.push_record(cells)?;
        if cells.len() != width && !is_blank(cells) {
            let problem = format!("expected {}, but found {}", fields(width), cells.len());
            return Err(Malformed { offset, problem });
        }
        Ok(cells.len() == width)
    }
}

pub(in crate::store::csv) fn is_blank(record: &[Cell<'_>]) -> bool {
    matches!(record, [only] if only.raw().trim_ascii().is_empty())
}

fn fields(count: usize) -> String {
    format!("{count} field{}", if count == 1 { "" } else { "s" })
}
