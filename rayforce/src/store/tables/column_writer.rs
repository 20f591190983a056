//! Writes one segment of one column.

use std::ops::Range;

use arrow_buffer::Buffer;

use super::disk::Output;
use super::format::{ALIGNMENT, BLOCK_ROWS, BlockEntry, ColumnFile, Magic, Summary};
use crate::data::word::Width;
use crate::data::{Column, Interner, Layout, ranges};
use crate::runtime::{Context, Result};

/// A column, with its symbols turned to codes.
pub(super) struct Coded {
    original: Column,
    coded: Column,
}

impl Coded {
    pub(super) fn new(ctx: &Context, column: &Column, interner: &mut Interner) -> Result<Coded> {
        Ok(Coded { original: column.clone(), coded: column.coded(ctx, interner)? })
    }

    fn blocks(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        ranges(0..self.coded.len(), BLOCK_ROWS)
    }

    fn buffers(&self, ctx: &Context, rows: Range<usize>, width: Width) -> Result<Vec<Buffer>> {
        ctx.check_cancelled()?;
        self.coded.slice(rows).to_buffers(&ctx.serial(), width)
    }

    /// Whether writing it would give the blocks that `stored` gives.
    pub(super) fn is_stored_as(
        &self,
        ctx: &Context,
        stored: impl Fn(usize) -> Result<Vec<Buffer>>,
    ) -> Result<bool> {
        let width = self.coded.least_width();
        for (block, rows) in self.blocks().enumerate() {
            if self.buffers(ctx, rows, width)? != stored(block)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The caller syncs the output.
    pub(super) fn write(
        &self,
        ctx: &Context,
        name: String,
        output: &mut Output,
    ) -> Result<ColumnFile> {
        output.write(&Magic::COLUMN.bytes())?;
        // All words lie together, so that neighbouring blocks can be read as one chunk.
        let has_words = Layout::of(self.coded.dtype()) == Layout::Words;
        let (width, mut blocks, mut later) = (self.coded.least_width(), Vec::new(), Vec::new());
        for rows in self.blocks() {
            let summary = Summary::of(self.original.slice(rows.clone()).stats());
            let mut buffers = self.buffers(ctx, rows, width)?;
            let checksum = checksum(&buffers);
            later.push(buffers.split_off(if has_words { 1 } else { buffers.len() }));
            blocks.push(BlockEntry { buffers: place(output, &buffers)?, checksum, summary });
        }
        for (block, buffers) in blocks.iter_mut().zip(later) {
            block.buffers.extend(place(output, &buffers)?);
        }
        Ok(ColumnFile { name, len: output.at, blocks })
    }
}

pub(super) fn checksum(buffers: &[Buffer]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    buffers.iter().for_each(|buffer| hasher.update(buffer));
    hasher.finalize()
}

fn place(output: &mut Output, buffers: &[Buffer]) -> Result<Vec<(u64, u64)>> {
    let place_one = |buffer: &Buffer| {
        if buffer.is_empty() {
            return Ok((0, 0));
        }
        let start = output.at.next_multiple_of(ALIGNMENT as u64);
        output.at = start;
        output.write(buffer).map(|()| (start, buffer.len() as u64))
    };
    buffers.iter().map(place_one).collect()
}
