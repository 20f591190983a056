//! Numbers, dates and symbol codes are all computed as 64-bit words, and stored in as few bytes as
//! they need. So each kernel exists once for integers and once for floats.

use bytemuck::Pod;

use super::{DataType, Mask};

/// How words are laid out in a chunk. The integer widths are in order of size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Width {
    U8,
    I16,
    I32,
    /// The word itself: `i64`, `u64` or `f64`.
    Full,
    F32,
}

impl Width {
    /// The width that holds every value of a type, as Arrow stores it.
    pub(crate) fn natural(dtype: DataType) -> Width {
        match dtype {
            DataType::U8 | DataType::Null => Width::U8,
            DataType::I16 => Width::I16,
            DataType::I32 | DataType::Date | DataType::Time => Width::I32,
            DataType::F32 => Width::F32,
            _ => Width::Full,
        }
    }

    /// The least width that holds these integers.
    pub(crate) fn holding(bounds: Bounds) -> Width {
        let narrow = [Width::U8, Width::I16, Width::I32];
        narrow.into_iter().find(|width| width.bounds().covers(bounds)).unwrap_or(Width::Full)
    }

    /// The integers that it holds.
    pub(crate) fn bounds(self) -> Bounds {
        Bounds::of_type(match self {
            Width::U8 => DataType::U8,
            Width::I16 => DataType::I16,
            Width::I32 => DataType::I32,
            _ => DataType::I64,
        })
    }

    pub(crate) fn bytes(self) -> usize {
        with_width!(self, T => size_of::<T>())
    }
}

/// The Rust type of one [`Width`].
pub(crate) trait Stored: Pod + Send + Sync {
    fn widen(self) -> u64;
    fn narrow(word: u64) -> Self;
}

macro_rules! stored_integers {
    ($($integer:ty),*) => {$(
        impl Stored for $integer {
            #[inline(always)]
            fn widen(self) -> u64 {
                self as u64
            }

            #[inline(always)]
            fn narrow(word: u64) -> Self {
                word as Self
            }
        }
    )*};
}

stored_integers!(u8, i16, i32, i64);

impl Stored for f32 {
    #[inline(always)]
    fn widen(self) -> u64 {
        f64::from(self).to_bits()
    }

    #[inline(always)]
    fn narrow(word: u64) -> f32 {
        f64::from_bits(word) as f32
    }
}

/// Evaluates `$body` with `$T` as the [`Stored`] type of a width.
macro_rules! with_width {
    ($width:expr, $T:ident => $body:expr) => {
        match $width {
            $crate::data::word::Width::U8 => {
                type $T = u8;
                $body
            }
            $crate::data::word::Width::I16 => {
                type $T = i16;
                $body
            }
            $crate::data::word::Width::I32 => {
                type $T = i32;
                $body
            }
            $crate::data::word::Width::Full => {
                type $T = i64;
                $body
            }
            $crate::data::word::Width::F32 => {
                type $T = f32;
                $body
            }
        }
    };
}

pub(crate) use with_width;

/// Stores `words` into `bytes`, which has room for exactly that many at this width.
pub(crate) fn store(words: &[u64], width: Width, bytes: &mut [u8]) {
    with_width!(width, T => {
        let stored: &mut [T] = bytemuck::cast_slice_mut(bytes);
        crate::runtime::simd::vectorized!({
            stored.iter_mut().zip(words).for_each(|(slot, &word)| *slot = T::narrow(word));
        })
    });
}

/// The least and greatest that some words can be, read as `i64`. It says nothing of nulls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Bounds {
    pub(crate) min: i64,
    pub(crate) max: i64,
}

impl Bounds {
    pub(crate) const ANY: Bounds = Bounds { min: i64::MIN, max: i64::MAX };

    pub(crate) fn new(min: i64, max: i64) -> Bounds {
        Bounds { min, max }
    }

    pub(crate) fn exactly(value: i64) -> Bounds {
        Bounds::new(value, value)
    }

    /// Those of the positions in something of length `len`.
    pub(crate) fn below(len: usize) -> Bounds {
        Bounds::new(0, len.max(1) as i64 - 1)
    }

    pub(crate) fn of_type(dtype: DataType) -> Bounds {
        match dtype {
            DataType::B8 | DataType::Null => Bounds::new(0, 1),
            DataType::U8 => Bounds::new(0, u8::MAX.into()),
            DataType::I16 => Bounds::new(i16::MIN.into(), i16::MAX.into()),
            DataType::I32 | DataType::Date | DataType::Time => {
                Bounds::new(i32::MIN.into(), i32::MAX.into())
            }
            _ => Bounds::ANY,
        }
    }

    pub(crate) fn of_words(words: &[i64]) -> Option<Bounds> {
        let first = Bounds::exactly(*words.first()?);
        Some(crate::runtime::simd::vectorized!({
            words.iter().fold(first, |bounds, &word| bounds.union(Bounds::exactly(word)))
        }))
    }

    #[inline(always)]
    pub(crate) fn union(self, other: Bounds) -> Bounds {
        Bounds::new(self.min.min(other.min), self.max.max(other.max))
    }

    #[inline(always)]
    pub(crate) fn contains(self, value: i64) -> bool {
        (self.min <= value) & (value <= self.max)
    }

    pub(crate) fn covers(self, other: Bounds) -> bool {
        self.union(other) == self
    }

    /// The distance from `min` to `max`.
    pub(crate) fn span(self) -> u64 {
        self.max.abs_diff(self.min)
    }
}

/// The values that pass a comparison with constants.
#[derive(Clone, Copy)]
pub(crate) enum Interval {
    Integers(Bounds),
    /// The least and the greatest, neither of which is NaN.
    Floats([f64; 2]),
}

impl Interval {
    /// The lanes whose words are within it.
    pub(crate) fn lanes(self, words: &[u64]) -> Mask {
        match self {
            Interval::Integers(bounds) => {
                Mask::of_words(words, words, move |word, _| bounds.contains(word as i64))
            }
            Interval::Floats([low, high]) => {
                let floats = bytemuck::cast_slice(words);
                Mask::of_words(floats, floats, move |x: f64, _| (low <= x) & (x <= high))
            }
        }
    }
}

/// How a word maps to a key: an `i64` that sorts, groups and matches as its value does. Every sort,
/// hash table and `min` goes through this one definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum KeyMap {
    Signed,
    Unsigned,
    Float,
}

impl KeyMap {
    pub(crate) fn of(dtype: DataType) -> KeyMap {
        match dtype {
            DataType::U64 => KeyMap::Unsigned,
            DataType::F32 | DataType::F64 => KeyMap::Float,
            _ => KeyMap::Signed,
        }
    }

    /// All NaNs become one key above infinity, and -0.0 becomes the key of 0.0.
    #[inline(always)]
    pub(crate) fn key(self, word: u64) -> i64 {
        const NAN_KEY: i64 = 0x7ff8 << 48;
        match self {
            KeyMap::Signed => word as i64,
            KeyMap::Unsigned => word as i64 ^ i64::MIN,
            KeyMap::Float => {
                let magnitude = word as i64 & i64::MAX;
                let signed = if (word as i64) < 0 { -magnitude } else { magnitude };
                if f64::from_bits(word).is_nan() { NAN_KEY } else { signed }
            }
        }
    }

    #[inline(always)]
    pub(crate) fn word(self, key: i64) -> u64 {
        match self {
            KeyMap::Signed => key as u64,
            KeyMap::Unsigned => (key ^ i64::MIN) as u64,
            KeyMap::Float => key.unsigned_abs() | (key & i64::MIN) as u64,
        }
    }
}
