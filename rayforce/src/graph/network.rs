//! One snapshot of a graph: its tables of nodes and edges, and the index between them.

use std::sync::{Arc, OnceLock};

use super::{Layers, Topology};
use crate::data::{Column, DataType, Field, Frame, get_or_try};
use crate::runtime::{Context, Result};

/// A set of nodes. Their keys are different, and none is null.
#[derive(Clone)]
pub(crate) struct Nodes {
    pub(crate) table: Frame,
    pub(crate) key: usize,
}

impl Nodes {
    /// The one column of nodes that have no table of their own.
    pub(crate) const BARE_KEY: &str = "_node";

    pub(crate) fn keys(&self) -> &Column {
        &self.table.held()[self.key]
    }

    pub(crate) fn key_field(&self) -> &Field {
        &self.table.fields()[self.key]
    }

    pub(crate) fn len(&self) -> usize {
        self.table.len()
    }

    /// Whether values of a type can be looked up among keys of another.
    pub(crate) fn can_find(found: DataType, key: DataType) -> bool {
        let is_count = |dtype: DataType| dtype.is_integer() && dtype != DataType::B8;
        found == key
            || found == DataType::Null
            || (is_count(found) && is_count(key))
            || (found.is_text() && key.is_text())
    }

    /// Like [`Self::is`], but it may read both.
    pub(crate) fn has_keys_of(&self, other: &Nodes) -> bool {
        self.is(other)
            || (self.table.fields() == other.table.fields() && self.keys() == other.keys())
    }

    /// Whether a number surely means the same node in both.
    pub(crate) fn is(&self, other: &Nodes) -> bool {
        let [ours, theirs] =
            [self, other].map(|nodes| nodes.table.held().iter().map(Column::identity));
        self.key == other.key && ours.eq(theirs)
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

    /// Its edges in one piece. After it has grown, the first call rebuilds them.
    pub(crate) fn topology(&self, ctx: &Context) -> Result<&Arc<Topology>> {
        get_or_try(&self.topology, || {
            let weights = self.weights.as_ref().map(|(_, weights)| weights.clone());
            Ok(Arc::new(Topology::new(self.layers.flattened(ctx, self.node_counts())?, weights)))
        })
    }
}
