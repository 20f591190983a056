//! Builds a column a value or a vector at a time.

use arrow_buffer::{
    BooleanBuffer, BooleanBufferBuilder, MutableBuffer, NullBuffer, NullBufferBuilder,
};

use super::dictionary::Interner;
use super::text::TextBuilder;
use super::word::{self, Bounds, Width};
use super::{Chunk, Column, DataType, Layout, Mask, NarrowWords, Value, Values, Vector};
use crate::runtime::{Context, Result, bail};

/// Each `push_` method suits some types, and the caller picks the one for the builder's type.
pub(crate) struct ColumnBuilder {
    dtype: DataType,
    nulls: NullBufferBuilder,
    /// The last words, which `nulls` has yet to count.
    unnoted: usize,
    store: Store,
}

enum Store {
    Bits(BooleanBufferBuilder),
    Words(Vec<u64>),
    Syms(Vec<u64>, Interner),
    Guids(Vec<u8>),
    Texts(TextBuilder),
    Lists(Vec<i64>, Box<ColumnBuilder>),
    Mixed(Vec<Value>),
}

impl ColumnBuilder {
    pub(crate) fn new(dtype: DataType) -> ColumnBuilder {
        let store = match dtype {
            DataType::B8 => Store::Bits(BooleanBufferBuilder::new(0)),
            DataType::Sym => Store::Syms(Vec::new(), Interner::default()),
            DataType::Guid => Store::Guids(Vec::new()),
            DataType::Str => Store::Texts(TextBuilder::default()),
            DataType::List(item) => Store::Lists(vec![0], Box::new(ColumnBuilder::new(*item))),
            DataType::Any => Store::Mixed(Vec::new()),
            _ => Store::Words(Vec::new()),
        };
        ColumnBuilder { dtype, nulls: NullBufferBuilder::new(0), unnoted: 0, store }
    }

    pub(crate) fn len(&self) -> usize {
        self.nulls.len() + self.unnoted
    }

    pub(crate) fn push_null(&mut self) {
        self.nulls().append_null();
        match &mut self.store {
            Store::Bits(bits) => bits.append(false),
            Store::Words(words) | Store::Syms(words, _) => words.push(0),
            Store::Guids(bytes) => bytes.extend([0; 16]),
            Store::Texts(texts) => texts.push(&[]),
            Store::Lists(offsets, items) => offsets.push(items.len() as i64),
            Store::Mixed(values) => values.push(Value::NULL),
        }
    }

    /// Pushes a boolean, number or temporal value, as [`Value::word`] gives it.
    #[inline(always)]
    pub(crate) fn push_word(&mut self, word: u64) {
        match &mut self.store {
            Store::Words(words) => words.push(word),
            _ => self.push_bit(word != 0),
        }
        self.unnoted += 1;
    }

    fn push_bit(&mut self, bit: bool) {
        let Store::Bits(bits) = &mut self.store else {
            unreachable!("a word is pushed to a column of words")
        };
        bits.append(bit);
    }

    fn nulls(&mut self) -> &mut NullBufferBuilder {
        if self.unnoted > 0 {
            self.nulls.append_n_non_nulls(std::mem::take(&mut self.unnoted));
        }
        &mut self.nulls
    }

    /// Pushes a string or symbol as UTF-8, or the 16 bytes of a guid.
    #[inline]
    pub(crate) fn push_bytes(&mut self, bytes: &[u8]) {
        match &mut self.store {
            Store::Texts(texts) => texts.push(bytes),
            Store::Syms(codes, interner) => codes.push(interner.intern(bytes) as u64),
            Store::Guids(all) => all.extend_from_slice(bytes),
            _ => unreachable!("bytes are pushed to a column of texts or guids"),
        }
        self.nulls().append_non_null();
    }

    /// The code of a symbol, which joins the dictionary without being pushed.
    pub(crate) fn intern(&mut self, text: &[u8]) -> u64 {
        let Store::Syms(_, interner) = &mut self.store else {
            unreachable!("only a column of symbols has a dictionary")
        };
        interner.intern(text) as u64
    }

    /// Pushes one list, of whatever `push_items` pushes.
    #[inline]
    pub(crate) fn push_list<R>(&mut self, push_items: impl FnOnce(&mut ColumnBuilder) -> R) -> R {
        let Store::Lists(offsets, items) = &mut self.store else {
            unreachable!("a list is pushed to a column of lists")
        };
        let result = push_items(items);
        offsets.push(items.len() as i64);
        self.nulls().append_non_null();
        result
    }

