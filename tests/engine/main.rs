//! The engine, through its public API.

mod csv;
mod model;
mod random;
mod regressions;
