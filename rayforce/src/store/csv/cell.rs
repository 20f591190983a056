//! One field of one record, and the value that it spells.

use std::borrow::Cow;
use std::hint::select_unpredictable;
use std::ops::Range;

use super::CsvOptions;
use super::convert::zero_bytes;
use super::infer::{Reading, is_faithful};
use super::layout::DETECTED;
use super::margins::is_total_label;
use super::notation::{Convention, could_be_thousands, is_number};
use super::split::{QUOTE, is_line_break};
use crate::data::DataType;

/// A field as it is written, with any quotes.
#[derive(Clone, Copy)]
pub(super) struct Cell<'a> {
    raw: &'a [u8],
    is_quoted: bool,
}

impl<'a> Cell<'a> {
    #[inline(always)]
    pub(super) fn new(text: &'a [u8], range: Range<usize>) -> Cell<'a> {
        let raw = &text[range];
        Cell { raw, is_quoted: raw.first() == Some(&QUOTE) }
    }

    /// The cell that text would be, were it written with no quotes.
    pub(super) fn bare(raw: &'a [u8]) -> Cell<'a> {
        Cell { raw, is_quoted: false }
    }

    /// Its offset in the text that it is a part of.
    pub(super) fn offset_in(self, text: &[u8]) -> usize {
        self.raw.as_ptr().addr() - text.as_ptr().addr()
    }

    #[inline(always)]
    pub(super) fn raw(self) -> &'a [u8] {
        self.raw
    }

    #[inline(always)]
    pub(super) fn is_quoted(self) -> bool {
        self.is_quoted
    }

    /// The cell within its quotes, in which quotes are still doubled.
    #[inline(always)]
    pub(super) fn inner(self) -> Cell<'a> {
        let quote = usize::from(self.is_quoted);
        Cell::bare(&self.raw[quote..self.raw.len() - quote])
    }

    /// The text that it stands for.
    #[inline]
    fn text(self) -> Cow<'a, [u8]> {
        let inner = self.inner().raw;
        if !self.is_quoted || !inner.contains(&QUOTE) {
            return Cow::Borrowed(inner);
        }
        let mut text = vec![0; inner.len() + UNQUOTED_AT_ONCE];
        let len = unquote(inner, inner.len(), &mut text);
        text.truncate(len);
        Cow::Owned(text)
    }

    /// How an error shows it.
    pub(super) fn shown(self) -> String {
        const SHOWN_CHARS: usize = 60;
        let text = String::from_utf8_lossy(&self.text()).into_owned();
        let shown: String = text.chars().take(SHOWN_CHARS).collect();
        format!("{shown:?}{}", if shown.len() < text.len() { ".." } else { "" })
    }
}

/// Copies `text` to the start of `room`, and gives its length.
#[inline(always)]
pub(super) fn put(room: &mut [u8], text: &[u8]) -> usize {
    room[..text.len()].copy_from_slice(text);
    text.len()
}

pub(super) const UNQUOTED_AT_ONCE: usize = 32;

/// Copies the first `len` bytes of `onward` with each doubled quote made single, and gives their
/// number. `room` must be [`UNQUOTED_AT_ONCE`] longer than `len`.
#[inline(always)]
pub(super) fn unquote(onward: &[u8], len: usize, room: &mut [u8]) -> usize {
    let (mut read, mut dropped) = (0, 0);
    while read < len {
        let Some(block) = onward[read..].first_chunk::<UNQUOTED_AT_ONCE>() else { break };
        room[read - dropped..][..UNQUOTED_AT_ONCE].copy_from_slice(block);
        if !block.iter().fold(false, |found, &byte| found | (byte == QUOTE)) {
            read += UNQUOTED_AT_ONCE;
            continue;
        }
        let quote = read + first_quote(block);
        if quote >= len {
            return len - dropped;
        }
        (read, dropped) = (quote + 2, dropped + 1);
    }
    while read < len {
        room[read - dropped] = onward[read];
        let is_quote = usize::from(onward[read] == QUOTE);
        (read, dropped) = (read + 1 + is_quote, dropped + is_quote);
    }
    len - dropped
}

/// Found with no branch, as one on its place could not be predicted.
#[inline(always)]
fn first_quote(block: &[u8; UNQUOTED_AT_ONCE]) -> usize {
    let mut first = 0;
    for bytes in block.as_chunks::<8>().0.iter().rev() {
        let quotes = zero_bytes(u64::from_le_bytes(*bytes) ^ u64::from_le_bytes([QUOTE; 8]));
        first = select_unpredictable(quotes == 0, 8 + first, quotes.trailing_zeros() as usize / 8);
    }
    first
}

/// What keeps a spreadsheet from running text as a formula.
pub(super) const GUARD: u8 = b'\'';

/// How a file writes its values.
pub(super) struct Spelling<'a> {
    delimiter: u8,
    stated_nulls: Option<&'a [String]>,
    /// Whether a null such as `-9` could be taken for a value.
    pub(super) has_null_like_a_value: bool,
    decimal_comma: Option<bool>,
    day_first: Option<bool>,
    /// Whether `1.234` could be thousands, as it often is where semicolons are the delimiter.
    pub(super) doubts_points: bool,
    guards_formulas: bool,
    /// Whether the file quotes so sparingly that needless quotes must mean text.
    pub(super) marks_text: bool,
}

