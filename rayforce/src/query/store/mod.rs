//! Tables on disk.

mod change;
mod partitions;
#[cfg(test)]
mod tests;

use std::fmt;
use std::marker::PhantomData;
use std::path::Path;
use std::sync::Arc;

use self::change::Change;
use super::{CsvOptions, Dynamic, Options, Query, Table};
use crate::data::{Column, Domain, Field, Frame, Sym, Value};
use crate::plan::{Expr, Relation, Step};
use crate::runtime::{Context, Result, bail};
use crate::store::tables::{self, Holding, Key, Place, Start, SymbolFiles, Transaction, single};

/// The place on disk of a table whose rows are of type `S`. Making one touches no file.
///
/// Each write is atomic and durable. Writers in any thread or process take turns, and readers keep
/// their snapshots. For a row type, start from [`Stored`](crate::Stored).
///
/// ```
/// use rayforce::{Store, Table, Value, col};
///
/// # let root = std::env::temp_dir().join(format!("rayforce-doc-{}", std::process::id()));
/// let sales = Store::parted(&root, "sales").by("year");
/// sales.save(&Table::new(&["year", "n"], &[Value::vec(&[2024_i64, 2025]), Value::vec(&[5_i64, 7])])?)?;
/// let recent = sales.query()?.filter(col("year").gt(2024));
/// assert!(recent.explain().contains("1 of 2 partitions"));
/// assert_eq!(recent.run()?.column("n")?.as_slice::<i64>()?, [7]);
/// # std::fs::remove_dir_all(root).unwrap();
/// # Ok::<(), rayforce::RayError>(())
/// ```
#[must_use]
pub struct Store<S = Dynamic> {
    untyped: Untyped,
    rows: PhantomData<fn() -> S>,
}

/// All of a store that is not generic.
#[derive(Clone)]
struct Untyped {
    place: Place,
    key: Option<Sym>,
    only: Option<Value>,
    row_type: Option<RowType>,
    options: Options,
    symbols: Arc<SymbolFiles>,
}

/// What a store needs of a row type.
#[derive(Clone, Copy)]
pub(crate) struct RowType {
    /// The stored columns as the row type's, checked as they are read.
    pub(crate) view: fn(&Frame) -> Result<Frame>,
    pub(crate) fields: fn() -> Vec<(Field, Domain)>,
}

/// Rows that are read from a file come in batches of this many.
const BATCH_ROWS: usize = 1 << 20;

impl Store {
    /// A table in one directory, with a file for each column.
    pub fn splayed(dir: impl AsRef<Path>) -> Store {
        Store::at(Place::Splayed { dir: dir.as_ref().into(), symbols: None })
    }

    /// A table with a splayed partition `root/<key>/name` for each value of a date or integer column.
    pub fn parted(root: impl AsRef<Path>, name: &str) -> Store {
        Store::at(Place::Parted { root: root.as_ref().into(), name: name.into() })
    }

    fn at(place: Place) -> Store {
        let (key, only, row_type, options, symbols) = Default::default();
        Store {
            untyped: Untyped { place, key, only, row_type, options, symbols },
            rows: PhantomData,
        }
    }

    pub(crate) fn of_rows<S>(self, row_type: RowType) -> Store<S> {
        Store { untyped: Untyped { row_type: Some(row_type), ..self.untyped }, rows: PhantomData }
    }

    /// Each of `rows` in turn replaces the first row with equal `keys`, or is appended, as in
    /// [`Query::upsert`]. The keys of a parted table must include the column that it is parted by.
    pub fn upsert(
        &self,
        keys: impl IntoIterator<Item = impl Into<Sym>>,
        rows: &Table,
    ) -> Result<()> {
        self.upsert_by(&keys.into_iter().map(Into::into).collect::<Vec<_>>(), rows)
    }

    /// Drops the rows where `condition` is true.
    pub fn delete(&self, condition: Expr) -> Result<()> {
        self.change(|rows| rows.delete(condition))
    }

