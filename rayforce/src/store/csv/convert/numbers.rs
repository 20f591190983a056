//! Reads plainly written numbers, with no branch, so that the loops become vector instructions.

use super::lanes::{EACH_BYTE, Lanes, NULL, READ, State, UNREAD, last_bytes};
use crate::data::word::Bounds;

pub(super) const MOST_WORDS: u64 = 3;
const TOP_BITS: u64 = EACH_BYTE * 0x80;
/// Every integer up to this is a float.
const EXACT_INTEGERS: u64 = 1 << f64::MANTISSA_DIGITS;
/// Ten to this power is the last that is a float.
const EXACT_POWERS: u64 = 22;

/// What the cells are read as.
#[derive(Clone, Copy)]
pub(super) enum Number {
    Integer(Bounds),
    Float(Point),
    Decimal(Point, u8),
}

/// What starts a fraction.
#[derive(Clone, Copy)]
pub(super) struct Point {
    pub(super) mark: u8,
    /// Whether three digits after it are left to the general path.
    pub(super) doubts_thousands: bool,
}

/// Reads the loaded cells, and gives the union of their states.
#[inline(always)]
pub(super) fn read<const N: usize>(lanes: &mut Lanes, number: Number) -> State {
    match number {
        Number::Integer(bounds) => each::<N>(
            lanes,
            None,
            #[inline(always)]
            |digits| {
                // Unsigned types do not take `-0`.
                let is_signed_zero = digits.is_negative & (digits.units == 0);
                (digits.signed() as u64, bounds.contains(digits.signed()) & !is_signed_zero)
            },
        ),
        Number::Decimal(point, scale) => each::<N>(
            lanes,
            Some(point),
            #[inline(always)]
            |digits| (digits.signed() as u64, digits.scale == u64::from(scale)),
        ),
        Number::Float(point) => each::<N>(
            lanes,
            Some(point),
            #[inline(always)]
            |digits| digits.float::<N>(),
        ),
    }
}

#[inline(always)]
fn each<const N: usize>(
    lanes: &mut Lanes,
    point: Option<Point>,
    value: impl Fn(Digits) -> (u64, bool),
) -> State {
    let mut all = READ;
    for lane in lanes.range() {
        let len = lanes.lens[lane];
        let (digits, is_plain) = Digits::of(lanes.tail::<N>(lane), len, point);
        let (word, fits) = value(digits);
        let is_read = is_plain & fits;
        let otherwise = if len == 0 { NULL } else { UNREAD };
        let state = if is_read { READ } else { otherwise };
        (lanes.values[lane], lanes.states[lane]) = (if is_read { word } else { 0 }, state);
        all |= state;
    }
    all
}

#[derive(Clone, Copy)]
struct Digits {
    is_negative: bool,
    /// The number without its sign and its point.
    units: u64,
    /// How many digits follow the point.
    scale: u64,
}

impl Digits {
    /// Also tells whether the cell is `[-]digits[.digits]`, with no leading zero, and fits an `i64`.
    #[inline(always)]
    fn of<const N: usize>(tail: [u64; N], len: u64, point: Option<Point>) -> (Digits, bool) {
        let is_negative = byte_from_end(tail, len) == u64::from(b'-');
        let count = len.saturating_sub(is_negative.into());
        let mut is_plain = (count > 0) & (len <= 8 * N as u64);
        let mut values = [0; N];
        for word in 0..N {
            values[word] = (tail[word] ^ (EACH_BYTE * u64::from(b'0'))) & last_bytes(count, word);
        }
        let (mut scale, mut whole_digits) = (0, count);
        if let Some(point) = point {
            // The bytes up to the point move on by one, over it.
            let (mut has_point, mut after_point) = (false, 0);
            for word in 0..N {
                let points = zero_bytes(values[word] ^ (EACH_BYTE * u64::from(point.mark ^ b'0')));
                let up_to_point = if points == 0 { 0 } else { points ^ points.wrapping_sub(1) };
                let moving = if has_point { u64::MAX } else { up_to_point };
                let carried = if word + 1 < N { values[word + 1] >> 56 } else { 0 };
                values[word] = (values[word] & !moving) | ((values[word] << 8 | carried) & moving);
                after_point += !moving & EACH_BYTE;
                has_point |= points != 0;
            }
            scale = if has_point { after_point.wrapping_mul(EACH_BYTE) >> 56 } else { 0 };
            whole_digits = count.wrapping_sub(scale + u64::from(has_point));
            is_plain &= !has_point | ((scale > 0) & (whole_digits > 0));
            is_plain &= !(point.doubts_thousands & (scale == 3));
        }
        is_plain &= (whole_digits == 1) | (byte_from_end(tail, count) != u64::from(b'0'));
        let mut units = 0_u64;
        for word in (0..N).rev() {
            let eight = eight_digits(values[word]);
            is_plain &= are_digits(values[word]) & ((word < 2) | (eight < 922));
            units = units.wrapping_mul(100_000_000).wrapping_add(eight);
        }
        (Digits { is_negative, units, scale }, is_plain)
    }

