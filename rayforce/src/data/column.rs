//! A column: shared, immutable chunks of one type.

use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

use arrow_buffer::{BooleanBuffer, Buffer, ScalarBuffer};

use super::key_index::Stamp;
use super::parts::{Part, Parts};
use super::word::Width;
use super::{
    Chunk, ColumnBuilder, DataType, Dictionary, Layout, Sym, Value, Values, Vector, morsels,
};
use crate::runtime::{Context, Result};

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
    pub(super) parts: Parts,
    /// What `as_slice` lends, if that needed a copy.
    pub(super) flat: OnceLock<Buffer>,
    /// The index of the latest upsert that it was a key of.
    pub(super) stamp: Mutex<Option<Stamp>>,
}

impl Column {
    #[inline]
    pub(super) fn from_parts(
        dtype: DataType,
        dictionary: Option<Arc<Dictionary>>,
        parts: Parts,
    ) -> Column {
        let dictionary = (dtype == DataType::Sym).then(|| dictionary.unwrap_or_default());
        let (flat, stamp) = Default::default();
        Column(Arc::new(Chunks { dtype, dictionary, parts, flat, stamp }))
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
        Column::from_parts(dtype, dictionary, Parts::new(parts.collect()))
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
        builder.finish().scaled_if_exact(&Context::global())
    }

    /// A list of any values.
    pub(crate) fn from_list(values: impl IntoIterator<Item = Value>) -> Column {
        let values = Vec::from_iter(values);
        let nulls = values
            .iter()
            .any(Value::is_null)
            .then(|| values.iter().map(|value| !value.is_null()).collect());
        Column::from_chunks(
            DataType::Any,
            None,
            [Chunk::new(values.len(), Values::Mixed(values.into()), nulls)],
        )
    }

    /// Its words, if they lie in one buffer at full width and none is null.
    #[inline]
    pub(crate) fn plain_words(&self) -> Option<&[u64]> {
        match &self.0.parts.leaves[..] {
            [Part { chunk, .. }]
                if let (Values::Words(Width::Full, words), None, None) =
                    (&chunk.values, &chunk.nulls, &self.0.dictionary) =>
            {
                Some(words.typed_data())
            }
            _ => None,
        }
    }

    pub(crate) fn from_word_vec(dtype: DataType, words: Vec<u64>) -> Column {
        if words.is_empty() {
            return Column::from_parts(dtype, None, Parts::default());
        }
        let chunk = Chunk::new(words.len(), Values::Words(Width::Full, words.into()), None);
        Column::from_parts(
            dtype,
            None,
            Parts::of_leaves(vec![Part { start: 0, chunk: Arc::new(chunk) }]),
        )
    }

    /// The lanes of a vector of atoms, with symbols as text.
    pub(crate) fn from_vector(dtype: DataType, vector: &Vector<'_>) -> Result<Column> {
        if Width::natural(dtype) == Width::Full
            && Layout::of(dtype) == Layout::Words
            && dtype != DataType::Sym
            && !vector.has_nulls()
        {
            return Ok(Column::from_word_vec(dtype, vector.words().to_vec()));
        }
        if dtype == DataType::B8 && !vector.has_nulls() {
            let bits = BooleanBuffer::new(
                vector.bits.0[..vector.len().div_ceil(64)].to_vec().into(),
                0,
                vector.len(),
            );
            return Ok(Column::from_chunks(
                dtype,
                None,
                [Chunk::new(vector.len(), Values::Bits(bits), None)],
            ));
        }
        let mut builder = ColumnBuilder::new(dtype);
        builder.push_vector(vector).map(|()| builder.finish())
    }

    /// The type of its values.
    pub fn dtype(&self) -> DataType {
        self.0.dtype
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.0.parts.rows.end
    }

    /// Whether it has no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of nulls.
    pub fn null_count(&self) -> usize {
        self.0.parts.null_count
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
        let pieces = self.sliced_parts(rows).map(|part| part.chunk);
        Column::from_chunks(self.dtype(), self.0.dictionary.clone(), pieces)
    }

