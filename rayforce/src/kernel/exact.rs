//! Numbers and times of any type on one scale, with nothing rounded. This is the plain definition
//! that the fast kernels shortcut, and the path for mixes that they do not cover.

use std::cmp::Ordering;

use rayforce_syntax::calendar::{NANOS_PER_DAY, NANOS_PER_MILLI, RAYFALL_EPOCH_DAY};
use rayforce_syntax::decimal::{MAX_SCALE, units_in_one};

use crate::data::word::{Bounds, KeyMap};
use crate::data::{DataType, Value};

/// Integers up to this size are all floats too.
pub(crate) const FLOAT_INTEGERS: Bounds = Bounds { min: -(1 << 53), max: 1 << 53 };

/// The nanoseconds in one count of a temporal type; 1 for a number.
pub(crate) fn unit(dtype: DataType) -> i64 {
    match dtype {
        DataType::Date => NANOS_PER_DAY,
        DataType::Time => NANOS_PER_MILLI,
        _ => 1,
    }
}

/// Whether words of these types can be compared as they are.
pub(crate) fn are_alike(a: DataType, b: DataType) -> bool {
    KeyMap::of(a) == KeyMap::of(b) && unit(a) == unit(b) && a.scale() == b.scale()
}

/// The units of the finest scale in one of this scale.
fn finest_units(scale: u8) -> i128 {
    units_in_one(MAX_SCALE - scale).into()
}

/// The count of 2000-01-01 in an instant's type; 0 for any other type.
pub(super) fn rayfall_epoch(dtype: DataType) -> i64 {
    if dtype.is_instant() { RAYFALL_EPOCH_DAY * NANOS_PER_DAY / unit(dtype) } else { 0 }
}

/// The integer in a word.
#[inline]
pub(crate) fn widen(dtype: DataType, word: u64) -> i128 {
    if dtype == DataType::U64 { word.into() } else { (word as i64).into() }
}

/// The word of an integer, if the type holds it.
#[inline]
pub(crate) fn narrow(dtype: DataType, integer: i128) -> Option<u64> {
    match dtype {
        DataType::U64 => integer.try_into().ok(),
        _ => integer
            .try_into()
            .ok()
            .filter(|&n| Bounds::of_type(dtype).contains(n))
            .map(|n| n as u64),
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Exact {
    /// An integer, or nanoseconds.
    Integer(i128),
    Float(f64),
    /// Units of the finest scale.
    Decimal(i128),
}

impl Exact {
    #[inline]
    pub(crate) fn new(dtype: DataType, word: u64) -> Exact {
        match dtype {
            DataType::F32 | DataType::F64 => Exact::Float(f64::from_bits(word)),
            DataType::Decimal(scale) => Exact::Decimal(widen(dtype, word) * finest_units(scale)),
            _ => Exact::Integer(widen(dtype, word) * i128::from(unit(dtype))),
        }
    }

    /// An integer or a decimal, in units of the finest scale.
    #[inline]
    pub(crate) fn finest(self) -> Option<i128> {
        match self {
            Exact::Integer(n) => n.checked_mul(finest_units(0)),
            Exact::Decimal(units) => Some(units),
            Exact::Float(_) => None,
        }
    }

    /// The greatest count of a type other than a float that is not above it. NaN is above all.
    #[inline]
    pub(crate) fn floor_in(self, dtype: DataType) -> i128 {
        match self {
            Exact::Integer(n) => {
                n.div_euclid(unit(dtype).into()) * i128::from(units_in_one(dtype.scale()))
            }
            Exact::Decimal(units) => units.div_euclid(finest_units(dtype.scale())),
            Exact::Float(x) if x.is_nan() => i128::MAX,
            Exact::Float(x) => x.floor() as i128,
        }
    }

    /// `None` if either is NaN, or for a decimal and a float.
    #[inline]
    pub(crate) fn compare(self, other: Exact) -> Option<Ordering> {
        match (self, other) {
            (Exact::Integer(a), Exact::Integer(b)) => Some(a.cmp(&b)),
            (Exact::Float(a), Exact::Float(b)) => a.partial_cmp(&b),
            (Exact::Integer(a), Exact::Float(b)) => {
                let fraction = if b.is_infinite() { 0.0 } else { b.fract() };
                Some(a.cmp(&(b as i128)).then(0.0.partial_cmp(&fraction)?))
            }
            (Exact::Float(_), Exact::Integer(_)) => other.compare(self).map(Ordering::reverse),
            _ => Some(self.finest()?.cmp(&other.finest()?)),
        }
    }

    /// The word of the same value in a type, if that type has one.
    #[inline]
    pub(crate) fn word_in(self, dtype: DataType) -> Option<u64> {
        let word = match (self, dtype.is_float()) {
            (Exact::Float(x), true) if x.is_nan() => return Some(x.to_bits()),
            (Exact::Float(x), true) => x.to_bits(),
            (Exact::Integer(n), true) => (n as f64).to_bits(),
            (Exact::Decimal(_), true) => return None,
            (_, false) => narrow(dtype, self.floor_in(dtype))?,
        };
        let stored = Value::from_word(dtype, word).word()?;
        (Exact::new(dtype, stored).compare(self) == Some(Ordering::Equal)).then_some(stored)
    }
}
