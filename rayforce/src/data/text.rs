//! Strings in Arrow's view layout: 16 bytes each, which hold a short string or point at a long one.

use std::sync::Arc;

use arrow_buffer::{Buffer, ScalarBuffer};

const INLINE: usize = 12;
/// A data buffer is closed at this size, so that growing one never copies much.
const BUFFER_BYTES: usize = 2 << 20;
/// The length recorded for a string of 4 GiB or more, which has a buffer to itself.
const WHOLE_BUFFER: u32 = u32::MAX;

#[derive(Clone)]
pub(crate) struct TextViews {
    views: ScalarBuffer<u128>,
    buffers: Arc<[Buffer]>,
}

impl TextViews {
    #[inline]
    pub(super) fn get(&self, row: usize) -> &[u8] {
        let view = &self.views[row];
        let [len, _prefix, buffer, offset]: [u32; 4] = bytemuck::cast(*view);
        match len {
            _ if len as usize <= INLINE => &bytemuck::bytes_of(view)[4..][..len as usize],
            WHOLE_BUFFER => &self.buffers[buffer as usize],
            _ => &self.buffers[buffer as usize][offset as usize..][..len as usize],
        }
    }

    pub(super) fn slice(&self, start: usize, len: usize) -> TextViews {
        TextViews { views: self.views.slice(start, len), buffers: self.buffers.clone() }
    }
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
        let mut view = [0_u32; 4];
        view[0] = text.len().try_into().unwrap_or(WHOLE_BUFFER);
        if text.len() <= INLINE {
            bytemuck::bytes_of_mut(&mut view)[4..][..text.len()].copy_from_slice(text);
        } else {
            if self.open.len() + text.len() > BUFFER_BYTES {
                self.close();
            }
            view[1] = bytemuck::pod_read_unaligned(&text[..4]);
            (view[2], view[3]) = (self.closed.len() as u32, self.open.len() as u32);
            self.open.extend_from_slice(text);
        }
        self.views.push(bytemuck::cast(view));
    }

    /// Appends strings by sharing their buffers.
    pub(super) fn share(&mut self, other: &TextViews) {
        self.close();
        let shift = (self.closed.len() as u128) << 64;
        let moved = |&view: &u128| if view as u32 as usize <= INLINE { view } else { view + shift };
        self.views.extend(other.views.iter().map(moved));
        self.closed.extend_from_slice(&other.buffers);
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
        TextViews { views: self.views.into(), buffers: self.closed.into() }
    }
}