    /// The table, which reads its columns when they are wanted.
    pub(crate) fn open(&self) -> Result<Table> {
        self.untyped.open().map(Table::from_frame)
    }

    /// Replaces the table with a CSV file's rows, `rows` to a partition.
    pub(crate) fn save_csv_numbered(
        &self,
        path: &Path,
        options: &CsvOptions,
        rows: usize,
    ) -> Result<()> {
        self.untyped.write(Start::Empty, |change| change.add_numbered(path, options, rows))
    }
}

impl<S> Store<S> {
    /// Keeps a splayed table's symbols in this file, which other tables may share. Otherwise it has
    /// one of its own. The partitions of a parted table always share `root/.sym`.
    pub fn symbols(mut self, path: impl AsRef<Path>) -> Store<S> {
        if let Place::Splayed { symbols, .. } = &mut self.untyped.place {
            *symbols = Some(path.as_ref().into());
        }
        self
    }

    /// Names the column that a new parted table is split by. The default is `date`, or else `part`.
    /// A table that exists remembers it.
    pub fn by(mut self, column: &str) -> Store<S> {
        self.untyped.key = Some(column.into());
        self
    }

    /// Reads and writes with these threads, memory and cancellation.
    pub fn with_options(mut self, options: Options) -> Store<S> {
        self.untyped.options = options;
        self
    }

    /// One partition of a parted table, as a store: `save` replaces it and leaves the others.
    pub fn partition(&self, key: impl Into<Value>) -> Store<S> {
        Store {
            untyped: Untyped { only: Some(key.into()), ..self.untyped.clone() },
            rows: PhantomData,
        }
    }

    /// Opens a snapshot, reading no column. Queries that start from it read only what they need, and
    /// fail if that is damaged. Keep it to run many.
    ///
    /// Fails if there is no table, or if its columns do not fit `S`.
    pub fn query(&self) -> Result<Query<S>> {
        self.untyped.open().map(|frame| Query::from_relation(Relation::scan(frame)))
    }

    /// Maps and checks the whole table, without copying it.
    pub fn load(&self) -> Result<Table<S>> {
        self.query()?.run_with(&self.untyped.options)
    }

    /// Replaces the table, creating its directories. It removes no file that is not the old table's.
    pub fn save(&self, table: &Table<S>) -> Result<()> {
        self.untyped.replace(|change| change.add(table.frame()))
    }

    /// Adds rows, creating the table if need be. Columns are matched by name. The rows may lack some,
    /// which are then null, or bring new ones, which are null in the old rows, but not both.
    pub fn append(&self, rows: &Table<S>) -> Result<()> {
        self.untyped.write(Start::Any, |change| change.add(rows.frame()))
    }

    /// [`Self::save`] for the rows of a CSV file of any size, in bounded memory.
    pub fn save_csv(&self, path: impl AsRef<Path>, options: &CsvOptions) -> Result<()> {
        let path = path.as_ref();
        self.untyped.replace(|change| change.add_csv(path, options))
    }

    /// [`Self::append`] for the rows of a CSV file of any size, in bounded memory.
    pub fn append_csv(&self, path: impl AsRef<Path>, options: &CsvOptions) -> Result<()> {
        let path = path.as_ref();
        self.untyped.write(Start::Any, |change| change.add_csv(path, options))
    }

    /// Replaces the rows with a query of them, while other writers wait. Only the files that differ
    /// are written.
    ///
    /// A `delete` reads just the partitions that its condition needs. Any other query's whole result
    /// is computed, so narrow a large table with [`Self::partition`] first.
    pub fn change(&self, change: impl FnOnce(Query<S>) -> Query<S>) -> Result<()> {
        self.try_change(|rows| Ok(change(Query::from_relation(rows)).relation().clone()))
    }

