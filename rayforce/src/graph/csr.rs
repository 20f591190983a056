//! Each node's edges in one direction, as compressed sparse rows.

use std::ops::Range;

use arrow_buffer::ScalarBuffer;

use crate::runtime::{Context, Result};

/// A node's edges are in the order of their targets, and then in their own.
#[derive(Clone)]
pub(crate) struct Csr {
    /// One more than there are nodes.
    pub(crate) offsets: ScalarBuffer<u32>,
    pub(crate) targets: ScalarBuffer<u32>,
    /// For each target, the number of the edge.
    pub(crate) edges: ScalarBuffer<u32>,
}

impl Csr {
    /// The forward and the reverse rows of some edges. `ends` has their sources and destinations,
    /// which are below the two `node_counts`. An edge's number is its place there.
    pub(crate) fn both(
        ctx: &Context,
        node_counts: [usize; 2],
        ends: [&[u32]; 2],
    ) -> Result<[Csr; 2]> {
        let numbers = 0..ends[0].len() as u32;
        let unsorted = Csr::bucketed(
            ctx,
            node_counts[1],
            ends[1],
            numbers.map(|edge| (ends[0][edge as usize], edge)),
        )?;
        let forward = unsorted.transposed(ctx, node_counts[0])?;
        let reverse = forward.transposed(ctx, node_counts[1])?;
        Ok([forward, reverse])
    }

    fn transposed(&self, ctx: &Context, node_count: usize) -> Result<Csr> {
        let owners =
            (0..self.node_count() as u32).flat_map(|node| self.span(node).map(move |_| node));
        Csr::bucketed(ctx, node_count, &self.targets, owners.zip(self.edges.iter().copied()))
    }

    fn bucketed(
        ctx: &Context,
        node_count: usize,
        owners: &[u32],
        items: impl Iterator<Item = (u32, u32)>,
    ) -> Result<Csr> {
        let mut offsets = ctx.filled(node_count + 2, 0_u32)?;
        owners.iter().for_each(|&owner| offsets[owner as usize + 2] += 1);
        (2..offsets.len()).for_each(|node| offsets[node] += offsets[node - 1]);
        let (mut targets, mut edges) = (ctx.scratch(owners.len())?, ctx.scratch(owners.len())?);
        for (&owner, (target, edge)) in owners.iter().zip(items) {
            let at = &mut offsets[owner as usize + 1];
            (targets[*at as usize], edges[*at as usize]) = (target, edge);
            *at += 1;
        }
        offsets.truncate(node_count + 1);
        Ok(Csr {
            offsets: offsets.freeze().into(),
            targets: targets.freeze().into(),
            edges: edges.freeze().into(),
        })
    }

    /// Only the edges that `keep` is true of, given each one's number.
    pub(crate) fn filtered(&self, ctx: &Context, keep: impl Fn(u32) -> bool + Sync) -> Result<Csr> {
        let mut offsets = ctx.filled(self.offsets.len(), 0_u32)?;
        let (mut targets, mut edges) =
            (ctx.scratch(self.targets.len())?, ctx.scratch(self.targets.len())?);
        let mut len = 0;
        for node in 0..self.node_count() {
            for at in self.span(node as u32) {
                (targets[len], edges[len]) = (self.targets[at], self.edges[at]);
                len += usize::from(keep(self.edges[at]));
            }
            offsets[node + 1] = len as u32;
        }
        targets.truncate(len);
        edges.truncate(len);
        Ok(Csr {
            offsets: offsets.freeze().into(),
            targets: targets.freeze().into(),
            edges: edges.freeze().into(),
        })
    }

    pub(crate) fn node_count(&self) -> usize {
        self.offsets.len() - 1
    }

    /// Where a node's edges are in `targets` and `edges`.
    #[inline]
    pub(crate) fn span(&self, node: u32) -> Range<usize> {
        self.offsets[node as usize] as usize..self.offsets[node as usize + 1] as usize
    }

    #[inline]
    pub(crate) fn neighbours(&self, node: u32) -> &[u32] {
        &self.targets[self.span(node)]
    }
}
