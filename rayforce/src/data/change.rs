//! Appends and replacements, whose cost follows the rows that change and not the column's length.

use std::ops::Range;
use std::sync::Arc;

use super::concat::Sharing;
use super::parts::Part;
use super::word::Width;
use super::{Chunk, Column, MORSEL, Values, ranges};
use crate::runtime::{Context, Result};

/// Appended chunks merge until they have this many rows.
const SEALED_ROWS: usize = 64 << 10;

impl Column {
    /// This column followed by `other`, which must be of the same type. The cost follows the size
    /// of `other`, not of this column.
    pub fn append(&self, other: &Column) -> Result<Column> {
        self.append_in(&Context::global(), other)
    }

    pub(crate) fn append_in(&self, ctx: &Context, other: &Column) -> Result<Column> {
        let other = self.adopt(ctx, std::slice::from_ref(other))?;
        let mut longer = self.clone();
        for part in other.parts() {
            let last = Part { start: longer.len(), chunk: part.chunk.clone() };
            let last = longer.merged_with_tail(ctx, last)?;
            longer = longer.with_parts(&other, vec![last]);
        }
        longer.inherit_key_index(self);
        Ok(longer)
    }

    /// `last`, merged with the final chunks while they are of like size. So a row is copied a few
    /// times in all, and few chunks are short.
    fn merged_with_tail(&self, ctx: &Context, last: Part) -> Result<Part> {
        let Range { mut start, end } = last.rows();
        while let Some(earlier) = start.checked_sub(1).map(|row| self.part_at(row))
            && earlier.chunk.len.max(end - start) < SEALED_ROWS
            && earlier.chunk.len <= 2 * (end - start)
        {
            start = earlier.start;
        }
        match start == last.start {
            true => Ok(last),
            false => {
                self.merged(ctx, start, self.0.parts.within(start..end).cloned().chain([last]))
            }
        }
    }

    /// For each pair of rows, puts the second, of `values`, in place of the first. The first ascend.
    ///
    /// It copies each morsel that it touches, so that a scan still reads a morsel from one chunk.
    pub(crate) fn replace(
        &self,
        ctx: &Context,
        changes: &[(usize, usize)],
        values: &Column,
    ) -> Result<Column> {
        let values = self.adopt(ctx, std::slice::from_ref(values))?;
        let mut column = self.clone();
        for changes in changes.chunk_by(|a, b| a.0 / MORSEL == b.0 / MORSEL) {
            let start = changes[0].0 / MORSEL * MORSEL;
            let end = self.len().min(start + MORSEL);
            let (mut pieces, mut next) = (Vec::new(), start);
            for &(row, source) in changes {
                pieces.extend(column.sliced_parts(next..row));
                pieces.extend(values.sliced_parts(source..source + 1));
                next = row + 1;
            }
            pieces.extend(column.sliced_parts(next..end));

            let (first, last) = (column.part_at(start), column.part_at(end - 1));
            let parts = remnants(first, first.start..start)
                .chain([self.merged(ctx, start, pieces)?])
                .chain(remnants(last, end..last.rows().end));
            column = column.with_parts(&values, parts.collect());
        }
        column.without_stale_symbols(ctx)
    }

    /// Like [`Self::replace`], by one copy of the whole. It gives `None` unless they are words, and
    /// none is null.
    pub(crate) fn overwritten(
        &self,
        ctx: &Context,
        changes: &[(usize, usize)],
        values: &Column,
    ) -> Result<Option<Column>> {
        if self.null_count() + values.null_count() > 0 || self.width().is_none() {
            return Ok(None);
        }
        let both = self.chain(ctx, std::slice::from_ref(values))?;
        let width = both.width().unwrap_or(Width::Full);
        let (mut words, size) = (both.fresh_words(ctx, width)?, width.bytes());
        let (old, new) = words.split_at_mut(self.len() * size);
        ctx.each(changes, |&(row, source)| {
            old[row * size..][..size].copy_from_slice(&new[source * size..][..size])
        })?;
        words.truncate(self.len() * size);
        let chunk = Chunk::new(self.len(), Values::Words(width, words.freeze()), None);
        Ok(Some(Column::from_chunks(self.dtype(), both.0.dictionary.clone(), [chunk])))
    }

    /// One part that keeps alive nothing but its own rows.
    fn merged(
        &self,
        ctx: &Context,
        start: usize,
        pieces: impl IntoIterator<Item = Part>,
    ) -> Result<Part> {
        let chunks = pieces.into_iter().map(|part| part.chunk);
        let pieces = Column::from_chunks(self.dtype(), self.0.dictionary.clone(), chunks);
        Ok(Part { start, chunk: Arc::new(pieces.merge_chunks(ctx, Sharing::Copy)?) })
    }

    /// With these parts, and the dictionary of the column that their new rows came from.
    fn with_parts(&self, source: &Column, parts: Vec<Part>) -> Column {
        Column::from_parts(self.dtype(), source.0.dictionary.clone(), self.0.parts.with(parts))
    }
}

/// The rows that are left of a part, cut short so that the next change to them has few nulls to
/// count and few statistics to void.
fn remnants(part: &Part, rows: Range<usize>) -> impl Iterator<Item = Part> {
    let aligned = ranges(rows.start / SEALED_ROWS * SEALED_ROWS..rows.end, SEALED_ROWS);
    let cuts = aligned.map(move |cut| cut.start.max(rows.start)..cut.end);
    cuts.filter(|cut| !cut.is_empty()).map(|cut| part.slice(cut))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Sym;

    fn replaced_often(value: impl Fn(usize) -> Column) -> Column {
        let start = value(0).append(&value(1)).unwrap();
        let replace = |column: Column, step: usize| {
            column.replace(&Context::global(), &[(step % 2, 0)], &value(step)).unwrap()
        };
        let column = (0..3 * MORSEL).fold(start, replace);
        assert_eq!(column, value(3 * MORSEL - 2).append(&value(3 * MORSEL - 1)).unwrap());
        column
    }

    #[test]
    fn replaced_symbols_are_freed() {
        let column = replaced_often(|n| [Sym::from(n.to_string())].into_iter().collect());
        assert!(column.dictionary().unwrap().len() < 2 * MORSEL);
    }

    #[test]
    fn replaced_strings_are_freed() {
        for len in [20, 2_000] {
            let column = replaced_often(|n| [format!("{n:len$}")].into_iter().collect());
            let Values::Texts(texts) = &column.only_chunk().unwrap().values else { panic!() };
            assert_eq!(texts.buffers.iter().map(|buffer| buffer.len()).sum::<usize>(), 2 * len);
        }
    }
}
