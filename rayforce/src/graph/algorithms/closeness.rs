//! Closeness, by breadth-first searches from 64 sources at once, with a bit for each.
//!
//! Searches that reach a node at the same depth read its edges once between them. A node's closeness is
//! one over its mean distance from the sources other than itself, and a sample estimates that mean
//! without bias.

use super::columns::{by_node, floats, tabulated};
use super::marks::Marks;
use super::pace::Pace;
use super::{Sample, Topology};
use crate::data::Column;
use crate::graph::topology::Rows;
use crate::runtime::hints::prefetch;
use crate::runtime::{Context, Result, Scratch};

const LOOK_AHEAD: usize = 8;

pub(super) fn run(ctx: &Context, graph: &Topology, sample: &Sample) -> Result<Vec<Column>> {
    let (rows, count) = (graph.undirected(ctx)?, graph.node_count());
    let batch = sample.sources.len().div_ceil(ctx.threads()).clamp(1, u64::BITS as usize);
    let (searches, _) = ctx.map_with(
        sample.sources.chunks(batch),
        || Searches::new(ctx, count),
        |searches, sources| searches.add_distances(rows, sources, Pace::new(ctx)),
    )?;
    let mut is_source = Marks::none(ctx, count)?;
    sample.sources.iter().for_each(|&source| is_source.add(source));
    let visits = Vec::from_iter(searches.iter().map(|searches| &*searches.visits));
    let closeness = tabulated(ctx, count, |node| {
        let hops: u64 = visits.iter().map(|visits| visits[node].hops).sum();
        let others = sample.share(node).0 - usize::from(is_source.has(node as u32));
        if hops == 0 { 0.0 } else { others as f64 / hops as f64 }
    })?;
    by_node(ctx, floats(closeness))
}

#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Visits {
    /// The searches that have reached the node, and those that had before this level.
    reached: u64,
    earlier: u64,
    /// From all sources so far.
    hops: u64,
}

struct Searches {
    visits: Scratch<Visits>,
    /// The nodes of this level, and the searches that have just reached each.
    frontier: Scratch<u32>,
    arrivals: Scratch<u64>,
    next: Scratch<u32>,
    touched: Scratch<u32>,
}

impl Searches {
    fn new(ctx: &Context, count: usize) -> Result<Searches> {
        Ok(Searches {
            visits: ctx.filled(count, Visits::default())?,
            frontier: ctx.scratch(count + 1)?,
            arrivals: ctx.scratch(count)?,
            next: ctx.scratch(count + 1)?,
            touched: ctx.scratch(count + 1)?,
        })
    }

    fn add_distances(&mut self, rows: &Rows, sources: &[u32], mut pace: Pace) -> Result<()> {
        let (visits, arrivals) = (&mut *self.visits, &mut *self.arrivals);
        let (mut frontier, mut next) = (&mut *self.frontier, &mut *self.next);
        let (touched, mut touched_len) = (&mut *self.touched, 0);
        for (bit, &source) in sources.iter().enumerate() {
            (frontier[bit], visits[source as usize].reached) = (source, 1 << bit);
        }
        let (mut len, mut depth) = (sources.len(), 0);
        while len > 0 {
            let level = &frontier[..len];
            for (&node, arrivals) in level.iter().zip(&mut *arrivals) {
                pace.step(0)?;
                let visit = &mut visits[node as usize];
                touched[touched_len] = node;
                touched_len += usize::from(visit.earlier == 0);
                *arrivals = visit.reached & !visit.earlier;
                visit.earlier = visit.reached;
                visit.hops += depth * u64::from(arrivals.count_ones());
            }
            len = 0;
            for (place, (&node, &arrivals)) in level.iter().zip(&*arrivals).enumerate() {
                let ahead = |steps: usize| level[(place + steps).min(level.len() - 1)] as usize;
                prefetch(&rows.offsets, ahead(2 * LOOK_AHEAD));
                prefetch(rows.items(), rows.offsets[ahead(LOOK_AHEAD)] as usize);
                let neighbours = rows.neighbours(node);
                pace.step(neighbours.len())?;
                for &neighbour in neighbours {
                    let Visits { reached, earlier, .. } = &mut visits[neighbour as usize];
                    next[len] = neighbour;
                    len += usize::from((*reached == *earlier) & (arrivals & !*reached != 0));
                    *reached |= arrivals;
                }
            }
            std::mem::swap(&mut frontier, &mut next);
            depth += 1;
        }
        for &node in &touched[..touched_len] {
            pace.step(0)?;
            let visit = &mut visits[node as usize];
            (visit.reached, visit.earlier) = (0, 0);
        }
        Ok(())
    }
}
