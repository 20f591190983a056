//! From keys to nodes.

use super::super::flow::Flow;
use super::super::stream::{Rows, Stream};
use super::super::{Run, join};
use crate::data::word::KeyMap;
use crate::data::{Column, KeyIndex};
use crate::graph::Nodes;
use crate::plan::{ColumnId, ExprId};
use crate::runtime::{Context, Result};

/// The node of each key, or null.
pub(crate) fn locate(ctx: &Context, nodes: &Nodes, wanted: &Column) -> Result<Column> {
    let keys = std::slice::from_ref(nodes.keys());
    if wanted.null_count() == wanted.len() {
        return Ok(std::iter::repeat_n(None::<i64>, wanted.len()).collect());
    }
    // A join reads every node, which many keys repay. A few use an index that stays with the column.
    let is_like = KeyMap::of(wanted.dtype()) == KeyMap::of(keys[0].dtype());
    if is_like && wanted.len() * 8 < nodes.len() {
        let found =
            KeyIndex::kept(ctx, keys)?.first_rows(ctx, keys, std::slice::from_ref(wanted))?;
        return Ok(found.into_iter().map(|node| node.map(|node| node as i64)).collect());
    }
    let (rows, [probe, build]) =
        (Rows::all(wanted.len()), [wanted, &keys[0]].map(|keys| Flow::column(keys.clone())));
    rows.column(ctx, &join::first_match(ctx, &rows, &probe, nodes.len(), &build)?)
}

pub(super) fn run(
    run: &Run,
    input: Stream,
    nodes: &Nodes,
    key: ExprId,
    node: ColumnId,
) -> Result<Stream> {
    let mut stream = input.renumbered(&run.ctx)?;
    let keys = stream.rows.column(&run.ctx, &run.lowering(&stream).all([key])?[0])?;
    let found = Flow::column(locate(&run.ctx, nodes, &keys)?);
    stream.rows = stream.rows.without_nulls(&[&found]);
    stream.columns.insert(node, found.never_null());
    Ok(stream)
}
