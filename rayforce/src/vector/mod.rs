//! Embeddings: distances, exact search, and the HNSW index.

pub(crate) mod distance;
pub(crate) mod exact;
mod hnsw;
mod vectors;

pub(crate) use hnsw::{Hnsw, Settings};
pub(crate) use vectors::{Probe, Vectors};

/// A row that a search found.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Neighbour {
    /// Its number, from 0.
    pub row: usize,
    /// How far it is by the search's metric.
    pub distance: f64,
}
