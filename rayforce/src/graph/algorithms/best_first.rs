//! A search that settles one node at a time, from a heap. Dijkstra's, A* and Yen's methods drive it.
//!
//! It clears only a bit for each node, so a search costs little more than what it meets.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use bytemuck::{Pod, Zeroable};

use super::NONE;
use super::columns::{copied, counting, distances, integers};
use super::marks::Marks;
use super::pace::Pace;
use crate::data::Column;
use crate::graph::topology::Weighted;
use crate::runtime::hints::prefetch;
use crate::runtime::{Context, Result, Scratch};

/// Of two paths, the cheaper is better, and then the one with fewer hops.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) struct Cost {
    pub(super) distance: f64,
    pub(super) hops: u32,
}

impl Cost {
    pub(super) const ZERO: Cost = Cost { distance: 0.0, hops: 0 };
    /// Worse than any path, even one whose distance has overflowed.
    pub(super) const UNREACHED: Cost = Cost { distance: f64::INFINITY, hops: NONE };

    #[inline]
    pub(super) fn after(self, weight: f64) -> Cost {
        Cost { distance: self.distance + weight, hops: self.hops + 1 }
    }

    #[inline]
    pub(super) fn plus(self, other: Cost) -> Cost {
        Cost { distance: self.distance + other.distance, hops: self.hops + other.hops }
    }

    /// An integer in the same order, as no distance is negative. Its low bits are left for `item`.
    #[inline]
    pub(super) fn key(self, item: u32) -> u128 {
        u128::from(self.distance.to_bits()) << 64 | u128::from(self.hops) << 32 | u128::from(item)
    }

    #[inline]
    pub(super) fn of_key(key: u128) -> Cost {
        Cost { distance: f64::from_bits((key >> 64) as u64), hops: (key >> 32) as u32 }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Label {
    distance: f64,
    hops: u32,
    parent: u32,
}

pub(super) struct Search<'g> {
    rows: Weighted<'g>,
    /// Only those of the marked nodes mean anything.
    labels: Scratch<Label>,
    labelled: Marks,
    settled: Marks,
    /// The nodes that have either mark.
    touched: Vec<u32>,
    heap: BinaryHeap<Reverse<u128>>,
    pace: Pace<'g>,
}

impl<'g> Search<'g> {
    pub(super) fn new(ctx: &Context<'g>, rows: Weighted<'g>) -> Result<Self> {
        let count = rows.node_count();
        Ok(Search {
            rows,
            labels: ctx.scratch(count)?,
            labelled: Marks::none(ctx, count)?,
            settled: Marks::none(ctx, count)?,
            touched: Vec::new(),
            heap: BinaryHeap::new(),
            pace: Pace::new(ctx),
        })
    }

    /// Begins again from `start`. It will never enter the `barred` nodes.
    pub(super) fn begin(&mut self, start: u32, barred: &[u32]) {
        for node in self.touched.drain(..) {
            self.labelled.remove(node);
            self.settled.remove(node);
        }
        barred.iter().for_each(|&node| self.settled.add(node));
        self.touched.extend(barred.iter().chain([&start]));
        self.labelled.add(start);
        self.labels[start as usize] = Label { distance: 0.0, hops: 0, parent: NONE };
        self.heap.clear();
        self.heap.push(Reverse(Cost::ZERO.key(start)));
    }

    /// That of the best path so far.
    #[inline]
    pub(super) fn cost(&self, node: u32) -> Option<Cost> {
        self.labelled.has(node).then(|| {
            let Label { distance, hops, .. } = self.labels[node as usize];
            Cost { distance, hops }
        })
    }

    /// The node to settle next, and its priority.
    #[inline]
    pub(super) fn next(&mut self) -> Option<(u32, Cost)> {
        loop {
            let &Reverse(key) = self.heap.peek()?;
            if !self.settled.has(key as u32) {
                return Some((key as u32, Cost::of_key(key)));
            }
            self.heap.pop();
        }
    }

    /// The nodes that have been met and not settled.
    pub(super) fn fringe(&self) -> impl Iterator<Item = u32> {
        self.touched.iter().copied().filter(|&node| !self.settled.has(node))
    }

    /// Settles the node that [`Self::next`] gave. `priority` is asked about each better path that this
    /// finds to a neighbour, and may refuse it.
    #[inline]
    pub(super) fn settle(
        &mut self,
        node: u32,
        mut priority: impl FnMut(u32, Cost) -> Result<Option<Cost>>,
    ) -> Result<()> {
        self.heap.pop();
        self.settled.add(node);
        self.pace.step_holding(self.rows.span(node).len(), size_of_val(self.heap.as_slice()))?;
        let labels = &mut *self.labels;
        let Label { distance, hops, .. } = labels[node as usize];
        for (target, weight) in self.rows.edges(node) {
            if self.settled.has(target) {
                continue;
            }
            let (cost, is_new) =
                (Cost { distance, hops }.after(weight), !self.labelled.has(target));
            let label = &mut labels[target as usize];
            if (is_new || cost < Cost { distance: label.distance, hops: label.hops })
                && let Some(priority) = priority(target, cost)?
            {
                *label = Label { distance: cost.distance, hops: cost.hops, parent: node };
                self.heap.push(Reverse(priority.key(target)));
                if is_new {
                    self.labelled.add(target);
                    self.touched.push(target);
                    prefetch(self.rows.offsets, target as usize);
                }
            }
        }
        Ok(())
    }

    /// The nodes of the best path so far, from its end to the start.
    pub(super) fn way_back(&self, from: u32) -> impl Iterator<Item = u32> {
        let parent = |&node: &u32| Some(self.labels[node as usize].parent).filter(|&up| up != NONE);
        std::iter::successors(Some(from), parent)
    }

    pub(super) fn way_to(&self, node: u32) -> Vec<u32> {
        let mut nodes = Vec::from_iter(self.way_back(node));
        nodes.reverse();
        nodes
    }
}

/// The distance to each node of a path, by the lightest edge of each hop.
pub(super) fn distances_along(rows: Weighted, path: &[u32]) -> Vec<f64> {
    let hops = path.windows(2).scan(0.0, |distance, hop| {
        let span = rows.span(hop[0]);
        let first = span.start + rows.targets[span.clone()].partition_point(|&to| to < hop[1]);
        let parallel = (first..span.end).take_while(|&at| rows.targets[at] == hop[1]);
        *distance += parallel.map(|at| rows.weights[at]).fold(f64::INFINITY, f64::min);
        Some(*distance)
    });
    [0.0].into_iter().chain(hops).collect()
}

/// A path's nodes, distances and depths.
pub(super) fn path_columns(ctx: &Context, rows: Weighted, path: &[u32]) -> Result<Vec<Column>> {
    let (nodes, along) = (copied(ctx, path)?, copied(ctx, &distances_along(rows, path))?);
    Ok(vec![integers(nodes), distances(along)?, counting(ctx, path.len())?])
}
