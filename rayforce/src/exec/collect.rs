//! The sink that stores flows as columns.

use arrow_buffer::{NullBuffer, NullBufferBuilder};

use super::flow::Flow;
use super::program::Program;
use super::stream::Rows;
use crate::data::word::{self, Width};
use crate::data::{
    Chunk, Column, ColumnBuilder, DataType, Layout, MORSEL, Values, Vector, append_validity,
};
use crate::runtime::hints::copy_past_cache;
use crate::runtime::{Charge, Context, Result, Scratch};

/// A filtered result whose chunks average fewer rows than this is put into one.
const SMALL_CHUNK: usize = 32 << 10;

/// Tasks have this many rows only when the whole is too large for the cache.
const LARGE_TASK: usize = 256 * MORSEL;

/// Stores each flow as its own type, and counts the rows.
pub(super) fn collect(ctx: &Context, rows: &Rows, flows: &[Flow]) -> Result<(Vec<Column>, usize)> {
    collect_as(ctx, rows, &flows.iter().map(|flow| (flow.clone(), flow.dtype)).collect::<Vec<_>>())
}

/// Like [`collect`], where a flow of text may be stored as symbols.
pub(super) fn collect_as(
    ctx: &Context,
    rows: &Rows,
    flows: &[(Flow, DataType)],
) -> Result<(Vec<Column>, usize)> {
    let shared = flows.iter().map(|(flow, dtype)| {
        let column =
            flow.as_column().filter(|column| column.dtype() == *dtype && rows.filters.is_empty());
        column.map(|column| column.slice(rows.range.clone()))
    });
    let shared: Vec<Option<Column>> = shared.collect();
    let computed: Vec<_> = flows
        .iter()
        .zip(&shared)
        .filter(|(_, shared)| shared.is_none())
        .map(|(flow, _)| flow)
        .collect();
    let (computed, len) = match computed.is_empty() && rows.filters.is_empty() {
        true => (Vec::new(), rows.range.len()),
        false => compute(&ctx.sized_for(rows.range.len()), rows, &computed)?,
    };
    let mut computed = computed.into_iter();
    Ok((shared.into_iter().filter_map(|shared| shared.or_else(|| computed.next())).collect(), len))
}

fn compute(
    ctx: &Context,
    rows: &Rows,
    flows: &[&(Flow, DataType)],
) -> Result<(Vec<Column>, usize)> {
    let program = Program::new(&rows.filters, flows.iter().map(|(flow, _)| flow));
    // With no filter the length is known, so tasks write their parts of one buffer.
    let whole = flows.iter().map(|(flow, _)| {
        let is_whole = flow.layout == Layout::Words && rows.filters.is_empty();
        is_whole
            .then(|| ctx.scratch::<u8>(rows.range.len().saturating_mul(flow.width().bytes())))
            .transpose()
    });
    let mut whole = whole.collect::<Result<Vec<_>>>()?;
    let mut unclaimed: Vec<Option<&mut [u8]>> =
        whole.iter_mut().map(|bytes| bytes.as_deref_mut()).collect();
    let tasks = rows.tasks(ctx).map(|range| {
        let claims = unclaimed.iter_mut().zip(flows);
        let claims = claims.map(|(rest, (flow, _))| {
            rest.as_mut()?.split_off_mut(..range.len() * flow.width().bytes())
        });
        (range.clone(), claims.collect::<Vec<_>>())
    });

    let start = || Ok(program.machine(ctx, rows.range.len()));
    let (_, done) = ctx.map_with(tasks, start, |machine, (range, claims)| {
        let writers = flows
            .iter()
            .zip(claims)
            .map(|((flow, dtype), claim)| Writer::new(ctx, flow, *dtype, claim, range.len()));
        let (mut writers, mut len) = (writers.collect::<Result<Vec<_>>>()?, 0);
        machine.run(range, &mut |morsel| {
            len += morsel.len();
            writers.iter_mut().enumerate().try_for_each(|(index, writer)| {
                writer.write(ctx, flows[index].0.layout, morsel.output(index))
            })
        })?;
        let written =
            writers.into_iter().zip(flows).map(|(writer, (flow, _))| writer.finish(ctx, flow));
        Ok((len, written.collect::<Result<Vec<_>>>()?.into_iter()))
    })?;

    let (lens, mut written): (Vec<usize>, Vec<_>) = done.into_iter().unzip();
    let len = lens.iter().sum();
    let columns = flows.iter().zip(whole).map(|((flow, dtype), whole)| {
        let (mut nulls, mut pieces) = (NullBufferBuilder::new(len), Vec::new());
        for (task, &len) in written.iter_mut().zip(&lens) {
            match task.next() {
                Some(Written::Column { piece, .. }) => pieces.push(piece),
                Some(Written::Nulls(Some(some))) => nulls.append_buffer(&some),
                _ => nulls.append_n_non_nulls(len),
            }
        }
        let column = match (whole, pieces.split_first()) {
            (Some(bytes), _) => words_column(flow, bytes, nulls.build()),
            (_, Some((first, rest))) => first.chain(ctx, rest)?,
            _ => ColumnBuilder::new(*dtype).finish(),
        };
        if len < SMALL_CHUNK * column.chunk_count() { column.contiguous(ctx) } else { Ok(column) }
    });
    Ok((columns.collect::<Result<_>>()?, len))
}

fn words_column(flow: &Flow, bytes: Scratch<u8>, nulls: Option<NullBuffer>) -> Column {
    let (width, len) = (flow.width(), bytes.len() / flow.width().bytes());
    let chunk = Chunk::new(len, Values::Words(width, bytes.freeze()), nulls);
    Column::from_chunks(flow.dtype, flow.dictionary.clone(), [chunk])
}

/// One task's part of one column.
enum Writer<'w> {
    Words { width: Width, memory: Memory<'w>, nulls: NullBufferBuilder, is_large: bool },
    Other(ColumnBuilder, Tally),
}

/// A builder's memory is not from the pool, so it is counted as it is written.
#[derive(Default)]
struct Tally {
    bytes: usize,
    charge: Charge,
}

enum Memory<'w> {
    Claimed(&'w mut [u8]),
    Own(Scratch<u8>),
}

enum Written {
    /// The values are in place.
    Nulls(Option<NullBuffer>),
    Column {
        piece: Column,
        _charge: Charge,
    },
}

impl<'w> Writer<'w> {
    fn new(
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

    fn write(&mut self, ctx: &Context, layout: Layout, vector: &Vector<'_>) -> Result<()> {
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

    fn finish(self, ctx: &Context, flow: &Flow) -> Result<Written> {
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
                Written::Column {
                    piece: words_column(flow, bytes, nulls.build()),
                    _charge: Charge::default(),
                }
            }
        })
    }
}
