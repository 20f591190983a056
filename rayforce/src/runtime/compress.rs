//! Packs the words that a mask keeps, eight at a time, where the processor has an instruction for it.

#![allow(unsafe_code)]

/// Proof that the instruction exists.
#[derive(Clone, Copy)]
pub(crate) struct Compressor(());

impl Compressor {
    #[inline]
    pub(crate) fn detect() -> Option<Compressor> {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("popcnt") {
            return Some(Compressor(()));
        }
        None
    }

    /// Writes the kept words of `from`, or with none of `to` itself, to the front of `to`. Each byte
    /// of `mask` covers eight words, which both must have. The rest of `to` is left arbitrary.
    pub(crate) fn pack(self, from: Option<&[u64]>, mask: &[u8], to: &mut [u64]) {
        assert!(8 * mask.len() <= to.len().min(from.map_or(usize::MAX, <[u64]>::len)));
        #[cfg(target_arch = "x86_64")]
        {
            let to = to.as_mut_ptr();
            // SAFETY: `self` proves the features, and the lengths were just checked.
            unsafe { pack_avx512(from.map_or(to.cast_const(), <[u64]>::as_ptr), mask, to) }
        }
    }
}

/// # Safety
///
/// Both pointers must be valid for eight words for each byte of `mask`. They may be equal.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,popcnt")]
unsafe fn pack_avx512(from: *const u64, mask: &[u8], to: *mut u64) {
    use std::arch::x86_64::{_mm512_loadu_si512, _mm512_maskz_compress_epi64, _mm512_storeu_si512};
    let mut count = 0;
    for (group, &kept) in mask.iter().enumerate() {
        // SAFETY: `count` is at most `8 * group`, so both accesses end within this group.
        unsafe {
            let words = _mm512_loadu_si512(from.add(8 * group).cast());
            _mm512_storeu_si512(to.add(count).cast(), _mm512_maskz_compress_epi64(kept, words));
        }
        count += kept.count_ones() as usize;
    }
}
