//! A list that grows in pooled memory. A large `Vec` would fault its pages in for every query.

use std::ops::{Deref, DerefMut};

use arrow_buffer::Buffer;
use bytemuck::Pod;

use super::{Context, Result, Scratch};

/// How many more items to expect after `len`, which are this share of all.
pub(crate) fn foretold(len: usize, progress: f64) -> usize {
    const MARGIN: f64 = 1.125;
    (len as f64 * (1.0 - progress) / progress * MARGIN) as usize
}

pub(crate) struct Pile<T> {
    room: Scratch<T>,
    len: usize,
}

impl<T: Pod> Pile<T> {
    pub(crate) fn with_room(ctx: &Context, room: usize) -> Result<Pile<T>> {
        Ok(Pile { room: ctx.scratch(room)?, len: 0 })
    }

    /// Adds `count` arbitrary items, and lends them to be written.
    pub(crate) fn grow(&mut self, ctx: &Context, count: usize) -> Result<&mut [T]> {
        self.grow_at(ctx, count, if self.len < 1 << 14 { 0.3 } else { 0.6 })
    }

    /// Like [`Self::grow`], where `progress` is the share of all items that will then be there.
    pub(crate) fn grow_at(
        &mut self,
        ctx: &Context,
        count: usize,
        progress: f64,
    ) -> Result<&mut [T]> {
        let (start, end) = (self.len, self.len + count);
        if end > self.room.len() {
            let mut larger = ctx.scratch(end.saturating_add(foretold(end, progress)))?;
            larger[..start].copy_from_slice(self);
            self.room = larger;
        }
        self.len = end;
        Ok(&mut self.room[start..end])
    }

    /// Takes off items that were not written.
    pub(crate) fn give_back(&mut self, unused: usize) {
        self.len -= unused;
    }

    /// `items` has `count` of them.
    #[inline]
    pub(crate) fn extend(
        &mut self,
        ctx: &Context,
        count: usize,
        items: impl Iterator<Item = T>,
    ) -> Result<()> {
        if count > 0 {
            self.grow(ctx, count)?.iter_mut().zip(items).for_each(|(slot, item)| *slot = item);
        }
        Ok(())
    }

    pub(crate) fn clear(&mut self) {
        self.len = 0;
    }

    pub(crate) fn freeze(mut self) -> Buffer {
        self.room.truncate(self.len);
        self.room.freeze()
    }
}

impl<T> Default for Pile<T> {
    fn default() -> Self {
        Pile { room: Scratch::default(), len: 0 }
    }
}

impl<T: Pod> Deref for Pile<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.room[..self.len]
    }
}

impl<T: Pod> DerefMut for Pile<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.room[..self.len]
    }
}
