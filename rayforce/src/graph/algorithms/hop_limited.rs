//! Cheapest paths of at most some number of hops, by Bellman and Ford's rounds.
//!
//! A dearer way to a node may be the only one with hops to spare, so no node can be settled early. Each
//! round extends by one edge the paths that the last one improved.

use super::NONE;
use super::delta_stepping::Costs;
use super::pace::Pace;
use crate::graph::topology::Weighted;
use crate::runtime::{Context, Result};

/// The end of a path, and the place among all steps of the one before.
#[derive(Clone, Copy)]
struct Step {
    node: u32,
    before: usize,
}

pub(super) fn costs(ctx: &Context, rows: Weighted, start: u32, most: usize) -> Result<Costs> {
    Ok(search(ctx, rows, start, None, most)?.0)
}

pub(super) fn path(
    ctx: &Context,
    rows: Weighted,
    [start, goal]: [u32; 2],
    most: usize,
) -> Result<Option<Vec<u32>>> {
    let (_, steps) = search(ctx, rows, start, Some(goal), most)?;
    Ok(steps.iter().rfind(|step| step.node == goal).map(|last| {
        let back = std::iter::successors(Some(last), |step| steps.get(step.before));
        let mut nodes = Vec::from_iter(back.map(|step| step.node));
        nodes.reverse();
        nodes
    }))
}

/// With a goal, it keeps the steps of every round, and only the goal's cost is final.
fn search(
    ctx: &Context,
    rows: Weighted,
    start: u32,
    goal: Option<u32>,
    most: usize,
) -> Result<(Costs, Vec<Step>)> {
    let mut costs = Costs::from_start(ctx, rows.node_count(), start)?;
    let (distances, hops) = (&mut *costs.distances, &mut *costs.hops);
    let parents = &mut *ctx.scratch::<usize>(rows.node_count())?;
    let mut steps = vec![Step { node: start, before: usize::MAX }];
    let (mut frontier, mut improved, mut pace) = (vec![(start, 0.0)], Vec::new(), Pace::new(ctx));
    for round in (1..NONE).take(most) {
        let bound = goal.map(|goal| distances[goal as usize]).filter(|bound| bound.is_finite());
        for (&(node, distance), place) in frontier.iter().zip(steps.len() - frontier.len()..) {
            if bound.is_some_and(|bound| distance >= bound) {
                continue;
            }
            pace.step_holding(rows.span(node).len(), size_of_val(&steps[..]))?;
            for (target, weight) in rows.edges(node) {
                let at = target as usize;
                if distance + weight < distances[at] || hops[at] == NONE {
                    if hops[at] != round {
                        improved.push(target);
                    }
                    (distances[at], hops[at], parents[at]) = (distance + weight, round, place);
                }
            }
        }
        if improved.is_empty() {
            break;
        }
        if goal.is_none() {
            steps.clear();
        }
        steps.extend(improved.iter().map(|&node| Step { node, before: parents[node as usize] }));
        frontier.clear();
        frontier.extend(improved.drain(..).map(|node| (node, distances[node as usize])));
    }
    Ok((costs, steps))
}
