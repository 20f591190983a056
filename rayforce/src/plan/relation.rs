//! A query as it is written. The macro, the builder and Rayfall text all make this.

use std::sync::Arc;

use super::Expr;
use crate::data::{Frame, Sym};
use crate::runtime::{RayError, error};

/// The most steps between a table and a query's result.
const MAX_STEPS: usize = 512;

/// A step and the relations that it reads. One that is used twice is bound, and run, once.
#[derive(Clone)]
pub(crate) struct Relation(Arc<Tree>);

struct Tree {
    step: Step,
    inputs: Vec<Relation>,
    depth: usize,
}

pub(crate) enum Step {
    Scan(Frame),
    Select(Select),
    /// The first row for each value of these columns, or of all columns if there are none.
    Distinct(Vec<Sym>),
    /// A row for each item of the list columns.
    Ungroup,
    /// Fails the query when it is bound.
    Invalid(RayError),
}

pub(crate) type Named = (Sym, Expr);

/// The clauses of `select`, in the order that they work.
#[derive(Default)]
pub(crate) struct Select {
    /// Each sees only the rows that the earlier ones kept.
    pub(crate) filters: Vec<Expr>,
    pub(crate) by: Vec<Named>,
    /// With none, every column comes out.
    pub(crate) outputs: Vec<Named>,
    pub(crate) order: Vec<SortKey>,
    pub(crate) take: Option<Take>,
}

/// One key of a sort. Make it with [`Expr::asc`] or [`Expr::desc`].
#[derive(Clone)]
#[must_use]
pub struct SortKey {
    pub(crate) expr: Expr,
    pub(crate) descending: bool,
    pub(crate) nulls_first: bool,
}

impl SortKey {
    /// Null sorts lowest unless told otherwise.
    pub(crate) fn new(expr: Expr, descending: bool) -> SortKey {
        SortKey { expr, descending, nulls_first: !descending }
    }

    /// Puts nulls before all other values.
    pub fn nulls_first(self) -> SortKey {
        SortKey { nulls_first: true, ..self }
    }

    /// Puts nulls after all other values.
    pub fn nulls_last(self) -> SortKey {
        SortKey { nulls_first: false, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Take {
    Range { start: usize, count: usize },
    Last(usize),
}

impl Take {
    /// `take: n`, where a negative `n` counts from the end.
    pub(crate) fn signed(n: i64) -> Take {
        let count = usize::try_from(n.unsigned_abs()).unwrap_or(usize::MAX);
        if n < 0 { Take::Last(count) } else { Take::Range { start: 0, count } }
    }
}

impl Relation {
    pub(crate) fn new(step: Step, inputs: Vec<Relation>) -> Relation {
        let depth = inputs.iter().map(|input| input.0.depth + 1).max().unwrap_or(0);
        if depth > MAX_STEPS {
            return Relation::invalid(error!(Limit, "a query may be {MAX_STEPS} steps deep"));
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

    pub(crate) fn step(&self) -> &Step {
        &self.0.step
    }

    pub(crate) fn inputs(&self) -> &[Relation] {
        &self.0.inputs
    }

    /// The same for clones, and different for any other relation that is alive.
    pub(super) fn identity(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }
}
