//! The engine, through its public API.

mod csv;
mod random;
