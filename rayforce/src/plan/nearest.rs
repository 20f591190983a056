//! The search for the rows nearest to a vector, as it is written and as it is bound.

use std::sync::Arc;

use rayforce_syntax::Metric;

use super::{ColumnId, Expr, ExprId, Relation, Select, Step};
use crate::data::{Sym, Value};
use crate::vector::Hnsw;

/// Keeps the rows that are nearest, nearest first.
pub(crate) struct Nearest {
    pub(crate) search: Search,
    pub(crate) query: Value,
    pub(crate) count: i64,
    /// The name of the distance, and whether that comes out or is only there for later steps to read.
    pub(crate) distance: (Sym, bool),
}

pub(crate) enum Search {
    Exact(Expr, Metric),
    /// With how many candidates to keep, if that is stated.
    Indexed(Arc<Hnsw>, Option<i64>),
}

impl Relation {
    /// An index is of a whole table, so the rows are numbered below any filters.
    pub(crate) fn nearest(self, nearest: Nearest) -> Relation {
        let Search::Indexed(index, _) = &nearest.search else {
            return self.then(Step::Nearest(nearest));
        };
        let (mut table, mut steps) = (&self, Vec::new());
        loop {
            steps.push(match table.step() {
                Step::Alias(alias) => Step::Alias(alias.clone()),
                Step::Select(Select { filters, by, outputs, order, take: None })
                    if by.is_empty() && outputs.is_empty() && order.is_empty() =>
                {
                    Step::Select(Select { filters: filters.clone(), ..Select::default() })
                }
                _ => break,
            });
            table = &table.inputs()[0];
        }
        let numbered = table.clone().then(Step::Numbered(index.clone()));
        steps.into_iter().rev().fold(numbered, Relation::then).then(Step::Nearest(nearest))
    }
}

#[derive(Clone)]
pub(crate) enum VectorOp {
    /// Adds row numbers, once one of `columns` has proved to hold the vectors of the index in a slot.
    Number { index: usize, columns: Vec<ExprId>, row: ColumnId },
    /// `subject` is the vectors, or for an index the row numbers. `query` is a slot.
    Nearest { method: Method, subject: ExprId, query: usize, count: usize, distance: ColumnId },
}

#[derive(Clone, Copy)]
pub(crate) enum Method {
    Exact(Metric),
    Indexed { index: usize, width: Option<usize> },
}
