//! Each thread reduces its rows into a table of its own, and the tables are merged.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use super::Reduced;
use super::folding::Folding;
use super::table::{GroupTable, Index};
use crate::data::{Column, MORSEL, morsels};
use crate::exec::flow::Flow;
use crate::exec::program::Program;
use crate::exec::stream::Rows;
use crate::runtime::{Context, Pile, Result};

/// Past these sizes a thread's table misses the cache so often that another way is quicker.
const DIRECT_BYTES: usize = 32 << 20;
const HASHED_GROUPS: usize = 400 << 10;

/// Groups that a task's table met for the first time, in row order.
#[derive(Default)]
struct Found {
    slots: Pile<u64>,
    rows: Pile<u64>,
}

/// Whether each thread can have a state for every word below `domain`.
pub(super) fn is_direct(ctx: &Context, rows: &Rows, folding: &Folding, domain: usize) -> bool {
    // Merging is serial, so no table may hold more than a share of the rows.
    let (share, most) =
        (rows.range.len() / ctx.threads(), DIRECT_BYTES / (8 * folding.empty.len() + 1));
    domain <= share.min(most).max(MORSEL)
}

/// `None` if the groups turn out to be too many. `direct` bounds a key that [`is_direct`].
pub(super) fn reduce(
    ctx: &Context,
    rows: &Rows,
    folding: &Folding,
    direct: Option<usize>,
) -> Result<Option<Reduced>> {
    let (len, share) = (rows.range.len(), rows.range.len() / ctx.threads());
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
    let program =
        if GroupTable::skips_rows(folding, direct) { program.keeping_rejected() } else { program };
    let (thread_count, too_many) = (AtomicUsize::new(0), AtomicBool::new(false));
    let start =
        || Ok((thread_count.fetch_add(1, Relaxed), program.machine(ctx, len), new_table()?, 0));
    let (mut threads, mut found) =
        ctx.map_with(rows.tasks(ctx), start, |(thread, machine, table, seen), range| {
            let mut found = Found::default();
            for range in morsels(range).take_while(|_| !too_many.load(Relaxed)) {
                machine.run(range, &mut |morsel| {
                    let batch = |flow| morsel.output(flow).words();
                    *seen += morsel.len();
                    let absorbed =
                        table.absorb(ctx, folding, morsel.len(), &morsel.rejected, &batch)?;
                    if !absorbed.new.is_empty() {
                        found.slots.extend(ctx, absorbed.new.count(), absorbed.new_slots())?;
                        found.rows.extend(ctx, absorbed.new.count(), morsel.rows(&absorbed.new))?;
                    }
                    Ok(())
                })?;
                // With so few repeats among a sample, there are several times more groups.
                let will_be_many = *seen > most_groups / 8 && table.slots() > *seen - *seen / 50;
                if direct.is_none() && (table.slots() > most_groups || will_be_many) {
                    too_many.store(true, Relaxed);
                }
            }
            Ok((*thread, found))
        })?;
    if too_many.into_inner() {
        return Ok(None);
    }

    threads.iter_mut().for_each(|(_, _, table, _)| table.merge_copies(folding));
    threads.sort_by_key(|(thread, ..)| *thread);
    let mut tables = threads.into_iter().map(|(_, _, table, _)| table);
    let mut all = tables.next().map_or_else(new_table, Ok)?;
    let others: Vec<GroupTable> = tables.collect();
    for (thread, found) in found.iter_mut().filter(|(thread, _)| *thread > 0) {
        merge(ctx, folding, &mut all, &others[*thread - 1], &mut found.slots)?;
    }

    // Tasks are in row order, so the first to have met a group has its first row.
    let mut found =
        found.into_iter().map(|(_, found)| found).filter(|found| !found.slots.is_empty());
    let Found { mut slots, rows: mut first_rows } = found.next().unwrap_or_default();
    let mut later = found.peekable();
    if later.peek().is_some() {
        let mut is_listed = ctx.filled(all.slots(), 0_u8)?;
        let is_listed = &mut *is_listed;
        slots.iter().for_each(|&slot| is_listed[slot as usize] = 1);
        for mut found in later {
            let (new_slots, new_rows, mut count) = (&mut *found.slots, &mut *found.rows, 0);
            ctx.each(0..new_slots.len(), |at| {
                (new_slots[count], new_rows[count]) = (new_slots[at], new_rows[at]);
                count +=
                    usize::from(std::mem::replace(&mut is_listed[new_slots[at] as usize], 1) == 0);
            })?;
            slots.grow(ctx, count)?.copy_from_slice(&new_slots[..count]);
            first_rows.grow(ctx, count)?.copy_from_slice(&new_rows[..count]);
        }
    }
    let slots = if folding.key_words == 0 { &[0] } else { &*slots };
    let outputs = folding.finish(ctx, &all.states, Some(slots), slots.len())?;
    let outputs = outputs.into_iter().map(Flow::column).collect();
    Ok(Some(Reduced { len: slots.len(), first_rows: Column::from_pile(first_rows), outputs }))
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
            ours.number(ctx, &keys, slots)?;
            let count = ours.len();
            all.prepare(ctx, folding, count)?;
        }
        folding.merge(&mut all.states, slots, &other.states, &from);
    }
    Ok(())
}
