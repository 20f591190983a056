//! Finds a pattern's matches by Leapfrog Triejoin.

use std::cmp::Ordering;

use rayforce_syntax::Direction;

use super::Topology;
use crate::data::Column;
use crate::runtime::{Context, Result, bail};

/// What a variable's node must satisfy. Other variables are named by place, and come before it.
pub(crate) struct Variable<'p> {
    /// The size of its set of nodes.
    pub(crate) node_count: usize,
    /// It is a neighbour of each of these variables' nodes. One that is itself asks for a self-loop.
    pub(crate) links: Vec<(usize, &'p Topology, Direction)>,
    /// It is none of these variables' nodes.
    pub(crate) differs_from: Vec<usize>,
    /// Its key compares so with each of these variables' keys.
    pub(crate) orders: Vec<(Ordering, usize)>,
    /// Each node's place in the order of keys, unless that is its number.
    pub(crate) ranks: Option<&'p [u32]>,
    /// A bit for each node that it may be, if it may not be any.
    pub(crate) allowed: Option<&'p [u64]>,
}

/// A column of nodes for each of the first `listed` variables, in lexicographic order. If those are not
/// all, a last `i64` column counts the matches that start so, and is never 0. Parallel edges count once.
pub(crate) fn matches(
    _ctx: &Context,
    _variables: &[Variable],
    _listed: usize,
) -> Result<Vec<Column>> {
    bail!(Domain, "patterns are not built yet")
}
