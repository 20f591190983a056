//! Scatters rows by their key, for operators that then work on one partition in cache.

use std::ops::Range;

use smallvec::SmallVec;

use super::flow::Flow;
use super::program::Program;
use super::stream::Rows;
use crate::data::ranges;
use crate::kernel::hash::Hasher;
use crate::kernel::scatter::{Piece, piece_rows};
use crate::runtime::simd::vectorized;
use crate::runtime::{Context, Result};

/// Rows whose table fits the L2 cache, even if each has its own key.
const PARTITION_ROWS: usize = 16 << 10;
/// More partitions than this would thrash the cache while they are written.
const MAX_PARTITION_BITS: u32 = 9;

/// What picks a key's partition.
#[derive(Clone, Copy)]
pub(super) enum Spread {
    Hashed(Hasher),
    /// The high bits of its only word.
    AboveBit(u32),
}

pub(super) fn partition_bits(ctx: &Context, rows: usize) -> u32 {
    let least = if ctx.threads() > 1 { 4 * ctx.threads() } else { 1 };
    (rows / PARTITION_ROWS).max(least).ilog2().min(MAX_PARTITION_BITS)
}

/// The source rows behind each piece of [`split`].
pub(super) fn piece_ranges(ctx: &Context, rows: &Rows) -> Vec<Range<usize>> {
    ranges(rows.range.clone(), piece_rows(ctx, rows.range.len())).collect()
}

/// The words of `flows`, of which the first `key_words` are the key, in `2^bits` buckets.
pub(super) fn split(
    ctx: &Context,
    rows: &Rows,
    flows: &[Flow],
    key_words: usize,
    spread: Spread,
    bits: u32,
) -> Result<Vec<Piece>> {
    let (program, room) = (
        Program::new(&rows.filters, flows),
        rows.range.len().min(piece_rows(ctx, rows.range.len())),
    );
    let start = || {
        Ok((
            program.machine(ctx, room),
            ctx.scratch::<u64>(room * flows.len())?,
            ctx.scratch::<u32>(room)?,
        ))
    };
    let (_, pieces) =
        ctx.map_with(piece_ranges(ctx, rows), start, |(machine, words, buckets), range| {
            let mut len = 0;
            machine.run(range, &mut |morsel| {
                let output = |flow: usize| morsel.output(flow).words::<u64>();
                let buckets = &mut buckets[len..][..morsel.len()];
                match spread {
                    Spread::Hashed(hasher) => hasher.buckets(
                        &SmallVec::<[_; 4]>::from_iter((0..key_words).map(output)),
                        bits,
                        buckets,
                    ),
                    Spread::AboveBit(bit) => {
                        let pairs = buckets.iter_mut().zip(output(0));
                        vectorized!(pairs.for_each(|(bucket, word)| *bucket = (word >> bit) as u32))
                    }
                }
                for (flow, column) in words.chunks_mut(room).enumerate() {
                    column[len..][..morsel.len()].copy_from_slice(output(flow));
                }
                len += morsel.len();
                Ok(())
            })?;
            let columns: Vec<&[u64]> = words.chunks(room).map(|column| &column[..len]).collect();
            Piece::new(ctx, &columns, &mut buckets[..len], 1 << bits)
        })?;
    Ok(pieces)
}
