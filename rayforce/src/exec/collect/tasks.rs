//! Runs flows on all threads, and joins what each task wrote.

use std::ops::Range;

use arrow_buffer::NullBufferBuilder;

use super::Typed;
use super::writer::{LARGE_TASK, Writer, Written, words_column};
use crate::data::{Column, ColumnBuilder, Layout, MORSEL, Mask, Selection};
use crate::exec::program::{Machine, Program};
use crate::exec::stream::Rows;
use crate::runtime::{Context, Result, Scratch};

/// A filtered result whose chunks average fewer rows than this is put into one.
const SMALL_CHUNK: usize = 32 << 10;

/// What one task made.
struct Done {
    len: usize,
    /// For each output of the program.
    written: std::vec::IntoIter<Written>,
    /// Its part of each stored column; or else the rows to take of those, for each morsel.
    selected: std::vec::IntoIter<Column>,
    masks: Vec<Mask>,
}

/// The stored column that a flow is, if its rows can be copied once the filters have run.
fn stored((flow, dtype): &Typed) -> Option<&Column> {
    flow.as_column().filter(|column| column.dtype() == *dtype && column.can_select())
}

fn room(
    ctx: &Context,
    (flow, _): &Typed,
    rows: usize,
    is_wanted: bool,
) -> Result<Option<Scratch<u8>>> {
    (is_wanted && flow.layout == Layout::Words)
        .then(|| ctx.scratch(rows.saturating_mul(flow.width().bytes())))
        .transpose()
}

pub(super) fn compute(ctx: &Context, rows: &Rows, flows: &[Typed]) -> Result<(Vec<Column>, usize)> {
    let columns = Vec::from_iter(flows.iter().filter_map(stored));
    let outputs = Vec::from_iter(flows.iter().filter(|flow| stored(flow).is_none()));
    let program = Program::new(&rows.filters, outputs.iter().map(|(flow, _)| flow));
    // With no filter the length is known, so tasks write their parts of one buffer.
    let whole =
        outputs.iter().map(|flow| room(ctx, flow, rows.range.len(), rows.filters.is_empty()));
    let mut whole = whole.collect::<Result<Vec<_>>>()?;
    let mut unclaimed = Vec::from_iter(whole.iter_mut().map(|bytes| bytes.as_deref_mut()));
    let tasks = rows.tasks(ctx).map(|range| {
        let claims = unclaimed.iter_mut().zip(&outputs);
        let claims = claims.map(|(rest, (flow, _))| {
            rest.as_mut()?.split_off_mut(..range.len() * flow.width().bytes())
        });
        (range.clone(), claims.collect::<Vec<_>>())
    });
    // Rows that stay in the cache are best copied after all tasks, each column in one piece.
    let selects_later = !columns.is_empty() && rows.range.len() <= LARGE_TASK;
    let start = || Ok(program.machine(ctx, rows.range.len()));
    let (_, mut done) = ctx.map_with(tasks, start, |machine, (range, claims)| {
        let mut done =
            run_task(ctx, machine, range.clone(), &outputs, claims, !columns.is_empty())?;
        if !columns.is_empty() && !selects_later {
            done.selected =
                select(&ctx.serial(), &columns, range, &std::mem::take(&mut done.masks))?;
        }
        Ok(done)
    })?;

    let len = done.iter().map(|task| task.len).sum();
    if let (true, false) = (selects_later, done.is_empty()) {
        let masks = Vec::from_iter(done.iter().flat_map(|task| &task.masks).copied());
        done[0].selected = select(&ctx.sized_for(len), &columns, rows.range.clone(), &masks)?;
    }
    let mut whole = whole.into_iter();
    let joined = flows.iter().map(|typed @ (flow, dtype)| {
        let (mut nulls, mut pieces) = (NullBufferBuilder::new(len), Vec::new());
        for task in &mut done {
            match if stored(typed).is_some() {
                task.selected.next().map(Written::of)
            } else {
                task.written.next()
            } {
                Some(Written::Column { piece, .. }) => pieces.push(piece),
                Some(Written::Nulls(Some(some))) => nulls.append_buffer(&some),
                _ => nulls.append_n_non_nulls(task.len),
            }
        }
        let column = match (
            stored(typed).is_none().then(|| whole.next()?).flatten(),
            pieces.split_first(),
        ) {
            (Some(bytes), _) => words_column(ctx, flow, bytes, len, nulls.build())?,
            (_, Some((first, rest))) => first.chain(ctx, rest)?.without_stale_texts(ctx)?,
            _ => ColumnBuilder::new(*dtype).finish(),
        };
        if len < SMALL_CHUNK * column.chunk_count() { column.contiguous(ctx) } else { Ok(column) }
    });
    Ok((joined.collect::<Result<_>>()?, len))
}

fn select(
    ctx: &Context,
    columns: &[&Column],
    rows: Range<usize>,
    masks: &[Mask],
) -> Result<std::vec::IntoIter<Column>> {
    let (is_large, selection) = (rows.len() >= LARGE_TASK, Selection::new(rows, masks));
    Ok(ctx.map(columns, |column| column.select(ctx, &selection, is_large))?.into_iter())
}

fn run_task(
    ctx: &Context,
    machine: &mut Machine,
    range: Range<usize>,
    outputs: &[&Typed],
    claims: Vec<Option<&mut [u8]>>,
    notes_masks: bool,
) -> Result<Done> {
    let own = outputs
        .iter()
        .zip(&claims)
        .map(|(flow, claim)| room(ctx, flow, range.len(), claim.is_none()));
    let mut own = own.collect::<Result<Vec<_>>>()?;
    let rooms = claims.into_iter().zip(&mut own).map(|(claim, own)| claim.or(own.as_deref_mut()));
    let writers = outputs
        .iter()
        .zip(rooms)
        .map(|((flow, dtype), room)| Writer::new(flow, *dtype, room, range.len()));
    let (mut writers, mut len) = (Vec::from_iter(writers), 0);
    let mut masks = vec![Mask::NONE; if notes_masks { range.len().div_ceil(MORSEL) } else { 0 }];
    machine.run(range.clone(), &mut |morsel| {
        len += morsel.len();
        if notes_masks {
            let (start, kept) = morsel.kept();
            masks[(start - range.start) / MORSEL] = kept;
        }
        let mut writers = writers.iter_mut().enumerate();
        writers
            .try_for_each(|(at, writer)| writer.write(ctx, outputs[at].0.layout, morsel.output(at)))
    })?;
    let mut written = Vec::from_iter(writers.into_iter().map(Writer::finish));
    for ((written, own), (flow, _)) in written.iter_mut().zip(own).zip(outputs) {
        if let (Written::Nulls(nulls), Some(own)) = (&mut *written, own) {
            *written = Written::of(words_column(ctx, flow, own, len, nulls.take())?);
        }
    }
    Ok(Done { len, written: written.into_iter(), selected: Vec::new().into_iter(), masks })
}
