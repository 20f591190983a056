//! Gives each different text a word of its own, from any thread. The words have no order.
//!
//! The first go in one table, which threads mostly only read. Once that outgrows the cache it is
//! closed, and the rest are spread over shards.

use std::hash::{BuildHasher, Hasher};
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use foldhash::quality::RandomState;

use super::Kernel;
use crate::data::{MORSEL, Mask, Texts, Vector, same_bytes};
use crate::runtime::hints::prefetch;
use crate::runtime::{Context, Controls, Result, Runtime, Scratch, bail};

const FIRST_TEXTS: usize = 128 << 10;
const MOST_SHARDS: usize = 64;
/// A place is a block's number, then this many bits that count words within it.
const BLOCK_BITS: u32 = 18;

pub(crate) struct TextIds {
    first: RwLock<Table>,
    shards: Vec<RwLock<Table>>,
    hasher: RandomState,
    runtime: Runtime,
    controls: Controls,
}

/// Texts by hash, with linear probing.
#[derive(Default)]
struct Table {
    /// Each is zero, or half a hash above the place of its text. That half also says where it goes.
    cells: Scratch<u64>,
    len: usize,
    /// A short text is its view. Any other is a word of all ones, its length, then its bytes.
    blocks: Vec<Scratch<u64>>,
    /// The words of the last block that are in use.
    used: usize,
}

fn id(table: usize, place: u32) -> u64 {
    (table as u64) << 32 | u64::from(place)
}

#[inline(always)]
fn home(cells: &[u64], hash: u64) -> usize {
    (((hash >> 32) * cells.len() as u64) >> 32) as usize
}

#[inline(always)]
fn from_place<'b>(blocks: &[&'b [u64]], cell: u64) -> &'b [u64] {
    &blocks[cell as u32 as usize >> BLOCK_BITS][cell as usize % (1 << BLOCK_BITS)..]
}

/// The cell that holds a text, or else the empty one where it belongs.
#[inline(always)]
fn probe(cells: &[u64], hash: u64, is_it: impl Fn(u64) -> bool) -> usize {
    let mut at = home(cells, hash);
    while cells[at] != 0 && !((cells[at] ^ hash) >> 32 == 0 && is_it(cells[at])) {
        at = (at + 1) & (cells.len() - 1);
    }
    at
}

#[inline(always)]
fn holds(words: &[u64], texts: &Texts<'_>, lane: usize) -> bool {
    match texts.short(lane) {
        Some(view) => words.first_chunk() == Some(&view),
        None => {
            words[0] as u32 == u32::MAX
                && same_bytes(
                    &bytemuck::cast_slice(&words[2..])[..words[1] as usize],
                    texts.get(lane),
                )
        }
    }
}

impl Table {
    /// Turns the hashes in these lanes into ids, and gives the lanes that it does not know.
    fn find(&self, number: usize, texts: &Texts<'_>, lanes: Mask, words: &mut [u64]) -> Mask {
        let (cells, mut unknown) = (&*self.cells, Mask::NONE);
        if cells.is_empty() {
            return lanes;
        }
        let blocks = Vec::from_iter(self.blocks.iter().map(|block| &**block));
        let is_large = self.len > 4 * MORSEL;
        lanes
            .iter()
            .take_while(|_| is_large)
            .for_each(|lane| prefetch(cells, home(cells, words[lane])));
        // The cells are all found before any text is read, so that the misses overlap.
        let mut likely = [0; MORSEL];
        for lane in lanes.iter() {
            likely[lane] = cells[probe(cells, words[lane], |_| true)] as u32;
            if is_large {
                let text = from_place(&blocks, likely[lane].into());
                prefetch(text, 0);
                prefetch(text, 5);
            }
        }
        for lane in lanes.iter() {
            let is_it = |cell| holds(from_place(&blocks, cell), texts, lane);
            let place = match likely[lane] {
                place if place == 0 || holds(from_place(&blocks, place.into()), texts, lane) => {
                    place
                }
                _ => cells[probe(cells, words[lane], is_it)] as u32,
            };
            match place {
                0 => unknown.set(lane, true),
                _ => words[lane] = id(number, place),
            }
        }
        unknown
    }

    /// Like [`Self::find`], and adds the texts that it does not know.
    fn learn(
        &mut self,
        ctx: &Context,
        number: usize,
        texts: &Texts<'_>,
        lanes: Mask,
        words: &mut [u64],
    ) -> Result<()> {
        self.make_room(ctx, lanes.count())?;
        let Table { cells, len, blocks, used } = self;
        let cells = &mut **cells;
        lanes.iter().for_each(|lane| prefetch(cells, home(cells, words[lane])));
        for lane in lanes.iter() {
            let hash = words[lane];
            let is_it = |cell: u64| {
                let block = &*blocks[cell as u32 as usize >> BLOCK_BITS];
                holds(&block[cell as usize % (1 << BLOCK_BITS)..], texts, lane)
            };
            let at = probe(cells, hash, is_it);
            if cells[at] == 0 {
                cells[at] = hash >> 32 << 32 | u64::from(store(ctx, blocks, used, texts, lane)?);
                *len += 1;
            }
            words[lane] = id(number, cells[at] as u32);
        }
        Ok(())
    }

