//! Hashing of key words, and the table that numbers them.

use std::hash::BuildHasher;
use std::hint::select_unpredictable;

use smallvec::SmallVec;

use super::lookup::MISSING;

use crate::data::{MORSEL, Mask};
use crate::runtime::hints::prefetch;
use crate::runtime::simd::vectorized;
use crate::runtime::{Context, Result, Scratch, bail};

/// A hash function with a random seed, so that nobody can send keys that collide.
#[derive(Clone, Copy)]
pub(crate) struct Hasher(u64);

impl Hasher {
    pub(crate) fn new() -> Hasher {
        Hasher(foldhash::quality::RandomState::default().hash_one(0_u8))
    }

    /// Writes a number below `2^bits` for each row of `keys`, which holds a slice for each word.
    ///
    /// Each half of each word has a random factor. Products of 32 bits vectorize everywhere.
    pub(crate) fn buckets(self, keys: &[&[u64]], bits: u32, out: &mut [u32]) {
        let times = |word: u64, factors: u64| {
            let low = u64::from(word as u32) * u64::from(factors as u32);
            low.wrapping_add((word >> 32) * (factors >> 32))
        };
        let top = move |sum: u64| {
            let mixed = ((sum ^ sum >> 32) as u32).wrapping_mul(0x9e37_79b1);
            mixed >> 1 >> (31 - bits)
        };
        let factors = |word: usize| {
            fastrand::Rng::with_seed(self.0 ^ word as u64).u64(..) | 0x8000_0001_8000_0001
        };
        if let [words] = keys {
            let (pairs, factors) = (out.iter_mut().zip(*words), factors(0));
            return vectorized!(pairs.for_each(|(out, &word)| *out = top(times(word, factors))));
        }
        const BLOCK: usize = 256;
        for (block, out) in out.chunks_mut(BLOCK).enumerate() {
            vectorized!({
                let mut sums = [0_u64; BLOCK];
                for (word, words) in keys.iter().enumerate() {
                    let (pairs, factors) =
                        (sums.iter_mut().zip(&words[block * BLOCK..]), factors(word));
                    pairs.for_each(|(sum, &word)| *sum = sum.wrapping_add(times(word, factors)));
                }
                out.iter_mut().zip(sums).for_each(|(out, sum)| *out = top(sum));
            });
        }
    }
}

/// The number of a row whose search has met another key.
const UNSETTLED: u64 = MISSING - 1;

/// The most keys in one table.
const MAX_KEYS: usize = 1 << 30;

/// Numbers the different keys from 0, in order of first appearance.
pub(crate) struct KeyTable {
    hasher: Hasher,
    bits: u32,
    /// Linear probing. Each cell is a key's number plus one, or zero.
    cells: Scratch<u32>,
    /// For each word of the key, its value by cell contents. Entry 0 is unused.
    keys: Vec<Scratch<u64>>,
    len: usize,
    capacity: usize,
    /// Whether most keys of the last batch were new, so that searching first would be wasted.
    is_filling: bool,
}

