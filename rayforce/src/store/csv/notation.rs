//! Numbers and dates as people and spreadsheets write them.

use rayforce_syntax::calendar::{self, NANOS_PER_DAY};
use rayforce_syntax::temporal;
use smallvec::SmallVec;

use crate::data::DataType;
use crate::kernel::parse;

/// How to read what differs between countries. Each also takes the dates that are alike everywhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Convention {
    /// No marks between thousands, and no date that could be read two ways.
    Plain,
    /// `1,234.5` and `12/31/2024`.
    American,
    /// `1.234,5` and `31/12/2024`.
    Continental,
}

type Text = SmallVec<[u8; 64]>;

impl Convention {
    /// The word that `text` spells as a value of this type.
    #[inline]
    pub(super) fn word(self, dtype: DataType, text: &[u8]) -> Option<u64> {
        match dtype {
            DataType::Date => parse::word(dtype, text).or_else(|| match self.date(text)? {
                (days, []) => Some(days as u64),
                _ => None,
            }),
            DataType::Time => {
                parse::word(dtype, text).or_else(|| parse::word(dtype, &on_24_hours(text)?))
            }
            DataType::Timestamp => parse::word(dtype, text).or_else(|| self.timestamp(text)),
            _ if is_number(dtype) => self.number(dtype, text),
            _ => parse::word(dtype, text),
        }
    }

    #[inline]
    fn number(self, dtype: DataType, text: &[u8]) -> Option<u64> {
        let as_written = (self != Convention::Continental).then(|| parse::word(dtype, text));
        let word =
            as_written.flatten().or_else(|| parse::word(dtype, &self.plain_number(text)?))?;
        let is_infinite = dtype.is_float() && f64::from_bits(word).is_infinite();
        (!is_infinite || !text.iter().any(u8::is_ascii_digit)).then_some(word)
    }

    /// The number with an ASCII sign, a point, and no marks between its thousands.
    fn plain_number(self, text: &[u8]) -> Option<Text> {
        let (point, mark) = match self {
            Convention::Plain => (b'.', None),
            Convention::American => (b'.', Some(",")),
            Convention::Continental => (b',', Some(".")),
        };
        let negated = text
            .strip_prefix("\u{2212}".as_bytes())
            .or(text.strip_suffix(b"-"))
            .or(text.strip_prefix(b"(").and_then(|text| text.strip_suffix(b")")));
        let (sign, text): (&[u8], _) = match negated {
            Some(magnitude) => (b"-", magnitude),
            None => text.split_at(matches!(text.first(), Some(b'-' | b'+')).into()),
        };
        let (first, mut rest) = split_digits(text);
        let mut plain: Text = sign.iter().chain(first).copied().collect();
        let mut marks = mark.into_iter().chain(["\u{a0}", "\u{202f}", "\u{2009}", "\u{2019}", "'"]);
        if let [b'1'..=b'9', ..] = first
            && first.len() <= 3
            && let Some(mark) = marks.find(|mark| rest.starts_with(mark.as_bytes()))
        {
            while let Some(after_mark) = rest.strip_prefix(mark.as_bytes()) {
                let (group @ [_, _, _], after_group) = split_digits(after_mark) else {
                    return None;
                };
                plain.extend_from_slice(group);
                rest = after_group;
            }
        }
        for &byte in rest {
            plain.push(match byte {
                _ if byte == point => b'.',
                b'.' => return None,
                _ => byte,
            });
        }
        Some(plain)
    }

