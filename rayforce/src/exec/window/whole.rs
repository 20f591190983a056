//! Aggregates of whole partitions: group the rows, then look each one's group up.

use crate::data::Column;
use crate::data::word::Width;
use crate::exec::Run;
use crate::exec::aggregate::Recipe;
use crate::exec::flow::{Flow, Mover};
use crate::exec::group;
use crate::exec::join::slots::Slots;
use crate::exec::keys::Packer;
use crate::exec::sort::row_numbers;
use crate::exec::stream::{Rows, Stream};
use crate::plan::Aggregate;
use crate::runtime::{Context, Result};

pub(super) fn run(
    run: &Run,
    input: &Stream,
    partition: &Packer,
    aggregates: &[Aggregate],
) -> Result<Vec<Flow>> {
    let ctx = &run.ctx;
    let recipe = Recipe::new(
        run,
        &mut run.lowering(input),
        &input.rows,
        partition,
        partition.words.is_empty(),
        aggregates,
    )?;
    let groups = group::reduce(ctx, &input.rows, partition, &recipe.parts)?;
    let (stored, _) =
        crate::exec::collect::collect(ctx, &groups.rows, &recipe.finish(ctx, &groups)?)?;
    if partition.words.is_empty() {
        return Ok(stored.iter().map(Flow::first_of).collect());
    }
    let group = group_numbers(ctx, input.rows.range.len(), partition, &groups.first_rows)?;
    let mut mover = Mover::new(ctx, &group, input.rows.range.len());
    stored.into_iter().map(|column| mover.apply(&Flow::column(column))).collect()
}

/// For each of `len` rows, a number that it shares with the rows of equal keys; and their bound.
pub(super) fn slots(ctx: &Context, len: usize, keys: &Packer) -> Result<(Flow, usize)> {
    match (keys.words.first(), keys.domain()) {
        (None, _) => Ok((Flow::constant(0_i64), 1)),
        (Some(word), Some(domain)) if domain <= len.max(64) => Ok((word.clone(), domain)),
        _ => {
            let mut slots = Slots::new(ctx, &Rows::default(), &keys.words, len, &keys.words)?;
            slots.occupy(ctx)?;
            Ok((slots.build, slots.count))
        }
    }
}

/// Which group each of `len` rows is in, given the groups' first rows.
pub(in crate::exec) fn group_numbers(
    ctx: &Context,
    len: usize,
    keys: &Packer,
    first_rows: &Column,
) -> Result<Flow> {
    let ((slot, count), firsts) = (slots(ctx, len, keys)?, Flow::column(first_rows.clone()));
    let group_slots = Rows::all(first_rows.len())
        .column(ctx, &Mover::new(ctx, &firsts, 0).apply(&slot)?)?
        .copy_words(ctx, Width::Full)?;
    let mut groups = ctx.filled(count, 0_u32)?;
    let by_slot = &mut *groups;
    bytemuck::cast_slice::<u8, usize>(&group_slots)
        .iter()
        .zip(0..)
        .for_each(|(&slot, group)| by_slot[slot] = group);
    Ok(Flow::gather(row_numbers(groups), &slot))
}
