//! Graphs.

mod algorithms;
mod building;
mod passes;
mod patterns;
mod traversals;

use rayforce::lang::Session;
use rayforce::{Column, Graph, Table, Value};

use crate::random::Random;

/// A random graph, with self-loops, parallel edges and nodes that have no edge.
struct Sample {
    /// Each node's key and `level`.
    nodes: Vec<(i64, i64)>,
    /// Each edge's source and destination by place, and its `at`.
    edges: Vec<(usize, usize, i64)>,
}

impl Sample {
    /// Keys are in order for even node counts.
    fn new(random: &mut Random, node_count: usize, edge_count: usize) -> Sample {
        let key = |node: usize| if node_count.is_multiple_of(2) { node * 3 } else { node * 7919 % 100_003 } as i64;
        let nodes = (0..node_count).map(|node| (key(node), random.between(0, 3))).collect();
        let mut end = || random.below(node_count).min(random.below(node_count));
        let ends: Vec<_> = (0..edge_count).map(|_| (end(), end())).collect();
        Sample {
            nodes,
            edges: ends.into_iter().map(|(from, to)| (from, to, random.between(0, 9))).collect(),
        }
    }

    fn key(&self, node: usize) -> i64 {
        self.nodes[node].0
    }

    fn tables(&self) -> [Table; 2] {
        let (id, level): (Vec<i64>, Vec<i64>) = self.nodes.iter().copied().unzip();
        let of_edges = |value: &dyn Fn(&(usize, usize, i64)) -> i64| {
            self.edges.iter().map(value).collect::<Column>()
        };
        let edges = [
            ("a", of_edges(&|edge| self.key(edge.0))),
            ("b", of_edges(&|edge| self.key(edge.1))),
            ("at", of_edges(&|edge| edge.2)),
        ];
        [
            Table::from_columns([("id", id.into()), ("level", level.into())]).unwrap(),
            Table::from_columns(edges).unwrap(),
        ]
    }

    /// Grown in ever smaller batches, so that its edges are in several layers.
    fn grown(&self) -> Graph {
        let [nodes, edges] = self.tables();
        let rows = |table: &Table, start, end: usize| {
            table.query().slice(start, end - start).run().unwrap()
        };
        let mut graph = Graph::builder(&rows(&edges, 0, 0), "a", "b")
            .nodes(&rows(&nodes, 0, 0), "id")
            .build()
            .unwrap();
        while graph.edge_count() < self.edges.len() {
            let end = self.edges.len() - (self.edges.len() - graph.edge_count()) / 4;
            let needed = self.edges[..end].iter().map(|edge| edge.0.max(edge.1) + 1).max().unwrap();
            let batch =
                [rows(&edges, graph.edge_count(), end), rows(&nodes, graph.node_count(), needed)];
            graph.append_with_nodes(&batch[0], &[&batch[1]]).unwrap();
        }
        graph
            .append_with_nodes(
                &rows(&edges, 0, 0),
                &[&rows(&nodes, graph.node_count(), self.nodes.len())],
            )
            .unwrap();
        graph
    }

    /// With the table `nodes`, and the graph `g`.
    fn session(&self, is_grown: bool) -> Session {
        let ([nodes, edges], mut session) = (self.tables(), Session::new());
        let built = || Graph::builder(&edges, "a", "b").nodes(&nodes, "id").build().unwrap();
        session.set("g", if is_grown { self.grown() } else { built() });
        session.set("nodes", nodes);
        session
    }

    /// Each edge of a node, and the node that it leads to, in the promised order.
    fn hops(&self, node: usize, direction: usize) -> Vec<(usize, usize)> {
        let edges = || self.edges.iter().enumerate();
        let mut out: Vec<_> = edges()
            .filter(|(_, edge)| direction != 1 && edge.0 == node)
            .map(|(at, edge)| (edge.1, at))
            .collect();
        let is_in = |edge: &(usize, usize, i64)| {
            edge.1 == node && (direction == 1 || (direction == 2 && edge.0 != node))
        };
        let mut into: Vec<_> =
            edges().filter(|(_, edge)| is_in(edge)).map(|(at, edge)| (edge.0, at)).collect();
        out.sort_unstable();
        into.sort_unstable();
        [out, into].concat()
    }
}

/// The rows of a query whose columns are all integers.
fn rows(session: &mut Session, text: &str) -> Vec<Vec<i64>> {
    let Value::Table(table) = session.eval(text).unwrap_or_else(|error| panic!("{text}: {error}"))
    else {
        panic!("{text}")
    };
    let columns = table.columns().unwrap();
    (0..columns[0].len())
        .map(|row| {
            columns.iter().map(|column| column.get(row).unwrap().as_i64().unwrap()).collect()
        })
        .collect()
}
