//! Graphs, and the queries that start from them.

mod build;
mod files;

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use rayforce_syntax::Walk;
pub use rayforce_syntax::{Algorithm, Direction};

pub use self::build::GraphBuilder;
pub(crate) use self::build::grown;
pub(crate) use self::files::{load, save};
use super::{Dynamic, Options, Query, Table};
use crate::data::{Column, Frame, Sym, Value};
use crate::graph::Network;
use crate::plan::graph::{GraphKind, GraphStep, View};
use crate::plan::{Expr, Relation, Step};
use crate::runtime::{Result, error};

/// Directed edges of type `E`, indexed both ways. A clone is a cheap snapshot.
///
/// ```
/// use rayforce::{Algorithm, Direction, Graph, Table, Value};
///
/// let edges = Table::new(&["a", "b"], &[Value::vec(&[1_i64, 1, 2]), Value::vec(&[2_i64, 3, 3])])?;
/// let graph = Graph::builder(&edges, "a", "b").build()?;
/// let two_hops = graph.expand(graph.expand(Value::I64(1), Direction::Out), Direction::Out);
/// assert_eq!(two_hops.run()?.column("_dst")?.as_slice::<i64>()?, [3]);
/// assert_eq!(graph.algorithm(Algorithm::Degree, []).run()?.nrows(), 3);
/// # Ok::<(), rayforce::RayError>(())
/// ```
pub struct Graph<E = Dynamic> {
    view: View,
    edges: PhantomData<fn() -> E>,
}

/// Where a traversal starts: a key, a [`Column`] of keys, or the rows of a [`Query`] or [`Table`].
///
/// Rows are at the node that their `_dst`, `_end` or `_node` names, or else their column that is named
/// like the nodes' key. A key that is no node's gives no rows.
pub struct Seeds(Relation);

impl<S> From<Query<S>> for Seeds {
    fn from(rows: Query<S>) -> Seeds {
        Seeds(rows.relation().clone())
    }
}

impl<S> From<&Table<S>> for Seeds {
    fn from(rows: &Table<S>) -> Seeds {
        rows.query().into()
    }
}

impl From<Column> for Seeds {
    fn from(keys: Column) -> Seeds {
        Value::Vector(keys).into()
    }
}

impl From<Value> for Seeds {
    fn from(keys: Value) -> Seeds {
        let frame = |keys: Result<Column>| Frame::new([("_node".into(), keys?)]);
        let rows = match keys {
            Value::Table(rows) => Ok(rows),
            Value::Vector(keys) => frame(Ok(keys)),
            key => frame(Column::from_values(key.dtype(), [key])),
        };
        Seeds(rows.map_or_else(Relation::invalid, Relation::scan))
    }
}

impl Seeds {
    pub(crate) fn into_relation(self) -> Relation {
        self.0
    }
}

/// How far and which way a traversal of several hops goes.
#[derive(Clone)]
#[must_use]
pub struct Hops {
    depths: [usize; 2],
    direction: Direction,
    filters: Vec<Expr>,
}

impl Hops {
    /// From `least` to `most` hops, going out.
    pub fn between(least: usize, most: usize) -> Hops {
        Hops { depths: [least, most], direction: Direction::Out, filters: Vec::new() }
    }

    /// Goes this way instead.
    pub fn direction(self, direction: Direction) -> Hops {
        Hops { direction, ..self }
    }

    /// Takes only the hops where this holds. It may read the reached node's columns, `_edge.column`
    /// and, in paths and rings, `_first.column` and `_prev.column`. On a first hop, the parts of an
    /// `and` that read `_prev` are not tested.
    pub fn filter(mut self, condition: Expr) -> Hops {
        self.filters.push(condition);
        self
    }
}

fn query(kind: GraphKind, inputs: Vec<Relation>) -> Query {
    Query::from_relation(Relation::new(Step::Graph(GraphStep { kind, prefix: None }), inputs))
}

impl<E> Graph<E> {
    /// The caller vouches that its tables are those of `E`.
    pub(crate) fn from_view(view: View) -> Graph<E> {
        Graph { view, edges: PhantomData }
    }

    pub(crate) fn of(network: Network) -> Graph<E> {
        Graph::from_view(View { network: Arc::new(network), filters: Vec::new() })
    }

    pub(crate) fn view(&self) -> &View {
        &self.view
    }

    /// The same graph, without the edge type.
    pub fn to_dynamic(&self) -> Graph {
        Graph::from_view(self.view.clone())
    }

    /// The number of its nodes, in both tables if it has two.
    pub fn node_count(&self) -> usize {
        let ([sources, destinations], network) =
            (self.view.network.node_counts(), &self.view.network);
        if network.has_one_set() { sources } else { sources + destinations }
    }

