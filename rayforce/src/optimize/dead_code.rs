//! Removes columns that nothing reads, and nodes that then do nothing.
//!
//! ```text
//! result a                              result a
//!   compute b = (* x 2)             =>    group by [k], a = (sum v)
//!     group by [k], a = .., x = ..
//! ```
//!
//! A group's keys and an ungroup's lists stay, since they decide which rows there are.

use super::projection_pushdown::for_each_demand;
use crate::plan::graph::GraphOp;
use crate::plan::{Op, Plan};

pub(super) fn run(plan: &mut Plan) {
    for_each_demand(plan, |node, wanted| match &mut node.op {
        Op::Compute(definitions) => definitions.retain(|(column, _)| wanted.contains(column)),
        Op::Graph(GraphOp::Fetch { columns, .. }) => {
            columns.retain(|(column, _)| wanted.contains(column))
        }
        Op::Union(columns) => columns.retain(|(column, _)| wanted.contains(column)),
        op => op
            .aggregates_mut()
            .into_iter()
            .for_each(|all| all.retain(|aggregate| wanted.contains(&aggregate.column))),
    });
    for node in plan.bottom_up() {
        let available: hashbrown::HashSet<_> =
            plan.available(&plan[node].op, &plan[node].inputs).into_iter().collect();
        plan[node].columns.retain(|column| available.contains(column));
    }
    skip_idle_nodes(plan);
}

pub(super) fn skip_idle_nodes(plan: &mut Plan) {
    let past_idle = |plan: &Plan, node| {
        let crate::plan::Node { op, inputs, columns, .. } = &plan[node];
        match op {
            // It keeps two readers of one node from meeting in a join with the same columns.
            Op::Compute(_) if columns.len() < plan[inputs[0]].columns.len() => node,
            Op::Filter(conditions) if conditions.is_empty() => inputs[0],
            Op::Compute(_) | Op::Window { .. } | Op::Graph(GraphOp::Fetch { .. })
                if op.defined().is_empty() =>
            {
                inputs[0]
            }
            _ => node,
        }
    };
    for node in plan.bottom_up() {
        plan[node].inputs = plan[node].inputs.iter().map(|&input| past_idle(plan, input)).collect();
    }
    plan.root = past_idle(plan, plan.root);
}
