//! Copies of the edges with the nodes renumbered by degree.
//!
//! Most edges lead to a few hubs. Numbered together, what is kept for those stays in the cache. Nodes
//! of like degree keep their order, and with it any locality that they had.

use arrow_buffer::ScalarBuffer;

use super::{Rows, Topology};
use crate::data::get_or_try;
use crate::kernel::sort::{SortColumn, order};
use crate::runtime::{Context, Result};

pub(crate) struct Ranked {
    /// For each node, its new number.
    pub(crate) ranks: ScalarBuffer<u32>,
    pub(crate) rows: Rows,
}

impl Ranked {
    /// Ranks nodes by ascending `key`. Given the ranks, `write` makes a node's row in `room` items.
    fn new(
        ctx: &Context,
        node_count: usize,
        key: impl Fn(u32) -> u64,
        room: impl Fn(u32) -> usize,
        write: impl Fn(&[u32], u32, &mut [u32]) -> usize + Sync,
    ) -> Result<Ranked> {
        let mut keys = ctx.scratch(node_count)?;
        keys.iter_mut().zip(0..).for_each(|(slot, node)| *slot = key(node));
        let nodes = &*order(ctx, &[SortColumn::Words(&keys)], node_count)?;
        let (mut ranks, mut before) = (ctx.scratch(node_count)?, ctx.filled(node_count + 1, 0)?);
        let (rank_of, before) = (&mut *ranks, &mut *before);
        for (rank, &node) in nodes.iter().enumerate() {
            rank_of[node as usize] = rank as u32;
            before[rank + 1] = before[rank] + room(node);
        }
        let write = |(): &mut (), rank, row: &mut _| write(rank_of, nodes[rank as usize], row);
        let rows = Rows::build(ctx, node_count, |rank| before[rank], || Ok(()), write)?;
        Ok(Ranked { ranks: ranks.freeze().into(), rows })
    }
}

impl Topology {
    /// The sources of each node's incoming edges. Nodes with many outgoing edges come first.
    pub(crate) fn hubs_first(&self, ctx: &Context) -> Result<&Ranked> {
        /// Short rows are grouped by length, so that the processor predicts where each ends.
        const SHORT_ROW: usize = 31;
        let incoming = |node| self.reverse.span(node).len();
        let key = |node| {
            let rarity = self.forward.span(node).len().leading_zeros() as usize;
            (rarity * (SHORT_ROW + 1) + incoming(node).min(SHORT_ROW)) as u64
        };
        get_or_try(&self.derived.hubs_first, || {
            Ranked::new(ctx, self.node_count(), key, incoming, |ranks, node, row| {
                let sources = self.reverse.neighbours(node);
                row.iter_mut().zip(sources).for_each(|(to, &source)| *to = ranks[source as usize]);
                sources.len()
            })
        })
    }

    /// Each pair of neighbours once, in the row of the one with fewer neighbours. An item is twice the
    /// other's rank, plus 1 if edges go both ways.
    pub(crate) fn towards_hubs(&self, ctx: &Context) -> Result<&Ranked> {
        get_or_try(&self.derived.towards_hubs, || {
            let undirected = self.undirected(ctx)?;
            let degree = |node| undirected.degree(node);
            let key = |node| degree(node) as u64;
            Ranked::new(ctx, self.node_count(), key, degree, |ranks, node, row| {
                let mut len = 0;
                self.visit_distinct(node, |neighbour, is_mutual| {
                    let rank = ranks[neighbour as usize];
                    row[len] = rank << 1 | u32::from(is_mutual);
                    len += usize::from(rank > ranks[node as usize]);
                });
                len
            })
        })
    }
}
