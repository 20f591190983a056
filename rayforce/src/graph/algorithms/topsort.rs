//! Kahn's topological sort. Its first-in, first-out queue fixes the order, so it runs on one thread.

use super::Topology;
use super::columns::{by_node, integers, tabulated};
use super::pace::Pace;
use crate::data::Column;
use crate::runtime::hints::prefetch;
use crate::runtime::{Context, Result, bail};

const LOOK_AHEAD: usize = 8;

pub(super) fn run(ctx: &Context, graph: &Topology) -> Result<Vec<Column>> {
    let (count, rows) = (graph.node_count(), &graph.forward);
    // A node's count of edges to wait for becomes its place, once none is left.
    let mut places = tabulated(ctx, count, |node| graph.reverse.span(node as u32).len() as u32)?;
    let (waiting, queue) = (&mut *places, &mut *ctx.scratch::<u32>(count + 1)?);
    let (mut place, mut len, mut pace) = (0, 0, Pace::new(ctx));
    for (node, &edges) in waiting.iter().enumerate() {
        queue[len] = node as u32;
        len += usize::from(edges == 0);
    }
    while place < len {
        let ahead = |steps: usize| queue[(place + steps).min(len - 1)] as usize;
        prefetch(&rows.offsets, ahead(2 * LOOK_AHEAD));
        prefetch(&rows.targets, rows.offsets[ahead(LOOK_AHEAD)] as usize);
        let targets = rows.neighbours(queue[place]);
        pace.step(targets.len())?;
        waiting[queue[place] as usize] = place as u32;
        for &target in targets {
            waiting[target as usize] -= 1;
            queue[len] = target;
            len += usize::from(waiting[target as usize] == 0);
        }
        place += 1;
    }
    if len < count {
        bail!(Domain, "the graph has a cycle, so it has no topological order");
    }
    by_node(ctx, integers(places))
}
