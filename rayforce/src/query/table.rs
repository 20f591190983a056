//! Tables.

use std::fmt;
use std::marker::PhantomData;

use serde::{Serialize, Serializer};

use super::Query;
use crate::data::{Column, Field, Frame, Growing, Sym, Value};
use crate::plan::{Relation, unknown_column};
use crate::runtime::{Result, bail};

/// The row type of a table whose columns are known only at run time.
#[derive(Clone, Copy, Debug)]
pub enum Dynamic {}

/// Columns of equal length, whose rows are of type `S`. A clone is a cheap snapshot.
///
/// ```
/// use rayforce::{Table, Value};
///
/// let table = Table::new(&["sym", "size"], &[Value::sym_vec(&["A", "B"]), Value::vec(&[10_i64, 20])])?;
/// assert_eq!(table.shape(), (2, 2));
/// assert_eq!(table.column("size")?.as_slice::<i64>()?, [10, 20]);
/// # Ok::<(), rayforce::RayError>(())
/// ```
pub struct Table<S = Dynamic> {
    pub(crate) contents: Growing,
    rows: PhantomData<fn() -> S>,
}

impl Table {
    /// A table of these vectors. Fails on an atom, a repeated name or unequal lengths.
    pub fn new(names: &[impl AsRef<str>], columns: &[Value]) -> Result<Table> {
        if names.len() != columns.len() {
            bail!(Domain, "{} names do not fit {} columns", names.len(), columns.len());
        }
        let named = names.iter().zip(columns).map(|(name, column)| match column {
            Value::Vector(column) => Ok((name.as_ref(), column.clone())),
            _ => bail!(Type, "the column `{}` is not a vector", name.as_ref()),
        });
        Table::from_columns(named.collect::<Result<Vec<_>>>()?)
    }

    /// A table of these columns. Fails on a repeated name or unequal lengths.
    pub fn from_columns(
        columns: impl IntoIterator<Item = (impl Into<Sym>, Column)>,
    ) -> Result<Table> {
        let named = columns.into_iter().map(|(name, column)| (name.into(), column));
        Frame::new(named).map(Table::from_frame)
    }
}

impl<S> Table<S> {
    /// The caller vouches that the frame's columns are those of `S`.
    pub(crate) fn from_frame(frame: Frame) -> Table<S> {
        Table { contents: Growing::Settled(frame), rows: PhantomData }
    }

    pub(crate) fn frame(&self) -> &Frame {
        self.contents.frame()
    }

    /// The number of rows.
    pub fn nrows(&self) -> usize {
        self.contents.len()
    }

    /// Whether it has no rows.
    pub fn is_empty(&self) -> bool {
        self.nrows() == 0
    }

    /// The numbers of rows and of columns.
    pub fn shape(&self) -> (usize, usize) {
        (self.nrows(), self.fields().len())
    }

    /// The name and type of each column.
    pub fn fields(&self) -> &[Field] {
        self.frame().fields()
    }

    /// The column of this name. Fails if there is none, or if it is in a file that is damaged.
    pub fn column(&self, name: &str) -> Result<&Column> {
        let unknown = || unknown_column(name, self.fields().iter().map(|field| &field.name));
        self.frame().column(self.frame().position(name).ok_or_else(unknown)?)
    }

    /// The same columns, without the row type.
    pub fn to_dynamic(&self) -> Table {
        Table::from_frame(self.frame().clone())
    }

    /// A query of all its rows, to build on.
    pub fn query(&self) -> Query<S> {
        Query::from_relation(Relation::scan(self.frame().clone()))
    }
}

impl<S> Clone for Table<S> {
    fn clone(&self) -> Self {
        Table { contents: self.contents.clone(), rows: PhantomData }
    }
}

/// Tables are equal when their column names, types and values are.
impl<S, T> PartialEq<Table<T>> for Table<S> {
    fn eq(&self, other: &Table<T>) -> bool {
        self.frame() == other.frame()
    }
}

/// Draws the table in a box. Past 20 rows, it shows the first and last 10. With a width, as in
/// `{:80}`, it shows only the columns that fit.
impl<S> fmt::Display for Table<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self.frame(), f)
    }
}

impl<S> fmt::Debug for Table<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{}", self.frame())
    }
}

/// A sequence of maps, from column name to value.
impl<S> Serialize for Table<S> {
    fn serialize<Z: Serializer>(&self, serializer: Z) -> Result<Z::Ok, Z::Error> {
        self.frame().serialize(serializer)
    }
}

impl<S> From<Table<S>> for Value {
    fn from(table: Table<S>) -> Value {
        Value::Table(table.frame().clone())
    }
}

impl From<Frame> for Table {
    fn from(frame: Frame) -> Table {
        Table::from_frame(frame)
    }
}
