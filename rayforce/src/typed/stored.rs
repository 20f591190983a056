//! Typed tables on disk.

use std::path::Path;

use super::check::conform_unread;
use super::record::Record;
use super::scope::Columns;
use super::update::Key;
use crate::query::{RowType, Store, Table};
use crate::runtime::Result;

/// Keeps tables of a row type on disk. Every [`Record`] has it.
///
/// Stored columns are matched to fields as by [`Table::typed`]. Names, types and nulls are checked
/// when the table is opened, and other limits on a field's values as they are read.
pub trait Stored: Record {
    /// [`Store::splayed`] for this row type.
    fn splayed(dir: impl AsRef<Path>) -> Store<Self> {
        Store::splayed(dir).of_rows(row_type::<Self>())
    }

    /// [`Store::parted`] for this row type.
    fn parted(root: impl AsRef<Path>, name: &str) -> Store<Self> {
        Store::parted(root, name).of_rows(row_type::<Self>())
    }

    /// Maps and checks all of a splayed table. [`Store::query`] reads only what a query needs.
    fn load_splayed(dir: impl AsRef<Path>, symbols: Option<&str>) -> Result<Table<Self>> {
        symbols.into_iter().fold(Self::splayed(dir), Store::symbols).load()
    }

    /// Maps and checks all of a parted table. [`Store::query`] reads only what a query needs.
    fn load_parted(root: impl AsRef<Path>, name: &str) -> Result<Table<Self>> {
        Self::parted(root, name).load()
    }
}

impl<S: Record> Stored for S {}

fn row_type<S: Record>() -> RowType {
    RowType {
        view: |frame| conform_unread(frame, S::fields(), S::SHAPES),
        fields: || {
            S::fields().into_iter().zip(S::SHAPES.iter().map(|shape| shape.domain)).collect()
        },
    }
}

impl<S: Record> Store<S> {
    /// Each of `rows` in turn replaces the first row with an equal key, or is appended. The key of a
    /// parted table must include the column that it is parted by.
    pub fn upsert<K: Key>(
        &self,
        key: impl FnOnce(S::Cols<()>) -> K,
        rows: &Table<S>,
    ) -> Result<()> {
        let keys = key(Columns::ALL).positions().into_iter().map(|at| S::NAMES[at].column.into());
        self.upsert_by(&keys.collect::<Vec<_>>(), rows)
    }
}
