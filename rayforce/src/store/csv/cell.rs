//! One field of one record, and the value that it spells.

use std::borrow::Cow;
use std::ops::Range;

use super::CsvOptions;
use super::records::QUOTE;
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

    /// An integer of up to eight digits with no leading zero, with no branch on its length.
    #[inline(always)]
    pub(super) fn short_integer(self) -> Option<i64> {
        const EACH_BYTE: u64 = 0x0101_0101_0101_0101;
        let sign = usize::from(*self.onward.first()? == b'-');
        let count = self.len.wrapping_sub(sign);
        if !(1..=8).contains(&count) {
            return None;
        }
        let window = u64::from_le_bytes(*self.onward[sign..].first_chunk()?);
        let digits = (window ^ (EACH_BYTE * u64::from(b'0'))) << (8 * (8 - count));
        let above_nine = (digits.wrapping_add(EACH_BYTE * 0x76) | digits) & (EACH_BYTE * 0x80);
        if (above_nine != 0) | ((window as u8 == b'0') & (count > 1)) {
            return None;
        }
        let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
        let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
        let magnitude = i64::from((fours.wrapping_mul(10_000) + (fours >> 32)) as u32);
        Some(if sign == 1 { -magnitude } else { magnitude })
    }
}

/// How a file writes its values.
pub(super) struct Spelling<'a> {
    stated_nulls: Option<&'a [String]>,
    decimal_comma: bool,
}

impl<'a> Spelling<'a> {
    pub(super) fn new(options: &'a CsvOptions) -> Spelling<'a> {
        Spelling {
            stated_nulls: options.nulls.as_deref(),
            decimal_comma: options.decimal_comma == Some(true),
        }
    }

    pub(super) fn with_decimal_comma(&self) -> Spelling<'a> {
        Spelling { decimal_comma: true, ..*self }
    }

    #[inline(always)]
    pub(super) fn is_stated_null(&self, text: &[u8]) -> bool {
        self.stated_nulls.is_some_and(|nulls| nulls.iter().any(|null| null.as_bytes() == text))
    }

    /// What a cell holds for a column that is not text, or `None` for a null.
    #[inline]
    pub(super) fn content<'c>(&self, cell: Cell<'c>) -> Option<&'c [u8]> {
        let text = cell.inner().raw().trim_ascii();
        let is_null = match self.stated_nulls {
            Some(_) => self.is_stated_null(text),
            None => matches!(text, b"NA" | b"null" | b"NULL"),
        };
        (!is_null && !text.is_empty()).then_some(text)
    }

    /// The word that `content` spells in a column of this type.
    #[inline]
    pub(super) fn word(&self, dtype: DataType, content: &[u8]) -> Option<u64> {
        if !dtype.is_float() {
            return parse::word(dtype, content);
        }
        let word = match self.decimal_comma {
            // Swapped, so that a point, which there groups thousands, is refused.
            true => parse::word(dtype, &swap_points_and_commas(content))?,
            false => parse::word(dtype, content)?,
        };
        let overflows =
            f64::from_bits(word).is_infinite() && content.iter().any(u8::is_ascii_digit);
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
