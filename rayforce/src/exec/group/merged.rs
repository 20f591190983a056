//! Each thread reduces its rows into a table of its own, and the tables are merged.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use super::Reduced;
use super::folding::Folding;
use super::table::{Found, GroupTable, Index};
use crate::data::{MORSEL, morsels};
use crate::exec::flow::Flow;
use crate::exec::program::Program;
use crate::exec::stream::Rows;
use crate::runtime::{Context, Result};

/// Past these sizes a thread's table misses the cache so often that partitioning is quicker.
const DIRECT_BYTES: usize = 32 << 20;
const HASHED_GROUPS: usize = 400 << 10;

/// `None` if the groups turn out to be too many. `domain` bounds the key, if it is one word.
pub(super) fn reduce(
    ctx: &Context,
    rows: &Rows,
    folding: &Folding,
    domain: Option<usize>,
) -> Result<Option<Reduced>> {
    // Merging is serial, so no table may hold more than a share of the rows.
    let (len, share) = (rows.range.len(), rows.range.len() / ctx.threads());
    let state_bytes = 8 * folding.empty.len() + 1;
    let is_small = |&slots: &usize| {
        slots == 1 || slots <= share.clamp(MORSEL, (DIRECT_BYTES / state_bytes).max(MORSEL))
    };
    let direct = domain.filter(is_small);
    let most_groups = if ctx.threads() == 1 {
        HASHED_GROUPS
    } else {
        (share / 4).clamp(16 * MORSEL, HASHED_GROUPS)
    };
    let new_table = || match direct {
        Some(slots) => GroupTable::direct(ctx, folding, slots, len),
        None => GroupTable::hashed(ctx, folding, len.min(2 * MORSEL)),
    };

    let program = Program::new(&rows.filters, &folding.flows);
    let (thread_count, too_many) = (AtomicUsize::new(0), AtomicBool::new(false));
    let start =
        || Ok((thread_count.fetch_add(1, Relaxed), program.machine(ctx, len), new_table()?));
    let (mut threads, mut found) =
        ctx.map_with(rows.tasks(ctx), start, |(thread, machine, table), range| {
            let mut found = Found::default();
            for range in morsels(range).take_while(|_| !too_many.load(Relaxed)) {
                machine.run(range, &mut |morsel| {
                    table
                        .absorb(ctx, folding, &|flow| morsel.output(flow).words(), &mut found)
                        .map(drop)
                })?;
                if direct.is_none() && table.slots() > most_groups {
                    too_many.store(true, Relaxed);
                }
            }
            Ok((*thread, found))
        })?;
    if too_many.into_inner() {
        return Ok(None);
    }

    threads.iter_mut().for_each(|(.., table)| table.merge_copies(folding));
    threads.sort_by_key(|(thread, ..)| *thread);
    let mut tables = threads.into_iter().map(|(.., table)| table);
    let mut all = tables.next().map_or_else(new_table, Ok)?;
    let others: Vec<GroupTable> = tables.collect();
    for (thread, found) in found.iter_mut().filter(|(thread, _)| *thread > 0) {
        merge(ctx, folding, &mut all, &others[*thread - 1], &mut found.slots)?;
    }

    // Tasks are in row order, so the first to have met a group has its first row.
    let mut found = found.into_iter().map(|(_, found)| found);
    let Found { mut slots, rows: mut first_rows } = found.next().unwrap_or_default();
    if found.len() > 0 {
        let mut is_listed = vec![false; all.slots()];
        slots.iter().for_each(|&slot| is_listed[slot as usize] = true);
        ctx.each(
            found.flat_map(|found| found.slots.into_iter().zip(found.rows)),
            |(slot, row)| {
                if !std::mem::replace(&mut is_listed[slot as usize], true) {
                    slots.push(slot);
                    first_rows.push(row);
                }
            },
        )?;
    }
    if folding.key_words == 0 {
        slots = vec![0];
    }
    let outputs = folding.finish(ctx, &all.states, &slots)?.into_iter().map(Flow::column).collect();
    Ok(Some(Reduced { len: slots.len(), first_rows: first_rows.into(), outputs }))
}

/// Merges these slots of `other` into `all`, and leaves them as slots of `all`.
fn merge(
    ctx: &Context,
    folding: &Folding,
    all: &mut GroupTable,
    other: &GroupTable,
    slots: &mut [u64],
) -> Result<()> {
    for slots in slots.chunks_mut(MORSEL) {
        ctx.check_cancelled()?;
        let from = slots.to_vec();
        if let (Index::Hashed(ours), Index::Hashed(theirs)) = (&mut all.index, &other.index) {
            // A task's new slots are consecutive.
            let keys: Vec<&[u64]> =
                theirs.words().map(|words| &words[from[0] as usize..][..from.len()]).collect();
            ours.number(ctx, &keys, slots, |_| ())?;
            let count = ours.len();
            all.prepare(ctx, folding, count)?;
        }
        folding.merge(&mut all.states, slots, &other.states, &from);
    }
    Ok(())
}
