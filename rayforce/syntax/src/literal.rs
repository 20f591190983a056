//! Literals, and the one function that tells them from names.

use crate::decimal::AnyDecimal;
use crate::{DataType, temporal};

/// An atom as it is written. Dates and timestamps count from the Unix epoch.
#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    /// `null`, or a typed null such as `0Nl`.
    Null(DataType),
    /// `true` or `false`.
    B8(bool),
    /// `0x1f`.
    U8(u8),
    /// `7h`.
    I16(i16),
    /// `7i`.
    I32(i32),
    /// `7`.
    I64(i64),
    /// `1.5` or `4e2`.
    F64(f64),
    /// `12.50m`, at the scale that it is written with.
    Decimal(AnyDecimal),
    /// `2021.07.04`, in days.
    Date(i32),
    /// `08:15:00.250`, in milliseconds.
    Time(i32),
    /// `2021.07.04D08:15:00.0`, in nanoseconds.
    Timestamp(i64),
    /// `1D02:00:00`, in nanoseconds.
    Timespan(i64),
    /// `'abc`.
    Sym(String),
    /// `"abc"`.
    Str(String),
}

impl Literal {
    /// Its type.
    pub fn dtype(&self) -> DataType {
        match self {
            Literal::Null(dtype) => *dtype,
            Literal::B8(_) => DataType::B8,
            Literal::U8(_) => DataType::U8,
            Literal::I16(_) => DataType::I16,
            Literal::I32(_) => DataType::I32,
            Literal::I64(_) => DataType::I64,
            Literal::F64(_) => DataType::F64,
            Literal::Decimal(decimal) => decimal.dtype(),
            Literal::Date(_) => DataType::Date,
            Literal::Time(_) => DataType::Time,
            Literal::Timestamp(_) => DataType::Timestamp,
            Literal::Timespan(_) => DataType::Timespan,
            Literal::Sym(_) => DataType::Sym,
            Literal::Str(_) => DataType::Str,
        }
    }

    /// Whether it is a null of any type.
    pub fn is_null(&self) -> bool {
        matches!(self, Literal::Null(_))
    }
}

/// The literal that a bare word spells, or `None` for a name. Fails with a message if it is neither.
pub fn classify(word: &str) -> Result<Option<Literal>, String> {
    match word {
        "true" | "false" => Ok(Some(Literal::B8(word == "true"))),
        "null" => Ok(Some(Literal::Null(DataType::Null))),
        _ if is_numeric(word) => numeric(word).map(Some),
        _ if word.strip_prefix('.').is_some_and(starts_with_digit) => {
            Err(format!("`{word}` is not a number; write `0{word}`"))
        }
        _ => check_name(word).map(|()| None),
    }
}

/// Whether a word that starts so can only be a number or a temporal literal.
pub(crate) fn is_numeric(word: &str) -> bool {
    starts_with_digit(word.strip_prefix('-').unwrap_or(word))
}

pub(crate) fn check_name(word: &str) -> Result<(), String> {
    match word.chars().find(|&c| !c.is_alphanumeric() && !"_-?!*+./%<>=".contains(c)) {
        Some(stray) => Err(format!("a name cannot hold {stray:?}")),
        None => Ok(()),
    }
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}

fn all_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn numeric(word: &str) -> Result<Literal, String> {
    let (unsigned, bytes) = (word.strip_prefix('-').unwrap_or(word), word.as_bytes());
    let whole = |suffix: char| unsigned.strip_suffix(suffix).is_some_and(all_digits);
    let (literal, expected) = if word.starts_with("0N") {
        let spelt = |dtype: &DataType| dtype.null_literal() == word;
        let dtype = DataType::atoms().find(spelt);
        (dtype.or((word == "0N").then_some(DataType::I64)).map(Literal::Null), "a typed null")
    } else if let Some(hex) = word.strip_prefix("0x") {
        let is_byte = hex.len() <= 2 && hex.bytes().all(|byte| byte.is_ascii_hexdigit());
        (u8::from_str_radix(hex, 16).ok().filter(|_| is_byte).map(Literal::U8), "one byte")
    } else if all_digits(unsigned) {
        (word.parse().ok().map(Literal::I64), "an integer that fits an `i64`")
    } else if whole('i') {
        (word[..word.len() - 1].parse().ok().map(Literal::I32), "an integer that fits an `i32`")
    } else if whole('h') {
        (word[..word.len() - 1].parse().ok().map(Literal::I16), "an integer that fits an `i16`")
    } else if let Some(number) = word.strip_suffix('m').filter(|number| !number.ends_with('.')) {
        (AnyDecimal::parse(number).ok().map(Literal::Decimal), "a decimal of up to 18 digits")
    } else if let Some((before, _)) = unsigned.split_once('D') {
        match all_digits(before) {
            true => (temporal::parse_timespan(bytes).map(Literal::Timespan), "a timespan"),
            false => {
                let dotted = before.contains('.').then(|| temporal::parse_timestamp(bytes));
                (dotted.flatten().map(Literal::Timestamp), "a timestamp")
            }
        }
    } else if word.contains(':') {
        (temporal::parse_time(bytes).map(Literal::Time), "a time")
    } else if word.matches('.').count() == 2 {
        (temporal::parse_date(bytes).map(Literal::Date), "a date")
    } else {
        let has_fraction = unsigned.split_once('.').is_none_or(|(_, rest)| starts_with_digit(rest));
        let float = word.parse().ok().filter(|x: &f64| has_fraction && x.is_finite());
        (float.map(Literal::F64), "a number")
    };
    literal.ok_or_else(|| format!("`{word}` is not {expected}"))
}

#[cfg(test)]
mod tests {
    use super::Literal::*;
    use super::*;

    #[test]
    fn reads_every_literal() {
        let cases = [
            ("true", B8(true)),
            ("0x1f", U8(31)),
            ("-7h", I16(-7)),
            ("7i", I32(7)),
            ("-9223372036854775808", I64(i64::MIN)),
            ("1e+300", F64(1e300)),
            ("1.5E-3", F64(0.0015)),
            ("-12.50m", Decimal(AnyDecimal::new(-1250, 2).unwrap())),
            ("1970.01.03", Date(2)),
            ("-00:00:01.250", Time(-1250)),
            ("1970.01.01D00:00:01.5", Timestamp(1_500_000_000)),
            ("-1D", Timespan(-86_400_000_000_000)),
            ("0N", Null(DataType::I64)),
            ("null", Null(DataType::Null)),
        ];
        for (word, literal) in cases {
            assert_eq!(classify(word), Ok(Some(literal)), "{word}");
        }
        for dtype in DataType::atoms() {
            assert_eq!(classify(dtype.null_literal()), Ok(Some(Null(dtype))));
        }
    }

    #[test]
    fn tells_names_from_malformed_words() {
        for name in ["-", "nil?", "<=", "a-1", ".graph.build", "inf", "größe"] {
            assert_eq!(classify(name), Ok(None), "{name}");
        }
        let malformed = "10:61:00 0x0102 0x 0x+1 99999999999999999999 40000h .5 5. 5.e3 1a 0Nz 5.m 1e3m 0Nm19 \
                         2023.02.29 2023-02-28 1e999 1D25:00:00 a#b";
        for word in malformed.split(' ') {
            assert!(classify(word).is_err(), "{word}");
        }
    }
}
