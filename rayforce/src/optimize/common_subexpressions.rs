//! Makes equal work one piece of work.
//!
//! ```text
//! a: (sum (* p q))  b: (max (* p q))   the product becomes one expression, computed once
//! a: (sum x)  b: (/ (sum x) 2)         the group computes one sum
//! (- x (min x))  (- (max x) x)         one window computes both aggregates
//! ```

use std::mem::{Discriminant, discriminant};

use hashbrown::HashMap;

use crate::data::{ColumnType, Sym};
use crate::plan::{ColumnId, ExprId, Op, Plan, Scalar};

pub(super) fn run(plan: &mut Plan) {
    share_exprs(plan, &HashMap::new());
    merge_windows(plan);
    let copies = repeated_aggregates(plan);
    if !copies.is_empty() {
        share_exprs(plan, &copies);
    }
}

/// Tells apart what `==` on values does not, such as the two zeros.
#[derive(PartialEq, Eq, Hash)]
enum Identity {
    Column(ColumnId),
    Atom(Option<u64>, Option<Sym>),
    Numbered(Discriminant<Scalar>, usize),
}

fn identity(scalar: &Scalar) -> Option<Identity> {
    let numbered = |number| Identity::Numbered(discriminant(scalar), number);
    Some(match *scalar {
        Scalar::Column(column) => Identity::Column(column),
        Scalar::Literal(ref value) if value.word().is_some() || value.dtype().is_text() => {
            Identity::Atom(value.word(), value.as_str().map(Sym::new))
        }
        Scalar::Literal(_) => return None,
        Scalar::Param(slot) | Scalar::Function(slot) => numbered(slot),
        Scalar::Call(builtin) => numbered(builtin as usize),
        Scalar::Measure(measure) => numbered(measure as usize),
        Scalar::Cast => numbered(0),
    })
}

/// Also reads each column that is a copy from its original.
fn share_exprs(plan: &mut Plan, copies: &HashMap<ColumnId, ColumnId>) {
    let mut known: HashMap<(Identity, Vec<ExprId>, ColumnType), ExprId> = HashMap::new();
    plan.rewrite_exprs(|plan, mut expr| {
        if let Scalar::Column(column) = &mut expr.scalar {
            *column = *copies.get(column).unwrap_or(column);
        }
        let key = identity(&expr.scalar).map(|identity| (identity, expr.args.clone(), expr.ty));
        let add = || plan.add_expr(expr.scalar, expr.args, expr.ty);
        match key {
            Some(key) => *known.entry(key).or_insert_with(add),
            None => add(),
        }
    });
}

/// Moves a window's aggregates into the like window below it, unless they read its results.
fn merge_windows(plan: &mut Plan) {
    let consumers = plan.consumers();
    for node in plan.bottom_up() {
        let (Op::Window { over, aggregates }, &[input]) = (&plan[node].op, &plan[node].inputs[..])
        else {
            continue;
        };
        let Op::Window { over: same, aggregates: earlier } = &plan[input].op else { continue };
        let defined = plan[input].op.defined();
        let depends = plan.reads(plan[node].op.exprs()).any(|column| defined.contains(&column));
        if over == same && consumers[input] == 1 && !depends {
            plan[node].op =
                Op::Window { over: same.clone(), aggregates: [&earlier[..], aggregates].concat() };
            plan[node].inputs = plan[input].inputs.clone();
        }
    }
}

/// Maps each repeated aggregate to its first, which then stands for it. The repeat is left dead.
fn repeated_aggregates(plan: &mut Plan) -> HashMap<ColumnId, ColumnId> {
    let mut copies = HashMap::new();
    for node in plan.bottom_up() {
        let mut firsts = HashMap::new();
        for aggregate in plan[node].op.aggregates() {
            let key = (aggregate.builtin, &aggregate.args, plan[aggregate.column].ty);
            let first = *firsts.entry(key).or_insert(aggregate.column);
            copies.extend((first != aggregate.column).then_some((aggregate.column, first)));
        }
    }
    plan.result.iter_mut().for_each(|(_, column)| *column = *copies.get(column).unwrap_or(column));
    copies
}
