//! Puts columns end to end, and merges chunks.

use std::sync::Arc;

use arrow_buffer::{BooleanBufferBuilder, Buffer, NullBufferBuilder};

use super::dictionary::Interner;
use super::text::TextViews;
use super::word::{self, Bounds, Width};
use super::{Chunk, Column, ColumnBuilder, DataType, Layout, MORSEL, Values, Vector, morsels};
use crate::runtime::{Context, Result, Scratch, bail};

const ROWS_PER_COPY: usize = 256 << 10;

/// What a merged chunk does with the long strings of its pieces.
#[derive(Clone, Copy)]
pub(super) enum Sharing {
    /// Points into their buffers, which is quick but keeps all of those alive.
    Share,
    Copy,
}

impl Column {
    /// This column followed by `others`, sharing every chunk that needs no new symbol codes.
    pub(crate) fn chain(&self, ctx: &Context, others: &[Column]) -> Result<Column> {
        let others = self.adopt(ctx, others)?;
        let chunks = self.parts().chain(others.parts()).map(|part| part.chunk.clone());
        Ok(Column::from_chunks(self.dtype(), others.0.dictionary.clone(), chunks))
    }

    /// For each position, the columns that the blocks have there, end to end. There is a block.
    pub(crate) fn chain_each(ctx: &Context, blocks: &[Vec<Column>]) -> Result<Vec<Column>> {
        let later = |at: usize| Vec::from_iter(blocks[1..].iter().map(|block| block[at].clone()));
        blocks[0].iter().enumerate().map(|(at, first)| first.chain(ctx, &later(at))).collect()
    }

    /// `others` as one column that can follow this one: its dictionary extends this one's.
    pub(super) fn adopt(&self, ctx: &Context, others: &[Column]) -> Result<Column> {
        if let Some(other) = others.iter().find(|other| other.dtype() != self.dtype()) {
            bail!(Type, "cannot append `{}` to a column of `{}`", other.dtype(), self.dtype());
        }
        let mut interner = self.dictionary().cloned().map(Interner::extending);
        let mut chunks = Vec::new();
        for other in others {
            match (&mut interner, self.dictionary(), other.dictionary()) {
                (Some(interner), Some(ours), Some(theirs)) if !Arc::ptr_eq(ours, theirs) => {
                    chunks.push(Arc::new(other.recode(ctx, interner)?));
                    ctx.check_room::<u8>(interner.bytes_added())?;
                }
                _ => chunks.extend(other.parts().map(|part| part.chunk.clone())),
            }
        }
        Ok(Column::from_chunks(self.dtype(), interner.map(Interner::finish), chunks))
    }

