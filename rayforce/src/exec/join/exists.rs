//! Whether each left row has a match: the semi, anti and mark joins.

use rayforce_syntax::Builtin;

use super::pairs::Candidates;
use super::{Matches, Paired, all_hold, index, key_flows};
use crate::data::word::Width;
use crate::data::{Column, DataType};
use crate::exec::collect::collect;
use crate::exec::flow::Flow;
use crate::exec::stream::{Rows, Stream};
use crate::exec::{Run, sort};
use crate::plan::{ExprId, Matching, Scalar};
use crate::runtime::Result;

/// The pairs that one round may test, unless each row has only one.
const ROUND_PAIRS: usize = 4 << 20;
/// With more pairs than this for each row of the two sides, it may pay to sort the right one.
const PAIRS_PER_ROW: u64 = 32;

/// The filters that keep the rows with a match.
pub(super) fn run(
    run: &Run,
    left: &Stream,
    right: Stream,
    join: &Matching,
    nulls_match: bool,
) -> Result<Vec<Flow>> {
    let (ctx, right) = (&run.ctx, right.compacted(&run.ctx)?);
    if !join.conditions.is_empty() {
        return Ok(vec![with_conditions(run, left, &right, join)?]);
    }
    let mut slots = index(run, left, &right, &join.keys)?;
    let found = slots.occupy(ctx)?.filters;
    if nulls_match {
        let [ours, theirs] =
            [(left, 0), (&right, 1)].map(|(side, end)| key_flows(run, side, &join.keys, end));
        let null_rows = Rows { filters: vec![theirs?[0].is_null()], ..right.rows.clone() };
        if collect(ctx, &null_rows, &[])?.1 > 0 {
            return Ok(vec![Flow::apply(Builtin::Or, &[&all_hold(&found), &ours?[0].is_null()])]);
        }
    }
    Ok(found)
}

fn with_conditions(run: &Run, left: &Stream, right: &Stream, join: &Matching) -> Result<Flow> {
    let ctx = &run.ctx;
    // A condition on the left row alone is tested once, unless an earlier one may shield it.
    let (mut on_rows, mut on_pairs) = (Vec::new(), Vec::new());
    for &condition in &join.conditions {
        let is_free = on_pairs.is_empty() || !run.plan[condition].can_fail;
        match is_free && reads_only(run, condition, left) {
            true => on_rows.push(condition),
            false => on_pairs.push(condition),
        }
    }
    let candidates_in = |right: &Stream| {
        let matches = Matches::new(ctx, index(run, left, right, &join.keys)?)?;
        let mut rows = matches.probe_rows(&left.rows);
        rows.filters.extend(run.lowering(left).all(on_rows.iter().copied())?);
        matches.candidates(ctx, &rows)
    };
    let all = candidates_in(right)?;
    let pairs: u64 = all.runs().iter().map(|[start, end]| u64::from(end - start)).sum();
    if pairs > PAIRS_PER_ROW * (all.runs.len() + right.rows.range.len()) as u64
        && let Some(sorted) = by_operand(run, left, right, &on_pairs)?
    {
        let at_end = |end: fn([u32; 2]) -> [u32; 2]| {
            search(run, left, &sorted, candidates_in(&sorted)?, end, &on_pairs)
        };
        let (least, greatest) =
            (at_end(|[start, _]| [start, start + 1])?, at_end(|[_, end]| [end - 1, end])?);
        return Ok(Flow::apply(Builtin::Or, &[&least, &greatest]));
    }
    search(run, left, right, all, |run| run, &on_pairs)
}

fn reads_only(run: &Run, expr: ExprId, side: &Stream) -> bool {
    run.plan.reads([expr]).all(|column| side.columns.contains_key(&column))
}

/// If the one condition is an inequality of the two sides: the right rows that can pass it, in the
/// order of their operand. Then if any row of a key passes, its first or its last does.
fn by_operand(
    run: &Run,
    left: &Stream,
    right: &Stream,
    conditions: &[ExprId],
) -> Result<Option<Stream>> {
    use Builtin::{Ge, Gt, Le, Lt, Ne};
    let &[condition] = conditions else { return Ok(None) };
    let (ctx, condition) = (&run.ctx, &run.plan[condition]);
    let (&Scalar::Call(test @ (Lt | Le | Gt | Ge | Ne)), &[a, b], false) =
        (&condition.scalar, &condition.args[..], condition.can_fail)
    else {
        return Ok(None);
    };
    let splits = |&[ours, theirs]: &[ExprId; 2]| {
        reads_only(run, ours, left)
            && reads_only(run, theirs, right)
            && run.plan[theirs].ty.dtype.is_atom()
    };
    let Some([_, operand]) = [[a, b], [b, a]].into_iter().find(splits) else { return Ok(None) };
    let (operand, mut rows) = (run.lowering(right).all([operand])?, right.rows.clone());
    // A null or a NaN would sort to an end, yet be neither less nor greater than anything.
    rows.filters.extend((test != Ne).then(|| Flow::apply(Le, &[&operand[0], &operand[0]])));
    let (order, len) = sort::order(ctx, &rows, &sort::pack_ascending(&operand))?;
    right.at(ctx, Rows::all(len), &order, len)?.compacted(ctx).map(Some)
}

/// Tests each row's candidates in rounds of doubling size, and stops at its first match. So a
/// repeated key costs only as much as it must. `part` says which of a run to test.
fn search(
    run: &Run,
    left: &Stream,
    right: &Stream,
    mut waiting: Candidates,
    part: fn([u32; 2]) -> [u32; 2],
    conditions: &[ExprId],
) -> Result<Flow> {
    let ctx = &run.ctx;
    let (mut found, mut width) = (ctx.filled(left.rows.range.end, 0_u8)?, 2_u32);
    let mut untested = ctx.copy_of(waiting.runs())?;
    untested.iter_mut().for_each(|run| *run = part(*run));
    while !untested.is_empty() {
        let mut runs = ctx.scratch::<[u32; 2]>(untested.len())?;
        for (tested, [start, end]) in runs.iter_mut().zip(&mut *untested) {
            *tested = [*start, start.saturating_add(width).min(*end)];
            *start = tested[1];
        }
        waiting.runs = runs.freeze().into();
        let pairs = waiting.pairs(ctx)?;
        let matching = Paired::of_pairs(run, left, right, &pairs)?.filtered(run, conditions)?;
        let matched =
            matching.stream.rows.column(ctx, &pairs.candidate)?.copy_words(ctx, Width::Full)?;

        let numbers = waiting.numbers.copy_words(ctx, Width::Full)?;
        let (numbers, runs) = (bytemuck::cast_slice::<u8, i64>(&numbers), &mut *untested);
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
        untested.truncate(left_over.len());
        width = (2 * width).min((ROUND_PAIRS / left_over.len().max(1)).max(1) as u32);
        waiting.numbers = left_over.into();
    }
    Ok(Flow::column(Column::from_words(DataType::U8, Width::U8, found.freeze())).cast(DataType::B8))
}
