//! Buffers whose final size is foretold by how much of the text has been read, so they seldom move.

use std::ops::{Deref, DerefMut};

use arrow_buffer::Buffer;
use bytemuck::Pod;

use crate::data::DataType;
use crate::data::word::{Stored, Width, with_width};
use crate::runtime::{Context, Result, Scratch};

/// How many more items to expect after `len`, which took this share of the text.
pub(super) fn foretold(len: usize, progress: f64) -> usize {
    const MARGIN: f64 = 1.125;
    (len as f64 * (1.0 - progress) / progress * MARGIN) as usize
}

#[derive(Default)]
pub(super) struct Growing<T> {
    items: Scratch<T>,
    len: usize,
}

impl<T: Pod> Growing<T> {
    /// Adds `more` items, and gives them to be filled.
    pub(super) fn extend(&mut self, ctx: &Context, more: usize, progress: f64) -> Result<&mut [T]> {
        let (start, end) = (self.len, self.len + more);
        if end > self.items.len() {
            let mut items = ctx.scratch(end.saturating_add(foretold(end, progress)))?;
            items[..start].copy_from_slice(self);
            self.items = items;
        }
        self.len = end;
        Ok(&mut self.items[start..end])
    }

    /// Takes off items that were not filled.
    pub(super) fn give_back(&mut self, unused: usize) {
        self.len -= unused;
    }

    pub(super) fn freeze(mut self) -> Buffer {
        self.items.truncate(self.len);
        self.items.freeze()
    }
}

impl<T: Pod> Deref for Growing<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items[..self.len]
    }
}

impl<T: Pod> DerefMut for Growing<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items[..self.len]
    }
}

/// Words in the least width that holds all of them so far.
pub(super) struct NarrowWords {
    pub(super) bytes: Growing<u8>,
    pub(super) width: Width,
}

impl NarrowWords {
    pub(super) fn new(dtype: DataType) -> NarrowWords {
        let width = if dtype.is_float() { Width::natural(dtype) } else { Width::U8 };
        NarrowWords { bytes: Growing::default(), width }
    }

    pub(super) fn len(&self) -> usize {
        self.bytes.len() / self.width.bytes()
    }

    /// Adds `more` words of at least this width, and gives their width and their bytes to fill.
    pub(super) fn extend(
        &mut self,
        ctx: &Context,
        width: Width,
        more: usize,
        progress: f64,
    ) -> Result<(Width, &mut [u8])> {
        if width <= self.width {
            return Ok((self.width, self.bytes.extend(ctx, more * self.width.bytes(), progress)?));
        }
        let old = std::mem::replace(self, NarrowWords { bytes: Growing::default(), width });
        let room = self.bytes.extend(ctx, (old.len() + more) * width.bytes(), progress)?;
        let (earlier, room) = room.split_at_mut(old.len() * width.bytes());
        old.copy_to(width, earlier, |word| word);
        Ok((width, room))
    }

    pub(super) fn append(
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

    pub(super) fn copy_to(&self, width: Width, room: &mut [u8], change: impl Fn(u64) -> u64) {
        with_width!(self.width, From => with_width!(width, To => {
            let slots = bytemuck::cast_slice_mut::<u8, To>(room).iter_mut();
            for (slot, word) in slots.zip(bytemuck::cast_slice::<u8, From>(&self.bytes)) {
                *slot = To::narrow(change(word.widen()));
            }
        }));
    }
}
