//! A minimum spanning forest, by Kruskal's method on one band of weights at a time.
//!
//! The lightest band joins most nodes, so few edges of the later ones are left to sort. Edges of equal
//! weight are taken by source, and then by destination.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytemuck::{Pod, Zeroable};

use super::Topology;
use super::columns::{floats, integers, tabulated};
use super::forest::Forest;
use super::pace::Pace;
use crate::data::Column;
use crate::data::word::KeyMap;
use crate::graph::topology::{Weighted, cut, tasks};
use crate::kernel::sort::{SortColumn, order};
use crate::runtime::{Context, Result, Scratch};

const PROBES: usize = 1024;
const BAND_GROWTH: usize = 8;
const EDGES_PER_CHECK: usize = 256 << 10;
const LOOK_AHEAD: usize = 16;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Edge {
    ends: [u32; 2],
    weight: f64,
}

/// An edge's weight, and then its place in the rows.
type Rank = (f64, usize);

pub(super) fn run(ctx: &Context, graph: &Topology) -> Result<Vec<Column>> {
    let (rows, count) = (graph.weighted_forward(ctx)?, graph.node_count());
    let mut parents = tabulated(ctx, count, |node| node as u32)?;
    let (forest, mut pace) = (Forest::new(&mut parents), Pace::new(ctx));
    let (taken, mut len) = (&mut *ctx.scratch::<Edge>(count)?, 0);
    for limit in band_limits(rows) {
        forest.flatten();
        let band = &*joining_below(ctx, rows, forest, limit)?;
        let keys = tabulated(ctx, band.len(), |at| sort_key(band[at].weight))?;
        let sorted = &*order(ctx, &[SortColumn::Words(&keys)], band.len())?;
        let band = &*tabulated(ctx, band.len(), |at| band[sorted[at] as usize])?;
        for (at, &edge) in band.iter().enumerate() {
            pace.step(0)?;
            let soon = band[(at + LOOK_AHEAD).min(band.len() - 1)];
            soon.ends.into_iter().for_each(|node| forest.prefetch(node));
            taken[len] = edge;
            len += usize::from(forest.join(edge.ends[0], edge.ends[1]));
        }
    }
    let ends = |side: usize| tabulated(ctx, len, |at| taken[at].ends[side]).map(integers);
    Ok(vec![ends(0)?, ends(1)?, floats(tabulated(ctx, len, |at| taken[at].weight)?)])
}

fn sort_key(weight: f64) -> u64 {
    (KeyMap::Float.key(weight.to_bits()) ^ i64::MIN) as u64
}

/// From a sample. The first band has about as many edges as there are nodes.
fn band_limits(rows: Weighted) -> Vec<Rank> {
    let edge_count = rows.weights.len();
    let probes = (0..edge_count).step_by(edge_count.div_ceil(PROBES) | 1);
    let mut ranks = Vec::from_iter(probes.map(|at| (rows.weights[at], at)));
    ranks.sort_by_key(|&(weight, _)| sort_key(weight));
    let first = (ranks.len() * rows.node_count()).div_ceil(edge_count.max(1)).max(1);
    let places = std::iter::successors(Some(first), |place| Some(place * BAND_GROWTH));
    places.map_while(|place| ranks.get(place).copied()).chain([(f64::INFINITY, 0)]).collect()
}

/// The edges below a limit whose ends are in different trees of a flat forest, in the rows' order.
/// That leaves out every edge of an earlier band.
fn joining_below(
    ctx: &Context,
    rows: Weighted,
    forest: Forest,
    (heaviest, last): Rank,
) -> Result<Scratch<Edge>> {
    let held = AtomicUsize::new(0);
    let find = |nodes: Range<usize>| {
        let mut found = Vec::new();
        for node in nodes.start as u32..nodes.end as u32 {
            let root = forest.parent(node);
            for ((target, weight), at) in rows.edges(node).zip(rows.span(node)) {
                let is_below = (weight < heaviest) | ((weight == heaviest) & (at < last));
                if is_below & (forest.parent(target) != root) {
                    found.push(Edge { ends: [node, target], weight });
                }
            }
        }
        let before = held.fetch_add(found.len(), Relaxed);
        if before / EDGES_PER_CHECK != (before + found.len()) / EDGES_PER_CHECK {
            ctx.check_room::<Edge>(before + found.len())?;
        }
        Ok(found)
    };
    let pieces = ctx.map(tasks(rows.node_count(), |node| rows.offsets[node] as usize), find)?;
    let mut band = ctx.scratch(pieces.iter().map(Vec::len).sum())?;
    ctx.map(cut(&mut band, pieces.iter().map(Vec::len)).zip(&pieces), |(to, from)| {
        to.copy_from_slice(from);
        Ok(())
    })?;
    Ok(band)
}
