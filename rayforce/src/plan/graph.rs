//! Graph steps as they are written, and as they are bound.

use std::cmp::Ordering;
use std::sync::Arc;

use rayforce_syntax::{Algorithm, Direction, Takes, Walk};

use super::{ColumnId, Expr, ExprId};
use crate::data::{ColumnBuilder, Field, Frame, Sym};
use crate::graph::Network;

/// A graph, or those of its edges that pass some conditions on their own columns.
#[derive(Clone)]
pub(crate) struct View {
    pub(crate) network: Arc<Network>,
    pub(crate) filters: Vec<Expr>,
}

/// Its result has the standard columns and then the reached node's. Later steps may also call the
/// edge's columns `_edge.column`, and use the input's aliases.
pub(crate) struct GraphStep {
    pub(crate) kind: GraphKind,
    /// If given, the result instead has all of the input's columns, and then each of its own,
    /// dotted ones included, with this before its name.
    pub(crate) prefix: Option<Sym>,
}

pub(crate) enum GraphKind {
    /// From each row of the one input.
    Walk {
        walk: Walk,
        view: View,
        direction: Direction,
        /// The input's column of keys, unless that is where its last step ended.
        column: Option<Sym>,
        /// The least and most hops, if it takes several.
        depths: Vec<Expr>,
        /// On the columns of [`hop_scope`].
        filters: Vec<Expr>,
    },
    /// An estimate among the arguments is on the columns of [`estimate_scope`].
    Algorithm(Algorithm, View, Vec<Expr>),
    /// Each variable gives a column of keys, and is an alias for its node's columns.
    Match(Vec<(View, [Sym; 2], Direction)>),
}

impl GraphStep {
    pub(super) fn exprs(&self) -> Vec<&Expr> {
        match &self.kind {
            GraphKind::Walk { view, depths, filters, .. } => {
                view.filters.iter().chain(depths).chain(filters).collect()
            }
            GraphKind::Algorithm(_, view, args) => view.filters.iter().chain(args).collect(),
            GraphKind::Match(links) => links.iter().flat_map(|(view, ..)| &view.filters).collect(),
        }
    }
}

/// Whose row a column is read from, in an expression that a graph operator computes for itself.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Node,
    Edge,
    PreviousEdge,
    FirstEdge,
    Goal,
}

/// Tables whose columns an expression may read, and what comes before their names.
pub(crate) type RoleScope<'n> = Vec<(Role, &'static str, &'n Frame)>;

pub(crate) fn edge_scope(network: &Network) -> RoleScope<'_> {
    vec![(Role::Edge, "", &network.edges)]
}

pub(crate) fn hop_scope(network: &Network, walk: Walk, direction: Direction) -> RoleScope<'_> {
    let reached = &network.nodes[usize::from(direction != Direction::In)];
    let mut scope = vec![(Role::Edge, "_edge.", &network.edges)];
    if let Walk::Paths | Walk::Rings = walk {
        scope.extend([
            (Role::PreviousEdge, "_prev.", &network.edges),
            (Role::FirstEdge, "_first.", &network.edges),
        ]);
    }
    scope.extend((!network.is_bare).then_some((Role::Node, "", &reached.table)));
    scope
}

pub(crate) fn estimate_scope(network: &Network) -> RoleScope<'_> {
    vec![(Role::Node, "", &network.nodes[0].table), (Role::Goal, "_goal.", &network.nodes[0].table)]
}

/// A table with a scope's columns, and no rows.
pub(crate) fn frame_of(scope: &RoleScope) -> Frame {
    let fields = scope.iter().flat_map(|(_, prefix, table)| {
        table.fields().iter().map(move |field| Field {
            name: format!("{prefix}{}", field.name).into(),
            ty: field.ty,
        })
    });
    let fields: Arc<[Field]> = fields.collect();
    let columns = fields.iter().map(|field| ColumnBuilder::new(field.ty.dtype).finish()).collect();
    Frame::from_parts(fields, columns, 0)
}

/// Expressions that an operator computes on rows of a graph's tables, and not on its input.
#[derive(Clone, Default)]
pub(crate) struct Local {
    /// Each column that they may read, and its position in its role's table.
    pub(crate) columns: Vec<(ColumnId, Role, usize)>,
    pub(crate) exprs: Vec<ExprId>,
}

/// The edges of the graph in a slot, followed one way.
#[derive(Clone, Copy)]
pub(crate) struct Hop {
    pub(crate) graph: usize,
    pub(crate) direction: Direction,
}

impl Hop {
    /// The sides of the graph's nodes that it starts and ends at.
    pub(crate) fn sides(self) -> [usize; 2] {
        if self.direction == Direction::In { [1, 0] } else { [0, 1] }
    }
}

