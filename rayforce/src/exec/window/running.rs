//! Running folds over rows that are in order: one pass, with a state for each partition.

use super::frames::{BLOCK, finish};
use super::whole::slots;
use crate::data::ranges;
use crate::exec::Run;
use crate::exec::aggregate::Recipe;
use crate::exec::flow::Flow;
use crate::exec::group::Folding;
use crate::exec::keys::Packer;
use crate::exec::program::Program;
use crate::exec::stream::Stream;
use crate::plan::Aggregate;
use crate::runtime::Result;

pub(super) fn run(
    run: &Run,
    input: &Stream,
    partition: &Packer,
    aggregates: &[Aggregate],
) -> Result<Vec<Flow>> {
    let (len, ungrouped) = (input.rows.range.len(), Packer::default());
    let ctx = &run.ctx.sized_for(len);
    let recipe =
        Recipe::new(run, &mut run.lowering(input), &input.rows, &ungrouped, false, aggregates)?;
    let (folding, (slot, count)) =
        (Folding::new(&input.rows, &ungrouped, &recipe.parts), slots(ctx, len, partition)?);
    let (program, stride) =
        (Program::new(&[], folding.flows.iter().chain([&slot])), folding.empty.len());

    // A thread's stretch starts from the totals of those before it. Finding them is a second pass,
    // which takes more than two threads to repay.
    let threads = if ctx.threads() > 2 { ctx.threads().min(len / count.max(1)).max(1) } else { 1 };
    let stretches: Vec<_> = ranges(0..len, len.div_ceil(threads).max(1)).collect();
    let mut starts = ctx.map(0..stretches.len(), |stretch| {
        let mut states = ctx.scratch::<u64>(count * stride)?;
        folding.write_empty(&mut states);
        let before = stretch.checked_sub(1).map_or(0..0, |before| stretches[before].clone());
        program.machine(ctx, len).run(before, &mut |morsel| {
            let slots = morsel.output(folding.flows.len()).words();
            folding.update(&mut states, Some(slots), &|flow| morsel.output(flow).words());
            Ok(())
        })?;
        Ok(states)
    })?;
    for stretch in 2..starts.len() {
        let ((earlier, later), all) =
            (starts.split_at_mut(stretch), Vec::from_iter(0..count as u64));
        folding.merge(&mut later[0], &all, &earlier[stretch - 1], &all);
    }

    let blocks = ctx.map(stretches.into_iter().zip(starts), |(stretch, mut states)| {
        let (mut machine, mut after) =
            (program.machine(ctx, len), ctx.scratch::<u64>(BLOCK.min(len) * stride)?);
        let blocks = ranges(stretch, BLOCK).map(|block| {
            let mut done = 0;
            machine.run(block, &mut |morsel| {
                let slots = morsel.output(folding.flows.len()).words();
                folding.scan(
                    &mut states,
                    slots,
                    &|flow| morsel.output(flow).words(),
                    &mut after[done * stride..],
                );
                done += morsel.len();
                Ok(())
            })?;
            folding.finish(&ctx.serial(), &after, None, done)
        });
        blocks.collect::<Result<Vec<_>>>()
    })?;
    finish(ctx, &recipe, &folding, blocks.concat(), len)
}
