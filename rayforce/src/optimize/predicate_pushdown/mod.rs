//! Moves conditions towards the tables.
//!
//! ```text
//! filter (== k 1), (> s 9)          filter (> s 9)
//!   group by [k], s = (sum v)   =>    group by [k], s = (sum v)
//!     scan                              filter (== k 1)
//!                                         scan
//! ```
//!
//! Nothing passes `take`, which would keep other rows, or enters a node that has other readers.

mod join;

use hashbrown::HashMap;

use crate::plan::graph::GraphOp;
use crate::plan::{ColumnId, ExprId, JoinKind, JoinOp, NodeId, Op, Over, Plan};

pub(super) fn run(plan: &mut Plan) {
    let consumers = plan.consumers();
    // The conditions on their way down, by the node whose result they are about to test.
    let mut arriving = plan.by_node(Vec::new());
    for node in plan.bottom_up().into_iter().rev() {
        let mut conditions = std::mem::take(&mut arriving[node]);
        let mut staying = Vec::new();
        let is_open = |&input: &NodeId| consumers[input] == 1;
        if let Op::Filter(own) = &plan[node].op {
            conditions = own
                .iter()
                .flat_map(|&condition| plan.conjuncts(condition))
                .chain(conditions)
                .collect();
            let input = plan[node].inputs[0];
            if is_open(&input) {
                arriving[input] = std::mem::take(&mut conditions);
            }
            plan[node].op = Op::Filter(conditions);
            continue;
        }
        if let Op::Join(_) = plan[node].op {
            for (input, condition) in join::absorb(plan, node, &mut conditions, &is_open) {
                arriving[input].push(condition);
            }
        }
        for condition in conditions {
            // One that can fail must not overtake those that were to shield it.
            let may_move = staying.is_empty() || !plan[condition].can_fail;
            let below = may_move.then(|| below(plan, node, condition)).flatten();
            match below.filter(|(input, _)| is_open(input)) {
                Some((input, moved)) => arriving[input].push(moved),
                None => staying.push(condition),
            }
        }
        filter_result(plan, node, staying);
    }
    super::dead_code::skip_idle_nodes(plan);
}

/// Puts a filter in a node's place, and the node below it.
fn filter_result(plan: &mut Plan, node: NodeId, conditions: Vec<ExprId>) {
    if !conditions.is_empty() {
        let moved = plan.add_node(Op::Filter(Vec::new()), Vec::new());
        plan[moved] = plan[node].clone();
        (plan[node].op, plan[node].inputs) = (Op::Filter(conditions), vec![moved]);
    }
}

/// The input that a condition on a node's result can test instead, and the condition for that.
fn below(plan: &mut Plan, node: NodeId, condition: ExprId) -> Option<(NodeId, ExprId)> {
    let input = *plan[node].inputs.first()?;
    let passed = || plan[input].columns.iter().map(|&column| (column, column));
    // Equal float keys, such as the two zeros, may still differ to a condition.
    let key = |expr: &ExprId| plan.as_column(*expr).filter(|_| !plan[*expr].ty.dtype.is_float());
    let sources: HashMap<ColumnId, ColumnId> = match &plan[node].op {
        Op::Sort { limit: None, .. }
        | Op::WindowJoin { .. }
        | Op::Graph(GraphOp::Fetch { .. })
        | Op::AsofJoin { inner: false, .. } => passed().collect(),
        Op::Join(join) => match join.op {
            JoinOp::Plain(JoinKind::Full) => return None,
            JoinOp::Plain(JoinKind::Left) | JoinOp::Mark { .. } | JoinOp::Scalar => {
                passed().collect()
            }
            _ if plan[condition].can_fail => return None,
            _ => passed().collect(),
        },
        Op::Compute(all) => passed()
            .chain(all.iter().filter_map(|&(column, expr)| Some((column, plan.as_column(expr)?))))
            .collect(),
        // These drop rows, which never reached the condition.
        Op::Ungroup(_)
        | Op::AsofJoin { .. }
        | Op::Graph(GraphOp::Locate { .. } | GraphOp::Expand { .. } | GraphOp::Reach { .. })
            if !plan[condition].can_fail =>
        {
            passed().collect()
        }
        Op::Group { keys, .. } if !keys.is_empty() => {
            keys.iter().filter_map(|(column, expr)| Some((*column, key(expr)?))).collect()
        }
        Op::Window { over: Over { partition: keys, .. }, .. } | Op::Distinct(keys) => {
            keys.iter().filter_map(key).map(|column| (column, column)).collect()
        }
        _ => return None,
    };
    let is_movable = plan.reads([condition]).all(|column| sources.contains_key(&column));
    is_movable.then(|| (input, rename(plan, condition, &sources)))
}

fn rename(plan: &mut Plan, expr: ExprId, sources: &HashMap<ColumnId, ColumnId>) -> ExprId {
    match plan.as_column(expr) {
        Some(column) if sources[&column] != column => plan.column_expr(sources[&column]),
        _ => {
            let old = plan[expr].clone();
            let args: Vec<ExprId> =
                old.args.iter().map(|&arg| rename(plan, arg, sources)).collect();
            if args == old.args { expr } else { plan.add_expr(old.scalar, args, old.ty) }
        }
    }
}
