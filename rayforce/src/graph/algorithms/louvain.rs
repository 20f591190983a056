//! Louvain's communities: nodes move to the neighbouring community that most raises modularity, each
//! community becomes a node of the next level, and so on until nothing merges.
//!
//! Nodes move one at a time, in order, so the result is the same on any number of threads. After the
//! first round, only those whose neighbours have moved are tried. Levels are merged in parallel.
//! Parallel edges add up, whichever way they go, and a self-loop adds twice to its node's strength.

use bytemuck::{Pod, Zeroable};

use super::columns::{by_node, copied, integers, tabulated};
use super::marks::Marks;
use super::pace::Pace;
use super::{NONE, Topology};
use crate::data::Column;
use crate::graph::topology::{Rows, Weighted};
use crate::kernel::sort::{SortColumn, order};
use crate::runtime::{Context, Result, Scratch, bail};

/// A move must gain this share of the node's strength, or rounding could keep it moving for ever.
const LEAST_GAIN: f64 = 1e-10;

pub(super) fn last_level(ctx: &Context, graph: &Topology, rounds: usize) -> Result<Vec<Column>> {
    let mut levels = levels(ctx, graph, rounds)?;
    let mut last = levels.pop().unwrap_or_default();
    while let Some(mut finer) = levels.pop() {
        relabel(&mut finer, &last);
        last = finer;
    }
    by_node(ctx, integers(last))
}

pub(super) fn every_level(ctx: &Context, graph: &Topology, rounds: usize) -> Result<Vec<Column>> {
    let (levels, count) = (levels(ctx, graph, rounds)?, graph.node_count());
    let len = levels.len() * count;
    let mut communities = tabulated(ctx, len, |row| (row % count) as u32)?;
    let nodes = copied(ctx, &communities)?;
    for (index, level) in levels.iter().enumerate() {
        let first = index * count;
        if index > 0 {
            communities.copy_within(first - count..first, first);
        }
        relabel(&mut communities[first..first + count], level);
    }
    let numbers = tabulated(ctx, len, |row| (row / count) as u32)?;
    Ok(vec![integers(numbers), integers(nodes), integers(communities)])
}

fn relabel(labels: &mut [u32], new: &[u32]) {
    labels.iter_mut().for_each(|label| *label = new[*label as usize]);
}

/// For each level, the community of each of its nodes. There is at least one.
fn levels(ctx: &Context, graph: &Topology, rounds: usize) -> Result<Vec<Scratch<u32>>> {
    if graph.has_weights() {
        let sides = [graph.weighted_forward(ctx)?.not_negative()?, graph.weighted_reverse(ctx)?];
        levels_of(ctx, &sides, graph.node_count(), rounds)
    } else {
        levels_of(ctx, graph, graph.node_count(), rounds)
    }
}

fn levels_of(
    ctx: &Context,
    links: &impl Links,
    count: usize,
    rounds: usize,
) -> Result<Vec<Scratch<u32>>> {
    let strengths = tabulated(ctx, count, |node| {
        let mut strength = 0.0;
        links.visit(node as u32, |_, weight| strength += weight);
        strength
    })?;
    if !(2.0 * strengths.iter().sum::<f64>()).is_finite() {
        bail!(Overflow, "the weights add up to more than an `f64` holds");
    }
    let mut level = Level::found(ctx, links, &strengths, rounds)?;
    if !level.has_merged() {
        return Ok(vec![level.communities]);
    }
    let (mut merged, mut levels) = (level.merged(ctx, links)?, Vec::new());
    loop {
        let next = Level::found(ctx, &merged, &level.strengths, rounds)?;
        levels.push(level.communities);
        if !next.has_merged() {
            return Ok(levels);
        }
        (merged, level) = (next.merged(ctx, &merged)?, next);
    }
}

/// Weighted edges, seen from both ends.
trait Links: Sync {
    fn degree(&self, node: u32) -> usize;
    fn visit(&self, node: u32, visit: impl FnMut(u32, f64));
}

impl Links for Topology {
    fn degree(&self, node: u32) -> usize {
        self.forward.span(node).len() + self.reverse.span(node).len()
    }

    #[inline]
    fn visit(&self, node: u32, mut visit: impl FnMut(u32, f64)) {
        for rows in [&self.forward, &self.reverse] {
            rows.neighbours(node).iter().for_each(|&target| visit(target, 1.0));
        }
    }
}

impl Links for [Weighted<'_>; 2] {
    fn degree(&self, node: u32) -> usize {
        self.iter().map(|rows| rows.span(node).len()).sum()
    }

    #[inline]
    fn visit(&self, node: u32, mut visit: impl FnMut(u32, f64)) {
        for rows in self {
            rows.edges(node).for_each(|(target, weight)| visit(target, weight));
        }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed(4))]
struct Link {
    target: u32,
    weight: f64,
}

impl Links for Rows<Link> {
    fn degree(&self, node: u32) -> usize {
        Rows::degree(self, node)
    }

    #[inline]
    fn visit(&self, node: u32, mut visit: impl FnMut(u32, f64)) {
        self.neighbours(node).iter().for_each(|link| visit(link.target, link.weight));
    }
}

