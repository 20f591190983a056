//! Scatters the rows by their key, then reduces each partition alone, in cache.

use std::ops::Range;

use hashbrown::HashSet;

use super::Reduced;
use super::folding::{Folding, List};
use super::shares::{self, Share};
use super::table::GroupTable;
use crate::data::word::Width;
use crate::data::{Column, ColumnBuilder, DataType, MORSEL, Mask, morsels};
use crate::exec::partition::{Spread, partition_bits, piece_ranges, split};
use crate::exec::sort::check_row_limit;
use crate::exec::stream::Rows;
use crate::kernel::hash::Hasher;
use crate::kernel::scatter::{Piece, assign_places, bucket_len, collect_bucket, scatter};
use crate::runtime::{Context, Pile, Result, Scratch};

/// A key that is `dense` below some number is cut into ranges, and needs no hashing.
pub(super) fn reduce(
    ctx: &Context,
    rows: &Rows,
    folding: &Folding,
    dense: Option<usize>,
) -> Result<Reduced> {
    let word_bits = dense.map(|domain| domain.next_power_of_two().ilog2());
    let bits = partition_bits(ctx, rows.range.len()).min(if folding.key_words == 0 {
        0
    } else {
        word_bits.unwrap_or(u32::MAX)
    });
    let spread = match word_bits {
        Some(word_bits) if folding.key_words > 0 => Spread::AboveBit(word_bits - bits),
        _ => Spread::Hashed(Hasher::new()),
    };
    let (piece_ranges, flows) =
        (piece_ranges(ctx, rows), [&folding.flows[..], &[rows.numbers()]].concat());
    let pieces = split(ctx, rows, &flows, folding.key_words, spread, bits)?;
    check_row_limit((0..1 << bits).map(|bucket| bucket_len(&pieces, bucket)).sum())?;
    let start = || {
        let table = match spread {
            _ if folding.key_words == 0 => GroupTable::direct(ctx, folding, 1, 0)?,
            Spread::AboveBit(bit) => GroupTable::numbered(ctx, folding, 1 << bit, 1 << bit)?,
            Spread::Hashed(_) => {
                GroupTable::hashed(ctx, folding, rows.range.len().min(2 * MORSEL))?
            }
        };
        let (groups, words, seen) = Default::default();
        Ok(Buffers { table, groups, words, seen })
    };
    let (_, shares) = ctx.map_with(0..1 << bits, start, |buffers, bucket| {
        buffers.reduce(&ctx.serial(), folding, &pieces, &piece_ranges, bucket)
    })?;
    drop(pieces);
    let reduced = shares::interleave(ctx, shares, &piece_ranges)?;
    Ok(Reduced { len: if folding.key_words == 0 { 1 } else { reduced.len }, ..reduced })
}

/// One thread's working memory.
struct Buffers {
    table: GroupTable,
    /// Each row's group, if there are lists to make.
    groups: Pile<u32>,
    words: Scratch<u64>,
    seen: HashSet<i64>,
}

impl Buffers {
    fn reduce(
        &mut self,
        ctx: &Context,
        folding: &Folding,
        pieces: &[Piece],
        ranges: &[Range<usize>],
        bucket: usize,
    ) -> Result<Share> {
        let Buffers { table, groups, .. } = self;
        // The last partition tells about how many groups to expect.
        let mut first_rows = Pile::with_room(ctx, table.slots() * 9 / 8)?;
        table.clear();
        groups.clear();
        let mut met_before = vec![0];
        for (piece, range) in pieces.iter().zip(ranges) {
            ctx.check_cancelled()?;
            pieces.get(met_before.len() + 1).inspect(|later| later.prefetch(bucket));
            for rows in morsels(0..piece.places(bucket).len()) {
                let batch = |flow| &piece.run(flow, bucket)[rows.clone()];
                let absorbed = table.absorb(ctx, folding, rows.len(), &Mask::NONE, &batch)?;
                let numbers = batch(folding.flows.len());
                let offsets =
                    absorbed.new.iter().map(|lane| (numbers[lane] as usize - range.start) as u32);
                first_rows.extend(ctx, absorbed.new.count(), offsets)?;
                match absorbed.slots {
                    _ if folding.lists.is_empty() => {}
                    Some(slots) => {
                        groups.extend(ctx, rows.len(), slots.iter().map(|&slot| slot as u32))?
                    }
                    None => groups.grow(ctx, rows.len())?.fill(0),
                }
            }
            met_before.push(first_rows.len());
        }
        let count = table.slots();
        let mut outputs = folding.finish(ctx, &table.states, None, count)?;
        for list in &folding.lists {
            outputs.push(self.list(ctx, list, pieces, bucket, count)?);
        }
        Ok(Share { first_rows, met_before, outputs })
    }

    fn list(
        &mut self,
        ctx: &Context,
        list: &List,
        pieces: &[Piece],
        bucket: usize,
        count: usize,
    ) -> Result<Column> {
        let (starts, mut grouped) = self.grouped(ctx, list, pieces, bucket, count)?;
        let Some(summary) = list.summary else {
            let items = Column::from_words(DataType::I64, Width::Full, grouped.freeze());
            return Ok(Column::from_lists(
                starts[..=count].iter().map(|&start| i64::from(start)).collect(),
                items,
            ));
        };
        let (keys, mut results) =
            (bytemuck::cast_slice_mut(&mut grouped), ColumnBuilder::new(DataType::I64));
        for ends in starts[..=count].windows(2) {
            match summary.of(ctx, &mut keys[ends[0] as usize..ends[1] as usize], &mut self.seen)? {
                Some(word) => results.push_word(word),
                None => results.push_null(),
            }
        }
        Ok(results.finish())
    }

    /// Where each group's words start, and the words.
    fn grouped(
        &mut self,
        ctx: &Context,
        list: &List,
        pieces: &[Piece],
        bucket: usize,
        count: usize,
    ) -> Result<(Scratch<u32>, Scratch<u64>)> {
        let mut grouped = ctx.scratch::<u64>(self.groups.len())?;
        if count == 1 && list.present.is_none() {
            collect_bucket(ctx, pieces, list.values, bucket, &mut grouped)?;
            return Ok((ctx.copy_of(&[0, grouped.len() as u32])?, grouped));
        }
        let mut places = ctx.copy_of(&self.groups)?;
        if let Some(present) = list.present {
            // Skipped rows go to a group past the last.
            collect_bucket(ctx, pieces, present, bucket, &mut self.words)?;
            let skipped = places.iter_mut().zip(&*self.words).filter(|(_, present)| **present == 0);
            ctx.each(skipped, |(group, _)| *group = count as u32)?;
        }
        let starts = assign_places(ctx, &mut places, count + 1)?;
        collect_bucket(ctx, pieces, list.values, bucket, &mut self.words)?;
        scatter(ctx, &self.words, &places, &mut grouped)?;
        Ok((starts, grouped))
    }
}
