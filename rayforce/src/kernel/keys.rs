//! Kernels that turn values into key words, for grouping, matching and sorting.

use std::hash::BuildHasher;
use std::sync::{Arc, PoisonError, RwLock};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::Kernel;
use super::loops::map;
use crate::data::word::{Bounds, KeyMap};
use crate::data::{MORSEL, Mask, Vector};
use crate::runtime::Growth;
use crate::runtime::simd::vectorized;

/// Words to keys, complemented if `descending`.
pub(crate) fn encode(keys: KeyMap, descending: bool) -> Kernel {
    let flip = -i64::from(descending);
    map(move |word: u64| keys.key(word) ^ flip)
}

/// The inverse of [`encode`].
pub(crate) fn decode(keys: KeyMap, descending: bool) -> Kernel {
    let flip = -i64::from(descending);
    map(move |key: i64| keys.word(key ^ flip))
}

/// A key as one digit of a packed word: its distance from the least key, in steps, with a further
/// value for null. Digits sort as their keys do.
#[derive(Clone, Copy)]
pub(crate) struct Digit {
    pub(crate) bounds: Bounds,
    pub(crate) step: u64,
    /// If there are nulls: whether they come first.
    pub(crate) nulls_first: Option<bool>,
}

impl Digit {
    /// How many values it has.
    pub(crate) fn size(self) -> u128 {
        u128::from(self.bounds.span() / self.step) + 1 + u128::from(self.nulls_first.is_some())
    }

    /// Takes the key and, if it is not the first digit, the word so far.
    pub(crate) fn kernel(self) -> Kernel {
        let (min, size, shift) =
            (self.bounds.min as u64, self.size() as u64, self.step.trailing_zeros());
        let (first, null) =
            if self.nulls_first == Some(true) { (1, 0) } else { (0, size.wrapping_sub(1)) };
        // The division is exact, so it is a shift and a product with the inverse modulo 2^64.
        let odd = self.step >> shift;
        let inverse =
            (0..5).fold(odd, |x, _| x.wrapping_mul(2_u64.wrapping_sub(odd.wrapping_mul(x))));
        Kernel::new(move |call, out| {
            let (key, digits) = (call.args[0], out.words_mut::<u64>());
            let pairs = digits.iter_mut().zip(key.words::<u64>());
            vectorized!(pairs.for_each(|(digit, key)| {
                *digit = (key.wrapping_sub(min) >> shift).wrapping_mul(inverse).wrapping_add(first);
            }));
            if key.has_nulls() {
                (!key.valid & Mask::first(key.len())).iter().for_each(|lane| digits[lane] = null);
            }
            if let Some(earlier) = call.args.get(1) {
                let pairs = digits.iter_mut().zip(earlier.words::<u64>());
                vectorized!(pairs.for_each(|(digit, earlier)| {
                    *digit = digit.wrapping_add(earlier.wrapping_mul(size));
                }));
            }
        })
        .handling_nulls()
    }
}

const SHARDS: usize = 64;
/// A text this short is its own word.
const INLINE: usize = 7;

/// Gives each different text a word of its own, from any thread. The words have no order.
pub(crate) struct TextIds {
    shards: [RwLock<Shard>; SHARDS],
    hasher: RandomState,
    memory: Arc<Growth>,
}

#[derive(Default)]
struct Shard {
    /// Where a text lies in `bytes`, and its hash. The start is its id.
    places: HashTable<(usize, usize, u64)>,
    bytes: Vec<u8>,
}

impl Shard {
    fn bytes_held(&self) -> usize {
        self.bytes.len() + self.places.allocation_size()
    }

    fn find(&self, hash: u64, text: &[u8]) -> Option<usize> {
        let is_it = |&(start, end, known): &(usize, usize, u64)| {
            known == hash && self.bytes[start..end] == *text
        };
        self.places.find(hash, is_it).map(|place| place.0)
    }

    fn insert(&mut self, hash: u64, text: &[u8]) -> usize {
        self.find(hash, text).unwrap_or_else(|| {
            let start = self.bytes.len();
            self.bytes.extend_from_slice(text);
            self.places.insert_unique(hash, (start, self.bytes.len(), hash), |place| place.2);
            start
        })
    }
}

impl TextIds {
    pub(crate) fn new() -> Arc<TextIds> {
        Arc::new(TextIds {
            shards: std::array::from_fn(|_| RwLock::default()),
            hasher: RandomState::default(),
            memory: Arc::default(),
        })
    }

    /// A kernel from texts to their words. If it may not `learn`, a long new text gives null.
    pub(crate) fn kernel(self: &Arc<Self>, learn: bool) -> Kernel {
        let ids = self.clone();
        Kernel::new(move |call, out| ids.look_up(call.args[0], learn, out))
            .making_nulls(!learn)
            .growing(&self.memory)
    }

    fn look_up(&self, texts: &Vector<'_>, learn: bool, out: &mut Vector<'_>) {
        const END: u16 = u16::MAX;
        let (mut valid, words) = (out.valid, out.words_mut::<u64>());
        // The lanes of each shard form a chain, so that its lock is taken once.
        let (mut heads, mut next) = ([END; SHARDS], [END; MORSEL]);
        for lane in texts.valid.iter() {
            let text = texts.texts.get(lane);
            if text.len() <= INLINE {
                words[lane] = text.iter().fold(1, |word, &byte| word << 8 | u64::from(byte));
            } else {
                words[lane] = self.hasher.hash_one(text);
                // The table itself uses the lowest and highest bits.
                next[lane] = std::mem::replace(
                    &mut heads[(words[lane] >> 40) as usize % SHARDS],
                    lane as u16,
                );
            }
        }
        let mut missing = Vec::new();
        for (number, (shard, head)) in
            self.shards.iter().zip(heads).enumerate().filter(|(_, (_, head))| *head != END)
        {
            let id = |start: usize| 1 << 63 | (start * SHARDS + number) as u64;
            let known = shard.read().unwrap_or_else(PoisonError::into_inner);
            let follow =
                |&lane: &usize| Some(next[lane]).filter(|&next| next != END).map(usize::from);
            for lane in std::iter::successors(Some(usize::from(head)), follow) {
                match known.find(words[lane], texts.texts.get(lane)) {
                    Some(start) => words[lane] = id(start),
                    None if learn => missing.push(lane),
                    None => valid.set(lane, false),
                }
            }
            drop(known);
            if !missing.is_empty() {
                let mut shard = shard.write().unwrap_or_else(PoisonError::into_inner);
                let before = shard.bytes_held();
                missing.drain(..).for_each(|lane| {
                    words[lane] = id(shard.insert(words[lane], texts.texts.get(lane)))
                });
                self.memory.add(shard.bytes_held() - before);
            }
        }
        out.valid = valid;
    }
}
