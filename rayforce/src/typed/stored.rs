//! Typed tables on disk.

use super::Record;

/// Keeps tables of a row type on disk. Every [`Record`] has it.
pub trait Stored: Record {}

impl<S: Record> Stored for S {}
