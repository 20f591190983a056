//! Left and full joins.

use super::slots::bitmap;
use super::{Matches, Paired, index};
use crate::data::word::Bounds;
use crate::data::{Column, DataType, Value};
use crate::exec::collect::collect;
use crate::exec::flow::Flow;
use crate::exec::stream::{Rows, Stream};
use crate::exec::{Run, sort};
use crate::kernel::lookup::{self, MISSING};
use crate::plan::Matching;
use crate::runtime::{Context, Result};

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
    let right_len = right.rows.range.len();
    let (lefts, right_row) = match matches.row_or_null() {
        _ if !join.conditions.is_empty() => {
            let pairs =
                Paired::new(run, &left, &right, &matches)?.filtered(run, &join.conditions)?;
            let (len, [left_row, right_row]) = with_unmatched(ctx, &left.rows, pairs)?;
            (left.at(ctx, Rows::all(len), &left_row, 0)?, or_null(&right_row, right_len))
        }
        Some(row) => (left.clone(), row),
        None => {
            let pairs = matches.candidates(ctx, &left.rows)?.pairs(ctx)?;
            (
                left.at(ctx, Rows::all(pairs.len), &pairs.probe_row, 0)?,
                or_null(&pairs.build_row, right_len),
            )
        }
    };
    let unmatched =
        keeps_right.then(|| absent_from(ctx, &right.rows, &lefts.rows, &right_row)).transpose()?;
    let numbers = lefts.rows.numbers();
    let joined = Paired::beside(run, lefts, numbers, &right, right_row)?.stream;
    let Some(rows) = unmatched else { return Ok(joined) };

    // Appending shares the left columns, which a row number for each side would copy.
    let mut rest = left.at(ctx, rows, &Flow::constant(Value::Null(DataType::I64)), 0)?;
    rest.columns.extend(right.columns);
    let ids = Vec::from_iter(joined.columns.keys().copied());
    let ((first, len), (second, more)) = (joined.collect(run, &ids)?, rest.collect(run, &ids)?);
    let chained = first.iter().zip(second).map(|(first, second)| first.chain(ctx, &[second]));
    Ok(Stream::of_columns(len + more, ids.into_iter().zip(chained.collect::<Result<Vec<_>>>()?)))
}

/// Those of `rows` whose number `numbers` never gives in `among`.
fn absent_from(ctx: &Context, rows: &Rows, among: &Rows, numbers: &Flow) -> Result<Rows> {
    let (is_used, mut absent) =
        (bitmap(ctx, among, numbers, rows.range.end)?.contains(), rows.clone());
    absent.filters.push(Flow::kernel(is_used, &[&rows.numbers()], DataType::B8).not());
    Ok(absent)
}

/// The rows of each pair, and each other left row with [`MISSING`], in left order.
fn with_unmatched(ctx: &Context, left: &Rows, pairs: Paired) -> Result<(usize, [Flow; 2])> {
    let plain = |flow: Flow| flow.read_as(DataType::I64);
    let (paired, len) =
        collect(ctx, &pairs.stream.rows, &[pairs.probe_row, pairs.build_row].map(plain))?;
    let alone = absent_from(ctx, left, &Rows::all(len), &Flow::column(paired[0].clone()))?;
    let (alone, more) = collect(ctx, &alone, &[left.numbers(), Flow::constant(MISSING as i64)])?;
    let both = |side: usize| -> Result<Column> {
        paired[side].chain(ctx, &alone[side..=side])?.contiguous(ctx)
    };
    let (lefts, rights) = (both(0)?, both(1)?);
    let keys = sort::pack_ascending(&[Flow::column(lefts.clone())]);
    let (order, len) = sort::order(ctx, &Rows::all(len + more), &keys)?;
    Ok((len, [lefts, rights].map(|rows| Flow::gather(rows, &order))))
}

/// Row numbers below `end`, and null for [`MISSING`].
pub(in crate::exec) fn or_null(rows: &Flow, end: usize) -> Flow {
    Flow::kernel(lookup::only_within(Bounds::below(end)), &[rows], DataType::I64)
}
