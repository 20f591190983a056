//! Left and full joins.

use super::{Matches, Paired, index};
use crate::data::word::{Bounds, Width};
use crate::data::{Column, DataType};
use crate::exec::Run;
use crate::exec::collect::collect;
use crate::exec::flow::Flow;
use crate::exec::stream::{Rows, Stream};
use crate::kernel::lookup::{self, MISSING};
use crate::plan::Matching;
use crate::runtime::{Result, Scratch};

pub(super) fn run(
    run: &Run,
    left: Stream,
    right: Stream,
    join: &Matching,
    keeps_right: bool,
) -> Result<Stream> {
    let ctx = &run.ctx;
    let (left, right) = (left.in_order(ctx)?, right.in_order(ctx)?.compacted(ctx)?);
    let matches = Matches::new(ctx, index(run, &left, &right, &join.keys)?)?;
    if let Some(row) = matches.row_or_null().filter(|_| join.conditions.is_empty() && !keeps_right)
    {
        let numbers = left.rows.numbers();
        return Ok(Paired::beside(run, left, numbers, &right, row)?.stream);
    }

    let Paired { stream, probe_row, build_row } =
        Paired::new(run, &left, &right, &matches)?.filtered(run, &join.conditions)?;
    let (pairs, _) = collect(ctx, &stream.rows, &[probe_row, build_row])?;
    let columns = [&pairs[0], &pairs[1], &left.rows.column(ctx, &left.rows.numbers())?];
    let [paired_left, paired_right, all_left] =
        columns.map(|column| column.copy_words(ctx, Width::Full));
    let (paired_left, paired_right, all_left) = (paired_left?, paired_right?, all_left?);
    let [paired_left, paired_right, all_left] = [&paired_left, &paired_right, &all_left]
        .map(|words| bytemuck::cast_slice::<u8, u64>(words));

    let mut is_unmatched = vec![true; if keeps_right { right.rows.range.len() } else { 0 }];
    if keeps_right {
        ctx.each(paired_right, |&row| is_unmatched[row as usize] = false)?;
    }
    let most = paired_left.len() + all_left.len() + is_unmatched.len();
    let (mut lefts, mut rights) = (ctx.scratch::<u64>(most)?, ctx.scratch::<u64>(most)?);
    let (mut slots, mut len) = (lefts.iter_mut().zip(&mut *rights), 0);
    let mut emit = |pair: (u64, u64)| {
        slots.next().into_iter().for_each(|(left, right)| (*left, *right) = pair);
        len += 1;
    };
    // The pairs are in left order, so the unmatched left rows merge in.
    let mut pairs = paired_left.iter().zip(paired_right).peekable();
    ctx.each(all_left, |&row| {
        if pairs.peek().is_none_or(|(left, _)| **left != row) {
            emit((row, MISSING));
        }
        while let Some((_, &right)) = pairs.next_if(|(left, _)| **left == row) {
            emit((row, right));
        }
    })?;
    let unmatched = is_unmatched.into_iter().zip(0..).filter(|(unmatched, _)| *unmatched);
    ctx.each(unmatched, |(_, row)| emit((MISSING, row)))?;

    let flow = |mut rows: Scratch<u64>| {
        rows.truncate(len);
        Flow::column(Column::from_words(DataType::I64, Width::Full, rows.freeze()))
    };
    let left_row =
        if keeps_right { or_null(&flow(lefts), left.rows.range.end) } else { flow(lefts) };
    let stream = left.at(ctx, Rows::all(len), &left_row, 0)?;
    Ok(Paired::beside(run, stream, left_row, &right, or_null(&flow(rights), right.rows.range.end))?
        .stream)
}

/// Row numbers below `end`, and null for [`MISSING`].
pub(in crate::exec) fn or_null(rows: &Flow, end: usize) -> Flow {
    Flow::kernel(lookup::only_within(Bounds::below(end)), &[rows], DataType::I64)
}
