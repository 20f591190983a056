//! Weights in the order of the rows, so that a search reads them beside the targets.

use std::ops::Range;
use std::sync::OnceLock;

use arrow_buffer::ScalarBuffer;

use super::{Csr, Topology};
use crate::data::get_or_try;
use crate::data::word::Width;
use crate::runtime::{Context, Result, bail};

const EDGES_PER_TASK: usize = 64 << 10;

pub(super) struct Weights {
    values: ScalarBuffer<f64>,
    least: f64,
}

/// The edges of one direction, with their weights.
#[derive(Clone, Copy)]
pub(crate) struct Weighted<'g> {
    pub(crate) offsets: &'g [u32],
    pub(crate) targets: &'g [u32],
    pub(crate) weights: &'g [f64],
    least: f64,
}

impl Topology {
    pub(crate) fn has_weights(&self) -> bool {
        self.weights.is_some()
    }

    pub(crate) fn weighted_forward(&self, ctx: &Context) -> Result<Weighted<'_>> {
        self.weighted(ctx, &self.forward, &self.derived.forward_weights)
    }

    pub(crate) fn weighted_reverse(&self, ctx: &Context) -> Result<Weighted<'_>> {
        self.weighted(ctx, &self.reverse, &self.derived.reverse_weights)
    }

    fn weighted<'g>(
        &self,
        ctx: &Context,
        rows: &'g Csr,
        kept: &'g OnceLock<Weights>,
    ) -> Result<Weighted<'g>> {
        let Weights { values, least } = get_or_try(kept, || {
            let Some(column) = &self.weights else { bail!(Schema, "these edges have no weights") };
            let by_edge = ScalarBuffer::<f64>::from(column.copy_words(ctx, Width::Full)?);
            let (by_edge, mut values) = (&by_edge[..], ctx.scratch(rows.edges.len())?);
            let parts = values.chunks_mut(EDGES_PER_TASK).zip(rows.edges.chunks(EDGES_PER_TASK));
            let least = ctx.map(parts, |(values, edges)| {
                values.iter_mut().zip(edges).for_each(|(to, &edge)| *to = by_edge[edge as usize]);
                Ok(values.iter().copied().fold(0.0, f64::min))
            })?;
            let least = least.into_iter().fold(0.0, f64::min);
            Ok(Weights { values: values.freeze().into(), least })
        })?;
        Ok(Weighted {
            offsets: &rows.offsets,
            targets: &rows.targets,
            weights: values,
            least: *least,
        })
    }
}

impl<'g> Weighted<'g> {
    /// Fails if a weight is negative.
    pub(crate) fn not_negative(self) -> Result<Self> {
        if self.least < 0.0 {
            bail!(Domain, "this algorithm needs weights of 0 or more, and one is {}", self.least);
        }
        Ok(self)
    }

    pub(crate) fn node_count(&self) -> usize {
        self.offsets.len() - 1
    }

    #[inline]
    pub(crate) fn span(&self, node: u32) -> Range<usize> {
        self.offsets[node as usize] as usize..self.offsets[node as usize + 1] as usize
    }

    /// The target and weight of each of a node's edges.
    #[inline]
    pub(crate) fn edges(&self, node: u32) -> impl Iterator<Item = (u32, f64)> + use<'g> {
        let span = self.span(node);
        self.targets[span.clone()].iter().copied().zip(self.weights[span].iter().copied())
    }
}
