//! Moves single Rust values into columns and out of them.

use std::ops::Range;

use super::{Cell, Param};
use crate::data::{
    Cells, Column, ColumnBuilder, DataType, Dictionary, NarrowWords, Sym, Value, Vector, morsels,
};
use crate::runtime::{Context, RayError, Result};

/// Takes one value, in the form that columns hold it.
pub trait Sink {
    /// What taking it gives.
    type Out;

    /// Takes a null.
    fn null(self) -> Self::Out;
    /// Takes a boolean or an integer, or the bits of an `f64`.
    fn word(self, word: u64) -> Self::Out;
    /// Takes text or a guid.
    fn bytes(self, bytes: &[u8]) -> Self::Out;
    /// Takes a list.
    fn list<'i, T: Param + 'i>(self, items: impl Iterator<Item = &'i T>) -> Self::Out;
    /// Takes the news that no column can hold the value.
    fn refuse(self, why: RayError) -> Self::Out;
}

macro_rules! pushing_sinks {
    ($($target:ty),*) => {$(
        impl Sink for &mut $target {
            type Out = Result<()>;

            #[inline]
            fn null(self) -> Result<()> {
                self.push_null();
                Ok(())
            }

            #[inline(always)]
            fn word(self, word: u64) -> Result<()> {
                self.push_word(word);
                Ok(())
            }

            #[inline]
            fn bytes(self, bytes: &[u8]) -> Result<()> {
                self.push_bytes(bytes);
                Ok(())
            }

            fn list<'i, T: Param + 'i>(self, mut items: impl Iterator<Item = &'i T>) -> Result<()> {
                self.push_list(|builder| items.try_for_each(|item| item.write(&mut *builder)))
            }

            fn refuse(self, why: RayError) -> Result<()> {
                Err(why)
            }
        }
    )*};
}

pushing_sinks!(ColumnBuilder, Cells);

/// Makes a [`Value`] of this type.
pub(super) struct ToValue(pub(super) DataType);

impl Sink for ToValue {
    type Out = Result<Value>;

    fn null(self) -> Result<Value> {
        Ok(Value::Null(self.0))
    }

    #[inline]
    fn word(self, word: u64) -> Result<Value> {
        Ok(Value::from_word(self.0, word))
    }

    fn bytes(self, bytes: &[u8]) -> Result<Value> {
        Ok(Value::from_bytes(self.0, bytes))
    }

    fn list<'i, T: Param + 'i>(self, mut items: impl Iterator<Item = &'i T>) -> Result<Value> {
        let mut builder = ColumnBuilder::new(T::Cell::SHAPE.dtype);
        items.try_for_each(|item| item.write(&mut builder))?;
        Ok(Value::Vector(builder.finish()))
    }

    fn refuse(self, why: RayError) -> Result<Value> {
        Err(why)
    }
}

pub(super) fn to_value<T: Param + ?Sized>(value: &T) -> Result<Value> {
    value.write(ToValue(T::Cell::SHAPE.dtype))
}

/// Where the fields of a row go, in order.
pub struct RowWriter<'w>(pub(super) Destination<'w>);

pub(super) enum Destination<'w> {
    /// With the number of the row.
    Columns(&'w mut [Writer], usize),
    /// With whether its columns can hold the values so far.
    Cells(&'w mut Cells, &'w mut bool),
}

impl RowWriter<'_> {
    #[inline(always)]
    pub(super) fn put<T: Param>(&mut self, position: usize, value: Result<&T>) {
        match &mut self.0 {
            Destination::Columns(columns, row) => {
                let Writer { builder, refused, .. } = &mut columns[position];
                if let Err(why) = value.and_then(|value| value.write(builder)) {
                    refused.get_or_insert((*row, why));
                }
            }
            Destination::Cells(cells, fits) => {
                **fits &= value.and_then(|value| value.write(&mut **cells)).is_ok();
            }
        }
    }
}

/// One column of a table that is being collected.
pub(super) struct Writer {
    builder: ColumnBuilder,
    drained: NarrowWords,
    /// The first row that the column could not hold, and why.
    refused: Option<(usize, RayError)>,
}

impl Writer {
    pub(super) fn new(dtype: DataType) -> Writer {
        Writer {
            builder: ColumnBuilder::new(dtype),
            drained: NarrowWords::new(dtype),
            refused: None,
        }
    }

