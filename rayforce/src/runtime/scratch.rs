//! A fixed-length working buffer, from the pool when it is large.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use arrow_buffer::Buffer;
use bytemuck::Pod;

use super::pool::Lease;
use super::{Context, Result};

/// Below this, the system allocator recycles well enough.
const POOLED_BYTES: usize = 64 << 10;

/// A slice of `T` whose first contents are arbitrary.
pub(crate) struct Scratch<T> {
    memory: Memory,
    len: usize,
    item: PhantomData<T>,
}

enum Memory {
    /// The item type gives the strictest alignment that any `T` needs.
    Heap(Vec<u128>),
    Pooled(Lease),
}

impl<T: Pod> Scratch<T> {
    pub(super) fn new(ctx: &Context, len: usize) -> Result<Self> {
        let memory = match len.saturating_mul(size_of::<T>()) {
            bytes @ ..POOLED_BYTES => Memory::Heap(vec![0; bytes.div_ceil(size_of::<u128>())]),
            bytes => Memory::Pooled(ctx.lease(bytes)?),
        };
        Ok(Scratch { memory, len, item: PhantomData })
    }

    /// Makes it `len` long, with arbitrary contents, in the same memory if that is enough.
    pub(crate) fn reuse(&mut self, ctx: &Context, len: usize) -> Result<()> {
        let capacity = match &self.memory {
            Memory::Heap(items) => size_of_val(&items[..]),
            Memory::Pooled(lease) => lease.as_ref().len(),
        };
        if len > capacity / size_of::<T>() {
            *self = ctx.scratch(len.saturating_add(len / 4))?;
        }
        self.len = len;
        Ok(())
    }

    pub(crate) fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// Makes it immutable and shareable. The memory returns to the pool with the last reference.
    pub(crate) fn freeze(self) -> Buffer {
        let whole = match self.memory {
            Memory::Heap(items) => Buffer::from_vec(items),
            Memory::Pooled(lease) => bytes::Bytes::from_owner(lease).into(),
        };
        whole.slice_with_length(0, self.len * size_of::<T>())
    }
}

impl<T> Default for Scratch<T> {
    fn default() -> Self {
        Scratch { memory: Memory::Heap(Vec::new()), len: 0, item: PhantomData }
    }
}

impl<T: Pod> Deref for Scratch<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        let bytes = match &self.memory {
            Memory::Heap(items) => bytemuck::cast_slice(items),
            Memory::Pooled(lease) => lease.as_ref(),
        };
        bytemuck::cast_slice(&bytes[..self.len * size_of::<T>()])
    }
}

impl<T: Pod> DerefMut for Scratch<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        let bytes = match &mut self.memory {
            Memory::Heap(items) => bytemuck::cast_slice_mut(items),
            Memory::Pooled(lease) => lease.as_mut(),
        };
        bytemuck::cast_slice_mut(&mut bytes[..self.len * size_of::<T>()])
    }
}
