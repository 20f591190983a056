//! Builds a graph, which is growing one from nothing.

use std::sync::OnceLock;

use arrow_buffer::ScalarBuffer;
use rayforce_syntax::Rule;

use super::Graph;
use crate::data::word::Width;
use crate::data::{Column, ColumnBuilder, DataType, Frame, Sym, Value};
use crate::exec::graph::locate;
use crate::exec::vectors;
use crate::graph::{Layers, MOST, Network, Nodes};
use crate::plan::graph::View;
use crate::plan::{Expr, Relation, Select, Step, suggestion};
use crate::query::{Options, Table};
use crate::runtime::{Result, bail, error};

/// A graph's edges, and whatever else is said of it. Start one with [`Graph::builder`].
#[derive(Clone)]
#[must_use]
pub struct GraphBuilder {
    edges: Frame,
    ends: [Sym; 2],
    weight: Option<Sym>,
    nodes: Vec<(Frame, Sym)>,
    options: Options,
}

impl Graph {
    /// A graph with an edge for each row, from the key in one column to that in another. Keys may be of
    /// any type but floats and lists. Unless it is given nodes, they are those keys, in order.
    pub fn builder<S>(edges: &Table<S>, from: &str, to: &str) -> GraphBuilder {
        GraphBuilder {
            edges: edges.frame().clone(),
            ends: [from.into(), to.into()],
            weight: None,
            nodes: Vec::new(),
            options: Options::new(),
        }
    }

    /// A graph with an edge from each row to the row of `target` whose key it holds. A null holds none.
    pub fn from_foreign_key<S, T>(
        rows: (&Table<S>, &str),
        column: &str,
        target: (&Table<T>, &str),
    ) -> Result<Graph> {
        let edges = rows.0.query().filter(!Expr::name(column).is_null()).run()?;
        Graph::builder(&edges, rows.1, column).between(rows, target).build()
    }

    /// Adds edges, and any nodes that they bring if it has no table of those. Clones keep what they had,
    /// and so does this if it fails. The cost follows the size of the batch.
    pub fn append(&mut self, edges: &Table) -> Result<()> {
        self.append_with_nodes(edges, &[])
    }

    /// Like [`Self::append`], with new rows for its one table of nodes, or for each of its two.
    pub fn append_with_nodes(&mut self, edges: &Table, nodes: &[&Table]) -> Result<()> {
        let nodes: Vec<&Frame> = nodes.iter().map(|table| table.frame()).collect();
        grown(&Options::new(), &self.view, edges.frame(), &nodes).map(|view| self.view = view)
    }
}

impl GraphBuilder {
    /// Names a column of numbers as the edges' weights.
    pub fn weight(self, column: &str) -> GraphBuilder {
        GraphBuilder { weight: Some(column.into()), ..self }
    }

    /// Gives the table of its nodes, and the column of their keys.
    pub fn nodes<S>(self, table: &Table<S>, key: &str) -> GraphBuilder {
        GraphBuilder { nodes: vec![(table.frame().clone(), key.into())], ..self }
    }

    /// Gives a table and a key for the nodes that edges start at, and one for those they end at.
    pub fn between<S, T>(self, from: (&Table<S>, &str), to: (&Table<T>, &str)) -> GraphBuilder {
        GraphBuilder {
            nodes: vec![
                (from.0.frame().clone(), from.1.into()),
                (to.0.frame().clone(), to.1.into()),
            ],
            ..self
        }
    }

    /// Builds with these threads, memory and cancellation.
    pub fn with_options(self, options: Options) -> GraphBuilder {
        GraphBuilder { options, ..self }
    }

