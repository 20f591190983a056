//! Aggregates of rows that each stand for several.

use rayforce_syntax::Builtin::{self, *};

use crate::data::{ColumnType, DataType, Value};
use crate::plan::{Aggregate, ColumnId, ExprId, NodeId, Op, Plan, Scalar};

pub(super) fn can_weigh(plan: &Plan, aggregate: &Aggregate) -> bool {
    match aggregate.builtin {
        Count | CountValid | CountDistinct | Sum | Min | Max | All | Any => true,
        Avg => plan[aggregate.column].ty.dtype == DataType::F64,
        _ => false,
    }
}

fn call(plan: &mut Plan, builtin: Builtin, args: &[ExprId]) -> ExprId {
    let (types, nulls): (Vec<_>, Vec<_>) =
        args.iter().map(|&arg| (plan[arg].ty.dtype, plan[arg].ty.nullable)).unzip();
    let signature = builtin.signature();
    let dtype =
        signature.rule.result(&types).expect("what can be summed can be multiplied by a count");
    plan.add_expr(
        Scalar::Call(builtin),
        args.to_vec(),
        ColumnType::new(dtype, signature.nulls.result(&nulls, false)),
    )
}

fn cast(plan: &mut Plan, expr: ExprId, dtype: DataType) -> ExprId {
    match plan[expr].ty {
        ty if ty.dtype == dtype => expr,
        ty => plan.add_expr(Scalar::Cast, vec![expr], ColumnType { dtype, ..ty }),
    }
}

fn new(
    plan: &mut Plan,
    name: &str,
    dtype: DataType,
    builtin: Builtin,
    args: Vec<ExprId>,
) -> Aggregate {
    Aggregate { column: plan.add_column(name.into(), ColumnType::new(dtype, false)), builtin, args }
}

pub(super) fn new_count(plan: &mut Plan) -> Aggregate {
    new(plan, "paths", DataType::I64, Count, Vec::new())
}

/// Turns a group's means into sums and counts, with their quotients in its place. Gives the group.
pub(super) fn split_means(plan: &mut Plan, node: NodeId) -> NodeId {
    let (mut aggregates, mut quotients) = (Vec::new(), Vec::new());
    for aggregate in plan[node].op.aggregates().to_vec() {
        if aggregate.builtin != Avg {
            aggregates.push(aggregate);
            continue;
        }
        let x = cast(plan, aggregate.args[0], DataType::F64);
        let parts = [
            new(plan, "total", DataType::F64, Sum, vec![x]),
            new(plan, "count", DataType::I64, CountValid, vec![x]),
        ];
        let [total, count] = parts.each_ref().map(|part| plan.column_expr(part.column));
        let [zero, null] =
            [Value::I64(0), Value::Null(DataType::F64)].map(|value| plan.literal_expr(value));
        let (has_values, mean) =
            (call(plan, Gt, &[count, zero]), call(plan, Divide, &[total, count]));
        quotients.push((aggregate.column, call(plan, If, &[has_values, mean, null])));
        aggregates.extend(parts);
    }
    if quotients.is_empty() {
        return node;
    }
    let keys = plan[node].op.definitions().to_vec();
    let group = plan.add_node(Op::Group { keys, aggregates }, plan[node].inputs.clone());
    plan[group].ordered = plan[node].ordered;
    (plan[node].op, plan[node].inputs) = (Op::Compute(quotients), vec![group]);
    group
}

/// The same result, where each row stands for as many as `count` says.
pub(super) fn weighed(plan: &mut Plan, aggregate: &Aggregate, count: ColumnId) -> Aggregate {
    let count = plan.column_expr(count);
    let summed = match (aggregate.builtin, &aggregate.args[..]) {
        (Count, _) => count,
        (CountValid, &[x]) => {
            let (is_null, zero) = (call(plan, IsNull, &[x]), plan.literal_expr(Value::I64(0)));
            call(plan, If, &[is_null, zero, count])
        }
        (Sum, &[x]) => {
            let x = cast(plan, x, plan[aggregate.column].ty.dtype);
            call(plan, Multiply, &[x, count])
        }
        _ => return aggregate.clone(),
    };
    Aggregate { column: aggregate.column, builtin: Sum, args: vec![summed] }
}

/// An aggregate of parts of a group, and the one of those that gives the result for all of it.
pub(super) fn merged(plan: &mut Plan, aggregate: &Aggregate) -> (Aggregate, Aggregate) {
    let column = plan.add_column("part".into(), plan[aggregate.column].ty);
    let builtin = if let Count | CountValid = aggregate.builtin { Sum } else { aggregate.builtin };
    (
        Aggregate { column, ..aggregate.clone() },
        Aggregate { column: aggregate.column, builtin, args: vec![plan.column_expr(column)] },
    )
}
