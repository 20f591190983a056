//! Graphs: their edges in compressed rows, and the algorithms on those.
//!
//! Here a node is its row in a table of nodes, and an edge its row in a table of edges.

pub(crate) mod algorithms;
mod bitmap;
mod csr;
mod layers;
mod network;
pub(crate) mod pattern;
mod topology;

pub(crate) use bitmap::Bitmap;
pub(crate) use csr::Csr;
pub(crate) use layers::{Layers, Neighbours};
pub(crate) use network::{Network, Nodes};
pub(crate) use topology::Topology;

/// The most nodes of a set, and the most edges of a graph. Their numbers are stored as `i32`.
pub(crate) const MOST: usize = i32::MAX as usize;
