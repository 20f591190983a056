//! One thread's groups: a slot for each key, and a row of state in each slot.

use smallvec::SmallVec;

use super::folding::{Batch, Folding};
use crate::data::MORSEL;
use crate::kernel::hash::KeyTable;
use crate::runtime::simd::vectorized;
use crate::runtime::{Context, Result, Scratch};

const FEW_SLOTS: usize = 32;
const TURNS: usize = 8;

pub(super) struct GroupTable {
    pub(super) index: Index,
    pub(super) states: Scratch<u64>,
    /// The slots that have a state.
    ready: usize,
    numbers: Vec<u64>,
    /// Whether the last morsel had no new key.
    was_known: bool,
}

pub(super) enum Index {
    /// A key's word is its slot.
    /// Rows take turns among `copies` of the slots, so that with few keys a row seldom waits for
    /// the one before it.
    Direct {
        seen: Scratch<u8>,
        unseen: usize,
        copies: usize,
    },
    Hashed(KeyTable),
    /// Equal keys, of one word, are adjacent. It holds the latest.
    Runs(Option<u64>),
}

/// Groups that a table met for the first time, in row order.
#[derive(Default)]
pub(super) struct Found {
    pub(super) slots: Vec<u64>,
    pub(super) rows: Vec<i64>,
}

impl GroupTable {
    pub(super) fn direct(
        ctx: &Context,
        folding: &Folding,
        slots: usize,
        rows: usize,
    ) -> Result<GroupTable> {
        let takes_turns = folding.key_words > 0 && slots <= FEW_SLOTS && rows >= TURNS * MORSEL;
        let copies = if takes_turns && folding.empty.len() <= MORSEL { TURNS } else { 1 };
        let unseen = slots - folding.flows[0].bounds().min.clamp(0, slots as i64 - 1) as usize;
        let mut table =
            GroupTable::new(Index::Direct { seen: ctx.filled(slots, 0)?, unseen, copies });
        table.prepare(ctx, folding, slots * copies)?;
        Ok(table)
    }

    /// Merges the copies of each slot into the first.
    pub(super) fn merge_copies(&mut self, folding: &Folding) {
        if let Index::Direct { seen, copies: 2.., .. } = &self.index {
            let (slots, size) =
                (Vec::from_iter(0..seen.len() as u64), seen.len() * folding.empty.len());
            let (first, copies) = self.states.split_at_mut(size);
            copies.chunks(size.max(1)).for_each(|copy| folding.merge(first, &slots, copy, &slots));
        }
    }

    pub(super) fn hashed(ctx: &Context, folding: &Folding, capacity: usize) -> Result<GroupTable> {
        Ok(GroupTable::new(Index::Hashed(KeyTable::new(ctx, folding.key_words, capacity)?)))
    }

    pub(super) fn runs() -> GroupTable {
        GroupTable::new(Index::Runs(None))
    }

    fn new(index: Index) -> GroupTable {
        GroupTable {
            index,
            states: Scratch::default(),
            ready: 0,
            numbers: Vec::new(),
            was_known: false,
        }
    }

    pub(super) fn slots(&self) -> usize {
        self.ready
    }

    /// Gives every slot below `slots` a state.
    pub(super) fn prepare(&mut self, ctx: &Context, folding: &Folding, slots: usize) -> Result<()> {
        let (stride, done) = (folding.empty.len(), self.ready * folding.empty.len());
        if slots * stride > self.states.len() {
            let mut larger = ctx.scratch((slots * stride).max(2 * self.states.len()))?;
            larger[..done].copy_from_slice(&self.states[..done]);
            self.states = larger;
        }
        let fresh = &mut self.states[done..slots * stride];
        match folding.empty[..] {
            [first, ..] if folding.empty.iter().all(|&word| word == first) => fresh.fill(first),
            _ => fresh
                .chunks_mut(stride.max(1))
                .for_each(|state| state.copy_from_slice(&folding.empty)),
        }
        self.ready = slots;
        Ok(())
    }

    /// Adds at most a morsel of rows. Gives their slots, or none if there are no keys.
    pub(super) fn absorb<'b>(
        &'b mut self,
        ctx: &Context,
        folding: &Folding,
        batch: &Batch<'b>,
        found: &mut Found,
    ) -> Result<Option<&'b [u64]>> {
        let rows = batch(folding.key_words);
        debug_assert!(rows.len() <= MORSEL);
        let slots = match &mut self.index {
            Index::Direct { seen, unseen, copies } => {
                let slots = (folding.key_words > 0).then(|| batch(0));
                let seen = &mut **seen;
                let are_known = |slots: &[u64]| {
                    slots.iter().fold(1, |all, &slot| all & seen[slot as usize]) == 1
                };
                // At first nearly every morsel has a new key, and checking would be wasted.
                if *unseen > 0 && !(self.was_known && slots.is_some_and(are_known)) {
                    let before = found.slots.len();
                    let most = rows.len().min(*unseen);
                    found.slots.reserve(most);
                    found.rows.reserve(most);
                    for (&slot, &row) in slots.unwrap_or(&[0]).iter().zip(rows) {
                        if seen[slot as usize] == 0 {
                            seen[slot as usize] = 1;
                            found.slots.push(slot);
                            found.rows.push(row as i64);
                            if found.slots.len() == before + most {
                                break;
                            }
                        }
                    }
                    *unseen -= found.slots.len() - before;
                    self.was_known = found.slots.len() == before;
                }
                match slots.filter(|_| *copies > 1) {
                    Some(slots) => {
                        self.numbers.resize(slots.len(), 0);
                        let (turns, size) =
                            (self.numbers.iter_mut().zip(slots).enumerate(), seen.len());
                        vectorized!(turns.for_each(
                            |(lane, (turn, slot))| *turn = slot + (lane % TURNS * size) as u64
                        ));
                        Some(&self.numbers[..])
                    }
                    None => slots,
                }
            }
            Index::Hashed(table) => {
                let keys: SmallVec<[&[u64]; 4]> = (0..folding.key_words).map(batch).collect();
                let before = table.len() as u64;
                self.numbers.resize(rows.len(), 0);
                table.number(ctx, &keys, &mut self.numbers, |lane| {
                    found.rows.push(rows[lane] as i64)
                })?;
                let after = table.len();
                found.slots.extend(before..after as u64);
                self.prepare(ctx, folding, after)?;
                Some(&self.numbers[..])
            }
            Index::Runs(latest) => {
                let (keys, before) = (batch(0), self.ready);
                let (mut previous, mut count) = (latest.unwrap_or(!keys[0]), before);
                self.numbers.resize(rows.len(), 0);
                found.rows.resize(before + rows.len(), 0);
                for ((slot, &key), &row) in self.numbers.iter_mut().zip(keys).zip(rows) {
                    found.rows[count] = row as i64;
                    count += usize::from(std::mem::replace(&mut previous, key) != key);
                    *slot = count as u64 - 1;
                }
                *latest = Some(previous);
                found.rows.truncate(count);
                found.slots.extend(before as u64..count as u64);
                self.prepare(ctx, folding, count)?;
                Some(&self.numbers[..])
            }
        };
        folding.update(&mut self.states, slots, batch);
        Ok(slots)
    }
}
