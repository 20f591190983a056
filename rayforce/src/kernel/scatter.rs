//! One radix pass: rows into buckets, keeping their order within each. Tasks scatter their own rows
//! in cache, and a bucket is then read as one run from each task, so no memory is shared.

use crate::data::MORSEL;
use crate::runtime::hints::prefetch_all;
use crate::runtime::{Context, Result, Scratch};

/// The rows that a task scatters at once.
pub(crate) const PIECE_ROWS: usize = 128 << 10;
const BETWEEN_CHECKS: usize = 32 << 10;

/// Like [`PIECE_ROWS`], and fewer if that would leave threads idle.
pub(crate) fn piece_rows(ctx: &Context, rows: usize) -> usize {
    (rows / (2 * ctx.threads())).clamp(PIECE_ROWS / 16, PIECE_ROWS).next_multiple_of(MORSEL)
}

/// Where each bucket would start if the rows were in bucket order, then the end.
pub(crate) fn bucket_starts(
    ctx: &Context,
    buckets: &[u32],
    bucket_count: usize,
) -> Result<Scratch<u32>> {
    let mut starts = ctx.filled(bucket_count + 1, 0_u32)?;
    let (ends, mut end) = (&mut starts[1..], 0);
    for buckets in buckets.chunks(BETWEEN_CHECKS) {
        ctx.check_cancelled()?;
        buckets.iter().for_each(|&bucket| ends[bucket as usize] += 1);
    }
    for ends in ends.chunks_mut(BETWEEN_CHECKS) {
        ctx.check_cancelled()?;
        ends.iter_mut().for_each(|count| (*count, end) = (end + *count, end + *count));
    }
    Ok(starts)
}

/// Like [`bucket_starts`], and turns each row's bucket into its place in that order.
pub(crate) fn assign_places(
    ctx: &Context,
    buckets: &mut [u32],
    bucket_count: usize,
) -> Result<Scratch<u32>> {
    let mut starts = bucket_starts(ctx, buckets, bucket_count)?;
    let next = &mut *starts;
    for buckets in buckets.chunks_mut(BETWEEN_CHECKS) {
        ctx.check_cancelled()?;
        for bucket in buckets {
            let place = &mut next[*bucket as usize];
            (*bucket, *place) = (*place, *place + 1);
        }
    }
    // Each has moved on to the start of the next.
    next.copy_within(..bucket_count, 1);
    next[0] = 0;
    Ok(starts)
}

#[inline]
pub(crate) fn scatter<T: Copy>(
    ctx: &Context,
    values: &[T],
    places: &[u32],
    out: &mut [T],
) -> Result<()> {
    for (values, places) in values.chunks(BETWEEN_CHECKS).zip(places.chunks(BETWEEN_CHECKS)) {
        ctx.check_cancelled()?;
        values.iter().zip(places).for_each(|(&value, &place)| out[place as usize] = value);
    }
    Ok(())
}

/// Some rows' columns of words, in bucket order.
pub(crate) struct Piece {
    words: Scratch<u64>,
    len: usize,
    starts: Scratch<u32>,
}

impl Piece {
    /// `buckets` has each row's bucket, and is left with each row's place.
    pub(crate) fn new(
        ctx: &Context,
        columns: &[&[u64]],
        buckets: &mut [u32],
        bucket_count: usize,
    ) -> Result<Piece> {
        let len = buckets.len();
        let starts = assign_places(ctx, buckets, bucket_count)?;
        let mut words = ctx.scratch(len * columns.len())?;
        words
            .chunks_mut(len.max(1))
            .zip(columns)
            .try_for_each(|(out, column)| scatter(ctx, column, buckets, out))?;
        Ok(Piece { words, len, starts })
    }

    pub(crate) fn places(&self, bucket: usize) -> std::ops::Range<usize> {
        self.starts[bucket] as usize..self.starts[bucket + 1] as usize
    }

    /// Starts to load a bucket, whose runs are too short for the processor to foresee.
    pub(crate) fn prefetch(&self, bucket: usize) {
        const MOST_WORDS: usize = 256;
        for column in self.words.chunks(self.len.max(1)) {
            let run = &column[self.places(bucket)];
            prefetch_all(bytemuck::cast_slice(&run[..run.len().min(MOST_WORDS)]));
        }
    }

    pub(crate) fn run(&self, column: usize, bucket: usize) -> &[u64] {
        &self.words[column * self.len..][self.places(bucket)]
    }
}

pub(crate) fn bucket_len(pieces: &[Piece], bucket: usize) -> usize {
    pieces.iter().map(|piece| piece.places(bucket).len()).sum()
}

/// Copies one column of a bucket out of every piece, into a buffer that is reused.
pub(crate) fn collect_bucket(
    ctx: &Context,
    pieces: &[Piece],
    column: usize,
    bucket: usize,
    out: &mut Scratch<u64>,
) -> Result<()> {
    out.reuse(ctx, bucket_len(pieces, bucket))?;
    let mut rest = &mut **out;
    for run in pieces.iter().map(|piece| piece.run(column, bucket)) {
        ctx.check_cancelled()?;
        rest.split_off_mut(..run.len()).unwrap_or_default().copy_from_slice(run);
    }
    Ok(())
}
