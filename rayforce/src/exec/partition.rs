//! Scatters rows by the hash of their key, for operators that then work on one partition in cache.

use std::ops::Range;

use super::flow::Flow;
use super::program::Program;
use super::stream::Rows;
use crate::data::ranges;
use crate::kernel::hash::Hasher;
use crate::kernel::scatter::{PIECE_ROWS, Piece};
use crate::runtime::{Context, Result};

/// Rows whose table fits the L2 cache, even if each has its own key.
const PARTITION_ROWS: usize = 16 << 10;
/// More partitions than this would thrash the cache while they are written.
const MAX_PARTITION_BITS: u32 = 9;

pub(super) fn partition_bits(rows: usize) -> u32 {
    (rows / PARTITION_ROWS).max(1).ilog2().min(MAX_PARTITION_BITS)
}

/// The source rows behind each piece of [`split`].
pub(super) fn piece_ranges(rows: &Rows) -> Vec<Range<usize>> {
    ranges(rows.range.clone(), PIECE_ROWS).collect()
}

/// The words of `flows`, of which the first `key_words` are the key, in `2^bits` buckets.
pub(super) fn split(
    ctx: &Context,
    rows: &Rows,
    flows: &[Flow],
    key_words: usize,
    hasher: Hasher,
    bits: u32,
) -> Result<Vec<Piece>> {
    let (program, room) = (Program::new(&rows.filters, flows), rows.range.len().min(PIECE_ROWS));
    let start = || {
        Ok((
            program.machine(ctx, room),
            ctx.scratch::<u64>(room * flows.len())?,
            ctx.scratch::<u32>(room)?,
        ))
    };
    let (_, pieces) =
        ctx.map_with(piece_ranges(rows), start, |(machine, words, buckets), range| {
            let mut len = 0;
            machine.run(range, &mut |morsel| {
                for (flow, column) in words.chunks_mut(room).enumerate() {
                    column[len..][..morsel.len()].copy_from_slice(morsel.output(flow).words());
                }
                len += morsel.len();
                Ok(())
            })?;
            let columns: Vec<&[u64]> = words.chunks(room).map(|column| &column[..len]).collect();
            hasher.buckets(&columns[..key_words], bits, &mut buckets[..len]);
            Piece::new(ctx, &columns, &mut buckets[..len], 1 << bits)
        })?;
    Ok(pieces)
}
