//! Columns as plain buffers, for files. Reading checks all that the engine relies on, and copies
//! nothing.
//!
//! Equal rows give equal bytes: what lies under a null is zeroed, and is never old memory.

mod dtype;
pub(crate) mod values;

use std::sync::Arc;

use arrow_buffer::{BooleanBuffer, Buffer, MutableBuffer, NullBuffer, ScalarBuffer};
pub(crate) use dtype::{dtype_named, name_of_dtype};

use super::text::{TextBuilder, TextViews};
use super::word::{self, Bounds, KeyMap, Width};
use super::{
    Chunk, Column, DataType, Dictionary, Interner, Layout, MORSEL, Mask, Stats, Value, Values,
    Vector, morsels,
};
use crate::runtime::{Context, Result};

const _: () = assert!(cfg!(target_endian = "little"), "buffers are stored as they lie in memory");

impl Column {
    /// Whether it holds symbols, or lists of them.
    pub(crate) fn has_symbols(dtype: DataType) -> bool {
        match dtype {
            DataType::List(item) => Column::has_symbols(*item),
            _ => dtype == DataType::Sym,
        }
    }

    /// With each symbol replaced by the integer that `interner` gives it.
    pub(crate) fn coded(&self, ctx: &Context, interner: &mut Interner) -> Result<Column> {
        if !Column::has_symbols(self.dtype()) || self.is_empty() {
            return Ok(self.clone());
        }
        let whole = if self.dtype() == DataType::Sym { self } else { &self.contiguous(ctx)? };
        let Some((offsets, items)) = whole.own_lists() else {
            return Ok(Column::from_chunks(DataType::I64, None, [self.recode(ctx, interner)?]));
        };
        let items = items.coded(ctx, interner)?;
        let (dtype, lists) = (items.dtype().list(), Values::Lists { offsets, items });
        Ok(Column::from_chunks(dtype, None, [Chunk::new(self.len(), lists, self.merge_nulls())]))
    }

    /// The offsets, from 0, and just the items of a list column of one chunk.
    fn own_lists(&self) -> Option<(ScalarBuffer<i64>, Column)> {
        let (offsets, items) = self.lists()?;
        let (first, last) = (offsets[0], offsets[self.len()]);
        let items = items.slice(first as usize..last as usize);
        Some((offsets.iter().map(|offset| offset - first).collect(), items))
    }

    /// The least width for its words, with 0 under each null.
    pub(crate) fn least_width(&self) -> Width {
        let natural = Width::natural(self.dtype());
        match (Layout::of(self.dtype()), KeyMap::of(self.dtype())) {
            (Layout::Words, KeyMap::Signed) => Width::holding(self.key_bounds()).min(natural),
            _ => natural,
        }
    }

    /// Its values, its validity, and then any strings' bytes or lists' items. It has been through
    /// [`Self::coded`].
    pub(crate) fn to_buffers(&self, ctx: &Context, width: Width) -> Result<Vec<Buffer>> {
        if self.is_empty() {
            return Ok(Vec::new());
        }
        let mut rest = Vec::new();
        let values = match (self.dtype(), Layout::of(self.dtype())) {
            (_, Layout::Bits) => self.packed_bits(Vector::truths),
            (_, Layout::Words) => self.canonical_words(ctx, width)?,
            (DataType::Guid, _) => {
                let guids = (0..self.len()).flat_map(|row| self.bytes(row).unwrap_or(&[0; 16]));
                guids.copied().collect()
            }
            (_, Layout::Bytes) => {
                let (mut texts, mut vector) = (TextBuilder::default(), Vector::default());
                for rows in morsels(0..self.len()) {
                    self.read(rows, &mut vector);
                    let text = |lane| vector.valid.get(lane).then(|| vector.texts.get(lane));
                    (0..vector.len()).for_each(|lane| texts.push(text(lane).unwrap_or_default()));
                }
                let texts = texts.finish();
                rest.extend_from_slice(&texts.buffers);
                texts.views.into_inner()
            }
            _ => match self.contiguous(ctx)?.own_lists() {
                Some((offsets, items)) => {
                    rest = items.to_buffers(ctx, items.least_width())?;
                    offsets.into_inner()
                }
                None => values::encode(ctx, &self.clone().into(), &values::refuse_function)?,
            },
        };
        let validity = match self.null_count() {
            0 => Buffer::default(),
            _ => self.packed_bits(|vector| vector.valid),
        };
        Ok([values, validity].into_iter().chain(rest).collect())
    }

    fn packed_bits<'c>(&'c self, bits: fn(&Vector<'c>) -> Mask) -> Buffer {
        let (mut packed, mut vector) = (Vec::new(), Vector::default());
        for rows in morsels(0..self.len()) {
            self.read(rows, &mut vector);
            packed.extend_from_slice(&bits(&vector).as_bytes()[..vector.len().div_ceil(8)]);
        }
        packed.into()
    }

    fn canonical_words(&self, ctx: &Context, width: Width) -> Result<Buffer> {
        if self.null_count() == 0 {
            return self.copy_words(ctx, width);
        }
        let (mut stored, mut vector) =
            (ctx.scratch(self.len() * width.bytes())?, Vector::default());
        for (rows, bytes) in morsels(0..self.len()).zip(stored.chunks_mut(MORSEL * width.bytes())) {
            self.read(rows, &mut vector);
            word::store(vector.words(), width, bytes);
            let nulls = !vector.valid & Mask::first(vector.len());
            nulls.iter().for_each(|lane| bytes[lane * width.bytes()..][..width.bytes()].fill(0));
        }
        Ok(stored.freeze())
    }

