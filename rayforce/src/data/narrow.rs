//! Words that are narrowed as they arrive. `progress` is the share of them that has, up to 1.

use super::DataType;
use super::word::{self, Bounds, Stored, Width, with_width};
use crate::runtime::{Context, Pile, Result};

/// Words in the least width that holds all of them so far.
pub(crate) struct NarrowWords {
    pub(crate) bytes: Pile<u8>,
    pub(crate) width: Width,
}

impl NarrowWords {
    pub(crate) fn new(dtype: DataType) -> NarrowWords {
        let width = if dtype.is_float() { Width::natural(dtype) } else { Width::U8 };
        NarrowWords { bytes: Pile::default(), width }
    }

    pub(crate) fn len(&self) -> usize {
        self.bytes.len() / self.width.bytes()
    }

    /// Adds `more` words of at least this width, and gives their width and their bytes to fill.
    pub(crate) fn extend(
        &mut self,
        ctx: &Context,
        width: Width,
        more: usize,
        progress: f64,
    ) -> Result<(Width, &mut [u8])> {
        if width <= self.width {
            return Ok((self.width, self.bytes.grow_at(ctx, more * self.width.bytes(), progress)?));
        }
        let old = std::mem::replace(self, NarrowWords { bytes: Pile::default(), width });
        let room = self.bytes.grow_at(ctx, (old.len() + more) * width.bytes(), progress)?;
        let (earlier, room) = room.split_at_mut(old.len() * width.bytes());
        old.copy_to(width, earlier, |word| word);
        Ok((width, room))
    }

    pub(crate) fn push(&mut self, ctx: &Context, words: &[u64], progress: f64) -> Result<()> {
        let bounds =
            (self.width < Width::Full).then(|| Bounds::of_words(bytemuck::cast_slice(words)));
        let width = bounds.flatten().map_or(self.width, Width::holding);
        let (width, room) = self.extend(ctx, width, words.len(), progress)?;
        word::store(words, width, room);
        Ok(())
    }

    pub(crate) fn append(
        &mut self,
        ctx: &Context,
        other: NarrowWords,
        progress: f64,
    ) -> Result<()> {
        if self.bytes.is_empty() && progress >= 1.0 {
            *self = other;
            return Ok(());
        }
        match self.extend(ctx, other.width, other.len(), progress)? {
            (width, room) if width == other.width => room.copy_from_slice(&other.bytes),
            (width, room) => other.copy_to(width, room, |word| word),
        }
        Ok(())
    }

    pub(crate) fn copy_to(&self, width: Width, room: &mut [u8], change: impl Fn(u64) -> u64) {
        with_width!(self.width, From => with_width!(width, To => {
            let slots = bytemuck::cast_slice_mut::<u8, To>(room).iter_mut();
            for (slot, word) in slots.zip(bytemuck::cast_slice::<u8, From>(&self.bytes)) {
                *slot = To::narrow(change(word.widen()));
            }
        }));
    }
}
