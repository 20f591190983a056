//! Window functions.
//!
//! Two cases need no sort: aggregates of whole partitions, and running folds over rows that are in
//! order already. Otherwise the rows are sorted by partition and order, each gets a frame of
//! positions, and the results are put back in row order.

mod bounds;
pub(super) mod frames;
mod positional;
mod ranked;
mod running;
pub(super) mod whole;

use std::sync::atomic::Ordering::Relaxed;

use rayforce_syntax::Class;

use super::Run;
use super::collect::collect;
use super::flow::{Flow, Mover};
use super::keys::Packer;
use super::program::Program;
use super::sort::{self, SortFlow, check_row_limit, row_numbers};
use super::stream::{Rows, Stream};
use crate::data::word::Width;
use crate::data::{MORSEL, Mask, ranges};

use crate::plan::{Aggregate, ExprId, Over, WindowFrame};
use crate::runtime::{Context, Result, Scratch, shared};

pub(super) use bounds::Frames;

/// The positions from the first up to the second.
pub(super) type Frame = [u32; 2];

/// Rows in window order.
struct Sorted<'s> {
    run: &'s Run<'s>,
    stream: Stream,
    over: &'s Over,
    /// Where each partition starts, then the end.
    starts: Vec<u32>,
}

pub(super) fn run(
    run: &Run,
    input: Stream,
    over: &Over,
    aggregates: &[Aggregate],
) -> Result<Stream> {
    let ctx = &run.ctx;
    let mut input = input.in_order(ctx)?;
    let is_aggregate =
        |aggregate: &Aggregate| aggregate.builtin.signature().class == Class::Aggregate;
    let is_whole = over.frame == WindowFrame::WHOLE && aggregates.iter().all(is_aggregate);
    if !(is_whole && over.partition.is_empty() && over.order.is_empty()) {
        input = input.renumbered(ctx)?;
        check_row_limit(input.rows.range.len())?;
    }
    let mut lowering = run.lowering(&input);
    let partition = Packer::for_equality(ctx, &lowering.all(over.partition.iter().copied())?);
    let order = lowering.all(over.order.iter().map(|key| key.expr))?;
    let is_in_order = sort::is_sorted(&order, &over.order);

    let results = if is_whole && (is_in_order || !aggregates.iter().any(Aggregate::sees_order)) {
        whole::run(run, &input, &partition, aggregates)?
    } else if is_in_order
        && over.frame == WindowFrame::RUNNING
        && aggregates.iter().all(|aggregate| frames::is_fold(run, aggregate))
    {
        running::run(run, &input, &partition, aggregates)?
    } else {
        let mut keys = SortFlow::words(partition);
        keys.extend(if is_in_order { Vec::new() } else { sort::pack(&order, &over.order) });
        in_window_order(run, &input, &keys, over, aggregates)?
    };
    input.columns.extend(aggregates.iter().map(|aggregate| aggregate.column).zip(results));
    Ok(input)
}

fn in_window_order(
    run: &Run,
    input: &Stream,
    keys: &[SortFlow],
    over: &Over,
    aggregates: &[Aggregate],
) -> Result<Vec<Flow>> {
    let (ctx, len) = (&run.ctx, input.rows.range.len());
    let order = (!keys.is_empty())
        .then(|| input.rows.column(ctx, &sort::order(ctx, &input.rows, keys)?.0))
        .transpose()?;
    let stream = match &order {
        Some(order) => input.at(ctx, Rows::all(len), &Flow::column(order.clone()), len)?,
        None => input.clone(),
    };
    let sorted = Sorted { run, starts: changes(run, &stream, &over.partition)?, stream, over };

    let (positional, framed): (Vec<_>, Vec<_>) = aggregates
        .iter()
        .partition(|aggregate| aggregate.builtin.signature().class == Class::Running);
    let mut results = Vec::new();
    if !framed.is_empty() {
        results.extend(framed.iter().zip(frames::aggregate(
            run,
            &sorted.stream,
            &framed,
            &sorted.frames()?,
        )?));
    }
    for aggregate in &positional {
        results.push((aggregate, sorted.positional(aggregate)?));
    }
    results.sort_by_key(|(ours, _)| {
        aggregates.iter().position(|aggregate| aggregate.column == ours.column)
    });
    let results: Vec<Flow> = results.into_iter().map(|(_, flow)| flow).collect();

    let Some(order) = order else { return Ok(results) };
    let back = Flow::column(row_numbers(inverse(
        ctx,
        bytemuck::cast_slice(&order.copy_words(ctx, Width::I32)?),
        0,
    )?));
    let mut mover = Mover::new(ctx, &back, len);
    collect(ctx, &input.rows, &results)?
        .0
        .into_iter()
        .map(|column| mover.apply(&Flow::column(column)))
        .collect()
}

/// The first position, each at which these keys differ from the row before, then the end.
fn changes(run: &Run, stream: &Stream, keys: &[ExprId]) -> Result<Vec<u32>> {
    let (ctx, len) = (&run.ctx, stream.rows.range.len());
    let words = Packer::for_equality(ctx, &run.lowering(stream).all(keys.iter().copied())?).words;
    let (program, ctx) = (Program::new(&[], &words), ctx.sized_for(len));
    let tasks = stream.rows.tasks(&ctx).filter(|_| !words.is_empty());
    let (_, found) = ctx.map_with(
        tasks,
        || Ok(program.machine(&ctx, len)),
        |machine, task| {
            let mut starts = Vec::new();
            // Each morsel starts with the last row of the one before.
            for rows in ranges(task.start.max(1)..task.end, MORSEL - 1) {
                machine.run(rows.start - 1..rows.end, &mut |morsel| {
                    let differs = (0..words.len()).map(|word| {
                        let words = morsel.output(word).words::<u64>();
                        Mask::of_words(&words[1..], &words[..rows.len()], |a, b| a != b)
                    });
                    let differs = differs.fold(Mask::NONE, |any, one| any | one);
                    starts.extend(differs.iter().map(|lane| (rows.start + lane) as u32));
                    Ok(())
                })?;
            }
            Ok(starts)
        },
    )?;
    let mut starts = [vec![0]].into_iter().chain(found).collect::<Vec<_>>().concat();
    starts.extend((len > 0).then_some(len as u32));
    Ok(starts)
}

/// Each row's place in an order of all rows, then room for `spare` more.
pub(super) fn inverse(ctx: &Context, order: &[u32], spare: usize) -> Result<Scratch<u32>> {
    const TASK: usize = 64 << 10;
    let mut places = ctx.scratch(order.len() + spare)?;
    let out = shared(&mut places);
    ctx.map(order.chunks(TASK).enumerate(), |(task, rows)| {
        rows.iter()
            .zip(task * TASK..)
            .for_each(|(&row, place)| out[row as usize].store(place as u32, Relaxed));
        Ok(())
    })?;
    Ok(places)
}

impl Sorted<'_> {
    fn partitions(&self) -> impl Iterator<Item = std::ops::Range<usize>> {
        self.starts.windows(2).map(|ends| ends[0] as usize..ends[1] as usize)
    }

    /// Like `starts`, for the runs of rows that tie in the order.
    fn peers(&self) -> Result<Vec<u32>> {
        let keys: Vec<ExprId> = self
            .over
            .partition
            .iter()
            .copied()
            .chain(self.over.order.iter().map(|key| key.expr))
            .collect();
        changes(self.run, &self.stream, &keys)
    }
}
