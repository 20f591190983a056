//! Puts columns end to end, and merges chunks.

use std::sync::Arc;

use arrow_buffer::{BooleanBufferBuilder, Buffer, NullBufferBuilder};

use super::column::Part;
use super::dictionary::Interner;
use super::text::TextBuilder;
use super::word::{self, Bounds, Width};
use super::{Chunk, Column, ColumnBuilder, DataType, Layout, MORSEL, Values, Vector, morsels};
use crate::runtime::{Context, Result, bail};

/// Tail chunks are merged up to this many rows, then sealed.
const SEALED_ROWS: usize = 64 << 10;
const ROWS_PER_COPY: usize = 256 << 10;

impl Column {
    /// This column followed by `other`, which must be of the same type. The cost follows the size
    /// of `other`, not of this column.
    pub fn append(&self, other: &Column) -> Result<Column> {
        self.append_in(&Context::global(), other)
    }

    pub(crate) fn append_in(&self, ctx: &Context, other: &Column) -> Result<Column> {
        let other = self.adopt(ctx, std::slice::from_ref(other))?;
        let (mut sealed, mut tail) = (self.0.sealed.clone(), self.0.tail.clone());
        for part in other.parts() {
            let mut last = Part { start: self.len() + part.start, chunk: part.chunk.clone() };
            let is_near = |last: &Part, earlier: &Part| {
                last.chunk.len < SEALED_ROWS && earlier.chunk.len <= 2 * last.chunk.len
            };
            while let Some(earlier) = tail.pop_if(|earlier| is_near(&last, earlier)) {
                let pair = Column::from_chunks(self.dtype(), None, [earlier.chunk, last.chunk]);
                last = Part { start: earlier.start, chunk: Arc::new(pair.merge_chunks(ctx)?) };
            }
            let is_full = last.chunk.len >= SEALED_ROWS;
            tail.push(last);
            if is_full {
                sealed = sealed.iter().cloned().chain(tail.drain(..)).collect();
            }
        }
        Ok(Column::from_parts(self.dtype(), other.0.dictionary.clone(), sealed, tail))
    }

    /// This column followed by `others`, sharing every chunk that needs no new symbol codes.
    pub(crate) fn chain(&self, ctx: &Context, others: &[Column]) -> Result<Column> {
        let others = self.adopt(ctx, others)?;
        let chunks = self.parts().chain(others.parts()).map(|part| part.chunk.clone());
        Ok(Column::from_chunks(self.dtype(), others.0.dictionary.clone(), chunks))
    }

    /// `others` as one column that can follow this one: its dictionary extends this one's.
    fn adopt(&self, ctx: &Context, others: &[Column]) -> Result<Column> {
        if let Some(other) = others.iter().find(|other| other.dtype() != self.dtype()) {
            bail!(Type, "cannot append `{}` to a column of `{}`", other.dtype(), self.dtype());
        }
        let mut interner = self.dictionary().cloned().map(Interner::extending);
        let mut chunks = Vec::new();
        for other in others {
            match (&mut interner, self.dictionary(), other.dictionary()) {
                (Some(interner), Some(ours), Some(theirs)) if !Arc::ptr_eq(ours, theirs) => {
                    chunks.push(Arc::new(other.recode(ctx, interner)?));
                }
                _ => chunks.extend(other.parts().map(|part| part.chunk.clone())),
            }
        }
        Ok(Column::from_chunks(self.dtype(), interner.map(Interner::finish), chunks))
    }

    /// Its symbols as codes of `interner`, which learns only those that are in use.
    fn recode(&self, ctx: &Context, interner: &mut Interner) -> Result<Chunk> {
        const UNSEEN: u64 = u64::MAX;
        let dictionary = self.dictionary().cloned().unwrap_or_default();
        // A few rows of a large dictionary must not pay for all of it.
        let mut known = ctx.filled(dictionary.len().min(8 * self.len()), UNSEEN)?;
        let width =
            Width::holding(Bounds::below(interner.len() + dictionary.len().min(self.len())));
        let mut stored = ctx.scratch::<u8>(self.len() * width.bytes())?;
        let (mut old, mut new) = (Vector::default(), vec![0; self.len().min(MORSEL)]);
        for (rows, bytes) in morsels(0..self.len()).zip(stored.chunks_mut(MORSEL * width.bytes())) {
            self.read(rows, &mut old);
            let codes = old.words::<u64>();
            for lane in old.valid.iter() {
                let code = codes[lane] as usize;
                let mut intern = || interner.intern(dictionary.bytes(code)) as u64;
                new[lane] = match known.get_mut(code) {
                    Some(slot) if *slot == UNSEEN => {
                        *slot = intern();
                        *slot
                    }
                    Some(slot) => *slot,
                    None => intern(),
                };
            }
            word::store(&new, width, bytes);
        }
        Ok(Chunk::new(self.len(), Values::Words(width, stored.freeze()), self.merge_nulls()))
    }

