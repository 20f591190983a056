//! When a key is sorted, each group lies within one stretch of rows. Stretches are reduced alone, in
//! cache, and their groups are already in order.

use std::ops::Range;

use super::Reduced;
use super::folding::Folding;
use super::table::GroupTable;
use crate::data::{Column, MORSEL};
use crate::exec::flow::Flow;
use crate::exec::program::Program;
use crate::exec::stream::Rows;
use crate::runtime::{Context, Pile, Result};

const STRETCH: usize = 32 * MORSEL;

/// Cuts `rows` only where the key changes.
fn stretches(key: &Column, rows: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let mut start = rows.start;
    std::iter::from_fn(move || {
        let (mut same, mut end) = (rows.end.min(start + STRETCH).checked_sub(1)?, rows.end);
        let last = key.value(same);
        while same + 1 < end {
            let middle = same.midpoint(end);
            if key.value(middle) == last { same = middle } else { end = middle }
        }
        Some(std::mem::replace(&mut start, end)..end).filter(|stretch| !stretch.is_empty())
    })
}

/// `is_only_key` says that no other key splits a run of `key`.
pub(super) fn by_sorted(
    ctx: &Context,
    rows: &Rows,
    folding: &Folding,
    key: &Column,
    is_only_key: bool,
) -> Result<Reduced> {
    reduce(ctx, rows, folding, stretches(key, rows.range.clone()).collect(), &|| match is_only_key
        && folding.key_words == 1
    {
        true => Ok(GroupTable::runs()),
        false => GroupTable::hashed(ctx, folding, MORSEL),
    })
}

/// Any rows are one stretch. The key is below `domain`.
pub(super) fn whole(
    ctx: &Context,
    rows: &Rows,
    folding: &Folding,
    domain: usize,
) -> Result<Reduced> {
    let table = || GroupTable::numbered(ctx, folding, domain, domain.min(rows.range.len()));
    reduce(ctx, rows, folding, vec![rows.range.clone()], &table)
}

fn reduce(
    ctx: &Context,
    rows: &Rows,
    folding: &Folding,
    stretches: Vec<Range<usize>>,
    table: &(dyn Fn() -> Result<GroupTable> + Sync),
) -> Result<Reduced> {
    let program = Program::new(&rows.filters, &folding.flows);
    let start = || Ok((program.machine(ctx, rows.range.len()), table()?));
    let (_, done) = ctx.map_with(stretches, start, |(machine, table), stretch| {
        let mut first_rows = Pile::with_room(ctx, table.slots() * 9 / 8)?;
        table.clear();
        machine.run(stretch, &mut |morsel| {
            let new = table
                .absorb(ctx, folding, morsel.len(), &morsel.rejected, &|flow| {
                    morsel.output(flow).words()
                })?
                .new;
            first_rows.extend(ctx, new.count(), morsel.rows(&new))
        })?;
        let mut columns = folding.finish(&ctx.serial(), &table.states, None, table.slots())?;
        columns.push(Column::from_pile(first_rows));
        Ok(columns)
    })?;
    let mut columns = Column::chain_each(ctx, &done)?;
    let first_rows = columns.pop().expect("the first rows come last");
    Ok(Reduced {
        len: first_rows.len(),
        first_rows,
        outputs: columns.into_iter().map(Flow::column).collect(),
    })
}
