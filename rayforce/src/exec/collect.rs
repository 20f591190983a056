//! The sink that stores flows as columns.

use arrow_buffer::{NullBuffer, NullBufferBuilder};

use super::flow::{Flow, Source};
use super::program::Program;
use super::route::{self, Route};
use super::stream::Rows;
use crate::data::word::{self, Width};
use crate::data::{
    Chunk, Column, ColumnBuilder, DataType, Layout, MORSEL, Mask, Selection, Values, Vector,
    append_validity,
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
    let ctx = &ctx.sized_for(rows.range.len());
    let mut routes: Vec<(usize, Option<Route>)> = Vec::new();
    let routed = flows.iter().map(|(flow, dtype)| {
        let Some((column, picks)) = route::suits(rows, flow)
            .filter(|(column, _)| [flow.dtype, *dtype] == [column.dtype(); 2])
        else {
            return Ok(None);
        };
        if routes.iter().all(|(id, _)| *id != picks.id()) {
            routes.push((picks.id(), Route::new(ctx, rows, picks, column.len())?));
        }
        let route =
            routes.iter().find_map(|(id, route)| route.as_ref().filter(|_| *id == picks.id()));
        route.map(|route| route.read(ctx, column)).transpose()
    });
    let routed = routed.collect::<Result<Vec<_>>>()?;
    drop(routes);
    with_others(routed, flows, &|others| collect_directly(ctx, rows, others))
}

type Collected = Result<(Vec<Column>, usize)>;

/// The columns that are `ready`, and those that `collect` makes of the other flows.
fn with_others(
    ready: Vec<Option<Column>>,
    flows: &[(Flow, DataType)],
    collect: &dyn Fn(&[(Flow, DataType)]) -> Collected,
) -> Collected {
    if ready.iter().all(Option::is_none) {
        return collect(flows);
    }
    let others = flows.iter().zip(&ready).filter(|(_, ready)| ready.is_none());
    let (others, len) = collect(&Vec::from_iter(others.map(|(flow, _)| flow.clone())))?;
    let mut others = others.into_iter();
    Ok((ready.into_iter().filter_map(|ready| ready.or_else(|| others.next())).collect(), len))
}

pub(super) fn collect_directly(
    ctx: &Context,
    rows: &Rows,
    flows: &[(Flow, DataType)],
) -> Collected {
    if flows.iter().all(|(flow, _)| flow.layout != Layout::Bytes) {
        return share_or_compute(ctx, rows, flows);
    }
    // For stored strings at other rows, only the numbers of those rows are computed.
    let mut wanted: Vec<(Flow, DataType)> = Vec::with_capacity(flows.len());
    let places = flows.iter().map(|(flow, dtype)| {
        let texts = match &flow.source {
            Source::Gather(texts) if *dtype == DataType::Str && texts.can_share_texts() => texts,
            _ => {
                wanted.push((flow.clone(), *dtype));
                return (wanted.len() - 1, None);
            }
        };
        let picks = flow.args[0].read_as(DataType::I64);
        let known = wanted
            .iter()
            .position(|(known, _)| (known.id(), known.dtype) == (picks.id(), picks.dtype));
        wanted.extend(known.is_none().then_some((picks, DataType::I64)));
        (known.unwrap_or(wanted.len() - 1), Some(texts))
    });
    let places: Vec<_> = places.collect();
    let (stored, len) = share_or_compute(ctx, rows, &wanted)?;
    let columns = places.into_iter().map(|(at, texts)| match texts {
        Some(texts) => texts.texts_at(ctx, &stored[at]),
        None => Ok(stored[at].clone()),
    });
    Ok((columns.collect::<Result<_>>()?, len))
}

fn share_or_compute(
    ctx: &Context,
    rows: &Rows,
    flows: &[(Flow, DataType)],
) -> Result<(Vec<Column>, usize)> {
    let shared = flows.iter().map(|(flow, dtype)| {
        let column =
            flow.as_column().filter(|column| column.dtype() == *dtype && rows.filters.is_empty());
        column.map(|column| column.slice(rows.range.clone()))
    });
    with_others(shared.collect(), flows, &|others| match others.is_empty()
        && rows.filters.is_empty()
    {
        true => Ok((Vec::new(), rows.range.len())),
        false => compute(ctx, rows, others),
    })
}

