//! The sources that a centrality is computed from.
//!
//! Each component gives its own uniform sample, or all its nodes if it has no more. So none is missed,
//! and the work is still at most one pass over the edges for each place in the sample.

use super::columns::tabulated;
use super::{Topology, connected};
use crate::runtime::{Context, Result, Scratch};

pub(super) struct Sample {
    /// In ascending order.
    pub(super) sources: Scratch<u32>,
    labels: Scratch<u32>,
    /// For each label, the size of its component.
    sizes: Scratch<u32>,
    most: usize,
}

impl Sample {
    /// A `size` of 0 takes every node. One of 1 is raised to 2, so that each node has another to
    /// be measured from.
    pub(super) fn draw(ctx: &Context, graph: &Topology, size: usize, seed: u64) -> Result<Sample> {
        let (count, labels) = (graph.node_count(), connected::labels(ctx, graph)?);
        let most = if size == 0 { count } else { size.max(2).min(count) };
        let (mut sizes, mut sources) = (ctx.filled(count, 0_u32)?, ctx.scratch(count)?);
        let (size_of, chosen) = (&mut *sizes, &mut *sources);
        labels.iter().for_each(|&label| size_of[label as usize] += 1);
        let needs = &mut *tabulated(ctx, count, |at| [size_of[at].min(most as u32), size_of[at]])?;
        let (mut random, mut len) = (fastrand::Rng::with_seed(seed), 0);
        for (node, &label) in labels.iter().enumerate() {
            let [wanted, left] = &mut needs[label as usize];
            if random.u32(..*left) < *wanted {
                chosen[len] = node as u32;
                len += 1;
                *wanted -= 1;
            }
            *left -= 1;
        }
        sources.truncate(len);
        Ok(Sample { sources, labels, sizes, most })
    }

    /// How many sources a node's component has, and how many nodes.
    #[inline]
    pub(super) fn share(&self, node: usize) -> (usize, usize) {
        let size = self.sizes[self.labels[node] as usize] as usize;
        (size.min(self.most), size)
    }
}
