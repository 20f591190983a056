//! The aggregates over frames that need every value: quantiles, the mode, counts of different
//! values, and the extremes of text. Each value is replaced by its rank, and a multiset of ranks
//! follows the frame, so a row costs a logarithm however long the frame is.

use rayforce_syntax::Builtin;

use super::Frame;
use crate::data::word::Width;
use crate::data::{Column, ColumnBuilder, DataType, Layout};
use crate::exec::aggregate::summary_of;
use crate::exec::flow::{Flow, Mover};
use crate::exec::keys::{equality_key, order_key};
use crate::exec::sort;
use crate::exec::stream::Rows;
use crate::kernel::multiset::Multiset;
use crate::runtime::{Context, Result};

pub(super) fn run(
    ctx: &Context,
    rows: &Rows,
    builtin: Builtin,
    args: &[Flow],
    result: DataType,
    frames: &[Frame],
) -> Result<Flow> {
    let summary = summary_of(builtin, args, result)?;
    let x = summary.as_ref().map_or(&args[0], |(_, keys)| keys);
    let x = Flow::column(rows.column(ctx, x)?.contiguous(ctx)?);

    let present = rows.clone().without_nulls(&[&x]);
    let (by_value, count) =
        sort::order(ctx, &present, &sort::pack_ascending(std::slice::from_ref(&x)))?;
    let key = if x.layout == Layout::Bytes { equality_key(ctx, &x) } else { order_key(&x, false) };
    let sorted = [by_value.clone(), Mover::new(ctx, &by_value, count).apply(&key)?];
    let [sorted_rows, keys] =
        sorted.map(|flow| Rows::all(count).column(ctx, &flow)?.copy_words(ctx, Width::Full));
    let (sorted_rows, keys) = (sorted_rows?, keys?);
    let (sorted_rows, keys): (&[usize], &[i64]) =
        (bytemuck::cast_slice(&sorted_rows), bytemuck::cast_slice(&keys));

    // For each rank, its first place in the sorted rows.
    let (mut ranks, mut firsts) = (vec![None; rows.range.len()], Vec::new());
    ctx.each(sorted_rows.iter().enumerate(), |(place, &row)| {
        firsts.extend((place == 0 || keys[place] != keys[place - 1]).then_some(place));
        ranks[row] = Some(firsts.len() as u32 - 1);
    })?;
    let (mut values, mut answers) = (
        Multiset::new(&ranks, firsts.len(), builtin == Builtin::Mode),
        ColumnBuilder::new(DataType::I64),
    );
    for block in frames.chunks(super::frames::BLOCK) {
        ctx.check_cancelled()?;
        for &[start, end] in block {
            values.move_to(start as usize..end as usize);
            let row_of =
                |index: Option<usize>| Some(sorted_rows[firsts[values.nth(index?)]] as u64);
            let answer = match (builtin, &summary) {
                (_, Some((summary, _))) => {
                    summary.of_sorted(values.len(), |index| keys[firsts[values.nth(index)]])?
                }
                (Builtin::CountDistinct, _) => Some(
                    values.distinct() as u64 + u64::from(values.len() < (end - start) as usize),
                ),
                (Builtin::Mode, _) => values.mode_position().map(|position| position as u64),
                (Builtin::Min, _) => row_of((values.len() > 0).then_some(0)),
                _ => row_of(values.len().checked_sub(1)),
            };
            match answer {
                Some(word) => answers.push_word(word),
                None => answers.push_null(),
            }
        }
    }
    let answers: Column = answers.finish();
    match (builtin, summary) {
        (Builtin::CountDistinct, _) | (_, Some(_)) => Ok(Flow::column(answers).read_as(result)),
        _ => Mover::new(ctx, &Flow::column(answers), 0).apply(&x),
    }
}
