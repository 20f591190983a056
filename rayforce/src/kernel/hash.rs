//! Hashing of key words, and the table that numbers them.

use std::hash::BuildHasher;

use smallvec::SmallVec;

use super::lookup::MISSING;
use crate::data::MORSEL;
use crate::runtime::simd::vectorized;
use crate::runtime::{Context, Result, Scratch, bail};

/// A hash function with a random seed, so that nobody can send keys that collide.
#[derive(Clone, Copy)]
pub(crate) struct Hasher(u64);

impl Hasher {
    pub(crate) fn new() -> Hasher {
        Hasher(foldhash::quality::RandomState::default().hash_one(0_u8))
    }

    /// Two multiplications that vectorize. The high bits are the good ones.
    #[inline(always)]
    fn mix(state: u64, word: u64) -> u64 {
        let spread = (state ^ word).wrapping_mul(0x9fb2_1c65_1e98_df25);
        (spread ^ spread >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93)
    }

    /// Writes a number below `2^bits` for each row of `keys`, which holds a slice for each word.
    pub(crate) fn buckets(self, keys: &[&[u64]], bits: u32, out: &mut [u32]) {
        let top = move |hash: u64| (hash >> 32 >> (32 - bits)) as u32;
        if let [words] = keys {
            return vectorized!({
                out.iter_mut()
                    .zip(*words)
                    .for_each(|(out, &word)| *out = top(Self::mix(self.0, word)));
            });
        }
        for (block, out) in out.chunks_mut(MORSEL).enumerate() {
            let mut hashes = [self.0; MORSEL];
            for words in keys {
                let pairs = hashes.iter_mut().zip(&words[block * MORSEL..]);
                vectorized!(
                    pairs.for_each(|(hash, &word)| *hash = Self::mix(hash.rotate_left(26), word))
                );
            }
            out.iter_mut().zip(hashes).for_each(|(out, hash)| *out = top(hash));
        }
    }
}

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
        };
        table.grow(ctx, capacity.max(1))?;
        Ok(table)
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// One word of every key, by number.
    pub(crate) fn words(&self) -> impl Iterator<Item = &[u64]> {
        self.keys.iter().map(|words| &words[1..=self.len])
    }

    fn grow(&mut self, ctx: &Context, capacity: usize) -> Result<()> {
        if capacity > MAX_KEYS {
            bail!(Limit, "a hash table may hold {MAX_KEYS} keys");
        }
        // A collision costs a mispredicted branch, so a table is sparse while it fits the cache.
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

    /// Tries each row's home cell, with no branch. Writes the numbers of those found, and gives the
    /// lanes of the others.
    fn try_homes<'m>(
        &self,
        keys: &[&[u64]],
        homes: &mut [u32],
        numbers: &mut [u64],
        misses: &'m mut [u16; MORSEL],
    ) -> &'m [u16] {
        self.hasher.buckets(keys, self.bits, homes);
        let cells = &*self.cells;
        numbers
            .iter_mut()
            .zip(&*homes)
            .for_each(|(number, &home)| *number = cells[home as usize].into());
        for (known, words) in self.keys.iter().zip(keys).skip(1) {
            let known = &**known;
            let pairs = numbers.iter_mut().zip(*words);
            pairs.for_each(|(number, &word)| *number *= u64::from(known[*number as usize] == word));
        }
        let (known, mut count) = (&*self.keys[0], 0);
        for (lane, (number, &word)) in numbers.iter_mut().zip(keys[0]).enumerate() {
            misses[count % MORSEL] = lane as u16;
            count += usize::from((*number == 0) | (known[*number as usize] != word));
            *number = number.wrapping_sub(1);
        }
        &misses[..count]
    }

    /// Writes the number of each row's key, or `MISSING`, for at most a morsel.
    pub(crate) fn find(&self, keys: &[&[u64]], numbers: &mut [u64]) {
        let (mut homes, mut misses, cells) = ([0; MORSEL], [0; MORSEL], &*self.cells);
        let misses = self.try_homes(keys, &mut homes[..numbers.len()], numbers, &mut misses);
        // Most misses are of an empty cell, and are settled already.
        let (mut unsettled, mut count) = ([0; MORSEL], 0);
        for &lane in misses {
            (numbers[usize::from(lane)], unsettled[count % MORSEL]) = (MISSING, lane);
            count += usize::from(cells[homes[usize::from(lane)] as usize] != 0);
        }
        let known: SmallVec<[&[u64]; 4]> = self.keys.iter().map(|words| &**words).collect();
        for lane in unsettled[..count].iter().map(|&lane| usize::from(lane)) {
            let is_it = |entry: usize| {
                known.iter().zip(keys).all(|(known, words)| known[entry] == words[lane])
            };
            numbers[lane] = u64::from(cells[probe(cells, homes[lane], is_it)]).wrapping_sub(1);
        }
    }

    /// Writes the number of each row's key, for at most a morsel. `on_new` gets the lane of each
    /// key that is seen for the first time.
    pub(crate) fn number(
        &mut self,
        ctx: &Context,
        keys: &[&[u64]],
        numbers: &mut [u64],
        mut on_new: impl FnMut(usize),
    ) -> Result<()> {
        ctx.check_cancelled()?;
        if self.len + numbers.len() > self.capacity {
            self.grow(ctx, (self.len + numbers.len()).max(self.capacity * 2))?;
        }
        let (mut homes, mut misses) = ([0; MORSEL], [0; MORSEL]);
        let misses = self.try_homes(keys, &mut homes[..numbers.len()], numbers, &mut misses);
        if misses.is_empty() {
            return Ok(());
        }
        let cells = &mut *self.cells;
        let mut known: SmallVec<[&mut [u64]; 4]> =
            self.keys.iter_mut().map(|words| &mut **words).collect();
        for lane in misses.iter().map(|&lane| usize::from(lane)) {
            let is_it = |entry: usize| {
                known.iter().zip(keys).all(|(known, words)| known[entry] == words[lane])
            };
            let cell = probe(cells, homes[lane], is_it);
            if cells[cell] == 0 {
                self.len += 1;
                cells[cell] = self.len as u32;
                known.iter_mut().zip(keys).for_each(|(known, words)| known[self.len] = words[lane]);
                on_new(lane);
            }
            numbers[lane] = u64::from(cells[cell] - 1);
        }
        Ok(())
    }
}

/// The cell that holds the key, or else the empty one where it belongs.
#[inline(always)]
fn probe(cells: &[u32], home: u32, is_it: impl Fn(usize) -> bool) -> usize {
    let mut cell = home as usize;
    while cells[cell] != 0 && !is_it(cells[cell] as usize) {
        cell = (cell + 1) & (cells.len() - 1);
    }
    cell
}
