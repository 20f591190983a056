//! Each node's edges in one direction, as compressed sparse rows.

use std::ops::Range;

use arrow_buffer::ScalarBuffer;

use crate::data::ranges;
use crate::runtime::{Context, Result, Scratch};

const BUCKET_EDGES: usize = 32 << 10;
/// Dealing among more would write to more places than the cache holds.
const MOST_BUCKETS: usize = 1024;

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
        // Each pass is stable, so it leaves a node's edges in the order of the pass before.
        let (by_target, owners) =
            Csr::grouped(ctx, node_counts[1], ends[1], |edge| [ends[0][edge], edge as u32])?;
        let (forward, owners) = by_target.transposed(ctx, node_counts[0], owners)?;
        drop(by_target);
        let (reverse, _) = forward.transposed(ctx, node_counts[1], owners)?;
        Ok([forward, reverse])
    }

    fn transposed(
        &self,
        ctx: &Context,
        node_count: usize,
        owners: Scratch<u32>,
    ) -> Result<(Csr, Scratch<u32>)> {
        let (owners, edges) = (&*owners, &*self.edges);
        Csr::grouped(ctx, node_count, &self.targets, |at| [owners[at], edges[at]])
    }

    /// Groups targets and edges by their owners, and gives each one's owner in the new order too.
    ///
    /// They are first dealt among ranges of nodes, so that each range is then sorted within the cache.
    fn grouped(
        ctx: &Context,
        node_count: usize,
        owners: &[u32],
        entry: impl Fn(usize) -> [u32; 2] + Sync,
    ) -> Result<(Csr, Scratch<u32>)> {
        let bucket_count = (owners.len() / BUCKET_EDGES).clamp(1, MOST_BUCKETS);
        let width = node_count.div_ceil(bucket_count).next_power_of_two();
        let (shift, bucket_count) = (width.trailing_zeros(), node_count.div_ceil(width));
        let tasks: Vec<_> =
            ranges(0..owners.len(), owners.len().div_ceil(2 * ctx.threads()).max(BUCKET_EDGES))
                .collect();
        let counts = ctx.map(&tasks, |task| {
            let mut counts = vec![0; bucket_count];
            owners[task.clone()].iter().for_each(|&owner| counts[owner as usize >> shift] += 1);
            Ok(counts)
        })?;
        let mut dealt = ctx.scratch::<[u32; 3]>(owners.len())?;
        let (mut rest, mut shares) =
            (&mut *dealt, Vec::from_iter(tasks.iter().map(|_| Vec::new())));
        for bucket in 0..bucket_count {
            for (share, counts) in shares.iter_mut().zip(&counts) {
                share.push(rest.split_off_mut(..counts[bucket]).unwrap_or_default().iter_mut());
            }
        }
        ctx.map(tasks.into_iter().zip(shares), |(task, mut slots)| {
            for (at, &owner) in task.clone().zip(&owners[task]) {
                let [target, edge] = entry(at);
                slots[owner as usize >> shift]
                    .next()
                    .into_iter()
                    .for_each(|slot| *slot = [owner, target, edge]);
            }
            Ok(())
        })?;

        let mut offsets = ctx.filled(node_count + 1, 0_u32)?;
        let mut sorted =
            [ctx.scratch(owners.len())?, ctx.scratch(owners.len())?, ctx.scratch(owners.len())?];
        let (mut unclaimed, mut start) = (sorted.each_mut().map(|all| &mut **all), 0);
        let buckets = offsets[1..].chunks_mut(width).enumerate().map(|(bucket, ends)| {
            let len = counts.iter().map(|counts| counts[bucket]).sum();
            start += len;
            (
                start - len..start,
                ends,
                unclaimed.each_mut().map(|rest| rest.split_off_mut(..len).unwrap_or_default()),
            )
        });
        ctx.map(buckets, |(span, ends, [owners, targets, edges])| {
            let (entries, mut end) = (&dealt[span.clone()], 0);
            entries.iter().for_each(|&[owner, ..]| ends[owner as usize & (width - 1)] += 1);
            ends.iter_mut().for_each(|count| (*count, end) = (end, end + *count));
            for &[owner, target, edge] in entries {
                let next = &mut ends[owner as usize & (width - 1)];
                (owners[*next as usize], targets[*next as usize], edges[*next as usize]) =
                    (owner, target, edge);
                *next += 1;
            }
            ends.iter_mut().for_each(|end| *end += span.start as u32);
            Ok(())
        })?;
        let [owners, targets, edges] = sorted;
        Ok((
            Csr {
                offsets: offsets.freeze().into(),
                targets: targets.freeze().into(),
                edges: edges.freeze().into(),
            },
            owners,
        ))
    }

    /// Only the edges that `keep` is true of, given each one's number.
    pub(crate) fn filtered(&self, ctx: &Context, keep: impl Fn(u32) -> bool + Sync) -> Result<Csr> {
        let mut offsets = ctx.filled(self.offsets.len(), 0_u32)?;
        let (mut targets, mut edges) =
            (ctx.scratch(self.targets.len())?, ctx.scratch(self.targets.len())?);
        let (mut len, kept_targets, kept_edges) = (0, &mut *targets, &mut *edges);
        ctx.each(offsets.iter_mut().skip(1).zip(0..), |(end, node)| {
            for at in self.span(node) {
                (kept_targets[len], kept_edges[len]) = (self.targets[at], self.edges[at]);
                len += usize::from(keep(self.edges[at]));
            }
            *end = len as u32;
        })?;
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
