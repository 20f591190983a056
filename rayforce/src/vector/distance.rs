//! The one definition of each measure. Its sums are taken in one order on every processor.

use std::ops::{Add, Mul, Sub};

use rayforce_syntax::{Measure, Metric};

use super::Probe;
use crate::runtime::hints::prefetch;

const LANES: usize = 16;

pub(super) trait Real:
    Copy + Default + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Into<f64>
{
}

impl Real for f32 {}
impl Real for f64 {}

/// One vector's numbers.
#[derive(Clone, Copy)]
pub(crate) enum Numbers<'n> {
    Single(&'n [f32]),
    Double(&'n [f64]),
}

/// Several sums in one pass. Meanwhile it asks for the memory of `soon`, a line at each step.
#[inline(always)]
fn totals<T: Real, const N: usize>(
    a: &[T],
    b: &[T],
    soon: &[u8],
    terms: impl Fn(T, T) -> [T; N],
) -> [T; N] {
    let ((whole, rest), (others, other_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut all = [[T::default(); LANES]; N];
    for (step, (a, b)) in whole.iter().zip(others).enumerate() {
        if !soon.is_empty() {
            (0..size_of_val(a))
                .step_by(64)
                .for_each(|line| prefetch(soon, step * size_of_val(a) + line));
        }
        for (sum, lanes) in all.iter_mut().enumerate() {
            *lanes = std::array::from_fn(|lane| lanes[lane] + terms(a[lane], b[lane])[sum]);
        }
    }
    let mut sums = [T::default(); N];
    // Otherwise the compiler sizes the loop's registers by the last, narrow sums.
    for (sum, lanes) in std::hint::black_box(all).iter().enumerate() {
        let half: [T; 8] = std::array::from_fn(|lane| lanes[lane] + lanes[lane + 8]);
        let quarter: [T; 4] = std::array::from_fn(|lane| half[lane] + half[lane + 4]);
        let total = (quarter[0] + quarter[2]) + (quarter[1] + quarter[3]);
        sums[sum] =
            rest.iter().zip(other_rest).fold(total, |total, (&a, &b)| total + terms(a, b)[sum]);
    }
    sums
}

#[inline(always)]
pub(super) fn total<T: Real>(a: &[T], b: &[T], term: impl Fn(T, T) -> T) -> T {
    totals(a, b, &[], |a, b| [term(a, b)])[0]
}

/// The measure, and the sum that shows whether the type had the range for it.
#[inline(always)]
fn of<T: Real>(measure: Measure, a: &[T], b: &[T], b_norm: f64, soon: &[u8]) -> (f64, f64) {
    let sum: f64 = match measure {
        Measure::Norm => total(a, a, |a, _| a * a).into(),
        Measure::L2 => totals(a, b, soon, |a, b| [(a - b) * (a - b)])[0].into(),
        Measure::Dot => totals(a, b, soon, |a, b| [a * b])[0].into(),
        Measure::Cosine => {
            let [square, dot]: [f64; 2] = totals(a, b, soon, |a, b| [a * a, a * b]).map(Into::into);
            let cosine = if square * b_norm == 0.0 { 0.0 } else { dot / (square.sqrt() * b_norm) };
            return ((1.0 - cosine).clamp(0.0, 2.0), square);
        }
    };
    (if measure == Measure::Dot { sum } else { sum.sqrt() }, sum)
}

#[inline(always)]
pub(crate) fn measure(measure: Measure, a: Numbers, b: &Probe) -> f64 {
    measure_before(measure, a, b, &[])
}

/// A vector of `f32` is computed in `f32`, unless that overflows or underflows.
#[inline(always)]
fn measure_before(measure: Measure, a: Numbers, b: &Probe, soon: &[u8]) -> f64 {
    const SAFE: std::ops::Range<f64> = 1e-24..1e24;
    match a {
        Numbers::Double(a) => of(measure, a, &b.double, b.norm, soon).0,
        Numbers::Single(a) => match of(measure, a, &b.single, b.norm, soon) {
            (value, sum)
                if SAFE.contains(&sum.abs())
                    && (b.norm == 0.0 || SAFE.contains(&(b.norm * b.norm))) =>
            {
                value
            }
            _ => widened(measure, a, b),
        },
    }
}

#[cold]
fn widened(measure: Measure, a: &[f32], b: &Probe) -> f64 {
    // A vector is at 0 from one that it is the nearest `f32` to.
    let is_same = measure == Measure::L2 && a == b.single;
    if is_same {
        0.0
    } else {
        of(measure, &Vec::from_iter(a.iter().map(|&x| f64::from(x))), &b.double, b.norm, &[]).0
    }
}

/// `soon` is the memory of a vector that will be measured later.
#[inline(always)]
pub(super) fn distance(metric: Metric, a: Numbers, b: &Probe, soon: &[u8]) -> f64 {
    match metric {
        Metric::Cosine => measure_before(Measure::Cosine, a, b, soon),
        Metric::L2 => measure_before(Measure::L2, a, b, soon),
        Metric::InnerProduct => 0.0 - measure_before(Measure::Dot, a, b, soon),
    }
}
