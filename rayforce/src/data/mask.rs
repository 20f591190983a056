//! Morsels, and sets of their rows.

use std::ops::{BitAnd, BitAndAssign, BitOr, BitXor, Not, Range};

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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Mask(pub(crate) [u64; MORSEL / 64]);

/// For each byte, the positions of its set bits.
static SET_BITS: [[u16; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut byte = 0;
    while byte < table.len() {
        let (mut rest, mut found) = (byte, 0);
        while rest != 0 {
            table[byte][found] = rest.trailing_zeros() as u16;
            (rest, found) = (rest & (rest - 1), found + 1);
        }
        byte += 1;
    }
    table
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

    pub(crate) fn count(&self) -> usize {
        vectorized!(self.0.iter().map(|word| word.count_ones() as usize).sum())
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        *self == Mask::NONE
    }

    /// Its lanes, in order.
    #[inline]
    pub(crate) fn iter(&self) -> impl Iterator<Item = usize> + '_ {
        arrow_buffer::bit_iterator::BitIndexIterator::new(self.as_bytes(), 0, MORSEL)
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        const { assert!(cfg!(target_endian = "little"), "Arrow's layout is little-endian") };
        bytemuck::cast_slice(&self.0)
    }

    /// Lists its lanes in `buffer`, without a branch for each.
    pub(crate) fn lanes<'b>(&self, buffer: &'b mut [u16; MORSEL]) -> &'b [u16] {
        vectorized!({
            let mut count = 0;
            for (word, start) in self.0.iter().zip((0_u16..).step_by(64)) {
                if *word == 0 {
                    continue;
                }
                for (byte, offset) in
                    word.to_le_bytes().into_iter().zip([0, 8, 16, 24, 32, 40, 48, 56])
                {
                    let lanes = SET_BITS[usize::from(byte)].map(|bit| start + offset + bit);
                    buffer[count..count + 8].copy_from_slice(&lanes);
                    count += byte.count_ones() as usize;
                }
            }
            &buffer[..count]
        })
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
