//! Frees inner joins to run in any order.
//!
//! ```text
//! inner join on [b.k = c.k]          inner join on [a.j = b.j, b.k = c.k] [ordered by size]
//!   inner join on [a.j = b.j]   =>     a
//!     a                                b
//!     b                                c
//!   c
//! ```
//!
//! The executor picks the order from each run's sizes. That can leave rows out of order, so this
//! also notes the nodes whose order nothing can see, where it need not be restored.

use crate::plan::graph::GraphOp;
use crate::plan::{Aggregate, JoinKind, JoinOp, NodeId, Op, Plan};

/// Choosing among more inputs than this would take longer than it saves.
const MOST_INPUTS: usize = 32;

pub(super) fn run(plan: &mut Plan) {
    merge_inner_joins(plan);
    let order = plan.bottom_up();
    order.iter().for_each(|&node| plan[node].ordered = node == plan.root);
    for &node in order.iter().rev() {
        for (index, input) in plan[node].inputs.clone().into_iter().enumerate() {
            plan[input].ordered |= sees_order(plan, node, index);
        }
    }
}

fn merge_inner_joins(plan: &mut Plan) {
    let consumers = plan.consumers();
    for node in plan.bottom_up() {
        let Op::Join(mut join) = plan[node].op.clone() else { continue };
        if !join.is_inner() {
            continue;
        }
        let mut inputs = Vec::new();
        for &input in &plan[node].inputs {
            match &plan[input].op {
                // A condition that can fail must see just the rows of its own join.
                Op::Join(below)
                    if below.is_inner()
                        && consumers[input] == 1
                        && inputs.len() + plan[input].inputs.len() < MOST_INPUTS
                        && !below.conditions.iter().any(|&condition| plan[condition].can_fail) =>
                {
                    join.keys.extend(&below.keys);
                    join.conditions.splice(0..0, below.conditions.iter().copied());
                    inputs.extend(&plan[input].inputs);
                }
                _ => inputs.push(input),
            }
        }
        join.reorders = true;
        (plan[node].op, plan[node].inputs) = (Op::Join(join), inputs);
    }
}

/// Whether the order of one of a node's inputs can be seen.
fn sees_order(plan: &Plan, node: NodeId, input: usize) -> bool {
    let shows = plan[node].ordered;
    match &plan[node].op {
        Op::Filter(_) | Op::Compute(_) | Op::Ungroup(_) | Op::Union(_) => shows,
        Op::Graph(op) => shows || matches!(op, GraphOp::Paths { .. }),
        Op::Group { keys, aggregates } => {
            (shows && !keys.is_empty()) || aggregates.iter().any(Aggregate::sees_order)
        }
        Op::Sort { keys, .. } => {
            let columns: Vec<_> = keys.iter().filter_map(|key| plan.as_column(key.expr)).collect();
            let mut below = plan[node].inputs[0];
            while let Op::Filter(_) | Op::Compute(_) = plan[below].op {
                below = plan[below].inputs[0];
            }
            // Rows that differ in a group's keys cannot tie on them.
            let is_total = matches!(&plan[below].op, Op::Group { keys, .. } if keys.iter().all(|(key, _)| columns.contains(key)));
            shows && !is_total
        }
        Op::Join(join) => {
            shows
                && (input == 0
                    || matches!(
                        join.op,
                        JoinOp::Plain(JoinKind::Inner | JoinKind::Left | JoinKind::Full)
                    ))
        }
        Op::AsofJoin { .. } | Op::WindowJoin { .. } => shows || input == 1,
        _ => true,
    }
}
