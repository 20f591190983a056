//! Builds strings in the layout of a column, in memory from the pool. On memory from the allocator,
//! faulting in small pages takes longer than reading the text.

use arrow_buffer::Buffer;

use super::lanes::LANES;
use crate::runtime::simd::vectorized;
use crate::runtime::{Context, Result, Scratch};
use crate::runtime::{Pile, foretold};
use crate::store::csv::cell::UNQUOTED_AT_ONCE;

/// A view holds a string up to this long, and points at a longer one.
const INLINE: usize = 12;
/// Well within the 32 bits of a view's offset.
const HEAP_BYTES: usize = 1 << 30;

/// The strings of one piece.
#[derive(Default)]
pub(super) struct Texts {
    /// Each offset counts from the first byte of its batch.
    views: Pile<u128>,
    bytes: Pile<u8>,
    /// The rows and the bytes of each batch.
    batches: Vec<(usize, usize)>,
}

impl Texts {
    /// Adds a batch of at most `most` bytes. `write` puts a row's text at the start of some room that is
    /// [`UNQUOTED_AT_ONCE`] longer than it needs, and gives its length.
    #[inline(always)]
    pub(super) fn push(
        &mut self,
        ctx: &Context,
        (rows, most): (usize, usize),
        progress: f64,
        mut write: impl FnMut(usize, &mut [u8]) -> usize,
    ) -> Result<()> {
        let views = self.views.grow_at(ctx, rows, progress)?;
        let bytes = self.bytes.grow_at(ctx, most + UNQUOTED_AT_ONCE, progress)?;
        let end = vectorized!({
            let mut end = 0;
            for (row, view) in (0..LANES).zip(views) {
                let len = write(row, &mut bytes[end..]);
                let head = bytes[end..].first_chunk().map_or(0, |head| u128::from_le_bytes(*head));
                let (kept, offset, taken) = if len <= INLINE { (len, 0, 0) } else { (4, end, len) };
                *view =
                    len as u128 | (head & ((1 << (8 * kept)) - 1)) << 32 | (offset as u128) << 96;
                end += taken;
            }
            end
        });
        self.bytes.give_back(most + UNQUOTED_AT_ONCE - end);
        self.batches.push((rows, end));
        Ok(())
    }
}

/// The strings of the pieces so far.
#[derive(Default)]
pub(super) struct JoinedTexts {
    views: Pile<u128>,
    closed: Vec<Buffer>,
    open: Scratch<u8>,
    /// The bytes in the open heap, and in all.
    used: usize,
    total: usize,
}

impl JoinedTexts {
    pub(super) fn append(&mut self, ctx: &Context, part: &Texts, progress: f64) -> Result<()> {
        let (mut views, mut bytes) = (&part.views[..], &part.bytes[..]);
        let mut row = self.views.len();
        self.views.grow_at(ctx, views.len(), progress)?;
        self.total += bytes.len();
        for &(rows, len) in &part.batches {
            if self.used + len > self.open.len() {
                let wanted = bytes.len() + foretold(self.total, progress);
                self.close(ctx.scratch(wanted.min(HEAP_BYTES).max(len))?);
            }
            self.open[self.used..][..len].copy_from_slice(&bytes[..len]);
            let shift = (self.closed.len() as u128) << 64 | (self.used as u128) << 96;
            for (to, &view) in self.views[row..].iter_mut().zip(&views[..rows]) {
                *to = view + if view as u32 as usize <= INLINE { 0 } else { shift };
            }
            (views, bytes) = (&views[rows..], &bytes[len..]);
            (row, self.used) = (row + rows, self.used + len);
        }
        Ok(())
    }

    fn close(&mut self, next: Scratch<u8>) {
        let mut heap = std::mem::replace(&mut self.open, next);
        heap.truncate(std::mem::take(&mut self.used));
        self.closed.extend((!heap.is_empty()).then(|| heap.freeze()));
    }

    /// The views, and the heaps that they point into.
    pub(super) fn finish(mut self) -> (Buffer, Vec<Buffer>) {
        self.close(Scratch::default());
        (self.views.freeze(), self.closed)
    }
}
