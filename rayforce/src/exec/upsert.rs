//! Replaces the rows whose keys are known, and appends the others.

use super::Run;
use super::stream::Stream;
use super::union::both_sides;
use super::vectors::{gather, patched};
use crate::data::{Column, KeyIndex};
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
            false => patched(ctx, old, &changes.replaced, new)?,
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
