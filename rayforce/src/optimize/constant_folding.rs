//! Computes what does not depend on the rows.
//!
//! ```text
//! (* x (+ 1 2))   =>  (* x 3)
//! (and true p)    =>  p
//! (div 1 0)       stays: it fails only if some row reaches it
//! ```

use rayforce_syntax::Builtin;

use crate::data::{DataType, Value};
use crate::kernel::constant;
use crate::plan::{Bound, ExprId, Op, Plan, Scalar};

pub(super) fn run(plan: &mut Plan) {
    plan.rewrite_exprs(|plan, expr| match value_of(plan, &expr) {
        Some(value) => plan.literal_expr(value),
        None => {
            decided(plan, &expr).unwrap_or_else(|| plan.add_expr(expr.scalar, expr.args, expr.ty))
        }
    });
    for node in plan.bottom_up() {
        if let Op::Filter(conditions) = &plan[node].op {
            let matters =
                |&condition: &ExprId| plan.as_literal(condition) != Some(&Value::B8(true));
            plan[node].op = Op::Filter(conditions.iter().copied().filter(matters).collect());
        }
    }
}

fn value_of(plan: &Plan, expr: &Bound) -> Option<Value> {
    let args: Vec<Value> =
        expr.args.iter().map(|&arg| plan.as_literal(arg).cloned()).collect::<Option<_>>()?;
    match expr.scalar {
        Scalar::Call(builtin) => constant::call(builtin, &args, expr.ty.dtype).ok(),
        Scalar::Cast => constant::cast(&args[0], expr.ty.dtype).ok(),
        _ => None,
    }
}

/// The argument that is the result, when a literal condition says which.
fn decided(plan: &Plan, expr: &Bound) -> Option<ExprId> {
    let truth =
        |arg| if let Value::B8(truth) = plan.as_literal(arg)? { Some(*truth) } else { None };
    let chosen = match (&expr.scalar, &expr.args[..]) {
        (Scalar::Call(Builtin::If), &[test, a, b]) => {
            if truth(test)? {
                a
            } else {
                b
            }
        }
        (&Scalar::Call(builtin @ (Builtin::And | Builtin::Or)), &[a, b]) => {
            let (known, other) = if truth(a).is_some() { (a, b) } else { (b, a) };
            if truth(known)? == (builtin == Builtin::Or) { known } else { other }
        }
        _ => return None,
    };
    (plan[chosen].ty.dtype == expr.ty.dtype && expr.ty.dtype != DataType::Null).then_some(chosen)
}
