//! Aggregates that need all of a group's values at once.

use std::cmp::Reverse;
use std::hash::Hash;

use hashbrown::{HashMap, HashSet};
use rayforce_syntax::Builtin;

use super::decimal;
use crate::data::DataType;
use crate::data::word::KeyMap;
use crate::runtime::Result;

/// A summary of a group's keys, which it may reorder.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Summary {
    /// Of float keys, at this fraction; a float.
    Quantile(f64),
    /// The median of integers, rounded down.
    Middle,
    /// The median of decimals of the first type, as the second.
    DecimalMiddle(DataType, DataType),
    CountDistinct,
}

impl Summary {
    /// `seen` is only kept to be reused.
    pub(crate) fn of(self, keys: &mut [i64], seen: &mut HashSet<i64>) -> Result<Option<u64>> {
        if self == Summary::CountDistinct {
            // Clearing costs by capacity, which one large group must not leave to many small.
            seen.clear();
            seen.shrink_to(keys.len().max(64));
            keys.iter().for_each(|&key| _ = seen.insert(key));
            return Ok(Some(seen.len() as u64));
        }
        let Some(rank) = self.rank(keys.len()) else { return Ok(None) };
        let (len, index) = (keys.len(), rank as usize);
        let (_, &mut low, above) = keys.select_nth_unstable(index);
        self.of_sorted(len, |at| {
            if at == index { low } else { above.iter().copied().min().unwrap_or(low) }
        })
    }

    fn rank(self, len: usize) -> Option<f64> {
        let fraction = if let Summary::Quantile(fraction) = self { fraction } else { 0.5 };
        Some(fraction * len.checked_sub(1)? as f64)
    }

    /// A quantile or median of `len` keys, given the key at any index of their order.
    pub(crate) fn of_sorted(
        self,
        len: usize,
        key_at: impl Fn(usize) -> i64,
    ) -> Result<Option<u64>> {
        let Some(rank) = self.rank(len) else { return Ok(None) };
        let (low, share) = (key_at(rank as usize), rank.fract());
        let high = if share > 0.0 { key_at(rank as usize + 1) } else { low };
        match (self, i128::from(low) + i128::from(high)) {
            (Summary::Middle, sum) => return Ok(Some((sum >> 1) as u64)),
            (Summary::DecimalMiddle(from, to), sum) => {
                return decimal::mean(sum, 2, from, to).map(Some);
            }
            _ => {}
        }
        let [low, high] = [low, high].map(|key| f64::from_bits(KeyMap::Float.word(key)));
        let value = match high - low {
            _ if share == 0.0 || low == high => low,
            gap if gap.is_finite() => low + gap * share,
            _ => low * (1.0 - share) + high * share,
        };
        Ok(Some(value.to_bits()))
    }
}

/// Appends the positions in `items` that a builtin gives, in its order. `None` is a null, and
/// `count` is the setting of `top` and `bot`. `min`, `max` and `mode` give at most one.
pub(crate) fn pick<K: Ord + Hash + Copy>(
    builtin: Builtin,
    count: usize,
    items: &[Option<K>],
    out: &mut Vec<usize>,
) {
    let (start, all) = (out.len(), 0..items.len());
    let valid = all.clone().filter(|&i| items[i].is_some());
    match builtin {
        Builtin::Reverse => out.extend(all.rev()),
        Builtin::Min => out.extend(valid.min_by_key(|&i| items[i])),
        Builtin::Max => out.extend(valid.min_by_key(|&i| Reverse(items[i]))),
        Builtin::Distinct => {
            let mut seen = HashSet::new();
            out.extend(all.filter(|&i| seen.insert(items[i])));
        }
        Builtin::Mode => {
            let mut tally = HashMap::new();
            valid.for_each(|i| tally.entry(items[i]).or_insert((0_usize, Reverse(i))).0 += 1);
            out.extend(tally.into_values().max().map(|(_, Reverse(first))| first));
        }
        _ => {
            let is_limited = matches!(builtin, Builtin::Top | Builtin::Bot);
            let descending = matches!(builtin, Builtin::Top | Builtin::Desc);
            let order = |&a: &usize, &b: &usize| {
                let by_value = items[a].cmp(&items[b]);
                if descending { by_value.reverse() } else { by_value }.then(a.cmp(&b))
            };
            out.extend(all.filter(|&i| !is_limited || items[i].is_some()));
            if is_limited && count < out.len() - start {
                out[start..].select_nth_unstable_by(count, order);
                out.truncate(start + count);
            }
            out[start..].sort_unstable_by(order);
        }
    }
}