    /// The number of its edges, whatever [`Self::filter`] hides.
    pub fn edge_count(&self) -> usize {
        self.view.network.edges.len()
    }

    /// A view of just the edges where a condition on their columns holds. It keeps every node.
    pub fn filter(&self, condition: Expr) -> Graph<E> {
        let mut view = self.view.clone();
        view.filters.push(condition);
        Graph::from_view(view)
    }

    fn walk(&self, walk: Walk, from: Seeds, column: Option<Sym>, hops: Hops) -> Query {
        let depth = |depth: usize| Expr::literal(Value::I64(depth.try_into().unwrap_or(i64::MAX)));
        let depths = hops.depths.into_iter().filter(|_| walk.has_depths()).map(depth).collect();
        let Hops { direction, filters, .. } = hops;
        query(
            GraphKind::Walk { walk, view: self.view.clone(), direction, column, depths, filters },
            vec![from.0],
        )
    }

    /// The node that each row's `column` names, as `_node` and its own columns, among those that edges
    /// go `direction` from.
    pub fn at(&self, rows: impl Into<Seeds>, column: &str, direction: Direction) -> Query {
        self.walk(
            Walk::At,
            rows.into(),
            Some(column.into()),
            Hops::between(0, 0).direction(direction),
        )
    }

    /// For each edge of each seed: `_src`, `_dst` and the reached node's columns. Later steps may also
    /// read `_edge.column`, and the seeds' aliases.
    pub fn expand(&self, from: impl Into<Seeds>, direction: Direction) -> Query {
        self.walk(Walk::Expand, from.into(), None, Hops::between(1, 1).direction(direction))
    }

    /// For each other node whose least depth from a seed is among `hops`: `_start`, `_end`, `_depth`
    /// and its columns.
    pub fn var_expand(&self, from: impl Into<Seeds>, hops: Hops) -> Query {
        self.walk(Walk::Reach, from.into(), None, hops)
    }

    /// For each hop of each path that repeats no node: the path's `_path_id`, `_start`, `_end` and
    /// `_depth`, the hop's `_step` from 1, and what [`Self::expand`] gives.
    pub fn paths(&self, from: impl Into<Seeds>, hops: Hops) -> Query {
        self.walk(Walk::Paths, from.into(), None, hops)
    }

    /// Like [`Self::paths`], for those whose last hop returns to their start.
    pub fn rings(&self, from: impl Into<Seeds>, hops: Hops) -> Query {
        self.walk(Walk::Rings, from.into(), None, hops)
    }

    /// An algorithm's table. The arguments are those after the graph in its Rayfall form.
    pub fn algorithm(&self, algorithm: Algorithm, args: impl IntoIterator<Item = Expr>) -> Query {
        let (signature, args) = (algorithm.signature(), Vec::from_iter(args));
        if !(signature.required..=signature.takes.len()).contains(&args.len()) {
            let refusal = error!(
                Arity,
                "{} arguments after the graph do not fit {}",
                args.len(),
                signature.help
            );
            return Query::from_relation(Relation::invalid(refusal));
        }
        query(GraphKind::Algorithm(algorithm, self.view.clone(), args), Vec::new())
    }

    /// Saves its tables and its index in a directory, as a stored table is saved.
    pub fn save(&self, dir: impl AsRef<std::path::Path>) -> Result<()> {
        save(Options::new().context(), &self.view, dir.as_ref())
    }
}

/// Edges between variables, whose matches are found by a worst-case optimal join.
#[derive(Clone, Default)]
#[must_use]
pub struct Pattern(Vec<(View, [Sym; 2], Direction)>);

impl Pattern {
    /// One with no edges yet.
    pub fn new() -> Pattern {
        Pattern::default()
    }

    /// Asks for an edge of `graph` that goes `direction` from one variable to another.
    pub fn edge<E>(
        mut self,
        graph: &Graph<E>,
        from: &str,
        to: &str,
        direction: Direction,
    ) -> Pattern {
        self.0.push((graph.view.clone(), [from.into(), to.into()], direction));
        self
    }

    /// A row for each way to bind the variables to different nodes, with a column of keys for each.
    /// Later steps may also read `variable.column`.
    pub fn matches(&self) -> Query {
        query(GraphKind::Match(self.0.clone()), Vec::new())
    }
}

impl<E> Clone for Graph<E> {
    fn clone(&self) -> Self {
        Graph::from_view(self.view.clone())
    }
}

impl<E> fmt::Debug for Graph<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<graph of {} nodes and {} edges>", self.node_count(), self.edge_count())
    }
}
