//! Graph operators. They pass row numbers along, and columns are gathered when something wants them.

mod algorithm;
mod expand;
mod local;
mod locate;
mod paths;
mod pattern;
mod reach;

pub(crate) use locate::locate;

use super::Run;
use super::flow::{Flow, Mover};
use super::stream::{Rows, Stream};
use crate::data::word::Width;
use crate::data::{Column, DataType, Value};
use crate::plan::graph::GraphOp;
use crate::plan::{ColumnId, ExprId};
use crate::runtime::{Context, Result, Scratch, bail};

/// `wanted` are the columns that the node hands on.
pub(super) fn run(run: &Run, input: Stream, op: &GraphOp, wanted: &[ColumnId]) -> Result<Stream> {
    match op {
        GraphOp::Locate { hop, key, node } => locate::run(
            run,
            input,
            &run.inputs.graphs[hop.graph].nodes[hop.sides()[0]],
            *key,
            *node,
        ),
        GraphOp::Fetch { table, row, columns } => {
            let (mut stream, table) = (input, run.inputs.tables[*table].held());
            let row = run.lowering(&stream).all([*row])?.remove(0);
            let mut mover = Mover::new(&run.ctx, &row, stream.rows.range.len());
            for &(column, position) in columns {
                stream.columns.insert(column, mover.apply(&Flow::column(table[position].clone()))?);
            }
            Ok(stream)
        }
        GraphOp::Expand { hop, from, node, edge, ahead } => {
            expand::run(run, Starts::new(run, input, *from, wanted)?, *hop, [*node, *edge], ahead)
        }
        GraphOp::Reach { hop, from, depths, filter, node, depth } => {
            let (starts, depths) =
                (Starts::new(run, input, *from, wanted)?, depth_range(run, *depths)?);
            reach::run(run, starts, *hop, depths, filter, [*node, *depth])
        }
        GraphOp::Paths { hop, from, depths, filter, rings, outputs } => {
            let (starts, depths) =
                (Starts::new(run, input, *from, wanted)?, depth_range(run, *depths)?);
            paths::run(run, starts, *hop, depths, filter, *rings, outputs)
        }
        GraphOp::Algorithm { algorithm, graph, edges, args, estimate, outputs } => {
            let columns =
                algorithm::run(run, *algorithm, &run.inputs.graphs[*graph], edges, args, estimate)?;
            Ok(Stream::of_columns(columns[0].len(), outputs.iter().copied().zip(columns)))
        }
        GraphOp::Match(pattern) => pattern::run(run, pattern),
    }
}

/// The value of an expression that reads no column.
fn setting(run: &Run, expr: ExprId) -> Result<Value> {
    let flow = run.lowering(&Stream::default()).all([expr])?.remove(0);
    match flow.as_constant() {
        Some(value) => Ok(value.clone()),
        None => Ok(Rows::all(1).column(&run.ctx, &flow)?.value(0)),
    }
}

fn depth_range(run: &Run, [least, most]: [ExprId; 2]) -> Result<[usize; 2]> {
    let (least, most) = (setting(run, least)?, setting(run, most)?);
    match [&least, &most].map(|depth| depth.as_i64().and_then(|depth| usize::try_from(depth).ok()))
    {
        [Some(least), Some(most)] if least <= most => Ok([least, most]),
        _ => bail!(Domain, "depths go up from 0 or more, not from {least} to {most}"),
    }
}

/// Row numbers as a column.
fn numbers(rows: Scratch<u32>) -> Column {
    Column::from_words(DataType::I64, Width::I32, rows.freeze())
}

/// Pieces of row numbers, end to end, as a column.
fn joined<'p>(ctx: &Context, pieces: impl Iterator<Item = &'p [u32]> + Clone) -> Result<Column> {
    let mut all = ctx.scratch(pieces.clone().map(<[u32]>::len).sum())?;
    let mut rest = &mut *all;
    pieces.for_each(|piece| {
        rest.split_off_mut(..piece.len()).unwrap_or_default().copy_from_slice(piece)
    });
    Ok(numbers(all))
}

/// The rows that a traversal starts from, numbered from 0, and the node of each.
struct Starts<'w> {
    stream: Stream,
    nodes: arrow_buffer::ScalarBuffer<u32>,
    wanted: &'w [ColumnId],
}

impl<'w> Starts<'w> {
    fn new(run: &Run, input: Stream, from: ExprId, wanted: &'w [ColumnId]) -> Result<Starts<'w>> {
        let mut stream = input.in_order(&run.ctx)?.renumbered(&run.ctx)?;
        if stream.rows.range.len() > crate::graph::MOST {
            bail!(Limit, "a traversal may start from {} rows", crate::graph::MOST);
        }
        let nodes = stream.rows.column(&run.ctx, &run.lowering(&stream).all([from])?[0])?;
        stream.columns.retain(|column, _| wanted.contains(column));
        Ok(Starts { stream, nodes: nodes.copy_words(&run.ctx, Width::I32)?.into(), wanted })
    }

    /// Whether anything will ask which start a row came from.
    fn has_columns(&self) -> bool {
        !self.stream.columns.is_empty()
    }

    /// The starts that `origins` names, in ascending order, beside these columns.
    fn repeated(
        self,
        ctx: &Context,
        len: usize,
        origins: Column,
        columns: impl IntoIterator<Item = (ColumnId, Column)>,
    ) -> Result<Stream> {
        let mut stream = self.stream.at(ctx, Rows::all(len), &Flow::column(origins), 0)?;
        let columns = columns.into_iter().filter(|(id, _)| self.wanted.contains(id));
        stream.columns.extend(columns.map(|(id, column)| (id, Flow::column(column))));
        Ok(stream)
    }
}
