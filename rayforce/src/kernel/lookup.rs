//! The kernels that a join probes with. A number that is not found comes out as [`MISSING`].

use std::sync::Arc;

use arrow_buffer::ScalarBuffer;
use smallvec::SmallVec;

use super::Kernel;
use super::exact::Exact;
use super::hash::KeyTable;
use super::loops::map;
use crate::data::word::Bounds;
use crate::data::{DataType, Dictionary, MORSEL, Mask};
use crate::runtime::Scratch;
use crate::runtime::compress::high_bits;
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
        /// A byte for each slot is quicker to read, while those fit the cache.
        const BYTE_WORDS: usize = 4 << 10;
        if self.0.len() > BYTE_WORDS {
            return self.contains_bit();
        }
        let spread = |byte: u8| {
            let bits = u64::from(byte).wrapping_mul(0x0101_0101_0101_0101) & 0x8040_2010_0804_0201;
            // The carry sets a byte's high bit if the byte has any.
            bits + 0x7f7f_7f7f_7f7f_7f7f
        };
        let spread =
            Vec::from_iter(bytemuck::cast_slice::<u64, u8>(&self.0).iter().copied().map(spread));
        Kernel::new(move |call, out| {
            let (bytes, slots) =
                (bytemuck::cast_slice::<u64, u8>(&spread), call.args[0].words::<usize>());
            let last = bytes.len().checked_sub(1).expect("a bitmap has a spare word");
            let mut flags = [0; MORSEL];
            flags.iter_mut().zip(slots).for_each(|(flag, &slot)| *flag = bytes[slot.min(last)]);
            out.bits
                .0
                .iter_mut()
                .zip(flags.as_chunks().0)
                .for_each(|(bits, flags)| *bits = high_bits(flags));
        })
        .costly(true)
    }

    fn contains_bit(self: &Arc<Self>) -> Kernel {
        let set = self.clone();
        Kernel::new(move |call, out| {
            let (words, slots) =
                (bytemuck::cast_slice::<u64, u32>(&set.0), call.args[0].words::<u64>());
            let last = words.len().checked_sub(1).expect("a bitmap has a spare word");
            let blocks = out.bits.0.iter_mut().zip(slots.chunks(64));
            // Only the loads are done one at a time.
            vectorized!(for (bits, slots) in blocks {
                let (mut found, mut flags) = ([0_u32; 64], [0; 64]);
                for (place, slot) in found.iter_mut().zip(slots) {
                    *place = ((slot / 32) as i64).min(last as i64) as u32;
                }
                for place in &mut found {
                    *place = words[*place as usize];
                }
                for ((flag, word), &slot) in flags.iter_mut().zip(&found).zip(slots) {
                    *flag = (((word << (!(slot as u32) % 32)) as i32) >> 31) as u8;
                }
                *bits = high_bits(&flags);
            });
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
        out.valid &= Mask::of_words(words, words, |word, _| bounds.contains(word));
        out.copy_words(call.args[0]);
    })
    .making_nulls(true)
    .bounded(bounds)
}

/// The first argument's words where the second is true, and null elsewhere.
pub(crate) fn only_where() -> Kernel {
    Kernel::new(|call, out| {
        out.valid &= call.args[1].bits;
        out.copy_words(call.args[0]);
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

/// The start and end of each slot's run, as two halves of a word. The last of `starts` is of no
/// slot. If there is no such run, it is just `otherwise`.
pub(crate) fn run_in(starts: ScalarBuffer<u32>, otherwise: u32) -> Kernel {
    Kernel::new(move |call, out| {
        let (slots, runs, none) =
            (call.args[0], out.words_mut::<[u32; 2]>(), [otherwise, otherwise + 1]);
        let (starts, count) = (&*starts, starts.len() - 2);
        for (run, &slot) in runs.iter_mut().zip(slots.words::<usize>()) {
            let found = [starts[slot.min(count)], starts[slot.min(count) + 1]];
            *run = std::hint::select_unpredictable(
                (slot < count) & (found[0] < found[1]),
                found,
                none,
            );
        }
        (!slots.valid & Mask::first(slots.len())).iter().for_each(|lane| runs[lane] = none);
    })
    .handling_nulls()
    .costly(true)
}

/// Which run each position is in, where run `i` is from `offsets[i]` to `offsets[i + 1]`.
pub(crate) fn run_of(offsets: Arc<Scratch<u64>>) -> Kernel {
    let bounds = Bounds::below(offsets.len() - 1);
    Kernel::new(move |call, out| {
        let (offsets, positions, runs) =
            (&**offsets, call.args[0].words::<u64>(), out.words_mut::<u64>());
        let (ends, Some(&first)) = (&offsets[1..], positions.first()) else { return };
        let mut run = ends.partition_point(|&end| end <= first);
        let are_consecutive =
            vectorized!(
                positions.iter().zip(0..).fold(true, |all, (&position, lane)| all
                    & (position == first.wrapping_add(lane)))
            );
        if are_consecutive {
            // Counting the ends up to each lane needs no branch on the lengths.
            runs.fill(0);
            let lanes = ends[run..].iter().map(|&end| (end - first) as usize);
            lanes.take_while(|&lane| lane < positions.len()).for_each(|lane| runs[lane] += 1);
            return runs.iter_mut().for_each(|ended| {
                run += *ended as usize;
                *ended = run as u64;
            });
        }
        for (out, &position) in runs.iter_mut().zip(positions) {
            // Positions mostly ascend, so the run is this one or one soon after.
            run += ends[run..].iter().take(8).take_while(|&&end| end <= position).count();
            if ends.get(run).is_none_or(|&end| end <= position) || position < offsets[run] {
                run = ends.partition_point(|&end| end <= position);
            }
            *out = run as u64;
        }
    })
    .costly(true)
    .bounded(bounds)
}
