//! Stores the vectors that one task computes for one column.

use arrow_buffer::{NullBuffer, NullBufferBuilder};

use crate::data::word::{self, Width};
use crate::data::{
    Chunk, Column, ColumnBuilder, DataType, Layout, MORSEL, Values, Vector, append_validity,
};
use crate::exec::flow::Flow;
use crate::runtime::hints::PastCache;
use crate::runtime::{Charge, Context, Result, Scratch};

/// Tasks have this many rows only when the whole is too large for the cache.
pub(super) const LARGE_TASK: usize = 256 * MORSEL;

pub(super) enum Writer<'w> {
    Words {
        width: Width,
        room: PastCache<'w>,
        nulls: NullBufferBuilder,
        is_large: bool,
    },
    /// A builder's memory is not from the pool, so it is counted as it is written.
    Other {
        builder: ColumnBuilder,
        bytes: usize,
        charge: Charge,
    },
}

pub(super) enum Written {
    /// The values are in their room.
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
    /// Words need `room` for the most rows that there can be.
    pub(super) fn new(
        flow: &Flow,
        dtype: DataType,
        room: Option<&'w mut [u8]>,
        most_rows: usize,
    ) -> Writer<'w> {
        match room {
            Some(room) => Writer::Words {
                width: flow.width(),
                room: PastCache::new(room),
                nulls: NullBufferBuilder::new(most_rows),
                is_large: most_rows >= LARGE_TASK,
            },
            None => Writer::Other {
                builder: ColumnBuilder::new(dtype),
                bytes: 0,
                charge: Charge::default(),
            },
        }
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
            Writer::Other { builder, bytes, charge } => {
                if ctx.controls().meter.is_some() {
                    *bytes += vector.bytes_when_stored(layout);
                    charge.raise_to(ctx.controls(), *bytes)?;
                }
                builder.push_vector(vector)?;
            }
            Writer::Words { width, room, nulls, is_large } => {
                match *is_large && *width == Width::Full && vector.len() >= MORSEL / 4 {
                    true => room.write(bytemuck::cast_slice(vector.words::<u64>())),
                    false => word::store(
                        vector.words(),
                        *width,
                        room.claim(vector.len() * width.bytes()),
                    ),
                }
                append_validity(nulls, vector);
            }
        }
        Ok(())
    }

    pub(super) fn finish(self) -> Written {
        match self {
            Writer::Other { builder, charge, .. } => {
                Written::Column { piece: builder.finish(), _charge: charge }
            }
            Writer::Words { nulls, .. } => Written::Nulls(nulls.build()),
        }
    }
}

/// The column of the `len` words that are at the start of `room`.
pub(super) fn words_column(
    ctx: &Context,
    flow: &Flow,
    mut room: Scratch<u8>,
    len: usize,
    nulls: Option<NullBuffer>,
) -> Result<Column> {
    let used = len * flow.width().bytes();
    // A mostly empty buffer goes back to the pool, still in cache for the next task.
    if used * 3 < room.len() {
        room = ctx.copy_of(&room[..used])?;
    }
    room.truncate(used);
    let chunk = Chunk::new(len, Values::Words(flow.width(), room.freeze()), nulls);
    Ok(Column::from_chunks(flow.dtype, flow.dictionary.clone(), [chunk]))
}
