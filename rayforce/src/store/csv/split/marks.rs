//! Finds the delimiters and line breaks that are outside quotes, 64 bytes at a time.
//!
//! The compiler does not turn comparisons into bit masks by itself, so that step is written for each
//! instruction set. The only unsafe act is to call one, once the processor is known to have it.

#![allow(unsafe_code)]

use std::ops::Range;

use super::QUOTE;

type Block = [u8; 64];

#[derive(Debug, Default, PartialEq)]
pub(super) struct Marked {
    /// How many marks follow the first.
    pub(super) count: usize,
    pub(super) line_breaks: usize,
    pub(super) has_quotes: bool,
    pub(super) has_doubled_quotes: bool,
    pub(super) is_ascii: bool,
}

struct Job<'a> {
    text: &'a [u8],
    within: Range<usize>,
    delimiter: u8,
    enough: usize,
    marks: &'a mut Vec<u32>,
}

/// Sets `marks` to the start of the range and the offset after each separator, until there are
/// `enough`. Gives `None` if a quote neither starts a field, ends one, nor is doubled.
pub(super) fn find(
    text: &[u8],
    within: Range<usize>,
    delimiter: u8,
    enough: usize,
    marks: &mut Vec<u32>,
) -> Option<Marked> {
    versions().next()?(Job { text, within, delimiter, enough, marks })
}

