//! Graphs.

mod algorithms;
