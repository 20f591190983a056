//! One snapshot of a graph: its tables of nodes and edges, and the index between them.

use std::sync::{Arc, OnceLock};

use super::{Csr, Layers, Topology};
use crate::data::{Column, Field, Frame, get_or_try};
use crate::runtime::{Context, Result};

/// A set of nodes. Their keys are different, and none is null.
#[derive(Clone)]
pub(crate) struct Nodes {
    pub(crate) table: Frame,
    pub(crate) key: usize,
}

impl Nodes {
    pub(crate) fn keys(&self) -> &Column {
        &self.table.held()[self.key]
    }

    pub(crate) fn key_field(&self) -> &Field {
        &self.table.fields()[self.key]
    }

    pub(crate) fn len(&self) -> usize {
        self.table.len()
    }

    /// Whether a number means the same node in both.
    pub(crate) fn is(&self, other: &Nodes) -> bool {
        self.keys().identity() == other.keys().identity()
    }
}

#[derive(Clone)]
pub(crate) struct Network {
    /// Where its edges start and end. They may be one set.
    pub(crate) nodes: [Nodes; 2],
    /// Whether its nodes are just its edges' ends, with no table of their own.
    pub(crate) is_bare: bool,
    pub(crate) edges: Frame,
    /// The positions in `edges` of the two ends' keys.
    pub(crate) ends: [usize; 2],
    /// The position of its weights in `edges`, and those as `f64`.
    pub(crate) weights: Option<(usize, Column)>,
    pub(crate) layers: Layers,
    pub(crate) topology: OnceLock<Arc<Topology>>,
}

impl Network {
    pub(crate) fn has_one_set(&self) -> bool {
        self.nodes[0].is(&self.nodes[1])
    }

    pub(crate) fn node_counts(&self) -> [usize; 2] {
        self.nodes.each_ref().map(Nodes::len)
    }

    /// With rows that were stored, in place of its layers.
    pub(crate) fn with_rows(self, rows: [Csr; 2]) -> Network {
        Network { layers: Layers::of(rows), topology: OnceLock::new(), ..self }
    }

    /// Its edges in one piece. After it has grown, the first call rebuilds them.
    pub(crate) fn topology(&self, ctx: &Context) -> Result<&Arc<Topology>> {
        get_or_try(&self.topology, || {
            let weights = self.weights.as_ref().map(|(_, weights)| weights.clone());
            Ok(Arc::new(Topology::new(self.layers.flattened(ctx, self.node_counts())?, weights)))
        })
    }
}
