//! Gives symbols their codes. Each thread numbers cells by their bytes as written, so a cell that it
//! has met needs no unquoting and no checks. The codes are renumbered as the pieces are joined.

use std::borrow::Cow;

use hashbrown::HashMap;

use super::lanes::{EACH_BYTE, LANES, LaneSet, Lanes, last_bytes, non_zero, set_lanes};
use crate::runtime::simd::vectorized;
use crate::runtime::{Context, Result, Scratch};
use crate::store::csv::cell::Cell;
use crate::store::csv::split::Batch;

pub(super) const NULL_CODE: u64 = 0;
const MOST_WORDS: u64 = 4;
// Keys are padded with 0xff. Like it, these bytes are never part of UTF-8.
const VACANT: u64 = EACH_BYTE * 0xfe;
const TOO_LONG: u64 = EACH_BYTE * 0xfd;

/// What a cell stands for, or `None` for a null.
pub(super) type Meaning<'a> = Option<Cow<'a, [u8]>>;

/// One thread's codes for one column.
#[derive(Default)]
pub(in crate::store::csv) struct Symbols<'a> {
    short: Short,
    known: Known<'a>,
}

#[derive(Default)]
struct Known<'a> {
    long: HashMap<&'a [u8], u64>,
    last_code: u64,
    /// The texts that got codes in the current piece, in the order of those.
    fresh: Vec<Cow<'a, [u8]>>,
}

#[derive(Default)]
enum Short {
    #[default]
    Unused,
    One(Table<1, 2>),
    Two(Table<2, 3>),
    Four(Table<4, 5>),
}

impl<'a> Symbols<'a> {
    pub(super) fn take_fresh(&mut self) -> Vec<Cow<'a, [u8]>> {
        std::mem::take(&mut self.known.fresh)
    }

    /// Sets the values of `lanes` to codes, or gives the first cell that has no meaning.
    pub(super) fn read(
        &mut self,
        ctx: &Context,
        (batch, position): (&Batch<'a>, usize),
        lanes: &mut Lanes,
        meaning: &dyn Fn(Cell<'a>) -> Option<Meaning<'a>>,
    ) -> Result<Option<Cell<'a>>> {
        let mut job = Job { ctx, batch, position, lanes, meaning, known: &mut self.known };
        loop {
            let end = match &mut self.short {
                Short::Unused => End::NeedsWords(1),
                Short::One(table) => job.run(table)?,
                Short::Two(table) => job.run(table)?,
                Short::Four(table) => job.run(table)?,
            };
            // A symbol that is met anew gets a second code, which the renumbering merges.
            self.short = match end {
                End::Read => return Ok(None),
                End::Misfit(cell) => return Ok(Some(cell)),
                End::NeedsWords(1) => Short::One(Table::new(ctx)?),
                End::NeedsWords(2) => Short::Two(Table::new(ctx)?),
                End::NeedsWords(_) => Short::Four(Table::new(ctx)?),
            };
        }
    }
}

struct Job<'j, 'a> {
    ctx: &'j Context<'j>,
    batch: &'j Batch<'a>,
    position: usize,
    lanes: &'j mut Lanes,
    meaning: &'j dyn Fn(Cell<'a>) -> Option<Meaning<'a>>,
    known: &'j mut Known<'a>,
}

enum End<'a> {
    Read,
    Misfit(Cell<'a>),
    /// The batch needs a table with keys of this many words.
    NeedsWords(usize),
}

impl<'a> Job<'_, 'a> {
    fn run<const N: usize, const SLOT: usize>(
        &mut self,
        table: &mut Table<N, SLOT>,
    ) -> Result<End<'a>> {
        let (lanes, batch, position, known) =
            (&mut *self.lanes, self.batch, self.position, &*table);
        let missed = vectorized!({
            lanes.load::<N>(batch, position, false);
            known.find_most(lanes)
        });
        if missed == [0; LANES / 64] {
            return Ok(End::Read);
        }
        let lanes = &*self.lanes;
        let words = vectorized!(lanes.words_needed(MOST_WORDS));
        if words > N {
            return Ok(End::NeedsWords(words));
        }
        for lane in set_lanes(missed) {
            let (key, known) = (self.lanes.tail::<N>(lane), &mut *self.known);
            let found = match key[0] {
                TOO_LONG => known.long.get(batch.cell(lane, position).raw()).copied(),
                _ => table.find(key),
            };
            if let Some(code) = found {
                self.lanes.values[lane] = code;
                continue;
            }
            let cell = batch.cell(lane, position);
            let Some(meaning) = (self.meaning)(cell) else { return Ok(End::Misfit(cell)) };
            let code = meaning.map_or(NULL_CODE, |text| {
                known.fresh.push(text);
                known.last_code += 1;
                known.last_code
            });
            match key[0] {
                TOO_LONG => drop(known.long.insert(cell.raw(), code)),
                _ => table.insert(self.ctx, key, code)?,
            }
            self.lanes.values[lane] = code;
        }
        Ok(End::Read)
    }
}

