//! Splayed and parted tables. `docs/storage-format.md` describes their files.
//!
//! A writer adds new files, and then commits them all with one rename. A reader maps the files that
//! one commit lists, and checks each block when it first reads it.

pub(crate) mod bundle;
mod column_reader;
mod column_writer;
mod directory;
pub(crate) mod disk;
mod format;
mod key;
mod listing;
mod open;
mod place;
mod segments;
pub(crate) mod single;
mod snapshot;
mod symbols;
mod transaction;

pub(crate) use format::Heading;
pub(crate) use key::Key;
pub(crate) use listing::{partitions_lacking, table_names};
pub(crate) use open::{Holding, open};
pub(crate) use place::Place;
pub(crate) use symbols::SymbolFiles;
pub(crate) use transaction::{Start, Transaction};
