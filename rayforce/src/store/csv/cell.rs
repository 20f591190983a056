//! One field of one record, and the value that it spells.

use std::borrow::Cow;
use std::ops::Range;

use super::CsvOptions;
use super::layout::DETECTED;
use super::records::{QUOTE, is_line_break};
use crate::data::DataType;
use crate::kernel::parse;

/// A field as it is written, with any quotes.
#[derive(Clone, Copy)]
pub(super) struct Cell<'a> {
    /// The text from the field's first byte on. Short fields are loaded whole from it, as one word.
    onward: &'a [u8],
    len: usize,
}

impl<'a> Cell<'a> {
    #[inline(always)]
    pub(super) fn new(text: &'a [u8], range: Range<usize>) -> Cell<'a> {
        Cell { onward: &text[range.start..], len: range.end - range.start }
    }

    /// Its offset in the text that it is a part of.
    pub(super) fn offset_in(self, text: &[u8]) -> usize {
        self.onward.as_ptr().addr() - text.as_ptr().addr()
    }

    #[inline(always)]
    pub(super) fn raw(self) -> &'a [u8] {
        &self.onward[..self.len]
    }

    #[inline(always)]
    pub(super) fn is_quoted(self) -> bool {
        self.onward.first() == Some(&QUOTE)
    }

    /// The cell within its quotes, in which quotes are still doubled.
    #[inline(always)]
    pub(super) fn inner(self) -> Cell<'a> {
        if self.is_quoted() { Cell { onward: &self.onward[1..], len: self.len - 2 } } else { self }
    }

    /// The text that it stands for.
    #[inline]
    pub(super) fn text(self) -> Cow<'a, [u8]> {
        let inner = self.inner().raw();
        if !self.is_quoted() || !inner.contains(&QUOTE) {
            return Cow::Borrowed(inner);
        }
        let between_quotes = inner.split_inclusive(|&byte| byte == QUOTE);
        Cow::Owned(between_quotes.step_by(2).collect::<Vec<_>>().concat())
    }

    /// Its first `N` bytes, which run past its end if it is shorter.
    #[inline(always)]
    pub(super) fn window<const N: usize>(self) -> Option<[u8; N]> {
        self.onward.first_chunk().copied()
    }

    /// An integer of up to eight digits with no leading zero.
    #[inline(always)]
    pub(super) fn short_integer(self) -> Option<i64> {
        let sign = usize::from(*self.onward.first()? == b'-');
        let magnitude = self.whole_part(sign..self.len)? as i64;
        Some(if sign == 1 { -magnitude } else { magnitude })
    }

    /// A float of up to seven digits with no leading zero, a point, and up to eight more. Its digits
    /// and its scale are both exact as floats, so their quotient is correctly rounded.
    #[inline(always)]
    pub(super) fn short_decimal(self) -> Option<f64> {
        const SCALES: [u64; 9] =
            [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];
        let sign = usize::from(*self.onward.first()? == b'-');
        let point = sign + non_digits(self.digit_values(sign)?).trailing_zeros() as usize / 8;
        if point >= self.len.min(sign + 8) || self.onward[point] != b'.' {
            return None;
        }
        let (whole, fraction) = (self.whole_part(sign..point)?, self.digits(point + 1..self.len)?);
        let scale = SCALES[self.len - point - 1];
        let magnitude = (whole * scale + fraction) as i64 as f64 / scale as i64 as f64;
        Some(if sign == 1 { -magnitude } else { magnitude })
    }

    #[inline(always)]
    fn whole_part(self, range: Range<usize>) -> Option<u64> {
        let has_leading_zero = (*self.onward.get(range.start)? == b'0') & (range.len() > 1);
        self.digits(range).filter(|_| !has_leading_zero)
    }

    /// The number that one to eight digits spell, with no branch on how many they are.
    #[inline(always)]
    fn digits(self, range: Range<usize>) -> Option<u64> {
        if !(1..=8).contains(&range.len()) {
            return None;
        }
        let digits = self.digit_values(range.start)? << (8 * (8 - range.len()));
        if non_digits(digits) != 0 {
            return None;
        }
        let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
        let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
        Some((fours.wrapping_mul(10_000) + (fours >> 32)) & 0xffff_ffff)
    }

    /// Eight bytes, in which each digit has become its value.
    #[inline(always)]
    fn digit_values(self, start: usize) -> Option<u64> {
        let bytes = *self.onward.get(start..)?.first_chunk()?;
        Some(u64::from_le_bytes(bytes) ^ (EACH_BYTE * u64::from(b'0')))
    }
}

