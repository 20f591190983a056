//! Spells booleans, numbers and times.

use rayforce_syntax::calendar::{self, NANOS_PER_DAY, NANOS_PER_SECOND};

use crate::data::{DataType, Date, Time, Value};
use crate::store::csv::cell::put;

/// No value is longer.
pub(super) const SLOT: usize = 32;
pub(super) type Slot = [u8; SLOT];

/// Writes a value at the start of `room`, which is at least a [`Slot`], and gives its length.
#[inline(always)]
pub(super) fn spell(dtype: DataType, word: u64, decimal_comma: bool, room: &mut [u8]) -> usize {
    use DataType::{B8, F32, F64, I16, I32, I64, U8, U64};
    let len = match dtype {
        B8 => return put(room, if word == 0 { b"false" } else { b"true" }),
        U8 | U64 => return put(room, itoa::Buffer::new().format(word).as_bytes()),
        I16 | I32 | I64 => return integer(word as i64, room),
        DataType::Date => return date(word as i32, room),
        DataType::Time => return time(word as i32, room),
        DataType::Timestamp => return timestamp(word as i64, room),
        DataType::Timespan => return printed(Value::from_word(dtype, word), room),
        F32 => put(room, zmij::Buffer::new().format(f64::from_bits(word) as f32).as_bytes()),
        F64 => float(f64::from_bits(word), room),
        _ => printed(Value::from_word(dtype, word), room),
    };
    if decimal_comma && let Some(point) = room[..len].iter_mut().find(|byte| **byte == b'.') {
        *point = b',';
    }
    len
}

const EIGHT_DIGITS: u64 = 100_000_000;
const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);

/// The eight digits of a number as the bytes of a word, worked out together.
#[inline(always)]
fn digit_values(number: u64) -> u64 {
    let fours = (number / 10_000) | ((number % 10_000) << 32);
    // Each product and shift divides every part of the word, by 100 and then by 10.
    let hundreds = ((fours * 10_486) >> 20) & 0x0000_007f_0000_007f;
    let pairs = hundreds | ((fours - 100 * hundreds) << 16);
    let tens = ((pairs * 103) >> 10) & 0x000f_000f_000f_000f;
    tens | ((pairs - 10 * tens) << 8)
}

/// Up to eight digits, with no branch on how many they are.
#[inline(always)]
fn short_integer(is_negative: bool, magnitude: u64, room: &mut [u8]) -> usize {
    let (sign, digits) = (usize::from(is_negative), digit_values(magnitude));
    let zeros = (digits | 1 << 56).trailing_zeros() as usize / 8;
    room[0] = b'-';
    put(&mut room[sign..], &((digits | ZEROS) >> (8 * zeros)).to_le_bytes());
    sign + 8 - zeros
}

#[inline(always)]
pub(super) fn integer(number: i64, room: &mut [u8]) -> usize {
    match number.unsigned_abs() {
        magnitude @ ..EIGHT_DIGITS => short_integer(number < 0, magnitude, room),
        _ => put(room, itoa::Buffer::new().format(number).as_bytes()),
    }
}

/// No two numbers of fifteen digits are the same float, so one that reads back is the shortest.
#[inline(always)]
fn float(number: f64, room: &mut [u8]) -> usize {
    let (magnitude, scale) = (number.abs(), EIGHT_DIGITS as f64);
    let units = (magnitude * scale + 0.5) as i64;
    if !(1e-4..1e7).contains(&magnitude) || units as f64 / scale != magnitude {
        return put(room, zmij::Buffer::new().format(number).as_bytes());
    }
    let point = short_integer(number < 0.0, units as u64 / EIGHT_DIGITS, room);
    let fraction = digit_values(units as u64 % EIGHT_DIGITS);
    room[point] = b'.';
    put(&mut room[point + 1..], &(fraction | ZEROS).to_le_bytes());
    point + 9 - (fraction | 1).leading_zeros() as usize / 8
}

fn printed(value: Value, mut room: &mut [u8]) -> usize {
    use std::io::Write;
    let before = room.len();
    let _fits_a_slot = match value {
        Value::Date(date) => write!(room, "{date:#}"),
        Value::Time(time) => write!(room, "{time:#}"),
        Value::Timespan(length) => write!(room, "{length:#}"),
        _ => write!(room, "{value}"),
    };
    before - room.len()
}

#[inline(always)]
fn digits<const N: usize>(mut number: u32) -> [u8; N] {
    let mut digits = [0; N];
    for digit in digits.iter_mut().rev() {
        (*digit, number) = (b'0' + (number % 10) as u8, number / 10);
    }
    digits
}

/// Three numbers of two digits, with a mark between them.
#[inline(always)]
fn pairs(numbers: [u32; 3], mark: u8) -> [u8; 8] {
    let [[a, b], [c, d], [e, f]] = numbers.map(digits);
    [a, b, mark, c, d, mark, e, f]
}

#[inline(always)]
fn date(days: i32, room: &mut [u8]) -> usize {
    let (year @ 0..=9999, month, day) = calendar::year_month_day(days) else {
        return printed(Value::Date(Date::from_unix_days(days)), room);
    };
    put(room, &digits::<2>(year as u32 / 100));
    2 + put(&mut room[2..], &pairs([year as u32 % 100, month as u32, day as u32], b'-'))
}

/// `HH:MM:SS`, and `N` digits of fraction unless they are all zero.
#[inline(always)]
fn clock<const N: usize>(seconds: u32, fraction: u32, room: &mut [u8]) -> usize {
    put(room, &pairs([seconds / 3600, seconds / 60 % 60, seconds % 60], b':'));
    if fraction == 0 {
        return 8;
    }
    room[8] = b'.';
    9 + put(&mut room[9..], &digits::<N>(fraction))
}

#[inline(always)]
fn time(millis: i32, room: &mut [u8]) -> usize {
    const HUNDRED_HOURS: i32 = 100 * 3_600_000;
    match millis {
        0..HUNDRED_HOURS => clock::<3>(millis as u32 / 1000, millis as u32 % 1000, room),
        _ => printed(Value::Time(Time::from_millis(millis)), room),
    }
}

#[inline(always)]
fn timestamp(nanos: i64, room: &mut [u8]) -> usize {
    let len = date(nanos.div_euclid(NANOS_PER_DAY) as i32, room);
    let nanos = nanos.rem_euclid(NANOS_PER_DAY);
    room[len] = b'T';
    let (seconds, fraction) = (nanos / NANOS_PER_SECOND, nanos % NANOS_PER_SECOND);
    len + 1 + clock::<9>(seconds as u32, fraction as u32, &mut room[len + 1..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_floats_are_spelled_as_any_others() {
        let mut random = fastrand::Rng::with_seed(0);
        for _ in 0..50_000 {
            let number =
                (random.i64(..) >> random.u32(8..64)) as f64 / 10_f64.powi(random.i32(0..11));
            let mut slot = [0; SLOT];
            let len = float(number, &mut slot);
            assert_eq!(&slot[..len], zmij::Buffer::new().format(number).as_bytes());
        }
    }

    #[test]
    fn integers_are_spelled_as_rust_spells_them() {
        let mut random = fastrand::Rng::with_seed(0);
        let any = std::iter::repeat_with(|| random.i64(..) >> random.u32(..64)).take(20_000);
        for number in
            (0..10_000).map(|four| four * 10_001).chain([100_000_000, i64::MIN]).chain(any)
        {
            let mut slot = [0; SLOT];
            let len = integer(number, &mut slot);
            assert_eq!(&slot[..len], number.to_string().as_bytes());
        }
    }
}