    /// Its symbols as codes of `interner`, which learns only those that are in use.
    pub(super) fn recode(&self, ctx: &Context, interner: &mut Interner) -> Result<Chunk> {
        const UNSEEN: u64 = u64::MAX;
        let dictionary = self.dictionary().cloned().unwrap_or_default();
        // A few rows of a large dictionary must not pay for all of it.
        let mut known = ctx.filled(dictionary.len().min(8 * self.len()), UNSEEN)?;
        let width =
            Width::holding(Bounds::below(interner.len() + dictionary.len().min(self.len())));
        let mut stored = ctx.scratch::<u8>(self.len() * width.bytes())?;
        let (mut old, mut new) = (Vector::default(), vec![0; self.len().min(MORSEL)]);
        for (rows, bytes) in morsels(0..self.len()).zip(stored.chunks_mut(MORSEL * width.bytes())) {
            ctx.check_cancelled()?;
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

    /// The same rows, with a new dictionary if most of the old one must be unused. That takes as
    /// many new symbols as there are rows, which pay for it.
    pub(crate) fn without_stale_symbols(self, ctx: &Context) -> Result<Column> {
        if self.dictionary().is_none_or(|symbols| symbols.len() <= 2 * self.len() + MORSEL) {
            return Ok(self);
        }
        let mut interner = Interner::default();
        let chunk = self.recode(ctx, &mut interner)?;
        Ok(Column::from_chunks(self.dtype(), Some(interner.finish()), [chunk]))
    }

    /// Its strings as symbols or its symbols as strings, if `dtype` asks for that.
    pub(crate) fn into_text(self, dtype: DataType) -> Column {
        if dtype == self.dtype() || !dtype.is_text() {
            return self;
        }
        let mut builder = ColumnBuilder::new(dtype);
        for row in 0..self.len() {
            match self.bytes(row) {
                Some(text) => builder.push_bytes(text),
                None => builder.push_null(),
            }
        }
        builder.finish()
    }

    /// The same rows in one chunk, which random access is fastest on.
    pub(crate) fn contiguous(&self, ctx: &Context) -> Result<Column> {
        if self.chunk_count() <= 1 {
            Ok(self.clone())
        } else {
            self.in_one_chunk(ctx, Sharing::Share)
        }
    }

    fn in_one_chunk(&self, ctx: &Context, sharing: Sharing) -> Result<Column> {
        let chunk = (!self.is_empty()).then(|| self.merge_chunks(ctx, sharing)).transpose()?;
        Ok(Column::from_chunks(self.dtype(), self.0.dictionary.clone(), chunk))
    }

    pub(super) fn merge_chunks(&self, ctx: &Context, sharing: Sharing) -> Result<Chunk> {
        let all = || self.parts().map(|part| &part.chunk.values);
        let values = match (self.dtype(), self.width()) {
            (_, Some(width)) => Values::Words(width, self.copy_words(ctx, width)?),
            (DataType::Str, _) => {
                let texts = all().filter_map(|values| match values {
                    Values::Texts(texts) => Some(texts),
                    _ => None,
                });
                Values::Texts(match sharing {
                    Sharing::Share => TextViews::sharing(ctx, texts, self.len())?,
                    Sharing::Copy => TextViews::copying(texts, self.len()),
                })
            }
            (DataType::Guid, _) => {
                let guids = all().filter_map(|values| match values {
                    Values::Guids(bytes) => Some(bytes.as_slice()),
                    _ => None,
                });
                Values::Guids(guids.collect::<Vec<_>>().concat().into())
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
            (DataType::List(_), _) => self.merge_lists(ctx, sharing)?,
            (dtype, _) => {
                debug_assert_ne!(Layout::of(dtype), Layout::Words);
                let mut merged = ColumnBuilder::new(dtype);
                self.iter().try_for_each(|value| merged.push_value(&value))?;
                merged.finish().part_at(0).chunk.values.clone()
            }
        };
        Ok(Chunk::new(self.len(), values, self.merge_nulls()))
    }

    fn merge_lists(&self, ctx: &Context, sharing: Sharing) -> Result<Values> {
        let (mut merged, mut pieces) = (vec![0], Vec::new());
        for part in self.parts() {
            if let Values::Lists { offsets, items } = &part.chunk.values {
                ctx.check_cancelled()?;
                let shift = merged[merged.len() - 1] - offsets[0];
                merged.extend(offsets[1..].iter().map(|offset| offset + shift));
                pieces.push(items.slice(offsets[0] as usize..offsets[part.chunk.len] as usize));
            }
        }
        let items = pieces[0].chain(ctx, &pieces[1..])?.in_one_chunk(ctx, sharing)?;
        let items = items.without_stale_symbols(ctx)?;
        Ok(Values::Lists { offsets: merged.into(), items })
    }

    pub(super) fn merge_nulls(&self) -> Option<arrow_buffer::NullBuffer> {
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
        match self.stored_words(width) {
            Some(words) => Ok(words.clone()),
            None => self.fresh_words(ctx, width).map(Scratch::freeze),
        }
    }

    pub(super) fn fresh_words(&self, ctx: &Context, width: Width) -> Result<Scratch<u8>> {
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
        Ok(stored)
    }

    /// Its words, if they already lie in one buffer of this width.
    pub(super) fn stored_words(&self, width: Width) -> Option<&Buffer> {
        match &self.only_chunk()?.values {
            Values::Words(same, words) if *same == width => Some(words),
            _ => None,
        }
    }
}
