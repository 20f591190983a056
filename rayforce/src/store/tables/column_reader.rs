//! Reads one segment of one column, checking each block once.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use arrow_buffer::Buffer;

use super::column_writer::checksum;
use super::format::{BLOCK_ROWS, ColumnFile, Magic, Summary, cannot, damaged};
use super::open::Holding;
use crate::data::word::KeyMap;
use crate::data::{Column, DataType, Dictionary, Layout, get_or_try};
use crate::runtime::Result;
use crate::store::file;

pub(super) struct ColumnReader {
    path: PathBuf,
    pub(super) dtype: DataType,
    rows: usize,
    pub(super) entry: ColumnFile,
    bytes: OnceLock<Buffer>,
    blocks: Vec<OnceLock<Column>>,
    whole: OnceLock<Column>,
}

impl ColumnReader {
    pub(super) fn new(
        path: PathBuf,
        dtype: DataType,
        rows: usize,
        entry: ColumnFile,
    ) -> ColumnReader {
        let blocks = entry.blocks.iter().map(|_| OnceLock::new()).collect();
        ColumnReader {
            path,
            dtype,
            rows,
            entry,
            bytes: OnceLock::new(),
            blocks,
            whole: OnceLock::new(),
        }
    }

    pub(super) fn with_bytes(self, bytes: Buffer) -> ColumnReader {
        ColumnReader { bytes: bytes.into(), ..self }
    }

    pub(super) fn hold(&self, holding: Holding) -> Result<&Buffer> {
        let take = if holding == Holding::Mapped { file::map } else { file::copy };
        get_or_try(&self.bytes, || {
            take(&self.path, self.entry.len).map_err(cannot("read", &self.path))
        })
    }

    pub(super) fn is_checked(&self, block: usize) -> bool {
        self.blocks[block].get().is_some()
    }

    fn extent(&self, (start, len): (u64, u64)) -> Result<Buffer> {
        let bytes = self.hold(Holding::Mapped)?;
        match start.checked_add(len) {
            Some(end) if end <= bytes.len() as u64 => {
                Ok(bytes.slice_with_length(start as usize, len as usize))
            }
            _ => Err(damaged(&self.path, "a block lies past its end")),
        }
    }

    /// A block's buffers, not yet checked.
    pub(super) fn buffers(&self, block: usize) -> Result<Vec<Buffer>> {
        let (bytes, expected) = (self.hold(Holding::Mapped)?, self.entry.len);
        if (bytes.len() as u64) < expected {
            return Err(damaged(
                &self.path,
                format_args!("it has {} of its {expected} bytes", bytes.len()),
            ));
        }
        Magic::COLUMN.check(&self.path, bytes)?;
        self.entry.blocks[block].buffers.iter().map(|&extent| self.extent(extent)).collect()
    }

    pub(super) fn block(&self, block: usize, symbols: &Arc<Dictionary>) -> Result<&Column> {
        get_or_try(&self.blocks[block], || {
            let (entry, buffers) = (&self.entry.blocks[block], self.buffers(block)?);
            if checksum(&buffers) != entry.checksum {
                return Err(damaged(
                    &self.path,
                    format_args!("the checksum of block {block} is wrong"),
                ));
            }
            let rows = BLOCK_ROWS.min(self.rows - block * BLOCK_ROWS);
            let column = Column::from_buffers(self.dtype, rows, &buffers, symbols);
            let column = column.filter(|column| is_summarized_by(column, &entry.summary));
            column.ok_or_else(|| damaged(&self.path, format_args!("block {block} is malformed")))
        })
    }

    /// Neighbouring blocks, in one chunk if their type allows.
    pub(super) fn run(&self, blocks: Range<usize>, symbols: &Arc<Dictionary>) -> Result<Column> {
        let join = || {
            let pieces = blocks.clone().map(|block| self.block(block, symbols));
            let joined = Column::joined(self.dtype, pieces.collect::<Result<Vec<_>>>()?);
            let mut words = self.entry.blocks[blocks.clone()].iter().map(|block| block.buffers[0]);
            let first = words.next().unwrap_or_default();
            let adjoined =
                |(start, len), (next, more)| (start + len == next).then_some((start, len + more));
            match words.try_fold(first, adjoined).filter(|_| blocks.len() > 1) {
                Some(all) => Ok(joined.fused(self.extent(all)?)),
                None => Ok(joined),
            }
        };
        if blocks.len() == self.blocks.len() {
            get_or_try(&self.whole, join).cloned()
        } else {
            join()
        }
    }
}

/// Kernels index tables by the bounds of integers, so those are measured. Others are taken on trust.
fn is_summarized_by(column: &Column, summary: &Summary) -> bool {
    let dtype = column.dtype();
    if Layout::of(dtype) == Layout::Words
        && dtype != DataType::Sym
        && KeyMap::of(dtype) != KeyMap::Float
    {
        return Summary::of(column.stats()) == *summary;
    }
    summary.stats(dtype).into_iter().for_each(|stats| column.assume(stats));
    column.null_count() == summary.nulls as usize
}
