//! Lets a serial loop stop soon after it is cancelled, without reading the clock at every step.

use crate::runtime::{Context, Result};

const WORK_PER_CHECK: usize = 4 << 10;

pub(super) struct Pace<'c> {
    ctx: Context<'c>,
    unchecked: usize,
}

impl<'c> Pace<'c> {
    pub(super) fn new(ctx: &Context<'c>) -> Self {
        Pace { ctx: *ctx, unchecked: 0 }
    }

    /// Counts a step over this many edges.
    #[inline]
    pub(super) fn step(&mut self, edges: usize) -> Result<()> {
        self.step_holding(edges, 0)
    }

    /// Likewise, for a loop whose vectors outside the pool have grown to this many bytes.
    #[inline]
    pub(super) fn step_holding(&mut self, edges: usize, bytes: usize) -> Result<()> {
        self.unchecked += edges + 1;
        if self.unchecked < WORK_PER_CHECK { Ok(()) } else { self.check(bytes) }
    }

    #[cold]
    fn check(&mut self, bytes: usize) -> Result<()> {
        self.unchecked = 0;
        self.ctx.check_cancelled()?;
        self.ctx.check_room::<u8>(bytes)
    }
}
