//! Puts groups that were reduced apart back in order of first appearance.

use std::ops::Range;

use super::Reduced;
use crate::data::word::Width;
use crate::data::{Column, DataType};
use crate::exec::flow::{Flow, Mover};
use crate::exec::sort::row_numbers;
use crate::runtime::{Context, Pile, Result, Scratch};

/// Some of the groups, in order of first appearance. The source's rows are cut into pieces.
pub(super) struct Share {
    /// Each is counted from the start of its piece.
    pub(super) first_rows: Pile<u32>,
    /// How many of its groups were first met before each piece, then in all.
    pub(super) met_before: Vec<usize>,
    pub(super) outputs: Vec<Column>,
}

pub(super) fn interleave(
    ctx: &Context,
    mut shares: Vec<Share>,
    pieces: &[Range<usize>],
) -> Result<Reduced> {
    let (order, first_rows) = order(ctx, &shares, pieces)?;
    let (len, order, is_alone) = (order.len(), Flow::column(row_numbers(order)), shares.len() == 1);
    let mut outputs = Vec::new();
    // Each output's pieces are freed as soon as they are joined.
    while let Some(pieces) =
        shares.iter_mut().map(|share| share.outputs.pop()).collect::<Option<Vec<_>>>()
    {
        let all = Flow::column(pieces[0].chain(ctx, &pieces[1..])?);
        outputs.push(if is_alone { all } else { Mover::new(ctx, &order, len).apply(&all)? });
    }
    outputs.reverse();
    Ok(Reduced { len, first_rows, outputs })
}

/// The groups' places in the chain of all shares, in order of first row, and those rows. The groups
/// that one piece first met are one run in each share.
fn order(
    ctx: &Context,
    shares: &[Share],
    ranges: &[Range<usize>],
) -> Result<(Scratch<u32>, Column)> {
    const NONE: u32 = u32::MAX;
    let count = shares.iter().map(|share| share.first_rows.len()).sum();
    let (mut order, mut first_rows) = (ctx.scratch::<u32>(count)?, ctx.scratch::<i64>(count)?);
    let (mut order_left, mut rows_left) = (&mut *order, &mut *first_rows);
    let tasks = ranges.iter().enumerate().filter_map(|(piece, range)| {
        let met =
            shares.iter().map(|share| share.met_before[piece + 1] - share.met_before[piece]).sum();
        Some((piece, range, order_left.split_off_mut(..met)?, rows_left.split_off_mut(..met)?))
            .filter(|_| met > 0)
    });
    ctx.map_with(
        tasks,
        || Ok(Scratch::default()),
        |by_row, (piece, range, order, first_rows)| {
            by_row.reuse(ctx, range.len())?;
            let (by_row, mut base) = (&mut **by_row, 0);
            by_row.fill(NONE);
            for Share { first_rows, met_before, .. } in shares {
                let met = met_before[piece]..met_before[piece + 1];
                first_rows[met.clone()]
                    .iter()
                    .zip(met)
                    .for_each(|(&row, group)| by_row[row as usize] = (base + group) as u32);
                base += first_rows.len();
            }
            let mut at = 0;
            for (&group, row) in by_row.iter().zip(range.clone()) {
                let (Some(place), Some(first_row)) = (order.get_mut(at), first_rows.get_mut(at))
                else {
                    break;
                };
                (*place, *first_row) = (group, row as i64);
                at += usize::from(group != NONE);
            }
            Ok(())
        },
    )?;
    Ok((order, Column::from_words(DataType::I64, Width::Full, first_rows.freeze())))
}