    #[inline(always)]
    fn signed(self) -> i64 {
        (if self.is_negative { self.units.wrapping_neg() } else { self.units }) as i64
    }

    /// The nearest float, and whether it is sure to be that.
    #[inline(always)]
    fn float<const N: usize>(self) -> (u64, bool) {
        let mut power = 1.0;
        for (bit, factor) in [(1, 1e1), (2, 1e2), (4, 1e4), (8, 1e8), (16, 1e16)] {
            power *= if self.scale & bit == 0 { 1.0 } else { factor };
        }
        let is_short = self.units < EXACT_INTEGERS;
        let (magnitude, is_sure) = match N {
            // A quotient of two exact floats is correctly rounded.
            ..3 => (self.units as i64 as f64 / power, is_short),
            _ => long_quotient(self.units, power),
        };
        // A long integer may not be meant as a float at all.
        let is_sure = is_sure & (self.scale <= EXACT_POWERS) & (is_short | (self.scale > 0));
        (magnitude.to_bits() | u64::from(self.is_negative) << 63, is_sure)
    }
}

/// `units / power`, as a rough quotient and a correction from its exact remainder. It is sure if the
/// correction's own error cannot change how their sum rounds.
#[inline(always)]
fn long_quotient(units: u64, power: f64) -> (f64, bool) {
    const SLACK: f64 = 1.0 / (1_u64 << 40) as f64;
    let low = if units < EXACT_INTEGERS { 0 } else { units & 0x7ff };
    let high = (units - low) as i64 as f64;
    let rough = high / power;
    // The product's rounding error, from halves whose own products are exact (Dekker, 1971).
    let halves = |x: f64| {
        let scaled = x * 134_217_729.0;
        let upper = scaled - (scaled - x);
        (upper, x - upper)
    };
    let (product, (a, b), (c, d)) = (rough * power, halves(rough), halves(power));
    let error = a * c - product + a * d + b * c + b * d;
    let correction = (high - product - error + low as i64 as f64) / power;
    let [least, most] = [rough + correction * (1.0 - SLACK), rough + correction * (1.0 + SLACK)];
    (least, least == most)
}

/// The byte that starts the last `len` of a tail.
#[inline(always)]
fn byte_from_end<const N: usize>(tail: [u64; N], len: u64) -> u64 {
    let mut holder = tail[0];
    for (word, &bytes) in tail.iter().enumerate().skip(1) {
        holder = if len > 8 * word as u64 { bytes } else { holder };
    }
    holder >> (len.wrapping_neg() % 8 * 8) & 0xff
}

/// The top bit of the first byte that is zero, and perhaps of later ones.
#[inline(always)]
pub(in crate::store::csv) fn zero_bytes(word: u64) -> u64 {
    word.wrapping_sub(EACH_BYTE) & !word & TOP_BITS
}

/// Whether no byte is above nine.
#[inline(always)]
pub(super) fn are_digits(values: u64) -> bool {
    (values.wrapping_add(EACH_BYTE * 0x76) | values) & TOP_BITS == 0
}

/// The number whose digits these bytes are, the first lowest in the word.
#[inline(always)]
pub(super) fn eight_digits(values: u64) -> u64 {
    let pairs = values.wrapping_mul(10).wrapping_add(values >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    (fours & 0xffff) * 10_000 + (fours >> 32)
}
