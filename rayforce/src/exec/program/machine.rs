//! Runs a program on one thread, a morsel at a time.

use std::ops::Range;

use smallvec::SmallVec;

use super::{Instruction, Program, Register};
use crate::data::{self, Layout, MORSEL, Mask, Vector, morsels};
use crate::exec::flow::{Flow, Source};
use crate::kernel::{MAX_ARGS, Shortcut};
use crate::runtime::simd::vectorized;
use crate::runtime::{Context, Controls, Result};

impl Program {
    /// A machine for one thread, which will be given ranges of at most `most_rows`.
    pub(in crate::exec) fn machine<'p>(
        &'p self,
        ctx: &Context<'p>,
        most_rows: usize,
    ) -> Machine<'p> {
        let mut registers: Vec<Vector<'_>> =
            std::iter::repeat_with(Vector::default).take(self.registers).collect();
        for instruction in &self.code {
            if let Instruction::Compute { flow, out, .. } = instruction
                && let Some(value) = flow.as_constant()
            {
                registers[*out].splat(value, flow.layout, most_rows.min(MORSEL));
            }
        }
        Machine {
            program: self,
            controls: ctx.controls(),
            registers,
            start: 0,
            len: 0,
            is_filtered: false,
            only_filter: None,
            rejected: Mask::NONE,
            lists: data::Register::default(),
        }
    }
}

/// A program's registers. After a morsel has run, it lends the outputs.
pub(in crate::exec) struct Machine<'p> {
    program: &'p Program,
    controls: &'p Controls,
    registers: Vec<Vector<'p>>,
    start: usize,
    len: usize,
    /// Set once a filter has dropped rows: `lists` then has those that remain.
    is_filtered: bool,
    /// If just one has: the rows that it kept, and how many it saw.
    only_filter: Option<(Mask, usize)>,
    /// Lanes whose rows a filter rejected. Their outputs are arbitrary.
    pub(in crate::exec) rejected: Mask,
    /// The lanes that remain, and room to list the next.
    lists: data::Register,
}

fn lanes_in(lists: &data::Register, len: usize) -> &[u16] {
    &bytemuck::cast_slice(lists.words())[..len]
}

impl<'p> Machine<'p> {
    pub(in crate::exec) fn len(&self) -> usize {
        self.len
    }

    /// The source's rows that are in these lanes.
    pub(in crate::exec) fn rows(&self, lanes: &Mask) -> impl Iterator<Item = u64> {
        let kept = self.is_filtered.then(|| lanes_in(&self.lists, self.len));
        lanes
            .iter()
            .map(move |lane| (self.start + kept.map_or(lane, |kept| kept[lane].into())) as u64)
    }

    /// The morsel's first row, and those from there that were kept.
    pub(in crate::exec) fn kept(&self) -> (usize, Mask) {
        let kept = match (self.is_filtered, self.only_filter) {
            (false, _) => Mask::first(self.len),
            (_, Some((kept, _))) => kept,
            _ => Mask::of_lanes(lanes_in(&self.lists, self.len)),
        };
        (self.start, kept)
    }

