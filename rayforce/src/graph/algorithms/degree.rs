//! Degrees, from the lengths of the rows. Parallel edges all count, and a self-loop counts each way.

use super::Topology;
use super::columns::{counting, integers, tabulated, wide_integers};
use crate::data::Column;
use crate::runtime::{Context, Result};

pub(super) fn run(ctx: &Context, graph: &Topology) -> Result<Vec<Column>> {
    let len = graph.node_count();
    let lengths = |offsets: &[u32]| tabulated(ctx, len, |node| offsets[node + 1] - offsets[node]);
    let (incoming, outgoing) = (lengths(&graph.reverse.offsets)?, lengths(&graph.forward.offsets)?);
    let (ins, outs) = (&*incoming, &*outgoing);
    let both = tabulated(ctx, len, |node| i64::from(ins[node]) + i64::from(outs[node]))?;
    Ok(vec![counting(ctx, len)?, integers(incoming), integers(outgoing), wide_integers(both)])
}
