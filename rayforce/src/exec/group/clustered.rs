//! When a key is sorted, each group lies within one stretch of rows. Stretches are reduced alone, in
//! cache, and their groups are already in order.

use std::ops::Range;

use super::Reduced;
use super::folding::Folding;
use super::table::{Found, GroupTable};
use crate::data::{Column, MORSEL};
use crate::exec::flow::Flow;
use crate::exec::program::Program;
use crate::exec::stream::Rows;
use crate::runtime::{Context, Result};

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
pub(super) fn reduce(
    ctx: &Context,
    rows: &Rows,
    folding: &Folding,
    key: &Column,
    is_only_key: bool,
) -> Result<Reduced> {
    let program = Program::new(&rows.filters, &folding.flows);
    let start = || Ok((program.machine(ctx, rows.range.len()), Found::default()));
    let (_, done) =
        ctx.map_with(stretches(key, rows.range.clone()), start, |(machine, found), stretch| {
            let mut table = match is_only_key && folding.key_words == 1 {
                true => GroupTable::runs(),
                false => GroupTable::hashed(ctx, folding, found.rows.len().max(MORSEL))?,
            };
            found.slots.clear();
            found.rows.clear();
            machine.run(stretch, &mut |morsel| {
                table.absorb(ctx, folding, &|flow| morsel.output(flow).words(), found).map(drop)
            })?;
            let mut columns = folding.finish(&ctx.serial(), &table.states, &found.slots)?;
            columns.push(Column::from_fn(ctx, found.rows.len(), |group| found.rows[group])?);
            Ok(columns)
        })?;
    let joined = (0..done[0].len()).map(|output| {
        let pieces: Vec<Column> = done.iter().map(|columns| columns[output].clone()).collect();
        pieces[0].chain(ctx, &pieces[1..])
    });
    let mut columns = joined.collect::<Result<Vec<_>>>()?;
    let first_rows = columns.pop().expect("the first rows come last");
    Ok(Reduced {
        len: first_rows.len(),
        first_rows,
        outputs: columns.into_iter().map(Flow::column).collect(),
    })
}
