//! Runs a plan's nodes in turn, and stores or streams the last one's rows.

use std::sync::Arc;
use std::time::Instant;

use super::collect::{collect, collect_as};
use super::flow::Flow;
use super::stream::{Rows, Stream};
use super::{Run, scan};
use crate::data::{DataType, Field, Frame, Sym};
use crate::plan::{ByNode, ColumnId, Inputs, NodeId, Outline, Plan};
use crate::runtime::{Context, Result};

/// A plan, with what each run of it would otherwise work out.
pub(crate) struct Schedule {
    pub(crate) plan: Plan,
    order: Vec<NodeId>,
    readers: ByNode<usize>,
    fields: Arc<[Field]>,
}

/// A result whose last steps have yet to run, on as many of their rows as are asked for.
pub(crate) struct Unfinished {
    rows: Rows,
    columns: Vec<(Flow, DataType)>,
    fields: Arc<[Field]>,
}

impl Schedule {
    pub(crate) fn new(plan: Plan) -> Schedule {
        let (order, readers, fields) = (plan.bottom_up(), plan.consumers(), plan.result_fields());
        Schedule { plan, order, readers, fields: fields.into() }
    }

    pub(crate) fn run(&self, ctx: Context<'_>, inputs: &Inputs) -> Result<Frame> {
        self.start(ctx, inputs)?.next(&ctx, usize::MAX)
    }

    pub(crate) fn start(&self, ctx: Context<'_>, inputs: &Inputs) -> Result<Unfinished> {
        self.start_watched(ctx, inputs, &mut |_| ())
    }

    /// `watch` is shown each node's rows.
    fn start_watched(
        &self,
        ctx: Context<'_>,
        inputs: &Inputs,
        watch: &mut dyn FnMut(&Rows),
    ) -> Result<Unfinished> {
        let (plan, run) = (&self.plan, Run { ctx, plan: &self.plan, inputs });
        let (mut readers, mut results) = (self.readers.clone(), plan.by_node(Stream::default()));
        for &node in &self.order {
            ctx.check_cancelled()?;
            let span = tracing::trace_span!("operator", kind = plan[node].op.kind()).entered();
            let mut streams = plan[node].inputs.iter().map(|&input| {
                readers[input] -= 1;
                match readers[input] {
                    0 => std::mem::take(&mut results[input]),
                    _ => results[input].clone(),
                }
            });
            let mut stream = run.node(node, &mut streams)?;
            stream.keep(&plan[node].columns);
            if !plan[node].fused || stream.is_deep() {
                stream = stream.store(&run, &plan[node].columns)?;
            }
            drop(span);
            watch(&stream.rows);
            results[node] = stream;
        }
        let last = std::mem::take(&mut results[plan.root]).in_order(&ctx)?;
        let typed = |(_, id): &(Sym, ColumnId)| (last.columns[id].clone(), plan[*id].ty.dtype);
        let columns = plan.result.iter().map(typed).collect();
        Ok(Unfinished { rows: last.rows, columns, fields: self.fields.clone() })
    }

    /// The plan, with how much it would read of each stored table.
    pub(crate) fn outline(&self, ctx: Context<'_>, inputs: &Inputs) -> Result<Outline> {
        let (run, mut outline) = (Run { ctx, plan: &self.plan, inputs }, self.plan.outline(inputs));
        for (operator, &node) in outline.operators.iter_mut().zip(&self.order) {
            operator.label += &scan::describe(&run, node)?;
        }
        Ok(outline)
    }

    /// Runs it, and notes the rows and time of each node.
    pub(crate) fn analyze(&self, ctx: Context<'_>, inputs: &Inputs) -> Result<Outline> {
        let mut outline = self.outline(ctx, inputs)?;
        let (mut operators, mut start) = (outline.operators.iter_mut(), Instant::now());
        let mut note = |count: &dyn Fn() -> Option<usize>| {
            if let Some(operator) = operators.next() {
                (operator.time, operator.rows) = (Some(start.elapsed()), count());
            }
            start = Instant::now();
        };
        // Rows are counted by a pass of their own, off the clock. It may meet an error that the
        // query is spared.
        let mut watch = |rows: &Rows| note(&|| collect(&ctx, rows, &[]).ok().map(|(_, len)| len));
        let result = self.start_watched(ctx, inputs, &mut watch)?.next(&ctx, usize::MAX)?;
        note(&|| Some(result.len()));
        Ok(outline)
    }
}

impl Unfinished {
    pub(crate) fn is_spent(&self) -> bool {
        self.rows.range.is_empty()
    }

    /// What comes of the next `most` rows that its last steps read.
    pub(crate) fn next(&mut self, ctx: &Context, most: usize) -> Result<Frame> {
        let all = self.rows.range.clone();
        let cut = all.end.min(all.start.saturating_add(most));
        self.rows.range = all.start..cut;
        let collected = collect_as(ctx, &self.rows, &self.columns);
        self.rows.range = cut..all.end;
        collected.map(|(columns, len)| Frame::from_parts(self.fields.clone(), columns, len))
    }
}
