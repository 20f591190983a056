//! Folds moving frames without ever taking a row out of a state, so that a value which has left
//! the frame leaves no rounding behind.
//!
//! A frame is cut at a pivot. The states of all rows from each position up to the pivot, and from
//! the pivot up to each position, serve every frame that spans it.

use std::ops::Range;

use super::{Fold, Inputs};
use crate::data::ranges;
use crate::runtime::simd::vectorized;

/// A frame this short is folded afresh.
const SHORT: usize = 8;
/// The most words of state that are kept in registers.
const WIDEST: usize = 6;
/// Frames are found to be steady this many at a time.
const GROUP: usize = 16;

#[derive(Default)]
pub(crate) struct Slider {
    pivot: usize,
    /// State `i` is of the `i` rows before the pivot; then of the `i` rows from it.
    states: [Vec<u64>; 2],
    /// How many states of each side are known.
    known: [usize; 2],
}

impl Slider {
    /// Writes each frame's state at the start of its row of `out`.
    #[inline(always)]
    pub(super) fn slide(
        &mut self,
        fold: impl Fold,
        inputs: Inputs<'_>,
        frames: &[[u32; 2]],
        out: &mut [u64],
        stride: usize,
    ) {
        let width = fold.width();
        for states in &mut self.states {
            states.resize(states.len().max(width), 0);
            fold.empty(&mut states[..width]);
        }
        let (mut pivot, mut known) = (self.pivot, self.known.map(|known| known.max(1)));
        let [before, after] = &mut self.states;
        let mut next = 0;
        while let Some(frame) = frames.get(next) {
            let ([start, end], out) = (frame.map(|end| end as usize), &mut out[next * stride..]);
            let may_be_steady = width <= WIDEST && inputs.present.is_none() && start < end;
            let steady = if may_be_steady { steady_count(&frames[next..]) } else { 1 };
            if steady > 1 && 2 * steady > end - start {
                slide_steadily(fold, inputs, start..end, steady, out, stride);
                next += steady;
                continue;
            }
            let state = &mut out[..width];
            next += 1;
            if end - start <= SHORT {
                fold.empty(state);
                (start..end).for_each(|at| inputs.add(fold, state, at));
                continue;
            }
            if !(start..=end).contains(&pivot) {
                // Every frame of at least half this length that starts before here will span it.
                (pivot, known) = (start + (1 << (end - start).ilog2()), [1, 1]);
            }
            let reach = [pivot - start, end - pivot];
            extend(fold, before, &mut known[0], reach[0], |state, count| {
                inputs.add(fold, state, pivot - count)
            });
            extend(fold, after, &mut known[1], reach[1], |state, count| {
                inputs.add(fold, state, pivot + count - 1)
            });
            state.copy_from_slice(&before[reach[0] * width..][..width]);
            fold.merge(state, &after[reach[1] * width..][..width]);
        }
        (self.pivot, self.known) = (pivot, known);
    }
}

/// How many of the first frames each lie one row after the one before, or 1 if they are too few to
/// matter.
#[inline(always)]
fn steady_count(frames: &[[u32; 2]]) -> usize {
    let [start, end] = frames[0];
    let is_steady =
        |frame: &[u32; 2], by: usize| *frame == [start, end].map(|at| at.wrapping_add(by as u32));
    let far = GROUP.max((end - start) as usize / 2 + GROUP);
    if !frames.get(far).is_some_and(|frame| is_steady(frame, far) && is_steady(&frames[1], 1)) {
        return 1;
    }
    count_groups(frames).max(1)
}

#[inline(never)]
fn count_groups(frames: &[[u32; 2]]) -> usize {
    let ([start, end], mut count) = (frames[0], 0);
    vectorized!({
        for group in frames.as_chunks::<GROUP>().0 {
            let halves: &[u32; 2 * GROUP] = bytemuck::cast_ref(group);
            let wanted =
                |half: usize| [start, end][half % 2].wrapping_add((count + half / 2) as u32);
            if (0..2 * GROUP).fold(0, |differing, half| differing | (halves[half] ^ wanted(half)))
                != 0
            {
                break;
            }
            count += GROUP;
        }
        count
    })
}

/// For `count` frames that start with `first`. The states before each pivot go straight to `out`.
#[inline(never)]
fn slide_steadily(
    fold: impl Fold,
    inputs: Inputs<'_>,
    first: Range<usize>,
    count: usize,
    out: &mut [u64],
    stride: usize,
) {
    let (width, mut state) = (fold.width(), [0; WIDEST]);
    let state = &mut state[..width];
    for frames in ranges(0..count, first.len()) {
        let (start, pivot) = (first.start + frames.start, first.end + frames.start);
        let rows = |rows: Range<usize>| inputs.a[rows.clone()].iter().zip(&inputs.b[rows]);
        let (out, last) = (&mut out[frames.start * stride..], frames.len() - 1);
        fold.empty(state);
        rows(start + last + 1..pivot).for_each(|(&a, &b)| fold.update(state, a, b));
        for (frame, (&a, &b)) in rows(start..start + last + 1).enumerate().rev() {
            fold.update(state, a, b);
            out[frame * stride..frame * stride + width].copy_from_slice(state);
        }
        fold.empty(state);
        for (frame, (&a, &b)) in (1..).zip(rows(pivot..pivot + last)) {
            fold.update(state, a, b);
            fold.merge(&mut out[frame * stride..frame * stride + width], state);
        }
    }
}

/// Makes sure of the state of `count` rows. `add` adds the last row to a state of so many.
#[inline(always)]
fn extend(
    fold: impl Fold,
    states: &mut Vec<u64>,
    known: &mut usize,
    count: usize,
    add: impl Fn(&mut [u64], usize),
) {
    let width = fold.width();
    if states.len() <= count * width {
        states.resize(2 * (count + 1) * width, 0);
    }
    while *known <= count {
        let (fewer, state) = states[(*known - 1) * width..][..2 * width].split_at_mut(width);
        state.copy_from_slice(fewer);
        add(state, *known);
        *known += 1;
    }
}
