//! Cheapest paths from one node. Of several, one with the fewest hops is taken.
//!
//! The path to a goal comes from a search from each end, which together meet far fewer nodes than one
//! would. Distances to all nodes come from delta-stepping.

use super::best_first::{Cost, Search, path_columns};
use super::columns::{distances, integers, tabulated};
use super::delta_stepping::{self, Costs};
use super::{NONE, Topology, hop_limited, no_path};
use crate::data::Column;
use crate::runtime::{Context, Result};

/// Above this limit on hops, an unlimited search is tried first: it is faster, and often obeys it.
const FEW_HOPS: usize = 8;

pub(super) fn to_all(
    ctx: &Context,
    graph: &Topology,
    start: u32,
    most: usize,
) -> Result<Vec<Column>> {
    let rows = graph.weighted_forward(ctx)?.not_negative()?;
    let obeys =
        |costs: &Costs| costs.hops.iter().all(|&hops| hops == NONE || hops as usize <= most);
    let unlimited = (most > FEW_HOPS).then(|| delta_stepping::costs(ctx, rows, start));
    let costs = match unlimited.transpose()?.filter(obeys) {
        Some(costs) => costs,
        None => hop_limited::costs(ctx, rows, start, most)?,
    };
    let (all_distances, all_hops) = (&*costs.distances, &*costs.hops);
    let (mut nodes, mut len) = (ctx.scratch::<u32>(all_hops.len())?, 0);
    let reached = &mut *nodes;
    for (node, &hops) in all_hops.iter().enumerate() {
        reached[len] = node as u32;
        len += usize::from(hops != NONE);
    }
    let along = tabulated(ctx, len, |row| all_distances[reached[row] as usize])?;
    let depths = tabulated(ctx, len, |row| all_hops[reached[row] as usize])?;
    nodes.truncate(len);
    Ok(vec![integers(nodes), distances(along)?, integers(depths)])
}

pub(super) fn to_goal(
    ctx: &Context,
    graph: &Topology,
    ends: [u32; 2],
    most: usize,
) -> Result<Vec<Column>> {
    let rows = graph.weighted_forward(ctx)?.not_negative()?;
    let path = match from_both_ends(ctx, graph, ends)? {
        Some(path) if path.len() - 1 > most => hop_limited::path(ctx, rows, ends, most)?,
        path => path,
    };
    path_columns(ctx, rows, &path.ok_or_else(|| no_path(most))?)
}

fn from_both_ends(
    ctx: &Context,
    graph: &Topology,
    [start, goal]: [u32; 2],
) -> Result<Option<Vec<u32>>> {
    let rows = [graph.weighted_forward(ctx)?, graph.weighted_reverse(ctx)?];
    let (mut ahead, mut behind) = (Search::new(ctx, rows[0])?, Search::new(ctx, rows[1])?);
    ahead.begin(start, &[]);
    behind.begin(goal, &[]);
    let (mut best, mut met) = (Cost::UNREACHED, None);
    if start == goal {
        (best, met) = (Cost::ZERO, Some(start));
    }
    let mut work = [0; 2];
    while let (Some(one), Some(other)) = (ahead.next(), behind.next())
        && one.1.plus(other.1) < best
    {
        // The sides share the edges evenly, so a hub waits until the other side has caught up.
        let due = [work[0] + rows[0].span(one.0).len(), work[1] + rows[1].span(other.0).len()];
        let (side, near, node, far, radius) = match due[0] <= due[1] {
            true => (0, &mut ahead, one.0, &behind, other.1),
            false => (1, &mut behind, other.0, &ahead, one.1),
        };
        work[side] = due[side] + 1;
        near.settle(node, |target, cost| {
            if let Some(whole) = far.cost(target).map(|rest| cost.plus(rest))
                && whole < best
            {
                (best, met) = (whole, Some(target));
                return Ok(Some(cost));
            }
            // What the other side has not settled is at least its radius away.
            Ok((cost.plus(radius) < best).then_some(cost))
        })?;
    }
    Ok(met.map(|met| ahead.way_to(met).into_iter().chain(behind.way_back(met).skip(1)).collect()))
}
