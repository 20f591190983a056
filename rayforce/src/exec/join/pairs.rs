//! Every pair of a probing row and one of its matches, computed as it is read and never stored.

use std::sync::Arc;

use arrow_buffer::ScalarBuffer;

use crate::data::word::Width;
use crate::data::{Column, DataType};
use crate::exec::flow::Flow;
use crate::kernel::{lookup, loops};
use crate::runtime::{Context, Result, bail};

const MAX_PAIRS: u64 = 1 << 40;

/// Some probing rows, each with a run of positions.
pub(super) struct Candidates {
    pub(super) numbers: Column,
    /// Each is a start and an end, of 32 bits.
    pub(super) runs: ScalarBuffer<u64>,
    /// The stored row at each position, if it is not the position itself.
    pub(super) stored: Option<Column>,
}

pub(super) struct Pairs {
    pub(super) len: usize,
    /// Which of the candidates each pair belongs to.
    pub(super) candidate: Flow,
    pub(super) probe_row: Flow,
    pub(super) build_row: Flow,
}

impl Candidates {
    pub(super) fn runs(&self) -> &[[u32; 2]] {
        bytemuck::cast_slice(&self.runs)
    }

    pub(super) fn pairs(&self, ctx: &Context) -> Result<Pairs> {
        let (len, candidate, position) = expand(ctx, self.runs())?;
        let build_row = self
            .stored
            .clone()
            .map_or_else(|| position.clone(), |rows| Flow::gather(rows, &position));
        Ok(Pairs {
            len,
            probe_row: Flow::gather(self.numbers.clone(), &candidate),
            candidate,
            build_row,
        })
    }
}

/// A row for each position in each run: how many there are, and each one's run and position.
pub(in crate::exec) fn expand(ctx: &Context, runs: &[[u32; 2]]) -> Result<(usize, Flow, Flow)> {
    const TASK: usize = 64 << 10;
    let (ctx, length) =
        (ctx.sized_for(runs.len()), |&[start, end]: &[u32; 2]| u64::from(end - start));
    let mut len = 0_u64;
    let mut starts = ctx.map(runs.chunks(TASK), |runs| Ok(runs.iter().map(length).sum::<u64>()))?;
    starts.iter_mut().for_each(|total| (*total, len) = (len, len.saturating_add(*total)));
    if len > MAX_PAIRS {
        bail!(Limit, "a join may have {MAX_PAIRS} pairs of rows, not {len}");
    }
    let (mut offsets, mut shifts) =
        (ctx.scratch::<u64>(runs.len() + 1)?, ctx.scratch::<u64>(runs.len())?);
    let tasks =
        runs.chunks(TASK).zip(starts).zip(offsets.chunks_mut(TASK).zip(shifts.chunks_mut(TASK)));
    ctx.map(tasks, |((runs, mut next), (offsets, shifts))| {
        for ((offset, shift), run) in offsets.iter_mut().zip(shifts).zip(runs) {
            (*offset, *shift) = (next, u64::from(run[0]).wrapping_sub(next));
            next += length(run);
        }
        Ok(())
    })?;
    offsets[runs.len()] = len;
    let number = Flow::row_number(len as usize);
    let run = Flow::kernel(lookup::run_of(Arc::new(offsets)), &[&number], DataType::I64);
    let shift = Flow::gather(Column::from_words(DataType::I64, Width::Full, shifts.freeze()), &run);
    let position = Flow::kernel(loops::zip(u64::wrapping_add), &[&number, &shift], DataType::I64);
    Ok((len as usize, run, position))
}
