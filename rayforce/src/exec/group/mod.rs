//! Groups rows by key and reduces each group.
//!
//! With few enough groups, each thread keeps its own table and they are [`merged`]. With many, or
//! when a part needs all of a group's values, the rows are first [`partitioned`] by key.

mod folding;
pub(super) mod lists;
mod merged;
mod partitioned;
mod table;

use folding::Folding;

use super::Run;
use super::aggregate::Recipe;
use super::flow::Flow;
use super::keys::Packer;
use super::stream::{Rows, Stream};
use crate::data::Column;
use crate::kernel::aggregate::FoldKind;
use crate::kernel::lists::Summary;
use crate::plan::{Aggregate, Definition, ExprId};
use crate::runtime::{Context, Result};

/// Something to compute of each group. Rows in which an input is null are skipped.
pub(super) enum Part {
    /// The rows; or those in which a flow is not null.
    Count(Option<Flow>),
    Fold(FoldKind, Vec<Flow>),
    /// A summary of the group's words or, with none, the list of them in row order.
    List(Option<Summary>, Flow),
}

impl Part {
    pub(super) fn is(&self, other: &Part) -> bool {
        match (self, other) {
            (Part::Count(a), Part::Count(b)) => {
                a.as_ref().map(Flow::id) == b.as_ref().map(Flow::id)
            }
            (Part::Fold(kind, a), Part::Fold(same, b)) => {
                kind == same && a.iter().map(Flow::id).eq(b.iter().map(Flow::id))
            }
            (Part::List(summary, a), Part::List(same, b)) => summary == same && a.id() == b.id(),
            _ => false,
        }
    }
}

/// The groups, in order of first appearance.
pub(super) struct Groups {
    pub(super) rows: Rows,
    /// Each group's first row in the source. The one group of no rows has none.
    pub(super) first_rows: Column,
    /// Each part's outputs.
    pub(super) results: Vec<Vec<Flow>>,
}

/// What a strategy gives: a flow for each output of the [`Folding`].
struct Reduced {
    len: usize,
    first_rows: Column,
    outputs: Vec<Flow>,
}

pub(super) fn reduce(ctx: &Context, rows: &Rows, keys: &Packer, parts: &[Part]) -> Result<Groups> {
    let ctx = &ctx.sized_for(rows.range.len());
    let folding = Folding::new(rows, keys, parts);
    let merged = if folding.lists.is_empty() {
        merged::reduce(ctx, rows, &folding, keys.domain())?
    } else {
        None
    };
    let Reduced { len, first_rows, outputs } = match merged {
        Some(reduced) => reduced,
        None => partitioned::reduce(ctx, rows, &folding)?,
    };
    Ok(Groups { rows: Rows::all(len), first_rows, results: folding.results(&outputs) })
}

pub(super) fn run(
    run: &Run,
    input: &Stream,
    keys: &[Definition],
    aggregates: &[Aggregate],
) -> Result<Stream> {
    let mut lowering = run.lowering(input);
    let key_flows = lowering.all(keys.iter().map(|(_, expr)| *expr))?;
    let packed = Packer::for_equality(&key_flows);
    let recipe = Recipe::new(run, &mut lowering, &input.rows, &packed, aggregates)?;
    let groups = reduce(&run.ctx, &input.rows, &packed, &recipe.parts)?;
    let results = recipe.finish(&run.ctx, &groups)?;

    // A group's keys are those of its first row, so packed words never need unpacking.
    let columns = keys.iter().map(|(column, _)| *column).zip(key_flows).collect();
    let mut output =
        Stream { rows: input.rows.clone(), columns }.only(&run.ctx, groups.first_rows)?;
    output.rows = groups.rows;
    output.columns.extend(aggregates.iter().map(|aggregate| aggregate.column).zip(results));
    Ok(output)
}

pub(super) fn distinct(run: &Run, input: Stream, keys: &[ExprId]) -> Result<Stream> {
    let keys = Packer::for_equality(&run.lowering(&input).all(keys.iter().copied())?);
    let groups = reduce(&run.ctx, &input.rows, &keys, &[])?;
    input.only(&run.ctx, groups.first_rows)
}
