//! The folds of one word, which carry most queries. Up to three can share a pass.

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

    pub(crate) fn reducer(self) -> Box<dyn Reducer> {
        match self {
            Simple::IntegerSum => Box::new(One::<0>),
            Simple::FloatSum => Box::new(FLOAT_SUM),
            Simple::Min => Box::new(MIN),
        }
    }

    /// The loop for one to three folds, in ascending order, whose states are neighbours.
    pub(crate) fn joint_update(folds: &[Simple]) -> JointUpdate {
        macro_rules! among {
            ($([$($fold:literal)+])*) => {$(
                if folds.iter().map(|&fold| fold as usize).eq([$($fold),+]) {
                    return |states, stride, slots, inputs| update(states, stride, slots, inputs, [$($fold),+]);
                }
            )*};
        }
        among!([0] [1] [2] [0 0] [0 1] [0 2] [1 1] [1 2] [2 2]);
        among!([0 0 0] [0 0 1] [0 0 2] [0 1 1] [0 1 2] [0 2 2] [1 1 1] [1 1 2] [1 2 2] [2 2 2]);
        unreachable!("the folds are few, and in order")
    }
}

/// Takes states and their stride, each row's slot, and an input for each fold.
pub(crate) type JointUpdate = fn(&mut [u64], usize, &[u64], &[&[u64]]);

#[cfg_attr(not(debug_assertions), inline(always))]
fn update<const N: usize>(
    states: &mut [u64],
    stride: usize,
    slots: &[u64],
    inputs: &[&[u64]],
    folds: [usize; N],
) {
    const GROUP: usize = 4;
    let inputs: [_; N] =
        std::array::from_fn(|fold| inputs[fold][..slots.len()].as_chunks::<GROUP>());
    let (groups, rest) = slots.as_chunks::<GROUP>();
    let Some(last) = states.len().checked_sub(N) else { return };
    let mut add = |start: usize, words: [u64; N]| {
        assert!(start <= last);
        for (fold, state) in states[start..][..N].iter_mut().enumerate() {
            *state = SIMPLE[folds[fold]].combine(*state, words[fold]);
        }
    };
    for (group, slots) in groups.iter().enumerate() {
        // Knowing the addresses early lets the processor overlap the rows.
        let starts = slots.map(|slot| slot as usize * stride);
        for (lane, start) in starts.into_iter().enumerate() {
            add(start, inputs.map(|(groups, _)| groups[group][lane]));
        }
    }
    for (lane, &slot) in rest.iter().enumerate() {
        add(slot as usize * stride, inputs.map(|(_, rest)| rest[lane]));
    }
}

const SIMPLE: [Simple; 3] = [Simple::IntegerSum, Simple::FloatSum, Simple::Min];

pub(super) const FLOAT_SUM: One<{ Simple::FloatSum as usize }> = One;
pub(super) const MIN: One<{ Simple::Min as usize }> = One;

#[derive(Clone, Copy)]
pub(super) struct One<const A: usize>;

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
