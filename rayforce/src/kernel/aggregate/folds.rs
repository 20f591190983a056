//! Exact sums, products, the least few, and counts of different values.

use super::Fold;
use crate::data::DataType;
use crate::kernel::decimal;
use crate::kernel::exact::{narrow, widen};
use crate::runtime::{Result, error};

/// State: a 128-bit total, then a count. So a sum overflows only if its true total does.
#[derive(Clone, Copy)]
pub(super) struct Wide {
    pub(super) from: DataType,
    pub(super) to: DataType,
    pub(super) mean: bool,
}

impl Wide {
    #[inline(always)]
    fn total(state: &[u64]) -> i128 {
        i128::from(state[1] as i64) << 64 | i128::from(state[0])
    }

    #[inline(always)]
    fn add(state: &mut [u64], total: i128, count: u64) {
        let sum = Wide::total(state).wrapping_add(total);
        (state[0], state[1], state[2]) = (sum as u64, (sum >> 64) as u64, state[2] + count);
    }
}

impl Fold for Wide {
    fn width(self) -> usize {
        3
    }

    #[inline(always)]
    fn update(self, state: &mut [u64], a: u64, _: u64) {
        Wide::add(state, widen(self.from, a), 1);
    }

    /// The totals of the words' halves cannot overflow, and so need no carries.
    #[inline(always)]
    fn update_all(self, state: &mut [u64], a: &[u64], _: &[u64]) {
        let bias = if self.from == DataType::U64 { 0 } else { 1 << 63 };
        let halves = a.iter().map(|word| word ^ bias).map(|word| (word >> 32, word as u32 as u64));
        let (high, low) = halves.fold((0, 0), |(high, low), half| (high + half.0, low + half.1));
        let total = (i128::from(high) << 32) + i128::from(low) - i128::from(bias) * a.len() as i128;
        Wide::add(state, total, a.len() as u64);
    }

    fn merge(self, state: &mut [u64], other: &[u64]) {
        Wide::add(state, Wide::total(other), other[2]);
    }

    fn finish(self, state: &[u64], _: usize) -> Result<Option<u64>> {
        let (total, count) = (Wide::total(state), state[2]);
        Ok(match self.mean {
            true if count == 0 => None,
            true if self.to.is_float() => Some((total as f64 / count as f64).to_bits()),
            true if self.to.is_decimal() => Some(decimal::mean(total, count, self.from, self.to)?),
            true => narrow(self.to, total.div_euclid(count.into())),
            false => Some(
                narrow(self.to, total)
                    .ok_or_else(|| error!(Overflow, "a sum does not fit `{}`", self.to))?,
            ),
        })
    }
}

/// State: a saturating 128-bit magnitude, then a sign. A zero wipes out any earlier overflow.
#[derive(Clone, Copy)]
pub(super) struct IntegerProduct(pub(super) DataType);

impl IntegerProduct {
    fn magnitude(state: &[u64]) -> u128 {
        u128::from(state[1]) << 64 | u128::from(state[0])
    }
}

impl Fold for IntegerProduct {
    fn width(self) -> usize {
        3
    }

    fn empty(self, state: &mut [u64]) {
        state.copy_from_slice(&[1, 0, 0]);
    }

    fn update(self, state: &mut [u64], a: u64, _: u64) {
        let factor = widen(self.0, a);
        self.merge(state, &[factor.unsigned_abs() as u64, 0, u64::from(factor < 0)]);
    }

    fn merge(self, state: &mut [u64], other: &[u64]) {
        let product = Self::magnitude(state).saturating_mul(Self::magnitude(other));
        state.copy_from_slice(&[product as u64, (product >> 64) as u64, state[2] ^ other[2]]);
    }

    fn finish(self, state: &[u64], _: usize) -> Result<Option<u64>> {
        let magnitude = i128::try_from(Self::magnitude(state)).ok();
        let product = magnitude.and_then(|n| narrow(self.0, if state[2] == 1 { -n } else { n }));
        product.map(Some).ok_or_else(|| error!(Overflow, "a product does not fit `{}`", self.0))
    }
}

#[derive(Clone, Copy)]
pub(super) struct FloatProduct;

impl Fold for FloatProduct {
    fn width(self) -> usize {
        1
    }

    fn empty(self, state: &mut [u64]) {
        state[0] = 1_f64.to_bits();
    }

    #[inline(always)]
    fn update(self, state: &mut [u64], a: u64, _: u64) {
        state[0] = (f64::from_bits(state[0]) * f64::from_bits(a)).to_bits();
    }

    fn merge(self, state: &mut [u64], other: &[u64]) {
        self.update(state, other[0], 0);
    }

    fn finish(self, state: &[u64], _: usize) -> Result<Option<u64>> {
        Ok(Some(state[0]))
    }
}

/// State: that many least keys, ascending. The caller counts how many of them are real.
#[derive(Clone, Copy)]
pub(super) struct Least(pub(super) usize);

impl Fold for Least {
    fn width(self) -> usize {
        self.0
    }

    fn empty(self, state: &mut [u64]) {
        state.fill(i64::MAX as u64);
    }

    /// Has no branch, since in small groups one could not be predicted.
    #[inline(always)]
    fn update(self, state: &mut [u64], a: u64, _: u64) {
        let mut carried = a as i64;
        for kept in bytemuck::cast_slice_mut::<u64, i64>(state) {
            (*kept, carried) = (carried.min(*kept), carried.max(*kept));
        }
    }

    fn merge(self, state: &mut [u64], other: &[u64]) {
        other.iter().for_each(|&key| self.update(state, key, 0));
    }

    fn finish(self, state: &[u64], output: usize) -> Result<Option<u64>> {
        Ok(Some(state[output]))
    }
}

#[derive(Clone, Copy)]
pub(super) struct LeastPair;

impl Fold for LeastPair {
    fn width(self) -> usize {
        2
    }

    fn empty(self, state: &mut [u64]) {
        state.fill(u64::MAX);
    }

    #[inline(always)]
    fn update(self, state: &mut [u64], a: u64, b: u64) {
        (state[0], state[1]) = (state[0], state[1]).min((a, b));
    }

    fn merge(self, state: &mut [u64], other: &[u64]) {
        self.update(state, other[0], other[1]);
    }

    fn finish(self, state: &[u64], output: usize) -> Result<Option<u64>> {
        Ok(Some(state[output]))
    }
}

/// State: a bit for each possible value.
#[derive(Clone, Copy)]
pub(super) struct Tally(pub(super) usize);

impl Fold for Tally {
    fn width(self) -> usize {
        self.0.div_ceil(64)
    }

    #[inline(always)]
    fn update(self, state: &mut [u64], a: u64, _: u64) {
        state[a as usize / 64] |= 1 << (a % 64);
    }

    fn merge(self, state: &mut [u64], other: &[u64]) {
        state.iter_mut().zip(other).for_each(|(bits, more)| *bits |= more);
    }

    fn finish(self, state: &[u64], _: usize) -> Result<Option<u64>> {
        Ok(Some(state.iter().map(|bits| u64::from(bits.count_ones())).sum()))
    }
}