/// Nodes and edges are row numbers in these. Each but the last two takes one input.
#[derive(Clone)]
pub(crate) enum GraphOp {
    /// Keeps the rows whose key is a node at the start of `hop`, and adds that node.
    Locate {
        hop: Hop,
        key: ExprId,
        node: ColumnId,
    },
    /// Adds columns of the table in a slot, by position, from the row that `row` gives.
    Fetch {
        table: usize,
        row: ExprId,
        columns: Vec<(ColumnId, usize)>,
    },
    /// Repeats each row for each edge of its node.
    Expand {
        hop: Hop,
        from: ExprId,
        node: ColumnId,
        edge: ColumnId,
        /// This hop and some that follow, with conditions on the nodes that they reach. A row from which
        /// those cannot be met may be left out.
        ahead: Vec<(Hop, Local)>,
    },
    /// Repeats each row for each other node whose least depth is within `depths`.
    Reach {
        hop: Hop,
        from: ExprId,
        depths: [ExprId; 2],
        filter: Local,
        node: ColumnId,
        depth: ColumnId,
    },
    /// Repeats each row for each hop of each path, shortest first.
    Paths {
        hop: Hop,
        from: ExprId,
        depths: [ExprId; 2],
        filter: Local,
        rings: bool,
        outputs: PathColumns,
    },
    Algorithm {
        algorithm: Algorithm,
        graph: usize,
        edges: Local,
        args: Vec<(Takes, ExprId)>,
        estimate: Local,
        outputs: Vec<ColumnId>,
    },
    Match(Pattern),
}

#[derive(Clone, Copy)]
pub(crate) struct PathColumns {
    pub(crate) id: ColumnId,
    pub(crate) end: ColumnId,
    pub(crate) depth: ColumnId,
    pub(crate) step: ColumnId,
    /// The node before this hop, and the one after.
    pub(crate) before: ColumnId,
    pub(crate) node: ColumnId,
    pub(crate) edge: ColumnId,
}

#[derive(Clone)]
pub(crate) struct Pattern {
    pub(crate) variables: Vec<PatternVariable>,
    /// Edges, the conditions on them, and the variables that they go from and to.
    pub(crate) links: Vec<(Hop, Local, [usize; 2])>,
    /// If given: only this many variables are listed, and the column counts the matches that start so.
    pub(crate) counted: Option<(usize, ColumnId)>,
}

#[derive(Clone)]
pub(crate) struct PatternVariable {
    pub(crate) node: ColumnId,
    /// A graph's slot, and the side of it that has its nodes.
    pub(crate) set: (usize, usize),
    /// The position of the key among its nodes' columns.
    pub(crate) key: usize,
    /// The first variable that has the same nodes.
    pub(crate) kin: usize,
    pub(crate) filter: Local,
    /// How its key compares with those of earlier variables.
    pub(crate) orders: Vec<(Ordering, usize)>,
}

impl GraphOp {
    pub(super) fn defined(&self) -> Vec<ColumnId> {
        match self {
            GraphOp::Locate { node, .. } => vec![*node],
            GraphOp::Fetch { columns, .. } => columns.iter().map(|(column, _)| *column).collect(),
            GraphOp::Expand { node, edge, .. } => vec![*node, *edge],
            GraphOp::Reach { node, depth, .. } => vec![*node, *depth],
            GraphOp::Paths {
                outputs: PathColumns { id, end, depth, step, before, node, edge },
                ..
            } => {
                vec![*id, *end, *depth, *step, *before, *node, *edge]
            }
            GraphOp::Algorithm { outputs, .. } => outputs.clone(),
            GraphOp::Match(Pattern { variables, counted, .. }) => {
                let listed =
                    variables.iter().take(counted.map_or(usize::MAX, |(listed, _)| listed));
                listed
                    .map(|variable| variable.node)
                    .chain(counted.map(|(_, count)| count))
                    .collect()
            }
        }
    }

    /// The expressions on its input, and those of its own.
    pub(super) fn parts_mut(&mut self) -> (Vec<&mut ExprId>, Vec<&mut Local>) {
        match self {
            GraphOp::Locate { key: expr, .. } | GraphOp::Fetch { row: expr, .. } => {
                (vec![expr], Vec::new())
            }
            GraphOp::Expand { from, ahead, .. } => {
                (vec![from], ahead.iter_mut().map(|(_, local)| local).collect())
            }
            GraphOp::Reach { from, depths, filter, .. }
            | GraphOp::Paths { from, depths, filter, .. } => {
                ([from].into_iter().chain(depths).collect(), vec![filter])
            }
            GraphOp::Algorithm { edges, args, estimate, .. } => {
                (args.iter_mut().map(|(_, arg)| arg).collect(), vec![edges, estimate])
            }
            GraphOp::Match(Pattern { variables, links, .. }) => {
                let of_nodes = variables.iter_mut().map(|variable| &mut variable.filter);
                (Vec::new(), of_nodes.chain(links.iter_mut().map(|(_, edges, _)| edges)).collect())
            }
        }
    }
}
