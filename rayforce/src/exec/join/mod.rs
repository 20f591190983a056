//! Equi-joins.
//!
//! One side is stored and indexed; the other streams past it. If no key repeats on the stored side,
//! a join is only more flows and a filter on the streaming one, so a chain of joins is one pass.

mod exists;
mod inner;
mod matches;
mod outer;
pub(super) mod pairs;
mod radix;
pub(super) mod slots;

use matches::Matches;
pub(super) use outer::or_null;
use slots::Slots;

use super::Run;
use super::flow::{Flow, Source};
use super::stream::{Rows, Stream};
use crate::plan::{ExprId, JoinKind, JoinOp, Matching};
use crate::runtime::{Context, Result, bail};

/// A side this many times smaller than the one to be stored filters it first.
const SIDEWAYS_RATIO: f64 = 4.0;

pub(super) fn run(
    run: &Run,
    mut inputs: Vec<Stream>,
    join: &Matching,
    ordered: bool,
) -> Result<Stream> {
    if join.is_inner() {
        return inner::run(run, inputs, join, ordered);
    }
    let (mut right, mut left) = (inputs.remove(1), inputs.remove(0));
    let nulls_can_match = matches!(join.op, JoinOp::Mark { nulls_match: true, .. })
        && run.plan[join.keys[0][0]].ty.nullable;
    if join.passes_sideways && !nulls_can_match {
        (left, right) = pass_sideways(run, left, right, &join.keys)?;
    }
    match join.op {
        JoinOp::Scalar => scalar(run, left, right),
        JoinOp::Sieve => sieve(run, left, right, &join.keys),
        JoinOp::Plain(kind @ (JoinKind::Left | JoinKind::Full)) => {
            outer::run(run, left, right, join, kind == JoinKind::Full)
        }
        op => {
            let found = exists::run(run, &left, right, join, nulls_can_match)?;
            match op {
                JoinOp::Mark { column, .. } => _ = left.columns.insert(column, all_hold(&found)),
                JoinOp::Plain(JoinKind::Semi) => left.rows.filters.extend(found),
                _ => left.rows.filters.push(all_hold(&found).not()),
            }
            Ok(left)
        }
    }
}

/// Whether a row passes all of a join's filters, of which the last implies the others. Never null.
fn all_hold(filters: &[Flow]) -> Flow {
    filters.last().map_or_else(|| Flow::constant(true), |found| found.or_else(false))
}

/// The flows of one side of some keys.
pub(super) fn key_flows(
    run: &Run,
    stream: &Stream,
    keys: &[[ExprId; 2]],
    side: usize,
) -> Result<Vec<Flow>> {
    run.lowering(stream).all(keys.iter().map(|pair| pair[side]))
}

/// Indexes `build`, which must be numbered from 0, and probes it with `probe`'s keys, the first of
/// each pair.
fn index(run: &Run, probe: &Stream, build: &Stream, keys: &[[ExprId; 2]]) -> Result<Slots> {
    let (probe_keys, build_keys) =
        (key_flows(run, probe, keys, 0)?, key_flows(run, build, keys, 1)?);
    Slots::new(&run.ctx, &probe.rows, &probe_keys, build.rows.range.len(), &build_keys)
}

/// Each probing row's first match among `build_len` rows, or null.
pub(super) fn first_match(
    ctx: &Context,
    rows: &Rows,
    probe: &Flow,
    build_len: usize,
    build: &Flow,
) -> Result<Flow> {
    let slots =
        Slots::new(ctx, rows, std::slice::from_ref(probe), build_len, std::slice::from_ref(build))?;
    Ok(Matches::new(ctx, slots)?.first_row_or_null())
}

