//! A stable, parallel radix sort of row numbers.
//!
//! It works from the most significant bits, on the range that a run's keys really span. A later
//! key is read only for rows that tie on the earlier ones.

use std::ops::Range;

use super::Kernel;
use super::scatter::{
    PIECE_ROWS, Piece, assign_places, bucket_len, collect_bucket, piece_rows, scatter,
};
use crate::data::Column;
use crate::runtime::simd::vectorized;
use crate::runtime::{Context, Result, Scratch};

/// A run this short is left to insertion sort.
const SHORT: usize = 32;
/// A run this long is split by all threads.
const LONG: usize = 32 << 10;
const SPLIT_BITS: u32 = 10;
/// A split aims at buckets of this many rows.
const BUCKET_ROWS: usize = 2 << 10;
const LOCAL_BITS: u32 = 12;

pub(crate) enum SortColumn<'c> {
    /// Compared as unsigned.
    Words(&'c [u64]),
    /// Compared by bytes, with a null as the empty text.
    Texts { column: &'c Column, descending: bool },
}

/// Which word of the whole key a run is being sorted by.
#[derive(Clone, Copy, Default)]
struct Level {
    column: usize,
    text_offset: usize,
}

/// A text's word is seven bytes, then how many remain, up to eight.
const TEXT_BYTES: usize = 7;

#[inline]
fn text_word(text: &[u8], descending: bool) -> u64 {
    let mut bytes = [0; 8];
    bytes.iter_mut().zip(text).for_each(|(slot, &byte)| *slot = byte);
    bytes[TEXT_BYTES] = text.len().min(TEXT_BYTES + 1) as u8;
    if descending { !u64::from_be_bytes(bytes) } else { u64::from_be_bytes(bytes) }
}

/// The first word of each text's key, with a null as the empty text.
pub(crate) fn text_prefix(descending: bool) -> Kernel {
    Kernel::new(move |call, out| {
        let texts = call.args[0];
        for (lane, word) in out.words_mut().iter_mut().enumerate() {
            *word = text_word(
                if texts.valid.get(lane) { texts.texts.get(lane) } else { &[] },
                descending,
            );
        }
    })
    .handling_nulls()
}

struct Keys<'k>(&'k [SortColumn<'k>]);

impl Keys<'_> {
    fn load(
        &self,
        ctx: &Context,
        level: Level,
        rows: &[u32],
        out: &mut Scratch<u64>,
    ) -> Result<()> {
        out.reuse(ctx, rows.len())?;
        for (rows, out) in rows.chunks(LONG / 8).zip(out.chunks_mut(LONG / 8)) {
            ctx.check_cancelled()?;
            self.read(level, rows, out);
        }
        Ok(())
    }

    fn read(&self, level: Level, rows: &[u32], out: &mut [u64]) {
        let pairs = out.iter_mut().zip(rows.iter().map(|&row| row as usize));
        match self.0[level.column] {
            SortColumn::Words(words) => pairs.for_each(|(key, row)| *key = words[row]),
            SortColumn::Texts { column, descending } => pairs.for_each(|(key, row)| {
                let rest = column.bytes(row).and_then(|text| text.get(level.text_offset..));
                *key = text_word(rest.unwrap_or(&[]), descending);
            }),
        }
    }

    /// What breaks a tie on `key`, if anything does.
    fn after(&self, level: Level, key: u64) -> Option<Level> {
        if let SortColumn::Texts { descending, .. } = self.0[level.column]
            && usize::from(if descending { !key } else { key } as u8) > TEXT_BYTES
        {
            return Some(Level { text_offset: level.text_offset + TEXT_BYTES, ..level });
        }
        (level.column + 1 < self.0.len())
            .then_some(Level { column: level.column + 1, text_offset: 0 })
    }

    fn is_last(&self, level: Level) -> bool {
        matches!(self.0[level.column..], [SortColumn::Words(_)])
    }
}

/// The numbers of `len` rows, at most `u32::MAX`, in the order of these keys.
pub(crate) fn order(ctx: &Context, columns: &[SortColumn<'_>], len: usize) -> Result<Scratch<u32>> {
    let mut rows = ctx.scratch::<u32>(len)?;
    ctx.map(rows.chunks_mut(PIECE_ROWS).enumerate(), |(piece, rows)| {
        rows.iter_mut().enumerate().for_each(|(i, row)| *row = (piece * PIECE_ROWS + i) as u32);
        Ok(())
    })?;
    let (keys, mut is_first) = (Keys(columns), true);
    let mut runs = if columns.is_empty() { Vec::new() } else { vec![(0..len, Level::default())] };
    while let Some((run, level)) = runs.pop() {
        let (start, rows) = (run.start, &mut rows[run]);
        if rows.len() < LONG {
            let mut sorter = Sorter::default();
            keys.load(ctx, level, rows, &mut sorter.keys)?;
            sorter.sort(ctx, &keys, level, rows)?;
        } else {
            // The first keys lie in the order of the rows, unless a split has moved those.
            let in_place = match columns[0] {
                SortColumn::Words(words) if std::mem::take(&mut is_first) => Some(words),
                _ => None,
            };
            let left =
                split(ctx, &keys, level, in_place, rows, LONG.max(len / (4 * ctx.threads())))?;
            runs.extend(
                left.into_iter().map(|(run, level)| (start + run.start..start + run.end, level)),
            );
        }
    }
    Ok(rows)
}

fn extremes(keys: &[u64]) -> (u64, u64) {
    vectorized!(keys.iter().fold((u64::MAX, 0), |(min, max), &key| (min.min(key), max.max(key))))
}

/// Writes each key's top `bits` within the range, and gives the shift that did it.
fn buckets_of(keys: &[u64], (min, max): (u64, u64), bits: u32, out: &mut [u32]) -> u32 {
    let shift = (u64::BITS - (max - min).leading_zeros()).saturating_sub(bits);
    vectorized!(
        out.iter_mut().zip(keys).for_each(|(out, key)| *out = ((key - min) >> shift) as u32)
    );
    shift
}

/// Buckets a long run, and sorts each bucket of at most `longest` rows. Gives what is left to sort.
fn split(
    ctx: &Context,
    keys: &Keys,
    level: Level,
    in_place: Option<&[u64]>,
    rows: &mut [u32],
    longest: usize,
) -> Result<Vec<(Range<usize>, Level)>> {
    let (start, size) = (|| Ok(Sorter::default()), piece_rows(ctx, rows.len()));
    let bits = (rows.len() / BUCKET_ROWS).ilog2().clamp(4, SPLIT_BITS);
    let with_keys = |sorter: &mut Sorter, piece: usize, rows: &[u32]| match in_place {
        Some(words) => Ok(Some(&words[piece * size..][..rows.len()])),
        None => keys.load(ctx, level, rows, &mut sorter.keys).map(|()| None),
    };
    let (_, ranges) =
        ctx.map_with(rows.chunks(size).enumerate(), start, |sorter, (piece, rows)| {
            Ok(extremes(with_keys(sorter, piece, rows)?.unwrap_or(&sorter.keys)))
        })?;
    let range = ranges.into_iter().fold((u64::MAX, 0), |a, b| (a.0.min(b.0), a.1.max(b.1)));
    if range.0 == range.1 {
        return Ok(keys
            .after(level, range.0)
            .map(|next| (0..rows.len(), next))
            .into_iter()
            .collect());
    }

    // If the buckets tell all keys apart, and nothing breaks ties, the keys are spent.
    let is_final = keys.is_last(level) && (range.1 - range.0) >> SPLIT_BITS == 0;
    let bits = if is_final { SPLIT_BITS } else { bits };
    let (_, pieces) =
        ctx.map_with(rows.chunks(size).enumerate(), start, |sorter, (piece, rows)| {
            let words = with_keys(sorter, piece, rows)?.unwrap_or(&sorter.keys);
            sorter.places.reuse(ctx, rows.len())?;
            buckets_of(words, range, bits, &mut sorter.places);
            let piece =
                Piece::new(ctx, &[words][usize::from(is_final)..], &mut sorter.places, 1 << bits)?;
            let mut moved = ctx.scratch::<u32>(rows.len())?;
            scatter(ctx, rows, &sorter.places, &mut moved)?;
            Ok((piece, moved))
        })?;
    let (pieces, moved): (Vec<Piece>, Vec<Scratch<u32>>) = pieces.into_iter().unzip();

    let (mut rest, mut end) = (rows, 0);
    let buckets = (0..1 << bits).map(|bucket| {
        let rows = rest.split_off_mut(..bucket_len(&pieces, bucket)).unwrap_or_default();
        end += rows.len();
        (bucket, end - rows.len()..end, rows)
    });
    let buckets = buckets.filter(|(_, run, _)| !run.is_empty());
    let (_, left) = ctx.map_with(buckets, start, |sorter, (bucket, run, rows)| {
        let mut unwritten = &mut *rows;
        for (piece, moved) in pieces.iter().zip(&moved) {
            let run = &moved[piece.places(bucket)];
            piece.prefetch(bucket);
            unwritten.split_off_mut(..run.len()).unwrap_or_default().copy_from_slice(run);
        }
        if is_final {
            return Ok(None);
        }
        if rows.len() > longest {
            return Ok(Some((run, level)));
        }
        collect_bucket(ctx, &pieces, 0, bucket, &mut sorter.keys)?;
        sorter.sort(ctx, keys, level, rows).map(|()| None)
    })?;
    Ok(left.into_iter().flatten().collect())
}

/// One thread's buffers.
#[derive(Default)]
struct Sorter {
    keys: Scratch<u64>,
    spare_keys: Scratch<u64>,
    spare_rows: Scratch<u32>,
    places: Scratch<u32>,
}

impl Sorter {
    fn reserve(&mut self, ctx: &Context, len: usize) -> Result<()> {
        self.spare_keys.reuse(ctx, len)?;
        self.spare_rows.reuse(ctx, len)?;
        self.places.reuse(ctx, len)
    }

    /// Sorts `rows` by every key from `level`, whose words are already in `self.keys`.
    fn sort(&mut self, ctx: &Context, keys: &Keys, level: Level, rows: &mut [u32]) -> Result<()> {
        self.reserve(ctx, rows.len())?;
        let mut spare = Spare {
            keys: &mut self.spare_keys,
            rows: &mut self.spare_rows,
            places: &mut self.places,
        };
        let (words, mut ties) = (&mut *self.keys, Vec::new());
        let (mut run, mut level) = (0..rows.len(), level);
        loop {
            spare.sort(ctx, &mut words[run.clone()], &mut rows[run.clone()])?;
            if !keys.is_last(level) {
                let mut start = run.start;
                for tied in words[run].chunk_by(u64::eq) {
                    start += tied.len();
                    let next = keys.after(level, tied[0]).filter(|_| tied.len() > 1);
                    ties.extend(next.map(|next| (start - tied.len()..start, next)));
                }
            }
            let Some(next) = ties.pop() else { return Ok(()) };
            (run, level) = next;
            keys.read(level, &rows[run.clone()], &mut words[run.clone()]);
        }
    }
}

struct Spare<'s> {
    keys: &'s mut [u64],
    rows: &'s mut [u32],
    places: &'s mut [u32],
}

impl Spare<'_> {
    /// Sorts by one word. Each level of recursion takes at least five of its bits.
    fn sort(&mut self, ctx: &Context, keys: &mut [u64], rows: &mut [u32]) -> Result<()> {
        let len = keys.len();
        if len > SHORT {
            let range = extremes(keys);
            if range.0 == range.1 {
                return Ok(());
            }
            let (bits, places) = ((len.ilog2() + 1).min(LOCAL_BITS), &mut self.places[..len]);
            let shift = buckets_of(keys, range, bits, places);
            let starts = assign_places(ctx, places, ((range.1 - range.0) >> shift) as usize + 1)?;
            scatter(ctx, keys, places, self.keys)?;
            scatter(ctx, rows, places, self.rows)?;
            keys.copy_from_slice(&self.keys[..len]);
            rows.copy_from_slice(&self.rows[..len]);
            if shift == 0 {
                return Ok(());
            }
            let buckets = starts.windows(2).map(|ends| ends[0] as usize..ends[1] as usize);
            for bucket in buckets.filter(|bucket| bucket.len() > SHORT) {
                self.sort(ctx, &mut keys[bucket.clone()], &mut rows[bucket])?;
            }
        }
        // Only short buckets are still out of order, so no row moves far.
        for i in 1..len {
            let (key, row, mut at) = (keys[i], rows[i], i);
            while at > 0 && keys[at - 1] > key {
                (keys[at], rows[at]) = (keys[at - 1], rows[at - 1]);
                at -= 1;
            }
            (keys[at], rows[at]) = (key, row);
        }
        Ok(())
    }
}
