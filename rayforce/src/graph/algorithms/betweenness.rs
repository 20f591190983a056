//! Betweenness, by Brandes's method, with the sources shared among threads.
//!
//! A search numbers nodes in the order that it meets them, and lists the edges of shortest paths by
//! those numbers. Counting paths and handing credit back then read only nearby memory.

use bytemuck::{Pod, Zeroable};

use super::columns::{by_node, floats, tabulated};
use super::pace::Pace;
use super::{NONE, Sample, Topology};
use crate::data::Column;
use crate::graph::topology::Rows;
use crate::runtime::hints::prefetch;
use crate::runtime::{Context, Result, Scratch};

const LOOK_AHEAD: usize = 8;

pub(super) fn run(ctx: &Context, graph: &Topology, sample: &Sample) -> Result<Vec<Column>> {
    let rows = graph.undirected(ctx)?;
    // Most sources may be in tiny components, so tasks interleave them.
    let tasks = sample.sources.len().min(256 * ctx.threads());
    let (searches, _) = ctx.map_with(
        0..tasks,
        || Search::new(ctx, rows),
        |search, task| {
            let mut pace = Pace::new(ctx);
            for &source in sample.sources[task..].iter().step_by(tasks) {
                let reached = search.explore(rows, source, &mut pace)?;
                search.count_paths(ctx, reached)?;
                search.credit(ctx, reached)?;
            }
            Ok(())
        },
    )?;
    let credits = Vec::from_iter(searches.iter().map(|search| &*search.credits));
    let centrality = tabulated(ctx, graph.node_count(), |node| {
        let (sources, size) = sample.share(node);
        // Each pair is met from both its ends.
        let scale = size as f64 / sources as f64 / 2.0;
        credits.iter().map(|credits| credits[node]).sum::<f64>() * scale
    })?;
    by_node(ctx, floats(centrality))
}

/// `value` times [`Scaled::UNIT`] to the power of `scale`. The shortest paths across a grid of 600
/// nodes a side are already too many for an `f64`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Scaled {
    value: f64,
    scale: i64,
}

impl Scaled {
    const UNIT: f64 = (1_u128 << 127) as f64 * (1_u128 << 127) as f64;

    #[inline]
    fn at_scale(self, scale: i64) -> f64 {
        match self.scale - scale {
            0 => self.value,
            steps => self.value * Scaled::UNIT.powi(steps as i32),
        }
    }

    #[inline]
    fn add(&mut self, other: Scaled) {
        let scale = self.scale.max(other.scale);
        *self = Scaled { value: self.at_scale(scale) + other.at_scale(scale), scale };
    }
}

struct Search {
    /// By node: its place in the queue, and its credit from all sources so far.
    places: Scratch<u32>,
    credits: Scratch<f64>,
    queue: Scratch<u32>,
    /// The places at the two ends of each edge that leads a level down, in the order of the first.
    steps: Scratch<[u32; 2]>,
    /// By place: the shortest paths to the node, and the share of those beyond that pass through it.
    paths: Scratch<Scaled>,
    shares: Scratch<f64>,
}

/// How many nodes a search has queued, and how many steps it has listed.
#[derive(Clone, Copy)]
struct Reached {
    nodes: usize,
    steps: usize,
}

impl Search {
    fn new(ctx: &Context, rows: &Rows) -> Result<Search> {
        let count = rows.node_count();
        Ok(Search {
            places: ctx.filled(count, NONE)?,
            credits: ctx.filled(count, 0.0)?,
            queue: ctx.scratch(count + 1)?,
            steps: ctx.scratch(rows.items().len() / 2 + 1)?,
            paths: ctx.scratch(count)?,
            shares: ctx.scratch(count)?,
        })
    }

    fn explore(&mut self, rows: &Rows, source: u32, pace: &mut Pace) -> Result<Reached> {
        let (places, queue, steps) = (&mut *self.places, &mut *self.queue, &mut *self.steps);
        (queue[0], places[source as usize]) = (source, 0);
        let (mut place, mut level_end, mut len, mut step_count) = (0, 1, 1, 0);
        while place < len {
            if place == level_end {
                level_end = len;
            }
            let ahead = |steps: usize| queue[(place + steps).min(len - 1)] as usize;
            prefetch(&rows.offsets, ahead(2 * LOOK_AHEAD));
            prefetch(rows.items(), rows.offsets[ahead(LOOK_AHEAD)] as usize);
            let neighbours = rows.neighbours(queue[place]);
            pace.step(neighbours.len())?;
            for &node in neighbours {
                let mut below = places[node as usize];
                if below == NONE {
                    below = len as u32;
                    (places[node as usize], queue[len]) = (below, node);
                    len += 1;
                }
                steps[step_count] = [place as u32, below];
                step_count += usize::from(below as usize >= level_end);
            }
            place += 1;
        }
        Ok(Reached { nodes: len, steps: step_count })
    }

    fn count_paths(&mut self, ctx: &Context, reached: Reached) -> Result<()> {
        let paths = &mut self.paths[..reached.nodes];
        paths.fill(Scaled::zeroed());
        paths[0].value = 1.0;
        ctx.each(&self.steps[..reached.steps], |&[above, below]| {
            let mut from = paths[above as usize];
            if from.value > Scaled::UNIT {
                from = Scaled { value: from.value / Scaled::UNIT, scale: from.scale + 1 };
            }
            paths[below as usize].add(from);
        })
    }

    /// Also clears the places for the next search.
    fn credit(&mut self, ctx: &Context, reached: Reached) -> Result<()> {
        let (paths, shares) = (&*self.paths, &mut self.shares[..reached.nodes]);
        shares.fill(0.0);
        ctx.each(self.steps[..reached.steps].iter().rev(), |&[above, below]| {
            let (from, to) = (paths[above as usize], paths[below as usize]);
            shares[above as usize] +=
                from.at_scale(to.scale) / to.value * (1.0 + shares[below as usize]);
        })?;
        shares[0] = 0.0;
        let (places, credits) = (&mut *self.places, &mut *self.credits);
        ctx.each(self.queue.iter().zip(&*shares), |(&node, &share)| {
            places[node as usize] = NONE;
            credits[node as usize] += share;
        })
    }
}
