//! Strings in Arrow's view layout: 16 bytes each, which hold a short string or point at a long one.

use std::ops::Range;
use std::sync::Arc;

use arrow_buffer::{Buffer, ScalarBuffer};
use hashbrown::HashMap;
use memchr::memmem::Finder;

use super::Mask;
use crate::runtime::{Context, Result};

pub(super) const INLINE: usize = 12;
/// A data buffer is closed at this size, so that growing one never copies much.
const BUFFER_BYTES: usize = 2 << 20;
/// The length recorded for a string of 4 GiB or more, which has a buffer to itself.
const WHOLE_BUFFER: u32 = u32::MAX;
/// A copy gives a string of this size a buffer to itself, which the next copy can share.
const LARGE: usize = 512;

#[derive(Clone)]
pub(crate) struct TextViews {
    pub(super) views: ScalarBuffer<u128>,
    pub(super) buffers: Arc<[Buffer]>,
    /// Whether the buffers may hold strings of rows that a query left out.
    pub(super) hides_rows: bool,
}

/// Some rows of a [`TextViews`].
#[derive(Clone, Copy)]
pub(super) struct Views<'a> {
    views: &'a [u128],
    buffers: &'a [Buffer],
}

impl<'a> Views<'a> {
    #[inline(always)]
    pub(super) fn get(self, row: usize) -> &'a [u8] {
        let view = &self.views[row];
        let [len, _prefix, buffer, offset]: [u32; 4] = bytemuck::cast(*view);
        match len {
            _ if len as usize <= INLINE => &bytemuck::bytes_of(view)[4..][..len as usize],
            WHOLE_BUFFER => &self.buffers[buffer as usize],
            _ => &self.buffers[buffer as usize][offset as usize..][..len as usize],
        }
    }

    pub(super) fn as_words(self) -> &'a [[u64; 2]] {
        bytemuck::cast_slice(self.views)
    }

    /// The lanes of a morsel, but those that cannot hold what `finder` looks for. Strings that lie
    /// end to end are searched as one.
    pub(super) fn may_hold(self, finder: &Finder<'_>) -> Mask {
        let place = |view: u128| ((view >> 64) as u32, (view >> 96) as usize, view as u32 as usize);
        let is_plain = |view: u128| !is_inline(view) && view as u32 != WHOLE_BUFFER;
        let follows = |&a: &u128, &b: &u128| {
            let ((buffer, start, len), (same, next, _)) = (place(a), place(b));
            is_plain(a) & is_plain(b) & (buffer == same) & (start + len == next)
        };
        let (mut found, mut lane) = (Mask::NONE, 0);
        for run in self.views.chunk_by(follows) {
            let ((buffer, start, _), (_, last, len)) = (place(run[0]), place(run[run.len() - 1]));
            let (mut from, mut at) = (start, 0);
            found.set(lane, run.len() == 1);
            while run.len() > 1
                && let Some(hit) = finder.find(&self.buffers[buffer as usize][from..last + len])
                && from < last + len
            {
                at += run[at..].iter().take_while(|&&view| place(view).1 <= from + hit).count() - 1;
                found.set(lane + at, true);
                (from, at) = (place(run[at]).1 + place(run[at]).2, at + 1);
            }
            lane += run.len();
        }
        found
    }
}

/// The view of a short text, or else the half of its view that says nothing of its place.
#[inline]
pub(super) fn view_of(text: &[u8]) -> std::result::Result<u128, u64> {
    let len = text.len().try_into().unwrap_or(WHOLE_BUFFER);
    if text.len() > INLINE {
        let prefix: u32 = bytemuck::pod_read_unaligned(&text[..4]);
        return Err(u64::from(prefix) << 32 | u64::from(len));
    }
    // Two loads that overlap are quicker than a copy of unknown length.
    let word = |bytes: &[u8; 4], at: usize| u128::from(u32::from_le_bytes(*bytes)) << (8 * at);
    let bytes = match (text.first_chunk(), text.last_chunk()) {
        (Some(first), Some(last)) => {
            let middle = text[4..].first_chunk().map_or(0, |middle| word(middle, 4));
            word(first, 0) | middle | word(last, text.len() - 4)
        }
        _ => text.iter().rev().fold(0, |bytes, &byte| bytes << 8 | u128::from(byte)),
    };
    Ok(bytes << 32 | u128::from(len))
}

impl TextViews {
    pub(super) fn new(views: ScalarBuffer<u128>, buffers: Arc<[Buffer]>) -> TextViews {
        TextViews { views, buffers, hides_rows: false }
    }

    #[inline(always)]
    pub(super) fn get(&self, row: usize) -> &[u8] {
        Views { views: &self.views, buffers: &self.buffers }.get(row)
    }

