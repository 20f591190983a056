//! The as-of join: one sweep through both sides in time order, keeping each key's latest row.

use arrow_buffer::ScalarBuffer;

use super::Run;
use super::flow::Flow;
use super::join::or_null;
use super::sort::{check_row_limit, row_numbers};
use super::stream::{Rows, Stream};
use super::timeline::{Rounding, Timeline, time_key};
use crate::data::ranges;
use crate::kernel::lookup::MISSING;
use crate::kernel::scatter::scatter;
use crate::kernel::sort::{self, SortColumn};
use crate::plan::ExprId;
use crate::runtime::{Context, Result, Scratch};

const NONE: u32 = MISSING as u32;

const TASK: usize = 64 << 10;

/// One side's slots and times, in time order.
struct Side {
    slots: ScalarBuffer<u32>,
    times: ScalarBuffer<i64>,
    /// The row at each place, if the rows were not in that order.
    rows: Option<Scratch<u32>>,
}

pub(super) fn run(
    run: &Run,
    left: Stream,
    right: Stream,
    keys: &[[ExprId; 2]],
    inner: bool,
) -> Result<Stream> {
    let ctx = &run.ctx;
    let Timeline { mut left, right, left_slot, right_slot, slots, left_time, right_time } =
        Timeline::new(run, left, right, keys)?;
    check_row_limit(left.rows.range.len())?;
    let ours = Side::new(
        ctx,
        &left.rows,
        &left_slot,
        slots,
        slots,
        &time_key(&left_time, right_time.dtype, Rounding::Down),
    )?;
    let theirs = Side::new(
        ctx,
        &right.rows,
        &right_slot,
        slots,
        slots + 1,
        &time_key(&right_time, right_time.dtype, Rounding::Down),
    )?;

    let mut matches =
        sweep(&ctx.sized_for(ours.times.len() + theirs.times.len()), &ours, &theirs, slots + 2)?;
    if let Some(rows) = &theirs.rows {
        let rows = &**rows;
        ctx.each(&mut *matches, |place| {
            *place = rows.get(*place as usize).copied().unwrap_or(NONE)
        })?;
    }
    if let Some(rows) = &ours.rows {
        let by_time = std::mem::replace(&mut matches, ctx.scratch(rows.len())?);
        scatter(ctx, &by_time, rows, &mut matches)?;
    }
    let row = or_null(&Flow::column(row_numbers(matches)), right.rows.range.len());
    left.columns.extend(right.at(ctx, Rows::default(), &row, left.rows.range.len())?.columns);
    left.rows.filters.extend(inner.then(|| row.is_null().not()));
    Ok(left)
}

impl Side {
    /// A row that can match nothing gets the slot `other`.
    fn new(
        ctx: &Context,
        rows: &Rows,
        slot: &Flow,
        slots: usize,
        other: usize,
        time: &Flow,
    ) -> Result<Side> {
        let slots =
            super::join::slots::stored_slots(ctx, rows, &slot.masked_by(time), slots, other)?;
        let times = rows.column(
            ctx,
            &if time.nullable {
                time.read_as(crate::data::DataType::I64).or_else(i64::MIN)
            } else {
                time.clone()
            },
        )?;
        let (is_sorted, times): (_, ScalarBuffer<i64>) =
            (times.stats().sorted, times.copy_words(ctx, crate::data::word::Width::Full)?.into());
        if is_sorted {
            return Ok(Side { slots, times, rows: None });
        }
        let mut keys = ctx.scratch::<u64>(times.len())?;
        ctx.each(keys.iter_mut().zip(&times), |(key, &time)| *key = (time ^ i64::MIN) as u64)?;
        let order =
            sort::order(&ctx.sized_for(keys.len()), &[SortColumn::Words(&keys)], keys.len())?;
        drop(keys);
        Ok(Side {
            slots: permuted(ctx, &slots, &order)?,
            times: permuted(ctx, &times, &order)?,
            rows: Some(order),
        })
    }
}

fn permuted<T: bytemuck::Pod + arrow_buffer::ArrowNativeType>(
    ctx: &Context,
    values: &[T],
    order: &[u32],
) -> Result<ScalarBuffer<T>> {
    let mut moved = ctx.scratch::<T>(order.len())?;
    ctx.map(moved.chunks_mut(TASK).zip(order.chunks(TASK)), |(moved, order)| {
        moved.iter_mut().zip(order).for_each(|(value, &row)| *value = values[row as usize]);
        Ok(())
    })?;
    Ok(moved.freeze().into())
}

/// For each left place, the latest right place in its slot.
fn sweep(ctx: &Context, left: &Side, right: &Side, slots: usize) -> Result<Scratch<u32>> {
    // Each thread sweeps one stretch of time, and needs a table of its own.
    let stretches = ctx.threads().min(right.times.len() / slots).max(1);
    let size = left.times.len().div_ceil(stretches).max(1);
    let starts = ranges(0..left.times.len(), size).map(|places| match places.start {
        0 => 0,
        start => right.times.partition_point(|&time| time <= left.times[start]),
    });
    let starts: Vec<usize> = starts.collect();

    let mut tables = ctx.map(0..starts.len(), |stretch| {
        let mut latest = ctx.filled(slots + 1, NONE)?;
        let (table, before) = (&mut *latest, starts[stretch.saturating_sub(1)]..starts[stretch]);
        for places in ranges(before, TASK) {
            ctx.check_cancelled()?;
            let slots = right.slots[places.clone()].iter();
            slots.zip(places).for_each(|(&slot, place)| table[slot as usize] = place as u32);
        }
        Ok(latest)
    })?;
    for stretch in 2..tables.len() {
        let (earlier, later) = tables.split_at_mut(stretch);
        let pairs = later[0].iter_mut().zip(&*earlier[stretch - 1]);
        pairs
            .filter(|(latest, _)| **latest == NONE)
            .for_each(|(latest, earlier)| *latest = *earlier);
    }

    let mut matches = ctx.scratch::<u32>(left.times.len())?;
    let tasks = matches
        .chunks_mut(size)
        .zip(left.times.chunks(size).zip(left.slots.chunks(size)))
        .zip(tables.into_iter().zip(starts));
    ctx.map(tasks, |((matches, (times, ours)), (mut latest, mut place))| {
        let (latest, right_times, right_slots, mut row) =
            (&mut *latest, &*right.times, &*right.slots, 0);
        while row < times.len() && place < right_times.len() {
            ctx.check_cancelled()?;
            let (times, right_times) = (
                &times[..times.len().min(row + TASK)],
                &right_times[..right_times.len().min(place + TASK)],
            );
            // Which side is next cannot be predicted, so each turn does both sides' work.
            while row < times.len() && place < right_times.len() {
                let is_right = right_times[place] <= times[row];
                latest[std::hint::select_unpredictable(
                    is_right,
                    right_slots[place] as usize,
                    slots,
                )] = place as u32;
                matches[row] = latest[ours[row] as usize];
                (place, row) = (place + usize::from(is_right), row + usize::from(!is_right));
            }
        }
        ctx.each(matches.iter_mut().zip(ours).skip(row), |(found, &slot)| {
            *found = latest[slot as usize]
        })
    })?;
    Ok(matches)
}
