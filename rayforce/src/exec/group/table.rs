//! One thread's groups: a slot for each key, and a row of state in each slot.

use std::hint::select_unpredictable;

use smallvec::SmallVec;

use super::folding::{Batch, Folding};
use crate::data::{LANES, MORSEL, Mask, Register};
use crate::kernel::hash::KeyTable;

use crate::runtime::hints::prefetch;
use crate::runtime::simd::vectorized;
use crate::runtime::{Context, Result, Scratch};

const FEW_SLOTS: usize = 32;
const TURNS: usize = 8;
const UNNUMBERED: u32 = u32::MAX;
/// More words of state than this seldom stay in the cache.
const CACHED_WORDS: usize = 512 << 10;

pub(super) struct GroupTable {
    pub(super) index: Index,
    pub(super) states: Scratch<u64>,
    /// The slots that have a state.
    ready: usize,
    numbers: Register,
    routed: Register,
}

/// All but the first give slots in order of first appearance.
pub(super) enum Index {
    /// A key's word is its slot. Rows to skip go to a spare slot after those.
    /// Rows take turns among `copies` of the slots, so that with few keys a row seldom waits for
    /// the one before it.
    Direct {
        seen: Scratch<u8>,
        unseen: usize,
        copies: usize,
    },
    /// The slot of each word, by its low bits. No two words have the same.
    Numbered(Scratch<u32>),
    Hashed(KeyTable),
    /// Equal keys, of one word, are adjacent. It holds the latest.
    Runs(Option<u64>),
}

/// What became of a batch of rows.
pub(super) struct Absorbed<'a> {
    /// None if all are in slot 0.
    pub(super) slots: Option<&'a [u64]>,
    /// The lanes that are the first of their groups.
    pub(super) new: Mask,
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
        let least = folding.flows[..folding.key_words].first().map_or(0, |word| word.bounds().min);
        let unseen = slots - least.clamp(0, slots as i64 - 1) as usize;
        let spare = usize::from(GroupTable::skips_rows(folding, Some(slots)));
        let mut seen = ctx.filled(slots + spare, 0)?;
        seen[slots..].fill(1);
        let mut table = GroupTable::new(Index::Direct { seen, unseen, copies });
        table.prepare(ctx, folding, (slots + spare) * copies)?;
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

    /// For words that differ by less than `domain`, with room for `expected` groups.
    pub(super) fn numbered(
        ctx: &Context,
        folding: &Folding,
        domain: usize,
        expected: usize,
    ) -> Result<GroupTable> {
        let table =
            GroupTable::new(Index::Numbered(ctx.filled(domain.next_power_of_two(), UNNUMBERED)?));
        table.with_room(ctx, folding, expected)
    }

    pub(super) fn hashed(ctx: &Context, folding: &Folding, capacity: usize) -> Result<GroupTable> {
        let table =
            GroupTable::new(Index::Hashed(KeyTable::new(ctx, folding.key_words, capacity)?));
        table.with_room(ctx, folding, capacity)
    }

    fn with_room(self, ctx: &Context, folding: &Folding, groups: usize) -> Result<GroupTable> {
        Ok(GroupTable {
            states: ctx.scratch((groups * folding.empty.len()).min(CACHED_WORDS))?,
            ..self
        })
    }

    pub(super) fn runs() -> GroupTable {
        GroupTable::new(Index::Runs(None))
    }

    fn new(index: Index) -> GroupTable {
        let (states, numbers, routed) = Default::default();
        GroupTable { index, states, ready: 0, numbers, routed }
    }

    /// Forgets its groups, unless it is direct, and keeps its memory.
    pub(super) fn clear(&mut self) {
        match &mut self.index {
            _ if self.ready == 0 => {}
            Index::Direct { .. } => return,
            Index::Numbered(slots) => slots.fill(UNNUMBERED),
            Index::Hashed(table) => table.clear(),
            Index::Runs(latest) => *latest = None,
        }
        self.ready = 0;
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
        folding.write_empty(&mut self.states[done..slots * stride]);
        self.ready = slots;
        Ok(())
    }

    /// Whether it can be given rows to skip.
    pub(super) fn skips_rows(folding: &Folding, direct: Option<usize>) -> bool {
        direct.is_some() && folding.key_words == 1 && folding.is_simple()
    }

    /// Adds `len` rows, at most a morsel, but those that are `skipped`.
    pub(super) fn absorb<'b>(
        &'b mut self,
        ctx: &Context,
        folding: &Folding,
        len: usize,
        skipped: &Mask,
        batch: &Batch<'b>,
    ) -> Result<Absorbed<'b>> {
        let (numbers, before) = (&mut self.numbers.words_mut()[..len], self.ready);
        let new = match &mut self.index {
            Index::Direct { seen, unseen, copies } => {
                let mut slots = (folding.key_words > 0).then(|| batch(0));
                if !skipped.is_empty() {
                    let routed = &mut self.routed.words_mut()[..len];
                    routed.copy_from_slice(batch(0));
                    skipped.iter().for_each(|lane| routed[lane] = seen.len() as u64 - 1);
                    slots = Some(routed);
                }
                let new = first_sights(slots.unwrap_or(&[0]), seen, unseen);
                let turns =
                    slots.filter(|_| *copies > 1).map(|slots| in_turns(slots, seen.len(), numbers));
                folding.update(&mut self.states, turns.or(slots), batch);
                return Ok(Absorbed { slots, new });
            }
            Index::Numbered(slots) => number_words(batch(0), slots, before, numbers),
            Index::Hashed(table) => {
                let keys: SmallVec<[&[u64]; 4]> = (0..folding.key_words).map(batch).collect();
                table.number(ctx, &keys, numbers)?
            }
            Index::Runs(latest) => number_runs(batch(0), latest, before, numbers),
        };
        self.prepare(ctx, folding, before + new.count())?;
        let slots = (self.ready > 1).then(|| &self.numbers.words()[..len]);
        let (states, stride) = (&mut *self.states, folding.empty.len());
        if self.ready * stride > CACHED_WORDS {
            slots.into_iter().flatten().for_each(|&slot| prefetch(states, slot as usize * stride));
        }
        folding.update(states, slots, batch);
        Ok(Absorbed { slots, new })
    }
}

