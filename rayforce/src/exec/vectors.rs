//! Operators on single columns, for callers that have no plan.

use super::flow::{Flow, Mover};
use super::join::{self, or_null};
use super::sort::{self, row_numbers};
use super::stream::Rows;
use super::window;
use crate::data::word::Width;
use crate::data::{Column, DataType, MORSEL};
use crate::kernel::loops;
use crate::runtime::{Context, Result};

fn read_at(ctx: &Context, items: &Column, positions: &Flow, len: usize) -> Result<Column> {
    Rows::all(len)
        .column(ctx, &Mover::new(ctx, positions, len).apply(&Flow::column(items.clone()))?)
}

/// The items at these positions; null for one that is null or out of range.
pub(crate) fn gather(ctx: &Context, items: &Column, positions: &Column) -> Result<Column> {
    let positions_flow = Flow::column(positions.clone()).read_as(DataType::I64);
    read_at(ctx, items, &or_null(&positions_flow, items.len()), positions.len())
}

/// `len` items, from the positions that `position` gives, which are in range.
pub(crate) fn gather_by(
    ctx: &Context,
    items: &Column,
    len: usize,
    position: impl Fn(usize) -> usize + loops::Lane,
) -> Result<Column> {
    read_at(
        ctx,
        items,
        &Flow::kernel(loops::map(position), &[&Flow::row_number(len)], DataType::I64),
        len,
    )
}

fn rows_where(mask: &Column) -> Rows {
    Rows { range: 0..mask.len(), filters: vec![Flow::column(mask.clone())] }
}

pub(crate) fn positions_where(ctx: &Context, mask: &Column) -> Result<Column> {
    rows_where(mask).column(ctx, &Flow::row_number(mask.len()))
}

pub(crate) fn filter(ctx: &Context, items: &Column, mask: &Column) -> Result<Column> {
    rows_where(mask).column(ctx, &Flow::column(items.clone()))
}

/// The positions that sort a column of atoms, with null lowest.
pub(crate) fn order(ctx: &Context, items: &Column, descending: bool) -> Result<Column> {
    let (rows, keys) = (
        Rows::all(items.len()),
        sort::pack_directed(
            &[Flow::column(items.clone())],
            [(descending, !descending)].into_iter(),
        ),
    );
    rows.column(ctx, &sort::order(ctx, &rows, &keys)?.0)
}

/// Each position's place in an order of all positions.
pub(crate) fn inverse(ctx: &Context, order: &Column) -> Result<Column> {
    Ok(row_numbers(window::inverse(
        ctx,
        bytemuck::cast_slice(&order.copy_words(ctx, Width::I32)?),
        0,
    )?))
}

/// The first position in `items` of each of `wanted`, or null. Null finds null.
pub(crate) fn find(ctx: &Context, items: &Column, wanted: &Column) -> Result<Column> {
    let (items, probe, rows) =
        (Flow::column(items.clone()), Flow::column(wanted.clone()), Rows::all(wanted.len()));
    let all = Rows::all(items.origin().map_or(0, Column::len));
    let keys = super::keys::Packer::for_equality(ctx, std::slice::from_ref(&items));
    let firsts = super::group::reduce(ctx, &all, &keys, &[])?.first_rows;
    let distinct = Mover::new(ctx, &Flow::column(firsts.clone()), 0).apply(&items)?;
    let group = join::first_match(ctx, &rows, &probe, firsts.len(), &distinct)?;
    let mut found = Flow::gather(firsts.clone(), &group);
    if probe.nullable {
        let null = Rows { filters: vec![distinct.is_null()], ..Rows::all(firsts.len()) }
            .column(ctx, &Flow::column(firsts))?;
        let null = Flow::constant(null.get(0).and_then(|row| row.as_i64()));
        found = Flow::apply(rayforce_syntax::Builtin::If, &[&probe.is_null(), &null, &found]);
    }
    rows.column(ctx, &found)
}

/// For each pair of rows, puts the second, of `new`, in place of the first. The first ascend.
pub(crate) fn patched(
    ctx: &Context,
    old: &Column,
    changes: &[(usize, usize)],
    new: &Column,
) -> Result<Column> {
    const FEW: usize = 16;
    if changes.len() <= FEW + old.len() / MORSEL {
        return old.replace(ctx, changes, new);
    }
    // Most morsels would be copied, so one pass that also leaves a single chunk is better.
    if let Some(column) = old.overwritten(ctx, changes, new)? {
        return column.without_stale_symbols(ctx);
    }
    let mut picks = ctx.scratch::<i64>(old.len())?;
    picks.iter_mut().zip(0..).for_each(|(pick, row)| *pick = row);
    changes.iter().for_each(|&(row, source)| picks[row] = (old.len() + source) as i64);
    let picks = Column::from_words(DataType::I64, Width::Full, picks.freeze());
    gather(ctx, &old.chain(ctx, std::slice::from_ref(new))?, &picks)?.without_stale_symbols(ctx)
}

pub(crate) fn row_numbers_below(ctx: &Context, len: usize) -> Result<Column> {
    Rows::all(len).column(ctx, &Flow::row_number(len))
}