impl KeyTable {
    pub(crate) fn new(ctx: &Context, words: usize, capacity: usize) -> Result<KeyTable> {
        let keys = std::iter::repeat_with(Scratch::default).take(words).collect();
        let mut table = KeyTable {
            hasher: Hasher::new(),
            bits: 0,
            cells: Scratch::default(),
            keys,
            len: 0,
            capacity: 0,
            is_filling: false,
        };
        table.grow(ctx, capacity.max(1))?;
        Ok(table)
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn clear(&mut self) {
        self.cells.fill(0);
        self.len = 0;
    }

    /// One word of every key, by number.
    pub(crate) fn words(&self) -> impl Iterator<Item = &[u64]> {
        self.keys.iter().map(|words| &words[1..=self.len])
    }

    fn grow(&mut self, ctx: &Context, capacity: usize) -> Result<()> {
        if capacity > MAX_KEYS {
            bail!(Limit, "a hash table may hold {MAX_KEYS} keys");
        }
        // A collision costs several times a hit, so a table is sparse while it fits the cache.
        let cells = (capacity * 2).max((capacity * 8).min(1 << 16)).next_power_of_two();
        (self.bits, self.capacity) = (cells.ilog2(), capacity);
        self.cells = ctx.filled(cells, 0)?;
        for words in &mut self.keys {
            let mut larger = ctx.scratch(capacity + 1)?;
            larger[..words.len()].copy_from_slice(words);
            *words = larger;
        }
        let (table, mut homes) = (&mut *self.cells, [0; MORSEL]);
        for numbers in crate::data::morsels(1..self.len + 1) {
            ctx.check_cancelled()?;
            let keys: Vec<&[u64]> = self.keys.iter().map(|words| &words[numbers.clone()]).collect();
            self.hasher.buckets(&keys, self.bits, &mut homes[..numbers.len()]);
            for (number, home) in numbers.zip(homes) {
                let mut cell = home as usize;
                while table[cell] != 0 {
                    cell = (cell + 1) & (cells - 1);
                }
                table[cell] = number as u32;
            }
        }
        Ok(())
    }

    /// Writes the number of each row's key, or `MISSING`, for at most a morsel.
    pub(crate) fn find(&self, keys: &[&[u64]], numbers: &mut [u64]) {
        self.search(keys, &mut [0; MORSEL][..numbers.len()], numbers);
    }

    /// All rows take one step at a time, so no branch depends on a key. `places` is left with the
    /// cell at which each search ended.
    fn search(&self, keys: &[&[u64]], places: &mut [u32], numbers: &mut [u64]) {
        self.hasher.buckets(keys, self.bits, places);
        let (cells, known) = (&*self.cells, &*self.keys[0]);
        first_steps(cells, known, places, keys[0], numbers);
        let later: SmallVec<[_; 4]> =
            self.keys.iter().map(|known| &known[1..]).zip(keys).skip(1).collect();
        let confirmed = |number: u64, known: &[u64], word: u64| {
            let found = known[(number as usize).min(known.len() - 1)];
            select_unpredictable((number >= UNSETTLED) | (found == word), number, UNSETTLED)
        };
        for &(known, words) in &later {
            let rows = numbers.iter_mut().zip(*words);
            rows.for_each(|(number, &word)| *number = confirmed(*number, known, word));
        }

        let unsettled = Mask::of_words(numbers, numbers, |number, _| number == UNSETTLED);
        if unsettled.is_empty() {
            return;
        }
        let mut lanes = [0; MORSEL];
        let mut count = unsettled.lanes(&mut lanes).len();
        while count > 0 {
            for lane in lanes[..count].iter().map(|&lane| usize::from(lane)) {
                places[lane] = places[lane].wrapping_add(1);
                let number = step(cells, known, places[lane], keys[0][lane]);
                numbers[lane] =
                    later.iter().fold(number, |n, (known, words)| confirmed(n, known, words[lane]));
            }
            for at in 0..std::mem::take(&mut count) {
                lanes[count] = lanes[at];
                count += usize::from(numbers[usize::from(lanes[at])] == UNSETTLED);
            }
        }
    }

    /// Writes the number of each row's key, for at most a morsel. Gives the lanes of the keys that
    /// are seen for the first time.
    pub(crate) fn number(
        &mut self,
        ctx: &Context,
        keys: &[&[u64]],
        numbers: &mut [u64],
    ) -> Result<Mask> {
        ctx.check_cancelled()?;
        if self.len + numbers.len() > self.capacity {
            self.grow(ctx, (self.len + numbers.len()).max(self.capacity * 2))?;
        }
        let (places, mut new) = (&mut [0; MORSEL][..numbers.len()], Mask::NONE);
        let unknown = if self.is_filling {
            self.hasher.buckets(keys, self.bits, places);
            places.iter().for_each(|&place| prefetch(&self.cells, place as usize));
            Mask::first(numbers.len())
        } else {
            self.search(keys, places, numbers);
            Mask::of_words(numbers, numbers, |number, _| number == MISSING)
        };
        let (cells, mut len) = (&mut *self.cells, self.len);
        let mut known: SmallVec<[&mut [u64]; 4]> =
            self.keys.iter_mut().map(|words| &mut **words).collect();
        let known = &mut known[..];
        for lane in unknown.iter() {
            let is_it = |entry: usize| {
                known.iter().zip(keys).all(|(known, words)| known[entry] == words[lane])
            };
            let cell = probe(cells, places[lane], is_it);
            if cells[cell] == 0 {
                len += 1;
                cells[cell] = len as u32;
                known.iter_mut().zip(keys).for_each(|(known, words)| known[len] = words[lane]);
                new.set(lane, true);
            }
            numbers[lane] = u64::from(cells[cell] - 1);
        }
        (self.is_filling, self.len) = (2 * (len - self.len) > numbers.len(), len);
        Ok(new)
    }
}

/// What a cell says of a key, by its first word.
#[inline(always)]
fn step(cells: &[u32], known: &[u64], place: u32, word: u64) -> u64 {
    let entry = cells[place as usize & (cells.len() - 1)] as usize;
    let other = select_unpredictable(entry == 0, MISSING, UNSETTLED);
    select_unpredictable(known[entry] == word, (entry as u64).wrapping_sub(1), other)
}

/// Inlined, it would be short of registers.
#[inline(never)]
fn first_steps(cells: &[u32], known: &[u64], places: &[u32], words: &[u64], numbers: &mut [u64]) {
    assert!(!cells.is_empty(), "spares the loop a bounds check");
    let rows = numbers.iter_mut().zip(places).zip(words);
    rows.for_each(|((number, &place), &word)| *number = step(cells, known, place, word));
}

/// The cell that holds the key, or else the empty one where it belongs.
#[inline(always)]
fn probe(cells: &[u32], home: u32, is_it: impl Fn(usize) -> bool) -> usize {
    let mut cell = home as usize & (cells.len() - 1);
    while cells[cell] != 0 && !is_it(cells[cell] as usize) {
        cell = (cell + 1) & (cells.len() - 1);
    }
    cell
}