    pub(crate) fn try_change(
        &self,
        query: impl FnOnce(Relation) -> Result<Relation>,
    ) -> Result<()> {
        self.untyped.write(Start::Existing, |change| {
            let rows = Relation::scan(change.rows()?);
            let changed = query(rows.clone())?;
            match (changed.step(), changed.inputs()) {
                (Step::Delete(conditions), [input]) if input.is(&rows) => change.delete(conditions),
                _ => change.become_result(&changed),
            }
        })
    }

    pub(crate) fn upsert_by(&self, keys: &[Sym], rows: &Table<S>) -> Result<()> {
        self.untyped.write(Start::Any, |change| change.upsert(keys, rows.frame()))
    }
}

impl Untyped {
    fn only(&self) -> Result<Option<Key>> {
        if !self.place.is_parted() && (self.only.is_some() || self.key.is_some()) {
            bail!(Domain, "the {} is splayed, so it has no partitions", self.place);
        }
        self.only.as_ref().map(Key::of).transpose()
    }

    fn view(&self, frame: Frame) -> Result<Frame> {
        self.row_type.map_or(Ok(frame.clone()), |row_type| (row_type.view)(&frame))
    }

    fn open(&self) -> Result<Frame> {
        self.view(tables::open(
            &self.options.started().context(),
            &self.place,
            self.only()?,
            Holding::Mapped,
        )?)
    }

    fn replace(&self, add: impl FnOnce(&mut Change) -> Result<()>) -> Result<()> {
        match self.only()? {
            None => self.write(Start::Empty, add),
            key => self.write(Start::Any, |change| {
                change.transaction.clear(key).and_then(|()| add(change))
            }),
        }
    }

    fn write(&self, start: Start, act: impl FnOnce(&mut Change) -> Result<()>) -> Result<()> {
        let store = &Untyped { options: self.options.started().into_owned(), ..self.clone() };
        let (only, ctx) = (self.only()?, store.options.context());
        let transaction = Transaction::begin(ctx, &self.place, &self.symbols, start)?;
        let mut change = Change { store, transaction, only, is_new: start == Start::Empty };
        act(&mut change).and_then(|()| change.transaction.commit())
    }
}

impl<S> Clone for Store<S> {
    fn clone(&self) -> Self {
        Store { untyped: self.untyped.clone(), rows: PhantomData }
    }
}

impl<S> fmt::Debug for Store<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Store").field(&self.untyped.place).finish()
    }
}

fn splayed<S>(dir: &Path, symbols: Option<&str>) -> Store<S> {
    let place = Place::Splayed { dir: dir.into(), symbols: symbols.map(Into::into) };
    Store { untyped: Store::at(place).untyped, rows: PhantomData }
}

impl<S> Table<S> {
    /// [`Store::save`] in a splayed store, with a shared symbol file or one of its own.
    pub fn save_splayed(&self, dir: impl AsRef<Path>, symbols: Option<&str>) -> Result<()> {
        splayed(dir.as_ref(), symbols).save(self)
    }
}

impl Table {
    /// Opens a snapshot of a splayed table. Its columns are read, and checked, when they are wanted.
    /// `symbols` is needed only if a shared symbol file has moved.
    pub fn load_splayed(dir: impl AsRef<Path>, symbols: Option<&str>) -> Result<Table> {
        splayed(dir.as_ref(), symbols).open()
    }

    /// Like [`Self::load_splayed`], for all of `root/<key>/name`. The keys are its first column.
    pub fn load_parted(root: impl AsRef<Path>, name: &str) -> Result<Table> {
        Store::parted(root, name).open()
    }
}

impl Column {
    /// Writes it to one `.col` file, atomically and durably.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        single::save(&Context::global(), self, path.as_ref())
    }

    /// Reads and checks a file that [`Self::save`] wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Column> {
        single::load(&Context::global(), path.as_ref())
    }

    /// Like [`Self::load`], but maps the file. No other program may change it while the column lives.
    pub fn map(path: impl AsRef<Path>) -> Result<Column> {
        single::map(&Context::global(), path.as_ref())
    }
}
