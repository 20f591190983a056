//! Every pair of a probing row and one of its matches, computed as it is read and never stored.

use std::sync::Arc;

use crate::data::word::Width;
use crate::data::{Column, DataType};
use crate::exec::flow::Flow;
use crate::kernel::{lookup, loops};
use crate::runtime::{Context, Result, Scratch, bail};

const MAX_PAIRS: u64 = 1 << 40;

/// Some probing rows, each with a run of positions.
pub(super) struct Candidates {
    pub(super) numbers: Column,
    pub(super) runs: Scratch<[u32; 2]>,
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
    pub(super) fn pairs(&self, ctx: &Context) -> Result<Pairs> {
        let (len, candidate, position) =
            expand(ctx, self.runs.iter().map(|run| run[0].into()..run[1].into()))?;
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
pub(in crate::exec) fn expand(
    ctx: &Context,
    runs: impl ExactSizeIterator<Item = std::ops::Range<u64>>,
) -> Result<(usize, Flow, Flow)> {
    let (mut offsets, mut shifts) =
        (ctx.scratch::<u64>(runs.len() + 1)?, ctx.scratch::<u64>(runs.len())?);
    let mut len = 0_u64;
    ctx.each(offsets.iter_mut().zip(&mut *shifts).zip(runs), |((offset, shift), run)| {
        (*offset, *shift) = (len, run.start.wrapping_sub(len));
        len = len.saturating_add(run.end - run.start);
    })?;
    if len > MAX_PAIRS {
        bail!(Limit, "a join may have {MAX_PAIRS} pairs of rows, not {len}");
    }
    offsets[shifts.len()] = len;
    let number = Flow::row_number(len as usize);
    let run = Flow::kernel(lookup::run_of(Arc::new(offsets)), &[&number], DataType::I64);
    let shift = Flow::gather(Column::from_words(DataType::I64, Width::Full, shifts.freeze()), &run);
    let position = Flow::kernel(loops::zip(u64::wrapping_add), &[&number, &shift], DataType::I64);
    Ok((len as usize, run, position))
}
