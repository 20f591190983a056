//! A column: shared, immutable chunks of one type.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use arrow_buffer::{Buffer, ScalarBuffer};

use super::word::Width;
use super::{Chunk, ColumnBuilder, DataType, Dictionary, Layout, Stats, Sym, Value, Values};
use crate::runtime::Result;

/// Values of one type, any of which may be null. It never changes, so a clone is a cheap snapshot.
///
/// ```
/// use rayforce::{Column, Value};
///
/// let prices = Column::from(vec![1.5, 2.5]);
/// assert_eq!(prices.as_slice::<f64>()?, [1.5, 2.5]);
/// let sizes: Column = [Some(10_i64), None].into_iter().collect();
/// assert_eq!(sizes.get(0), Some(Value::I64(10)));
/// assert_eq!(sizes.null_count(), 1);
/// # Ok::<(), rayforce::RayError>(())
/// ```
#[derive(Clone)]
pub struct Column(pub(super) Arc<Chunks>);

pub(super) struct Chunks {
    pub(super) dtype: DataType,
    pub(super) dictionary: Option<Arc<Dictionary>>,
    /// Shared whole between snapshots, so that an append does not pay for their number.
    pub(super) sealed: Arc<[Part]>,
    /// The latest appends: a few small chunks, merged as they pile up.
    pub(super) tail: Vec<Part>,
    pub(super) stats: OnceLock<Stats>,
    /// What `as_slice` lends, if that needed a copy.
    pub(super) flat: OnceLock<Buffer>,
}

/// A chunk, never empty, and the row at which it starts.
#[derive(Clone)]
pub(super) struct Part {
    pub(super) start: usize,
    pub(super) chunk: Arc<Chunk>,
}

impl Part {
    pub(super) fn rows(&self) -> Range<usize> {
        self.start..self.start + self.chunk.len
    }
}

impl Column {
    pub(super) fn from_parts(
        dtype: DataType,
        dictionary: Option<Arc<Dictionary>>,
        sealed: Arc<[Part]>,
        tail: Vec<Part>,
    ) -> Column {
        let dictionary = (dtype == DataType::Sym).then(|| dictionary.unwrap_or_default());
        let (stats, flat) = (OnceLock::new(), OnceLock::new());
        Column(Arc::new(Chunks { dtype, dictionary, sealed, tail, stats, flat }))
    }

    pub(crate) fn from_chunks(
        dtype: DataType,
        dictionary: Option<Arc<Dictionary>>,
        chunks: impl IntoIterator<Item = impl Into<Arc<Chunk>>>,
    ) -> Column {
        let mut end = 0;
        let chunks = chunks.into_iter().map(Into::into).filter(|chunk| chunk.len > 0);
        let parts = chunks.map(|chunk| {
            end += chunk.len;
            Part { start: end - chunk.len, chunk }
        });
        Column::from_parts(dtype, dictionary, parts.collect(), Vec::new())
    }

    /// A column of words with no nulls.
    pub(crate) fn from_words(dtype: DataType, width: Width, words: Buffer) -> Column {
        let chunk = Chunk::new(words.len() / width.bytes(), Values::Words(width, words), None);
        Column::from_chunks(dtype, None, [chunk])
    }

    /// A column whose row `i` is the items from `offsets[i]` to `offsets[i + 1]`.
    pub(crate) fn from_lists(offsets: ScalarBuffer<i64>, items: Column) -> Column {
        let (dtype, len) = (items.dtype().list(), offsets.len() - 1);
        Column::from_chunks(dtype, None, [Chunk::new(len, Values::Lists { offsets, items }, None)])
    }

    /// A column of this type. Fails if a value that is not null has another type.
    pub fn from_values(dtype: DataType, values: impl IntoIterator<Item = Value>) -> Result<Column> {
        let mut builder = ColumnBuilder::new(dtype);
        values.into_iter().try_for_each(|value| builder.push_value(&value))?;
        Ok(builder.finish())
    }

    /// The type of its values.
    pub fn dtype(&self) -> DataType {
        self.0.dtype
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.0.tail.last().or(self.0.sealed.last()).map_or(0, |part| part.rows().end)
    }

    /// Whether it has no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of nulls.
    pub fn null_count(&self) -> usize {
        self.parts().map(|part| part.chunk.null_count()).sum()
    }

    /// The value in a row, or `None` past the end.
    pub fn get(&self, row: usize) -> Option<Value> {
        (row < self.len()).then(|| self.value(row))
    }