impl Absorbed<'_> {
    /// The slot of each new group.
    pub(super) fn new_slots(&self) -> impl Iterator<Item = u64> {
        self.new.iter().map(|lane| self.slots.map_or(0, |slots| slots[lane]))
    }
}

/// Each row's slot in the copy whose turn it is.
fn in_turns<'t>(slots: &[u64], copy_len: usize, turns: &'t mut [u64]) -> &'t [u64] {
    let (rows, copy_len) = (turns.iter_mut().zip(slots).zip(&LANES), copy_len as u16);
    vectorized!(
        rows.for_each(
            |((turn, slot), lane)| *turn = slot + u64::from(lane % TURNS as u16 * copy_len)
        )
    );
    turns
}

fn first_sights(slots: &[u64], seen: &mut [u8], unseen: &mut usize) -> Mask {
    let mut new = Mask::NONE;
    let (groups, rest) = slots.as_chunks::<8>();
    let mut note = |seen: &mut [u8], start: usize, slots: &[u64]| {
        let is_new = |&slot: &u64| 1 - std::mem::replace(&mut seen[slot as usize], 1);
        let bits = slots.iter().map(is_new).zip(0..).fold(0, |bits, (new, at)| bits | new << at);
        new.0[start / 64] |= u64::from(bits) << (start % 64);
        bits.count_ones() as usize
    };
    for (group, slots) in groups.iter().enumerate() {
        if *unseen == 0 {
            break;
        }
        if slots.iter().fold(1, |all, &slot| all & seen[slot as usize]) == 0 {
            *unseen -= note(seen, 8 * group, slots);
        }
    }
    if !rest.is_empty() {
        *unseen -= note(seen, 8 * groups.len(), rest);
    }
    new
}

fn number_words(words: &[u64], slots: &mut [u32], known: usize, numbers: &mut [u64]) -> Mask {
    let (last, mut count) = (slots.len().checked_sub(1).expect("there are slots"), known as u32);
    let mut are_new = [false; MORSEL];
    for ((&word, number), is_new) in words.iter().zip(numbers).zip(&mut are_new) {
        let slot = &mut slots[word as usize & last];
        *is_new = *slot == UNNUMBERED;
        *slot = select_unpredictable(*is_new, count, *slot);
        (*number, count) = ((*slot).into(), count + u32::from(*is_new));
    }
    Mask::of_items(&are_new, &are_new, |is_new, _| is_new)
}

fn number_runs(words: &[u64], latest: &mut Option<u64>, known: usize, numbers: &mut [u64]) -> Mask {
    let before = latest.replace(words[words.len() - 1]);
    let (mut new, mut slot) = (Mask::NONE, (known as u64).wrapping_sub(1));
    new.set(0, before != Some(words[0]));
    new.splice(1, &Mask::of_words(&words[1..], &words[..words.len() - 1], |a, b| a != b));
    let mut previous = before.unwrap_or(!words[0]);
    for (number, &word) in numbers.iter_mut().zip(words) {
        slot = slot.wrapping_add(u64::from(std::mem::replace(&mut previous, word) != word));
        *number = slot;
    }
    new
}
