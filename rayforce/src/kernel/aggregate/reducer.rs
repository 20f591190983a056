//! The loops that drive a fold over many rows and groups.

use super::{Fold, Slider};
use crate::data::Mask;
use crate::runtime::Result;
use crate::runtime::simd::vectorized;

/// Where a fold's state lies in each group's row of states.
#[derive(Clone, Copy)]
pub(crate) struct Row {
    pub(crate) stride: usize,
    pub(crate) offset: usize,
}

impl Row {
    #[inline(always)]
    fn at(self, slot: u64, width: usize) -> std::ops::Range<usize> {
        let start = slot as usize * self.stride + self.offset;
        start..start + width
    }
}

/// One batch of a fold's rows.
#[derive(Clone, Copy)]
pub(crate) struct Inputs<'i> {
    pub(crate) a: &'i [u64],
    pub(crate) b: &'i [u64],
    /// Zero for a row to skip.
    pub(crate) present: Option<&'i [u64]>,
}

impl Inputs<'_> {
    #[inline(always)]
    pub(super) fn add(self, fold: impl Fold, state: &mut [u64], at: usize) {
        if self.present.is_none_or(|present| present[at] != 0) {
            fold.update(state, self.a[at], self.b[at]);
        }
    }
}

/// A fold behind a pointer, a batch at a time.
pub(crate) trait Reducer: Send + Sync {
    fn state_width(&self) -> usize;

    fn write_empty(&self, state: &mut [u64]);

    /// Adds each row to the group in its slot.
    fn update_groups(&self, states: &mut [u64], row: Row, slots: &[u64], inputs: Inputs<'_>);

    /// Adds every row to the group in slot 0.
    fn update_one(&self, states: &mut [u64], row: Row, inputs: Inputs<'_>);

    /// Like `update_groups`, and copies the group's state after each row into that row of `after`.
    fn scan(
        &self,
        states: &mut [u64],
        row: Row,
        slots: &[u64],
        inputs: Inputs<'_>,
        after: &mut [u64],
    );

    /// Writes the state of each frame of positions in `inputs`, in the frame's row of `states`.
    fn slide(
        &self,
        slider: &mut Slider,
        frames: &[[u32; 2]],
        inputs: Inputs<'_>,
        states: &mut [u64],
        row: Row,
    );

    /// Merges each `from` slot of `others` into its `into` slot of `states`.
    fn merge_groups(
        &self,
        states: &mut [u64],
        into: &[u64],
        others: &[u64],
        from: &[u64],
        row: Row,
    );

    /// Writes one result of the group in each slot, or with none of the first groups. Gives the lanes
    /// that are not null.
    fn finish_groups(
        &self,
        states: &[u64],
        row: Row,
        slots: Option<&[u64]>,
        output: usize,
        out: &mut [u64],
    ) -> Result<Mask>;
}

impl<F: Fold> Reducer for F {
    fn state_width(&self) -> usize {
        self.width()
    }

    fn write_empty(&self, state: &mut [u64]) {
        self.empty(state);
    }

    fn update_groups(&self, states: &mut [u64], row: Row, slots: &[u64], inputs: Inputs<'_>) {
        let (fold, width) = (*self, self.width());
        let rows = slots.iter().zip(inputs.a).zip(inputs.b);
        let update = |((&slot, &a), &b): ((&u64, &u64), &u64)| {
            fold.update(&mut states[row.at(slot, width)], a, b)
        };
        match inputs.present {
            None => rows.for_each(update),
            Some(present) => rows
                .zip(present)
                .filter(|(_, present)| **present != 0)
                .map(|(row, _)| row)
                .for_each(update),
        }
    }

    fn update_one(&self, states: &mut [u64], row: Row, inputs: Inputs<'_>) {
        static ZEROS: [u64; crate::data::MORSEL] = [0; crate::data::MORSEL];
        if inputs.present.is_some() {
            return self.update_groups(states, row, &ZEROS, inputs);
        }
        let (fold, state) = (*self, &mut states[row.at(0, self.width())]);
        vectorized!(fold.update_all(state, inputs.a, inputs.b));
    }

    fn scan(
        &self,
        states: &mut [u64],
        row: Row,
        slots: &[u64],
        inputs: Inputs<'_>,
        after: &mut [u64],
    ) {
        let (fold, width) = (*self, self.width());
        for (lane, (&slot, after)) in
            slots.iter().zip(after.chunks_exact_mut(row.stride)).enumerate()
        {
            let state = &mut states[row.at(slot, width)];
            inputs.add(fold, state, lane);
            after[row.at(0, width)].copy_from_slice(state);
        }
    }

    fn slide(
        &self,
        slider: &mut Slider,
        frames: &[[u32; 2]],
        inputs: Inputs<'_>,
        states: &mut [u64],
        row: Row,
    ) {
        slider.slide(*self, inputs, frames, &mut states[row.offset..], row.stride);
    }

    fn merge_groups(
        &self,
        states: &mut [u64],
        into: &[u64],
        others: &[u64],
        from: &[u64],
        row: Row,
    ) {
        let width = self.width();
        for (&into, &from) in into.iter().zip(from) {
            self.merge(&mut states[row.at(into, width)], &others[row.at(from, width)]);
        }
    }

    fn finish_groups(
        &self,
        states: &[u64],
        row: Row,
        slots: Option<&[u64]>,
        output: usize,
        out: &mut [u64],
    ) -> Result<Mask> {
        let (mut valid, width) = (Mask::first(out.len()), self.width());
        if slots.is_none() && width == 1 && row.stride == 1 {
            // A loop of its own can be a plain copy.
            for (lane, (word, state)) in out.iter_mut().zip(states).enumerate() {
                *word = self.finish(std::slice::from_ref(state), output)?.unwrap_or_else(|| {
                    valid.set(lane, false);
                    0
                });
            }
            return Ok(valid);
        }
        for (lane, word) in out.iter_mut().enumerate() {
            let slot = slots.map_or(lane as u64, |slots| slots[lane]);
            match self.finish(&states[row.at(slot, width)], output)? {
                Some(result) => *word = result,
                None => valid.set(lane, false),
            }
        }
        Ok(valid)
    }
}
