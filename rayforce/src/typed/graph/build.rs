//! Makes typed graphs of typed tables, grows them, and gives dynamic ones a type.

use std::any::TypeId;

use super::keys::EndAt;
use super::{Edge, EdgeType, ForeignKey, Node, Weighing};
use crate::data::{Column, Frame, Sym};
use crate::graph::{Network, Nodes};
use crate::plan::Expr;
use crate::plan::graph::View;
use crate::query::{Graph, Options, Table, grown};
use crate::runtime::{RayError, Result, bail};
use crate::typed::cell::Cell;
use crate::typed::record::Record;
use crate::typed::scope::{Col, Columns};

fn column_of<R: Record>(position: usize) -> &'static str {
    R::NAMES[position].column
}

fn has_one_node_type<E: EdgeType>() -> bool {
    TypeId::of::<E::From>() == TypeId::of::<E::To>()
}

/// One table for each node type of `E`.
fn node_tables<E: EdgeType>(from: &Table<E::From>, to: &Table<E::To>) -> Result<Vec<Nodes>> {
    let from = Nodes { table: from.frame().clone(), key: E::From::KEY };
    let to = Nodes { table: to.frame().clone(), key: E::To::KEY };
    if !has_one_node_type::<E>() {
        Ok(vec![from, to])
    } else if from.is(&to) || from.table == to.table {
        Ok(vec![from])
    } else {
        bail!(Domain, "edges within one node type need one table of nodes, but these are two")
    }
}

fn build(edges: &Table, ends: [&str; 2], weight: Option<&str>, nodes: &[Nodes]) -> Result<View> {
    let tables: Vec<Table> = nodes.iter().map(|nodes| nodes.table.clone().into()).collect();
    let keyed = |side: usize| (&tables[side], nodes[side].key_field().name.as_str());
    let builder = Graph::builder(edges, ends[0], ends[1]);
    let builder = weight.into_iter().fold(builder, |builder, weight| builder.weight(weight));
    let builder = match nodes {
        [_] => builder.nodes(keyed(0).0, keyed(0).1),
        _ => builder.between(keyed(0), keyed(1)),
    };
    let built = builder.build()?;
    with_sets(Network::clone(&built.view().network), nodes.len(), Vec::new())
}

/// Two node types may be views of the same columns, but their tables must be able to grow apart.
fn with_sets(mut network: Network, sets: usize, filters: Vec<Expr>) -> Result<View> {
    if sets == 2 && network.has_one_set() {
        let table = &network.nodes[1].table;
        let mut columns = table.held().to_vec();
        let keys = &mut columns[network.nodes[1].key];
        *keys = Column::from_values(keys.dtype(), keys.iter())?;
        network.nodes[1].table = Frame::from_parts(table.fields().clone(), columns, table.len());
    }
    Ok(View { network: network.into(), filters })
}

/// The rows that hold a key in this column.
fn holding_keys(rows: Table, column: &str) -> Result<Table> {
    rows.query().filter(!Expr::name(column).is_null()).run()
}

impl<E> Graph<E> {
    fn become_grown(&mut self, edges: &Frame, nodes: &[Nodes]) -> Result<()> {
        let nodes: Vec<&Frame> = nodes.iter().map(|nodes| &nodes.table).collect();
        *self = Graph::from_view(grown(&Options::new(), self.view(), edges, &nodes)?);
        Ok(())
    }
}

/// Snapshots of its tables, with all that it has grown by.
impl<E: EdgeType> Graph<E> {
    /// Its edges, whatever a view hides.
    pub fn edges(&self) -> Table<E::Row> {
        Table::from_frame(self.view().network.edges.clone())
    }

    /// The nodes that its edges may start at.
    pub fn source_nodes(&self) -> Table<E::From> {
        Table::from_frame(self.view().network.nodes[0].table.clone())
    }

    /// The nodes that its edges may end at.
    pub fn destination_nodes(&self) -> Table<E::To> {
        Table::from_frame(self.view().network.nodes[1].table.clone())
    }
}

impl<E: Edge> Graph<E> {
    /// Indexes edges between two tables of nodes. For edges within one node type, give its table twice.
    ///
    /// Fails on a key that is repeated among nodes or is no node's, and on a weight that is not finite.
    pub fn build(edges: &Table<E>, from: &Table<E::From>, to: &Table<E::To>) -> Result<Self> {
        let (ends, weight) = (E::ENDS.map(column_of::<E>), E::Weight::POSITION.map(column_of::<E>));
        build(&edges.to_dynamic(), ends, weight, &node_tables::<E>(from, to)?).map(Graph::from_view)
    }

    /// Adds edges between the nodes that it has. Clones and queries keep what they had, and so does this
    /// if it fails.
    pub fn add_edges(&mut self, edges: &Table<E>) -> Result<()> {
        self.become_grown(edges.frame(), &[])
    }

    /// Like [`Self::add_edges`], with new nodes too. For edges within one node type, give them twice.
    pub fn grow(
        &mut self,
        edges: &Table<E>,
        from: &Table<E::From>,
        to: &Table<E::To>,
    ) -> Result<()> {
        self.become_grown(edges.frame(), &node_tables::<E>(from, to)?)
    }
}

