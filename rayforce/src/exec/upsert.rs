//! Replaces the rows whose keys are known, and appends the others.

use super::stream::Stream;
use super::union::both_sides;
use super::{Run, gather};
use crate::data::word::Width;
use crate::data::{Column, DataType, KeyIndex, MORSEL};
use crate::plan::Merged;
use crate::runtime::{Context, Result};

pub(super) fn run(
    run: &Run,
    inputs: [Stream; 2],
    columns: &[Merged],
    keys: &[usize],
    absent: &[usize],
) -> Result<Stream> {
    let ctx = &run.ctx;
    let [(old, len), (new, _)] = both_sides(run, inputs, columns)?;
    let [old_keys, new_keys] =
        [&old, &new].map(|side| keys.iter().map(|&key| side[key].clone()).collect::<Vec<_>>());
    let changes = Changes::find(ctx, &old_keys, &new_keys)?;
    let changed = old.iter().zip(&new).enumerate().map(|(position, (old, new))| {
        // A key is left alone, so that its index still holds.
        let kept = match keys.contains(&position) || absent.contains(&position) {
            true => old.clone(),
            false => changes.replace(ctx, old, new)?,
        };
        Ok((columns[position].0, changes.append(ctx, kept, new)?))
    });
    Ok(Stream::of_columns(len + changes.appended.len(), changed.collect::<Result<Vec<_>>>()?))
}

/// Where the new rows go. Of several with one key, the last takes the place that the first would.
struct Changes {
    /// An old row and the new row that replaces it, in the order of the old.
    replaced: Vec<(usize, usize)>,
    appended: Vec<usize>,
}

impl Changes {
    fn find(ctx: &Context, old: &[Column], new: &[Column]) -> Result<Changes> {
        let known = KeyIndex::kept(ctx, old)?.first_rows(ctx, old, new)?;
        let firsts = KeyIndex::new(ctx, new)?.first_rows(ctx, new, new)?;
        let mut lasts = vec![None; firsts.len()];
        firsts.into_iter().flatten().enumerate().for_each(|(row, first)| lasts[first] = Some(row));

        let mut changes = Changes { replaced: Vec::new(), appended: Vec::new() };
        for pair in known.into_iter().zip(lasts) {
            match pair {
                (Some(row), Some(last)) => changes.replaced.push((row, last)),
                (None, Some(last)) => changes.appended.push(last),
                (_, None) => {}
            }
        }
        changes.replaced.sort_unstable();
        Ok(changes)
    }

    fn replace(&self, ctx: &Context, old: &Column, new: &Column) -> Result<Column> {
        const FEW: usize = 16;
        if self.replaced.len() <= FEW + old.len() / MORSEL {
            return old.replace(ctx, &self.replaced, new);
        }
        // Most morsels would be copied, so one pass that also leaves a single chunk is better.
        let mut picks = ctx.scratch::<i64>(old.len())?;
        picks.iter_mut().zip(0..).for_each(|(pick, row)| *pick = row);
        self.replaced.iter().for_each(|&(row, source)| picks[row] = (old.len() + source) as i64);
        let picks = Column::from_words(DataType::I64, Width::Full, picks.freeze());
        gather(ctx, &old.chain(ctx, std::slice::from_ref(new))?, &picks)?.without_stale_symbols(ctx)
    }

    fn append(&self, ctx: &Context, old: Column, new: &Column) -> Result<Column> {
        match self.appended.len() {
            0 => Ok(old),
            all if all == new.len() => old.append_in(ctx, new),
            some => {
                let picks = Column::from_fn(ctx, some, |row| self.appended[row] as i64)?;
                old.append_in(ctx, &gather(ctx, new, &picks)?)
            }
        }
    }
}
