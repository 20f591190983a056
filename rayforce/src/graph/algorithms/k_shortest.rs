//! Yen's k cheapest loopless paths. A path is its nodes: of parallel edges, the lightest is taken.
//!
//! The paths that are left are split into branches, each of which follows a known path to some node and
//! then leaves it. One search back from the goal gives every branch a lower bound, so only those that
//! reach the front of the queue are searched; and it guides those searches almost straight there.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Topology;
use super::best_first::{Cost, Search, distances_along};
use super::columns::{distances, integers, wide_integers};
use super::delta_stepping::{self, Costs};
use super::marks::Marks;
use super::pace::Pace;
use crate::data::Column;
use crate::graph::topology::Weighted;
use crate::runtime::{Context, Result};

/// The paths that follow a known one up to its node at `fork`, and then go where no earlier one has.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Branch {
    path: usize,
    fork: usize,
}

struct Path {
    nodes: Vec<u32>,
    distances: Vec<f64>,
    /// The branch that it is the cheapest of.
    origin: Option<Branch>,
}

/// At an equal cost, a path comes before a branch.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Candidate {
    Path(usize),
    Branch(Branch),
}

struct Yen<'g> {
    rows: Weighted<'g>,
    goal: u32,
    to_goal: Costs,
    search: Search<'g>,
    paths: Vec<Path>,
    /// By the bits of a path's distance, or of a branch's bound.
    queue: BinaryHeap<Reverse<(u64, Candidate)>>,
    /// Empty between uses.
    barred: Marks,
    path_bytes: usize,
}

pub(super) fn run(
    ctx: &Context,
    graph: &Topology,
    [start, goal]: [u32; 2],
    k: usize,
) -> Result<Vec<Column>> {
    let rows = graph.weighted_forward(ctx)?.not_negative()?;
    let mut yen = Yen {
        rows,
        goal,
        to_goal: delta_stepping::costs(ctx, graph.weighted_reverse(ctx)?, goal)?,
        search: Search::new(ctx, rows)?,
        paths: Vec::new(),
        queue: BinaryHeap::new(),
        barred: Marks::none(ctx, graph.node_count())?,
        path_bytes: 0,
    };
    yen.queue_cheapest(Vec::new(), start, None)?;
    let (mut chosen, mut pace) = (Vec::new(), Pace::new(ctx));
    while chosen.len() < k
        && let Some(Reverse((_, candidate))) = yen.queue.pop()
    {
        match candidate {
            Candidate::Path(path) => {
                chosen.push(path);
                let edges = yen.queue_branches(path);
                pace.step_holding(edges, yen.path_bytes + size_of_val(yen.queue.as_slice()))?;
            }
            Candidate::Branch(branch) => {
                let nodes = &yen.paths[branch.path].nodes;
                yen.queue_cheapest(
                    nodes[..branch.fork].to_vec(),
                    nodes[branch.fork],
                    Some(branch),
                )?;
            }
        }
    }
    let mut chosen = Vec::from_iter(chosen.into_iter().map(|path| &yen.paths[path]));
    // A bound is summed in another order than its paths, so it may be a last bit too high.
    chosen.sort_by_key(|path| path.key());
    columns(ctx, &chosen)
}

impl Path {
    fn key(&self) -> u64 {
        self.distances.last().map_or(0, |distance| distance.to_bits())
    }
}

impl Yen<'_> {
    /// Where earlier paths have gone from a branch's fork, in ascending order.
    fn taken(&self, branch: Branch) -> Vec<u32> {
        let earlier = |at: &Branch| self.paths[at.path].origin.filter(|from| from.fork == at.fork);
        let chain = std::iter::successors(Some(branch), earlier);
        let mut taken = Vec::from_iter(chain.map(|at| self.paths[at.path].nodes[at.fork + 1]));
        taken.sort_unstable();
        taken
    }

    /// Splits what is left of a path's own branch. It gives the number of edges that it read.
    fn queue_branches(&mut self, path: usize) -> usize {
        let Path { nodes, distances, origin } = &self.paths[path];
        let (first, mut edges) = (origin.map_or(0, |origin| origin.fork), nodes.len());
        nodes[..first].iter().for_each(|&node| self.barred.add(node));
        for fork in first..nodes.len() - 1 {
            self.barred.add(nodes[fork]);
            edges += self.rows.span(nodes[fork]).len();
            let taken = self.taken(Branch { path, fork });
            let is_open = |node| !self.barred.has(node) && taken.binary_search(&node).is_err();
            let open = self.rows.edges(nodes[fork]).filter(|&(target, _)| is_open(target));
            let rests =
                open.filter_map(|(to, weight)| Some(weight + self.to_goal.of(to)?.distance));
            if let Some(rest) = rests.reduce(f64::min) {
                let branch = Candidate::Branch(Branch { path, fork });
                self.queue.push(Reverse(((distances[fork] + rest).to_bits(), branch)));
            }
        }
        nodes.iter().for_each(|&node| self.barred.remove(node));
        edges
    }

    /// Queues the cheapest path that goes through `nodes` and then `fork`, if there is one.
    fn queue_cheapest(
        &mut self,
        mut nodes: Vec<u32>,
        fork: u32,
        origin: Option<Branch>,
    ) -> Result<()> {
        let taken = origin.map(|branch| self.taken(branch)).unwrap_or_default();
        self.search.begin(fork, &nodes);
        loop {
            let Some((node, _)) = self.search.next() else { return Ok(()) };
            if node == self.goal {
                break;
            }
            self.search.settle(node, |target, cost| {
                let is_open = node != fork || taken.binary_search(&target).is_err();
                // Of equally good nodes, the one nearest the goal goes first.
                let rest = self.to_goal.of(target).filter(|_| is_open);
                Ok(rest.map(|rest| Cost { distance: cost.distance + rest.distance, ..rest }))
            })?;
        }
        nodes.extend(self.search.way_to(self.goal));
        self.path_bytes += size_of::<Path>() + nodes.len() * size_of::<(u32, f64)>();
        let path = Path { distances: distances_along(self.rows, &nodes), nodes, origin };
        self.queue.push(Reverse((path.key(), Candidate::Path(self.paths.len()))));
        self.paths.push(path);
        Ok(())
    }
}

fn columns(ctx: &Context, paths: &[&Path]) -> Result<Vec<Column>> {
    let len = paths.iter().map(|path| path.nodes.len()).sum();
    let (mut ids, mut nodes, mut along) = (ctx.scratch(len)?, ctx.scratch(len)?, ctx.scratch(len)?);
    let mut rows = 0..0;
    for (path, id) in paths.iter().zip(0..) {
        rows = rows.end..rows.end + path.nodes.len();
        ids[rows.clone()].fill(id);
        nodes[rows.clone()].copy_from_slice(&path.nodes);
        along[rows.clone()].copy_from_slice(&path.distances);
    }
    Ok(vec![wide_integers(ids), integers(nodes), distances(along)?])
}
