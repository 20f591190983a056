//! Morsels, and sets of their rows.

use std::ops::{BitAnd, BitAndAssign, BitOr, BitXor, Not, Range};

use crate::runtime::compress::{compress, compress_bits, high_bits};
use crate::runtime::simd::vectorized;

/// The rows that are computed together. A few vectors of this length fit the L1 cache.
pub(crate) const MORSEL: usize = 1024;

/// Cuts `rows` into ranges of at most `size`.
pub(crate) fn ranges(rows: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    rows.clone().step_by(size).map(move |start| start..rows.end.min(start.saturating_add(size)))
}

pub(crate) fn morsels(rows: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    ranges(rows, MORSEL)
}

/// A set of lanes, the positions within a morsel.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Mask(pub(crate) [u64; MORSEL / 64]);

/// Each lane's number.
pub(crate) static LANES: [u16; MORSEL] = {
    let (mut lanes, mut lane) = ([0; MORSEL], 0);
    while lane < MORSEL {
        (lanes[lane], lane) = (lane as u16, lane + 1);
    }
    lanes
};

impl Mask {
    pub(crate) const NONE: Mask = Mask([0; MORSEL / 64]);
    pub(crate) const ALL: Mask = Mask([u64::MAX; MORSEL / 64]);

    /// The lanes below `len`.
    #[inline]
    pub(crate) fn first(len: usize) -> Mask {
        if len >= MORSEL {
            return Mask::ALL;
        }
        const WORDS: usize = MORSEL / 64;
        static ONES_THEN_ZEROS: [[u64; WORDS]; 2] = [Mask::ALL.0, Mask::NONE.0];
        let mut mask = Mask::NONE;
        mask.0.copy_from_slice(&ONES_THEN_ZEROS.as_flattened()[WORDS - len / 64..][..WORDS]);
        mask.0[len / 64] = (1 << (len % 64)) - 1;
        mask
    }

    /// The lanes below `len` that pass `test`.
    #[inline]
    pub(crate) fn from_fn(len: usize, mut test: impl FnMut(usize) -> bool) -> Mask {
        let mut mask = Mask::NONE;
        for (word, start) in mask.0.iter_mut().zip((0..len).step_by(64)) {
            let lanes = start..len.min(start + 64);
            *word = lanes.fold(0, |bits, lane| bits | u64::from(test(lane)) << (lane % 64));
        }
        mask
    }

    #[inline(always)]
    pub(crate) fn get(&self, lane: usize) -> bool {
        self.0[lane / 64] >> (lane % 64) & 1 == 1
    }

    #[inline(always)]
    pub(crate) fn set(&mut self, lane: usize, on: bool) {
        let word = &mut self.0[lane / 64];
        *word = *word & !(1 << (lane % 64)) | u64::from(on) << (lane % 64);
    }

    /// Keeps the lanes below `at`, and puts `later` after them.
    #[inline]
    pub(crate) fn splice(&mut self, at: usize, later: &Mask) {
        match at {
            0 => *self = *later,
            _ => {
                let (first, shift) = (at / 64, at % 64);
                let mut carried = self.0.get(first).map_or(0, |word| word & !(u64::MAX << shift));
                for (word, later) in self.0[first..].iter_mut().zip(later.0) {
                    *word = carried | later << shift;
                    carried = later.checked_shr(64 - shift as u32).unwrap_or(0);
                }
            }
        }
    }

    /// Its bits in the lanes of `kept`, moved together.
    pub(crate) fn compressed(&self, kept: &Mask) -> Mask {
        let (mut packed, mut len) = (Mask::NONE, 0);
        for (&word, &kept) in self.0.iter().zip(&kept.0).filter(|(_, kept)| **kept != 0) {
            let bits = u128::from(compress_bits(word, kept)) << (len % 64);
            packed.0[len / 64] |= bits as u64;
            if let Some(next) = packed.0.get_mut(len / 64 + 1) {
                *next = (bits >> 64) as u64;
            }
            len += kept.count_ones() as usize;
        }
        packed
    }

    pub(crate) fn count(&self) -> usize {
        vectorized!(self.0.iter().map(|word| word.count_ones() as usize).sum())
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        *self == Mask::NONE
    }