/// If the left side is much the smaller, its keys become a filter in the right side's scan.
pub(super) fn pass_sideways(
    run: &Run,
    left: Stream,
    mut right: Stream,
    keys: &[[ExprId; 2]],
) -> Result<(Stream, Stream)> {
    let is_worthwhile = right.rows.range.len() > crate::data::MORSEL
        && left.rows.estimate(&run.ctx) * SIDEWAYS_RATIO < right.rows.estimate(&run.ctx);
    if !is_worthwhile {
        return Ok((left, right));
    }
    let left = left.renumbered(&run.ctx)?;
    let flipped: Vec<_> = keys.iter().map(|&[a, b]| [b, a]).collect();
    right.rows.filters.extend(index(run, &right, &left, &flipped)?.occupy(&run.ctx)?.filters);
    Ok((left, right))
}

fn sieve(run: &Run, mut left: Stream, mut right: Stream, keys: &[[ExprId; 2]]) -> Result<Stream> {
    let (ctx, all) = (&run.ctx, left.rows.estimate(&run.ctx));
    if right.rows.estimate(ctx) * SIDEWAYS_RATIO < all {
        right.keep(&Vec::from_iter(keys.iter().filter_map(|&[_, key]| run.plan.as_column(key))));
        let mut matching = left.rows.clone();
        matching
            .filters
            .extend(index(run, &left, &right.renumbered(ctx)?, keys)?.occupy(ctx)?.filters);
        if 2.0 * matching.estimate(ctx) < all {
            left.rows = matching;
        }
    }
    Ok(left)
}

fn scalar(run: &Run, mut left: Stream, right: Stream) -> Result<Stream> {
    let ids: Vec<_> = right.columns.keys().copied().collect();
    let (columns, len) = right.collect(run, &ids)?;
    if len > 1 {
        bail!(Length, "a scalar subquery gave {len} rows");
    }
    left.columns.extend(ids.into_iter().zip(columns.iter().map(Flow::first_of)));
    Ok(left)
}

/// The pairs of rows with equal keys, as a stream of both sides' columns.
struct Paired {
    stream: Stream,
    /// Each pair's row in the source of the probing side, and in the stored side.
    probe_row: Flow,
    build_row: Flow,
}

impl Paired {
    fn new(run: &Run, probe: &Stream, build: &Stream, matches: &Matches) -> Result<Paired> {
        let rows = matches.probe_rows(&probe.rows);
        match matches.only_row() {
            Some(build_row) => {
                let (probe_row, stream) = (rows.numbers(), Stream { rows, ..probe.clone() });
                Paired::beside(run, stream, probe_row, build, build_row)
            }
            None => Paired::of_pairs(
                run,
                probe,
                build,
                &matches.candidates(&run.ctx, &rows)?.pairs(&run.ctx)?,
            ),
        }
    }

    fn of_pairs(run: &Run, probe: &Stream, build: &Stream, pairs: &pairs::Pairs) -> Result<Paired> {
        let stream = probe.at(&run.ctx, Rows::all(pairs.len), &pairs.probe_row, 0)?;
        Paired::beside(run, stream, pairs.probe_row.clone(), build, pairs.build_row.clone())
    }

    fn beside(
        run: &Run,
        mut stream: Stream,
        probe_row: Flow,
        build: &Stream,
        build_row: Flow,
    ) -> Result<Paired> {
        let (ctx, len) = (&run.ctx, stream.rows.range.len());
        let build = match &build_row.source {
            // A few stored rows are first put in the order of their slots, which saves a lookup.
            Source::Gather(table)
                if table.len() <= len / 256
                    && build.is_stored()
                    && !build.rows.range.is_empty() =>
            {
                let by_slot = build.at(
                    ctx,
                    Rows::all(table.len()),
                    &Flow::column(table.clone()),
                    table.len(),
                )?;
                by_slot.flattened(ctx)?.at(ctx, Rows::default(), &build_row.args[0], len)?
            }
            _ => build.at(ctx, Rows::default(), &build_row, len)?,
        };
        stream.columns.extend(build.columns);
        stream.ranks.extend(build.ranks);
        Ok(Paired { stream, probe_row, build_row })
    }

    fn filtered(mut self, run: &Run, conditions: &[ExprId]) -> Result<Paired> {
        self.stream.filter(run, conditions)?;
        Ok(self)
    }
}