    pub(crate) fn dictionary(&self) -> Option<&Arc<Dictionary>> {
        self.0.dictionary.as_ref()
    }

    /// The widest storage among its chunks, if it holds words.
    pub(crate) fn width(&self) -> Option<Width> {
        self.0.parts.width
    }

    /// The symbols in these rows, with the same dictionary, unless one is null.
    pub(crate) fn symbols_at(&self, rows: &[usize]) -> Option<Column> {
        let codes: Vec<i32> =
            rows.iter().map(|&row| self.word(row)?.try_into().ok()).collect::<Option<_>>()?;
        let chunk = Chunk::new(rows.len(), Values::Words(Width::I32, codes.into()), None);
        Some(Column::from_chunks(DataType::Sym, self.0.dictionary.clone(), [chunk]))
    }

    /// The rows at which a column of booleans is true.
    pub(crate) fn true_rows(&self) -> Vec<u64> {
        let mut rows = Vec::with_capacity(self.len());
        for Part { start, chunk } in self.parts() {
            if let Values::Bits(bits) = &chunk.values {
                rows.extend(
                    bits.set_indices()
                        .filter(|&row| chunk.is_valid(row))
                        .map(|row| (start + row) as u64),
                );
            }
        }
        rows
    }

    pub(crate) fn chunk_count(&self) -> usize {
        self.0.parts.count
    }

    /// The offsets and items of a list column of one chunk. A null has no items.
    pub(crate) fn lists(&self) -> Option<(&[i64], &Column)> {
        self.only_chunk().and_then(|_| self.list_chunks().next())
    }

    /// The offsets and items of each chunk of a list column.
    pub(crate) fn list_chunks(&self) -> impl Iterator<Item = (&[i64], &Column)> {
        self.parts().filter_map(|part| match &part.chunk.values {
            Values::Lists { offsets, items } => Some((&offsets[..], items)),
            _ => None,
        })
    }

    /// Each symbol that some row holds, once.
    pub(crate) fn symbols_in_use(&self) -> impl Iterator<Item = &Sym> {
        let symbols = self.dictionary().into_iter().flat_map(|symbols| symbols.iter());
        let mut is_used = vec![false; self.dictionary().map_or(0, |symbols| symbols.len())];
        let mut codes = Vector::default();
        for rows in morsels(0..if is_used.is_empty() { 0 } else { self.len() }) {
            self.read(rows, &mut codes);
            codes.valid.iter().for_each(|lane| is_used[codes.words::<u64>()[lane] as usize] = true);
        }
        symbols.zip(is_used).filter_map(|(sym, is_used)| is_used.then_some(sym))
    }

    pub(super) fn only_chunk(&self) -> Option<&Chunk> {
        (self.chunk_count() == 1).then(|| &*self.part_at(0).chunk)
    }

    pub(super) fn parts(&self) -> impl Iterator<Item = &Part> {
        self.0.parts.within(0..self.len())
    }

    /// The part that holds a row, which must exist.
    #[inline]
    pub(super) fn part_at(&self, row: usize) -> &Part {
        self.0.parts.at(row).expect("the row is within the column")
    }

    /// The chunks that hold these rows, each with its own numbers for them.
    pub(super) fn pieces(
        &self,
        rows: Range<usize>,
    ) -> impl Iterator<Item = (&Arc<Chunk>, Range<usize>)> {
        self.0.parts.within(rows.clone()).map(move |part| {
            let (start, end) = (rows.start.max(part.start), rows.end.min(part.rows().end));
            (&part.chunk, start - part.start..end - part.start)
        })
    }

    /// The parts that hold these rows, without their other rows.
    pub(super) fn sliced_parts(&self, rows: Range<usize>) -> impl Iterator<Item = Part> {
        let parts = self.0.parts.within(rows.clone());
        parts.map(move |part| part.slice(rows.start.max(part.start)..rows.end.min(part.rows().end)))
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

    #[inline]
    pub(crate) fn value(&self, row: usize) -> Value {
        match self.plain_words() {
            Some(words) => Value::from_word(self.dtype(), words[row]),
            None => self.any_value(row),
        }
    }

    fn any_value(&self, row: usize) -> Value {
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
