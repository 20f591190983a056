//! Rewrites a plan into one that gives the same rows, in the same order, with less work.
//!
//! A pass may spare a query an error, by not computing something that the result does not use. It
//! never adds one.

mod common_subexpressions;
mod constant_folding;
mod dead_code;
mod factorization;
mod filter_reordering;
mod fusion;
mod join_order;
mod predicate_pushdown;
mod projection_pushdown;
mod pruning;
mod sideways;
mod type_inference;

use crate::plan::Plan;

/// One rewrite of the optimizer. Any of them can be switched off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Pass {
    /// Gives literals the types of the columns that they meet, and drops casts and null handling
    /// that the types make idle.
    TypeInference,
    /// Computes calls on literals, and simplifies logic that a literal decides.
    ConstantFolding,
    /// Computes equal expressions and aggregates once.
    CommonSubexpressions,
    /// Moves each condition as near to its table as it can go.
    PredicatePushdown,
    /// Merges neighbouring inner joins, so that each run picks their order and the sides to store
    /// by size, and notes where the order of rows cannot be seen.
    JoinOrder,
    /// Lets the keys of a join's small side filter the scan of its large side, and carries a
    /// condition on a node back through the hops that reach it.
    SidewaysPassing,
    /// Tests cheap conditions first.
    FilterReordering,
    /// Removes what the result does not depend on.
    DeadCode,
    /// Aggregates over several hops, or over a pattern, without listing the paths.
    Factorization,
    /// Reads and carries only the columns that are used.
    ProjectionPushdown,
    /// Runs steps together, a morsel at a time, and turns a sort with a limit into a top-k.
    Fusion,
    /// Skips the partitions and blocks of a stored table that a filter or a limit rules out.
    Pruning,
}

impl Pass {
    /// Every pass, in the order that they run.
    pub const ALL: &[Pass] = &[
        Pass::TypeInference,
        Pass::ConstantFolding,
        Pass::CommonSubexpressions,
        Pass::PredicatePushdown,
        Pass::JoinOrder,
        Pass::SidewaysPassing,
        Pass::FilterReordering,
        Pass::DeadCode,
        Pass::Factorization,
        Pass::ProjectionPushdown,
        Pass::Fusion,
        Pass::Pruning,
    ];
}

pub(crate) fn optimize(plan: &mut Plan, disabled: &[Pass]) {
    for pass in Pass::ALL.iter().filter(|pass| !disabled.contains(pass)) {
        match pass {
            Pass::TypeInference => type_inference::run(plan),
            Pass::ConstantFolding => constant_folding::run(plan),
            Pass::CommonSubexpressions => common_subexpressions::run(plan),
            Pass::PredicatePushdown => predicate_pushdown::run(plan),
            Pass::JoinOrder => join_order::run(plan),
            Pass::SidewaysPassing => sideways::run(plan),
            Pass::FilterReordering => filter_reordering::run(plan),
            Pass::DeadCode => dead_code::run(plan),
            Pass::Factorization => factorization::run(plan),
            Pass::ProjectionPushdown => projection_pushdown::run(plan),
            Pass::Fusion => fusion::run(plan),
            Pass::Pruning => pruning::run(plan),
        }
        debug_assert!(has_every_column(plan), "{pass:?} lost a column");
    }
}

/// Whether each node is given all that it reads or hands on.
fn has_every_column(plan: &Plan) -> bool {
    let is_sound = |node| {
        let crate::plan::Node { op, inputs, columns, .. } = &plan[node];
        let available = plan.available(op, inputs);
        let is_given = |column| inputs.iter().any(|&input| plan[input].columns.contains(&column));
        plan.reads(op.exprs()).all(is_given)
            && columns.iter().all(|column| available.contains(column))
    };
    plan.bottom_up().into_iter().all(is_sound)
        && plan.result.iter().all(|(_, column)| plan[plan.root].columns.contains(column))
}
