//! Tests cheap conditions first, so that dear ones see fewer rows.
//!
//! ```text
//! (like note "*x*"), (> qty 5)     =>  (> qty 5), (like note "*x*")
//! (like s "1*"), (> (div a b) 1)   stays: the division can fail, so it overtakes nothing
//! ```

use rayforce_syntax::{Builtin, Rule};

use crate::data::DataType;
use crate::plan::{Bound, ExprId, Op, Plan, Scalar};

pub(super) fn run(plan: &mut Plan) {
    for node in plan.bottom_up() {
        let Op::Filter(conditions) = &plan[node].op else { continue };
        let mut dearest = 0;
        let ranked = conditions.iter().map(|&condition| {
            let cost = cost(plan, condition);
            dearest = dearest.max(cost);
            (if plan[condition].can_fail { dearest } else { cost }, condition)
        });
        let mut ranked: Vec<_> = ranked.collect();
        ranked.sort_by_key(|&(rank, _)| rank);
        plan[node].op = Op::Filter(ranked.into_iter().map(|(_, condition)| condition).collect());
    }
}

/// Roughly, the work for each row, halved for a test that tends to keep few.
fn cost(plan: &Plan, condition: ExprId) -> usize {
    let of_part = |part: &Bound| match part.scalar {
        Scalar::Literal(_) | Scalar::Param(_) => 0,
        Scalar::Function(_) => 200,
        Scalar::Call(builtin) if builtin.signature().rule == Rule::Zone => 200,
        _ if part.args.iter().any(|&arg| plan[arg].ty.dtype == DataType::Str) => 40,
        _ => 2,
    };
    let is_narrow =
        matches!(plan[condition].scalar, Scalar::Call(Builtin::Eq | Builtin::Within | Builtin::In));
    plan.parts([condition]).map(of_part).sum::<usize>() >> usize::from(is_narrow)
}
