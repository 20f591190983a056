//! Gives each row the aggregates of its partition.

use super::Run;
use super::aggregate::Recipe;
use super::flow::{Flow, Mover};
use super::group::{self, Part};
use super::keys::Packer;
use super::sort::{check_row_limit, row_numbers};
use super::stream::Stream;
use crate::data::word::Width;
use crate::plan::{Aggregate, ExprId};
use crate::runtime::Result;

pub(super) fn run(
    run: &Run,
    mut input: Stream,
    partition: &[ExprId],
    aggregates: &[Aggregate],
) -> Result<Stream> {
    let ctx = &run.ctx;
    let mut lowering = run.lowering(&input);
    let keys = Packer::for_equality(&lowering.all(partition.iter().copied())?);
    let mut recipe = Recipe::new(run, &mut lowering, &input.rows, &keys, aggregates)?;
    let members =
        (!partition.is_empty()).then(|| recipe.add(Part::List(None, input.rows.numbers())));
    let groups = group::reduce(ctx, &input.rows, &keys, &recipe.parts)?;

    let mut group_of_row = Flow::constant(0_i64);
    if let Some(members) = members {
        check_row_limit(groups.rows.range.len())?;
        let members = groups.rows.column(ctx, &groups.results[members][0])?.contiguous(ctx)?;
        let mut numbers = ctx.filled(input.rows.range.end, 0_u32)?;
        if let Some((offsets, rows)) = members.lists() {
            let rows = rows.copy_words(ctx, Width::Full)?;
            let rows: &[u64] = bytemuck::cast_slice(&rows);
            for (ends, group) in offsets.windows(2).zip(0..) {
                rows[ends[0] as usize..ends[1] as usize]
                    .iter()
                    .for_each(|&row| numbers[row as usize] = group);
            }
        }
        group_of_row = Flow::column(row_numbers(numbers));
    }
    let mut mover = Mover::new(ctx, &group_of_row, input.rows.range.len());
    for (aggregate, flow) in aggregates.iter().zip(recipe.finish(ctx, &groups)?) {
        let stored = groups.rows.column(ctx, &flow)?;
        let repeated = match partition {
            [] => Flow::constant(stored.value(0)),
            _ => mover.apply(&Flow::column(stored))?,
        };
        input.columns.insert(aggregate.column, repeated);
    }
    Ok(input)
}
