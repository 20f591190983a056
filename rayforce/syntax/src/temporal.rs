//! Dates and times from text. Literals, casts and file readers all parse here.
//!
//! Each function takes the whole text or gives `None`. Results count from the Unix epoch.

use crate::calendar::{NANOS_PER_DAY, NANOS_PER_MILLI, NANOS_PER_SECOND, checked_day_number};

/// Days, from `2021.07.04`, `2021-07-04` or `2021/07/04`.
pub fn parse_date(text: &[u8]) -> Option<i32> {
    Cursor::whole(text, Cursor::date)
}

/// Milliseconds, from `[-]HH:MM[:SS[.fff]]`. The hours may pass 24; a finer fraction is refused.
pub fn parse_time(text: &[u8]) -> Option<i32> {
    let nanos = Cursor::whole(text, |cursor| Some(cursor.sign() * cursor.clock(i64::MAX)?))?;
    let per_milli = i128::from(NANOS_PER_MILLI);
    (nanos % per_milli == 0).then_some(nanos / per_milli)?.try_into().ok()
}

/// Nanoseconds, from a date and, after `D`, `T` or a space, a clock with an optional UTC offset.
pub fn parse_timestamp(text: &[u8]) -> Option<i64> {
    let nanos = Cursor::whole(text, |cursor| {
        let midnight = i128::from(cursor.date()?) * i128::from(NANOS_PER_DAY);
        if cursor.eat(b"DT ").is_none() {
            return Some(midnight);
        }
        Some(midnight + cursor.clock(23)? - cursor.utc_offset()?)
    })?;
    nanos.try_into().ok()
}

/// Nanoseconds, from `[-]nD[HH:MM:SS[.fffffffff]]` or a clock alone.
pub fn parse_timespan(text: &[u8]) -> Option<i64> {
    let nanos = Cursor::whole(text, |cursor| {
        let sign = cursor.sign();
        if !cursor.0.contains(&b'D') {
            return Some(sign * cursor.clock(i64::MAX)?);
        }
        let days = i128::from(cursor.digits(1, 9)?) * i128::from(NANOS_PER_DAY);
        cursor.eat(b"D")?;
        Some(sign * (days + if cursor.0.is_empty() { 0 } else { cursor.clock(23)? }))
    })?;
    nanos.try_into().ok()
}

struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    fn whole<T>(text: &'a [u8], parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut cursor = Cursor(text);
        parse(&mut cursor).filter(|_| cursor.0.is_empty())
    }

    fn eat(&mut self, any_of: &[u8]) -> Option<u8> {
        let (&first, rest) = self.0.split_first().filter(|(first, _)| any_of.contains(first))?;
        self.0 = rest;
        Some(first)
    }

    fn sign(&mut self) -> i128 {
        if self.eat(b"-").is_some() { -1 } else { 1 }
    }

    fn digits(&mut self, least: usize, most: usize) -> Option<i64> {
        let count = self.0.iter().take(most).take_while(|byte| byte.is_ascii_digit()).count();
        let (digits, rest) = self.0.split_at(count);
        self.0 = rest;
        (count >= least).then(|| digits.iter().fold(0, |n, digit| n * 10 + i64::from(digit - b'0')))
    }

    fn below_sixty(&mut self) -> Option<i64> {
        self.digits(2, 2).filter(|&n| n < 60)
    }

    fn date(&mut self) -> Option<i32> {
        let year = self.digits(4, 4)?;
        let separator = self.eat(b".-/")?;
        let month = self.digits(2, 2)?;
        self.eat(&[separator])?;
        checked_day_number(year, month, self.digits(2, 2)?)
    }

    fn clock(&mut self, last_hour: i64) -> Option<i128> {
        let hours = self.digits(1, 9).filter(|&hours| hours <= last_hour)?;
        self.eat(b":")?;
        let mut seconds = (hours * 60 + self.below_sixty()?) * 60;
        let mut fraction = 0;
        if self.eat(b":").is_some() {
            seconds += self.below_sixty()?;
            if self.eat(b".").is_some() {
                let before = self.0.len();
                fraction = self.digits(1, 9)? * 10_i64.pow(9 - (before - self.0.len()) as u32);
            }
        }
        Some(i128::from(seconds) * i128::from(NANOS_PER_SECOND) + i128::from(fraction))
    }

    fn utc_offset(&mut self) -> Option<i128> {
        let sign = match self.eat(b"Z+-") {
            None | Some(b'Z') => return Some(0),
            Some(b'+') => 1,
            Some(_) => -1,
        };
        let hours = self.digits(2, 2).filter(|&hours| hours < 24)?;
        let has_minutes = self.eat(b":").is_some() || !self.0.is_empty();
        let minutes = if has_minutes { self.below_sixty()? } else { 0 };
        Some(i128::from(sign * (hours * 60 + minutes) * 60 * NANOS_PER_SECOND))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn accepts_each_spelling() {
        assert_eq!(parse_date(b"1970.01.02"), Some(1));
        assert_eq!(parse_date(b"1969-12-31"), Some(-1));
        assert_eq!(parse_time(b"-01:30"), Some(-5_400_000));
        assert_eq!(parse_time(b"25:00:00.5"), Some(90_000_500));
        assert_eq!(parse_timestamp(b"1970.01.01D00:00:01.5"), Some(1_500_000_000));
        assert_eq!(parse_timestamp(b"1970-01-01 02:00:00+02:00"), Some(0));
        assert_eq!(parse_timestamp(b"1970-01-02"), Some(NANOS_PER_DAY));
        assert_eq!(parse_timespan(b"-1D00:00:01"), Some(-NANOS_PER_DAY - NANOS_PER_SECOND));
    }

    #[test]
    fn refuses_what_does_not_exist_or_fit() {
        assert_eq!(parse_date(b"2023.02.29"), None);
        assert_eq!(parse_date(b"2023.02-28"), None);
        assert_eq!(parse_time(b"10:61:00"), None);
        assert_eq!(parse_time(b"10:00:00.0001"), None);
        assert_eq!(parse_timestamp(b"2263-01-01"), None);
        assert_eq!(parse_timestamp(b"2020-01-01T24:00"), None);
        assert_eq!(parse_timespan(b"999999999D"), None);
    }
}
