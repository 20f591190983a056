//! Carries conditions on nodes back to the graph operators that reach those nodes.
//!
//! ```text
//! filter (> price 9)                  filter (> price 9)
//!   fetch price at c                    fetch price at c
//!     expand from b: c           =>       expand from b: c [bitmap of (> price 9)]
//!       expand from a: b                    expand from a: b [bitmap from 1 hop on of (> price 9)]
//! ```
//!
//! An expand's filter stays, so a run may judge the bitmaps too costly. A pattern takes its own over.
//! A condition that can fail is not carried, since a bitmap tests nodes that no row reaches.

use std::cmp::Ordering;

use hashbrown::HashMap;
use rayforce_syntax::Builtin;

use crate::plan::graph::{GraphOp, Hop, Local, Pattern, Role};
use crate::plan::{ColumnId, ExprId, NodeId, Op, Plan, Scalar};

/// What the readers of some rows will ask of them.
#[derive(Clone, Default)]
struct Demands {
    /// Each condition, and its filter.
    conditions: Vec<(ExprId, NodeId)>,
    /// For a column of nodes, the hops that follow from it.
    hops: HashMap<ColumnId, Vec<(Hop, Local)>>,
}

/// For each fetched column, the column of its row numbers and its position in its table.
struct Fetched(HashMap<ColumnId, (ColumnId, usize)>);

pub(super) fn run(plan: &mut Plan) {
    let order = plan.bottom_up();
    let fetched = Fetched::of(plan, &order);
    if fetched.0.is_empty() {
        return;
    }
    let (consumers, mut arriving) = (plan.consumers(), plan.by_node(Demands::default()));
    for node in order.into_iter().rev() {
        let (mut demands, mut op) = (std::mem::take(&mut arriving[node]), plan[node].op.clone());
        match &mut op {
            Op::Filter(conditions) => {
                let safe = conditions.iter().filter(|&&condition| !plan[condition].can_fail);
                demands.conditions.extend(safe.map(|&condition| (condition, node)));
            }
            Op::Graph(GraphOp::Expand { hop, from, node, ahead, .. }) => {
                let (own, later) =
                    (fetched.on_node(plan, &demands, *node), demands.hops.remove(node));
                if !own.exprs.is_empty() || later.is_some() {
                    *ahead = [(*hop, own)].into_iter().chain(later.into_iter().flatten()).collect();
                    demands.hops.extend(plan.as_column(*from).map(|from| (from, ahead.clone())));
                }
            }
            Op::Graph(GraphOp::Match(pattern)) => absorb(plan, &fetched, &demands, pattern),
            Op::Compute(_) | Op::Graph(GraphOp::Fetch { .. } | GraphOp::Locate { .. }) => {}
            _ => continue,
        }
        plan[node].op = op;
        if let Some(&input) = plan[node].inputs.first().filter(|&&input| consumers[input] == 1) {
            arriving[input] = demands;
        }
    }
}

impl Fetched {
    fn of(plan: &Plan, nodes: &[NodeId]) -> Fetched {
        let mut all = HashMap::new();
        for &node in nodes {
            if let Op::Graph(GraphOp::Fetch { row, columns, .. }) = &plan[node].op
                && let Some(row) = plan.as_column(*row)
            {
                all.extend(columns.iter().map(|&(column, position)| (column, (row, position))));
            }
        }
        Fetched(all)
    }

    /// The conditions that read only the nodes in one column.
    fn on_node(&self, plan: &Plan, demands: &Demands, node: ColumnId) -> Local {
        let mut local = Local::default();
        for &(condition, _) in &demands.conditions {
            let own = |column| {
                self.0
                    .get(&column)
                    .filter(|(row, _)| *row == node)
                    .map(|&(_, position)| (column, Role::Node, position))
            };
            if let Some(columns) = plan
                .reads([condition])
                .map(own)
                .collect::<Option<Vec<_>>>()
                .filter(|all| !all.is_empty())
            {
                local.columns.extend(columns);
                local.exprs.push(condition);
            }
        }
        local
    }

    /// The variable whose key an expression is.
    fn variable(&self, plan: &Plan, pattern: &Pattern, expr: ExprId) -> Option<usize> {
        let &(row, position) = self.0.get(&plan.as_column(expr)?)?;
        pattern
            .variables
            .iter()
            .position(|variable| variable.node == row && variable.key == position)
    }
}

/// Moves into a pattern the conditions on one node, and those that order two.
fn absorb(plan: &mut Plan, fetched: &Fetched, demands: &Demands, pattern: &mut Pattern) {
    let mut taken = Vec::new();
    for variable in &mut pattern.variables {
        variable.filter = fetched.on_node(plan, demands, variable.node);
        taken.extend(&variable.filter.exprs);
    }
    for &(condition, _) in &demands.conditions {
        // Two variables are never one node, so their keys are never equal.
        let order = match plan[condition].scalar {
            Scalar::Call(Builtin::Lt | Builtin::Le) => Ordering::Less,
            Scalar::Call(Builtin::Gt | Builtin::Ge) => Ordering::Greater,
            _ => continue,
        };
        if let [Some(a), Some(b)] =
            [0, 1].map(|side| fetched.variable(plan, pattern, plan[condition].args[side]))
            && a != b
            && pattern.variables[a].kin == pattern.variables[b].kin
        {
            pattern.variables[a.max(b)]
                .orders
                .push((if a > b { order } else { order.reverse() }, a.min(b)));
            taken.push(condition);
        }
    }
    for &(_, filter) in &demands.conditions {
        if let Op::Filter(conditions) = &mut plan[filter].op {
            conditions.retain(|condition| !taken.contains(condition));
        }
    }
}
