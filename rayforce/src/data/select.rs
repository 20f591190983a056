//! Copies some of a column's rows as they are stored, without widening words or reading strings.

use std::ops::Range;

use arrow_buffer::{BooleanBuffer, Buffer, NullBufferBuilder};
use bytemuck::Pod;

use super::read::read_bits;
use super::text::TextViews;
use super::word::with_width;
use super::{
    Chunk, Column, DataType, Layout, MORSEL, Mask, Values, Vector, append_bits, morsels, ranges,
};
use crate::runtime::compress::compress;
use crate::runtime::hints::{PastCache, prefetch};
use crate::runtime::{Context, Result};

/// Strings keep alive at most this many times their own bytes.
const MOST_STALE: usize = 4;

/// Some of a range of rows.
pub(crate) struct Selection {
    start: usize,
    bits: BooleanBuffer,
}

impl Selection {
    /// `masks` has one for each morsel of `rows`.
    pub(crate) fn new(rows: Range<usize>, masks: &[Mask]) -> Selection {
        let words = Vec::from_iter(masks.iter().flat_map(|mask| mask.0));
        Selection { start: rows.start, bits: BooleanBuffer::new(words.into(), 0, rows.len()) }
    }
}

impl Column {
    pub(crate) fn can_select(&self) -> bool {
        self.dtype() == DataType::Str || Layout::of(self.dtype()) == Layout::Words
    }

    /// The selected rows. `is_large` says that the whole result will not fit the cache.
    pub(crate) fn select(
        &self,
        ctx: &Context,
        selection: &Selection,
        is_large: bool,
    ) -> Result<Column> {
        let (Selection { start, bits }, mut done, mut chunks) = (selection, 0, Vec::new());
        for (chunk, rows) in self.pieces(*start..start + bits.len()) {
            ctx.check_cancelled()?;
            let bits = bits.slice(done, rows.len());
            done += rows.len();
            chunks.push(chunk.select(ctx, rows, &bits, is_large)?);
        }
        Ok(Column::from_chunks(self.dtype(), self.0.dictionary.clone(), chunks))
    }

    pub(crate) fn can_share_texts(&self) -> bool {
        self.dtype() == DataType::Str && self.chunk_count() == 1
    }

    /// Its strings in the rows that `picks` gives, and null for a null.
    pub(crate) fn texts_at(&self, ctx: &Context, picks: &Column) -> Result<Column> {
        const TASK: usize = 64 * MORSEL;
        let chunk = &*self.part_at(0).chunk;
        let Values::Texts(texts) = &chunk.values else { unreachable!("it can share texts") };
        let all = &*texts.views;
        let chunks = ctx.map(ranges(0..picks.len(), TASK), |task| {
            let (mut views, mut rows) = (ctx.scratch::<u128>(task.len())?, Vector::default());
            let mut nulls = NullBufferBuilder::new(task.len());
            for (morsel, views) in morsels(task.clone()).zip(views.chunks_mut(MORSEL)) {
                picks.read(morsel, &mut rows);
                let (mut valid, rows) = (rows.valid, rows.words::<usize>());
                let row = |lane: usize| rows[lane].min(all.len() - 1);
                views.iter_mut().enumerate().for_each(|(lane, view)| *view = all[row(lane)]);
                if chunk.nulls.is_some() {
                    valid &= Mask::from_fn(rows.len(), |lane| chunk.is_valid(row(lane)));
                }
                (!valid & Mask::first(rows.len())).iter().for_each(|lane| views[lane] = 0);
                append_bits(&mut nulls, &valid, rows.len());
            }
            let values = Values::Texts(texts.with_views(views.freeze()));
            Ok(Chunk::new(task.len(), values, nulls.build()))
        })?;
        Column::from_chunks(DataType::Str, None, chunks).without_stale_texts(ctx)
    }

