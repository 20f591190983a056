//! A path of fewest hops, by a breadth-first search from each end.
//!
//! The side with fewer edges ahead takes the next level, so on a graph with hubs the two meet after
//! reading a small share of it.

use std::ops::Range;

use super::columns::{copied, counting, integers};
use super::marks::Marks;
use super::pace::Pace;
use super::{NONE, Topology, no_path};
use crate::data::Column;
use crate::graph::Csr;
use crate::runtime::{Context, Result, Scratch};

pub(super) fn run(
    ctx: &Context,
    graph: &Topology,
    [start, goal]: [u32; 2],
    most: usize,
) -> Result<Vec<Column>> {
    let mut ahead = Side::new(ctx, &graph.forward, start)?;
    let mut behind = Side::new(ctx, &graph.reverse, goal)?;
    let (mut met, mut hops, mut pace) = ((start == goal).then_some(start), 0, Pace::new(ctx));
    while met.is_none() && hops < most && ahead.edges.min(behind.edges) > 0 {
        met = match ahead.edges <= behind.edges {
            true => ahead.advance(&behind.seen, &mut pace)?,
            false => behind.advance(&ahead.seen, &mut pace)?,
        };
        hops += 1;
    }
    let met = met.ok_or_else(|| no_path(most))?;
    let mut path = Vec::from_iter(ahead.way_back(met));
    path.reverse();
    path.extend(behind.way_back(met).skip(1));
    Ok(vec![integers(copied(ctx, &path)?), counting(ctx, path.len())?])
}

struct Side<'g> {
    rows: &'g Csr,
    seen: Marks,
    /// Each node that it has seen, and the place here of the one before it.
    queue: Scratch<[u32; 2]>,
    frontier: Range<usize>,
    /// How many leave the frontier.
    edges: usize,
}

impl<'g> Side<'g> {
    fn new(ctx: &Context, rows: &'g Csr, end: u32) -> Result<Self> {
        let mut seen = Marks::none(ctx, rows.node_count())?;
        let mut queue = ctx.scratch(rows.node_count())?;
        seen.add(end);
        queue[0] = [end, NONE];
        Ok(Side { rows, seen, queue, frontier: 0..1, edges: rows.span(end).len() })
    }

    /// Takes one level, or stops at the first node that the other side has seen.
    fn advance(&mut self, other: &Marks, pace: &mut Pace) -> Result<Option<u32>> {
        let (queue, mut len) = (&mut *self.queue, self.frontier.end);
        for place in self.frontier.clone() {
            for &node in self.rows.neighbours(queue[place][0]) {
                if !self.seen.has(node) {
                    self.seen.add(node);
                    queue[len] = [node, place as u32];
                    len += 1;
                    if other.has(node) {
                        self.frontier.end = len;
                        return Ok(Some(node));
                    }
                }
            }
        }
        pace.step(self.edges)?;
        self.frontier = self.frontier.end..len;
        let reached = queue[self.frontier.clone()].iter();
        self.edges = reached.map(|&[node, _]| self.rows.span(node).len()).sum();
        Ok(None)
    }

    fn way_back(&self, from: u32) -> impl Iterator<Item = u32> {
        let queue = &self.queue[..self.frontier.end];
        let last = queue.iter().rfind(|[node, _]| *node == from);
        std::iter::successors(last, |[_, before]| queue.get(*before as usize))
            .map(|[node, _]| *node)
    }
}