    /// Its values, in order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator + '_ {
        (0..self.len()).map(|row| self.value(row))
    }

    /// Those of these rows that exist, sharing their memory.
    pub fn slice(&self, rows: Range<usize>) -> Column {
        if rows.start == 0 && rows.end >= self.len() {
            return self.clone();
        }
        let pieces = self.pieces(rows).map(|(chunk, rows)| match rows.len() == chunk.len {
            true => chunk.clone(),
            false => Arc::new(chunk.slice(rows.start, rows.len())),
        });
        Column::from_chunks(self.dtype(), self.0.dictionary.clone(), pieces)
    }

    pub(crate) fn dictionary(&self) -> Option<&Arc<Dictionary>> {
        self.0.dictionary.as_ref()
    }

    /// The widest storage among its chunks, if it holds words.
    pub(crate) fn width(&self) -> Option<Width> {
        let width = |part: &Part| match part.chunk.values {
            Values::Words(width, _) => Some(width),
            _ => None,
        };
        self.parts().filter_map(width).max()
    }

    pub(crate) fn chunk_count(&self) -> usize {
        self.0.sealed.len() + self.0.tail.len()
    }

    /// The offsets and items of a list column of one chunk. A null has no items.
    pub(crate) fn lists(&self) -> Option<(&[i64], &Column)> {
        match &self.only_chunk()?.values {
            Values::Lists { offsets, items } => Some((offsets, items)),
            _ => None,
        }
    }

    pub(super) fn only_chunk(&self) -> Option<&Chunk> {
        self.parts().next().filter(|_| self.chunk_count() == 1).map(|part| &*part.chunk)
    }

    pub(super) fn parts(&self) -> impl Iterator<Item = &Part> {
        self.0.sealed.iter().chain(&self.0.tail)
    }

    fn parts_from(&self, row: usize) -> impl Iterator<Item = &Part> {
        fn from(parts: &[Part], row: usize) -> &[Part] {
            &parts[parts.partition_point(|part| part.rows().end <= row)..]
        }
        from(&self.0.sealed, row).iter().chain(from(&self.0.tail, row))
    }

    /// The part that holds a row, which must exist.
    #[inline]
    pub(super) fn part_at(&self, row: usize) -> &Part {
        self.parts_from(row).next().expect("the row is within the column")
    }

    /// The chunks that hold these rows, each with its own numbers for them.
    pub(super) fn pieces(
        &self,
        rows: Range<usize>,
    ) -> impl Iterator<Item = (&Arc<Chunk>, Range<usize>)> {
        self.parts_from(rows.start).map_while(move |part| {
            let (start, end) = (rows.start.max(part.start), rows.end.min(part.rows().end));
            (start < end).then(|| (&part.chunk, start - part.start..end - part.start))
        })
    }

    /// The chunk that holds a row and its number there, unless the row is null.
    #[inline]
    fn cell(&self, row: usize) -> Option<(&Chunk, usize)> {
        let part = self.part_at(row);
        Some((&*part.chunk, row - part.start)).filter(|(chunk, row)| chunk.is_valid(*row))
    }

    /// The word or boolean in a row; `None` for a null.
    #[inline]
    pub(crate) fn word(&self, row: usize) -> Option<u64> {
        self.cell(row).map(|(chunk, row)| chunk.word(row))
    }

    #[inline]
    pub(crate) fn sym(&self, row: usize) -> Option<&Sym> {
        self.dictionary()?.get(self.word(row)? as usize)
    }

    /// The string, symbol or guid in a row; `None` for a null.
    #[inline]
    pub(crate) fn bytes(&self, row: usize) -> Option<&[u8]> {
        match self.dtype() {
            DataType::Sym => self.sym(row).map(|sym| sym.as_bytes()),
            _ => self.cell(row).map(|(chunk, row)| chunk.bytes(row)),
        }
    }

    pub(crate) fn value(&self, row: usize) -> Value {
        let dtype = self.dtype();
        let value = match Layout::of(dtype) {
            _ if dtype == DataType::Sym => self.sym(row).cloned().map(Value::Sym),
            Layout::Bits | Layout::Words => {
                self.word(row).map(|word| Value::from_word(dtype, word))
            }
            Layout::Bytes => self.bytes(row).map(|bytes| Value::from_bytes(dtype, bytes)),
            // A null among mixed values keeps its own type.
            Layout::Boxed if dtype == DataType::Any => {
                let part = self.part_at(row);
                Some(part.chunk.boxed(row - part.start))
            }
            Layout::Boxed => self.cell(row).map(|(chunk, row)| chunk.boxed(row)),
        };
        value.unwrap_or(Value::Null(dtype))
    }
}

/// Columns are equal when their types and values are, however they are stored.
impl PartialEq for Column {
    fn eq(&self, other: &Column) -> bool {
        self.dtype() == other.dtype() && self.iter().eq(other.iter())
    }
}