    /// The same rows in one chunk, which random access is fastest on.
    pub(crate) fn contiguous(&self, ctx: &Context) -> Result<Column> {
        if self.chunk_count() <= 1 {
            return Ok(self.clone());
        }
        Ok(Column::from_chunks(self.dtype(), self.0.dictionary.clone(), [self.merge_chunks(ctx)?]))
    }

    fn merge_chunks(&self, ctx: &Context) -> Result<Chunk> {
        let all = || self.parts().map(|part| &part.chunk.values);
        let values = match (self.dtype(), self.width()) {
            (_, Some(width)) => Values::Words(width, self.copy_words(ctx, width)?),
            (DataType::Str, _) => {
                let mut merged = TextBuilder::default();
                for values in all() {
                    if let Values::Texts(texts) = values {
                        merged.share(texts);
                    }
                }
                Values::Texts(merged.finish())
            }
            (DataType::B8, _) => {
                let mut merged = BooleanBufferBuilder::new(self.len());
                for values in all() {
                    if let Values::Bits(bits) = values {
                        merged.append_buffer(bits);
                    }
                }
                Values::Bits(merged.build())
            }
            (DataType::List(_), _) => self.merge_lists(ctx)?,
            (dtype, _) => {
                debug_assert_ne!(Layout::of(dtype), Layout::Words);
                let mut merged = ColumnBuilder::new(dtype);
                self.iter().try_for_each(|value| merged.push_value(&value))?;
                merged.finish().part_at(0).chunk.values.clone()
            }
        };
        Ok(Chunk::new(self.len(), values, self.merge_nulls()))
    }

    fn merge_lists(&self, ctx: &Context) -> Result<Values> {
        let (mut merged, mut pieces) = (vec![0], Vec::new());
        for part in self.parts() {
            if let Values::Lists { offsets, items } = &part.chunk.values {
                let shift = merged[merged.len() - 1] - offsets[0];
                merged.extend(offsets[1..].iter().map(|offset| offset + shift));
                pieces.push(items.slice(offsets[0] as usize..offsets[part.chunk.len] as usize));
            }
        }
        let items = pieces[0].chain(ctx, &pieces[1..])?.contiguous(ctx)?;
        Ok(Values::Lists { offsets: merged.into(), items })
    }

    fn merge_nulls(&self) -> Option<arrow_buffer::NullBuffer> {
        let mut merged = NullBufferBuilder::new(self.len());
        for part in self.parts() {
            match &part.chunk.nulls {
                Some(nulls) => merged.append_buffer(nulls),
                None => merged.append_n_non_nulls(part.chunk.len),
            }
        }
        merged.build()
    }

    /// Its words in one buffer of this width, which must hold them. Copies only if it must.
    pub(crate) fn copy_words(&self, ctx: &Context, width: Width) -> Result<Buffer> {
        if let Some(words) = self.stored_words(width) {
            return Ok(words.clone());
        }
        let size = width.bytes();
        let mut stored = ctx.scratch::<u8>(self.len() * size)?;
        ctx.map(stored.chunks_mut(ROWS_PER_COPY * size).enumerate(), |(task, mut bytes)| {
            let start = task * ROWS_PER_COPY;
            let mut vector = Vector::default();
            for (chunk, rows) in self.pieces(start..start + bytes.len() / size) {
                let piece = bytes.split_off_mut(..rows.len() * size).unwrap_or_default();
                match &chunk.values {
                    Values::Words(same, words) if *same == width => {
                        piece.copy_from_slice(&words[rows.start * size..rows.end * size]);
                    }
                    _ => morsels(rows).zip(piece.chunks_mut(MORSEL * size)).for_each(
                        |(rows, bytes)| {
                            vector.reset(rows.len());
                            chunk.read(rows, 0, &mut vector);
                            word::store(vector.words(), width, bytes);
                        },
                    ),
                }
            }
            Ok(())
        })?;
        Ok(stored.freeze())
    }

    /// Its words, if they already lie in one buffer of this width.
    pub(super) fn stored_words(&self, width: Width) -> Option<&Buffer> {
        match &self.only_chunk()?.values {
            Values::Words(same, words) if *same == width => Some(words),
            _ => None,
        }
    }
}
