//! Aggregates as folds. Each has one definition (empty, update, merge, finish) on a few words of
//! state, which groups, whole columns and windows all drive.

mod folds;
mod moments;
mod reducer;
mod simple;
mod slider;

use moments::{Pairing, Spread};
pub(crate) use reducer::{Inputs, Reducer, Row};
pub(crate) use simple::{JointUpdate, Simple};
pub(crate) use slider::Slider;

use rayforce_syntax::Builtin;

use crate::data::DataType;
use crate::runtime::Result;

/// Which fold. None sees nulls: it is given only the rows that are present.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum FoldKind {
    Simple(Simple),
    /// The exact total of integers of type `from`, or their mean, as `to`.
    Wide {
        from: DataType,
        to: DataType,
        mean: bool,
    },
    IntegerProduct(DataType),
    FloatProduct,
    Spread(Spread),
    Pairing(Pairing),
    /// That many least keys, each an output.
    Least(usize),
    /// The least pair of unsigned words, by the first and then the second; each is an output.
    LeastPair,
    /// The number of different values below this.
    Tally(usize),
}

impl FoldKind {
    /// The fold of a variance, a deviation, a covariance or a correlation, which takes floats.
    pub(crate) fn of_moments(builtin: Builtin) -> Option<FoldKind> {
        use Builtin::*;
        Some(match builtin {
            Var | Stddev | VarPop | StddevPop => FoldKind::Spread(Spread {
                sample: matches!(builtin, Var | Stddev),
                root: matches!(builtin, Stddev | StddevPop),
            }),
            Cov | SampleCov => {
                FoldKind::Pairing(Pairing::Covariance { sample: builtin == SampleCov })
            }
            Corr => FoldKind::Pairing(Pairing::Correlation),
            _ => return None,
        })
    }

    pub(crate) fn outputs(self) -> usize {
        match self {
            FoldKind::Least(count) => count,
            FoldKind::LeastPair => 2,
            _ => 1,
        }
    }

    pub(crate) fn reducer(self) -> Box<dyn Reducer> {
        match self {
            FoldKind::Simple(simple) => simple.reducer(),
            FoldKind::Wide { from, to, mean } => Box::new(folds::Wide { from, to, mean }),
            FoldKind::IntegerProduct(dtype) => Box::new(folds::IntegerProduct(dtype)),
            FoldKind::FloatProduct => Box::new(folds::FloatProduct),
            FoldKind::Spread(spread) => Box::new(spread),
            FoldKind::Pairing(pairing) => Box::new(pairing),
            FoldKind::Least(count) => Box::new(folds::Least(count)),
            FoldKind::LeastPair => Box::new(folds::LeastPair),
            FoldKind::Tally(values) => Box::new(folds::Tally(values)),
        }
    }
}

/// The first output of a fold of at most a morsel of rows; and each one along the way that is not null.
pub(crate) fn fold_words(
    kind: FoldKind,
    a: &[u64],
    b: &[u64],
    running: Option<&mut Vec<u64>>,
) -> Result<Option<u64>> {
    fn by(
        fold: impl Fold,
        a: &[u64],
        b: &[u64],
        mut running: Option<&mut Vec<u64>>,
    ) -> Result<Option<u64>> {
        let state = &mut [0; 8][..fold.width()];
        fold.empty(state);
        for (&a, &b) in a.iter().zip(b) {
            fold.update(state, a, b);
            if let Some(results) = &mut running {
                results.extend(fold.finish(state, 0)?);
            }
        }
        fold.finish(state, 0)
    }
    match kind {
        FoldKind::Simple(Simple::FloatSum) => by(simple::FLOAT_SUM, a, b, running),
        FoldKind::Simple(Simple::Min) => by(simple::MIN, a, b, running),
        FoldKind::Wide { from, to, mean } => by(folds::Wide { from, to, mean }, a, b, running),
        FoldKind::IntegerProduct(dtype) => by(folds::IntegerProduct(dtype), a, b, running),
        FoldKind::FloatProduct => by(folds::FloatProduct, a, b, running),
        FoldKind::Spread(spread) => by(spread, a, b, running),
        FoldKind::Pairing(pairing) => by(pairing, a, b, running),
        _ => unreachable!("only a plan uses the other folds"),
    }
}

/// The definition of a fold. Every `state` is `width` words long.
trait Fold: Copy + Send + Sync + 'static {
    fn width(self) -> usize;

    fn empty(self, state: &mut [u64]) {
        state.fill(0);
    }

    /// Adds a row. A fold of one input gets it twice.
    fn update(self, state: &mut [u64], a: u64, b: u64);

    /// Adds the rows of `other`. The order of rows must not matter, beyond rounding.
    fn merge(self, state: &mut [u64], other: &[u64]);

    /// One of its results, or `None` for null.
    fn finish(self, state: &[u64], output: usize) -> Result<Option<u64>>;

    /// Adds at most a morsel of rows to one state.
    #[inline(always)]
    fn update_all(self, state: &mut [u64], a: &[u64], b: &[u64]) {
        self.update_in_turns(state, a, b);
    }

    /// Several states in turn keep one row from waiting for the last.
    #[inline(always)]
    fn update_in_turns(self, state: &mut [u64], a: &[u64], b: &[u64]) {
        const TURNS: usize = 8;
        const WIDEST: usize = 8;
        let width = self.width();
        if width > WIDEST {
            return a.iter().zip(b).for_each(|(&a, &b)| self.update(state, a, b));
        }
        let mut turns = [0; TURNS * WIDEST];
        let turns = &mut turns[..TURNS * width];
        turns.chunks_exact_mut(width).for_each(|turn| self.empty(turn));
        let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<TURNS>(), b.as_chunks::<TURNS>());
        for (a, b) in a.iter().zip(b) {
            for turn in 0..TURNS {
                self.update(&mut turns[turn * width..][..width], a[turn], b[turn]);
            }
        }
        turns.chunks_exact(width).for_each(|turn| self.merge(state, turn));
        a_rest.iter().zip(b_rest).for_each(|(&a, &b)| self.update(state, a, b));
    }
}
