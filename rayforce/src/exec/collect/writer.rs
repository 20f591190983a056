//! Stores the vectors that one task computes for one column.

use arrow_buffer::{NullBuffer, NullBufferBuilder};

use crate::data::word::{self, Width};
use crate::data::{
    Chunk, Column, ColumnBuilder, DataType, Layout, MORSEL, Values, Vector, append_validity,
};
use crate::exec::flow::Flow;
use crate::runtime::hints::copy_past_cache;
use crate::runtime::{Charge, Context, Result, Scratch};

/// Tasks have this many rows only when the whole is too large for the cache.
pub(super) const LARGE_TASK: usize = 256 * MORSEL;

pub(super) fn words_column(flow: &Flow, bytes: Scratch<u8>, nulls: Option<NullBuffer>) -> Column {
    let (width, len) = (flow.width(), bytes.len() / flow.width().bytes());
    let chunk = Chunk::new(len, Values::Words(width, bytes.freeze()), nulls);
    Column::from_chunks(flow.dtype, flow.dictionary.clone(), [chunk])
}

/// One task's part of one column.
pub(super) enum Writer<'w> {
    Words { width: Width, memory: Memory<'w>, nulls: NullBufferBuilder, is_large: bool },
    Other(ColumnBuilder, Tally),
}

/// A builder's memory is not from the pool, so it is counted as it is written.
#[derive(Default)]
pub(super) struct Tally {
    bytes: usize,
    charge: Charge,
}

pub(super) enum Memory<'w> {
    Claimed(&'w mut [u8]),
    Own(Scratch<u8>),
}

pub(super) enum Written {
    /// The values are in place.
    Nulls(Option<NullBuffer>),
    Column {
        piece: Column,
        _charge: Charge,
    },
}

impl Written {
    pub(super) fn of(piece: Column) -> Written {
        Written::Column { piece, _charge: Charge::default() }
    }
}

impl<'w> Writer<'w> {
    pub(super) fn new(
        ctx: &Context,
        flow: &Flow,
        dtype: DataType,
        claim: Option<&'w mut [u8]>,
        most_rows: usize,
    ) -> Result<Writer<'w>> {
        if flow.layout != Layout::Words {
            return Ok(Writer::Other(ColumnBuilder::new(dtype), Tally::default()));
        }
        let width = flow.width();
        let memory = match claim {
            Some(bytes) => Memory::Claimed(bytes),
            None => Memory::Own(ctx.scratch(most_rows * width.bytes())?),
        };
        Ok(Writer::Words {
            width,
            memory,
            nulls: NullBufferBuilder::new(most_rows),
            is_large: most_rows >= LARGE_TASK,
        })
    }

    pub(super) fn write(
        &mut self,
        ctx: &Context,
        layout: Layout,
        vector: &Vector<'_>,
    ) -> Result<()> {
        // The first write to fresh memory may take a millisecond, for each column.
        ctx.check_cancelled()?;
        match self {
            Writer::Other(builder, Tally { bytes, charge }) => {
                if ctx.controls().meter.is_some() {
                    *bytes += vector.bytes_when_stored(layout);
                    charge.raise_to(ctx.controls(), *bytes)?;
                }
                builder.push_vector(vector)?;
            }
            Writer::Words { width, memory, nulls, is_large } => {
                let bytes = match memory {
                    Memory::Claimed(bytes) => bytes,
                    Memory::Own(bytes) => &mut **bytes,
                };
                let target =
                    &mut bytes[nulls.len() * width.bytes()..][..vector.len() * width.bytes()];
                match *is_large && *width == Width::Full && vector.len() >= MORSEL / 4 {
                    true => copy_past_cache(bytemuck::cast_slice(vector.words::<u64>()), target),
                    false => word::store(vector.words(), *width, target),
                }
                append_validity(nulls, vector);
            }
        }
        Ok(())
    }

    pub(super) fn finish(self, ctx: &Context, flow: &Flow) -> Result<Written> {
        Ok(match self {
            Writer::Other(builder, tally) => {
                Written::Column { piece: builder.finish(), _charge: tally.charge }
            }
            Writer::Words { memory: Memory::Claimed(_), nulls, .. } => {
                Written::Nulls(nulls.build())
            }
            Writer::Words { width, memory: Memory::Own(mut bytes), nulls, .. } => {
                let used = nulls.len() * width.bytes();
                // A mostly empty buffer goes back to the pool, still in cache for the next task.
                if used * 3 < bytes.len() {
                    let roomy = std::mem::replace(&mut bytes, ctx.scratch(used)?);
                    bytes.copy_from_slice(&roomy[..used]);
                }
                bytes.truncate(used);
                Written::of(words_column(flow, bytes, nulls.build()))
            }
        })
    }
}
