//! Medians, quantiles and distinct counts, which need all of a group's keys at once.

use hashbrown::HashSet;

use super::decimal;
use super::hash::Hasher;
use super::scatter::{PIECE_ROWS, Piece};
use crate::data::DataType;
use crate::data::word::KeyMap;
use crate::runtime::{Context, Result};

/// So many keys are summed up in the cache, and within a millisecond or so.
const FEW: usize = 64 << 10;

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
    pub(crate) fn of(
        self,
        ctx: &Context,
        keys: &mut [i64],
        seen: &mut HashSet<i64>,
    ) -> Result<Option<u64>> {
        if self == Summary::CountDistinct {
            return count_distinct(ctx, keys, seen).map(|count| Some(count as u64));
        }
        let Some(rank) = self.rank(keys.len()) else { return Ok(None) };
        let [low, high] = ranked(ctx, keys, [rank as usize, rank.ceil() as usize])?;
        self.of_sorted(keys.len(), |at| if at == rank as usize { low } else { high })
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

fn count_distinct(ctx: &Context, keys: &[i64], seen: &mut HashSet<i64>) -> Result<usize> {
    let mut count = |runs: &mut dyn Iterator<Item = &[u64]>, most: usize| {
        // Clearing costs by capacity, which one large group must not leave to many small.
        seen.clear();
        seen.shrink_to(most.max(64));
        for run in runs {
            ctx.check_cancelled()?;
            run.iter().for_each(|&key| _ = seen.insert(key as i64));
        }
        Ok(seen.len())
    };
    let keys: &[u64] = bytemuck::cast_slice(keys);
    if keys.len() <= FEW {
        return count(&mut [keys].into_iter(), keys.len());
    }
    let (hasher, bits) = (Hasher::new(), (keys.len() / (FEW / 4)).ilog2().min(12));
    let pieces = ctx.map(keys.chunks(PIECE_ROWS), |keys| {
        let mut buckets = ctx.scratch(keys.len())?;
        hasher.buckets(&[keys], bits, &mut buckets);
        Piece::new(ctx, &[keys], &mut buckets, 1 << bits)
    })?;
    (0..1 << bits)
        .map(|bucket| count(&mut pieces.iter().map(|piece| piece.run(0, bucket)), FEW))
        .sum()
}

/// The keys at two ranks, which are equal or adjacent. Many keys are first narrowed to those
/// between two of a sample.
fn ranked(ctx: &Context, keys: &mut [i64], ranks: [usize; 2]) -> Result<[i64; 2]> {
    const SAMPLES: usize = 4096;
    /// Four standard deviations of where a rank falls in the sample.
    const MARGIN: usize = 128;
    if keys.len() <= FEW {
        let (_, &mut low, above) = keys.select_nth_unstable(ranks[0]);
        let next = (ranks[1] > ranks[0]).then(|| above.iter().copied().min()).flatten();
        return Ok([low, next.unwrap_or(low)]);
    }
    let (mut random, mut between) = (fastrand::Rng::new(), Vec::new());
    loop {
        let mut sample = Vec::from_iter((0..SAMPLES).map(|_| keys[random.usize(..keys.len())]));
        sample.sort_unstable();
        let middle = ranks[0] * SAMPLES / keys.len();
        let low = middle.checked_sub(MARGIN).map_or(i64::MIN, |at| sample[at]);
        let high = sample.get(middle + MARGIN).copied().unwrap_or(i64::MAX);
        let (mut below, mut to_low, mut to_high) = (0, 0, 0);
        between.clear();
        ctx.each(keys.iter(), |&key| {
            below += usize::from(key < low);
            to_low += usize::from(key <= low);
            to_high += usize::from(key <= high);
            if (key > low) & (key < high) {
                between.push(key);
            }
        })?;
        if below <= ranks[0] && ranks[1] < to_high {
            let inner = to_low..to_low + between.len();
            let found = match between.len() {
                0 => [high; 2],
                len => ranked(
                    ctx,
                    &mut between,
                    ranks.map(|rank| rank.saturating_sub(to_low).min(len - 1)),
                )?,
            };
            return Ok([0, 1].map(|at| match ranks[at] {
                rank if rank < inner.start => low,
                rank if rank < inner.end => found[at],
                _ => high,
            }));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_keys_give_what_a_sort_does() {
        let (ctx, mut random) = (Context::global(), fastrand::Rng::with_seed(1));
        for range in [0..=0, 0..=1, 0..=40, i64::MAX - 1..=i64::MAX, i64::MIN..=i64::MAX] {
            let mut keys = Vec::from_iter((0..FEW + 999).map(|_| random.i64(range.clone())));
            let mut sorted = keys.clone();
            sorted.sort_unstable();
            let step = sorted.partition_point(|key| key < &sorted[FEW / 2 + 900]).max(1) - 1;
            for at in [0, 1, step, FEW / 3, keys.len() - 2] {
                assert_eq!(ranked(&ctx, &mut keys, [at, at + 1]).unwrap(), sorted[at..at + 2]);
            }
            sorted.dedup();
            assert_eq!(count_distinct(&ctx, &keys, &mut HashSet::new()).unwrap(), sorted.len());
        }
    }
}
