//! Runs a plan.
//!
//! Each node turns its input [`Stream`] into another. Most only add to a description of how to
//! compute the columns; a node that must see all rows, such as a group or a sort, compiles that
//! description into a [`program`] and runs it on morsels.

mod aggregate;
mod calls;
mod collect;
mod flow;
mod group;
mod keys;
mod lower;
mod program;
mod sort;
mod stream;
mod take;
mod top;
mod ungroup;
mod window;

use flow::{Flow, Mover};
use lower::Lowering;
use stream::{Rows, Stream};

use crate::data::{Column, Frame, Value};
use crate::plan::{Inputs, NodeId, Op, Plan};
use crate::runtime::{Context, Result};

/// A stream whose expressions nest deeper than this is stored, which bounds all recursion.
const DEEPEST_STREAM: usize = 128;

/// One run of a plan.
#[derive(Clone, Copy)]
struct Run<'r> {
    ctx: Context<'r>,
    plan: &'r Plan,
    inputs: &'r Inputs,
}

pub(crate) fn execute(ctx: Context<'_>, plan: &Plan, inputs: &Inputs) -> Result<Frame> {
    let run = Run { ctx, plan, inputs };
    let (mut readers, mut results) = (plan.consumers(), plan.by_node(Stream::default()));
    for node in plan.bottom_up() {
        ctx.check_cancelled()?;
        let streams = plan[node].inputs.iter().map(|&input| {
            readers[input] -= 1;
            if readers[input] == 0 {
                std::mem::take(&mut results[input])
            } else {
                results[input].clone()
            }
        });
        let mut stream = run.node(node, streams.collect())?;
        stream.keep(&plan[node].columns);
        if !plan[node].fused || stream.depth() > DEEPEST_STREAM {
            stream = stream.store(&run, &plan[node].columns)?;
        }
        results[node] = stream;
    }
    let wanted: Vec<_> = plan.result.iter().map(|(_, column)| *column).collect();
    let (columns, len) = std::mem::take(&mut results[plan.root]).collect(&run, &wanted)?;
    Ok(Frame::from_parts(plan.result_fields().into(), columns, len))
}

/// The items of `column` at the positions in `rows`.
pub(crate) fn gather(ctx: &Context, column: &Column, rows: &Column) -> Result<Column> {
    let picks = Flow::column(rows.clone());
    let items = Mover::new(ctx, &picks, rows.len()).apply(&Flow::column(column.clone()))?;
    Rows::all(rows.len()).column(ctx, &items)
}

impl Run<'_> {
    fn node(&self, node: NodeId, mut inputs: Vec<Stream>) -> Result<Stream> {
        let mut input = inputs.pop().unwrap_or_default();
        match &self.plan[node].op {
            Op::Scan { table, columns } => {
                let table = &self.inputs.tables[*table];
                let columns =
                    columns.iter().map(|&(id, position)| (id, table.columns()[position].clone()));
                return Ok(Stream::of_columns(table.len(), columns));
            }
            Op::Filter(conditions) => {
                let conditions = self.lowering(&input).all(conditions.iter().copied())?;
                input.rows.filters.extend(conditions);
            }
            Op::Compute(definitions) => {
                let flows = self.lowering(&input).all(definitions.iter().map(|(_, expr)| *expr))?;
                input.columns.extend(definitions.iter().map(|(column, _)| *column).zip(flows));
            }
            Op::Attach { column, param } => {
                if let Value::Vector(items) = &self.inputs.params[*param] {
                    input = input.attach(&self.ctx, *column, items)?;
                }
            }
            Op::Group { keys, aggregates } => return group::run(self, &input, keys, aggregates),
            Op::Distinct(keys) => return group::distinct(self, input, keys),
            Op::Window { partition, aggregates } => {
                return window::run(self, input, partition, aggregates);
            }
            Op::Sort { keys, limit } => return sort::run(self, input, keys, *limit),
            Op::Take(take) => return take::run(&self.ctx, input, *take),
            Op::Ungroup(lists) => return ungroup::run(self, input, lists),
        }
        Ok(input)
    }

    fn lowering<'l>(&'l self, stream: &'l Stream) -> Lowering<'l> {
        Lowering::new(self, stream)
    }
}
