//! One radix pass: rows into buckets, keeping their order within each. Tasks scatter their own rows
//! in cache, and a bucket is then read as one run from each task, so no memory is shared.

use crate::data::ranges;
use crate::runtime::{Context, Result, Scratch};

/// The rows that a task scatters at once.
pub(crate) const PIECE_ROWS: usize = 128 << 10;
const BETWEEN_CHECKS: usize = 32 << 10;

/// Turns each row's bucket into its place in bucket order. Gives where each bucket starts, then
/// the end.
pub(crate) fn assign_places(
    ctx: &Context,
    buckets: &mut [u32],
    bucket_count: usize,
) -> Result<Vec<u32>> {
    ctx.check_room::<u32>(bucket_count)?;
    let mut next = vec![0_u32; bucket_count + 2];
    for buckets in buckets.chunks(BETWEEN_CHECKS) {
        ctx.check_cancelled()?;
        buckets.iter().for_each(|&bucket| next[bucket as usize + 2] += 1);
    }
    for buckets in ranges(2..next.len(), BETWEEN_CHECKS) {
        ctx.check_cancelled()?;
        buckets.for_each(|i| next[i] += next[i - 1]);
    }
    for buckets in buckets.chunks_mut(BETWEEN_CHECKS) {
        ctx.check_cancelled()?;
        for bucket in buckets {
            let place = &mut next[*bucket as usize + 1];
            (*bucket, *place) = (*place, *place + 1);
        }
    }
    next.pop();
    Ok(next)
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
    starts: Vec<u32>,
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