    fn make_room(&mut self, ctx: &Context, more: usize) -> Result<()> {
        // While it is small, a collision costs more than a miss of the cache.
        let least = ((self.len + more) * 2).max(((self.len + more) * 8).min(32 * MORSEL));
        if least > self.cells.len() {
            let mut larger = ctx.filled(least.next_power_of_two(), 0)?;
            let cells = &mut *larger;
            ctx.each(self.cells.iter().filter(|&&cell| cell != 0), |&cell| {
                cells[probe(cells, cell, |_| false)] = cell;
            })?;
            self.cells = larger;
        }
        Ok(())
    }
}

/// Copies a text into the blocks, and gives its place, which is never zero.
#[inline]
fn store(
    ctx: &Context,
    blocks: &mut Vec<Scratch<u64>>,
    used: &mut usize,
    texts: &Texts<'_>,
    lane: usize,
) -> Result<u32> {
    let (head, text) = match texts.short(lane) {
        Some(view) => (view, &[][..]),
        None => ([u64::MAX, texts.get(lane).len() as u64], texts.get(lane)),
    };
    let (size, room) = (2 + text.len().div_ceil(8), blocks.last().map_or(0, |block| block.len()));
    if *used + size > room {
        if blocks.len() == 1 << (32 - BLOCK_BITS) {
            bail!(Limit, "the different texts of a key take too much memory");
        }
        blocks.push(ctx.scratch((4 * room).clamp(256, 1 << BLOCK_BITS).max(1 + size))?);
        *used = 1;
    }
    let number = blocks.len() - 1;
    let words = &mut blocks[number][*used..];
    words[..2].copy_from_slice(&head);
    bytemuck::cast_slice_mut(&mut words[2..])[..text.len()].copy_from_slice(text);
    Ok((number << BLOCK_BITS | std::mem::replace(used, *used + size)) as u32)
}

fn read(table: &RwLock<Table>) -> RwLockReadGuard<'_, Table> {
    table.read().unwrap_or_else(PoisonError::into_inner)
}

fn write(table: &RwLock<Table>) -> RwLockWriteGuard<'_, Table> {
    table.write().unwrap_or_else(PoisonError::into_inner)
}

impl TextIds {
    pub(crate) fn new(ctx: &Context) -> Arc<TextIds> {
        let shards = (4 * ctx.threads()).next_power_of_two().min(MOST_SHARDS);
        Arc::new(TextIds {
            first: RwLock::default(),
            shards: std::iter::repeat_with(RwLock::default).take(shards).collect(),
            hasher: RandomState::default(),
            runtime: ctx.runtime().clone(),
            controls: ctx.controls().clone(),
        })
    }

    /// A kernel from texts to their words. If it may not `learn`, a new text gives null.
    pub(crate) fn kernel(self: &Arc<Self>, learn: bool) -> Kernel {
        let ids = self.clone();
        Kernel::fallible(move |call, out| ids.look_up(call.args[0], learn, out))
            .making_nulls(!learn)
    }

    fn look_up(&self, vector: &Vector<'_>, learn: bool, out: &mut Vector<'_>) -> Result<()> {
        let (ctx, texts) = (Context::new(&self.runtime, &self.controls), &vector.texts);
        let words = out.words_mut::<u64>();
        words.iter_mut().enumerate().for_each(|(lane, word)| *word = self.hash(texts, lane));
        let (mut unknown, mut is_open) = (vector.valid, true);
        if !unknown.is_empty() {
            let first = read(&self.first);
            (unknown, is_open) = (first.find(0, texts, unknown, words), first.len < FIRST_TEXTS);
        }
        if learn && is_open && !unknown.is_empty() {
            let mut first = write(&self.first);
            if first.len < FIRST_TEXTS {
                return first.learn(&ctx, 0, texts, unknown, words);
            }
            // Another thread has just filled it, perhaps with these.
            unknown = first.find(0, texts, unknown, words);
        }
        if !unknown.is_empty() {
            let missing = self.look_in_shards(&ctx, texts, unknown, learn, words)?;
            out.valid &= !missing;
        }
        Ok(())
    }

    #[inline(always)]
    fn hash(&self, texts: &Texts<'_>, lane: usize) -> u64 {
        let mut hasher = self.hasher.build_hasher();
        match texts.short(lane) {
            Some(view) => hasher.write_u128(bytemuck::cast(view)),
            None => hasher.write(texts.get(lane)),
        }
        hasher.finish()
    }

    /// Gives the lanes that stay unknown.
    fn look_in_shards(
        &self,
        ctx: &Context,
        texts: &Texts<'_>,
        lanes: Mask,
        learn: bool,
        words: &mut [u64],
    ) -> Result<Mask> {
        let (mut by_shard, mut missing) = (vec![Mask::NONE; self.shards.len()], Mask::NONE);
        lanes.iter().for_each(|lane| {
            by_shard[words[lane] as usize & (self.shards.len() - 1)].set(lane, true)
        });
        // A shard that another thread holds is left for the second round.
        for waits in [false, true] {
            for ((shard, lanes), number) in self.shards.iter().zip(&mut by_shard).zip(1..) {
                if lanes.is_empty() {
                    continue;
                } else if !learn {
                    missing = missing | read(shard).find(number, texts, *lanes, words);
                } else if let Some(mut table) =
                    if waits { Some(write(shard)) } else { shard.try_write().ok() }
                {
                    table.learn(ctx, number, texts, *lanes, words)?;
                } else {
                    continue;
                }
                *lanes = Mask::NONE;
            }
        }
        Ok(missing)
    }
}