impl<From: Node, To: Node> Graph<ForeignKey<From, To>> {
    /// A graph with an edge from each of `rows` to the target whose key it holds. `None` is no edge.
    ///
    /// ```
    /// use rayforce::prelude::*;
    ///
    /// #[derive(Table)]
    /// struct Part { #[key] id: i64, inside: Option<i64> }
    ///
    /// let parts = Table::from_iter([Part { id: 1, inside: None }, Part { id: 2, inside: Some(1) }]);
    /// let inside = Graph::foreign_key(&parts, |c| c.inside, &parts)?;
    /// let whole = rayfall!((select {from: (.graph.expand inside 2) id: id})).run()?;
    /// assert_eq!(whole.values(|c| c.id), [1]);
    /// # Ok::<(), rayforce::RayError>(())
    /// ```
    pub fn foreign_key<K: Cell<Base: EndAt<To, To::Key>>>(
        rows: &Table<From>,
        column: impl FnOnce(From::Cols<()>) -> Col<K>,
        targets: &Table<To>,
    ) -> Result<Self> {
        let ends = [From::KEY, column(Columns::ALL).position].map(column_of::<From>);
        let nodes = node_tables::<ForeignKey<From, To>>(rows, targets)?;
        build(&holding_keys(rows.to_dynamic(), ends[1])?, ends, None, &nodes).map(Graph::from_view)
    }

    /// Adds rows, with their edges, and targets. If those are of one type, give the new rows twice.
    /// Clones and queries keep what they had, and so does this if it fails.
    pub fn grow(&mut self, rows: &Table<From>, targets: &Table<To>) -> Result<()> {
        let column = column_of::<From>(self.view().network.ends[1]);
        let nodes = node_tables::<ForeignKey<From, To>>(rows, targets)?;
        self.become_grown(holding_keys(rows.to_dynamic(), column)?.frame(), &nodes)
    }
}

fn typed_table<R: Record>(table: &Frame, whose: &str) -> Result<Frame> {
    let located =
        |error: RayError| RayError::new(error.kind(), format!("in {whose}, {}", error.message()));
    Ok(Table::from(table.clone()).typed::<R>().map_err(located)?.frame().clone())
}

/// Checks that a graph uses the column for this part that its type says.
fn check_part(part: &str, found: Option<&Sym>, wanted: Option<&str>) -> Result<()> {
    let named =
        |name: Option<&str>| name.map_or("no column".to_owned(), |name| format!("`{name}`"));
    let found = found.map(Sym::as_str);
    if found != wanted {
        bail!(
            Schema,
            "the graph has {part} in {}, but its type in {}",
            named(found),
            named(wanted)
        );
    }
    Ok(())
}

fn typed_nodes<N: Node>(nodes: &Nodes, whose: &str) -> Result<Nodes> {
    let part = format!("the keys of {whose}");
    check_part(&part, Some(&nodes.key_field().name), Some(column_of::<N>(N::KEY)))?;
    Ok(Nodes { table: typed_table::<N>(&nodes.table, whose)?, key: N::KEY })
}

impl Graph {
    /// The same graph with edges of type `E`. Its index is kept, and its tables are converted as by
    /// [`Table::typed`].
    ///
    /// Fails with [`ErrorKind::Schema`](crate::ErrorKind::Schema), naming the column, if a table does not
    /// fit, or if the keys, ends or weights are not in the columns that the types mark.
    pub fn typed<E: EdgeType>(&self) -> Result<Graph<E>> {
        let View { network, filters } = self.view();
        if network.is_bare {
            bail!(Schema, "a typed graph needs tables of nodes, and this one was built without");
        }
        let (nodes, sets) = match has_one_node_type::<E>() {
            true if !network.has_one_set() => {
                bail!(Schema, "the graph has two tables of nodes, but its type has one node type")
            }
            true => {
                let nodes = typed_nodes::<E::From>(&network.nodes[0], "the nodes")?;
                ([nodes.clone(), nodes], 1)
            }
            false => {
                let from = typed_nodes::<E::From>(&network.nodes[0], "the source nodes")?;
                ([from, typed_nodes::<E::To>(&network.nodes[1], "the destination nodes")?], 2)
            }
        };

        let edges = typed_table::<E::Row>(&network.edges, "the edges")?;
        let name = |position: usize| &network.edges.fields()[position].name;
        let mut ends = [0; 2];
        for (side, part) in ["the edges' sources", "the edges' destinations"].iter().enumerate() {
            let found = name(network.ends[side]);
            let wanted = E::ENDS[side].or_else(|| edges.position(found));
            check_part(part, Some(found), wanted.map(column_of::<E::Row>))?;
            ends[side] = wanted.unwrap_or_default();
        }
        let (found, wanted) = (network.weights.as_ref(), E::Weight::POSITION);
        check_part("the weights", found.map(|(at, _)| name(*at)), wanted.map(column_of::<E::Row>))?;
        let weights = wanted.zip(found.map(|(_, weights)| weights.clone()));
        let network = Network { nodes, edges, ends, weights, ..Network::clone(network) };
        with_sets(network, sets, filters.clone()).map(Graph::from_view)
    }
}
