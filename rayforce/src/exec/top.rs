//! Finds the few rows that can be among the first of a sort, in one pass.

use rayforce_syntax::Builtin;

use super::flow::{Flow, Mover};
use super::program::Program;
use super::sort::SortFlow;
use super::stream::Rows;
use crate::data::{Column, DataType, Layout, MORSEL, Mask};
use crate::kernel::sort;
use crate::runtime::{Context, Result};

/// One thread's best rows so far, by the first word of the key.
struct Best {
    rows: Vec<(u64, u64)>,
    /// No later row above this can matter.
    threshold: u64,
    /// The length at which to prune again.
    room: usize,
}

/// The same rows, less many that cannot be among the first `limit`. A sample gives a value of the
/// first key that is no better than any of theirs, and comparing with it is cheaper than packing.
pub(super) fn thinned(
    ctx: &Context,
    rows: &Rows,
    keys: &[SortFlow],
    first: &SortFlow,
    limit: usize,
) -> Result<Rows> {
    let (SortFlow { flow, descending }, mut rows) = (first, rows.clone());
    let sampled = rows.range.len() / 64;
    if flow.layout != Layout::Words
        || flow.dictionary.is_some()
        || sampled < (64 * limit).max(4 * MORSEL)
    {
        return Ok(rows);
    }
    // Data often improves towards its end, as times do.
    let start = if *descending { rows.range.end - sampled } else { rows.range.start };
    let best =
        candidates(ctx, &Rows { range: start..start + sampled, ..rows.clone() }, keys, limit)?;
    let values = Mover::new(ctx, &Flow::column(best.clone()), 0).apply(flow)?;
    let values = Rows::all(best.len()).column(ctx, &values)?;
    if let Some((least, most)) =
        values.stats().range.clone().filter(|_| values.len() - values.null_count() >= limit)
    {
        let (test, bound) = if *descending { (Builtin::Lt, least) } else { (Builtin::Gt, most) };
        rows.filters.push(Flow::apply(test, &[flow, &Flow::constant(bound)]).or_else(false).not());
    }
    Ok(rows)
}

/// The ascending numbers of rows that include the first `limit` in the order of `keys`.
pub(super) fn candidates(
    ctx: &Context,
    rows: &Rows,
    keys: &[SortFlow],
    limit: usize,
) -> Result<Column> {
    let SortFlow { flow, descending } = &keys[0];
    let (word, is_whole_key) = match flow.layout {
        Layout::Bytes => {
            (Flow::kernel(sort::text_prefix(*descending), &[flow], DataType::I64), false)
        }
        _ => (flow.clone(), keys.len() == 1),
    };
    let program = Program::new(&rows.filters, [&word]);
    let start = || {
        Ok((
            program.machine(ctx, rows.range.len()),
            Best { rows: Vec::new(), threshold: u64::MAX, room: limit },
        ))
    };
    let ctx = ctx.sized_for(rows.range.len());
    let (threads, _) = ctx.map_with(rows.tasks(&ctx), start, |(machine, best), range| {
        machine.run(range, &mut |morsel| {
            let (words, threshold) = (morsel.output(0).words(), best.threshold);
            let near = Mask::of_words(words, words, |word: u64, _| word <= threshold);
            if !near.is_empty() {
                best.rows.extend(near.iter().map(|lane| words[lane]).zip(morsel.rows(&near)));
                if best.rows.len() > best.room {
                    best.prune(limit, is_whole_key);
                }
            }
            Ok(())
        })
    })?;
    let mut all = Best {
        rows: threads.into_iter().flat_map(|(_, best)| best.rows).collect(),
        threshold: 0,
        room: 0,
    };
    if all.rows.len() > limit {
        all.prune(limit, is_whole_key);
    }
    let mut numbers: Vec<i64> = all.rows.into_iter().map(|(_, row)| row as i64).collect();
    numbers.sort_unstable();
    Ok(numbers.into())
}

impl Best {
    /// There must be more than `limit` rows. Ties are kept unless the word is the whole key.
    fn prune(&mut self, limit: usize, is_whole_key: bool) {
        let (_, &mut (word, _), _) = self.rows.select_nth_unstable(limit);
        self.threshold = word;
        if is_whole_key {
            self.rows.truncate(limit);
            self.threshold = word.saturating_sub(1);
        } else {
            self.rows.retain(|row| row.0 <= word);
        }
        self.room = 2 * self.rows.len() + MORSEL;
    }
}
