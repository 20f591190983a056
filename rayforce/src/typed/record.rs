//! Structs into tables, and out again.

use std::borrow::Borrow;
use std::iter::FusedIterator;
use std::ops::Range;

use super::cell::{Cell, Holdable};
use super::codec::{Destination, RowReader, RowWriter, Writer, decode, decode_column};
use super::layout::Name;
use super::lookup::Found;
use super::scope::{Col, Columns, Scope};
use super::shape::Shape;
use crate::data::{Column, DataType, Field, Frame, MORSEL, Primitive};
use crate::query::Table;
use crate::runtime::Result;
use crate::runtime::hints::prefer_huge_pages;

/// A struct that is one row of a table: one with [`#[derive(Table)]`](derive@crate::Table), or the
/// row type that [`rayfall!`](crate::rayfall) makes for a query's outputs.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a row type",
    note = "a struct needs `#[derive(Table)]`, and a dynamic table needs `.typed::<Row>()`",
    note = "after a join, an `update`, a `window` or `ungroup`, list the outputs or add an `into:`"
)]
pub trait Record: Scope<This = Self> + Sized {
    /// A tree with an `Entry` for each field.
    #[doc(hidden)]
    type Entries;
    /// A tree of the types that its fields are declared with.
    #[doc(hidden)]
    type Declared;
    /// A hit for itself and the name of its `#[key]`, if it has one.
    #[doc(hidden)]
    type Keyed: Found;
    #[doc(hidden)]
    const NAMES: &'static [Name];
    #[doc(hidden)]
    const SHAPES: &'static [Shape];

    #[doc(hidden)]
    fn read(row: RowReader<'_>) -> Self;

    #[doc(hidden)]
    fn write(&self, row: &mut RowWriter<'_>);

    /// The name and type of each of its columns.
    fn fields() -> Vec<Field> {
        fields(Self::NAMES, Self::SHAPES)
    }
}

/// A [`Record`] whose every value fits its column, so that its rows can be collected into a table.
/// One with a field from `chrono` or `rust_decimal` needs [`Table::from_rows`].
#[diagnostic::on_unimplemented(
    message = "a row of `{Self}` may hold a value that its column cannot",
    note = "`Table::from_rows(rows)` returns a `Result`"
)]
pub trait AlwaysFits: Record {}

#[diagnostic::do_not_recommend]
impl<S: Record<Declared: Holdable>> AlwaysFits for S {}

/// A row type whose rows can become Rust values: a [`Record`], or the pairs that come from a join, an
/// `update` or a `window`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a row type",
    note = "a struct needs `#[derive(Table)]`, and a dynamic table needs `.typed::<Row>()`",
    note = "after `ungroup`, list the outputs or add an `into:`"
)]
pub trait Readable: Scope {
    /// One row: the struct itself, or a pair such as `(Trade, Option<Quote>)`.
    type Row;

    /// The type of the column at each position.
    #[doc(hidden)]
    fn dtypes() -> Vec<DataType>;

    #[doc(hidden)]
    fn read_row(row: RowReader<'_>) -> Self::Row;
}

#[diagnostic::do_not_recommend]
impl<S: Record> Readable for S {
    type Row = S;

    fn dtypes() -> Vec<DataType> {
        S::SHAPES.iter().map(|shape| shape.dtype).collect()
    }

    #[inline]
    fn read_row(row: RowReader<'_>) -> S {
        S::read(row)
    }
}

fn fields(names: &[Name], shapes: &[Shape]) -> Vec<Field> {
    let field = |(name, shape): (&Name, &Shape)| Field {
        name: name.column.into(),
        ty: shape.column_type(),
    };
    names.iter().zip(shapes).map(field).collect()
}

/// A frame of at least one column, whose types are declared by the struct and not by the data.
pub(super) fn declared(fields: Vec<Field>, columns: Vec<Column>) -> Frame {
    let len = columns[0].len();
    Frame::from_parts(fields.into(), columns, len)
}

/// Writes the rows with these numbers. Unless it ran out, it gives the least that remain.
type WriteRows<'w> = dyn FnMut(&mut [Writer], Range<usize>) -> Option<usize> + 'w;

fn build(fields: Vec<Field>, write_rows: &mut WriteRows<'_>) -> Result<Frame> {
    const BATCH: usize = 4 * MORSEL;
    let mut writers: Vec<Writer> = fields.iter().map(|field| Writer::new(field.ty.dtype)).collect();
    let mut done = 0;
    while let Some(left) = write_rows(&mut writers, done..done + BATCH) {
        done += BATCH;
        // With no hint of the length, the room doubles.
        let all = done as f64 + if left == 0 { done } else { left } as f64;
        writers.iter_mut().try_for_each(|writer| writer.drain(done as f64 / all))?;
    }
    let columns =
        writers.into_iter().zip(&fields).map(|(writer, field)| writer.finish(&field.name));
    let columns = columns.collect::<Result<_>>()?;
    Ok(declared(fields, columns))
}

// The bound is on the method, so that a table without a row type gets `Readable`'s error.
impl<S> Table<S> {
    /// Its rows, as structs or pairs of them. The iterator holds a snapshot, so it may outlive the table.
    pub fn rows<R>(&self) -> Rows<R>
    where
        S: Readable<Row = R>,
    {
        let mut columns: Vec<_> = S::layout().order().zip(self.frame().held()).collect();
        columns.sort_unstable_by_key(|(position, _)| *position);
        let types = columns.iter().map(|(_, column)| column.dtype());
        debug_assert!(types.eq(S::dtypes()), "{:?}", self.fields());
        Rows {
            columns: columns.into_iter().map(|(_, column)| column.clone()).collect(),
            unread: 0..self.nrows(),
            ready: Vec::new().into_iter(),
            decode: |columns, rows, decoded| decode(columns, rows, decoded, S::read_row),
        }
    }
}

impl<S: Record> Table<S> {
    /// A table of these rows, or of references to them. Fails, naming the row and the column, on a
    /// value that its column cannot hold. Rows that [always fit](AlwaysFits) can also be collected.
    pub fn from_rows(rows: impl IntoIterator<Item = impl Borrow<S>>) -> Result<Table<S>> {
        let mut rows = rows.into_iter();
        let mut write = |columns: &mut [Writer], numbers: Range<usize>| {
            for number in numbers {
                let row = rows.next()?;
                row.borrow().write(&mut RowWriter(Destination::Columns(columns, number)));
            }
            Some(rows.size_hint().0)
        };
        build(S::fields(), &mut write).map(Table::from_frame)
    }