    /// Its lanes, in order.
    #[inline]
    pub(crate) fn iter(&self) -> impl Iterator<Item = usize> + use<> {
        let (words, mut next, mut bits) = (self.0, 0, 0_u64);
        std::iter::from_fn(move || {
            while bits == 0 {
                (bits, next) = (*words.get(next)?, next + 1);
            }
            let lane = 64 * (next - 1) + bits.trailing_zeros() as usize;
            bits &= bits - 1;
            Some(lane)
        })
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        const { assert!(cfg!(target_endian = "little"), "Arrow's layout is little-endian") };
        bytemuck::cast_slice(&self.0)
    }

    /// The lanes in which `test` holds of two words.
    #[inline]
    pub(crate) fn of_words<A: Copy>(a: &[A], b: &[A], test: impl Fn(A, A) -> bool + Copy) -> Mask {
        #[inline(always)]
        fn pack<A: Copy>(a: &[A], b: &[A], test: impl Fn(A, A) -> bool) -> u64 {
            let mut bits = 0;
            for (lane, (&a, &b)) in a.iter().zip(b).enumerate() {
                bits |= u64::from(test(a, b)) << lane;
            }
            bits
        }
        vectorized!({
            let mut mask = Mask::NONE;
            let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<64>(), b.as_chunks::<64>());
            for ((word, a), b) in mask.0.iter_mut().zip(a).zip(b) {
                *word = pack(a, b, test);
            }
            if !a_rest.is_empty() {
                mask.0[a.len()] = pack(a_rest, b_rest, test);
            }
            mask
        })
    }

    /// Like [`Self::of_words`], and quicker for items of other sizes.
    #[inline]
    pub(crate) fn of_items<T: Copy>(a: &[T], b: &[T], test: impl Fn(T, T) -> bool) -> Mask {
        vectorized!({
            let mut mask = Mask::NONE;
            for ((word, a), b) in mask.0.iter_mut().zip(a.chunks(64)).zip(b.chunks(64)) {
                let mut flags = [0; 64];
                match (a.first_chunk::<64>(), b.first_chunk::<64>()) {
                    (Some(a), Some(b)) => {
                        for lane in 0..64 {
                            flags[lane] = 255 * u8::from(test(a[lane], b[lane]))
                        }
                    }
                    _ => {
                        for ((flag, &a), &b) in flags.iter_mut().zip(a).zip(b) {
                            *flag = 255 * u8::from(test(a, b))
                        }
                    }
                }
                *word = high_bits(&flags);
            }
            mask
        })
    }

    pub(crate) fn of_lanes(lanes: &[u16]) -> Mask {
        let mut mask = Mask::NONE;
        lanes.iter().for_each(|&lane| mask.0[usize::from(lane) / 64] |= 1 << (lane % 64));
        mask
    }

    /// Lists its lanes in `buffer`.
    pub(crate) fn lanes<'b>(&self, buffer: &'b mut [u16; MORSEL]) -> &'b [u16] {
        let count = compress(&LANES, &self.0, buffer);
        &buffer[..count]
    }
}

/// Derived, it would call `memcmp`.
impl PartialEq for Mask {
    #[inline]
    fn eq(&self, other: &Mask) -> bool {
        self.0.iter().zip(&other.0).fold(0, |differing, (a, b)| differing | (a ^ b)) == 0
    }
}

macro_rules! lanewise {
    ($($operator:ident $method:ident),*) => {$(
        impl $operator for Mask {
            type Output = Mask;

            #[inline]
            fn $method(self, other: Mask) -> Mask {
                Mask(std::array::from_fn(|i| self.0[i].$method(other.0[i])))
            }
        }
    )*};
}

lanewise!(BitAnd bitand, BitOr bitor, BitXor bitxor);

impl BitAndAssign for Mask {
    #[inline]
    fn bitand_assign(&mut self, other: Mask) {
        *self = *self & other;
    }
}

impl Not for Mask {
    type Output = Mask;

    #[inline]
    fn not(self) -> Mask {
        self ^ Mask::ALL
    }
}
