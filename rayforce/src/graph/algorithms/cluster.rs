//! Clustering coefficients, from one pass over the triangles.
//!
//! Each pair of neighbours is kept at the end of lesser degree, so a triangle is met once and no row is
//! longer than the root of twice the edges. A triangle credits each corner with the directions, one or
//! two, of the side that faces it.

use super::Topology;
use super::columns::{by_node, floats, tabulated};
use crate::data::Column;
use crate::graph::topology::{Ranked, Rows};
use crate::runtime::hints::prefetch;
use crate::runtime::{Context, Result};

pub(super) fn run(ctx: &Context, graph: &Topology) -> Result<Vec<Column>> {
    let (Ranked { ranks, rows }, count) = (graph.towards_hubs(ctx)?, graph.node_count());
    let start = || Ok((ctx.filled(count, 0_u8)?, ctx.filled(count, 0_u64)?, Vec::new()));
    let (states, _) = ctx.map_with(rows.tasks(), start, |state, corners| {
        let (sides, credits, closing) = (&mut *state.0, &mut *state.1, &mut state.2);
        corners.for_each(|corner| credit_triangles(rows, corner as u32, sides, credits, closing));
        Ok(())
    })?;
    let credits = Vec::from_iter(states.iter().map(|(_, credits, _)| &**credits));
    let undirected = graph.undirected(ctx)?;
    let coefficients = tabulated(ctx, count, |node| {
        let edges: u64 = credits.iter().map(|credits| credits[ranks[node] as usize]).sum();
        let degree = undirected.degree(node as u32) as f64;
        if edges == 0 { 0.0 } else { edges as f64 / (degree * (degree - 1.0)) }
    })?;
    by_node(ctx, floats(coefficients))
}

/// The node that an item of a row leads to, and in how many directions edges join the two.
#[inline]
fn side(item: u32) -> (usize, u8) {
    (item as usize >> 1, 1 + (item & 1) as u8)
}

/// For the triangles whose least corner is `first`. `sides` is all zeros before and after.
#[inline]
fn credit_triangles(
    rows: &Rows,
    first: u32,
    sides: &mut [u8],
    credits: &mut [u64],
    closing: &mut Vec<u32>,
) {
    let own = rows.neighbours(first);
    if own.len() < 2 {
        return;
    }
    for (node, directions) in own.iter().copied().map(side) {
        sides[node] = directions;
        prefetch(rows.items(), rows.offsets[node] as usize);
    }
    closing.resize(closing.len().max(own.len() + 1), 0);
    let (closing, mut for_first) = (&mut closing[..], 0);
    for (second, first_to_second) in own.iter().copied().map(side) {
        // Whether a side closes a triangle is too random to branch on.
        let mut len = 0;
        for &item in rows.neighbours(second as u32) {
            closing[len] = item;
            len += usize::from(sides[side(item).0] != 0);
        }
        let mut for_second = 0;
        for (third, second_to_third) in closing[..len].iter().copied().map(side) {
            for_first += u64::from(second_to_third);
            for_second += u64::from(sides[third]);
            credits[third] += u64::from(first_to_second);
        }
        credits[second] += for_second;
    }
    credits[first as usize] += for_first;
    own.iter().for_each(|&item| sides[side(item).0] = 0);
}
