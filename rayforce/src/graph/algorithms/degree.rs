//! Degrees, from the lengths of the rows. Parallel edges all count, and a self-loop counts each way.

use super::Topology;
use super::columns::{combined, counting, integers, wide_integers};
use crate::data::Column;
use crate::graph::MOST;
use crate::runtime::{Context, Result};

pub(super) fn run(ctx: &Context, graph: &Topology) -> Result<Vec<Column>> {
    let len = graph.node_count();
    let lengths =
        |offsets: &[u32]| combined(ctx, [&offsets[1..], offsets], |end, start| end - start);
    let (incoming, outgoing) = (lengths(&graph.reverse.offsets)?, lengths(&graph.forward.offsets)?);
    let each_way = [&*incoming, &*outgoing];
    let both = match 2 * graph.edge_count() <= MOST {
        true => integers(combined(ctx, each_way, |ins, outs| ins + outs)?),
        false => wide_integers(combined(ctx, each_way, |ins, outs| i64::from(ins + outs))?),
    };
    Ok(vec![counting(ctx, len)?, integers(incoming), integers(outgoing), both])
}
