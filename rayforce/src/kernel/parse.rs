//! Values from text, for casts and file readers. The whole text must be the value.

use std::str::FromStr;

use rayforce_syntax::{decimal, temporal};

use crate::data::DataType;
use crate::data::word::Bounds;

/// The word of a boolean, number or temporal value.
#[inline]
pub(crate) fn word(dtype: DataType, text: &[u8]) -> Option<u64> {
    fn std_parse<T: FromStr>(text: &[u8]) -> Option<T> {
        std::str::from_utf8(text).ok()?.parse().ok()
    }
    match dtype {
        DataType::B8 => boolean(text).map(u64::from),
        DataType::U8 | DataType::I16 | DataType::I32 | DataType::I64 => {
            std_parse(text).filter(|&n| Bounds::of_type(dtype).contains(n)).map(|n| n as u64)
        }
        DataType::U64 => std_parse(text),
        DataType::F32 => fast_float2::parse::<f32, _>(text).ok().map(|x| f64::from(x).to_bits()),
        DataType::F64 => fast_float2::parse::<f64, _>(text).ok().map(f64::to_bits),
        DataType::Decimal(scale) => {
            decimal::parse_units(text, scale).ok().map(|units| units as u64)
        }
        DataType::Date => temporal::parse_date(text).map(|days| days as u64),
        DataType::Time => temporal::parse_time(text).map(|millis| millis as u64),
        DataType::Timestamp => temporal::parse_timestamp(text).map(|nanos| nanos as u64),
        DataType::Timespan => temporal::parse_timespan(text).map(|nanos| nanos as u64),
        _ => None,
    }
}

fn boolean(text: &[u8]) -> Option<bool> {
    let is = |word: &str| text.eq_ignore_ascii_case(word.as_bytes());
    let (yes, no) = (is("true") || is("1"), is("false") || is("0"));
    (yes || no).then_some(yes)
}
