//! The engine, through its public API.

mod changes;
mod columns;
mod csv;
mod fast_paths;
mod graph;
#[cfg(feature = "formats")]
mod interchange;
mod layout;
mod limits;
mod model;
mod plans;
mod random;
mod regressions;
mod scale;
mod service;
mod storage;
mod vectors;
