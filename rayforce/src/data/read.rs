//! Loads a column's rows into a vector. Symbols arrive as codes.

use std::ops::Range;

use arrow_buffer::BooleanBuffer;

use super::word::{Stored, Width, with_width};
use super::{Chunk, Column, Layout, MORSEL, Mask, Value, Values, Vector};

use crate::runtime::hints::{prefetch, prefetch_all};
use crate::runtime::simd::vectorized;

impl Column {
    /// Reads up to a morsel of consecutive rows. Full-width words are lent, not copied.
    pub(crate) fn read<'a>(&'a self, rows: Range<usize>, out: &mut Vector<'a>) {
        out.reset(rows.len());
        self.prefetch(rows.start + MORSEL);
        let mut at = 0;
        for (chunk, rows) in self.pieces(rows) {
            let len = rows.len();
            chunk.read(rows, at, out);
            at += len;
        }
        self.settle(out);
    }

    /// Reads the rows `start + lanes[i]`, where the lanes ascend.
    pub(crate) fn read_lanes<'a>(&'a self, start: usize, lanes: &[u16], out: &mut Vector<'a>) {
        out.reset(lanes.len());
        // So many lanes touch nearly every cache line.
        if lanes.len() * 16 > MORSEL {
            self.prefetch(start + MORSEL);
        }
        let mut at = 0;
        while let Some(&lane) = lanes.get(at) {
            let part = self.part_at(start + usize::from(lane));
            let end = lanes.partition_point(|&lane| start + usize::from(lane) < part.rows().end);
            part.chunk.pick(start.wrapping_sub(part.start), &lanes[at..end], at, out);
            at = end;
        }
        self.settle(out);
    }

    /// Reads any rows. A row past the end, as under a null, reads as some row or as null.
    pub(crate) fn gather<'a>(&'a self, rows: &[usize], out: &mut Vector<'a>) {
        out.reset(rows.len());
        if let Some(chunk) = self.only_chunk() {
            chunk.pick(0, rows, 0, out);
        } else if let Some(last) = self.len().checked_sub(1) {
            let mut at = 0;
            while let Some(&row) = rows.get(at) {
                let part = self.part_at(row.min(last));
                let within = |row: &&usize| part.rows().contains(&(**row).min(last));
                let end = at + rows[at..].iter().take_while(within).count();
                part.chunk.pick(part.start.wrapping_neg(), &rows[at..end], at, out);
                at = end;
            }
        } else {
            out.splat(&NULL, Layout::of(self.dtype()), rows.len());
        }
        self.settle(out);
    }

    /// Starts to load what [`Self::read_lanes`] will read.
    pub(crate) fn prefetch_lanes(&self, start: usize, lanes: &[u16]) {
        if let Some(part) = self.0.parts.at(start)
            && let Some((width, words)) = part.chunk.stored()
        {
            let (first, size) = (start - part.start, width.bytes());
            lanes.iter().for_each(|&lane| prefetch(words, (first + usize::from(lane)) * size));
        }
    }

    /// Starts to load the morsel at `row`, so that it arrives while the one before it is computed.
    /// The processor alone would wait for its first reads.
    pub(super) fn prefetch(&self, row: usize) {
        if let Some(part) = self.0.parts.at(row)
            && let Some((width, words)) = part.chunk.stored()
        {
            let next = &words[(row - part.start) * width.bytes()..];
            prefetch_all(&next[..next.len().min(MORSEL * width.bytes())]);
        }
    }

    fn settle(&self, out: &mut Vector<'_>) {
        if self.null_count() > 0 {
            out.valid &= Mask::first(out.len());
        }
    }
}

/// Scattered rows of more bytes than this are asked for some lanes ahead.
const CACHED_BYTES: usize = 4 << 20;
const AHEAD: usize = 48;

static NULL: Value = Value::NULL;

/// A chunk's bits for these rows. The lanes after them are set.
pub(super) fn read_bits(bits: &BooleanBuffer, rows: &Range<usize>) -> Mask {
    let mut mask = Mask::NONE;
    let start = bits.offset() + rows.start;
    if start.is_multiple_of(8) {
        let bytes = &bits.values()[start / 8..][..rows.len().div_ceil(8)];
        bytemuck::cast_slice_mut(&mut mask.0)[..bytes.len()].copy_from_slice(bytes);
    } else {
        let words = bits.inner().bit_chunks(start, rows.len());
        mask.0.iter_mut().zip(words.iter_padded()).for_each(|(slot, word)| *slot = word);
    }
    mask | !Mask::first(rows.len())
}

