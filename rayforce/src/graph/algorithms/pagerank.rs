//! PageRank, with each node pulling from the sources of its edges, so no two threads write one place.
//!
//! Every edge carries an equal share of its source's rank, whatever its weight. A dead end shares its
//! rank among all nodes. The hubs are numbered together, so most reads hit the cache.

use std::ops::Range;

use super::Topology;
use super::columns::{by_node, floats, tabulated};
use crate::data::Column;
use crate::graph::topology::{Ranked, cut};
use crate::runtime::{Context, Result};

pub(super) fn run(
    ctx: &Context,
    graph: &Topology,
    rounds: usize,
    damping: f64,
) -> Result<Vec<Column>> {
    let (Ranked { ranks: places, rows }, count) = (graph.hubs_first(ctx)?, graph.node_count());
    let degrees = &mut *ctx.scratch::<u32>(count)?;
    for (node, &place) in places.iter().enumerate() {
        degrees[place as usize] = graph.forward.span(node as u32).len() as u32;
    }
    // What a node sends along each edge. For a dead end, it is the whole rank.
    let parts = |place: usize| f64::from(degrees[place].max(1));
    let (even, tasks) = (1.0 / count as f64, rows.tasks());
    let mut shares = tabulated(ctx, count, |place| even / parts(place))?;
    let mut stranded = even * degrees.iter().filter(|&&degree| degree == 0).count() as f64;
    let mut next = ctx.scratch::<f64>(count)?;
    for round in 1..=rounds {
        ctx.check_cancelled()?;
        let (base, sent) = ((1.0 - damping + damping * stranded) * even, &*shares);
        let pieces = tasks.iter().zip(cut(&mut next, tasks.iter().map(Range::len)));
        let at_dead_ends = ctx.map(pieces, |(places, next)| {
            let mut stranded = 0.0;
            for (place, share) in places.clone().zip(next) {
                let rank = base + damping * gathered(sent, rows.neighbours(place as u32));
                *share = if round == rounds { rank } else { rank / parts(place) };
                if degrees[place] == 0 {
                    stranded += rank;
                }
            }
            Ok(stranded)
        })?;
        stranded = at_dead_ends.iter().sum();
        std::mem::swap(&mut shares, &mut next);
    }
    let ranks = &*shares;
    by_node(ctx, floats(tabulated(ctx, count, |node| ranks[places[node] as usize])?))
}

/// Four sums at once, so that no addition waits for the last.
#[inline]
fn gathered(values: &[f64], places: &[u32]) -> f64 {
    let ((fours, rest), mut sums) = (places.as_chunks::<4>(), [0.0; 4]);
    for four in fours {
        sums.iter_mut().zip(four).for_each(|(sum, &place)| *sum += values[place as usize]);
    }
    let sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    rest.iter().fold(sum, |sum, &place| sum + values[place as usize])
}
