//! Lets the keys of a join's other side thin the rows of a group or a window before it runs.
//!
//! ```text
//! inner join on [a.k = g.k]          inner join on [a.k = g.k]
//!   a                          =>      a
//!   g = group by [k]                   g = group by [k]
//!     b                                  sieve join on [b.k = a.k]
//!                                          b
//!                                          a
//! ```
//!
//! A key's rows all stay or all go, so the groups that can match are as they were. It does not fire
//! on the left side of a left join, whose groups come out with no match.

use crate::plan::{ExprId, JoinKind, JoinOp, Matching, NodeId, Op, Plan};

pub(super) fn run(plan: &mut Plan) {
    let nodes = plan.bottom_up();
    // A sieve would hide the hops below a group from `Factorization`.
    if nodes.iter().any(|&node| matches!(plan[node].op, Op::Graph(_))) {
        return;
    }
    for node in nodes {
        let Op::Join(join) = plan[node].op.clone() else { continue };
        let inputs = plan[node].inputs.clone();
        let thinned = match join.op {
            JoinOp::Plain(JoinKind::Inner) => &inputs[..],
            JoinOp::Plain(JoinKind::Full) | JoinOp::Mark { nulls_match: true, .. } => &[],
            _ => &inputs[1..],
        };
        for &side in thinned {
            for &other in inputs.iter().filter(|&&other| other != side) {
                sift(plan, side, other, &join.keys);
            }
        }
    }
}

fn sift(plan: &mut Plan, side: NodeId, other: NodeId, keys: &[[ExprId; 2]]) {
    let mut path = vec![side];
    while let Op::Filter(_) | Op::Compute(_) = plan[path[path.len() - 1]].op {
        path.push(plan[path[path.len() - 1]].inputs[0]);
    }
    let group = path[path.len() - 1];
    let is_of = |expr, node: NodeId| {
        plan.as_column(expr).is_some_and(|id| plan[node].columns.contains(&id))
    };
    let pairs = keys.iter().flat_map(|&[a, b]| [[a, b], [b, a]]);
    let pairs = pairs.filter(|&[ours, theirs]| is_of(ours, side) && is_of(theirs, other));
    let keys = Vec::from_iter(
        pairs.filter_map(|[ours, theirs]| Some([key_below(plan, &path, ours)?, theirs])),
    );
    // `other` gains a reader, so it is never sifted in turn, and no cycle forms.
    if keys.is_empty() || {
        let readers = plan.consumers();
        path.iter().any(|&node| readers[node] > 1)
    } {
        return;
    }
    let rows = plan[group].inputs[0];
    let sieve =
        plan.add_node(Op::Join(Matching::new(JoinOp::Sieve, keys, Vec::new())), vec![rows, other]);
    plan[sieve].ordered = plan[rows].ordered;
    plan[group].inputs[0] = sieve;
}

/// If a column of the first node is a key of the last, what that key is in the last one's input.
fn key_below(plan: &Plan, path: &[NodeId], column: ExprId) -> Option<ExprId> {
    let found = path.iter().try_fold(column, |expr, &node| {
        let id = plan.as_column(expr)?;
        let source = plan[node].op.definitions().iter().find(|(defined, _)| *defined == id);
        match (&plan[node].op, source) {
            (Op::Filter(_) | Op::Compute(_), None) => Some(expr),
            (Op::Compute(_) | Op::Group { .. }, Some(&(_, source))) => Some(source),
            (Op::Window { over, .. }, _) => {
                over.partition.iter().copied().find(|&key| plan.as_column(key) == Some(id))
            }
            _ => None,
        }
    });
    found.filter(|&expr| plan.as_column(expr).is_some())
}