    pub(super) fn rows(&self, rows: Range<usize>) -> Views<'_> {
        Views { views: &self.views[rows], buffers: &self.buffers }
    }

    /// Other strings of these buffers.
    pub(super) fn with_views(&self, views: Buffer) -> TextViews {
        TextViews { views: views.into(), buffers: self.buffers.clone(), hides_rows: true }
    }

    pub(super) fn longest(&self) -> usize {
        self.views.iter().map(|&view| view as u32).max().unwrap_or(0) as usize
    }

    /// The bytes that each string takes in a buffer.
    pub(super) fn buffered_lengths(&self) -> impl Iterator<Item = usize> {
        self.views.iter().map(|&view| if is_inline(view) { 0 } else { view as u32 as usize })
    }

    /// Whether each view is as [`TextBuilder`] makes them, and is of UTF-8 text.
    pub(super) fn are_sound(&self) -> bool {
        const HIGH_BITS: u128 = u128::from_ne_bytes([0x80; 16]);
        let heaps = self.buffers.iter().map(|buffer| std::str::from_utf8(buffer).ok());
        let Some(heaps) = heaps.collect::<Option<Vec<&str>>>() else { return false };
        self.views.iter().enumerate().all(|(row, &view)| {
            let [len, prefix, buffer, offset]: [u32; 4] = bytemuck::cast(view);
            if is_inline(view) {
                return view.unbounded_shr(32 + 8 * len) == 0
                    && (view & HIGH_BITS == 0 || std::str::from_utf8(self.get(row)).is_ok());
            }
            let text = heaps.get(buffer as usize).and_then(|heap| match len {
                WHOLE_BUFFER => Some(*heap),
                _ => heap.get(offset as usize..offset as usize + len as usize),
            });
            text.is_some_and(|text| text.as_bytes().starts_with(&prefix.to_ne_bytes()))
        })
    }

    pub(super) fn slice(&self, start: usize, len: usize) -> TextViews {
        let hides_rows = self.hides_rows || len < self.views.len();
        TextViews { views: self.views.slice(start, len), buffers: self.buffers.clone(), hides_rows }
    }

    /// The `len` strings of these pieces, in their own buffers.
    pub(super) fn sharing<'t>(
        ctx: &Context,
        pieces: impl Iterator<Item = &'t TextViews>,
        len: usize,
    ) -> Result<TextViews> {
        let (mut views, mut buffers) = (ctx.scratch::<u128>(len)?, Vec::new());
        let mut unwritten = &mut *views;
        // Slices of one chunk have the same buffers.
        let (mut shifts, mut hides_rows) = (HashMap::new(), false);
        for piece in pieces {
            hides_rows |= piece.hides_rows;
            let shift = *shifts.entry(piece.buffers.as_ptr()).or_insert_with(|| {
                buffers.extend_from_slice(&piece.buffers);
                ((buffers.len() - piece.buffers.len()) as u128) << 64
            });
            let moved = |&view: &u128| if is_inline(view) { view } else { view + shift };
            let slots = unwritten.split_off_mut(..piece.views.len()).unwrap_or_default();
            ctx.check_cancelled()?;
            ctx.each(slots.iter_mut().zip(piece.views.iter().map(moved)), |(slot, view)| {
                *slot = view
            })?;
        }
        Ok(TextViews { views: views.freeze().into(), buffers: buffers.into(), hides_rows })
    }

    /// The `len` strings of these pieces, in buffers that hold nothing else.
    pub(super) fn copying<'t>(
        pieces: impl Iterator<Item = &'t TextViews>,
        len: usize,
    ) -> TextViews {
        let mut copy = TextBuilder { views: Vec::with_capacity(len), ..TextBuilder::default() };
        for piece in pieces {
            for (row, &view) in piece.views.iter().enumerate() {
                match piece.get(row) {
                    _ if is_inline(view) => copy.views.push(view),
                    text if text.len() < LARGE => copy.push(text),
                    text => copy.push_alone(view, text, &piece.buffers),
                }
            }
        }
        copy.finish()
    }
}

fn is_inline(view: u128) -> bool {
    view as u32 as usize <= INLINE
}

#[derive(Default)]
pub(super) struct TextBuilder {
    views: Vec<u128>,
    closed: Vec<Buffer>,
    open: Vec<u8>,
}

impl TextBuilder {
    #[inline]
    pub(super) fn push(&mut self, text: &[u8]) {
        let view = view_of(text).unwrap_or_else(|head| {
            if self.open.len() + text.len() > BUFFER_BYTES {
                self.close();
            }
            let place = (self.open.len() as u128) << 32 | self.closed.len() as u128;
            self.open.extend_from_slice(text);
            place << 64 | u128::from(head)
        });
        self.views.push(view);
    }

    /// Pushes the text that `view` finds among `buffers`, in a buffer to itself.
    fn push_alone(&mut self, view: u128, text: &[u8], buffers: &[Buffer]) {
        self.close();
        let [len, prefix, buffer, _offset]: [u32; 4] = bytemuck::cast(view);
        self.views.push(bytemuck::cast([len, prefix, self.closed.len() as u32, 0]));
        let alone = Some(&buffers[buffer as usize]).filter(|buffer| buffer.len() == text.len());
        self.closed.push(alone.cloned().unwrap_or_else(|| text.to_vec().into()));
    }

    fn close(&mut self) {
        if !self.open.is_empty() {
            self.open.shrink_to_fit();
            self.closed.push(std::mem::take(&mut self.open).into());
        }
    }

    pub(super) fn finish(mut self) -> TextViews {
        self.close();
        self.views.shrink_to_fit();
        TextViews::new(self.views.into(), self.closed.into())
    }
}
