//! One algorithm per file. Each takes edges within one set of nodes, and uses no recursion.

use rayforce_syntax::{Algorithm, Direction};

use super::Topology;
use crate::data::{Column, Value};
use crate::runtime::{Context, Result, bail};

/// For A*: a lower bound on a node's distance to the goal.
pub(crate) type Estimate<'e> = &'e mut dyn FnMut(u32) -> Result<f64>;

/// The columns that the algorithm's signature lists, with nodes as integers.
///
/// `args` are those that were given, other than an estimate: a node's number or an integer as an
/// `I64`, a number as an `F64`, and no node as a null.
pub(crate) fn run(
    _ctx: &Context,
    _graph: &Topology,
    algorithm: Algorithm,
    _args: &[Value],
    _estimate: Estimate,
) -> Result<Vec<Column>> {
    bail!(Domain, "`{}` is not built yet", algorithm.signature().name)
}

/// The nodes other than `start` that are within `most` hops of it, by least depth and then by number;
/// and for each depth from 1, where its nodes end.
pub(crate) fn levels(
    _ctx: &Context,
    _graph: &Topology,
    _start: u32,
    _most: usize,
    _direction: Direction,
) -> Result<(Vec<u32>, Vec<usize>)> {
    bail!(Domain, "the search is not built yet")
}