    /// Indexes the edges. Fails on a key that is null, repeated among nodes, or no node's, naming it.
    pub fn build(&self) -> Result<Graph> {
        let (options, edges) = (&*self.options.started(), self.edges.rows(0..self.edges.len())?);
        let ends = [key_position(&edges, &self.ends[0])?, key_position(&edges, &self.ends[1])?];
        let mut sets = Vec::new();
        for (table, key) in &self.nodes {
            let nodes =
                Nodes { table: table.rows(0..table.len())?, key: key_position(table, key)? };
            check_keys(options, &nodes, 0)?;
            sets.push(nodes);
        }
        if sets.is_empty() {
            let [from, to] = ends.map(|end| edges.fields()[end].ty.dtype);
            let common = Rule::Extreme.result(&[from, to]).filter(|_| Nodes::can_find(from, to));
            let common = common.ok_or_else(|| {
                error!(Type, "edges cannot go from keys of `{from}` to keys of `{to}`")
            })?;
            sets.push(Nodes {
                table: Frame::new([(Nodes::BARE_KEY.into(), ColumnBuilder::new(common).finish())])?,
                key: 0,
            });
        }
        let weight = self.weight.as_ref().map(|name| position(&edges, name)).transpose()?;
        let empty = Network {
            nodes: [sets[0].clone(), sets[sets.len() - 1].clone()],
            is_bare: self.nodes.is_empty(),
            edges: edges.rows(0..0)?,
            ends,
            weights: weight.map(|position| (position, ColumnBuilder::new(DataType::F64).finish())),
            layers: Layers::default(),
            topology: OnceLock::new(),
        };
        indexed(options, empty, edges).map(Graph::of)
    }
}

fn position(table: &Frame, name: &str) -> Result<usize> {
    let names = table.fields().iter().map(|field| field.name.as_str());
    table
        .position(name)
        .ok_or_else(|| error!(Name, "there is no column `{name}`{}", suggestion(name, names)))
}

fn key_position(table: &Frame, name: &str) -> Result<usize> {
    let position = position(table, name)?;
    match table.fields()[position].ty.dtype {
        dtype if dtype.is_atom() && !dtype.is_float() => Ok(position),
        dtype => bail!(Type, "`{name}` is `{dtype}`, which cannot be the key of a node"),
    }
}

fn first_null(column: &Column) -> Option<usize> {
    (column.null_count() > 0).then(|| column.iter().position(|value| value.is_null()))?
}

fn select(options: &Options, x: &Column, select: Select) -> Result<Column> {
    let rows = Relation::scan(Frame::new([("x".into(), x.clone())])?);
    options.run(&rows.then(Step::Select(select)))?.column(0).cloned()
}

fn computed(options: &Options, x: &Column, expr: Expr) -> Result<Column> {
    select(options, x, Select { outputs: vec![("x".into(), expr)], ..Select::default() })
}

/// Checks the keys from a row on.
fn check_keys(options: &Options, nodes: &Nodes, start: usize) -> Result<()> {
    let (ctx, new, name) =
        (options.context(), nodes.keys().slice(start..nodes.len()), &nodes.key_field().name);
    if nodes.len() > MOST {
        bail!(Limit, "a graph may have {MOST} nodes");
    }
    if let Some(row) = first_null(&new) {
        bail!(Domain, "the key `{name}` of a node is null, in row {row}");
    }
    let firsts = locate(&ctx, nodes, &new)?.copy_words(&ctx, Width::I32)?;
    match firsts
        .typed_data::<u32>()
        .iter()
        .zip(start..)
        .position(|(&first, row)| first as usize != row)
    {
        Some(row) => bail!(Domain, "two nodes have the key {:60} in `{name}`", new.value(row)),
        None => Ok(()),
    }
}

fn inserted(options: &Options, table: &Frame, rows: &Frame) -> Result<Frame> {
    let both = [table, rows].map(|frame| Relation::scan(frame.clone()));
    if rows.len() == 0 {
        Ok(table.clone())
    } else {
        options.run(&Relation::new(Step::Union { by_name: true }, both.into()))
    }
}

/// The graph with more edges and, unless `nodes` is empty, more rows in each of its tables of nodes.
pub(crate) fn grown(
    options: &Options,
    view: &View,
    edges: &Frame,
    nodes: &[&Frame],
) -> Result<View> {
    let mut network = Network::clone(&view.network);
    let sets = if network.is_bare { 0 } else { 2 - usize::from(network.has_one_set()) };
    if !nodes.is_empty() && nodes.len() != sets {
        bail!(Domain, "this graph has {sets} tables of nodes, not {}", nodes.len());
    }
    for (side, rows) in nodes.iter().enumerate() {
        let old = &network.nodes[side];
        let longer = Nodes { table: inserted(options, &old.table, rows)?, key: old.key };
        check_keys(options, &longer, old.len())?;
        network.nodes[side..=side + 2 - sets].fill(longer);
    }
    let all = inserted(options, &network.edges, edges)?;
    Ok(View { network: indexed(options, network, all)?.into(), filters: view.filters.clone() })
}

