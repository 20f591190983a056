//! All of a graph's edges in one piece, as algorithms read them.

use super::Csr;
use crate::data::Column;
use crate::runtime::{Context, Result};

pub(crate) struct Topology {
    pub(crate) forward: Csr,
    pub(crate) reverse: Csr,
    /// An `f64` for each edge number. None is null or NaN.
    weights: Option<Column>,
}

impl Topology {
    pub(crate) fn new([forward, reverse]: [Csr; 2], weights: Option<Column>) -> Topology {
        Topology { forward, reverse, weights }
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
}
