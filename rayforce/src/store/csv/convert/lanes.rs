//! One column of a batch as arrays of words, on which one loop serves many cells at once.

use crate::store::csv::split::{Batch, QUOTE};

/// The most rows in a batch.
pub(in crate::store::csv) const LANES: usize = 256;
/// The most words that a cell is loaded as.
const WORDS: usize = 4;
/// The length of a cell that could not be loaded, which no quick path takes.
const UNLOADED: u64 = u32::MAX as u64;

pub(super) const EACH_BYTE: u64 = 0x0101_0101_0101_0101;

/// What a quick path made of a cell.
pub(super) type State = u64;
pub(super) const READ: State = 0;
pub(super) const NULL: State = 1;
/// It is left to the general path.
pub(super) const UNREAD: State = 2;

#[repr(align(64))]
#[derive(bytemuck::Zeroable)]
pub(in crate::store::csv) struct Lanes {
    /// Each cell's last eight bytes, the eight before those, and so on past its start.
    pub(super) tails: [[u64; LANES]; WORDS],
    pub(super) lens: [u64; LANES],
    pub(super) values: [u64; LANES],
    pub(super) states: [State; LANES],
    /// For a symbol, its hash, and the bits in which it differs from the last one it was compared to.
    pub(super) hashes: [u64; LANES],
    pub(super) differences: [u64; LANES],
    pub(super) rows: usize,
}

impl Lanes {
    pub(in crate::store::csv) fn new() -> Box<Lanes> {
        bytemuck::zeroed_box()
    }

    /// Loads the last `N` words of each cell, from within its quotes if `unquotes`.
    #[inline(always)]
    pub(super) fn load<const N: usize>(
        &mut self,
        batch: &Batch<'_>,
        position: usize,
        unquotes: bool,
    ) {
        let (text, spans) = (batch.text, batch.spans(position));
        let unquoted = |(start, end): (u32, u32)| {
            let quote = u32::from(text.get(start as usize) == Some(&QUOTE));
            (start + quote, end - quote)
        };
        match unquotes && batch.may_have_quotes {
            true => self.load_spans::<N>(text, spans.map(unquoted)),
            false => self.load_spans::<N>(text, spans),
        }
        self.rows = batch.rows;
    }

    #[inline(always)]
    fn load_spans<const N: usize>(&mut self, text: &[u8], spans: impl Iterator<Item = (u32, u32)>) {
        for (lane, (start, end)) in (0..LANES).zip(spans) {
            // If this wraps, it is past the end of any batch's text.
            let from = end.wrapping_sub(8 * N as u32) as usize;
            let Some(bytes) = text.get(from..from + 8 * N) else {
                std::hint::cold_path();
                self.lens[lane] = UNLOADED;
                continue;
            };
            for (word, bytes) in bytes.as_chunks().0.iter().enumerate() {
                self.tails[N - 1 - word][lane] = u64::from_le_bytes(*bytes);
            }
            self.lens[lane] = (end - start).into();
        }
    }

    #[inline(always)]
    pub(super) fn range(&self) -> std::ops::Range<usize> {
        0..self.rows.min(LANES)
    }

    #[inline(always)]
    pub(super) fn tail<const N: usize>(&self, lane: usize) -> [u64; N] {
        std::array::from_fn(|word| self.tails[word][lane])
    }

    /// The words that the longest cell fills, of the cells that fill at most `most`.
    #[inline(always)]
    pub(super) fn words_needed(&self, most: u64) -> usize {
        let lens = self.lens[self.range()].iter();
        lens.fold(1, |longest, &len| longest.max(if len <= 8 * most { len } else { 0 })).div_ceil(8)
            as usize
    }
}

/// The bytes of a tail's `word` that are among the tail's last `len`.
#[inline(always)]
pub(super) fn last_bytes(len: u64, word: usize) -> u64 {
    let bits = 8 * len.saturating_sub(8 * word as u64);
    if bits < 64 { !(u64::MAX >> bits) } else { u64::MAX }
}

/// A bit for each lane.
pub(super) type LaneSet = [u64; LANES / 64];

/// Those of the first `rows` lanes whose words are not zero.
#[inline(always)]
pub(super) fn non_zero(words: &[u64; LANES], rows: usize) -> LaneSet {
    let mut set = [0; LANES / 64];
    for ((bits, words), start) in
        set.iter_mut().zip(words.as_chunks::<64>().0).zip((0..rows).step_by(64))
    {
        for (bit, &word) in words.iter().enumerate() {
            *bits |= u64::from(word != 0) << bit;
        }
        *bits &= u64::MAX >> (start + 64).saturating_sub(rows);
    }
    set
}

#[inline(always)]
pub(super) fn set_lanes(set: LaneSet) -> impl Iterator<Item = usize> {
    set.into_iter().zip((0..).step_by(64)).flat_map(|(mut bits, start)| {
        (0..bits.count_ones()).map(move |_| {
            let lane = start + bits.trailing_zeros() as usize;
            bits &= bits - 1;
            lane
        })
    })
}