    /// The same rows. Strings are copied if they are a small part of the buffers that they lie in.
    pub(crate) fn without_stale_texts(self, ctx: &Context) -> Result<Column> {
        let pieces = self.parts().filter_map(|part| match &part.chunk.values {
            Values::Texts(texts) => Some((texts, &part.chunk.nulls)),
            _ => None,
        });
        let pieces = Vec::from_iter(pieces);
        let enough =
            if pieces.is_empty() { 0 } else { (self.bytes_held() - 16 * self.len()) / MOST_STALE };
        let mut used = 0;
        let is_enough = |len: usize| {
            used += len;
            used >= enough
        };
        if enough == 0
            || pieces.iter().flat_map(|(texts, _)| texts.buffered_lengths()).any(is_enough)
        {
            return Ok(self);
        }
        ctx.check_room::<u8>(used + 16 * self.len())?;
        let chunks = ctx.sized_for(self.len()).map(pieces, |(texts, nulls)| {
            let len = texts.views.len();
            Ok(Chunk::new(
                len,
                Values::Texts(TextViews::copying([texts].into_iter(), len)),
                nulls.clone(),
            ))
        })?;
        Ok(Column::from_chunks(DataType::Str, None, chunks))
    }
}

fn mask_of(bits: &BooleanBuffer, morsel: &Range<usize>) -> Mask {
    read_bits(bits, morsel) & Mask::first(morsel.len())
}

impl Chunk {
    fn select(
        &self,
        ctx: &Context,
        rows: Range<usize>,
        bits: &BooleanBuffer,
        is_large: bool,
    ) -> Result<Chunk> {
        let len = bits.count_set_bits();
        let values = match &self.values {
            Values::Words(width, words) => Values::Words(
                *width,
                with_width!(width, T => packed(ctx, &words.typed_data::<T>()[rows.clone()], bits, len, is_large)?),
            ),
            Values::Scaled(units, scale) => {
                return Ok(Chunk::scaled(units.select(ctx, rows, bits, is_large)?.into(), *scale));
            }
            Values::Texts(texts) => {
                let views = packed(ctx, &texts.views[rows.clone()], bits, len, is_large)?;
                Values::Texts(texts.with_views(views))
            }
            _ => unreachable!("only words and strings are selected"),
        };
        let mut nulls = NullBufferBuilder::new(len);
        if let Some(all) = &self.nulls {
            for (morsel, own) in morsels(0..rows.len()).zip(morsels(rows)) {
                let kept = mask_of(bits, &morsel);
                append_bits(
                    &mut nulls,
                    &read_bits(all.inner(), &own).compressed(&kept),
                    kept.count(),
                );
            }
        }
        Ok(Chunk::new(len, values, nulls.build()))
    }
}

/// The `len` items whose bits are set.
fn packed<T: Pod>(
    ctx: &Context,
    items: &[T],
    bits: &BooleanBuffer,
    len: usize,
    is_large: bool,
) -> Result<Buffer> {
    let mut kept = ctx.scratch::<T>(len)?;
    if 32 * len < items.len() {
        // Asking for all first lets their misses overlap.
        bits.set_indices().for_each(|row| prefetch(items, row));
        kept.iter_mut().zip(bits.set_indices()).for_each(|(slot, row)| *slot = items[row]);
        return Ok(kept.freeze());
    }
    let masked = morsels(0..items.len()).map(|morsel| (mask_of(bits, &morsel), &items[morsel]));
    if is_large && 4 * len > items.len() {
        let (mut out, mut stage) = (
            PastCache::new(bytemuck::cast_slice_mut(&mut kept)),
            vec![T::zeroed(); STAGED_BYTES / size_of::<T>() + MORSEL],
        );
        let left = masked.fold(0, |mut staged, (mask, items)| {
            staged += compress(items, &mask.0, &mut stage[staged..]);
            if staged * size_of::<T>() >= STAGED_BYTES {
                out.write(bytemuck::cast_slice(&stage[..std::mem::take(&mut staged)]));
            }
            staged
        });
        out.write(bytemuck::cast_slice(&stage[..left]));
    } else {
        masked.fold(0, |done, (mask, items)| done + compress(items, &mask.0, &mut kept[done..]));
    }
    Ok(kept.freeze())
}

/// What is packed in the cache before it is written past it.
const STAGED_BYTES: usize = 8 << 10;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn few_strings_do_not_keep_the_others_alive() {
        let texts = Column::from_iter((0..4_000).map(|n| format!("{n:100}")));
        let picked = |step| {
            let picks = Column::from_iter((0..4_000_i64).step_by(step));
            texts.texts_at(&Context::global(), &picks).unwrap()
        };
        assert_eq!(picked(2).bytes_held(), 2_000 * 16 + 4_000 * 100);
        assert_eq!(picked(10).bytes_held(), 400 * (16 + 100));
        assert_eq!(picked(10).get(3), texts.get(30));
    }
}