    /// Pushes a null, or a value of the builder's type. Strings and symbols stand for each other.
    pub(crate) fn push_value(&mut self, value: &Value) -> Result<()> {
        let fits = value.dtype() == self.dtype || (value.dtype().is_text() && self.dtype.is_text());
        match (&mut self.store, value, value.word(), value.bytes()) {
            (Store::Mixed(values), ..) => {
                values.push(value.clone());
                self.nulls().append(!value.is_null());
            }
            (_, Value::Null(_), ..) => self.push_null(),
            (Store::Lists(..), Value::Vector(list), ..) => {
                self.push_list(|items| list.iter().try_for_each(|item| items.push_value(&item)))?;
            }
            (.., Some(word), _) if fits => self.push_word(word),
            (.., Some(bytes)) if fits => self.push_bytes(bytes),
            _ => bail!(Type, "a column of `{}` cannot hold `{}`", self.dtype, value.dtype()),
        }
        Ok(())
    }

    /// Pushes a vector of the builder's type, with symbols as text.
    pub(crate) fn push_vector(&mut self, vector: &Vector<'_>) -> Result<()> {
        match &mut self.store {
            Store::Bits(bits) => bits.append_packed_range(0..vector.len(), vector.bits.as_bytes()),
            Store::Words(words) => words.extend_from_slice(vector.words()),
            _ => {
                for lane in 0..vector.len() {
                    match Layout::of(self.dtype) {
                        _ if !vector.valid.get(lane) => self.push_null(),
                        Layout::Boxed => self.push_value(&vector.values[lane])?,
                        _ => self.push_bytes(vector.texts.get(lane)),
                    }
                }
                return Ok(());
            }
        }
        append_validity(self.nulls(), vector);
        Ok(())
    }

    /// Moves its numbers or symbol codes to the end of `words`, for [`Self::finish_after`].
    pub(crate) fn drain(
        &mut self,
        ctx: &Context,
        words: &mut NarrowWords,
        progress: f64,
    ) -> Result<()> {
        if let Store::Words(pushed) | Store::Syms(pushed, _) = &mut self.store {
            words.push(ctx, pushed, progress)?;
            pushed.clear();
        }
        Ok(())
    }

    pub(crate) fn finish_after(
        mut self,
        ctx: &Context,
        mut drained: NarrowWords,
    ) -> Result<Column> {
        if drained.len() == 0 {
            return Ok(self.finish());
        }
        self.drain(ctx, &mut drained, 1.0)?;
        let nulls = self.nulls().finish();
        let chunk =
            Chunk::new(drained.len(), Values::Words(drained.width, drained.bytes.freeze()), nulls);
        let dictionary =
            if let Store::Syms(_, interner) = self.store { Some(interner.finish()) } else { None };
        Column::from_chunks(self.dtype, dictionary, [chunk]).scaled_if_exact(ctx)
    }

    /// The column, with integers in the least width that holds them.
    pub(crate) fn finish(mut self) -> Column {
        let (len, mut dictionary) = (self.len(), None);
        let nulls = self.nulls().finish();
        let values = match self.store {
            Store::Bits(bits) => Values::Bits(bits.build()),
            Store::Words(words) => pack(words, self.dtype),
            Store::Syms(codes, interner) => {
                dictionary = Some(interner.finish());
                pack(codes, self.dtype)
            }
            Store::Guids(bytes) => Values::Guids(bytes.into()),
            Store::Texts(texts) => Values::Texts(texts.finish()),
            Store::Lists(offsets, items) => {
                Values::Lists { offsets: offsets.into(), items: items.finish() }
            }
            Store::Mixed(values) => Values::Mixed(values.into()),
        };
        Column::from_chunks(self.dtype, dictionary, [Chunk::new(len, values, nulls)])
    }
}

pub(crate) fn append_validity(nulls: &mut NullBufferBuilder, vector: &Vector<'_>) {
    append_bits(nulls, &vector.valid, vector.len());
}

/// Appends the first `len` bits of `valid`, which has no others. Until there is a null, this only
/// counts.
pub(crate) fn append_bits(nulls: &mut NullBufferBuilder, valid: &Mask, len: usize) {
    if *valid == Mask::first(len) {
        return nulls.append_n_non_nulls(len);
    }
    let words = valid.0[..len.div_ceil(64)].to_vec();
    nulls.append_buffer(&NullBuffer::new(BooleanBuffer::new(words.into(), 0, len)));
}

fn pack(mut words: Vec<u64>, dtype: DataType) -> Values {
    let bounds = (!dtype.is_float()).then(|| Bounds::of_words(bytemuck::cast_slice(&words)));
    let natural = Width::natural(dtype);
    let width = bounds.flatten().map_or(natural, |bounds| Width::holding(bounds).min(natural));
    if width == Width::Full {
        words.shrink_to_fit();
        return Values::Words(width, words.into());
    }
    let mut bytes = MutableBuffer::from_len_zeroed(words.len() * width.bytes());
    word::store(&words, width, &mut bytes);
    Values::Words(width, bytes.into())
}
