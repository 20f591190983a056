//! Kernels that turn values into key words, for grouping, matching and sorting.

use super::Kernel;
use super::loops::map;
use crate::data::Mask;
use crate::data::word::{Bounds, KeyMap};
use crate::runtime::simd::vectorized;

/// Words to keys, complemented if `descending`.
pub(crate) fn encode(keys: KeyMap, descending: bool) -> Kernel {
    let flip = -i64::from(descending);
    map(move |word: u64| keys.key(word) ^ flip)
}

/// The inverse of [`encode`].
pub(crate) fn decode(keys: KeyMap, descending: bool) -> Kernel {
    let flip = -i64::from(descending);
    map(move |key: i64| keys.word(key ^ flip))
}

/// A key as one digit of a packed word: its distance from the least key, in steps, with a further
/// value for null. Digits sort as their keys do.
#[derive(Clone, Copy)]
pub(crate) struct Digit {
    pub(crate) bounds: Bounds,
    pub(crate) step: u64,
    /// If there are nulls: whether they come first.
    pub(crate) nulls_first: Option<bool>,
}

impl Digit {
    /// How many values it has.
    pub(crate) fn size(self) -> u128 {
        u128::from(self.bounds.span() / self.step) + 1 + u128::from(self.nulls_first.is_some())
    }

    /// Takes the key and, if it is not the first digit, the word so far, which has `earlier` values.
    pub(crate) fn kernel(self, earlier: u128) -> Kernel {
        let is_narrow = self.step == 1 && earlier.max(self.size()) < 1 << 32;
        let (min, size, shift) =
            (self.bounds.min as u64, self.size() as u64, self.step.trailing_zeros());
        let (first, null) =
            if self.nulls_first == Some(true) { (1, 0) } else { (0, size.wrapping_sub(1)) };
        // The division is exact, so it is a shift and a product with the inverse modulo 2^64.
        let odd = self.step >> shift;
        let inverse =
            (0..5).fold(odd, |x, _| x.wrapping_mul(2_u64.wrapping_sub(odd.wrapping_mul(x))));
        Kernel::new(move |call, out| {
            let (key, digits) = (call.args[0], out.words_mut::<u64>());
            let (keys, earlier) =
                (key.words::<u64>(), call.args[call.args.len() - 1].words::<u64>());
            let size = if call.args.len() > 1 { size } else { 0 };
            let rows = digits.iter_mut().zip(keys).zip(earlier);
            vectorized!(match is_narrow {
                // Products of 32 bits are several times quicker.
                true => rows.for_each(|((digit, key), &earlier)| {
                    let earlier = u64::from(earlier as u32) * u64::from(size as u32);
                    *digit = key.wrapping_sub(min).wrapping_add(first).wrapping_add(earlier);
                }),
                false => rows.for_each(|((digit, key), earlier)| {
                    let own = (key.wrapping_sub(min) >> shift).wrapping_mul(inverse);
                    *digit = own.wrapping_add(first).wrapping_add(earlier.wrapping_mul(size));
                }),
            });
            for lane in (!key.valid & Mask::first(key.len())).iter() {
                digits[lane] = earlier[lane].wrapping_mul(size).wrapping_add(null);
            }
        })
        .handling_nulls()
    }
}

/// One of `count` words that tell apart all texts shorter than them, and those from longer ones.
pub(crate) fn text_word(word: usize, count: usize) -> Kernel {
    Kernel::new(move |call, out| {
        call.args[0].texts.write_words(word, word + 1 == count, out.words_mut())
    })
}
