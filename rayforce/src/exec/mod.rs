//! Runs a plan.
//!
//! Each node turns its input [`Stream`] into another. Most only add to a description of how to
//! compute the columns; a node that must see all rows, such as a group or a sort, compiles that
//! description into a [`program`] and runs it on morsels.

mod aggregate;
mod asof;
mod calls;
mod collect;
mod flow;
pub(crate) mod graph;
mod group;
mod join;
mod keys;
mod lower;
pub(crate) mod measure;
mod nearest;
mod partition;
mod pivot;
mod program;
mod prune;
mod scan;
mod sort;
mod stream;
mod take;
mod timeline;
mod top;
mod ungroup;
mod union;
mod upsert;
pub(crate) mod vectors;
mod window;
mod window_join;

use lower::Lowering;
use stream::Stream;

use crate::data::{Frame, Value};
use crate::plan::{Inputs, Node, NodeId, Op, Plan};
use crate::runtime::{Context, Result};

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
        if !plan[node].fused || stream.is_deep() {
            stream = stream.store(&run, &plan[node].columns)?;
        }
        results[node] = stream;
    }
    let wanted: Vec<_> = plan.result.iter().map(|(_, column)| *column).collect();
    let (columns, len) = std::mem::take(&mut results[plan.root]).collect(&run, &wanted)?;
    Ok(Frame::from_parts(plan.result_fields().into(), columns, len))
}

/// The plan as text, with how much it would read of each stored table.
pub(crate) fn explain(ctx: Context<'_>, plan: &Plan, inputs: &Inputs) -> Result<String> {
    let (run, mut notes) = (Run { ctx, plan, inputs }, plan.by_node(String::new()));
    for node in plan.bottom_up() {
        notes[node] = scan::describe(&run, node)?;
    }
    Ok(plan.explain(inputs, &|node| &notes[node]))
}

impl Run<'_> {
    fn node(&self, node: NodeId, inputs: Vec<Stream>) -> Result<Stream> {
        let Node { op, ordered, columns: wanted, .. } = &self.plan[node];
        let mut inputs = inputs.into_iter();
        let mut input = || inputs.next().expect("a node has its inputs");
        match op {
            Op::Scan { table, columns, pruned_by } => {
                scan::run(self, &self.inputs.tables[*table], columns, *pruned_by)
            }
            Op::Filter(conditions) => {
                let mut stream = input();
                stream.filter(self, conditions).map(|()| stream)
            }
            Op::Compute(definitions) => {
                let mut stream = input();
                let flows =
                    self.lowering(&stream).all(definitions.iter().map(|(_, expr)| *expr))?;
                stream.columns.extend(definitions.iter().map(|(column, _)| *column).zip(flows));
                Ok(stream)
            }
            Op::Attach { column, param } => match &self.inputs.params[*param] {
                Value::Vector(items) => input().attach(&self.ctx, *column, items),
                _ => unreachable!("only a vector is attached"),
            },
            Op::Group { keys, aggregates } => group::run(self, input(), keys, aggregates, *ordered),
            Op::Distinct(keys) => group::distinct(self, input(), keys),
            Op::Window { over, aggregates } => window::run(self, input(), over, aggregates),
            Op::Sort { keys, limit } => sort::run(self, input(), keys, *limit),
            Op::Take(take) => take::run(&self.ctx, input(), *take),
            Op::Ungroup(lists) => ungroup::run(self, input(), lists),
            Op::Join(join) => join::run(self, inputs.collect(), join, *ordered),
            Op::AsofJoin { keys, inner } => asof::run(self, input(), input(), keys, *inner),
            Op::WindowJoin { keys, bounds, prevailing, aggregates } => {
                window_join::run(self, input(), input(), keys, *bounds, *prevailing, aggregates)
            }
            Op::Graph(op) => graph::run(self, inputs.next().unwrap_or_default(), op, wanted),
            Op::Vector(op) => nearest::run(self, input(), op),
            Op::Union(columns) => union::run(self, [input(), input()], columns),
            Op::Upsert { columns, keys, absent } => {
                upsert::run(self, [input(), input()], columns, keys, absent)
            }
            Op::Pivot { index, head, value, cells } => {
                pivot::run(self, input(), index, [*head, *value], cells)
            }
        }
    }

    fn lowering<'l>(&'l self, stream: &'l Stream) -> Lowering<'l> {
        Lowering::new(self, stream)
    }
}