impl Chunk {
    /// Writes consecutive rows to the lanes from `at`.
    pub(super) fn read<'a>(&'a self, rows: Range<usize>, at: usize, out: &mut Vector<'a>) {
        if let Some(nulls) = &self.nulls {
            out.valid.splice(at, &read_bits(nulls.inner(), &rows));
        }
        match &self.values {
            Values::Bits(bits) => out.bits.splice(at, &read_bits(bits, &rows)),
            Values::Words(Width::Full, words) if rows.len() == out.len() => {
                out.lend_words(&words.typed_data()[rows]);
            }
            Values::Words(width, words) => with_width!(width, T => {
                let (stored, lanes) = (&words.typed_data::<T>()[rows], &mut out.words_mut()[at..]);
                vectorized!({
                    lanes.iter_mut().zip(stored).for_each(|(lane, word): (&mut u64, _)| *lane = word.widen());
                })
            }),
            Values::Scaled(units, scale) => {
                let ((width, units), decode) =
                    (units.stored().expect("units are words"), scale.decoder());
                with_width!(width, T => {
                    let pairs = out.words_mut::<f64>()[at..].iter_mut().zip(&units.typed_data::<T>()[rows]);
                    vectorized!(pairs.for_each(|(lane, units)| *lane = decode(units.widen() as i32)))
                })
            }
            Values::Texts(texts) if rows.len() == out.len() => out.texts.lend_all(texts.rows(rows)),
            Values::Guids(_) | Values::Texts(_) => {
                rows.for_each(|row| out.texts.lend(self.bytes(row)))
            }
            Values::Lists { .. } | Values::Mixed(_) => {
                out.values.extend(rows.map(|row| self.boxed(row)))
            }
        }
    }

    /// Writes the rows `base + picks[i]`, wrapping and clamped to the chunk, to the lanes from `at`.
    fn pick<'a, P: Copy + Into<usize>>(
        &'a self,
        base: usize,
        picks: &[P],
        at: usize,
        out: &mut Vector<'a>,
    ) {
        let row = move |pick: P, len: usize| base.wrapping_add(pick.into()).min(len - 1);
        let rows = picks.iter().map(|&pick| row(pick, self.len));
        let pick_bits = |bits: &BooleanBuffer, mask: &mut Mask| match at {
            0 => {
                let picked = Mask::from_fn(picks.len(), |i| bits.value(row(picks[i], self.len)));
                *mask = picked | !Mask::first(picks.len());
            }
            _ => (at..MORSEL)
                .zip(rows.clone())
                .for_each(|(lane, row)| mask.set(lane, bits.value(row))),
        };
        // Units have the same nulls as their floats.
        if let Some(nulls) =
            self.nulls.as_ref().filter(|_| !matches!(self.values, Values::Scaled(..)))
        {
            pick_bits(nulls.inner(), &mut out.valid);
        }
        match &self.values {
            Values::Bits(bits) => pick_bits(bits, &mut out.bits),
            Values::Words(width, words) => with_width!(width, T => {
                let (stored, lanes) = (words.typed_data::<T>(), &mut out.words_mut::<u64>()[at..]);
                assert!(!stored.is_empty(), "spares the loop its bounds checks");
                let mut pairs = lanes.iter_mut().zip(picks);
                let read = |(lane, &pick): (&mut u64, &P)| *lane = stored[row(pick, stored.len())].widen();
                let [first, middle] = [0, picks.len() / 2].map(|at| picks.get(at).map_or(0, |&pick| pick.into()));
                if size_of::<P>() > 2 && size_of_val(stored) > CACHED_BYTES && first.abs_diff(middle) > 8 * MORSEL {
                    for (&later, pair) in picks.iter().skip(AHEAD).zip(&mut pairs) {
                        prefetch(stored, base.wrapping_add(later.into()));
                        read(pair);
                    }
                }
                pairs.for_each(read);
            }),
            Values::Scaled(units, scale) => {
                units.pick(base, picks, at, out);
                let (lanes, decode) =
                    (&mut out.words_mut::<u64>()[at..at + picks.len()], scale.decoder());
                vectorized!(
                    lanes.iter_mut().for_each(|lane| *lane = decode(*lane as i32).to_bits())
                )
            }
            Values::Texts(texts) => {
                // Whoever reads them should not wait for each in turn.
                rows.clone().for_each(|row| prefetch(&texts.views, row));
                rows.map(|row| texts.get(row)).for_each(|text| {
                    prefetch(text, 0);
                    prefetch(text, text.len().min(64).saturating_sub(1));
                    out.texts.lend(text);
                })
            }
            Values::Guids(_) => rows.for_each(|row| out.texts.lend(self.bytes(row))),
            Values::Lists { .. } | Values::Mixed(_) => {
                out.values.extend(rows.map(|row| self.boxed(row)))
            }
        }
    }
}