    pub(in crate::exec) fn output(&self, index: usize) -> &Vector<'p> {
        &self.registers[self.program.outputs[index]]
    }

    /// Runs each morsel of `rows`, and hands those that keep any row to `sink`.
    pub(in crate::exec) fn run(
        &mut self,
        rows: Range<usize>,
        sink: &mut dyn FnMut(&Machine<'p>) -> Result<()>,
    ) -> Result<()> {
        morsels(rows).try_for_each(|rows| if self.run_morsel(rows)? { sink(self) } else { Ok(()) })
    }

    fn run_morsel(&mut self, rows: Range<usize>) -> Result<bool> {
        self.controls.check()?;
        (self.start, self.len, self.is_filtered) = (rows.start, rows.len(), false);
        let (code, mut passed, mut next) = (&self.program.code, Mask::ALL, 0);
        while let Some(instruction) = code.get(next) {
            next += 1;
            match instruction {
                Instruction::Compute { flow, reads, out } => self.compute(flow, reads, *out)?,
                Instruction::Shortcut { ahead } => {
                    next += self.take_shortcut(&code[next + ahead - 1]).map_or(0, |()| *ahead)
                }
                Instruction::Filter { condition, live, waits_above } => {
                    passed &= self.registers[*condition].truths();
                    match passed.count() {
                        0 => return Ok(false),
                        count if count == self.len || count * 8 > self.len * waits_above => {}
                        _ => {
                            self.keep(&std::mem::replace(&mut passed, Mask::ALL), live);
                            self.prefetch_for(&code[next..]);
                        }
                    }
                }
            }
        }
        if self.program.may_keep_rejected {
            self.rejected = !passed & Mask::first(self.len);
        }
        Ok(true)
    }

    fn keep(&mut self, passed: &Mask, live: &[(Register, Layout)]) {
        let [lanes, buffer, ..]: &mut [[u16; MORSEL]; 4] =
            bytemuck::cast_mut(self.lists.words_mut());
        let kept = passed.lanes(if self.is_filtered { buffer } else { lanes });
        live.iter()
            .for_each(|&(register, layout)| self.registers[register].retain(passed, kept, layout));
        self.only_filter = (!self.is_filtered).then_some((*passed, self.len));
        self.len = kept.len();
        if std::mem::replace(&mut self.is_filtered, true) {
            (0..self.len).for_each(|to| lanes[to] = lanes[usize::from(buffer[to])]);
        }
    }

    /// If few rows are left, asks for all that the next steps read of them, so that the misses
    /// overlap.
    fn prefetch_for(&self, later: &[Instruction]) {
        const FEW: usize = MORSEL / 16;
        let mut filters = 0;
        for instruction in later.iter().take_while(|_| self.len <= FEW) {
            match instruction {
                Instruction::Filter { .. } if filters == 1 => break,
                Instruction::Filter { .. } => filters += 1,
                Instruction::Compute { flow, .. } if let Source::Column(column) = &flow.source => {
                    column.prefetch_lanes(self.start, lanes_in(&self.lists, self.len))
                }
                _ => {}
            }
        }
    }

    fn take_shortcut(&mut self, test: &Instruction) -> Option<()> {
        let Instruction::Compute { flow, out, .. } = test else { return None };
        let (Source::Kernel(kernel), false) = (&flow.source, self.is_filtered) else { return None };
        let (rows, result) = (self.start..self.start + self.len, &mut self.registers[*out]);
        let column = |at: usize| flow.args[at].origin();
        match kernel.shortcut.as_ref()? {
            Shortcut::Within(at, intervals) => column(*at)?.test_within(rows, intervals, result),
            &Shortcut::Less { pair: [a, b], negated } => {
                column(a)?.test_less(column(b)?, rows, result)?;
                result.bits = if negated { !result.bits } else { result.bits };
                Some(())
            }
        }
    }

    fn compute(&mut self, flow: &'p Flow, reads: &[Register], out: Register) -> Result<()> {
        let (start, len) = (self.start, self.len);
        let lanes = self.is_filtered.then(|| lanes_in(&self.lists, len));
        let (before, rest) = self.registers.split_at_mut(out);
        let (result, after) = rest.split_first_mut().expect("the register exists");
        let read = |index: usize| {
            before.get(reads[index]).unwrap_or_else(|| &after[reads[index] - out - 1])
        };
        match (&flow.source, lanes) {
            (Source::Constant(value), _) => result.resize_constant(len, !value.is_null()),
            (Source::Column(column), None) => column.read(start..start + len, result),
            (Source::Column(column), Some(lanes)) => match &self.only_filter {
                // Packing a whole morsel is quicker than picking most of it.
                Some((kept, all)) if flow.layout == Layout::Words && 2 * len > *all => {
                    column.read(start..start + all, result);
                    result.retain(kept, lanes, flow.layout);
                }
                _ => column.read_lanes(start, lanes, result),
            },
            (Source::RowNumber(_), _) => {
                result.reset(len);
                let numbers = result.words_mut::<u64>().iter_mut();
                vectorized!(match lanes {
                    Some(lanes) => numbers
                        .zip(lanes)
                        .for_each(|(row, &lane)| *row = start as u64 + u64::from(lane)),
                    None =>
                        numbers.enumerate().for_each(|(lane, row)| *row = (start + lane) as u64),
                });
            }
            (Source::Gather(column), _) => {
                column.gather(read(0).words(), result);
                result.valid &= read(0).valid;
            }
            (Source::Decode(dictionary), _) => {
                result.reset(len);
                result.valid = read(0).valid;
                read(0)
                    .words::<u64>()
                    .iter()
                    .for_each(|&code| result.texts.lend(dictionary.bytes(code as usize)));
            }
            (Source::Kernel(kernel), _) => {
                let args: SmallVec<[_; MAX_ARGS]> = (0..flow.args.len()).map(read).collect();
                let guard = flow.guard.as_ref().map_or(Mask::ALL, |_| read(args.len()).truths());
                kernel.run(&args, len, guard, result)?;
            }
        }
        Ok(())
    }
}
