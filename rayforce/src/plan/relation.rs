//! A query as it is written. The macro, the builder and Rayfall text all make this.

use std::sync::Arc;

use rayforce_syntax::Builtin;

use super::{Expr, Select, Step, Term};
use crate::data::{Column, Frame, Sym};
use crate::runtime::{RayError, error};

/// The most steps between a table and a query's result.
pub(super) const MAX_STEPS: usize = 512;
/// What a subquery or a pivot counts as. Each is bound by recursion.
pub(super) const NESTED_STEPS: usize = 32;

/// A step and the relations that it reads. One that is used twice is bound, and run, once.
#[derive(Clone)]
pub(crate) struct Relation(Arc<Tree>);

struct Tree {
    step: Step,
    inputs: Vec<Relation>,
    depth: usize,
}

impl Relation {
    pub(crate) fn new(step: Step, inputs: Vec<Relation>) -> Relation {
        let own = if let Step::Pivot { .. } = step { NESTED_STEPS } else { 1 };
        let subqueries = step.exprs().into_iter().map(Expr::steps);
        let depth =
            inputs.iter().map(|input| input.0.depth + own).chain(subqueries).max().unwrap_or(0);
        if depth > MAX_STEPS {
            return Relation::invalid(too_deep());
        }
        Relation(Arc::new(Tree { step, inputs, depth }))
    }

    pub(crate) fn scan(frame: Frame) -> Relation {
        Relation::new(Step::Scan(frame), Vec::new())
    }

    pub(crate) fn invalid(error: RayError) -> Relation {
        Relation::new(Step::Invalid(error), Vec::new())
    }

    pub(crate) fn then(self, step: Step) -> Relation {
        Relation::new(step, vec![self])
    }

    /// One column for each value of `across`, of the aggregate `value` by the `index` columns.
    pub(crate) fn pivot(self, index: Vec<Sym>, across: Sym, value: Expr) -> Relation {
        use Builtin::{Count, CountDistinct, CountValid, Sum, WeightedSum};
        let fills_with_zero = matches!(
            value.term(),
            Term::Call(Sum | WeightedSum | Count | CountValid | CountDistinct)
        );
        let index = index.into_iter().map(|name| (name.clone(), Expr::name(name)));
        let by = index.chain([("pivot head".into(), Expr::name(across))]).collect();
        let cells =
            Select { by, outputs: vec![("pivot value".into(), value)], ..Select::default() };
        self.then(Step::Select(cells)).then(Step::Pivot { fills_with_zero })
    }

    /// Whether it surely ends within some microseconds: a few selects of a small table in memory.
    pub(crate) fn is_brief(&self) -> bool {
        const MOST_BYTES: usize = 128 << 10;
        const MOST_ROWS: usize = 2 << 10;
        const MOST_STEPS: usize = 6;
        match self.step() {
            Step::Scan(table) => {
                let bytes = || table.held().iter().map(Column::bytes_held).sum::<usize>();
                table.unread().is_none() && table.len() <= MOST_ROWS && bytes() <= MOST_BYTES
            }
            step @ Step::Select(_) if self.depth() <= MOST_STEPS => {
                let exprs = step.exprs();
                exprs.len() <= 32
                    && exprs.into_iter().all(Expr::is_brief)
                    && self.inputs()[0].is_brief()
            }
            _ => false,
        }
    }

    pub(super) fn depth(&self) -> usize {
        self.0.depth
    }

    pub(crate) fn step(&self) -> &Step {
        &self.0.step
    }

    pub(crate) fn inputs(&self) -> &[Relation] {
        &self.0.inputs
    }

    pub(crate) fn is(&self, other: &Relation) -> bool {
        self.identity() == other.identity()
    }

    /// The same for clones, and different for any other relation that is alive.
    pub(super) fn identity(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }
}

pub(super) fn too_deep() -> RayError {
    error!(
        Limit,
        "a query may be {MAX_STEPS} steps deep, where a subquery counts as {NESTED_STEPS}"
    )
}
