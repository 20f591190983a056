//! An array that may be mapped, and that grows in place once it is written.

use std::ops::Deref;

use arrow_buffer::Buffer;
use bytemuck::Pod;

use crate::runtime::{Context, Result, Scratch};

pub(super) enum Array<T> {
    Shared(Buffer),
    /// The first so many of its items.
    Own(Scratch<T>, usize),
}

impl<T: Pod> Array<T> {
    pub(super) fn empty() -> Array<T> {
        Array::Own(Scratch::default(), 0)
    }

    /// Makes it `len` long, with any new items set to `fill`, and lends it for writing.
    pub(super) fn grow(&mut self, ctx: &Context, len: usize, fill: T) -> Result<&mut [T]> {
        let old = self.len();
        self.reserve(ctx, len)?;
        let Array::Own(items, used) = self else { unreachable!("what has room is its own") };
        items[old.min(len)..len].fill(fill);
        *used = len;
        Ok(&mut items[..len])
    }

    /// Makes sure that growing to `len` cannot fail.
    pub(super) fn reserve(&mut self, ctx: &Context, len: usize) -> Result<()> {
        if !matches!(self, Array::Own(items, _) if items.len() >= len) {
            *self = self.copy(ctx, len.max(self.len() + self.len() / 2))?;
        }
        Ok(())
    }

    pub(super) fn copy(&self, ctx: &Context, room: usize) -> Result<Array<T>> {
        let mut items = ctx.scratch(room)?;
        items[..self.len()].copy_from_slice(self);
        Ok(Array::Own(items, self.len()))
    }
}

impl<T: Pod> Deref for Array<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        match self {
            Array::Shared(bytes) => bytemuck::cast_slice(bytes),
            Array::Own(items, len) => &items[..*len],
        }
    }
}
