//! Tells each scan of a stored table which filter or `take` is next, so that a run can skip the
//! blocks whose statistics rule them out.
//!
//! ```text
//! filter (== date $0)        filter (== date $0)
//!   scan                =>     scan [1 of 365 partitions]
//! ```
//!
//! A scan that has another reader must give all of its rows, and is left alone.

use crate::plan::{Op, Plan};

pub(super) fn run(plan: &mut Plan) {
    let consumers = plan.consumers();
    for node in plan.bottom_up() {
        if !matches!(plan[node].op, Op::Filter(_) | Op::Take(_)) {
            continue;
        }
        let mut below = plan[node].inputs[0];
        while consumers[below] == 1 && matches!(plan[below].op, Op::Compute(_)) {
            below = plan[below].inputs[0];
        }
        if let (1, Op::Scan { pruned_by, .. }) = (consumers[below], &mut plan[below].op) {
            *pruned_by = Some(node);
        }
    }
}