/// The graph with `edges`, which start with its own.
fn indexed(options: &Options, mut network: Network, edges: Frame) -> Result<Network> {
    let (ctx, new) = (options.context(), edges.rows(network.edges.len()..edges.len())?);
    if edges.len() > MOST {
        bail!(Limit, "a graph may have {MOST} edges");
    }
    let named = |position: usize| (&new.fields()[position].name, &new.held()[position]);
    for (name, values) in network
        .ends
        .into_iter()
        .chain(network.weights.as_ref().map(|(position, _)| *position))
        .map(named)
    {
        if let Some(row) = first_null(values) {
            bail!(Domain, "the `{name}` of an edge is null, in row {row}");
        }
    }
    if let Some((position, weights)) = &mut network.weights {
        *weights = weights.append_in(&ctx, &as_weights(options, named(*position))?)?;
    }
    if network.is_bare {
        let nodes =
            with_new_ends(options, &network.nodes[0], network.ends.map(|end| named(end).1))?;
        network.nodes = [nodes.clone(), nodes];
    }
    let numbers = |side: usize| -> Result<ScalarBuffer<u32>> {
        let ((name, keys), nodes) = (named(network.ends[side]), &network.nodes[side]);
        if !Nodes::can_find(keys.dtype(), nodes.keys().dtype()) {
            bail!(
                Type,
                "`{name}` is `{}`, but the keys of its nodes are `{}`",
                keys.dtype(),
                nodes.keys().dtype()
            );
        }
        let found = locate(&ctx, nodes, keys)?;
        match first_null(&found) {
            Some(row) => bail!(
                Domain,
                "the `{name}` of the edge in row {row} is {:60}, which is no node",
                keys.value(row)
            ),
            None => Ok(found.copy_words(&ctx, Width::I32)?.into()),
        }
    };
    let layers =
        network.layers.extended(&ctx, network.node_counts(), [&numbers(0)?, &numbers(1)?])?;
    Ok(Network { edges, layers, topology: OnceLock::new(), ..network })
}

pub(super) fn as_weights(options: &Options, (name, values): (&Sym, &Column)) -> Result<Column> {
    if !values.dtype().is_numeric() {
        bail!(Type, "the weights in `{name}` must be numbers, not `{}`", values.dtype());
    }
    let weights = match values.dtype() {
        DataType::F64 => values.clone(),
        _ => computed(options, values, Expr::name("x").cast(DataType::F64))?,
    };
    match &weights.stats().range {
        Some((Value::F64(least), Value::F64(most))) if !least.is_finite() || !most.is_finite() => {
            bail!(
                Domain,
                "a weight in `{name}` is {}",
                if least.is_finite() { most } else { least }
            )
        }
        _ => Ok(weights),
    }
}

/// Nodes with no table of their own, followed by those of these keys that they lack, in order.
fn with_new_ends(options: &Options, nodes: &Nodes, ends: [&Column; 2]) -> Result<Nodes> {
    let (ctx, dtype) = (options.context(), nodes.keys().dtype());
    let [from, to] = ends.map(|keys| {
        if keys.dtype() == dtype {
            Ok(keys.clone())
        } else {
            computed(options, keys, Expr::name("x").cast(dtype))
        }
    });
    let ascending = Select {
        by: vec![("x".into(), Expr::name("x"))],
        order: vec![Expr::name("x").asc()],
        ..Select::default()
    };
    let mut new = select(options, &from?.chain(&ctx, &[to?])?, ascending)?;
    if nodes.len() > 0 {
        new = vectors::filter(
            &ctx,
            &new,
            &computed(options, &locate(&ctx, nodes, &new)?, Expr::name("x").is_null())?,
        )?;
    }
    if nodes.len() + new.len() > MOST {
        bail!(Limit, "a graph may have {MOST} nodes");
    }
    let keys = if nodes.len() == 0 {
        new.contiguous(&ctx)?
    } else {
        nodes.keys().append_in(&ctx, &new)?
    };
    Ok(Nodes { table: Frame::new([(Nodes::BARE_KEY.into(), keys)])?, key: 0 })
}