    pub(super) fn drain(&mut self, progress: f64) -> Result<()> {
        self.builder.drain(&Context::global(), &mut self.drained, progress)
    }

    pub(super) fn finish(self, name: &str) -> Result<Column> {
        let Some((row, why)) = self.refused else {
            return self.builder.finish_after(&Context::global(), self.drained);
        };
        let message = format!("row {row} of the column `{name}`: {}", why.message());
        Err(RayError::new(why.kind(), message))
    }
}

/// One value of a morsel.
#[derive(Clone, Copy)]
pub struct Lane<'v> {
    pub(super) vector: &'v Vector<'v>,
    /// With one, the vector holds codes; without, symbols are text.
    pub(super) words: &'v [u64],
    pub(super) dictionary: Option<&'v Dictionary>,
    pub(super) lane: usize,
}

impl<'v> Lane<'v> {
    #[inline]
    pub(super) fn is_valid(self) -> bool {
        self.vector.valid.get(self.lane)
    }

    #[inline]
    pub(super) fn bit(self) -> bool {
        self.vector.bits.get(self.lane)
    }

    #[inline]
    pub(super) fn word(self) -> u64 {
        self.words[self.lane]
    }

    #[inline]
    pub(super) fn bytes(self) -> &'v [u8] {
        self.vector.texts.get(self.lane)
    }

    #[inline]
    fn interned(self) -> Option<&'v Sym> {
        self.dictionary?.get(self.word() as usize)
    }

    /// The text of a string or a symbol.
    #[inline]
    pub fn text(self) -> &'v str {
        self.interned().map_or_else(|| self.vector.texts.str(self.lane), Sym::as_str)
    }

    #[inline]
    pub(super) fn sym(self) -> Sym {
        self.interned().map_or_else(|| Sym::new(self.text()), Sym::clone)
    }

    pub(super) fn items<T: Cell>(self) -> Vec<T> {
        match &self.vector.values[self.lane] {
            Value::Vector(items) => decode_column(items),
            _ => Vec::new(),
        }
    }
}

/// One row of a morsel of several columns.
#[derive(Clone, Copy)]
pub struct RowReader<'v> {
    columns: &'v [Lane<'v>],
    lane: usize,
}

impl<'v> RowReader<'v> {
    /// The row without its first `columns`.
    #[inline]
    pub(super) fn skip(self, columns: usize) -> Self {
        RowReader { columns: &self.columns[columns..], ..self }
    }

    /// Its value in a column.
    #[inline]
    pub fn at(self, column: usize) -> Lane<'v> {
        Lane { lane: self.lane, ..self.columns[column] }
    }
}

impl<'v> Lane<'v> {
    pub(super) fn new(
        vector: &'v Vector<'v>,
        dictionary: Option<&'v Dictionary>,
        lane: usize,
    ) -> Self {
        Lane { vector, words: vector.words(), dictionary, lane }
    }
}

/// Adds what `read` makes of each of these rows to `decoded`.
pub(super) fn decode<T>(
    columns: &[Column],
    rows: Range<usize>,
    decoded: &mut Vec<T>,
    read: impl Fn(RowReader<'_>) -> T,
) {
    decoded.reserve(rows.len());
    each_morsel(columns, rows, &mut |columns, len| {
        decoded.extend((0..len).map(|lane| read(RowReader { columns, lane })))
    });
}

fn each_morsel(columns: &[Column], rows: Range<usize>, visit: &mut dyn FnMut(&[Lane<'_>], usize)) {
    let mut vectors = Vec::from_iter(columns.iter().map(|_| Vector::default()));
    for morsel in morsels(rows) {
        columns
            .iter()
            .zip(&mut vectors)
            .for_each(|(column, vector)| column.read(morsel.clone(), vector));
        let lanes = columns.iter().zip(&vectors);
        let lanes = lanes
            .map(|(column, vector)| Lane::new(vector, column.dictionary().map(|all| &**all), 0));
        visit(&Vec::from_iter(lanes), morsel.len());
    }
}

pub(super) fn decode_column<T: Cell>(column: &Column) -> Vec<T> {
    let mut decoded = Vec::new();
    decode(std::slice::from_ref(column), 0..column.len(), &mut decoded, |row| T::read(row.at(0)));
    decoded
}