type Version = fn(Job<'_>) -> Option<Marked>;

/// Those that this processor can run, fastest first.
fn versions() -> impl Iterator<Item = Version> {
    #[cfg(target_arch = "x86_64")]
    let particular = x86::versions();
    #[cfg(not(target_arch = "x86_64"))]
    let particular = std::iter::empty();
    particular.chain([portable as Version])
}

fn portable(job: Job<'_>) -> Option<Marked> {
    job.run(|block, byte| matches(block, [byte]), |block| block.is_ascii(), list_bits)
}

/// A bit for each byte of the block that is one of `wanted`.
#[inline(always)]
pub(super) fn matches<const N: usize>(block: &Block, wanted: [u8; N]) -> u64 {
    let mut flags = [0_u8; 64];
    for (flag, &byte) in flags.iter_mut().zip(block) {
        *flag = wanted.iter().fold(false, |found, &mark| found | (byte == mark)).into();
    }
    // The product gathers the low bits of eight bytes into its top byte.
    let gather = |flags: u64| (flags.wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
    u64::from_le_bytes(bytemuck::cast::<_, [u64; 8]>(flags).map(gather))
}

/// Writes `base` plus the position of each bit, and then anything. Whole groups spare it branches.
#[inline(always)]
fn list_bits(mut bits: u64, base: u32, out: &mut [u32; 64]) {
    for group in out.as_chunks_mut::<8>().0 {
        for slot in group {
            *slot = base + bits.trailing_zeros();
            bits &= bits.wrapping_sub(1);
        }
        if bits == 0 {
            break;
        }
    }
}

impl Job<'_> {
    #[inline(always)]
    fn run(
        self,
        equal: impl Fn(&Block, u8) -> u64,
        is_ascii: impl Fn(&Block) -> bool,
        list: impl Fn(u64, u32, &mut [u32; 64]),
    ) -> Option<Marked> {
        let Job { text, within, delimiter, enough, marks } = self;
        if marks.len() < 1 + enough + 64 {
            marks.resize(1 + enough + 64, 0);
        }
        let (first, marks) = marks.split_first_mut()?;
        *first = within.start as u32;
        let mut found = Marked { is_ascii: true, ..Marked::default() };
        // What the last byte of the block before was, in the lowest bit; `was_quoted` fills its word.
        let (mut was_separator, mut was_closer, mut was_quoted) = (1, 0, 0_u64);
        let (text, mut start, mut padded) = (&text[..within.end], within.start, [0; 64]);
        while found.count < enough && start < text.len() {
            let block = text[start..].first_chunk().unwrap_or_else(|| {
                padded[..text.len() - start].copy_from_slice(&text[start..]);
                &padded
            });
            let (line_breaks, quotes) =
                (equal(block, b'\n') | equal(block, b'\r'), equal(block, QUOTE));
            let mut separators = line_breaks | equal(block, delimiter);
            found.is_ascii &= is_ascii(block);
            if found.has_quotes || quotes != 0 {
                let spread = |bits: u64, shift: u32| bits ^ (bits << shift);
                let quoted = [1, 2, 4, 8, 16, 32].into_iter().fold(quotes, spread) ^ was_quoted;
                let (openers, closers) = (quotes & quoted, quotes & !quoted);
                separators &= !quoted;
                let after_closers = closers << 1 | was_closer;
                let may_open = separators << 1 | was_separator | after_closers;
                if (openers & !may_open) | (after_closers & !(separators | openers)) != 0 {
                    return None;
                }
                found.has_quotes = true;
                found.has_doubled_quotes |= openers & after_closers != 0;
                (was_closer, was_quoted) = (closers >> 63, (quoted >> 63).wrapping_neg());
            }
            was_separator = separators >> 63;
            list(separators, start as u32 + 1, marks[found.count..].first_chunk_mut()?);
            found.count += separators.count_ones() as usize;
            found.line_breaks += (separators & line_breaks).count_ones() as usize;
            start += 64;
        }
        Some(found)
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use bytemuck::cast;

    use super::{Block, Job, Marked, Version, list_bits};

    pub(super) fn versions() -> impl Iterator<Item = Version> {
        let has_avx2 = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("popcnt");
        let has_avx512 = has_avx2 && is_x86_feature_detected!("avx512vbmi2");
        let versions: [Option<Version>; 2] = [
            // SAFETY: the processor has every feature that the function enables.
            has_avx512.then_some(|job| unsafe { avx512(job) }),
            // SAFETY: as above.
            has_avx2.then_some(|job| unsafe { avx2(job) }),
        ];
        versions.into_iter().flatten()
    }

    #[target_feature(enable = "avx2,bmi1,popcnt")]
    fn avx2(job: Job<'_>) -> Option<Marked> {
        let equal = |block: &Block, byte: u8| {
            let ([low, high], wanted) = (cast(*block), _mm256_set1_epi8(byte as i8));
            let low = _mm256_movemask_epi8(_mm256_cmpeq_epi8(low, wanted));
            cast([low, _mm256_movemask_epi8(_mm256_cmpeq_epi8(high, wanted))])
        };
        let is_ascii = |block: &Block| {
            let [low, high] = cast(*block);
            _mm256_movemask_epi8(_mm256_or_si256(low, high)) == 0
        };
        job.run(equal, is_ascii, list_bits)
    }

    #[target_feature(enable = "avx512vbmi2,bmi1,popcnt")]
    fn avx512(job: Job<'_>) -> Option<Marked> {
        let positions: __m512i = cast::<Block, _>(std::array::from_fn(|position| position as u8));
        let list = |bits: u64, base: u32, out: &mut [u32; 64]| {
            let packed: [__m128i; 4] = cast(_mm512_maskz_compress_epi8(bits, positions));
            let (base, groups) = (_mm512_set1_epi32(base as i32), out.as_chunks_mut::<16>().0);
            let widened = |group| cast(_mm512_add_epi32(_mm512_cvtepu8_epi32(group), base));
            (groups[0], groups[1]) = (widened(packed[0]), widened(packed[1]));
            if bits.count_ones() > 32 {
                (groups[2], groups[3]) = (widened(packed[2]), widened(packed[3]));
            }
        };
        job.run(
            |block, byte| _mm512_cmpeq_epi8_mask(cast(*block), _mm512_set1_epi8(byte as i8)),
            |block| _mm512_movepi8_mask(cast(*block)) == 0,
            list,
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_instruction_set_finds_the_same() {
        let mut random = fastrand::Rng::with_seed(0);
        let parts = [",", ",", ",", "\n", "\r\n", ",\"a,\"\"\",", "word", "é"];
        for _ in 0..500 {
            let kinds = random.usize(1..=parts.len());
            let text: String =
                (0..random.usize(..200)).map(|_| parts[random.usize(..kinds)]).collect();
            let run = |version: Version| {
                let (text, mut marks) = (text.as_bytes(), Vec::new());
                let job = Job {
                    text,
                    within: 0..text.len(),
                    delimiter: b',',
                    enough: 150,
                    marks: &mut marks,
                };
                let found = version(job).unwrap();
                (marks[..=found.count].to_vec(), found)
            };
            assert!(versions().all(|version| run(version) == run(portable)), "{text:?}");
        }
    }
}
