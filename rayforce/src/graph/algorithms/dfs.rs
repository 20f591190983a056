//! Depth-first search, on a stack of the edges that are left to try.
//!
//! A node is visited once, at the depth where the search first meets it. Under a depth limit, that may
//! hide nodes that a shorter way would have reached.

use arrow_buffer::{BooleanBufferBuilder, NullBuffer};

use super::Topology;
use super::columns::integers;
use super::marks::Marks;
use super::pace::Pace;
use crate::data::word::Width;
use crate::data::{Chunk, Column, DataType, Values};
use crate::runtime::{Context, Result, Scratch};

pub(super) fn run(ctx: &Context, graph: &Topology, start: u32, most: usize) -> Result<Vec<Column>> {
    let (count, rows) = (graph.node_count(), &graph.forward);
    let mut found = [ctx.scratch(count)?, ctx.scratch(count)?, ctx.scratch(count)?];
    let [nodes, depths, parents] = found.each_mut().map(|column| &mut **column);
    let stack = &mut *ctx.scratch::<[u32; 3]>(count)?;
    let frame = |node: u32| [node, rows.offsets[node as usize], rows.offsets[node as usize + 1]];
    let (mut seen, mut pace) = (Marks::none(ctx, count)?, Pace::new(ctx));
    seen.add(start);
    (nodes[0], depths[0], parents[0], stack[0]) = (start, 0, start, frame(start));
    let (mut len, mut height) = (1, usize::from(most > 0));
    while let Some([parent, next, end]) = stack[..height].last_mut() {
        let untried = &rows.targets[*next as usize..*end as usize];
        let Some(skipped) = untried.iter().position(|&node| !seen.has(node)) else {
            height -= 1;
            pace.step(untried.len())?;
            continue;
        };
        pace.step(skipped)?;
        *next += skipped as u32 + 1;
        let node = untried[skipped];
        seen.add(node);
        (nodes[len], depths[len], parents[len]) = (node, height as u32, *parent);
        len += 1;
        if height < most {
            stack[height] = frame(node);
            height += 1;
        }
    }
    found.iter_mut().for_each(|column| column.truncate(len));
    let [nodes, depths, parents] = found;
    Ok(vec![integers(nodes), integers(depths), with_first_null(parents)])
}

fn with_first_null(nodes: Scratch<u32>) -> Column {
    let (len, mut valid) = (nodes.len(), BooleanBufferBuilder::new(nodes.len()));
    valid.append(false);
    valid.append_n(len - 1, true);
    let values = Values::Words(Width::I32, nodes.freeze());
    let chunk = Chunk::new(len, values, Some(NullBuffer::new(valid.finish())));
    Column::from_chunks(DataType::I64, None, [chunk])
}
