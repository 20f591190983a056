//! Computes an operator's own expressions, on rows of a graph's tables.

use std::sync::Arc;

use super::super::Run;
use super::super::flow::Flow;
use super::super::stream::{Rows, Stream};
use crate::data::word::Width;
use crate::data::{Column, DataType, Frame};
use crate::graph::{Bitmap, Network, Topology};
use crate::plan::graph::{Local, Role};
use crate::runtime::{Context, Result};

/// The rows of a table that pass, or `None` if there is no condition.
pub(super) fn passing(run: &Run, table: &Frame, filter: &Local) -> Result<Option<Bitmap>> {
    if filter.exprs.is_empty() {
        return Ok(None);
    }
    let columns = filter
        .columns
        .iter()
        .map(|&(column, _, position)| (column, table.held()[position].clone()));
    let mut stream = Stream::of_columns(table.len(), columns);
    stream.filter(run, &filter.exprs)?;
    let kept = stream.rows.column(&run.ctx, &stream.rows.numbers())?;
    Ok(Some(Bitmap::of(table.len(), kept.copy_words(&run.ctx, Width::I32)?.typed_data())))
}

/// A graph's edges that pass, in one piece.
pub(super) fn topology(run: &Run, network: &Network, filter: &Local) -> Result<Arc<Topology>> {
    let all = network.topology(&run.ctx)?;
    match passing(run, &network.edges, filter)? {
        Some(kept) => all.filtered(&run.ctx, |edge| kept.has(edge)).map(Arc::new),
        None => Ok(all.clone()),
    }
}

/// Tests batches of hops.
pub(super) struct HopFilter<'f> {
    pub(super) run: &'f Run<'f>,
    pub(super) network: &'f Network,
    pub(super) filter: &'f Local,
}

impl HopFilter<'_> {
    /// The places of the hops that pass, or `None` if all do. `rows` gives each hop's row in a role's
    /// table. A condition on a role that it gives none for is not tested.
    pub(super) fn passing(
        &self,
        ctx: &Context,
        len: usize,
        rows: &dyn Fn(Role) -> Option<Vec<u32>>,
    ) -> Result<Option<Vec<u32>>> {
        if self.filter.exprs.is_empty() || len == 0 {
            return Ok(None);
        }
        let (run, mut stream) =
            (Run { ctx: *ctx, ..*self.run }, Stream { rows: Rows::all(len), ..Stream::default() });
        for columns in self.filter.columns.chunk_by(|a, b| a.1 == b.1) {
            let role = columns[0].1;
            let Some(rows) = rows(role) else { continue };
            let rows = Flow::column(Column::from_words(DataType::I64, Width::I32, rows.into()));
            let table =
                if role == Role::Node { &self.network.nodes[0].table } else { &self.network.edges };
            let gathered = |&(column, _, position): &(_, _, usize)| {
                (column, Flow::gather(table.held()[position].clone(), &rows))
            };
            stream.columns.extend(columns.iter().map(gathered));
        }
        let mut conditions = self.filter.exprs.clone();
        conditions.retain(|&condition| {
            run.plan.reads([condition]).all(|column| stream.columns.contains_key(&column))
        });
        stream.filter(&run, &conditions)?;
        let kept = stream.rows.column(ctx, &stream.rows.numbers())?;
        Ok(Some(kept.copy_words(ctx, Width::I32)?.typed_data().to_vec()))
    }
}