    /// The day number of the date that `text` starts with, and the rest of it.
    fn date(self, text: &[u8]) -> Option<(i32, &[u8])> {
        let (is_before_zero, text) =
            text.strip_prefix(b"-").map_or((false, text), |rest| (true, rest));
        let (first, rest) = split_word(text);
        let (&mark, rest) = rest.split_first().filter(|(mark, _)| b"/.- ".contains(mark))?;
        let (second, rest) = split_word(rest);
        let rest = rest.strip_prefix(b",").filter(|_| mark == b' ').unwrap_or(rest);
        let (third, rest) = split_digits(rest.strip_prefix(&[mark])?);
        let short = |digits: &[u8]| number_of(digits).filter(|_| digits.len() <= 2);
        let (year, month, day) = match (month_named(first), month_named(second), self) {
            // With points, `2024.1.5` is more likely a version.
            _ if first.len() + usize::from(is_before_zero) >= 4
                && matches!(mark, b'-' | b'/')
                && let Some(year) = number_of(first) =>
            {
                (if is_before_zero { -year } else { year }, short(second)?, short(third)?)
            }
            _ if is_before_zero || third.len() != 4 => return None,
            (Some(month), ..) => (number_of(third)?, month, short(second)?),
            (_, Some(month), _) => (number_of(third)?, month, short(first)?),
            _ if mark == b' ' => return None,
            (.., Convention::American) => (number_of(third)?, short(first)?, short(second)?),
            (.., Convention::Continental) => (number_of(third)?, short(second)?, short(first)?),
            (.., Convention::Plain) => return None,
        };
        Some((calendar::checked_day_number(year, month, day)?, rest))
    }

    fn timestamp(self, text: &[u8]) -> Option<u64> {
        let (days, rest) = self.date(text)?;
        let mut on_first_day = Text::from_slice(b"1970-01-01");
        if let [b' ' | b'T', clock @ ..] | [b',', b' ', clock @ ..] = rest {
            on_first_day.push(b'T');
            on_first_day.extend_from_slice(on_24_hours(clock).as_deref().unwrap_or(clock));
        } else if !rest.is_empty() {
            return None;
        }
        let nanos = i128::from(days) * i128::from(NANOS_PER_DAY)
            + i128::from(temporal::parse_timestamp(&on_first_day)?);
        i64::try_from(nanos).ok().map(|nanos| nanos as u64)
    }
}

pub(super) fn is_number(dtype: DataType) -> bool {
    dtype != DataType::B8 && (dtype.is_number() || matches!(dtype, DataType::Decimal(_)))
}

/// Whether text like `1.234` could be a fraction or a count of thousands.
pub(super) fn could_be_thousands(text: &[u8]) -> bool {
    let start = text.iter().position(|&byte| byte.is_ascii_digit() || byte == b'.');
    let unsigned = &text[start.unwrap_or(0)..];
    match split_digits(unsigned) {
        (whole @ [b'1'..=b'9', ..], [b'.', rest @ ..]) => {
            whole.len() <= 3 && matches!(split_digits(rest), ([_, _, _], [] | b")" | b"-"))
        }
        _ => false,
    }
}

/// `13:05` for `1:05 PM`.
fn on_24_hours(text: &[u8]) -> Option<Text> {
    let (clock, half) = text.split_last_chunk::<2>()?;
    let half = [b"am", b"pm"].iter().position(|name| name.eq_ignore_ascii_case(half))?;
    let clock = clock.strip_suffix("\u{202f}".as_bytes()).unwrap_or(clock.trim_ascii_end());
    let (hours, rest) = split_digits(clock);
    let hours =
        number_of(hours).filter(|hours| (1..=12).contains(hours))? as u8 % 12 + 12 * half as u8;
    Some([b'0' + hours / 10, b'0' + hours % 10].iter().chain(rest).copied().collect())
}

fn month_named(word: &[u8]) -> Option<i64> {
    const MONTHS: &str =
        "january february march april may june july august september october november december";
    if word.len() < 3 || word[0].is_ascii_digit() {
        return None;
    }
    let starts = |name: &str| {
        name.get(..word.len()).is_some_and(|start| start.as_bytes().eq_ignore_ascii_case(word))
    };
    MONTHS.split(' ').position(starts).map(|month| month as i64 + 1)
}

fn number_of(digits: &[u8]) -> Option<i64> {
    let is_number = (1..=9).contains(&digits.len()) && digits.iter().all(u8::is_ascii_digit);
    is_number.then(|| digits.iter().fold(0, |number, digit| number * 10 + i64::from(digit - b'0')))
}

fn split_digits(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count())
}

fn split_word(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count())
}
