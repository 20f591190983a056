//! A*: the search goes first where the distance so far, plus an estimate of the rest, is least.
//!
//! The path is the cheapest if the estimate is consistent: 0 at the goal, and falling along no edge by
//! more than its weight. That is checked on the edges out of every node that was met more cheaply than
//! the goal, settled or not. Checking the others would cost what the estimate saves.

use super::best_first::{Cost, Search, path_columns};
use super::pace::Pace;
use super::{Estimate, Topology, UNLIMITED, no_path};
use crate::data::Column;
use crate::graph::topology::Weighted;
use crate::runtime::{Context, Result, bail};

/// The share by which rounding may make an estimate too high.
const TOLERANCE: f64 = 1e-9;

pub(super) fn run(
    ctx: &Context,
    graph: &Topology,
    [start, goal]: [u32; 2],
    estimate: Estimate,
) -> Result<Vec<Column>> {
    let rows = graph.weighted_forward(ctx)?.not_negative()?;
    let mut guide = Guide { rows, estimate };
    if let at_goal @ f64::MIN_POSITIVE.. = guide.at(goal)? {
        bail!(Domain, "the estimate is no lower bound: it is {at_goal} at the goal");
    }
    let mut search = Search::new(ctx, rows)?;
    search.begin(start, &[]);
    loop {
        let (node, _) = search.next().ok_or_else(|| no_path(UNLIMITED))?;
        if node == goal {
            break;
        }
        guide.check_edges(node)?;
        search.settle(node, |target, cost| {
            Ok(Some(Cost { distance: cost.distance + guide.at(target)?, ..cost }))
        })?;
    }
    let mut pace = Pace::new(ctx);
    for node in search.fringe().filter(|&node| search.cost(node) < search.cost(goal)) {
        pace.step(rows.span(node).len())?;
        guide.check_edges(node)?;
    }
    path_columns(ctx, rows, &search.way_to(goal))
}

struct Guide<'g, 'e> {
    rows: Weighted<'g>,
    estimate: Estimate<'e>,
}

impl Guide<'_, '_> {
    /// No distance is below 0, so neither need an estimate be.
    #[inline]
    fn at(&mut self, node: u32) -> Result<f64> {
        match (self.estimate)(node)? {
            estimate if estimate.is_nan() => bail!(Domain, "the estimate is NaN at a node"),
            estimate => Ok(estimate.max(0.0)),
        }
    }

    fn check_edges(&mut self, node: u32) -> Result<()> {
        let here = self.at(node)?;
        if here == 0.0 {
            return Ok(());
        }
        for (target, weight) in self.rows.edges(node).filter(|&(_, weight)| weight < here) {
            let there = self.at(target)?;
            if here > (weight + there) * (1.0 + TOLERANCE) {
                bail!(
                    Domain,
                    "the estimate is not a consistent lower bound: it falls from {here} to {there} \
                     along an edge of weight {weight}"
                );
            }
        }
        Ok(())
    }
}
