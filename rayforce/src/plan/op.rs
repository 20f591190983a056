//! What a node of a plan does. Unless it says otherwise, it keeps its input's rows in their order.

use rayforce_syntax::Builtin;

use super::graph::GraphOp;
use super::nearest::VectorOp;
use super::{ColumnId, ExprId, JoinKind, NodeId, Take, WindowFrame};

/// A new column, and what it is computed from.
pub(crate) type Definition = (ColumnId, ExprId);

#[derive(Clone)]
pub(crate) enum Op {
    /// Columns of the table in a slot, by position.
    Scan {
        table: usize,
        columns: Vec<(ColumnId, usize)>,
        /// The filter or `take` that sees its rows first, so that it may leave out what that drops.
        pruned_by: Option<NodeId>,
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
    /// Adds to each row functions of the rows around it.
    Window {
        over: Over,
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
    Join(Matching),
    /// The last key is the time.
    AsofJoin {
        keys: Vec<[ExprId; 2]>,
        inner: bool,
    },
    /// Adds to each left row aggregates of the right rows in its window. The last key is the time.
    WindowJoin {
        keys: Vec<[ExprId; 2]>,
        bounds: [ExprId; 2],
        prevailing: bool,
        aggregates: Vec<Aggregate>,
    },
    /// The first input's rows, then the second's.
    Union(Vec<Merged>),
    /// Each row of the second input replaces the first row with its keys, or is appended. `keys`
    /// and `absent` are positions in `columns`; an absent column keeps a replaced row's value.
    Upsert {
        columns: Vec<Merged>,
        keys: Vec<usize>,
        absent: Vec<usize>,
    },
    /// A row for each index, and a cell for each head in order of first appearance.
    Pivot {
        index: Vec<Definition>,
        head: ExprId,
        value: ExprId,
        cells: Vec<ColumnId>,
    },
    Graph(GraphOp),
    Vector(VectorOp),
}

/// A join. Its rows follow the order of its first input, then of the next.
#[derive(Clone)]
pub(crate) struct Matching {
    pub(crate) op: JoinOp,
    /// Each pair is of two inputs, the earlier first. A null matches nothing.
    pub(crate) keys: Vec<[ExprId; 2]>,
    /// What must also hold for a match. Each sees only the pairs that the earlier ones kept.
    pub(crate) conditions: Vec<ExprId>,
    /// Whether the order of an inner join's inputs, and the sides it builds on, are chosen by size.
    pub(crate) reorders: bool,
    /// Whether a small side's keys may filter the scan of a large one that must be built.
    pub(crate) passes_sideways: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum JoinOp {
    /// Only an inner join may have more than two inputs.
    Plain(JoinKind),
    /// Adds whether each left row has a match.
    Mark { column: ColumnId, nulls_match: bool },
    /// Adds the right side's only row, or nulls if it has none.
    Scalar,
    /// Keeps the left rows that have a match, and any others that are not worth dropping.
    Sieve,
}

/// A new column, and what it is in the first and in the second input.
pub(crate) type Merged = (ColumnId, [ExprId; 2]);

/// The rows that a window function sees.
#[derive(Clone, PartialEq)]
pub(crate) struct Over {
    pub(crate) partition: Vec<ExprId>,
    /// Ties, or all rows if there is none, keep their order.
    pub(crate) order: Vec<Order>,
    pub(crate) frame: WindowFrame,
}

impl Aggregate {
    /// Whether its result depends on the order of the rows.
    pub(crate) fn sees_order(&self) -> bool {
        use Builtin::*;
        matches!(self.builtin, First | Last | Mode | Collect | Reverse | Distinct)
    }
}

impl Matching {
    pub(crate) fn new(op: JoinOp, keys: Vec<[ExprId; 2]>, conditions: Vec<ExprId>) -> Matching {
        Matching { op, keys, conditions, reorders: false, passes_sideways: false }
    }

    pub(crate) fn is_inner(&self) -> bool {
        self.op == JoinOp::Plain(JoinKind::Inner)
    }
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
    /// A name for its class, which says nothing of the query.
    pub(crate) fn kind(&self) -> &'static str {
        match self {
            Op::Scan { .. } => "scan",
            Op::Filter(_) => "filter",
            Op::Compute(_) | Op::Attach { .. } => "compute",
            Op::Group { .. } => "group",
            Op::Window { .. } => "window",
            Op::Distinct(_) => "distinct",
            Op::Sort { .. } => "sort",
            Op::Take(_) => "take",
            Op::Ungroup(_) => "ungroup",
            Op::Join(_) | Op::AsofJoin { .. } | Op::WindowJoin { .. } => "join",
            Op::Union(_) => "union",
            Op::Upsert { .. } => "upsert",
            Op::Pivot { .. } => "pivot",
            Op::Graph(_) => "graph",
            Op::Vector(_) => "vector",
        }
    }

    /// How many of its inputs, from the first, have their columns passed on.
    pub(super) fn passed_inputs(&self) -> usize {
        use JoinKind::{Anti, Semi};
        match self {
            Op::Group { .. } | Op::Union(_) | Op::Upsert { .. } | Op::Pivot { .. } => 0,
            Op::Join(Matching {
                op: JoinOp::Plain(Semi | Anti) | JoinOp::Mark { .. } | JoinOp::Sieve,
                ..
            }) => 1,
            Op::WindowJoin { .. } => 1,
            _ => usize::MAX,
        }
    }

    /// The columns that it makes.
    pub(crate) fn defined(&self) -> Vec<ColumnId> {
        let plain = self.definitions().iter().map(|(column, _)| *column);
        match self {
            Op::Scan { columns, .. } => columns.iter().map(|(column, _)| *column).collect(),
            Op::Attach { column, .. }
            | Op::Vector(
                VectorOp::Number { row: column, .. } | VectorOp::Nearest { distance: column, .. },
            )
            | Op::Join(Matching { op: JoinOp::Mark { column, .. }, .. }) => vec![*column],
            Op::Union(columns) | Op::Upsert { columns, .. } => {
                columns.iter().map(|(column, _)| *column).collect()
            }
            Op::Graph(op) => op.defined(),
            Op::Pivot { cells, .. } => plain.chain(cells.iter().copied()).collect(),
            _ => plain.chain(self.aggregates().iter().map(|aggregate| aggregate.column)).collect(),
        }
    }

    pub(crate) fn definitions(&self) -> &[Definition] {
        match self {
            Op::Compute(list)
            | Op::Group { keys: list, .. }
            | Op::Ungroup(list)
            | Op::Pivot { index: list, .. } => list,
            _ => &[],
        }
    }

    pub(crate) fn aggregates(&self) -> &[Aggregate] {
        match self {
            Op::Group { aggregates, .. }
            | Op::Window { aggregates, .. }
            | Op::WindowJoin { aggregates, .. } => aggregates,
            _ => &[],
        }
    }

    pub(crate) fn aggregates_mut(&mut self) -> Option<&mut Vec<Aggregate>> {
        match self {
            Op::Group { aggregates, .. }
            | Op::Window { aggregates, .. }
            | Op::WindowJoin { aggregates, .. } => Some(aggregates),
            _ => None,
        }
    }

    /// Those that it computes on its inputs.
    pub(crate) fn exprs(&self) -> Vec<ExprId> {
        match &mut self.clone() {
            Op::Graph(op) => op.parts_mut().0.into_iter().map(|expr| *expr).collect(),
            op => op.exprs_mut().into_iter().map(|expr| *expr).collect(),
        }
    }

    /// Those, and any that it computes on tables of its own.
    pub(crate) fn exprs_mut(&mut self) -> Vec<&mut ExprId> {
        fn sources(list: &mut [Definition]) -> impl Iterator<Item = &mut ExprId> {
            list.iter_mut().map(|(_, expr)| expr)
        }
        fn args(list: &mut [Aggregate]) -> impl Iterator<Item = &mut ExprId> {
            list.iter_mut().flat_map(|aggregate| &mut aggregate.args)
        }
        match self {
            Op::Scan { .. } | Op::Attach { .. } | Op::Take(_) => Vec::new(),
            Op::Filter(exprs)
            | Op::Distinct(exprs)
            | Op::Vector(VectorOp::Number { columns: exprs, .. }) => exprs.iter_mut().collect(),
            Op::Vector(VectorOp::Nearest { subject, .. }) => vec![subject],
            Op::Compute(list) | Op::Ungroup(list) => sources(list).collect(),
            Op::Group { keys, aggregates } => sources(keys).chain(args(aggregates)).collect(),
            Op::Window { over, aggregates } => {
                let order = over.order.iter_mut().map(|key| &mut key.expr);
                over.partition.iter_mut().chain(order).chain(args(aggregates)).collect()
            }
            Op::Join(Matching { keys, conditions, .. }) => {
                keys.iter_mut().flatten().chain(conditions).collect()
            }
            Op::AsofJoin { keys, .. } => keys.iter_mut().flatten().collect(),
            Op::WindowJoin { keys, bounds, aggregates, .. } => {
                keys.iter_mut().flatten().chain(bounds).chain(args(aggregates)).collect()
            }
            Op::Union(columns) | Op::Upsert { columns, .. } => {
                columns.iter_mut().flat_map(|(_, exprs)| exprs).collect()
            }
            Op::Pivot { index, head, value, .. } => sources(index).chain([head, value]).collect(),
            Op::Graph(op) => {
                let (on_input, own) = op.parts_mut();
                on_input
                    .into_iter()
                    .chain(own.into_iter().flat_map(|local| &mut local.exprs))
                    .collect()
            }
            Op::Sort { keys, .. } => keys.iter_mut().map(|key| &mut key.expr).collect(),
        }
    }
}
