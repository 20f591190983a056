//! Variance, covariance and correlation, by Welford's running means, which lose no precision to a
//! large offset.

use super::Fold;
use crate::runtime::Result;

#[inline(always)]
fn floats<const N: usize>(state: &mut [u64]) -> &mut [f64; N] {
    bytemuck::cast_slice_mut(state).try_into().expect("a state has its fold's width")
}

#[inline(always)]
fn copied<const N: usize>(state: &[u64]) -> [f64; N] {
    std::array::from_fn(|i| f64::from_bits(state[i]))
}

/// `total` over the count, less one for a sample; null if that leaves nothing.
fn averaged(total: f64, count: f64, sample: bool) -> Option<f64> {
    let freedom = count - f64::from(u8::from(sample));
    (freedom > 0.0).then(|| total / freedom)
}

/// State: count, mean, and the sum of squared deviations.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Spread {
    pub(crate) sample: bool,
    /// The standard deviation, not the variance.
    pub(crate) root: bool,
}

impl Fold for Spread {
    fn width(self) -> usize {
        3
    }

    #[inline(always)]
    fn update(self, state: &mut [u64], x: u64, _: u64) {
        let ([count, mean, squares], x) = (floats(state), f64::from_bits(x));
        *count += 1.0;
        let gap = x - *mean;
        *mean += gap * count.recip();
        *squares += gap * (x - *mean);
    }

    #[inline(always)]
    fn merge(self, state: &mut [u64], other: &[u64]) {
        let Some(share) = share_of(state, other) else { return };
        let ([count, mean, squares], [more, other_mean, other_squares]) =
            (floats(state), copied(other));
        let gap = other_mean - *mean;
        *squares += other_squares + gap * gap * *count * share;
        *mean += gap * share;
        *count += more;
    }

    fn finish(self, state: &[u64], _: usize) -> Result<Option<u64>> {
        let [count, _, squares] = copied(state);
        let variance = averaged(squares, count, self.sample);
        Ok(variance.map(|variance| if self.root { variance.sqrt() } else { variance }.to_bits()))
    }
}

/// The part of all rows that `other` has. If either has none, this does the merge and gives `None`.
#[inline(always)]
fn share_of(state: &mut [u64], other: &[u64]) -> Option<f64> {
    let (count, more) = (f64::from_bits(state[0]), f64::from_bits(other[0]));
    if count == 0.0 {
        state.copy_from_slice(other);
    }
    (count > 0.0 && more > 0.0).then(|| more / (count + more))
}

/// State: count, the two means, and the sums of products of deviations: xx, yy and xy.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Pairing {
    Covariance { sample: bool },
    Correlation,
}

impl Fold for Pairing {
    fn width(self) -> usize {
        6
    }

    #[inline(always)]
    fn update(self, state: &mut [u64], x: u64, y: u64) {
        let [count, x_mean, y_mean, xx, yy, xy] = floats(state);
        let (x, y) = (f64::from_bits(x), f64::from_bits(y));
        *count += 1.0;
        let (x_gap, y_gap, share) = (x - *x_mean, y - *y_mean, count.recip());
        *x_mean += x_gap * share;
        *y_mean += y_gap * share;
        *xx += x_gap * (x - *x_mean);
        *yy += y_gap * (y - *y_mean);
        *xy += x_gap * (y - *y_mean);
    }

    #[inline(always)]
    fn merge(self, state: &mut [u64], other: &[u64]) {
        let Some(share) = share_of(state, other) else { return };
        let ([count, x_mean, y_mean, xx, yy, xy], other) = (floats(state), copied::<6>(other));
        let (x_gap, y_gap, weight) = (other[1] - *x_mean, other[2] - *y_mean, *count * share);
        *xx += other[3] + x_gap * x_gap * weight;
        *yy += other[4] + y_gap * y_gap * weight;
        *xy += other[5] + x_gap * y_gap * weight;
        *x_mean += x_gap * share;
        *y_mean += y_gap * share;
        *count += other[0];
    }

    fn finish(self, state: &[u64], _: usize) -> Result<Option<u64>> {
        let [count, x_mean, y_mean, xx, yy, xy] = copied(state);
        // An infinity leaves `xy` infinite or NaN by the order of the rows, which must not show.
        let xy = if x_mean.is_finite() && y_mean.is_finite() { xy } else { f64::NAN };
        let result = match self {
            Pairing::Covariance { sample } => averaged(xy, count, sample),
            Pairing::Correlation => {
                (count > 0.0).then(|| (xy / (xx.sqrt() * yy.sqrt())).clamp(-1.0, 1.0))
            }
        };
        Ok(result.map(f64::to_bits))
    }
}
