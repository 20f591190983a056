//! Moves a join's conditions into its inputs, and an inner join's filters into the join.
//!
//! ```text
//! filter (== a.k b.k), (> a.x 1), (< a.y b.y)        inner join on [a.k = b.k], (< a.y b.y)
//!   inner join on []                            =>     filter (> a.x 1)
//! ```
//!
//! A condition that can fail enters no input, where it would meet rows that have no match.

use rayforce_syntax::Builtin;

use crate::data::{ColumnType, DataType};
use crate::plan::{ExprId, JoinKind, JoinOp, NodeId, Op, Plan, Scalar};

/// Takes what it can of the conditions on a join's result, and gives those for its inputs.
pub(super) fn absorb(
    plan: &mut Plan,
    node: NodeId,
    above: &mut Vec<ExprId>,
    is_open: &dyn Fn(&NodeId) -> bool,
) -> Vec<(NodeId, ExprId)> {
    let (Op::Join(mut join), inputs) = (plan[node].op.clone(), plan[node].inputs.clone()) else {
        return Vec::new();
    };
    let mut conditions: Vec<ExprId> =
        join.conditions.drain(..).flat_map(|condition| plan.conjuncts(condition)).collect();
    // A left row that fails the condition of any other join may still come out.
    let targets = match join.op {
        JoinOp::Plain(JoinKind::Inner) => {
            conditions.append(above);
            &inputs[..]
        }
        JoinOp::Plain(JoinKind::Full) => &[],
        _ => &inputs[1..],
    };
    let targets: Vec<NodeId> = targets.iter().copied().filter(is_open).collect();
    let mut moved = Vec::new();
    for condition in conditions {
        if let Some(&input) = targets.iter().find(|&&input| fits(plan, condition, input)) {
            moved.push((input, condition));
        } else if let Some(key) = as_key(plan, condition, &inputs) {
            join.keys.push(key);
        } else {
            moved.extend(
                targets.iter().filter_map(|&input| Some((input, implied(plan, condition, input)?))),
            );
            join.conditions.push(condition);
        }
    }
    plan[node].op = Op::Join(join);
    moved
}

fn fits(plan: &Plan, condition: ExprId, input: NodeId) -> bool {
    !plan[condition].can_fail
        && plan.reads([condition]).all(|column| plan[input].columns.contains(&column))
}

/// An equality of a column from each side, unless `==` and a key would differ on null or NaN.
fn as_key(plan: &Plan, condition: ExprId, inputs: &[NodeId]) -> Option<[ExprId; 2]> {
    let (Scalar::Call(Builtin::Eq), &[a, b]) = (&plan[condition].scalar, &plan[condition].args[..])
    else {
        return None;
    };
    let side = |expr| {
        inputs.iter().position(|&input| {
            plan.as_column(expr).is_some_and(|column| plan[input].columns.contains(&column))
        })
    };
    let both = |test: fn(ColumnType) -> bool| test(plan[a].ty) && test(plan[b].ty);
    match (side(a)?, side(b)?) {
        _ if both(|ty| ty.nullable) || both(|ty| ty.dtype.is_float()) => None,
        (0, 1) => Some([a, b]),
        (1, 0) => Some([b, a]),
        _ => None,
    }
}

/// What a condition asks of one input alone: of `(or (and a1 b1) (and a2 b2))`, `(or a1 a2)`.
fn implied(plan: &mut Plan, condition: ExprId, input: NodeId) -> Option<ExprId> {
    if fits(plan, condition, input) {
        return Some(condition).filter(|&condition| plan[condition].ty.dtype == DataType::B8);
    }
    let (&Scalar::Call(builtin @ (Builtin::And | Builtin::Or)), &[a, b]) =
        (&plan[condition].scalar, &plan[condition].args[..])
    else {
        return None;
    };
    match (implied(plan, a, input), implied(plan, b, input)) {
        (Some(a), Some(b)) => {
            Some(plan.add_expr(Scalar::Call(builtin), vec![a, b], plan[condition].ty))
        }
        (a, b) => a.or(b).filter(|_| builtin == Builtin::And),
    }
}
