//! The steps of a query as it is written, and their clauses.

use std::sync::Arc;

use super::Expr;
use super::graph::GraphStep;
use super::nearest::{Nearest, Search};
use crate::data::{Frame, Sym, Value};
use crate::runtime::{RayError, Result, bail};
use crate::vector::Hnsw;

pub(crate) enum Step {
    Scan(Frame),
    Select(Select),
    /// The first row for each value of these columns, or of all columns if there are none.
    Distinct(Vec<Sym>),
    /// A row for each item of the list columns.
    Ungroup,
    /// Lets later steps call each column `alias.column` too, until one of them names its outputs.
    Alias(Sym),
    /// Of two inputs, as are the four that follow.
    Join(Join),
    /// The last key is the time. An inner one drops the left rows that have no match.
    AsofJoin {
        keys: Keys,
        inner: bool,
    },
    WindowJoin(WindowJoin),
    /// The rows of both. If `by_name`, the second is fitted to the first, as by `insert`; if not,
    /// their columns must agree.
    Union {
        by_name: bool,
    },
    /// Each row of the second replaces the first row of the first with these keys, or is appended.
    Upsert(Vec<Sym>),
    Window(Window),
    Update(Update),
    /// Drops the rows where all of these hold.
    Delete(Vec<Expr>),
    /// Its input has the index columns, the column to go across, and the values. See
    /// `Relation::pivot`.
    Pivot {
        fills_with_zero: bool,
    },
    /// Checks that its input is the table of an index, and numbers its rows. See `Relation::nearest`.
    Numbered(Arc<Hnsw>),
    Nearest(Nearest),
    /// A walk has one input, and the others none.
    Graph(GraphStep),
    /// Fails the query when it is bound.
    Invalid(RayError),
}

impl Step {
    pub(super) fn exprs(&self) -> Vec<&Expr> {
        fn named(all: &[Named]) -> impl Iterator<Item = &Expr> {
            all.iter().map(|(_, expr)| expr)
        }
        fn keys(all: &[SortKey]) -> impl Iterator<Item = &Expr> {
            all.iter().map(|key| &key.expr)
        }
        match self {
            Step::Select(Select { filters, by, outputs, order, .. }) => {
                filters.iter().chain(named(by)).chain(named(outputs)).chain(keys(order)).collect()
            }
            Step::Join(join) => join.on.iter().collect(),
            Step::WindowJoin(join) => join.bounds.iter().chain(named(&join.outputs)).collect(),
            Step::Window(Window { partition, order, outputs, .. }) => {
                partition.iter().chain(keys(order)).chain(named(outputs)).collect()
            }
            Step::Update(Update { filters, by, assignments }) => {
                filters.iter().chain(by).chain(named(assignments)).collect()
            }
            Step::Nearest(Nearest { search: Search::Exact(vectors, _), .. }) => vec![vectors],
            Step::Graph(step) => step.exprs(),
            Step::Delete(filters) => filters.iter().collect(),
            _ => Vec::new(),
        }
    }
}

/// Pairs of a left and a right column.
pub(crate) type Keys = Vec<(Sym, Sym)>;

/// Which rows a join gives. They follow the left side's order, then the right's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum JoinKind {
    /// Each matching pair.
    Inner,
    /// Those, and each left row without a match.
    Left,
    /// Those, and then each right row without a match.
    Full,
    /// Each left row with a match, and only its own columns.
    Semi,
    /// Each left row without a match, and only its own columns.
    Anti,
}

/// With no keys, every pair of rows matches. A null key matches nothing.
#[derive(Clone)]
pub(crate) struct Join {
    pub(crate) kind: JoinKind,
    pub(crate) keys: Keys,
    /// A further condition for a match. It names columns as an inner join's result would.
    pub(crate) on: Option<Expr>,
}

pub(crate) struct WindowJoin {
    /// The last is the time.
    pub(crate) keys: Keys,
    /// The first and last time of each left row's window.
    pub(crate) bounds: [Expr; 2],
    /// Whether a window reaches back to the last right row at or before its start.
    pub(crate) prevailing: bool,
    /// Aggregates of the right rows.
    pub(crate) outputs: Vec<Named>,
}

/// The outputs see only the input's columns, and replace those of the same name in place.
pub(crate) struct Window {
    pub(crate) partition: Vec<Expr>,
    pub(crate) order: Vec<SortKey>,
    pub(crate) frame: WindowFrame,
    pub(crate) outputs: Vec<Named>,
}

/// The rows of its partition that a window's aggregates cover, for each row. `None` is no limit.
#[derive(Clone, Debug, PartialEq)]
pub enum WindowFrame {
    /// From and to these distances in rows, both included. Earlier rows are negative.
    Rows(Option<i64>, Option<i64>),
    /// From and to these distances in the value of the one order key, both included. Earlier
    /// rows are negative. The frame of a null or NaN key reaches only the rows that tie with it.
    Range(Option<Value>, Option<Value>),
}

impl WindowFrame {
    /// The whole partition.
    pub const WHOLE: WindowFrame = WindowFrame::Rows(None, None);
    /// The rows up to this one.
    pub const RUNNING: WindowFrame = WindowFrame::Rows(None, Some(0));

    /// This row and the `count - 1` before it. Fails if `count` is below 1.
    pub fn last(count: i64) -> Result<WindowFrame> {
        if count < 1 {
            bail!(Range, "a window needs at least 1 row, not {count}");
        }
        Ok(WindowFrame::Rows(Some(1 - count), Some(0)))
    }
}

/// The assignments see only the input's columns.
#[derive(Default)]
pub(crate) struct Update {
    pub(crate) filters: Vec<Expr>,
    pub(crate) by: Vec<Expr>,
    pub(crate) assignments: Vec<Named>,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
