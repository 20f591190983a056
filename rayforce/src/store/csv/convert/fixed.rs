//! Reads booleans, dates and times whose parts are at their usual places. `None` is no verdict.

use rayforce_syntax::calendar::{self, NANOS_PER_DAY, NANOS_PER_MILLI, NANOS_PER_SECOND};

use super::lanes::{EACH_BYTE, last_bytes};
use super::numbers::{are_digits, eight_digits};

#[inline(always)]
pub(super) fn boolean(text: &[u8]) -> Option<u64> {
    let lower = |bytes: &[u8; 4]| u32::from_le_bytes(*bytes) | 0x2020_2020;
    let (first, last) = (lower(text.first_chunk()?), lower(text.last_chunk()?));
    let is_true = (text.len() == 4) & (first == lower(b"true"));
    let is_false = (text.len() == 5) & (first == lower(b"fals")) & (last == lower(b"alse"));
    (is_true | is_false).then_some(is_true.into())
}

/// The numbers of `00-00-00`, where `mark` stands between them.
#[inline(always)]
fn three_pairs(text: &[u8; 8], mark: u8) -> Option<[i64; 3]> {
    const MARKS: u64 = 0x0000_ff00_00ff_0000;
    let pattern = u64::from_le_bytes([b'0', b'0', mark, b'0', b'0', mark, b'0', b'0']);
    let values = u64::from_le_bytes(*text) ^ pattern;
    let pairs = values.wrapping_mul(10).wrapping_add(values >> 8);
    let numbers = [pairs & 0xff, pairs >> 24 & 0xff, pairs >> 48 & 0xff];
    (are_digits(values) & (values & MARKS == 0)).then_some(numbers.map(|number| number as i64))
}

#[inline(always)]
pub(super) fn date(text: &[u8]) -> Option<i64> {
    let &[millennium @ b'1'..=b'9', century @ b'0'..=b'9', ref rest @ ..] = text else {
        return None;
    };
    let rest: &[u8; 8] = rest.try_into().ok()?;
    let [year, month, day] =
        three_pairs(rest, rest[2]).filter(|_| matches!(rest[2], b'-'..=b'/'))?;
    let year = i64::from(millennium - b'0') * 1000 + i64::from(century - b'0') * 100 + year;
    // A table, as a branch on the month could not be predicted. It leaves out 29 February.
    let last_day = *[0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31].get(month as usize)?;
    (1..=last_day).contains(&day).then(|| calendar::day_number(year, month, day))
}

/// Nanoseconds, from `HH:MM:SS[.fffffffff]` within a day.
#[inline(always)]
fn clock(text: &[u8]) -> Option<i64> {
    let [hours @ ..24, minutes @ ..60, seconds @ ..60] = three_pairs(text.first_chunk()?, b':')?
    else {
        return None;
    };
    let whole = ((hours * 60 + minutes) * 60 + seconds) * NANOS_PER_SECOND;
    let digits = match &text[8..] {
        [] => return Some(whole),
        [b'.', digits @ ..] if (1..=9).contains(&digits.len()) => digits,
        _ => return None,
    };
    let values = u64::from_le_bytes(*text.last_chunk()?) ^ (EACH_BYTE * u64::from(b'0'));
    let (values, first) = (values & last_bytes(digits.len() as u64, 0), digits[0] ^ b'0');
    let ninth = if digits.len() == 9 { u64::from(first) * 100_000_000 } else { 0 };
    let unit = [100_000_000, 10_000_000, 1_000_000, 100_000, 10_000, 1000, 100, 10, 1];
    let fraction = (ninth + eight_digits(values)) * unit[digits.len() - 1];
    (are_digits(values) & (first < 10)).then_some(whole + fraction as i64)
}

#[inline(always)]
pub(super) fn time(text: &[u8]) -> Option<i64> {
    let nanos = clock(text)?;
    (nanos % NANOS_PER_MILLI == 0).then_some(nanos / NANOS_PER_MILLI)
}

#[inline(always)]
pub(super) fn timestamp(text: &[u8]) -> Option<i64> {
    let (day, [b'T' | b' ' | b'D', rest @ ..]) = text.split_at_checked(10)? else { return None };
    let nanos = clock(rest.strip_suffix(b"Z").unwrap_or(rest))?;
    date(day)?.checked_mul(NANOS_PER_DAY)?.checked_add(nanos)
}