    /// The inverse of [`Self::to_buffers`], or `None` if no column of this type gives these buffers.
    pub(crate) fn from_buffers(
        dtype: DataType,
        len: usize,
        buffers: &[Buffer],
        symbols: &Arc<Dictionary>,
    ) -> Option<Column> {
        let chunk = match buffers {
            [] if len == 0 => None,
            [values, validity, rest @ ..] if len > 0 => {
                let nulls = if validity.is_empty() { None } else { Some(bits(validity, len)?) };
                let values = checked_values(dtype, len, values, rest, symbols)?;
                Some(Chunk::new(len, values, nulls.map(NullBuffer::new)))
            }
            _ => return None,
        };
        let column = Column::from_chunks(dtype, Some(symbols.clone()), chunk);
        column.fits_its_type().then_some(column)
    }

    fn fits_its_type(&self) -> bool {
        let is_all_null = self.null_count() == self.len();
        match (self.dtype(), self.dictionary(), self.only_chunk()) {
            (DataType::Null, ..) => is_all_null,
            (_, Some(symbols), Some(chunk)) => {
                let codes = Chunk::new(chunk.len, chunk.values.clone(), None);
                let codes = Column::from_chunks(DataType::I64, None, [codes]).key_bounds();
                Bounds::below(symbols.len()).covers(codes) && (is_all_null || symbols.len() > 0)
            }
            _ => true,
        }
    }

    /// Records statistics that are known from elsewhere, for a column of one chunk.
    pub(crate) fn assume(&self, stats: Stats) {
        self.parts().for_each(|part| _ = part.chunk.stats.set(stats.clone()));
    }

    /// Columns of one type, end to end. Those that are not all null have one dictionary.
    pub(crate) fn joined<'c>(
        dtype: DataType,
        pieces: impl IntoIterator<Item = &'c Column>,
    ) -> Column {
        let (mut chunks, mut symbols) = (Vec::new(), None);
        for piece in pieces {
            symbols = piece.dictionary().filter(|ours| ours.len() > 0).or(symbols);
            chunks.extend(piece.parts().map(|part| part.chunk.clone()));
        }
        Column::from_chunks(dtype, symbols.cloned(), chunks)
    }

    /// The same rows in one chunk, if `words` is all of their words as they are stored.
    pub(crate) fn fused(&self, words: Buffer) -> Column {
        let Some(width) = self.width().filter(|width| words.len() == self.len() * width.bytes())
        else {
            return self.clone();
        };
        let nulls = (self.null_count() > 0).then(|| self.merge_nulls()).flatten();
        let chunk = Chunk::new(self.len(), Values::Words(width, words), nulls);
        let fused = Column::from_chunks(self.dtype(), self.dictionary().cloned(), [chunk]);
        if self.parts().all(|part| part.chunk.stats.get().is_some()) {
            fused.assume(self.stats().clone());
        }
        fused
    }
}

/// A copy that is aligned for any type.
pub(crate) fn aligned(bytes: &[u8]) -> Buffer {
    let mut copy = MutableBuffer::with_capacity(bytes.len());
    copy.extend_from_slice(bytes);
    copy.into()
}

fn bits(buffer: &Buffer, len: usize) -> Option<BooleanBuffer> {
    (buffer.len() == len.div_ceil(8)).then(|| BooleanBuffer::new(buffer.clone(), 0, len))
}

/// Whether it is exactly `len` aligned items of this size.
fn holds(buffer: &Buffer, len: usize, size: usize) -> bool {
    Some(buffer.len()) == len.checked_mul(size) && buffer.as_ptr().addr().is_multiple_of(size)
}

fn checked_values(
    dtype: DataType,
    len: usize,
    values: &Buffer,
    rest: &[Buffer],
    symbols: &Arc<Dictionary>,
) -> Option<Values> {
    match (dtype, Layout::of(dtype)) {
        (_, Layout::Bits) => bits(values, len).map(Values::Bits),
        (_, Layout::Words) => {
            let natural = Width::natural(dtype);
            let is_narrowed = |width| KeyMap::of(dtype) == KeyMap::Signed && width < natural;
            let narrowed =
                [Width::U8, Width::I16, Width::I32].into_iter().filter(|&w| is_narrowed(w));
            let width =
                narrowed.chain([natural]).find(|width| holds(values, len, width.bytes()))?;
            Some(Values::Words(width, values.clone()))
        }
        (DataType::Guid, _) => holds(values, len, 16).then(|| Values::Guids(values.clone())),
        (_, Layout::Bytes) => {
            let views = holds(values, len, 16).then(|| values.clone().into())?;
            let texts = TextViews::new(views, rest.into());
            texts.are_sound().then_some(Values::Texts(texts))
        }
        (DataType::List(item), _) => {
            let offsets: ScalarBuffer<i64> =
                holds(values, len.checked_add(1)?, 8).then(|| values.clone().into())?;
            let count = (offsets[0] == 0 && offsets.is_sorted()).then(|| offsets[len] as usize)?;
            let items = Column::from_buffers(*item, count, rest, symbols)?;
            Some(Values::Lists { offsets, items })
        }
        _ => match values::decode(values, &mut |_| Err(values::malformed())).ok()? {
            Value::Vector(list) if list.dtype() == dtype && list.len() == len => {
                Some(Values::Mixed(list.iter().collect()))
            }
            _ => None,
        },
    }
}
