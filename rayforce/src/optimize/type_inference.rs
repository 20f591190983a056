//! Uses the types that the binder found.
//!
//! ```text
//! (> qty 100.0)          =>  (> qty 100)      for an integer qty; not for 100.5
//! (fill 0 x), (must x)   =>  x                for an x that is never null
//! (count-valid x)        =>  (count)          likewise
//! ```

use rayforce_syntax::{Builtin, Rule};

use crate::data::Value;
use crate::kernel::exact::Exact;
use crate::plan::{Bound, ExprId, Plan, Scalar};

pub(super) fn run(plan: &mut Plan) {
    plan.rewrite_exprs(|plan, mut expr| {
        if let Scalar::Call(builtin) = expr.scalar
            && matches!(builtin.signature().rule, Rule::Compare | Rule::Between)
            && !builtin.ends_with_setting()
        {
            retype_literals(plan, &mut expr.args);
        }
        idle(plan, &expr).unwrap_or_else(|| plan.add_expr(expr.scalar, expr.args, expr.ty))
    });
    for node in plan.bottom_up() {
        let mut op = plan[node].op.clone();
        if let Some(aggregates) = op.aggregates_mut() {
            for aggregate in aggregates {
                let never_null = aggregate.args.iter().all(|&arg| !plan[arg].ty.nullable);
                if aggregate.builtin == Builtin::Count
                    || (aggregate.builtin == Builtin::CountValid && never_null)
                {
                    (aggregate.builtin, aggregate.args) = (Builtin::Count, Vec::new());
                }
            }
            plan[node].op = op;
        }
    }
}

/// Converts the literals of a comparison to the type of its other side, where that loses nothing.
fn retype_literals(plan: &mut Plan, args: &mut [ExprId]) {
    let Some(&other) = args.iter().find(|&&arg| plan.as_literal(arg).is_none()) else { return };
    let dtype = plan[other].ty.dtype;
    for arg in args {
        let word = plan
            .as_literal(*arg)
            .and_then(|value| Exact::new(value.dtype(), value.word()?).word_in(dtype));
        if let Some(word) = word.filter(|_| dtype.is_atom() && plan[*arg].ty.dtype != dtype) {
            *arg = plan.literal_expr(Value::from_word(dtype, word));
        }
    }
}

/// What an expression comes to, if its operation does nothing.
fn idle(plan: &mut Plan, expr: &Bound) -> Option<ExprId> {
    let &last = expr.args.last()?;
    let (same_type, never_null) = (plan[last].ty.dtype == expr.ty.dtype, !plan[last].ty.nullable);
    match expr.scalar {
        Scalar::Cast if same_type => Some(last),
        Scalar::Call(Builtin::Must | Builtin::Fill) if same_type && never_null => Some(last),
        Scalar::Call(Builtin::IsNull) if never_null => Some(plan.literal_expr(Value::B8(false))),
        _ => None,
    }
}
