//! Lets each node run inside its reader, so that no column is stored between them, and tells a
//! sort when only its first rows are wanted.
//!
//! ```text
//! take 3                         take 3
//!   sort s desc [stored]     =>    top 3 of sort s desc
//!     filter p [stored]              filter p
//! ```
//!
//! A node with several readers stays stored, so that it runs once.

use crate::plan::{Op, Plan, Take};

pub(super) fn run(plan: &mut Plan) {
    let consumers = plan.consumers();
    for node in plan.bottom_up() {
        plan[node].fused = consumers[node] == 1;
        let Op::Take(Take::Range { start, count }) = plan[node].op else { continue };
        let mut below = plan[node].inputs[0];
        while plan[below].fused && matches!(plan[below].op, Op::Compute(_)) {
            below = plan[below].inputs[0];
        }
        if let (true, Op::Sort { limit, .. }) = (plan[below].fused, &mut plan[below].op) {
            *limit = Some(start.saturating_add(count));
        }
    }
}
