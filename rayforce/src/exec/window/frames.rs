//! Aggregates over frames: runs of positions that mostly overlap their neighbours.

use rayforce_syntax::{Builtin, Class};

use super::{Frame, ranked};
use crate::data::word::Width;
use crate::data::{Column, DataType};
use crate::exec::Run;
use crate::exec::aggregate::Recipe;
use crate::exec::collect::collect;
use crate::exec::flow::{Flow, Mover};
use crate::exec::group::{Folding, Groups, lists};
use crate::exec::join::pairs::expand;
use crate::exec::keys::Packer;
use crate::exec::lower::settle_setting;
use crate::exec::stream::{Rows, Stream};
use crate::plan::Aggregate;
use crate::runtime::{Context, Result};

/// The states that are finished at once.
pub(super) const BLOCK: usize = 32 << 10;

/// Whether an aggregate needs only a few words of state.
pub(super) fn is_fold(run: &Run, aggregate: &Aggregate) -> bool {
    use Builtin::*;
    match aggregate.builtin {
        Med | Quantile | Percentile | Mode | CountDistinct => false,
        Min | Max => !matches!(
            run.plan[aggregate.column].ty.dtype,
            DataType::Sym | DataType::Str | DataType::Guid
        ),
        builtin => builtin.signature().class == Class::Aggregate,
    }
}

/// Each aggregate's flow, with a row for each frame. `rows` is numbered from 0.
pub(in crate::exec) fn aggregate(
    run: &Run,
    rows: &Stream,
    aggregates: &[&Aggregate],
    frames: &[Frame],
) -> Result<Vec<Flow>> {
    let folds: Vec<Aggregate> = aggregates
        .iter()
        .filter(|aggregate| is_fold(run, aggregate))
        .map(|&aggregate| aggregate.clone())
        .collect();
    let mut folded =
        if folds.is_empty() { Vec::new() } else { slide(run, rows, &folds, frames)? }.into_iter();
    let each = aggregates.iter().map(|aggregate| {
        if let Some(flow) = is_fold(run, aggregate).then(|| folded.next()).flatten() {
            return Ok(flow);
        }
        let (builtin, result) = (aggregate.builtin, run.plan[aggregate.column].ty.dtype);
        let args =
            settle_setting(builtin, run.lowering(rows).all(aggregate.args.iter().copied())?, run)?;
        match builtin.signature().class {
            Class::Collection => listed(&run.ctx, builtin, &args, result, frames),
            _ => ranked::run(&run.ctx, &rows.rows, builtin, &args, result, frames),
        }
    });
    each.collect()
}

fn slide(
    run: &Run,
    rows: &Stream,
    aggregates: &[Aggregate],
    frames: &[Frame],
) -> Result<Vec<Flow>> {
    let (ctx, ungrouped) = (&run.ctx.sized_for(frames.len()), Packer::default());
    let recipe = Recipe::new(run, &mut run.lowering(rows), &rows.rows, &ungrouped, aggregates)?;
    let folding = Folding::new(&rows.rows, &ungrouped, &recipe.parts);
    let (columns, _) = collect(&run.ctx, &rows.rows, &folding.flows)?;
    let inputs = columns
        .iter()
        .map(|column| column.copy_words(&run.ctx, Width::Full))
        .collect::<Result<Vec<_>>>()?;

    // A task starts by folding a whole frame, so it is at least as long as one.
    let longest = frames.iter().map(|[start, end]| (end - start) as usize).max().unwrap_or(0);
    let blocks = ctx.map(frames.chunks(longest.max(2 * BLOCK)), |frames| {
        let (mut sliders, mut states) =
            (Vec::new(), ctx.scratch::<u64>(BLOCK.min(frames.len()) * folding.empty.len())?);
        let blocks = frames.chunks(BLOCK).map(|frames| {
            ctx.check_cancelled()?;
            folding.slide(
                &mut sliders,
                frames,
                &|flow| bytemuck::cast_slice(&inputs[flow]),
                &mut states,
            );
            folding.finish_first(&ctx.serial(), &states, frames.len())
        });
        blocks.collect::<Result<Vec<_>>>()
    })?;
    finish(ctx, recipe, &folding, blocks.concat(), frames.len())
}

/// The aggregates, from the outputs of their folds in each block of rows.
pub(super) fn finish(
    ctx: &Context,
    recipe: Recipe,
    folding: &Folding,
    mut blocks: Vec<Vec<Column>>,
    len: usize,
) -> Result<Vec<Flow>> {
    if blocks.is_empty() {
        blocks.push(folding.finish_first(ctx, &[], 0)?);
    }
    let outputs = (0..blocks[0].len()).map(|output| {
        let pieces: Vec<Column> = blocks.iter().map(|block| block[output].clone()).collect();
        Ok(Flow::column(pieces[0].chain(ctx, &pieces[1..])?))
    });
    let results = folding.results(&outputs.collect::<Result<Vec<_>>>()?);
    recipe.finish(
        ctx,
        &Groups { rows: Rows::all(len), first_rows: Vec::<i64>::new().into(), results },
    )
}

fn listed(
    ctx: &Context,
    builtin: Builtin,
    args: &[Flow],
    result: DataType,
    frames: &[Frame],
) -> Result<Flow> {
    let count = if builtin.ends_with_setting() {
        crate::exec::aggregate::top_count(builtin, &args[1])?
    } else {
        0
    };
    let (len, _, position) =
        expand(ctx, frames.iter().map(|&[start, end]| start.into()..end.into()))?;
    let offsets = lists::offsets_of(frames.iter().map(|[start, end]| (end - start) as usize));
    lists::pick(
        ctx,
        builtin,
        count,
        offsets,
        &Mover::new(ctx, &position, len).apply(&args[0])?,
        result,
    )
}
