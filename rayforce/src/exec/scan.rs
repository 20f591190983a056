//! Reads a table's columns: for a stored one, only the blocks that its reader can use.

use super::stream::Stream;
use super::{Run, prune};
use crate::data::{Frame, Unread};
use crate::plan::{ColumnId, NodeId, Op, Take};
use crate::runtime::Result;

pub(super) fn run(
    run: &Run,
    table: &Frame,
    columns: &[(ColumnId, usize)],
    pruned_by: Option<NodeId>,
) -> Result<Stream> {
    let Some(unread) = table.unread() else {
        let columns = columns.iter().map(|&(id, position)| (id, table.held()[position].clone()));
        return Ok(Stream::of_columns(table.len(), columns));
    };
    let blocks = wanted_blocks(run, table, unread, columns, pruned_by)?;
    let len = blocks.iter().map(|&block| unread.source.blocks()[block].rows.len()).sum();
    let ctx = run.ctx.sized_for(len);
    let loaded =
        columns.iter().map(|&(id, position)| Ok((id, unread.load(&ctx, position, &blocks)?)));
    Ok(Stream::of_columns(len, loaded.collect::<Result<Vec<_>>>()?))
}

fn wanted_blocks(
    run: &Run,
    table: &Frame,
    unread: &Unread,
    columns: &[(ColumnId, usize)],
    pruned_by: Option<NodeId>,
) -> Result<Vec<usize>> {
    let rows = match pruned_by.map(|node| &run.plan[node].op) {
        Some(Op::Filter(conditions)) => {
            return prune::blocks_where(run, unread, columns, conditions);
        }
        Some(Op::Take(Take::Range { start, count })) => 0..start.saturating_add(*count),
        Some(Op::Take(Take::Last(count))) => table.len().saturating_sub(*count)..table.len(),
        _ => 0..table.len(),
    };
    Ok(unread.blocks_of(&rows).collect())
}

/// How much of a stored table a node reads. It is empty for any other node.
pub(super) fn describe(run: &Run, node: NodeId) -> Result<String> {
    let Op::Scan { table, columns, pruned_by } = &run.plan[node].op else {
        return Ok(String::new());
    };
    let table = &run.inputs.tables[*table];
    let Some(unread) = table.unread() else { return Ok(String::new()) };
    let (all, blocks) =
        (unread.source.blocks(), wanted_blocks(run, table, unread, columns, *pruned_by)?);
    let partitions = unread.source.partitions().map(|keys| {
        let read = blocks.chunk_by(|&a, &b| all[a].partition == all[b].partition).count();
        format!("{read} of {} partitions, ", keys.len())
    });
    Ok(format!(
        " [reads {} of {} columns, {}{} of {} blocks]",
        columns.len(),
        table.fields().len(),
        partitions.unwrap_or_default(),
        blocks.len(),
        all.len()
    ))
}
