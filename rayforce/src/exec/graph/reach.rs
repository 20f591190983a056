//! A breadth-first search from each of some nodes.

use super::super::Run;
use super::super::stream::Stream;
use super::local::HopFilter;
use super::{Starts, joined};
use crate::data::ranges;
use crate::graph::{Bitmap, Neighbours, algorithms};
use crate::plan::ColumnId;
use crate::plan::graph::{Hop, Local, Role};
use crate::runtime::{Context, Result};

const STARTS_PER_TASK: usize = 64;
/// A search that meets this share of the edges starts again, by the method for whole graphs.
const WIDE_SHARE: usize = 128;
const LEAST_WIDE_EDGES: usize = 4 << 10;

pub(super) fn run(
    run: &Run,
    starts: Starts,
    hop: Hop,
    [least, most]: [usize; 2],
    filter: &Local,
    outputs: [ColumnId; 2],
) -> Result<Stream> {
    let network = &*run.inputs.graphs[hop.graph];
    let tasks =
        ranges(0..starts.nodes.len(), STARTS_PER_TASK.min(starts.nodes.len().div_ceil(8)).max(1));
    let ctx = if starts.nodes.len() > 1 { run.ctx.serial() } else { run.ctx };
    let search = Search { ctx, filter: HopFilter { run, network, filter }, hop, most };
    let start = || Ok(Bitmap::empty(network.nodes[0].len()));
    let (_, found) = run.ctx.map_with(tasks, start, |seen, task| {
        let [mut origins, mut nodes, mut depths] = [const { Vec::new() }; 3];
        for origin in task {
            let (reached, ends) = search.levels(starts.nodes[origin], seen)?;
            let skipped = least
                .checked_sub(2)
                .map_or(0, |level| ends.get(level).copied().unwrap_or(reached.len()));
            ctx.check_room::<u32>(3 * (nodes.len() + reached.len()))?;
            for (&end, depth) in ends.iter().zip(1..) {
                depths.resize(nodes.len() + end.saturating_sub(skipped), depth);
            }
            nodes.extend_from_slice(&reached[skipped..]);
            origins.resize(nodes.len(), origin as u32);
        }
        Ok([origins, nodes, depths])
    })?;
    let [origins, nodes, depths] =
        [0, 1, 2].map(|part| joined(&run.ctx, found.iter().map(|task| &task[part][..])));
    let nodes = nodes?;
    starts.repeated(&run.ctx, nodes.len(), origins?, outputs.into_iter().zip([nodes, depths?]))
}

struct Search<'s> {
    ctx: Context<'s>,
    filter: HopFilter<'s>,
    hop: Hop,
    most: usize,
}

impl Search<'_> {
    /// As [`algorithms::levels`]. `seen` is empty before and after.
    fn levels(&self, start: u32, seen: &mut Bitmap) -> Result<(Vec<u32>, Vec<usize>)> {
        let (network, direction) = (self.filter.network, self.hop.direction);
        let is_filtered = !self.filter.filter.exprs.is_empty();
        let mut budget = (network.edges.len() / WIDE_SHARE).max(LEAST_WIDE_EDGES);
        let (mut reached, mut ends, mut next) = (vec![start], Vec::new(), Neighbours::default());
        let (mut frontier, mut is_wide) = (0..1, false);
        seen.set(start, true);
        while ends.len() < self.most && !frontier.is_empty() {
            self.ctx.check_cancelled()?;
            let edges: usize = reached[frontier.clone()]
                .iter()
                .map(|&node| network.layers.degree(node, direction))
                .sum();
            // The last level costs no more here than it would there.
            is_wide = edges > budget && !is_filtered && ends.len() + 1 < self.most;
            if is_wide {
                break;
            }
            budget = budget.saturating_sub(edges);
            next.clear();
            for &node in &reached[frontier.clone()] {
                network.layers.visit(node, direction, |target, edge| {
                    if !seen.has(target) {
                        next.push(target, edge);
                    }
                });
            }
            let rows =
                |role| Some(if role == Role::Node { &next.nodes } else { &next.edges }.clone());
            let passed = self.filter.passing(&self.ctx, next.nodes.len(), &rows)?;
            let passed = passed
                .map(|places| places.iter().map(|&place| next.nodes[place as usize]).collect());
            for &target in passed.as_ref().unwrap_or(&next.nodes) {
                if !seen.has(target) {
                    seen.set(target, true);
                    reached.push(target);
                }
            }
            frontier = frontier.end..reached.len();
            reached[frontier.clone()].sort_unstable();
            ends.push(frontier.end - 1);
        }
        reached.iter().for_each(|&node| seen.set(node, false));
        match is_wide {
            true => algorithms::levels(
                &self.ctx,
                network.topology(&self.ctx)?,
                start,
                self.most,
                direction,
            ),
            false => Ok((reached.split_off(1), ends)),
        }
    }
}
