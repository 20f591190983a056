//! Lets each node run inside its reader, so that no column is stored between them, and tells a
//! sort when only its first rows are wanted.
//!
//! ```text
//! take 3                         take 3
//!   sort s desc [stored]     =>    top 3 of sort s desc
//!     filter p [stored]              filter p
//! ```
//!
//! A node with several readers stays stored, so that it runs once. A sieve is not counted: it
//! reads only keys, and storing would compute the other columns of rows that the join drops.

use crate::plan::{JoinOp, Op, Plan, Take};

pub(super) fn run(plan: &mut Plan) {
    let (mut consumers, nodes) = (plan.consumers(), plan.bottom_up());
    for &node in &nodes {
        if matches!(&plan[node].op, Op::Join(join) if matches!(join.op, JoinOp::Sieve)) {
            consumers[plan[node].inputs[1]] -= 1;
        }
    }
    for node in nodes {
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
