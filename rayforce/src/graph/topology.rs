//! All of a graph's edges in one piece, as algorithms read them, and indexes derived on first use.

mod ranked;
mod rows;
mod weights;

use std::sync::OnceLock;

pub(crate) use self::ranked::Ranked;
pub(crate) use self::rows::{Rows, cut, tasks};
pub(crate) use self::weights::Weighted;
use self::weights::Weights;
use super::Csr;
use crate::data::{Column, get_or_try};
use crate::runtime::{Context, Result};

pub(crate) struct Topology {
    pub(crate) forward: Csr,
    pub(crate) reverse: Csr,
    /// An `f64` for each edge number. None is null or NaN.
    weights: Option<Column>,
    derived: Derived,
}

#[derive(Default)]
struct Derived {
    undirected: OnceLock<Rows>,
    forward_weights: OnceLock<Weights>,
    reverse_weights: OnceLock<Weights>,
    hubs_first: OnceLock<Ranked>,
    towards_hubs: OnceLock<Ranked>,
}

impl Topology {
    pub(crate) fn new([forward, reverse]: [Csr; 2], weights: Option<Column>) -> Topology {
        Topology { forward, reverse, weights, derived: Derived::default() }
    }

    /// Only the edges that `keep` is true of, given each one's number.
    pub(crate) fn filtered(
        &self,
        ctx: &Context,
        keep: impl Fn(u32) -> bool + Sync,
    ) -> Result<Topology> {
        let rows = [self.forward.filtered(ctx, &keep)?, self.reverse.filtered(ctx, &keep)?];
        Ok(Topology::new(rows, self.weights.clone()))
    }

    /// How many nodes its edges may start at.
    pub(crate) fn node_count(&self) -> usize {
        self.forward.node_count()
    }

    pub(crate) fn edge_count(&self) -> usize {
        self.forward.targets.len()
    }

    /// How many edges start or end at the nodes before this one.
    pub(crate) fn ends_before(&self, node: usize) -> usize {
        self.forward.offsets[node] as usize + self.reverse.offsets[node] as usize
    }

    /// Each node's neighbours either way: ascending, once each, and never itself. The edges must be
    /// within one set of nodes.
    pub(crate) fn undirected(&self, ctx: &Context) -> Result<&Rows> {
        get_or_try(&self.derived.undirected, || {
            Rows::build(
                ctx,
                self.node_count(),
                |node| self.ends_before(node),
                || Ok(()),
                |(), node, row| {
                    let mut len = 0;
                    self.visit_distinct(node, |neighbour, _| {
                        row[len] = neighbour;
                        len += 1;
                    });
                    len
                },
            )
        })
    }

    /// Visits each other node that an edge joins to this one, in order, and whether edges go both ways.
    #[inline]
    fn visit_distinct(&self, node: u32, mut visit: impl FnMut(u32, bool)) {
        let (outgoing, incoming) = (self.forward.neighbours(node), self.reverse.neighbours(node));
        let (mut out_at, mut in_at, mut last) = (0, 0, node);
        while out_at < outgoing.len() || in_at < incoming.len() {
            let to = outgoing.get(out_at).copied().unwrap_or(u32::MAX);
            let from = incoming.get(in_at).copied().unwrap_or(u32::MAX);
            let next = to.min(from);
            if next != last && next != node {
                visit(next, to == from);
            }
            last = next;
            out_at += usize::from(to == next);
            in_at += usize::from(from == next);
        }
    }
}