/// Sums weights by community.
struct Tally {
    /// All zeros between uses.
    weights: Scratch<f64>,
    met: Scratch<u32>,
}

impl Tally {
    fn new(ctx: &Context, count: usize) -> Result<Tally> {
        Ok(Tally { weights: ctx.filled(count, 0.0)?, met: ctx.scratch(count + 1)? })
    }

    /// Visits each community that some nodes have weight to, other than by self-loops, and that weight.
    #[inline]
    fn sum(
        &mut self,
        links: &impl Links,
        nodes: &[u32],
        communities: &[u32],
        mut visit: impl FnMut(u32, f64),
    ) {
        let (weights, met, mut len) = (&mut *self.weights, &mut *self.met, 0);
        for &node in nodes {
            links.visit(node, |target, weight| {
                if target != node && weight > 0.0 {
                    let community = communities[target as usize];
                    met[len] = community;
                    len += usize::from(weights[community as usize] == 0.0);
                    weights[community as usize] += weight;
                }
            });
        }
        for &community in &met[..len] {
            visit(community, std::mem::take(&mut weights[community as usize]));
        }
    }
}

struct Level {
    /// For each node. They are numbered by first appearance.
    communities: Scratch<u32>,
    /// For each community, the weight of all its nodes' edges.
    strengths: Scratch<f64>,
}

impl Level {
    fn found(ctx: &Context, links: &impl Links, strengths: &[f64], rounds: usize) -> Result<Level> {
        let (count, whole) = (strengths.len(), strengths.iter().sum::<f64>());
        let mut labels = tabulated(ctx, count, |node| node as u32)?;
        let (communities, totals) = (&mut *labels, &mut *copied(ctx, strengths)?);
        let (mut tally, mut pace) = (Tally::new(ctx, count)?, Pace::new(ctx));
        let mut due = Marks::all(ctx, count)?;
        for _ in 0..rounds {
            let mut from = 0;
            while let Some(node) = due.take_from(from) {
                from = node + 1;
                pace.step(links.degree(node))?;
                let (own, strength) = (communities[node as usize], strengths[node as usize]);
                let (share, others) = (strength / whole, totals[own as usize] - strength);
                let (mut inside, mut best, mut best_gain) = (0.0, own, f64::NEG_INFINITY);
                tally.sum(links, &[node], communities, |community, weight| {
                    let gain = weight - share * totals[community as usize];
                    if community == own {
                        inside = weight;
                    } else if gain > best_gain {
                        (best, best_gain) = (community, gain);
                    }
                });
                if best_gain > inside - share * others + LEAST_GAIN * strength {
                    totals[own as usize] = others;
                    totals[best as usize] += strength;
                    communities[node as usize] = best;
                    links.visit(node, |target, _| {
                        due.add_if(target, communities[target as usize] != best);
                    });
                }
            }
            if from == 0 {
                break;
            }
        }
        Level::numbered(ctx, labels, strengths)
    }

    fn numbered(ctx: &Context, mut communities: Scratch<u32>, of_nodes: &[f64]) -> Result<Level> {
        let (numbers, mut count) = (&mut *ctx.filled(communities.len(), NONE)?, 0);
        let mut strengths = ctx.filled(communities.len(), 0.0)?;
        let sums = &mut *strengths;
        for (community, strength) in communities.iter_mut().zip(of_nodes) {
            let number = &mut numbers[*community as usize];
            if *number == NONE {
                (*number, count) = (count, count + 1);
            }
            *community = *number;
            sums[*number as usize] += strength;
        }
        strengths.truncate(count as usize);
        Ok(Level { communities, strengths })
    }

    fn has_merged(&self) -> bool {
        self.strengths.len() < self.communities.len()
    }

    /// The links between its communities. Those within one count only in its strength.
    fn merged(&self, ctx: &Context, links: &impl Links) -> Result<Rows<Link>> {
        let (communities, count) = (&*self.communities, self.strengths.len());
        let keys = tabulated(ctx, communities.len(), |node| u64::from(communities[node]))?;
        let members = &*order(ctx, &[SortColumn::Words(&keys)], communities.len())?;
        // For each community: how many members, and how many of their links, come before it.
        let before = &mut *ctx.filled(count + 1, [0_usize; 2])?;
        for (node, &community) in communities.iter().enumerate() {
            let [members, edges] = &mut before[community as usize + 1];
            (*members, *edges) = (*members + 1, *edges + links.degree(node as u32));
        }
        for at in 1..=count {
            before[at] = [0, 1].map(|part| before[at - 1][part] + before[at][part]);
        }
        let write = |tally: &mut Tally, own: u32, row: &mut [Link]| {
            let (at, mut len) = (own as usize, 0);
            let members = &members[before[at][0]..before[at + 1][0]];
            tally.sum(links, members, communities, |target, weight| {
                row[len] = Link { target, weight };
                len += usize::from(target != own);
            });
            len
        };
        Rows::build(ctx, count, |at| before[at][1], || Tally::new(ctx, count), write)
    }
}
