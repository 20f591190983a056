//! Makes a row for each item of the list columns.

use super::Run;
use super::collect::collect;
use super::flow::Flow;
use super::stream::{Rows, Stream};
use crate::data::word::Width;
use crate::data::{Column, ColumnBuilder, DataType};
use crate::plan::Definition;
use crate::runtime::{Result, bail};

pub(super) fn run(run: &Run, input: Stream, lists: &[Definition]) -> Result<Stream> {
    let (ctx, input) = (&run.ctx, input.in_order(&run.ctx)?);
    let mut flows = run.lowering(&input).all(lists.iter().map(|(_, list)| *list))?;
    flows.push(input.rows.numbers());
    let (mut cells, len) = collect(ctx, &input.rows, &flows)?;
    let numbers = cells.remove(lists.len()).copy_words(ctx, Width::Full)?;
    let cells = cells.iter().map(|cells| cells.contiguous(ctx)).collect::<Result<Vec<_>>>()?;

    fn lengths(offsets: &[i64]) -> impl Iterator<Item = usize> {
        offsets.windows(2).map(|ends| (ends[1] - ends[0]) as usize)
    }
    let (mut latest, mut items) = (None, Vec::new());
    for ((id, _), cells) in lists.iter().zip(&cells) {
        let Some((offsets, all)) = cells.lists() else {
            items.push(ColumnBuilder::new(run.plan[*id].ty.dtype).finish());
            continue;
        };
        if latest.replace(offsets).is_some_and(|other| !lengths(other).eq(lengths(offsets))) {
            bail!(
                Length,
                "`{}` does not have as many items as `{}`",
                run.plan[*id].name,
                run.plan[lists[0].0].name
            );
        }
        items.push(all.slice(offsets[0] as usize..offsets[len] as usize));
    }

    let mut parents = ctx.scratch::<i64>(items[0].len())?;
    let mut rest = &mut *parents;
    let counts = lengths(latest.unwrap_or_default());
    ctx.each(counts.zip(bytemuck::cast_slice::<u8, i64>(&numbers)), |(count, &row)| {
        rest.split_off_mut(..count).unwrap_or_default().fill(row);
    })?;
    let (rows, parents) = (
        Rows::all(parents.len()),
        Column::from_words(DataType::I64, Width::Full, parents.freeze()),
    );
    let mut output = input.at(ctx, rows, &Flow::column(parents), 0)?;
    output.columns.extend(lists.iter().map(|(id, _)| *id).zip(items.into_iter().map(Flow::column)));
    Ok(output)
}
