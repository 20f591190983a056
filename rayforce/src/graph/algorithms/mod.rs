//! One algorithm per file. Each takes edges within one set of nodes, and uses no recursion.

mod astar;
mod best_first;
mod betweenness;
mod breadth_first;
mod closeness;
mod cluster;
mod columns;
mod connected;
mod degree;
mod delta_stepping;
mod dfs;
mod dijkstra;
mod forest;
mod hop_limited;
mod k_shortest;
mod louvain;
mod marks;
mod mst;
mod pace;
mod pagerank;
mod random_walk;
mod sample;
mod shortest_path;
mod topsort;

use rayforce_syntax::Algorithm;

pub(crate) use self::breadth_first::levels;
use self::sample::Sample;
use super::Topology;
use crate::data::{Column, Value};
use crate::runtime::{Context, RayError, Result, bail, error};

/// For A*: a lower bound on a node's distance to the goal.
pub(crate) type Estimate<'e> = &'e mut dyn FnMut(u32) -> Result<f64>;

/// In place of a node, a depth or a place.
const NONE: u32 = u32::MAX;
const UNLIMITED: usize = usize::MAX;

/// The columns that the algorithm's signature lists, with nodes as integers.
///
/// `args` are those that were given, other than an estimate: a node's number or an integer as an
/// `I64`, a number as an `F64`, and no node as a null.
pub(crate) fn run(
    ctx: &Context,
    graph: &Topology,
    algorithm: Algorithm,
    args: &[Value],
    estimate: Estimate,
) -> Result<Vec<Column>> {
    let ctx = &ctx.sized_for(match algorithm {
        Algorithm::Betweenness | Algorithm::Closeness => {
            graph.node_count().saturating_mul(graph.edge_count())
        }
        _ => graph.node_count() + graph.edge_count(),
    });
    let args = Arguments { algorithm, args };
    let depth = |at| args.count(at, "depth", 0, UNLIMITED);
    let rounds = |default| args.count(0, "number of rounds", 1, default);
    let sample = || Sample::draw(ctx, graph, args.count(0, "sample", 0, 0)?, args.seed(1));
    match algorithm {
        Algorithm::Degree => degree::run(ctx, graph),
        Algorithm::Dfs => dfs::run(ctx, graph, args.node(0)?, depth(1)?),
        Algorithm::RandomWalk => {
            let steps = args.count(1, "number of steps", 0, 10)?;
            random_walk::run(ctx, graph, args.node(0)?, steps, args.seed(2))
        }
        Algorithm::ShortestPath => shortest_path::run(ctx, graph, args.ends()?, depth(2)?),
        Algorithm::Dijkstra => match args.integer(1) {
            Some(_) => dijkstra::to_goal(ctx, graph, args.ends()?, depth(2)?),
            None => dijkstra::to_all(ctx, graph, args.node(0)?, depth(2)?),
        },
        Algorithm::AStar => astar::run(ctx, graph, args.ends()?, estimate),
        Algorithm::KShortest => {
            k_shortest::run(ctx, graph, args.ends()?, args.count(2, "number of paths", 1, 1)?)
        }
        Algorithm::Connected => connected::run(ctx, graph),
        Algorithm::Topsort => topsort::run(ctx, graph),
        Algorithm::Mst => mst::run(ctx, graph),
        Algorithm::PageRank => pagerank::run(ctx, graph, rounds(30)?, args.damping(1)?),
        Algorithm::Cluster => cluster::run(ctx, graph),
        Algorithm::Betweenness => betweenness::run(ctx, graph, &sample()?),
        Algorithm::Closeness => closeness::run(ctx, graph, &sample()?),
        Algorithm::Louvain => louvain::last_level(ctx, graph, rounds(UNLIMITED)?),
        Algorithm::LouvainLevels => louvain::every_level(ctx, graph, rounds(UNLIMITED)?),
    }
}

struct Arguments<'a> {
    algorithm: Algorithm,
    args: &'a [Value],
}

impl Arguments<'_> {
    fn integer(&self, at: usize) -> Option<i64> {
        self.args.get(at).and_then(Value::as_i64)
    }

    fn node(&self, at: usize) -> Result<u32> {
        let node = self.integer(at).map(|node| node as u32);
        node.ok_or_else(|| error!(Arity, "`{}` needs a node", self.algorithm.signature().name))
    }

    fn ends(&self) -> Result<[u32; 2]> {
        Ok([self.node(0)?, self.node(1)?])
    }

    fn seed(&self, at: usize) -> u64 {
        self.integer(at).unwrap_or(0) as u64
    }

    fn count(&self, at: usize, what: &str, least: i64, default: usize) -> Result<usize> {
        let name = self.algorithm.signature().name;
        match self.integer(at) {
            None => Ok(default),
            Some(count) if count >= least => Ok(count.try_into().unwrap_or(UNLIMITED)),
            Some(count) => bail!(Domain, "the {what} of `{name}` is {least} or more, not {count}"),
        }
    }

    fn damping(&self, at: usize) -> Result<f64> {
        match self.args.get(at) {
            None => Ok(0.85),
            Some(&Value::F64(damping)) if (0.0..=1.0).contains(&damping) => Ok(damping),
            Some(other) => bail!(Domain, "the damping is from 0 to 1, not {other}"),
        }
    }
}

fn no_path(most_hops: usize) -> RayError {
    match most_hops {
        UNLIMITED => error!(Range, "no path leads from the start to the goal"),
        _ => error!(Range, "no path of at most {most_hops} hops leads from the start to the goal"),
    }
}
