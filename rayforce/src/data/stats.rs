//! What is known of a chunk's or a column's values without reading them again.

use std::cmp::Ordering;
use std::ops::Range;

use super::parts::{Part, Parts};
use super::word::{Bounds, KeyMap};
use super::{Chunk, Column, DataType, Layout, Value, Values, Vector, morsels};
use crate::runtime::simd::vectorized;

/// A summary of a column.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Stats {
    /// The least and greatest values that are not null. Lists have none.
    pub range: Option<(Value, Value)>,
    /// The number of nulls.
    pub null_count: usize,
    /// Whether the rows are in ascending order, with any nulls first.
    pub sorted: bool,
}

impl Stats {
    const EMPTY: Stats = Stats { range: None, null_count: 0, sorted: true };

    /// Those of these rows followed by `later`'s.
    fn then(self, later: &Stats) -> Stats {
        let before = |a: &Value, b: &Value| a.order(b) == Ordering::Less;
        let (range, in_order) = match (self.range, later.range.clone()) {
            (None, range) => (range, true),
            (range, None) => (range, later.null_count == 0),
            (Some((min, max)), Some((next_min, next_max))) => {
                let in_order = later.null_count == 0 && !before(&next_min, &max);
                let min = if before(&next_min, &min) { next_min } else { min };
                (Some((min, if before(&max, &next_max) { next_max } else { max })), in_order)
            }
        };
        let sorted = self.sorted && later.sorted && in_order;
        Stats { range, null_count: self.null_count + later.null_count, sorted }
    }
}

impl Column {
    /// Its summary. Each chunk is read for this once, however many snapshots share it.
    pub fn stats(&self) -> &Stats {
        self.stats_of(&self.0.parts)
    }

    fn stats_of<'p>(&self, parts: &'p Parts) -> &'p Stats {
        parts.stats.get_or_init(|| {
            let of_part =
                |part: &'p Part| part.chunk.stats.get_or_init(|| self.measure(part.rows()));
            let of_branches = parts.branches.iter().map(|branch| self.stats_of(&branch.parts));
            parts.leaves.iter().map(of_part).chain(of_branches).fold(Stats::EMPTY, Stats::then)
        })
    }

    /// The most bytes in one of its strings or guids. Each chunk is read for this once.
    pub(crate) fn longest_text(&self) -> usize {
        let of_chunk = |chunk: &Chunk| match &chunk.values {
            Values::Texts(texts) => *chunk.longest_text.get_or_init(|| texts.longest()),
            _ => chunk.bytes(0).len(),
        };
        self.parts().map(|part| of_chunk(&part.chunk)).max().unwrap_or(0)
    }

    /// The bounds of the keys of its words; for symbols, of their codes.
    pub(crate) fn key_bounds(&self) -> Bounds {
        if let Some(dictionary) = self.dictionary() {
            return Bounds::below(dictionary.len());
        }
        let key = |value: &Value| KeyMap::of(self.dtype()).key(value.word().unwrap_or(0));
        let range = self.stats().range.as_ref();
        range.map_or(Bounds::exactly(0), |(min, max)| Bounds::new(key(min), key(max)))
    }

    fn measure(&self, rows: Range<usize>) -> Stats {
        let (dtype, mut vector, mut keys) = (self.dtype(), Vector::default(), Vec::new());
        // Sorting a dictionary repays only a column that is not much shorter.
        let symbols = self.dictionary().filter(|symbols| symbols.len() <= 8 * rows.len());
        let ranked = symbols.and_then(|all| Some((all, all.ranking().rank_of_code.plain_words()?)));
        morsels(rows).fold(Stats::EMPTY, |stats, rows| {
            self.read(rows.clone(), &mut vector);
            let null_count = vector.len() - vector.valid.count();
            let nulls_lead = vector.valid.iter().next().is_none_or(|first| first == null_count);
            let (range, sorted) = match Layout::of(dtype) {
                Layout::Boxed => (None, false),
                Layout::Words if dtype != DataType::Sym => measure_words(&vector, dtype, &mut keys),
                Layout::Words if let Some((symbols, ranks)) = ranked => {
                    let codes = vector.words::<u64>();
                    keys.clear();
                    keys.extend(vector.valid.iter().map(|lane| ranks[codes[lane] as usize] as i64));
                    let symbol = |rank: i64| {
                        let code = symbols.ranking().code_of_rank.word(rank as usize);
                        Value::from_bytes(dtype, symbols.bytes(code.unwrap_or(0) as usize))
                    };
                    let bounds = Bounds::of_words(&keys);
                    (bounds.map(|ranks| (symbol(ranks.min), symbol(ranks.max))), keys.is_sorted())
                }
                Layout::Bits => {
                    let bits: Vec<bool> =
                        vector.valid.iter().map(|lane| vector.bits.get(lane)).collect();
                    measure_sorted(&bits, |&bit| Value::B8(bit))
                }
                _ => {
                    let texts: Vec<&[u8]> = rows.filter_map(|row| self.bytes(row)).collect();
                    measure_sorted(&texts, |bytes| Value::from_bytes(dtype, bytes))
                }
            };
            stats.then(&Stats { range, null_count, sorted: sorted && nulls_lead })
        })
    }
}

type RangeAndOrder = (Option<(Value, Value)>, bool);

fn measure_sorted<T: Ord>(items: &[T], value: impl Fn(&T) -> Value) -> RangeAndOrder {
    (items.iter().min().map(&value).zip(items.iter().max().map(&value)), items.is_sorted())
}

fn measure_words(vector: &Vector<'_>, dtype: DataType, buffer: &mut Vec<i64>) -> RangeAndOrder {
    let (map, words) = (KeyMap::of(dtype), vector.words::<u64>());
    buffer.clear();
    let keys = if vector.has_nulls() {
        buffer.extend(vector.valid.iter().map(|lane| map.key(words[lane])));
        buffer
    } else if map == KeyMap::Signed {
        vector.words::<i64>()
    } else {
        buffer.resize(words.len(), 0);
        let keys = buffer.iter_mut().zip(words);
        vectorized!(keys.for_each(|(key, &word)| *key = map.key(word)));
        buffer
    };
    let value = |key| Value::from_word(dtype, map.word(key));
    let range = Bounds::of_words(keys).map(|bounds| (value(bounds.min), value(bounds.max)));
    (range, vectorized!(keys.is_sorted()))
}
