//! Marks the joins whose left keys may become a filter in the scan of the right side, and does the
//! like for [`groups`] and [`graph`] operators.
//!
//! A left, semi or anti join must store its right side, however large. If a run finds the left much
//! smaller, it first drops the right rows whose key the left does not have. An inner join gets the
//! same effect by storing its smaller side. A full join keeps every right row, and is never marked.

mod graph;
mod groups;

use crate::plan::{JoinKind, JoinOp, Op, Plan};

pub(super) fn run(plan: &mut Plan) {
    graph::run(plan);
    for node in plan.bottom_up() {
        if let Op::Join(join) = &mut plan[node].op {
            let keeps_right = matches!(join.op, JoinOp::Plain(JoinKind::Full) | JoinOp::Scalar);
            join.passes_sideways = !keeps_right && !join.reorders && !join.keys.is_empty();
        }
    }
    groups::run(plan);
}
