//! What a node of a plan does. Unless it says otherwise, it keeps its input's rows in their order.

use rayforce_syntax::Builtin;

use super::{ColumnId, ExprId, Take};

/// A new column, and what it is computed from.
pub(crate) type Definition = (ColumnId, ExprId);

#[derive(Clone)]
pub(crate) enum Op {
    /// Columns of the table in a slot, by position.
    Scan {
        table: usize,
        columns: Vec<(ColumnId, usize)>,
    },
    /// Keeps the rows where all hold. Each sees only the rows that the earlier ones kept.
    Filter(Vec<ExprId>),
    Compute(Vec<Definition>),
    /// Adds the vector in a slot, which must have an item for each row.
    Attach {
        column: ColumnId,
        param: usize,
    },
    /// A row for each key, in order of first appearance. With no keys, exactly one row.
    Group {
        keys: Vec<Definition>,
        aggregates: Vec<Aggregate>,
    },
    /// Adds to each row the aggregates of its partition.
    Window {
        partition: Vec<ExprId>,
        aggregates: Vec<Aggregate>,
    },
    /// Keeps the first row for each key.
    Distinct(Vec<ExprId>),
    /// Stable. With a limit, it keeps only that many rows.
    Sort {
        keys: Vec<Order>,
        limit: Option<usize>,
    },
    Take(Take),
    /// Repeats each row for the items of these lists.
    Ungroup(Vec<Definition>),
}

#[derive(Clone)]
pub(crate) struct Aggregate {
    pub(crate) column: ColumnId,
    pub(crate) builtin: Builtin,
    pub(crate) args: Vec<ExprId>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Order {
    pub(crate) expr: ExprId,
    pub(crate) descending: bool,
    pub(crate) nulls_first: bool,
}

impl Op {
    /// How many of its inputs, from the first, have their columns passed on.
    pub(super) fn passed_inputs(&self) -> usize {
        usize::from(!matches!(self, Op::Group { .. }))
    }

    /// The columns that it makes.
    pub(crate) fn defined(&self) -> Vec<ColumnId> {
        let plain = self.definitions().iter().map(|(column, _)| *column);
        match self {
            Op::Scan { columns, .. } => columns.iter().map(|(column, _)| *column).collect(),
            Op::Attach { column, .. } => vec![*column],
            _ => plain.chain(self.aggregates().iter().map(|aggregate| aggregate.column)).collect(),
        }
    }

    pub(crate) fn definitions(&self) -> &[Definition] {
        match self {
            Op::Compute(list) | Op::Group { keys: list, .. } | Op::Ungroup(list) => list,
            _ => &[],
        }
    }

    pub(crate) fn aggregates(&self) -> &[Aggregate] {
        match self {
            Op::Group { aggregates, .. } | Op::Window { aggregates, .. } => aggregates,
            _ => &[],
        }
    }

    pub(crate) fn exprs(&self) -> Vec<ExprId> {
        self.clone().exprs_mut().into_iter().map(|expr| *expr).collect()
    }

    pub(crate) fn exprs_mut(&mut self) -> Vec<&mut ExprId> {
        fn sources(list: &mut [Definition]) -> impl Iterator<Item = &mut ExprId> {
            list.iter_mut().map(|(_, expr)| expr)
        }
        fn args(list: &mut [Aggregate]) -> impl Iterator<Item = &mut ExprId> {
            list.iter_mut().flat_map(|aggregate| &mut aggregate.args)
        }
        match self {
            Op::Scan { .. } | Op::Attach { .. } | Op::Take(_) => Vec::new(),
            Op::Filter(exprs) | Op::Distinct(exprs) => exprs.iter_mut().collect(),
            Op::Compute(list) | Op::Ungroup(list) => sources(list).collect(),
            Op::Group { keys, aggregates } => sources(keys).chain(args(aggregates)).collect(),
            Op::Window { partition, aggregates } => {
                partition.iter_mut().chain(args(aggregates)).collect()
            }
            Op::Sort { keys, .. } => keys.iter_mut().map(|key| &mut key.expr).collect(),
        }
    }
}
