//! Matches the keys of two large sides, one cache-sized partition at a time.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use smallvec::SmallVec;

use crate::data::{MORSEL, morsels};
use crate::exec::flow::Flow;
use crate::exec::partition::{Spread, partition_bits, split};
use crate::exec::sort::row_numbers;
use crate::exec::stream::Rows;
use crate::kernel::hash::{Hasher, KeyTable};
use crate::kernel::lookup::MISSING;
use crate::kernel::scatter::{Piece, bucket_len};
use crate::runtime::{Context, Result, shared};

/// For each row of either side, the first stored row with its key; then the number of keys.
pub(super) fn slots(
    ctx: &Context,
    probe_rows: &Rows,
    probe: &[Flow],
    build_len: usize,
    build: &[Flow],
) -> Result<(Flow, Flow, usize)> {
    let (hasher, bits, width) = (Hasher::new(), partition_bits(ctx, build_len), build.len());
    let scatter = |rows: &Rows, words: &[Flow]| {
        let rows = rows.clone().without_nulls(&[&words[0]]);
        split(ctx, &rows, &[words, &[rows.numbers()]].concat(), width, Spread::Hashed(hasher), bits)
    };
    let (build_pieces, probe_pieces) =
        (scatter(&Rows::all(build_len), build)?, scatter(probe_rows, probe)?);
    let (mut build_slots, mut probe_slots) =
        (ctx.filled(build_len, MISSING as u32)?, ctx.filled(probe_rows.range.end, MISSING as u32)?);
    let (build_out, probe_out) = (shared(&mut build_slots), shared(&mut probe_slots));

    let keys = ctx.map(0..1 << bits, |bucket| {
        let len = bucket_len(&build_pieces, bucket);
        let (mut table, mut first_rows) =
            (KeyTable::new(&ctx.serial(), width, len.min(64 * MORSEL))?, Vec::new());
        for_batches(&build_pieces, bucket, width, &mut |keys, rows, numbers| {
            first_rows
                .extend(table.number(ctx, keys, numbers)?.iter().map(|lane| rows[lane] as u32));
            write(build_out, rows, numbers, &first_rows);
            Ok(())
        })?;
        for_batches(&probe_pieces, bucket, width, &mut |keys, rows, numbers| {
            ctx.check_cancelled()?;
            table.find(keys, numbers);
            write(probe_out, rows, numbers, &first_rows);
            Ok(())
        })?;
        Ok(table.len())
    })?;
    let [probe, build] = [probe_slots, build_slots].map(|slots| Flow::column(row_numbers(slots)));
    Ok((probe, build, keys.into_iter().sum()))
}

/// Takes a batch's keys, its row numbers, and room for a number for each.
type Batch<'b> = dyn FnMut(&[&[u64]], &[u64], &mut [u64]) -> Result<()> + 'b;

fn for_batches(pieces: &[Piece], bucket: usize, width: usize, batch: &mut Batch<'_>) -> Result<()> {
    let mut numbers = [0; MORSEL];
    for (at, piece) in pieces.iter().enumerate() {
        pieces.get(at + 2).inspect(|later| later.prefetch(bucket));
        for rows in morsels(0..piece.places(bucket).len()) {
            let keys: SmallVec<[&[u64]; 4]> =
                (0..width).map(|word| &piece.run(word, bucket)[rows.clone()]).collect();
            batch(&keys, &piece.run(width, bucket)[rows.clone()], &mut numbers[..rows.len()])?;
        }
    }
    Ok(())
}

fn write(slots: &[AtomicU32], rows: &[u64], numbers: &[u64], first_rows: &[u32]) {
    for (&row, &number) in rows.iter().zip(numbers) {
        slots[row as usize]
            .store(first_rows.get(number as usize).copied().unwrap_or(MISSING as u32), Relaxed);
    }
}
