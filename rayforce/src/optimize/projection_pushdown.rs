//! Narrows each node to the columns that are read above it.
//!
//! ```text
//! result a                  result a
//!   filter (> b 0)      =>    filter (> b 0)      hands on only a
//!     scan a, b, c              scan a, b
//! ```

use hashbrown::HashSet;

use crate::plan::{ColumnId, Node, Op, Plan};

pub(super) fn run(plan: &mut Plan) {
    for_each_demand(plan, |node, wanted| {
        node.columns.retain(|column| wanted.contains(column));
        if let Op::Scan { columns, .. } = &mut node.op {
            columns.retain(|(column, _)| wanted.contains(column));
        }
    });
}

/// Visits each node, from the root down, with the columns that its readers want. What the node
/// reads after the visit is what it wants of its own inputs.
pub(super) fn for_each_demand(
    plan: &mut Plan,
    mut visit: impl FnMut(&mut Node, &HashSet<ColumnId>),
) {
    let mut demands = plan.by_node(HashSet::new());
    demands[plan.root].extend(plan.result.iter().map(|(_, column)| *column));
    for node in plan.bottom_up().into_iter().rev() {
        let mut wanted = std::mem::take(&mut demands[node]);
        visit(&mut plan[node], &wanted);
        wanted.extend(plan.reads(plan[node].op.exprs()));
        for &input in &plan[node].inputs {
            demands[input]
                .extend(plan[input].columns.iter().filter(|column| wanted.contains(*column)));
        }
    }
}