    /// Lends a column of numbers or times, chosen by its field. Fails only if the column must be
    /// copied into one piece, and the memory budget forbids that.
    ///
    /// ```
    /// use rayforce::Table;
    ///
    /// #[derive(Table)]
    /// struct Reading { celsius: f64, place: Option<String> }
    ///
    /// let readings = Table::from_iter([Reading { celsius: 4.5, place: None }]);
    /// assert_eq!(readings.slice(|c| c.celsius)?, [4.5]);
    /// assert_eq!(readings.values(|c| c.place), [None]);
    /// # Ok::<(), rayforce::RayError>(())
    /// ```
    pub fn slice<T: Primitive>(&self, field: impl FnOnce(S::Cols<()>) -> Col<T>) -> Result<&[T]> {
        self.chosen(field).as_slice()
    }

    /// Copies out a column of any type, chosen as for [`Self::slice`].
    pub fn values<T: Cell>(&self, field: impl FnOnce(S::Cols<()>) -> Col<T>) -> Vec<T> {
        decode_column(self.chosen(field))
    }

    pub(super) fn chosen<T>(&self, field: impl FnOnce(S::Cols<()>) -> Col<T>) -> &Column {
        &self.frame().held()[field(Columns::ALL).position]
    }
}

impl<S: AlwaysFits> FromIterator<S> for Table<S> {
    fn from_iter<I: IntoIterator<Item = S>>(rows: I) -> Self {
        Table::from_rows(rows).expect("these rows always fit")
    }
}

impl<'r, S: AlwaysFits> FromIterator<&'r S> for Table<S> {
    fn from_iter<I: IntoIterator<Item = &'r S>>(rows: I) -> Self {
        Table::from_rows(rows).expect("these rows always fit")
    }
}

/// A table with no rows.
impl<S: Record> Default for Table<S> {
    fn default() -> Self {
        Table::from_rows(std::iter::empty::<S>()).expect("there is no value to refuse")
    }
}

impl<S: Readable> IntoIterator for &Table<S> {
    type Item = S::Row;
    type IntoIter = Rows<S::Row>;

    fn into_iter(self) -> Rows<S::Row> {
        self.rows()
    }
}

impl<S: Readable> IntoIterator for Table<S> {
    type Item = S::Row;
    type IntoIter = Rows<S::Row>;

    fn into_iter(self) -> Rows<S::Row> {
        self.rows()
    }
}

/// The rows of a table, from [`Table::rows`].
#[must_use]
pub struct Rows<S> {
    columns: Vec<Column>,
    unread: Range<usize>,
    ready: std::vec::IntoIter<S>,
    decode: fn(&[Column], Range<usize>, &mut Vec<S>),
}

impl<S> Rows<S> {
    /// The rows that are left. For a large table this is several times quicker than `collect`.
    pub fn into_vec(self) -> Vec<S> {
        let mut rows = Vec::with_capacity(self.len());
        prefer_huge_pages(&mut rows);
        rows.extend(self.ready);
        (self.decode)(&self.columns, self.unread, &mut rows);
        rows
    }
}

impl<S> Iterator for Rows<S> {
    type Item = S;

    #[inline]
    fn next(&mut self) -> Option<S> {
        self.ready.next().or_else(|| self.nth(0))
    }

    fn nth(&mut self, skipped: usize) -> Option<S> {
        let Some(beyond) = skipped.checked_sub(self.ready.len()) else {
            return self.ready.nth(skipped);
        };
        let start = self.unread.start.saturating_add(beyond).min(self.unread.end);
        self.unread.start = self.unread.end.min(start + MORSEL);
        let mut ready = Vec::new();
        (self.decode)(&self.columns, start..self.unread.start, &mut ready);
        self.ready = ready.into_iter();
        self.ready.next()
    }

    #[inline]
    fn fold<B, F: FnMut(B, S) -> B>(mut self, mut total: B, mut add: F) -> B {
        while let Some(first) = self.next() {
            total = add(total, first);
            total = std::mem::take(&mut self.ready).fold(total, &mut add);
        }
        total
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.ready.len() + self.unread.len();
        (len, Some(len))
    }
}

impl<S> ExactSizeIterator for Rows<S> {}

impl<S> FusedIterator for Rows<S> {}
