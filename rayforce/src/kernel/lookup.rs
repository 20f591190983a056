//! The kernels that a join probes with. A number that is not found comes out as [`MISSING`].

use std::sync::Arc;

use smallvec::SmallVec;

use super::Kernel;
use super::exact::Exact;
use super::hash::KeyTable;
use super::loops::map;
use crate::data::word::Bounds;
use crate::data::{DataType, Dictionary, Mask};
use crate::runtime::Scratch;
use crate::runtime::simd::vectorized;

/// Past every slot and every row. As an `i32` or an `i64` it is -1.
pub(crate) const MISSING: u64 = u64::MAX;

/// A set of slots. It has one more word than it needs, of zeros, which larger numbers fall on.
pub(crate) struct Bitmap(pub(crate) Scratch<u64>);

impl Bitmap {
    pub(crate) fn words_for(slots: usize) -> usize {
        slots.div_ceil(64) + 1
    }

    pub(crate) fn count(&self) -> usize {
        let words = &*self.0;
        vectorized!(words.iter().map(|word| word.count_ones() as usize).sum())
    }

    /// Whether each slot is in the set.
    pub(crate) fn contains(self: &Arc<Self>) -> Kernel {
        let set = self.clone();
        Kernel::new(move |call, out| {
            let (words, slots) = (&*set.0, call.args[0].words::<u64>());
            let last = words.len().checked_sub(1).expect("a bitmap has a spare word");
            let has = |slot: u64| words[((slot / 64) as usize).min(last)] >> (slot % 64) & 1;
            let blocks = out.bits.0.iter_mut().zip(slots.chunks(64));
            vectorized!(blocks.for_each(|(bits, slots)| {
                *bits = slots.iter().rev().fold(0, |bits, &slot| bits * 2 + has(slot));
            }));
        })
        .costly(true)
    }

    /// Numbers the slots of the set from 0. `before` holds the count before each word.
    pub(crate) fn rank(self: &Arc<Self>, before: &Arc<Scratch<u32>>) -> Kernel {
        let (set, before) = (self.clone(), before.clone());
        Kernel::new(move |call, out| {
            let (words, before) = (&*set.0, &**before);
            let pairs = out.words_mut::<u64>().iter_mut().zip(call.args[0].words::<u64>());
            vectorized!(pairs.for_each(|(rank, &slot)| {
                let word = ((slot / 64) as usize).min(words.len() - 1);
                let from_slot = words[word] >> (slot % 64);
                let found = before[word] + words[word].count_ones() - from_slot.count_ones();
                *rank = if from_slot & 1 == 1 { found.into() } else { MISSING };
            }));
        })
        .costly(true)
    }
}

/// The number of each key, whose words are the arguments.
pub(crate) fn find(table: KeyTable) -> Kernel {
    Kernel::new(move |call, out| {
        let keys: SmallVec<[&[u64]; 4]> = call.args.iter().map(|arg| arg.words()).collect();
        table.find(&keys, out.words_mut());
    })
    .costly(true)
}

/// Each text's code in a dictionary, or null.
pub(crate) fn code_in(dictionary: Arc<Dictionary>) -> Kernel {
    let bounds = Bounds::below(dictionary.len());
    Kernel::new(move |call, out| {
        for lane in 0..out.len() {
            match dictionary.find(call.args[0].texts.get(lane)) {
                Some(code) => out.words_mut()[lane] = code as u64,
                None => out.valid.set(lane, false),
            }
        }
    })
    .making_nulls(true)
    .bounded(bounds)
}

/// Converts each value by `convert`, or gives null.
pub(crate) fn converted(
    from: DataType,
    convert: impl Fn(Exact) -> Option<u64> + Send + Sync + 'static,
) -> Kernel {
    Kernel::new(move |call, out| {
        for (lane, &word) in call.args[0].words().iter().enumerate() {
            match convert(Exact::new(from, word)) {
                Some(word) => out.words_mut()[lane] = word,
                None => out.valid.set(lane, false),
            }
        }
    })
    .making_nulls(true)
    .costly(true)
}

/// The same integers, and null outside the bounds.
pub(crate) fn only_within(bounds: Bounds) -> Kernel {
    Kernel::new(move |call, out| {
        let words = call.args[0].words::<i64>();
        out.valid &= super::loops::test(words, words, |word, _| bounds.contains(word));
        out.words_mut().copy_from_slice(words);
    })
    .making_nulls(true)
    .bounded(bounds)
}

/// The first argument's words where the second is true, and null elsewhere.
pub(crate) fn only_where() -> Kernel {
    Kernel::new(|call, out| {
        out.valid &= call.args[1].bits;
        out.words_mut::<u64>().copy_from_slice(call.args[0].words());
    })
    .making_nulls(true)
}

/// Slots below `count` as they are; `other` for any other and for null.
pub(crate) fn or_other(count: usize, other: usize) -> Kernel {
    Kernel::new(move |call, out| {
        let (slots, words) = (call.args[0], out.words_mut::<u64>());
        let pairs = words.iter_mut().zip(slots.words::<u64>());
        vectorized!(
            pairs.for_each(
                |(out, &slot)| *out = if slot < count as u64 { slot } else { other as u64 }
            )
        );
        (!slots.valid & Mask::first(slots.len()))
            .iter()
            .for_each(|lane| words[lane] = other as u64);
    })
    .handling_nulls()
    .bounded(Bounds::new(0, other as i64))
}

pub(crate) fn minus(least: i64) -> Kernel {
    map(move |key: i64| key.wrapping_sub(least))
}

/// Which run each position is in, where run `i` is from `offsets[i]` to `offsets[i + 1]`.
pub(crate) fn run_of(offsets: Arc<Scratch<u64>>) -> Kernel {
    let bounds = Bounds::below(offsets.len() - 1);
    Kernel::new(move |call, out| {
        let (ends, mut run) = (&offsets[1..], 0);
        let start_of = |run: usize| offsets[run];
        for (out, &position) in out.words_mut::<u64>().iter_mut().zip(call.args[0].words::<u64>()) {
            // Positions mostly ascend, so the run is this one or the next.
            run += usize::from(ends.get(run).is_some_and(|&end| end <= position));
            if ends.get(run).is_none_or(|&end| end <= position) || position < start_of(run) {
                run = ends.partition_point(|&end| end <= position);
            }
            *out = run as u64;
        }
    })
    .costly(true)
    .bounded(bounds)
}