/// The stored column that a flow is, if a task can copy its rows once the filters have run.
fn selected<'f>((flow, dtype): &'f (Flow, DataType)) -> Option<&'f Column> {
    flow.as_column().filter(|column| column.dtype() == *dtype && column.can_select())
}

fn compute(ctx: &Context, rows: &Rows, flows: &[(Flow, DataType)]) -> Result<(Vec<Column>, usize)> {
    let outputs = flows.iter().filter(|flow| selected(flow).is_none());
    let program = Program::new(&rows.filters, outputs.map(|(flow, _)| flow));
    let selects = flows.iter().any(|flow| selected(flow).is_some());
    // Rows that stay in the cache are best copied once all filters have run, each column in one piece.
    let selects_later = rows.range.len() <= LARGE_TASK;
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
        let outputs = flows.iter().zip(claims).filter(|(flow, _)| selected(flow).is_none());
        let writers = outputs.map(|((flow, dtype), claim)| {
            Ok((flow, Writer::new(ctx, flow, *dtype, claim, range.len())?))
        });
        let (mut writers, mut len) = (writers.collect::<Result<Vec<_>>>()?, 0);
        let mut masks = vec![Mask::NONE; if selects { range.len().div_ceil(MORSEL) } else { 0 }];
        machine.run(range.clone(), &mut |morsel| {
            len += morsel.len();
            if selects {
                let (start, kept) = morsel.kept();
                masks[(start - range.start) / MORSEL] = kept;
            }
            let mut writers = writers.iter_mut().enumerate();
            writers.try_for_each(|(index, (flow, writer))| {
                writer.write(ctx, flow.layout, morsel.output(index))
            })
        })?;
        let (is_large, mut writers) = (range.len() >= LARGE_TASK, writers.into_iter());
        let selection =
            (selects && !selects_later).then(|| Selection::new(range, std::mem::take(&mut masks)));
        let written = flows.iter().map(|flow| match (selected(flow), &selection) {
            (Some(column), Some(selection)) => {
                Ok(Written::of(column.select(ctx, selection, is_large)?))
            }
            (Some(_), None) => Ok(Written::Nulls(None)),
            (None, _) => writers.next().expect("it has a writer").1.finish(ctx, &flow.0),
        });
        Ok(((len, masks), written.collect::<Result<Vec<_>>>()?.into_iter()))
    })?;

    let ((lens, masks), mut written): ((Vec<usize>, Vec<_>), Vec<_>) = done.into_iter().unzip();
    let len = lens.iter().sum();
    let mut whole_selections = match selects && selects_later {
        true => {
            let selection = Selection::new(rows.range.clone(), masks.concat());
            ctx.sized_for(len).map(flows, |flow| {
                selected(flow).map(|column| column.select(ctx, &selection, false)).transpose()
            })?
        }
        false => Vec::new(),
    }
    .into_iter();
    let columns = flows.iter().zip(whole).map(|((flow, dtype), whole)| {
        let (mut nulls, mut pieces) = (NullBufferBuilder::new(len), Vec::new());
        for (task, &len) in written.iter_mut().zip(&lens) {
            match task.next() {
                Some(Written::Column { piece, .. }) => pieces.push(piece),
                Some(Written::Nulls(Some(some))) => nulls.append_buffer(&some),
                _ => nulls.append_n_non_nulls(len),
            }
        }
        pieces.extend(whole_selections.next().flatten());
        let column = match (whole, pieces.split_first()) {
            (Some(bytes), _) => words_column(flow, bytes, nulls.build()),
            (_, Some((first, rest))) => first.chain(ctx, rest)?,
            _ => ColumnBuilder::new(*dtype).finish(),
        };
        let column = column.without_stale_texts(ctx)?;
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

impl Written {
    fn of(piece: Column) -> Written {
        Written::Column { piece, _charge: Charge::default() }
    }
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
                Written::of(words_column(flow, bytes, nulls.build()))
            }
        })
    }
}
