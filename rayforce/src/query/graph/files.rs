//! A graph on disk: its tables and its compressed rows, in one bundle.

use std::path::Path;
use std::sync::OnceLock;

use arrow_buffer::ScalarBuffer;

use super::Graph;
use super::build::as_weights;
use crate::data::word::Width;
use crate::data::{Column, DataType, Frame, Value};
use crate::graph::{Csr, Layers, Network, Nodes};
use crate::plan::graph::View;
use crate::query::Options;
use crate::runtime::{Context, Result, bail, error};
use crate::store::tables::{Holding, bundle};

const KIND: &str = "graph";

impl Graph {
    /// Reads and checks a graph that [`Self::save`] wrote.
    pub fn load(dir: impl AsRef<Path>) -> Result<Graph> {
        load(&Options::new(), dir.as_ref(), Holding::Copied).map(Graph::of)
    }

    /// Like [`Self::load`], but maps its files.
    pub fn map(dir: impl AsRef<Path>) -> Result<Graph> {
        load(&Options::new(), dir.as_ref(), Holding::Mapped).map(Graph::of)
    }
}

fn numbers(columns: &[(&str, &ScalarBuffer<u32>)]) -> Result<Frame> {
    let column = |words: &ScalarBuffer<u32>| {
        Column::from_words(DataType::I32, Width::I32, words.inner().clone())
    };
    Frame::new(columns.iter().map(|(name, words)| ((*name).into(), column(words))))
}

/// The tables are its edges; the offsets and then the entries of each direction; and its nodes.
pub(crate) fn save(ctx: Context, view: &View, dir: &Path) -> Result<()> {
    if !view.filters.is_empty() {
        bail!(
            Domain,
            "a view of some edges cannot be saved; save its graph, or build one of those edges"
        );
    }
    let (network, topology) = (&view.network, view.network.topology(&ctx)?);
    let mut tables = vec![network.edges.clone()];
    for Csr { offsets, targets, edges } in [&topology.forward, &topology.reverse] {
        tables.extend([
            numbers(&[("offset", offsets)])?,
            numbers(&[("target", targets), ("edge", edges)])?,
        ]);
    }
    let nodes = &network.nodes[..if network.has_one_set() { 1 } else { 2 }];
    tables.extend(nodes.iter().map(|nodes| nodes.table.clone()));
    let weight = network.weights.as_ref().map(|(position, _)| *position);
    let keys = network.nodes.each_ref().map(|nodes| Some(nodes.key).filter(|_| !network.is_bare));
    let positions = network.ends.map(Some).into_iter().chain([weight]).chain(keys);
    let head: Column = positions.map(|position| position.map(|position| position as i64)).collect();
    bundle::save(ctx, dir, KIND, head.into(), &tables)
}

pub(crate) fn load(options: &Options, dir: &Path, holding: Holding) -> Result<Network> {
    let (head, tables) = bundle::load(&options.context(), dir, KIND, holding)?;
    assemble(options, &head, &tables)
        .ok_or_else(|| error!(Io, "{} is damaged: its tables do not make a graph", dir.display()))
}

fn assemble(options: &Options, head: &Value, tables: &[Frame]) -> Option<Network> {
    let (Value::Vector(head), [edges, out_offsets, out, in_offsets, into, sets @ ..]) =
        (head, tables)
    else {
        return None;
    };
    let position = |place: usize, table: &Frame| {
        usize::try_from(head.get(place)?.as_i64()?)
            .ok()
            .filter(|&position| position < table.fields().len())
    };
    let nodes = |place, table: &Frame| {
        Some(Nodes { table: table.clone(), key: position(place, table).unwrap_or(0) })
            .filter(|_| !table.fields().is_empty())
    };
    let nodes = [nodes(3, sets.first()?)?, nodes(4, sets.last()?)?];
    let weight = |position: usize| {
        as_weights(options, (&edges.fields()[position].name, &edges.held()[position]))
            .map(|weights| (position, weights))
    };
    let rows = |offsets: &Frame, entries: &Frame, [from, to]: [usize; 2]| {
        let words = |table: &Frame, column: usize, end: usize| {
            let column = table
                .held()
                .get(column)
                .filter(|column| column.dtype() == DataType::I32 && column.null_count() == 0)?;
            let bounds = column.key_bounds();
            let fits = column.is_empty() || (bounds.min >= 0 && bounds.max < end as i64);
            column
                .copy_words(&options.context(), Width::I32)
                .ok()
                .filter(|_| fits)
                .map(ScalarBuffer::<u32>::from)
        };
        let rows = Csr {
            offsets: words(offsets, 0, edges.len() + 1)?,
            targets: words(entries, 0, nodes[to].len())?,
            edges: words(entries, 1, edges.len())?,
        };
        let is_whole = entries.len() == edges.len()
            && offsets.len() == nodes[from].len() + 1
            && rows.offsets.is_sorted();
        (is_whole
            && rows.offsets[0] == 0
            && rows.offsets[nodes[from].len()] as usize == edges.len())
        .then_some(rows)
    };
    Some(Network {
        layers: Layers::of([rows(out_offsets, out, [0, 1])?, rows(in_offsets, into, [1, 0])?]),
        is_bare: position(3, &nodes[0].table).is_none(),
        nodes,
        edges: edges.clone(),
        ends: [position(0, edges)?, position(1, edges)?],
        weights: position(2, edges).map(weight).transpose().ok()?,
        topology: OnceLock::new(),
    })
}
