//! Packs the items that a mask keeps, eight at a time where the processor can shuffle them.

#![allow(unsafe_code)]

use bytemuck::Pod;

/// For each byte, the positions of its set bits.
#[cfg(target_arch = "x86_64")]
static SET_BITS: [[u8; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut byte = 0;
    while byte < table.len() {
        let (mut rest, mut found) = (byte, 0);
        while rest != 0 {
            table[byte][found] = rest.trailing_zeros() as u8;
            (rest, found) = (rest & (rest - 1), found + 1);
        }
        byte += 1;
    }
    table
};

/// Writes the items of `from` whose bits are set to the front of `to`, and counts them. `to` must
/// have room for them, and the rest of it is left arbitrary. No bit is set past the items.
#[inline]
pub(crate) fn compress<T: Pod>(from: &[T], mask: &[u64], to: &mut [T]) -> usize {
    #[cfg(target_arch = "x86_64")]
    if size_of::<T>() <= 8 && x86::is_supported() {
        // SAFETY: the processor has the features.
        return unsafe { x86::compress(from, mask, to) };
    }
    by_blocks(from, mask, to, pick)
}

/// `dense` packs a whole block, of which it keeps many, into as much room.
#[inline(always)]
fn by_blocks<T: Pod>(
    from: &[T],
    mask: &[u64],
    to: &mut [T],
    dense: impl Fn(&[T], u64, &mut [T]),
) -> usize {
    let mut count = 0;
    for (block, &bits) in from.chunks(64).zip(mask) {
        let (kept, room) = (bits.count_ones() as usize, &mut to[count..]);
        match kept > size_of::<T>().max(4) && block.len() == 64 && room.len() >= 64 {
            true => dense(block, bits, room),
            false => pick(block, bits, room),
        }
        count += kept;
    }
    count
}

#[inline(always)]
fn pick<T: Pod>(block: &[T], mut bits: u64, to: &mut [T]) {
    for slot in &mut to[..bits.count_ones() as usize] {
        *slot = block[bits.trailing_zeros() as usize];
        bits &= bits - 1;
    }
}

/// The bits of `word` that `mask` keeps, as the lowest.
#[inline]
pub(crate) fn compress_bits(word: u64, mask: u64) -> u64 {
    #[cfg(target_arch = "x86_64")]
    if x86::is_supported() {
        // SAFETY: the processor has BMI2.
        return unsafe { std::arch::x86_64::_pext_u64(word, mask) };
    }
    pick_bits(word, mask)
}

fn pick_bits(word: u64, mut mask: u64) -> u64 {
    (0..mask.count_ones()).fold(0, |packed, place| {
        let bit = word >> mask.trailing_zeros() & 1;
        mask &= mask - 1;
        packed | bit << place
    })
}

/// The highest bit of each byte.
#[inline(always)]
pub(crate) fn high_bits(bytes: &[u8; 64]) -> u64 {
    let mut bits = 0;
    for (group, &bytes) in bytes.as_chunks::<16>().0.iter().enumerate() {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 processor has SSE2.
        let some = unsafe { std::arch::x86_64::_mm_movemask_epi8(bytemuck::cast(bytes)) } as u16;
        #[cfg(not(target_arch = "x86_64"))]
        let some = multiplied_high_bits(bytes);
        bits |= u64::from(some) << (16 * group);
    }
    bits
}

#[cfg(any(test, not(target_arch = "x86_64")))]
#[inline(always)]
fn multiplied_high_bits(bytes: [u8; 16]) -> u16 {
    let gathered = |word: u64| {
        ((word & 0x8080_8080_8080_8080).wrapping_mul(0x0002_0408_1020_4081) >> 56) as u8
    };
    u16::from_le_bytes(bytemuck::cast::<_, [u64; 2]>(bytes).map(gathered))
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use bytemuck::{Pod, cast, cast_slice, cast_slice_mut, pod_read_unaligned};

    use super::SET_BITS;

    /// The first `N` entries of `SET_BITS`, for items that are two of the units being shuffled.
    const fn doubled<const N: usize, const UNITS: usize>() -> [[u8; UNITS]; N] {
        let (mut table, mut at) = ([[0; UNITS]; N], 0);
        while at < N * UNITS {
            let (bits, unit) = (at / UNITS, at % UNITS);
            table[bits][unit] = 2 * SET_BITS[bits][unit / 2] + (unit % 2) as u8;
            at += 1;
        }
        table
    }

    static OF_SHORTS: [[u8; 16]; 256] = doubled();
    static OF_WORDS: [[u8; 8]; 16] = doubled();

    #[inline]
    pub(super) fn is_supported() -> bool {
        is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("popcnt")
    }

    #[target_feature(enable = "avx2,bmi2,popcnt")]
    pub(super) fn compress<T: Pod>(from: &[T], mask: &[u64], to: &mut [T]) -> usize {
        let size = size_of::<T>();
        let (lanes, step) = if size == 8 { (4, 32) } else { (8, 8 * size) };
        let low = |bytes: [u8; 8]| _mm_cvtsi64_si128(i64::from_ne_bytes(bytes));
        super::by_blocks(from, mask, to, |block, bits, room| {
            let block: &[u8] = cast_slice(&block[..64]);
            let (room, mut at): (&mut [u8], _) = (cast_slice_mut(&mut room[..64]), 0);
            for group in 0..64 / lanes {
                let kept = (bits >> (group * lanes)) as usize % (1 << lanes);
                let items = &block[group * step..][..step];
                // SAFETY: `at` is at most `group * step`, so the range ends within the 64 items.
                let out = unsafe { room.get_unchecked_mut(at..at + step) };
                let packed: [u8; 32] = cast(match size {
                    1 => _mm256_castsi128_si256(_mm_shuffle_epi8(
                        low(pod_read_unaligned(items)),
                        low(SET_BITS[kept]),
                    )),
                    2 => _mm256_castsi128_si256(_mm_shuffle_epi8(
                        pod_read_unaligned(items),
                        cast(OF_SHORTS[kept]),
                    )),
                    _ => {
                        let order = if size == 4 { SET_BITS[kept] } else { OF_WORDS[kept] };
                        let order = _mm256_cvtepu8_epi32(low(order));
                        _mm256_permutevar8x32_epi32(pod_read_unaligned(items), order)
                    }
                });
                out.copy_from_slice(&packed[..step]);
                at += kept.count_ones() as usize * size;
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use bytemuck::cast;

    use super::*;

    fn check<T: Pod + PartialEq + std::fmt::Debug>(item: fn(u128) -> T) {
        let mut random = fastrand::Rng::with_seed(1);
        for (len, percent) in [(0, 50), (63, 50), (64, 100), (700, 3), (700, 50), (1024, 97)] {
            let from = Vec::from_iter((0..len).map(|_| item(random.u128(..))));
            let (mut mask, mut wanted) = ([0; 16], Vec::new());
            for lane in (0..len).filter(|_| random.u8(..100) < percent) {
                mask[lane / 64] |= 1 << (lane % 64);
                wanted.push(from[lane]);
            }
            for room in [wanted.len(), len] {
                let mut to = vec![T::zeroed(); room];
                assert_eq!(compress(&from, &mask, &mut to), wanted.len());
                assert_eq!(to[..wanted.len()], wanted);
            }
        }
    }

    #[test]
    fn every_size_of_item_is_packed_as_a_filter_would() {
        check(|n| n as u8);
        check(|n| n as u16);
        check(|n| n as u32);
        check(|n| n as u64);
        check(|n| n);
    }

    #[test]
    fn bits_are_packed_alike_on_any_processor() {
        assert_eq!(pick_bits(0b1011_0010, 0b1100_0110), 0b1001);
        let mut random = fastrand::Rng::with_seed(2);
        for (word, mask) in (0..100).map(|_| (random.u64(..), random.u64(..))) {
            assert_eq!(compress_bits(word, mask), pick_bits(word, mask));
            let bytes: [u64; 8] = [word, mask, 0, 0, 0, 0, 0, 0];
            let portable = multiplied_high_bits(cast([word, mask]));
            assert_eq!(high_bits(&cast(bytes)), portable.into());
        }
    }
}