const EACH_BYTE: u64 = 0x0101_0101_0101_0101;

/// The top bit of the first byte that is above nine, and perhaps of later ones.
#[inline(always)]
fn non_digits(values: u64) -> u64 {
    (values.wrapping_add(EACH_BYTE * 0x76) | values) & (EACH_BYTE * 0x80)
}

/// What keeps a spreadsheet from running text as a formula.
pub(super) const GUARD: u8 = b'\'';

/// How a file writes its values.
pub(super) struct Spelling<'a> {
    stated_nulls: Option<&'a [String]>,
    pub(super) decimal_comma: bool,
    guards_formulas: bool,
    /// The delimiter, in a file that quotes so sparingly that needless quotes must mean text.
    pub(super) marks_text: Option<u8>,
}

impl<'a> Spelling<'a> {
    pub(super) fn new(options: &'a CsvOptions) -> Spelling<'a> {
        Spelling {
            stated_nulls: options.nulls.as_deref(),
            decimal_comma: options.decimal_comma == Some(true),
            guards_formulas: !options.omits_formula_guard,
            marks_text: None,
        }
    }

    pub(super) fn with_decimal_comma(&self) -> Spelling<'a> {
        Spelling { decimal_comma: true, ..*self }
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

    pub(super) fn is_quoted_needlessly(&self, cell: Cell<'_>, delimiter: u8) -> bool {
        let is_special = |&byte: &u8| {
            byte == delimiter || byte == QUOTE || is_line_break(byte) || DETECTED.contains(&byte)
        };
        let text = cell.inner().raw();
        cell.is_quoted()
            && !text.is_empty()
            && !text.iter().any(is_special)
            && !self.is_stated_null(text)
    }

    /// Whether a cell's quotes say that its column is text.
    #[inline]
    pub(super) fn is_marked_as_text(&self, cell: Cell<'_>) -> bool {
        let text = cell.inner().raw();
        cell.is_quoted()
            && !text.is_empty()
            && self.marks_text.is_some_and(|delimiter| !text.contains(&delimiter))
    }

    /// What a cell holds for a column that is not text, or `None` for a null.
    #[inline]
    pub(super) fn content<'c>(&self, cell: Cell<'c>) -> Option<&'c [u8]> {
        self.content_of(cell.inner().raw())
    }

    #[inline]
    pub(super) fn content_of<'c>(&self, text: &'c [u8]) -> Option<&'c [u8]> {
        let text = text.trim_ascii();
        let is_null = match self.stated_nulls {
            Some(_) => self.is_stated_null(text),
            None => matches!(text, b"NA" | b"null" | b"NULL"),
        };
        (!is_null && !text.is_empty()).then_some(text)
    }

    /// The word that `content` spells in a column of this type.
    #[inline]
    pub(super) fn word(&self, dtype: DataType, content: &[u8]) -> Option<u64> {
        if !dtype.is_float() && !matches!(dtype, DataType::Decimal(_)) {
            return parse::word(dtype, content);
        }
        let word = match self.decimal_comma {
            // Swapped, so that a point, which there groups thousands, is refused.
            true => parse::word(dtype, &swap_points_and_commas(content))?,
            false => parse::word(dtype, content)?,
        };
        let overflows = dtype.is_float()
            && f64::from_bits(word).is_infinite()
            && content.iter().any(u8::is_ascii_digit);
        (!overflows).then_some(word)
    }
}

fn swap_points_and_commas(text: &[u8]) -> Vec<u8> {
    let swap = |&byte: &u8| match byte {
        b',' => b'.',
        b'.' => b',',
        _ => byte,
    };
    text.iter().map(swap).collect()
}
