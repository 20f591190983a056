//! Connected components, by Afforest.
//!
//! Joining each node to a neighbour or two already gathers most of the largest component. Only the
//! nodes outside it then need their other edges read.

use super::Topology;
use super::columns::{by_node, integers, tabulated};
use super::forest::Forest;
use crate::data::{Column, ranges};
use crate::runtime::hints::prefetch;
use crate::runtime::{Context, Result, Scratch};

const NODES_PER_TASK: usize = 16 << 10;
const PROBES: usize = 256;
const LOOK_AHEAD: usize = 16;

pub(super) fn run(ctx: &Context, graph: &Topology) -> Result<Vec<Column>> {
    by_node(ctx, integers(labels(ctx, graph)?))
}

/// The least node of each node's component.
pub(super) fn labels(ctx: &Context, graph: &Topology) -> Result<Scratch<u32>> {
    let (count, sides) = (graph.node_count(), [&graph.forward, &graph.reverse]);
    // Rows ascend, so a first neighbour is the least. Pointing at it needs no joining.
    let mut parents = tabulated(ctx, count, |node| {
        sides.iter().fold(node as u32, |least, rows| {
            prefetch(&rows.targets, rows.offsets[count.min(node + LOOK_AHEAD)] as usize);
            rows.neighbours(node as u32).first().map_or(least, |&first| least.min(first))
        })
    })?;
    let forest = Forest::new(&mut parents);
    forest.flatten();
    let (mut largest, is_most) = commonest_root(forest, count);
    if !is_most {
        // The last neighbours tie the many small trees together.
        ctx.map(ranges(0..count, NODES_PER_TASK), |nodes| {
            for node in nodes.start as u32..nodes.end as u32 {
                if let Some(&last) = sides.iter().find_map(|rows| rows.neighbours(node).last()) {
                    forest.join(node, last);
                }
            }
            Ok(())
        })?;
        forest.flatten();
        largest = commonest_root(forest, count).0;
    }
    ctx.map(ranges(0..count, NODES_PER_TASK), |nodes| {
        for node in nodes.start as u32..nodes.end as u32 {
            if forest.parent(node) != largest {
                for &neighbour in sides.iter().flat_map(|rows| rows.neighbours(node)) {
                    forest.join(node, neighbour);
                }
            }
        }
        Ok(())
    })?;
    forest.flatten();
    Ok(parents)
}

/// Among some nodes of a flat forest; and whether most of them have it.
fn commonest_root(forest: Forest, count: usize) -> (u32, bool) {
    let probes = (0..count as u32).step_by(count.div_ceil(PROBES).max(1));
    let mut roots = Vec::from_iter(probes.map(|node| forest.parent(node)));
    roots.sort_unstable();
    let longest = roots.chunk_by(u32::eq).max_by_key(|run| run.len());
    longest.map_or((0, true), |run| (run[0], 2 * run.len() > roots.len()))
}
