//! The folds of one word, which carry most queries. Two of them can share a pass.

use super::{Fold, Reducer};
use crate::runtime::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Simple {
    /// For totals that bounds have proved to fit.
    IntegerSum,
    FloatSum,
    /// Of keys. The greatest is the least of their complements.
    Min,
}

impl Simple {
    /// The word that changes no result, which nulls are replaced with.
    pub(crate) const fn identity(self) -> u64 {
        match self {
            Simple::IntegerSum | Simple::FloatSum => 0,
            Simple::Min => i64::MAX as u64,
        }
    }

    #[inline(always)]
    fn combine(self, a: u64, b: u64) -> u64 {
        match self {
            Simple::IntegerSum => a.wrapping_add(b),
            Simple::FloatSum => (f64::from_bits(a) + f64::from_bits(b)).to_bits(),
            Simple::Min => (a as i64).min(b as i64) as u64,
        }
    }

    /// A reducer of this fold on its first input and, if there is one, `second` on the other.
    /// `second` must not sort before `self`.
    pub(crate) fn reducer(self, second: Option<Simple>) -> Box<dyn Reducer> {
        match (self as usize, second.map(|second| second as usize)) {
            (0, None) => Box::new(One::<0>),
            (1, None) => Box::new(One::<1>),
            (_, None) => Box::new(One::<2>),
            (0, Some(0)) => Box::new(Two::<0, 0>),
            (0, Some(1)) => Box::new(Two::<0, 1>),
            (0, _) => Box::new(Two::<0, 2>),
            (1, Some(1)) => Box::new(Two::<1, 1>),
            (1, _) => Box::new(Two::<1, 2>),
            _ => Box::new(Two::<2, 2>),
        }
    }
}

const SIMPLE: [Simple; 3] = [Simple::IntegerSum, Simple::FloatSum, Simple::Min];

pub(super) const FLOAT_SUM: One<{ Simple::FloatSum as usize }> = One;
pub(super) const MIN: One<{ Simple::Min as usize }> = One;

#[derive(Clone, Copy)]
pub(super) struct One<const A: usize>;

#[derive(Clone, Copy)]
struct Two<const A: usize, const B: usize>;

impl<const A: usize> Fold for One<A> {
    #[inline(always)]
    fn width(self) -> usize {
        1
    }

    #[inline(always)]
    fn empty(self, state: &mut [u64]) {
        state[0] = SIMPLE[A].identity();
    }

    #[inline(always)]
    fn update(self, state: &mut [u64], a: u64, _: u64) {
        state[0] = SIMPLE[A].combine(state[0], a);
    }

    #[inline(always)]
    fn merge(self, state: &mut [u64], other: &[u64]) {
        self.update(state, other[0], 0);
    }

    #[inline(always)]
    fn finish(self, state: &[u64], _: usize) -> Result<Option<u64>> {
        Ok(Some(state[0]))
    }

    /// The compiler may reorder integer folds itself, and does it best.
    #[inline(always)]
    fn update_all(self, state: &mut [u64], a: &[u64], b: &[u64]) {
        match SIMPLE[A] {
            Simple::FloatSum => self.update_in_turns(state, a, b),
            simple => state[0] = a.iter().fold(state[0], |total, &a| simple.combine(total, a)),
        }
    }
}

impl<const A: usize, const B: usize> Fold for Two<A, B> {
    #[inline(always)]
    fn width(self) -> usize {
        2
    }

    #[inline(always)]
    fn empty(self, state: &mut [u64]) {
        (state[0], state[1]) = (SIMPLE[A].identity(), SIMPLE[B].identity());
    }

    #[inline(always)]
    fn update(self, state: &mut [u64], a: u64, b: u64) {
        (state[0], state[1]) = (SIMPLE[A].combine(state[0], a), SIMPLE[B].combine(state[1], b));
    }

    #[inline(always)]
    fn merge(self, state: &mut [u64], other: &[u64]) {
        self.update(state, other[0], other[1]);
    }

    #[inline(always)]
    fn finish(self, state: &[u64], output: usize) -> Result<Option<u64>> {
        Ok(Some(state[output]))
    }

    #[inline(always)]
    fn update_all(self, state: &mut [u64], a: &[u64], b: &[u64]) {
        One::<A>.update_all(&mut state[..1], a, a);
        One::<B>.update_all(&mut state[1..], b, b);
    }
}
