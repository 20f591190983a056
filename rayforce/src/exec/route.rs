//! Reads large columns at scattered rows in two steps, each of which stays in the cache.
//!
//! The first step reads the wanted rows of one block of the column after another. The second puts
//! the values in their order, and so moves steadily along each block's.

use std::sync::atomic::Ordering::Relaxed;

use super::flow::{Flow, Source};
use super::sort::row_numbers;
use super::stream::Rows;
use crate::data::word::Width;
use crate::data::{Column, DataType, Layout, MORSEL};
use crate::kernel::scatter::{PIECE_ROWS, bucket_starts};
use crate::runtime::{Context, Result, shared};

/// A smaller column is read directly.
const LEAST_BYTES: usize = 8 << 20;
const BLOCK_BITS: u32 = 14;
const MOST_BLOCKS: usize = 512;

pub(super) struct Route {
    by_block: Flow,
    /// Where each row's value lies after the first step.
    places: Flow,
    len: usize,
}

/// The column and the row numbers of a flow that is worth a route.
pub(super) fn suits<'f>(rows: &Rows, flow: &'f Flow) -> Option<(&'f Column, &'f Flow)> {
    let Source::Gather(column) = &flow.source else { return None };
    let bytes = match flow.layout {
        Layout::Words => column.width()?.bytes(),
        _ => 16 * usize::from(column.can_share_texts()),
    };
    let is_large = bytes * column.len() >= LEAST_BYTES
        && column.len().max(rows.range.len()) <= i32::MAX as usize;
    let is_dense = rows.filters.is_empty() && 2 * rows.range.len() >= column.len();
    (is_large && is_dense && !flow.args[0].nullable).then(|| (column, &flow.args[0]))
}

impl Route {
    /// To rows below `end`. There is none if neighbours already read near each other.
    pub(super) fn new(
        ctx: &Context,
        rows: &Rows,
        picks: &Flow,
        end: usize,
    ) -> Result<Option<Route>> {
        let stored = |range| {
            Rows { range, filters: Vec::new() }
                .column(ctx, &picks.read_as(DataType::I64))?
                .copy_words(ctx, Width::I32)
        };
        let middle = rows.range.start.midpoint(rows.range.end);
        let sample = stored(middle..rows.range.end.min(middle + 16 * MORSEL))?;
        let mut lines = Vec::from_iter(sample.typed_data::<u32>().iter().map(|row| row / 8));
        lines.sort_unstable();
        if 2 * lines.chunk_by(u32::eq).count() < lines.len() {
            return Ok(None);
        }

        let picks = stored(rows.range.clone())?;
        let (picks, bits) = (
            picks.typed_data::<u32>(),
            (end / MOST_BLOCKS).next_power_of_two().ilog2().max(BLOCK_BITS),
        );
        let (blocks, block_of) = ((end >> bits) + 1, |row: u32| row.min(end as u32) >> bits);
        let mut places = ctx.scratch::<u32>(picks.len())?;
        let mut starts = ctx.map(
            places.chunks_mut(PIECE_ROWS).zip(picks.chunks(PIECE_ROWS)),
            |(places, picks)| {
                places.iter_mut().zip(picks).for_each(|(block, &row)| *block = block_of(row));
                bucket_starts(ctx, places, blocks)
            },
        )?;
        // Each piece's part of a block follows those of the pieces before it.
        let mut next = 0;
        for block in 0..blocks {
            for starts in &mut starts {
                (starts[block], next) = (next, next + starts[block + 1] - starts[block]);
            }
        }
        let mut by_block = ctx.scratch::<u32>(picks.len())?;
        let (out, pieces) =
            (shared(&mut by_block), places.chunks_mut(PIECE_ROWS).zip(picks.chunks(PIECE_ROWS)));
        ctx.map(pieces.zip(starts), |((places, picks), mut starts)| {
            let next = &mut *starts;
            for (block, &row) in places.iter_mut().zip(picks) {
                let place = &mut next[*block as usize];
                out[*place as usize].store(row, Relaxed);
                (*block, *place) = (*place, *place + 1);
            }
            Ok(())
        })?;
        let [by_block, places] = [by_block, places].map(|rows| Flow::column(row_numbers(rows)));
        Ok(Some(Route { by_block, places, len: picks.len() }))
    }

    pub(super) fn read(&self, ctx: &Context, column: &Column) -> Result<Column> {
        [&self.by_block, &self.places].into_iter().try_fold(column.clone(), |column, rows| {
            let flow = Flow::gather(column.contiguous(ctx)?, rows);
            Ok(super::collect::collect_directly(
                ctx,
                &Rows::all(self.len),
                &[(flow, column.dtype())],
            )?
            .0
            .remove(0))
        })
    }
}
