//! Runs flows on all threads, and joins what each task wrote.

use arrow_buffer::NullBufferBuilder;

use super::Typed;
use super::writer::{LARGE_TASK, Writer, Written, words_column};
use crate::data::{Column, ColumnBuilder, Layout, MORSEL, Mask, Selection};
use crate::exec::program::Program;
use crate::exec::stream::Rows;
use crate::runtime::{Context, Result};

/// A filtered result whose chunks average fewer rows than this is put into one.
const SMALL_CHUNK: usize = 32 << 10;

/// The stored column that a flow is, if a task can copy its rows once the filters have run.
fn selected((flow, dtype): &Typed) -> Option<&Column> {
    flow.as_column().filter(|column| column.dtype() == *dtype && column.can_select())
}

pub(super) fn compute(ctx: &Context, rows: &Rows, flows: &[Typed]) -> Result<(Vec<Column>, usize)> {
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
