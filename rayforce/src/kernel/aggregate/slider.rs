//! Folds moving frames without ever taking a row out of a state, so that a value which has left
//! the frame leaves no rounding behind.
//!
//! A frame is cut at a pivot. The states of all rows from each position up to the pivot, and from
//! the pivot up to each position, serve every frame that spans it.

use std::ops::Range;

use super::{Fold, Inputs};

#[derive(Default)]
pub(crate) struct Slider {
    pivot: usize,
    /// State `i` is of the `i` rows before the pivot.
    before: Vec<u64>,
    /// State `i` is of the `i` rows from the pivot.
    after: Vec<u64>,
}

impl Slider {
    #[inline(always)]
    pub(super) fn fold(
        &mut self,
        fold: impl Fold,
        inputs: Inputs<'_>,
        frame: Range<usize>,
        state: &mut [u64],
    ) {
        let width = fold.width();
        if frame.is_empty() {
            return fold.empty(state);
        }
        if self.before.is_empty() || !(frame.start..=frame.end).contains(&self.pivot) {
            // Every frame of at least half this length that starts before here will span it.
            self.pivot = frame.start + (1 << frame.len().ilog2());
            for states in [&mut self.before, &mut self.after] {
                states.resize(width, 0);
                fold.empty(states);
            }
        }
        let (pivot, reach) = (self.pivot, [self.pivot - frame.start, frame.end - self.pivot]);
        extend(fold, &mut self.before, reach[0], |state, count| {
            inputs.add(fold, state, pivot - 1 - count)
        });
        extend(fold, &mut self.after, reach[1], |state, count| {
            inputs.add(fold, state, pivot + count)
        });
        state.copy_from_slice(&self.before[reach[0] * width..][..width]);
        fold.merge(state, &self.after[reach[1] * width..][..width]);
    }
}

/// Makes sure of the state of `count` rows. `add` adds the next row to a state of so many.
#[inline(always)]
fn extend(fold: impl Fold, states: &mut Vec<u64>, count: usize, add: impl Fn(&mut [u64], usize)) {
    let width = fold.width();
    while states.len() <= count * width {
        let end = states.len();
        states.extend_from_within(end - width..);
        add(&mut states[end..], end / width - 1);
    }
}
