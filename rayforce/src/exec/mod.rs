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
mod memo;
mod nearest;
mod partition;
mod pivot;
mod program;
mod prune;

mod scan;
mod schedule;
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
pub(crate) use schedule::{Schedule, Unfinished};
use stream::Stream;

use crate::data::Value;
use crate::plan::{Inputs, Node, NodeId, Op, Plan};
use crate::runtime::{Context, Result};

/// One run of a plan.
#[derive(Clone, Copy)]
struct Run<'r> {
    ctx: Context<'r>,
    plan: &'r Plan,
    inputs: &'r Inputs,
}

impl Run<'_> {
    fn node(&self, node: NodeId, inputs: &mut dyn Iterator<Item = Stream>) -> Result<Stream> {
        let Node { op, ordered, columns: wanted, .. } = &self.plan[node];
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
