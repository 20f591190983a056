//! The window joins: aggregates of the right rows that lie near each left row in time.

use super::Run;
use super::flow::{Flow, Mover};
use super::join::slots::stored_slots;
use super::keys::Packer;
use super::program::Program;
use super::sort::{self, SortFlow, check_row_limit, row_numbers};
use super::stream::{Rows, Stream};
use super::timeline::{Rounding, Timeline, time_key};
use super::window::{Frame, frames, inverse};
use crate::data::DataType;
use crate::data::word::Width;
use crate::kernel::lookup;
use crate::kernel::sort::{SortColumn, order};
use crate::plan::{Aggregate, ExprId};
use crate::runtime::Result;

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
    let mut starts = vec![0_usize; slots + 2];
    let right_slots = stored_slots(ctx, &right.rows, &slot, slots, slots)?;
    ctx.each(&right_slots, |&slot| starts[slot as usize + 1] += 1)?;
    ctx.each(1..starts.len(), |slot| starts[slot] += starts[slot - 1])?;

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
        || Ok(program.machine(ctx, len)),
        |machine, (range, windows)| {
            let mut windows = windows.iter_mut();
            machine.run(range, &mut |morsel| {
                for ((lane, &slot), window) in
                    morsel.output(3).words::<usize>().iter().enumerate().zip(&mut windows)
                {
                    let key = |end: usize| {
                        Some(morsel.output(end))
                            .filter(|keys| keys.valid.get(lane))
                            .map(|keys| keys.words::<i64>()[lane])
                    };
                    let own =
                        if slot < slots { &times[starts[slot]..starts[slot + 1]] } else { &[] };
                    let up_to = |key: Option<i64>| {
                        key.map_or(0, |key| own.partition_point(|&time| time <= key))
                    };
                    let start = match prevailing {
                        true => up_to(key(1)).saturating_sub(1),
                        false => {
                            key(0).map_or(own.len(), |key| own.partition_point(|&time| time < key))
                        }
                    };
                    *window =
                        [start, up_to(key(2)).max(start)].map(|at| (starts[slot] + at) as u32);
                }
                Ok(())
            })
        },
    )?;

    // Windows of like length, in order of their starts, can each build on the one before.
    let mut places = ctx.scratch::<u64>(len)?;
    let place = |[start, end]: Frame| {
        u64::from(32 - (end - start).leading_zeros()) * (count as u64 + 1) + u64::from(start)
    };
    ctx.each(places.iter_mut().zip(&*windows), |(key, &window)| *key = place(window))?;
    let visits = order(&ctx.sized_for(len), &[SortColumn::Words(&places)], len)?;
    let mut visited = ctx.scratch::<Frame>(len)?;
    ctx.each(visited.iter_mut().zip(&*visits), |(window, &row)| *window = windows[row as usize])?;
    let results =
        frames::aggregate(run, &sorted, &aggregates.iter().collect::<Vec<_>>(), &visited)?;

    let back = Flow::column(row_numbers(inverse(ctx, &visits)?));
    let mut mover = Mover::new(ctx, &back, len);
    for (aggregate, result) in aggregates.iter().zip(results) {
        left.columns.insert(
            aggregate.column,
            mover.apply(&Flow::column(Rows::all(len).column(ctx, &result)?))?,
        );
    }
    Ok(left)
}
