//! Aggregates over frames: runs of positions that mostly overlap their neighbours.

use rayforce_syntax::{Builtin, Class};

use super::bounds::Frames;
use super::{Frame, ranked};
use crate::data::word::Width;
use crate::data::{Column, DataType, ranges};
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
    frames: &Frames,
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
        let frames = frames.listed(&run.ctx)?;
        match builtin.signature().class {
            Class::Collection => listed(&run.ctx, builtin, &args, result, &frames),
            _ => ranked::run(&run.ctx, &rows.rows, builtin, &args, result, &frames),
        }
    });
    each.collect()
}

fn slide(run: &Run, rows: &Stream, aggregates: &[Aggregate], frames: &Frames) -> Result<Vec<Flow>> {
    const SLID: usize = 8 << 10;
    let (ctx, ungrouped) = (&run.ctx.sized_for(frames.len()), Packer::default());
    let recipe = Recipe::new(
        run,
        &mut run.lowering(rows),
        &rows.rows,
        &ungrouped,
        frames.may_be_empty(),
        aggregates,
    )?;
    let folding = Folding::new(&rows.rows, &ungrouped, &recipe.parts);
    let load = |ctx: &Context, range| {
        let (columns, _) = collect(ctx, &Rows { range, filters: Vec::new() }, &folding.flows)?;
        columns.iter().map(|column| column.copy_words(ctx, Width::Full)).collect::<Result<Vec<_>>>()
    };
    // Where frames follow their rows, each task loads its own into the cache.
    let all = frames
        .rows_of(&(0..0))
        .is_none()
        .then(|| load(&run.ctx, rows.rows.range.clone()))
        .transpose()?;

    // A task starts by folding a whole frame, so it is at least as long as one.
    let tasks = ranges(0..frames.len(), frames.longest().max(BLOCK))
        .chain((frames.len() == 0).then_some(0..0));
    let start = || {
        Ok((
            ctx.scratch::<Frame>(SLID.min(frames.len()))?,
            ctx.scratch::<u64>(SLID.min(frames.len()) * folding.empty.len())?,
        ))
    };
    let (_, done) = ctx.map_with(tasks, start, |(room, states), task| {
        let (ctx, read) = (&ctx.serial(), frames.rows_of(&task).unwrap_or_default());
        let inputs = all.clone().map_or_else(|| load(ctx, read.clone()), Ok)?;
        let (mut sliders, mut blocks) = (Vec::new(), Vec::new());
        for block in ranges(task.clone(), SLID) {
            ctx.check_cancelled()?;
            let room = &mut room[..block.len()];
            frames.write(block.start, read.start, room);
            folding.slide(&mut sliders, room, &|flow| bytemuck::cast_slice(&inputs[flow]), states);
            blocks.push(folding.finish(ctx, states, None, block.len())?);
        }
        let results = finish(ctx, &recipe, &folding, blocks, task.len())?;
        Ok(collect(ctx, &Rows::all(task.len()), &results)?.0)
    })?;
    chained(ctx, &done)
}

fn chained(ctx: &Context, blocks: &[Vec<Column>]) -> Result<Vec<Flow>> {
    Ok(Column::chain_each(ctx, blocks)?.into_iter().map(Flow::column).collect())
}

/// The aggregates, from the outputs of their folds in each block of rows.
pub(super) fn finish(
    ctx: &Context,
    recipe: &Recipe,
    folding: &Folding,
    mut blocks: Vec<Vec<Column>>,
    len: usize,
) -> Result<Vec<Flow>> {
    if blocks.is_empty() {
        blocks.push(folding.finish(ctx, &[], None, 0)?);
    }
    let results = folding.results(&chained(ctx, &blocks)?);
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
    let (len, _, position) = expand(ctx, frames)?;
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
