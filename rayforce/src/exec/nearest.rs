//! Keeps the rows that are nearest to a vector.

use super::Run;
use super::flow::Flow;
use super::stream::{Rows, Stream};
use crate::data::Column;
use crate::data::word::Width;
use crate::graph::MOST;
use crate::plan::ExprId;
use crate::plan::nearest::{Method, VectorOp};
use crate::runtime::{Result, bail};
use crate::vector::{Neighbour, Probe, Vectors, exact};

pub(super) fn run(run: &Run, input: Stream, op: &VectorOp) -> Result<Stream> {
    let (ctx, mut input) = (&run.ctx, input.in_order(&run.ctx)?);
    match *op {
        VectorOp::Number { index, ref columns, row } => {
            input = input.renumbered(ctx)?;
            let (index, mut is_known) = (&run.inputs.indexes[index], false);
            for flow in run.lowering(&input).all(columns.iter().copied())? {
                is_known = is_known
                    || (input.rows.range.len() == index.len()
                        && index.is_of(ctx, &input.rows.column(ctx, &flow)?));
            }
            if !is_known {
                bail!(
                    Domain,
                    "this index is of another table, or the table has changed: none of its columns holds the index's {} vectors",
                    index.len()
                );
            }
            input.columns.insert(row, input.rows.numbers());
            Ok(input)
        }
        VectorOp::Nearest { method, subject, query, count, distance } => {
            let found = search(
                run,
                &mut input,
                method,
                subject,
                &Probe::query(&run.inputs.params[query])?,
                count,
            )?;
            let picks = Flow::column(Column::from(Vec::from_iter(
                found.iter().map(|found| found.row as i64),
            )));
            let mut output = input.at(ctx, Rows::all(found.len()), &picks, 0)?;
            output.columns.insert(
                distance,
                Flow::column(Vec::from_iter(found.iter().map(|found| found.distance)).into()),
            );
            Ok(output)
        }
    }
}

/// The rows that it gives are those of `input`'s source, which it may renumber.
fn search(
    run: &Run,
    input: &mut Stream,
    method: Method,
    subject: ExprId,
    query: &Probe,
    count: usize,
) -> Result<Vec<Neighbour>> {
    let ctx = &run.ctx;
    if input.rows.range.end > MOST {
        bail!(Limit, "a search may read {MOST} rows");
    }
    let subject_of =
        |input: &Stream| run.lowering(input).all([subject]).map(|mut flows| flows.remove(0));
    let numbers =
        |input: &Stream, flow: &Flow| input.rows.column(ctx, flow)?.copy_words(ctx, Width::I32);
    let is_all =
        |input: &Stream, len: usize| input.rows.filters.is_empty() && input.rows.range == (0..len);
    match method {
        Method::Exact(metric) => {
            // A stored column is read where it lies, unless it has a fault, perhaps in a row that is not wanted.
            if let Some(vectors) =
                subject_of(input)?.as_column().and_then(|column| Vectors::new(ctx, column).ok())
            {
                let rows = (!is_all(input, vectors.len()))
                    .then(|| numbers(input, &input.rows.numbers()))
                    .transpose()?;
                return exact::nearest(
                    ctx,
                    &vectors,
                    rows.as_ref().map(|rows| rows.typed_data()),
                    query,
                    metric,
                    count,
                );
            }
            *input = std::mem::take(input).renumbered(ctx)?;
            let vectors = Vectors::new(ctx, &input.rows.column(ctx, &subject_of(input)?)?)?;
            exact::nearest(ctx, &vectors, None, query, metric, count)
        }
        Method::Indexed { index, width } => {
            let index = &run.inputs.indexes[index];
            if is_all(input, index.len()) {
                return index.search(ctx, query, count, width, None);
            }
            *input = std::mem::take(input).renumbered(ctx)?;
            let rows = numbers(input, &subject_of(input)?)?;
            let rows: &[u32] = rows.typed_data();
            let found = index.search(ctx, query, count, width, Some(rows))?.into_iter();
            Ok(found
                .map(|found| Neighbour {
                    row: rows.partition_point(|&row| (row as usize) < found.row),
                    ..found
                })
                .collect())
        }
    }
}