/// Codes by the cells that fit `N` words. A slot is a key and then its code, and if it is taken it
/// passes another key on to the next.
struct Table<const N: usize, const SLOT: usize> {
    /// From the pool, for its huge pages: a large table is read all over.
    slots: Scratch<[u64; SLOT]>,
    len: usize,
    seed: u64,
}

impl<const N: usize, const SLOT: usize> Table<N, SLOT> {
    /// A table of fewer slots stays in the nearest caches, so it can afford to be nearly empty.
    const SMALL: usize = 8 << 10;

    fn new(ctx: &Context) -> Result<Self> {
        Ok(Table { slots: ctx.filled(64, [VACANT; SLOT])?, len: 0, seed: fastrand::u64(..) })
    }

    #[inline(always)]
    fn hash(&self, key: [u64; N]) -> u64 {
        let mix = |state: u64| {
            let product = state.wrapping_mul(0x9e37_79b9_7f4a_7c15);
            product ^ product >> 32
        };
        mix(mix(key.iter().skip(1).fold(self.seed ^ key[0], |state, word| mix(state) ^ word)))
    }

    /// Turns the tails into keys, and sets the code of each that is in its own slot or the next.
    /// Gives the other lanes. Nothing here branches on a key.
    #[inline(always)]
    fn find_most(&self, lanes: &mut Lanes) -> LaneSet {
        let slots = &self.slots[..];
        assert!(!slots.is_empty(), "spares the loops their bounds checks");
        let mask = slots.len() - 1;
        for lane in lanes.range() {
            let len = lanes.lens[lane];
            for word in 0..N {
                let padded = lanes.tails[word][lane] | !last_bytes(len, word);
                lanes.tails[word][lane] = if len > 8 * N as u64 { TOO_LONG } else { padded };
            }
            lanes.hashes[lane] = self.hash(lanes.tail(lane));
        }
        let probe = |lanes: &mut Lanes, lane: usize, step: usize| {
            let slot = &slots[(lanes.hashes[lane] as usize).wrapping_add(step) & mask];
            let differences = (0..N).map(|word| slot[word] ^ lanes.tails[word][lane]);
            lanes.differences[lane] = differences.fold(0, |all, difference| all | difference);
            lanes.values[lane] = slot[N];
        };
        lanes.range().for_each(|lane| probe(lanes, lane, 0));
        let missed = non_zero(&lanes.differences, lanes.rows);
        if missed == [0; LANES / 64] {
            return missed;
        }
        set_lanes(missed).for_each(|lane| probe(lanes, lane % LANES, 1));
        non_zero(&lanes.differences, lanes.rows)
    }

    /// The key's slot, or the vacant one that it would take.
    #[inline]
    fn slot(&mut self, key: [u64; N]) -> &mut [u64; SLOT] {
        let (hash, slots) = (self.hash(key), &mut self.slots[..]);
        let mask = slots.len() - 1;
        let mut position = hash as usize & mask;
        while slots[position][..N] != key && slots[position][0] != VACANT {
            position = (position + 1) & mask;
        }
        &mut slots[position]
    }

    #[inline]
    fn find(&mut self, key: [u64; N]) -> Option<u64> {
        let slot = self.slot(key);
        (slot[0] != VACANT).then_some(slot[N])
    }

    fn insert(&mut self, ctx: &Context, key: [u64; N], code: u64) -> Result<()> {
        self.len += 1;
        let size = self.slots.len();
        if self.len * if size < Self::SMALL { 8 } else { 2 } > size {
            let old = std::mem::replace(&mut self.slots, ctx.filled(2 * size, [VACANT; SLOT])?);
            for slot in old.iter().filter(|slot| slot[0] != VACANT) {
                *self.slot(std::array::from_fn(|word| slot[word])) = *slot;
            }
        }
        *self.slot(key) = std::array::from_fn(|word| key.get(word).copied().unwrap_or(code));
        Ok(())
    }
}
