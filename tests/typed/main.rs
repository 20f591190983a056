//! The derives and `rayfall!`, as a user meets them.

mod agreement;
mod changes;
mod conversion;
mod decimals;
mod derive;
mod fixtures;
#[cfg(feature = "fields")]
mod foreign;
mod functions;
mod graph_tables;
mod graphs;
mod joins;
mod mistakes;
mod newtypes;
mod same_plans;
mod select;
mod service;
mod social;
mod vectors;
mod windows;
