//! Scatters the rows by the hash of their key, then reduces each partition alone, in cache.

use std::ops::Range;

use hashbrown::HashSet;

use super::Reduced;
use super::folding::{Folding, List};
use super::table::{Found, GroupTable};
use crate::data::word::Width;
use crate::data::{Column, ColumnBuilder, DataType, morsels};
use crate::exec::flow::{Flow, Mover};
use crate::exec::partition::{partition_bits, piece_ranges, split};
use crate::exec::sort::{check_row_limit, row_numbers};
use crate::exec::stream::Rows;
use crate::kernel::hash::Hasher;
use crate::kernel::scatter::{Piece, assign_places, bucket_len, collect_bucket, scatter};
use crate::runtime::{Context, Result, Scratch};

struct Partition {
    first_rows: Scratch<u32>,
    /// How many of its groups were first met before each piece, then in all.
    met_before: Vec<usize>,
    outputs: Vec<Column>,
}

pub(super) fn reduce(ctx: &Context, rows: &Rows, folding: &Folding) -> Result<Reduced> {
    let bits = if folding.key_words == 0 { 0 } else { partition_bits(rows.range.len()) };
    let piece_ranges = piece_ranges(rows);
    let pieces = split(ctx, rows, &folding.flows, folding.key_words, Hasher::new(), bits)?;
    check_row_limit((0..1 << bits).map(|bucket| bucket_len(&pieces, bucket)).sum())?;
    let start = || Ok(Buffers::default());
    let (_, partitions) = ctx.map_with(0..1 << bits, start, |buffers, bucket| {
        buffers.reduce(&ctx.serial(), folding, &pieces, &piece_ranges, bucket)
    })?;
    drop(pieces);

    let (order, first_rows) = interleave(ctx, &partitions, &piece_ranges)?;
    let len = if folding.key_words == 0 { 1 } else { order.len() };
    let order = Flow::column(row_numbers(order));
    let mut mover = Mover::new(ctx, &order, len);
    let outputs = (0..partitions[0].outputs.len()).map(|output| {
        let pieces: Vec<Column> =
            partitions.iter().map(|partition| partition.outputs[output].clone()).collect();
        let all = Flow::column(pieces[0].chain(ctx, &pieces[1..])?);
        if bits == 0 { Ok(all) } else { mover.apply(&all) }
    });
    Ok(Reduced { len, first_rows, outputs: outputs.collect::<Result<_>>()? })
}

/// One thread's working memory.
#[derive(Default)]
struct Buffers {
    found: Found,
    /// Each row's group, if there are lists to make.
    groups: Vec<u32>,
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
    ) -> Result<Partition> {
        // Hashing spreads the groups evenly, so the last partition tells how many to expect.
        let expected =
            self.found.rows.len() * 9 / 8 + bucket_len(pieces, bucket).min(crate::data::MORSEL);
        let mut table = match folding.key_words {
            0 => GroupTable::direct(ctx, folding, 1, 0)?,
            _ => GroupTable::hashed(ctx, folding, expected)?,
        };
        let Buffers { found, groups, .. } = self;
        found.slots.clear();
        found.rows.clear();
        groups.clear();
        let mut met_before = vec![0];
        for piece in pieces {
            ctx.check_cancelled()?;
            for rows in morsels(0..piece.places(bucket).len()) {
                let slots = table.absorb(
                    ctx,
                    folding,
                    &|flow| &piece.run(flow, bucket)[rows.clone()],
                    found,
                )?;
                match slots {
                    _ if folding.lists.is_empty() => {}
                    Some(slots) => groups.extend(slots.iter().map(|&slot| slot as u32)),
                    None => groups.resize(groups.len() + rows.len(), 0),
                }
            }
            met_before.push(found.rows.len());
        }
        let mut first_rows = ctx.scratch(found.rows.len())?;
        for (met, range) in met_before.windows(2).zip(ranges) {
            let pairs = first_rows[met[0]..met[1]].iter_mut().zip(&found.rows[met[0]..]);
            pairs.for_each(|(offset, &row)| *offset = (row as usize - range.start) as u32);
        }

        let slots = if folding.key_words == 0 { &[0][..] } else { &found.slots };
        let mut outputs = folding.finish(ctx, &table.states, slots)?;
        for list in &folding.lists {
            outputs.push(self.list(ctx, list, pieces, bucket, table.slots())?);
        }
        Ok(Partition { first_rows, met_before, outputs })
    }

    fn list(
        &mut self,
        ctx: &Context,
        list: &List,
        pieces: &[Piece],
        bucket: usize,
        count: usize,
    ) -> Result<Column> {
        let mut places = ctx.copy_of(&self.groups)?;
        if let Some(present) = list.present {
            // Skipped rows go to a group past the last.
            collect_bucket(ctx, pieces, present, bucket, &mut self.words)?;
            let skipped = places.iter_mut().zip(&*self.words).filter(|(_, present)| **present == 0);
            ctx.each(skipped, |(group, _)| *group = count as u32)?;
        }
        let starts = assign_places(ctx, &mut places, count + 1)?;
        collect_bucket(ctx, pieces, list.values, bucket, &mut self.words)?;
        let mut grouped = ctx.scratch::<u64>(self.words.len())?;
        scatter(ctx, &self.words, &places, &mut grouped)?;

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
}

/// Puts the partitions' groups in order of first row: their places in the chain of all partitions,
/// and those rows. The groups that one piece first met are one run in each partition.
fn interleave(
    ctx: &Context,
    partitions: &[Partition],
    ranges: &[Range<usize>],
) -> Result<(Scratch<u32>, Column)> {
    const NONE: u32 = u32::MAX;
    let count = partitions.iter().map(|partition| partition.first_rows.len()).sum();
    let (mut order, mut first_rows) = (ctx.scratch::<u32>(count)?, ctx.scratch::<i64>(count)?);
    let (mut order_left, mut rows_left) = (&mut *order, &mut *first_rows);
    let tasks = ranges.iter().enumerate().filter_map(|(piece, range)| {
        let met = partitions
            .iter()
            .map(|partition| partition.met_before[piece + 1] - partition.met_before[piece])
            .sum();
        Some((piece, range, order_left.split_off_mut(..met)?, rows_left.split_off_mut(..met)?))
            .filter(|_| met > 0)
    });
    ctx.map_with(
        tasks,
        || Ok(Scratch::default()),
        |by_row, (piece, range, order, first_rows)| {
            by_row.reuse(ctx, range.len())?;
            let (by_row, mut base) = (&mut **by_row, 0);
            by_row.fill(NONE);
            for Partition { first_rows, met_before, .. } in partitions {
                let met = met_before[piece]..met_before[piece + 1];
                first_rows[met.clone()]
                    .iter()
                    .zip(met)
                    .for_each(|(&row, group)| by_row[row as usize] = (base + group) as u32);
                base += first_rows.len();
            }
            let mut at = 0;
            for (&group, row) in by_row.iter().zip(range.clone()) {
                let (Some(place), Some(first_row)) = (order.get_mut(at), first_rows.get_mut(at))
                else {
                    break;
                };
                (*place, *first_row) = (group, row as i64);
                at += usize::from(group != NONE);
            }
            Ok(())
        },
    )?;
    Ok((order, Column::from_words(DataType::I64, Width::Full, first_rows.freeze())))
}
