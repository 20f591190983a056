//! Inner products of bytes and of half bytes. Left to itself, the compiler takes 8 at a time where AVX2 can
//! take 32.

#![allow(unsafe_code)]

/// A way to multiply bytes, chosen once so that a loop need not ask the processor.
#[derive(Clone, Copy)]
pub(crate) struct ByteProduct {
    #[cfg(target_arch = "x86_64")]
    has_avx2: bool,
}

impl ByteProduct {
    pub(crate) fn detect() -> ByteProduct {
        ByteProduct {
            #[cfg(target_arch = "x86_64")]
            has_avx2: is_x86_feature_detected!("avx2"),
        }
    }

    /// The bytes are `i8`s above -128, and fill whole blocks of 64.
    #[inline(always)]
    pub(crate) fn of(self, a: &[u8], b: &[u8]) -> i32 {
        #[cfg(target_arch = "x86_64")]
        if self.has_avx2 {
            // SAFETY: `detect` found the instructions.
            return unsafe { with_avx2(a, b) };
        }
        portable(a, b)
    }

    /// Each block of `b` has 128 unsigned numbers: 64 in its low halves, and then 64 in its high.
    #[inline(always)]
    pub(crate) fn with_halves(self, a: &[u8], b: &[u8]) -> i32 {
        #[cfg(target_arch = "x86_64")]
        if self.has_avx2 {
            // SAFETY: `detect` found the instructions.
            return unsafe { halves_with_avx2(a, b) };
        }
        portable_halves(a, b)
    }
}

#[inline(always)]
fn portable_halves(a: &[u8], b: &[u8]) -> i32 {
    let block = |(a, b): (&[u8; 128], &[u8; 64])| {
        portable(&a[..64], &b.map(|byte| byte & 15)) + portable(&a[64..], &b.map(|byte| byte >> 4))
    };
    a.as_chunks().0.iter().zip(b.as_chunks().0).map(block).sum()
}

#[inline(always)]
fn portable(a: &[u8], b: &[u8]) -> i32 {
    let product = |(&a, &b): (&u8, &u8)| i32::from(a as i8) * i32::from(b as i8);
    a.iter().zip(b).map(product).fold(0, i32::wrapping_add)
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
#[inline]
fn with_avx2(a: &[u8], b: &[u8]) -> i32 {
    use std::arch::x86_64::*;
    let (mut sums, ones) = (_mm256_setzero_si256(), _mm256_set1_epi16(1));
    for (a, b) in a.as_chunks::<64>().0.iter().zip(b.as_chunks::<64>().0) {
        let ([a, c], [b, d]): ([__m256i; 2], [__m256i; 2]) =
            (bytemuck::cast(*a), bytemuck::cast(*b));
        // The instruction wants one side unsigned, so its signs move to the other.
        let low = _mm256_maddubs_epi16(_mm256_abs_epi8(a), _mm256_sign_epi8(b, a));
        let high = _mm256_maddubs_epi16(_mm256_abs_epi8(c), _mm256_sign_epi8(d, c));
        let both = _mm256_add_epi32(_mm256_madd_epi16(low, ones), _mm256_madd_epi16(high, ones));
        sums = _mm256_add_epi32(sums, both);
    }
    bytemuck::cast::<_, [i32; 8]>(sums).into_iter().fold(0, i32::wrapping_add)
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
#[inline]
fn halves_with_avx2(a: &[u8], b: &[u8]) -> i32 {
    use std::arch::x86_64::*;
    let (mut sums, ones, low) =
        (_mm256_setzero_si256(), _mm256_set1_epi16(1), _mm256_set1_epi8(15));
    for (a, b) in a.as_chunks::<128>().0.iter().zip(b.as_chunks::<64>().0) {
        let (a, b): ([__m256i; 4], [__m256i; 2]) = (bytemuck::cast(*a), bytemuck::cast(*b));
        let times = |halves, a| _mm256_maddubs_epi16(_mm256_and_si256(halves, low), a);
        let high = |b| _mm256_srli_epi16::<4>(b);
        let lows = _mm256_add_epi16(times(b[0], a[0]), times(b[1], a[1]));
        let highs = _mm256_add_epi16(times(high(b[0]), a[2]), times(high(b[1]), a[3]));
        sums = _mm256_add_epi32(sums, _mm256_madd_epi16(_mm256_add_epi16(lows, highs), ones));
    }
    bytemuck::cast::<_, [i32; 8]>(sums).into_iter().sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_gives_the_plain_sum() {
        let mut random = fastrand::Rng::with_seed(1);
        for len in [0, 128, 384] {
            let mut any = || Vec::from_iter((0..len).map(|_| random.i8(-127..) as u8));
            let all = [any(), any(), vec![127; len], vec![-127_i8 as u8; len]];
            for (a, b) in all.iter().flat_map(|a| all.iter().map(move |b| (a, b))) {
                assert_eq!(ByteProduct::detect().of(a, b), portable(a, b));
                assert_eq!(ByteProduct::detect().with_halves(a, b), portable_halves(a, b));
            }
        }
    }
}
