//! Whether each left row has a match: the semi, anti and mark joins.

use super::pairs::Candidates;
use super::{Matches, Paired, index, key_flows};
use crate::data::word::Width;
use crate::data::{Column, DataType};
use crate::exec::Run;
use crate::exec::collect::collect;
use crate::exec::flow::Flow;
use crate::exec::stream::{Rows, Stream};
use crate::plan::Matching;
use crate::runtime::Result;

/// The pairs that one round may test, unless each row has only one.
const ROUND_PAIRS: usize = 4 << 20;

/// Never null.
pub(super) fn run(
    run: &Run,
    left: &Stream,
    right: Stream,
    join: &Matching,
    nulls_match: bool,
) -> Result<Flow> {
    let (ctx, right) = (&run.ctx, right.compacted(&run.ctx)?);
    let mut slots = index(run, left, &right, &join.keys)?;
    if !join.conditions.is_empty() {
        let matches = Matches::new(ctx, slots)?;
        return search(
            run,
            left,
            &right,
            matches.candidates(ctx, &matches.probe_rows(&left.rows))?,
            join,
        );
    }
    let found =
        slots.occupy(ctx)?.found.map_or_else(|| Flow::constant(true), |found| found.or_else(false));
    if nulls_match {
        let [ours, theirs] =
            [(left, 0), (&right, 1)].map(|(side, end)| key_flows(run, side, &join.keys, end));
        let null_rows = Rows { filters: vec![theirs?[0].is_null()], ..right.rows.clone() };
        if collect(ctx, &null_rows, &[])?.1 > 0 {
            return Ok(Flow::apply(rayforce_syntax::Builtin::Or, &[&found, &ours?[0].is_null()]));
        }
    }
    Ok(found)
}

/// Tests each row's candidates in rounds of doubling size, and stops at its first match. So a
/// repeated key costs only as much as it must.
fn search(
    run: &Run,
    left: &Stream,
    right: &Stream,
    mut waiting: Candidates,
    join: &Matching,
) -> Result<Flow> {
    let ctx = &run.ctx;
    let (mut found, mut width) = (ctx.filled(left.rows.range.end, 0_u8)?, 2_u32);
    while !waiting.runs.is_empty() {
        let mut runs = ctx.scratch(waiting.runs.len())?;
        for (tested, [start, end]) in runs.iter_mut().zip(&mut *waiting.runs) {
            *tested = [*start, start.saturating_add(width).min(*end)];
            *start = tested[1];
        }
        let pairs =
            Candidates { numbers: waiting.numbers.clone(), runs, stored: waiting.stored.clone() }
                .pairs(ctx)?;
        let matching =
            Paired::of_pairs(run, left, right, &pairs)?.filtered(run, &join.conditions)?;
        let matched =
            matching.stream.rows.column(ctx, &pairs.candidate)?.copy_words(ctx, Width::Full)?;

        let numbers = waiting.numbers.copy_words(ctx, Width::Full)?;
        let (numbers, runs) = (bytemuck::cast_slice::<u8, i64>(&numbers), &mut *waiting.runs);
        for &candidate in bytemuck::cast_slice::<u8, usize>(&matched) {
            found[numbers[candidate] as usize] = 1;
            runs[candidate] = [0, 0];
        }
        let mut left_over = Vec::new();
        for (candidate, &number) in numbers.iter().enumerate() {
            if runs[candidate][0] < runs[candidate][1] {
                runs[left_over.len()] = runs[candidate];
                left_over.push(number);
            }
        }
        waiting.runs.truncate(left_over.len());
        width = (2 * width).min((ROUND_PAIRS / left_over.len().max(1)).max(1) as u32);
        waiting.numbers = left_over.into();
    }
    Ok(Flow::column(Column::from_words(DataType::U8, Width::U8, found.freeze())).cast(DataType::B8))
}
