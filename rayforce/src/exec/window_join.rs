//! The window joins: aggregates of the right rows that lie near each left row in time.

use super::Run;
use super::flow::{Flow, Mover};
use super::join::slots::stored_slots;
use super::keys::Packer;
use super::program::Program;
use super::sort::{self, SortFlow, check_row_limit, row_numbers};
use super::stream::{Rows, Stream};
use super::timeline::{Rounding, Timeline, time_key};
use super::window::{Frame, Frames, frames, inverse};
use crate::data::DataType;
use crate::data::word::Width;
use crate::kernel::lookup;
use crate::kernel::scatter::bucket_starts;
use crate::kernel::sort::{SortColumn, order};
use crate::plan::{Aggregate, ExprId};
use crate::runtime::Result;

/// Windows of at most this mean length are quicker to fold afresh than to put in order.
const FRESH_ROWS: u64 = 24;

pub(super) fn run(
    run: &Run,
    left: Stream,
    right: Stream,
    keys: &[[ExprId; 2]],
    bounds: [ExprId; 2],
    prevailing: bool,
    aggregates: &[Aggregate],
) -> Result<Stream> {
    let ctx = &run.ctx;
    let Timeline { mut left, right, left_slot, right_slot, slots, right_time, .. } =
        Timeline::new(run, left, right, keys)?;
    let (len, dtype) = (left.rows.range.len(), right_time.dtype);
    check_row_limit(len)?;

    // The right rows by slot, then time. Those that can match nothing come last.
    let time = time_key(&right_time, dtype, Rounding::Down).read_as(DataType::I64);
    let slot = Flow::kernel(
        lookup::or_other(slots, slots),
        &[&right_slot.masked_by(&time)],
        DataType::I64,
    );
    let mut packer = Packer::default();
    packer.push(&slot, true);
    if right_time.nullable || right_time.as_column().is_none_or(|column| !column.stats().sorted) {
        packer.push(&time, true);
    }
    let (by_time, count) = sort::order(ctx, &right.rows, &SortFlow::words(packer))?;
    let sorted = right.at(ctx, Rows::all(count), &by_time, count)?;
    let times = sorted
        .rows
        .column(ctx, &Mover::new(ctx, &by_time, count).apply(&time)?)?
        .copy_words(ctx, Width::Full)?;
    let times: &[i64] = bytemuck::cast_slice(&times);
    let right_slots = stored_slots(ctx, &right.rows, &slot, slots, slots)?;
    let starts = bucket_starts(ctx, &right_slots, slots + 1)?;
    let starts = &*starts;

    let bounds = run.lowering(&left).all(bounds)?;
    let slot = Flow::kernel(
        lookup::or_other(slots, slots),
        &[&left_slot.masked_by(&bounds[0])],
        DataType::I64,
    );
    let ends = [(0, Rounding::Up), (0, Rounding::Down), (1, Rounding::Down)]
        .map(|(end, rounding)| time_key(&bounds[end], dtype, rounding));
    let program = Program::new(&[], ends.iter().chain([&slot]));
    let mut windows = ctx.scratch::<Frame>(len)?;
    let mut unclaimed = &mut *windows;
    let tasks = left
        .rows
        .tasks(ctx)
        .filter_map(|range| Some((range.clone(), unclaimed.split_off_mut(..range.len())?)));
    ctx.map_with(
        tasks,
        || Ok((program.machine(ctx, len), ctx.filled(slots + 1, 0_u32)?)),
        |(machine, latest), (range, windows)| {
            // Each search starts where the last one of its slot ended.
            let (mut windows, latest) = (windows.iter_mut(), &mut **latest);
            machine.run(range, &mut |morsel| {
                for ((lane, &slot), window) in
                    morsel.output(3).words::<usize>().iter().enumerate().zip(&mut windows)
                {
                    let key = |end: usize| {
                        Some(morsel.output(end))
                            .filter(|keys| keys.valid.get(lane))
                            .map(|keys| keys.words::<i64>()[lane])
                    };
                    let (first, near) = (starts[slot] as usize, latest[slot] as usize);
                    let own =
                        if slot < slots { &times[first..starts[slot + 1] as usize] } else { &[] };
                    let up_to = |near, key: Option<i64>| {
                        key.map_or(0, |key| count_from(own, near, |time| time <= key))
                    };
                    let start = match prevailing {
                        true => up_to(near, key(1)).saturating_sub(1),
                        false => {
                            key(0).map_or(own.len(), |key| count_from(own, near, |time| time < key))
                        }
                    };
                    latest[slot] = start as u32;
                    *window =
                        [start, up_to(start, key(2)).max(start)].map(|at| (first + at) as u32);
                }
                Ok(())
            })
        },
    )?;

    let aggregates = Vec::from_iter(aggregates);
    let rows: u64 = windows.iter().map(|[start, end]| u64::from(end - start)).sum();
    let results = match rows <= FRESH_ROWS * len as u64 {
        true => frames::aggregate(run, &sorted, &aggregates, &Frames::Listed(windows))?,
        false => in_order_of_starts(run, &sorted, &aggregates, &windows)?,
    };
    left.columns.extend(aggregates.iter().map(|aggregate| aggregate.column).zip(results));
    Ok(left)
}

/// Windows of like length, in order of their starts, can each build on the one before.
fn in_order_of_starts(
    run: &Run,
    sorted: &Stream,
    aggregates: &[&Aggregate],
    windows: &[Frame],
) -> Result<Vec<Flow>> {
    let (ctx, len, count) = (&run.ctx, windows.len(), sorted.rows.range.len() as u64);
    let mut places = ctx.scratch::<u64>(len)?;
    let place = |[start, end]: Frame| {
        u64::from(32 - (end - start).leading_zeros()) * (count + 1) + u64::from(start)
    };
    ctx.each(places.iter_mut().zip(windows), |(key, &window)| *key = place(window))?;
    let visits = order(&ctx.sized_for(len), &[SortColumn::Words(&places)], len)?;
    let mut visited = ctx.scratch::<Frame>(len)?;
    ctx.each(visited.iter_mut().zip(&*visits), |(window, &row)| *window = windows[row as usize])?;
    let results = frames::aggregate(run, sorted, aggregates, &Frames::Listed(visited))?;

    let back = Flow::column(row_numbers(inverse(ctx, &visits, 0)?));
    let mut mover = Mover::new(ctx, &back, len);
    results
        .iter()
        .map(|result| mover.apply(&Flow::column(Rows::all(len).column(ctx, result)?)))
        .collect()
}

/// How many of the first times pass a test, which is quickest if the answer is `near`.
#[inline]
fn count_from(times: &[i64], near: usize, passes: impl Fn(i64) -> bool) -> usize {
    const AHEAD: usize = 16;
    let near = near.min(times.len());
    match times[near..].first_chunk::<AHEAD>() {
        Some(ahead) if !passes(ahead[AHEAD - 1]) && (near == 0 || passes(times[near - 1])) => {
            near + ahead.partition_point(|&time| passes(time))
        }
        _ => times.partition_point(|&time| passes(time)),
    }
}