impl<'a> Spelling<'a> {
    pub(super) fn new(options: &'a CsvOptions, delimiter: u8) -> Spelling<'a> {
        let is_like_a_value = |null: &String| {
            null.bytes().any(|byte| byte.is_ascii_digit())
                || Convention::Plain.word(DataType::B8, null.as_bytes()).is_some()
        };
        Spelling {
            delimiter,
            stated_nulls: options.nulls.as_deref(),
            has_null_like_a_value: options.nulls.iter().flatten().any(is_like_a_value),
            decimal_comma: options.decimal_comma,
            day_first: options.day_first,
            doubts_points: delimiter == b';' && options.decimal_comma.is_none(),
            guards_formulas: !options.omits_formula_guard,
            marks_text: false,
        }
    }

    /// Those that a column of this type could be written in, in order of preference.
    pub(super) fn conventions(&self, dtype: DataType) -> &'static [Convention] {
        use Convention::{American, Continental, Plain};
        let is_continental = match dtype {
            _ if is_number(dtype) => self.decimal_comma,
            _ if dtype.is_instant() => self.day_first,
            _ => return &[Plain],
        };
        match is_continental {
            None => &[Plain, American, Continental],
            Some(false) => &[American],
            Some(true) => &[Continental],
        }
    }

    /// Only semicolons are a sign that `1,5` is a number and not a list.
    pub(super) fn may_infer(&self, Reading { dtype, convention }: Reading) -> bool {
        let has_decimal_commas = is_number(dtype) && convention == Convention::Continental;
        !has_decimal_commas || self.doubts_points || self.decimal_comma.is_some()
    }

    #[inline(always)]
    pub(super) fn is_stated_null(&self, text: &[u8]) -> bool {
        self.stated_nulls.is_some_and(|nulls| nulls.iter().any(|null| null.as_bytes() == text))
    }

    /// Whether text is written after a [`GUARD`]. Text that only looks guarded is too.
    #[inline(always)]
    pub(super) fn needs_guard(&self, text: &[u8]) -> bool {
        let first = text.iter().find(|&&byte| byte != GUARD);
        self.guards_formulas && matches!(first, Some(b'=' | b'+' | b'@' | b'-'))
    }

    /// What a cell holds for a column of text.
    #[inline]
    pub(super) fn text<'c>(&self, cell: Cell<'c>) -> Cow<'c, [u8]> {
        match cell.text() {
            text if text.first() != Some(&GUARD) || !self.needs_guard(&text) => text,
            Cow::Borrowed(text) => Cow::Borrowed(&text[1..]),
            Cow::Owned(text) => Cow::Owned(text[1..].into()),
        }
    }

    /// Whether text is sure to be neither null nor guarded.
    #[inline(always)]
    pub(super) fn is_ordinary_text(&self, text: &[u8]) -> bool {
        text.first().is_some_and(|&first| first != GUARD) && !self.is_stated_null(text)
    }

    pub(super) fn is_quoted_needlessly(&self, cell: Cell<'_>) -> bool {
        let is_special = |&byte: &u8| {
            [self.delimiter, QUOTE].contains(&byte)
                || is_line_break(byte)
                || DETECTED.contains(&byte)
        };
        let text = cell.inner().raw;
        cell.is_quoted
            && !text.is_empty()
            && !text.iter().any(is_special)
            && !self.is_stated_null(text)
            && !is_total_label(text)
    }

    /// Whether a cell's quotes say that its column is text.
    #[inline]
    pub(super) fn is_marked_as_text(&self, cell: Cell<'_>) -> bool {
        cell.is_quoted && self.marks_text && self.can_be_marked(cell.inner().raw)
    }

    /// Whether a value could be written like this with no quotes.
    #[inline]
    pub(super) fn can_be_marked(&self, text: &[u8]) -> bool {
        !text.is_empty() && !text.contains(&self.delimiter)
    }

    /// What a cell holds for a column that is not text, or `None` for a null.
    #[inline]
    pub(super) fn content<'c>(&self, cell: Cell<'c>) -> Option<&'c [u8]> {
        let text = cell.inner().raw.trim_ascii();
        let is_null = match self.stated_nulls {
            Some(_) => self.is_stated_null(text),
            None => matches!(text, b"NA" | b"null" | b"NULL"),
        };
        (!is_null && !text.is_empty()).then_some(text)
    }

    /// The word that `content` spells in a column that is read this way.
    #[inline]
    pub(super) fn word(&self, reading: Reading, content: &[u8], is_stated: bool) -> Option<u64> {
        let Reading { dtype, convention } = reading;
        if self.doubts_points && convention == Convention::Plain && could_be_thousands(content) {
            return None;
        }
        convention
            .word(dtype, content)
            .filter(|&word| is_stated || is_faithful(dtype, content, word))
    }
}
