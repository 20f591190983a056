//! Register bytecode: filters and flows, fused into one pass over each morsel.

use std::ops::Range;

use smallvec::SmallVec;

use super::flow::{Flow, Source};
use super::memo::Memo;
use crate::data::word::Interval;
use crate::data::{self, Column, Layout, MORSEL, Mask, Vector, morsels};
use crate::kernel::MAX_ARGS;
use crate::runtime::simd::vectorized;
use crate::runtime::{Context, Controls, Result};

type Register = usize;
type Few<T> = SmallVec<[T; 16]>;

pub(super) struct Program {
    code: Vec<Instruction>,
    outputs: SmallVec<[Register; 4]>,
    registers: usize,
}

enum Instruction {
    /// The guard, if the flow has one, is the last of `reads`.
    Compute { flow: Flow, reads: SmallVec<[Register; 4]>, out: Register },
    /// Whether a stored number is within an interval.
    Within { column: Column, interval: Interval, out: Register },
    Filter {
        condition: Register,
        /// What is still needed after the filter, and must lose the same lanes.
        live: SmallVec<[(Register, Layout); 2]>,
        /// The next filter is so cheap that it may as well test every lane.
        may_wait: bool,
    },
}

impl Instruction {
    fn reads(&self) -> &[Register] {
        match self {
            Instruction::Compute { reads, .. } => reads,
            Instruction::Within { .. } => &[],
            Instruction::Filter { condition, .. } => std::slice::from_ref(condition),
        }
    }

    /// Whether running it on rows that are already rejected is harmless and nearly free.
    fn is_cheap(&self) -> bool {
        let Instruction::Compute { flow, .. } = self else { return true };
        let is_flat = |flow: &Flow| matches!(flow.layout, Layout::Bits | Layout::Words);
        let is_plain = match &flow.source {
            Source::Gather(_) => false,
            Source::Kernel(kernel) => !kernel.fallible && !kernel.costly,
            _ => true,
        };
        is_plain && is_flat(flow) && flow.args.iter().all(is_flat)
    }
}

/// Lists instructions, each with its own position as its register.
struct Compiler {
    code: Vec<Instruction>,
    emitted: Memo<usize, Register>,
}

impl Compiler {
    fn emit(&mut self, flow: &Flow) -> Register {
        if let Some(&register) = self.emitted.get(&flow.id()) {
            return register;
        }
        if let Source::Kernel(kernel) = &flow.source
            && let Some((at, interval)) = kernel.tests_within
            && let Source::Column(column) = &flow.args[at].source
        {
            let out = self.code.len();
            self.code.push(Instruction::Within { column: column.clone(), interval, out });
            self.emitted.insert(flow.id(), out);
            return out;
        }
        let mut reads = SmallVec::new();
        for arg in flow.args.iter().chain(&flow.guard) {
            reads.push(self.emit(arg));
        }
        let out = self.code.len();
        self.code.push(Instruction::Compute { flow: flow.clone(), reads, out });
        // A constant is filled once and never filtered, so each reader gets its own.
        if flow.as_constant().is_none() {
            self.emitted.insert(flow.id(), out);
        }
        out
    }
}

impl Program {
    /// Each flow is computed as late as it can be, so it sees only the rows that were kept so far.
    pub(super) fn new<'f>(
        filters: &[Flow],
        outputs: impl IntoIterator<Item = &'f Flow>,
    ) -> Program {
        let mut compiler = Compiler { code: Vec::with_capacity(8), emitted: Memo::default() };
        for filter in filters {
            let condition = compiler.emit(filter);
            compiler.code.push(Instruction::Filter {
                condition,
                live: SmallVec::new(),
                may_wait: false,
            });
        }
        let outputs = outputs.into_iter().map(|flow| compiler.emit(flow)).collect();
        let mut program = Program { code: compiler.code, outputs, registers: 0 };
        program.mark_waits();
        program.share_registers();
        program
    }

    fn mark_waits(&mut self) {
        let mut cheap_to_next_filter = false;
        for instruction in self.code.iter_mut().rev() {
            match instruction {
                Instruction::Filter { may_wait, .. } => {
                    *may_wait = std::mem::replace(&mut cheap_to_next_filter, true)
                }
                _ => cheap_to_next_filter &= instruction.is_cheap(),
            }
        }
    }

    /// Reuses a register once its value is dead, which keeps a long program in the L1 cache.
    fn share_registers(&mut self) {
        let mut last_read = Few::from_elem(0, self.code.len());
        for (at, instruction) in self.code.iter().enumerate() {
            instruction.reads().iter().for_each(|&value| last_read[value] = at);
        }
        self.outputs.iter().for_each(|&value| last_read[value] = usize::MAX);

        let (mut assigned, mut free) = (Few::from_elem(0, self.code.len()), Few::new());
        let mut alive: Few<(usize, Layout)> = Few::new();
        for (at, instruction) in self.code.iter_mut().enumerate() {
            let born = match instruction {
                Instruction::Compute { flow, .. } if flow.as_constant().is_none() => {
                    Some((at, flow.layout))
                }
                Instruction::Within { .. } => Some((at, Layout::Bits)),
                _ => None,
            };
            if let Instruction::Compute { out, .. } | Instruction::Within { out, .. } = instruction
            {
                assigned[at] = born.and_then(|_| free.pop()).unwrap_or(self.registers);
                (*out, self.registers) = (assigned[at], self.registers.max(assigned[at] + 1));
            }
            match instruction {
                Instruction::Compute { reads, .. } => {
                    reads.iter_mut().for_each(|value| *value = assigned[*value])
                }
                Instruction::Within { .. } => {}
                Instruction::Filter { condition, live, .. } => {
                    *condition = assigned[*condition];
                    let needed = alive.iter().filter(|(value, _)| last_read[*value] > at);
                    live.extend(needed.map(|&(value, layout)| (assigned[value], layout)));
                }
            }
            alive.retain(|&mut (value, _)| {
                free.extend((last_read[value] <= at).then_some(assigned[value]));
                last_read[value] > at
            });
            alive.extend(born);
        }
        self.outputs.iter_mut().for_each(|value| *value = assigned[*value]);
    }

    /// A machine for one thread, which will be given ranges of at most `most_rows`.
    pub(super) fn machine<'p>(&'p self, ctx: &Context<'p>, most_rows: usize) -> Machine<'p> {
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
            lists: data::Register::default(),
        }
    }
}

/// A program's registers. After a morsel has run, it lends the outputs.
pub(super) struct Machine<'p> {
    program: &'p Program,
    controls: &'p Controls,
    registers: Vec<Vector<'p>>,
    start: usize,
    len: usize,
    /// Set once a filter has dropped rows: `lists` then has those that remain.
    is_filtered: bool,
    /// If just one has: the rows that it kept, and how many it saw.
    only_filter: Option<(Mask, usize)>,
    /// Those lanes, and room to list the next.
    lists: data::Register,
}

fn lanes_in(lists: &data::Register, len: usize) -> &[u16] {
    &bytemuck::cast_slice(lists.words())[..len]
}

impl<'p> Machine<'p> {
    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// The source's rows that are in these lanes.
    pub(super) fn rows(&self, lanes: &Mask) -> impl Iterator<Item = u64> {
        let kept = self.is_filtered.then(|| lanes_in(&self.lists, self.len));
        lanes
            .iter()
            .map(move |lane| (self.start + kept.map_or(lane, |kept| kept[lane].into())) as u64)
    }

    /// The morsel's first row, and those from there that were kept.
    pub(super) fn kept(&self) -> (usize, Mask) {
        let kept = match (self.is_filtered, self.only_filter) {
            (false, _) => Mask::first(self.len),
            (_, Some((kept, _))) => kept,
            _ => Mask::of_lanes(lanes_in(&self.lists, self.len)),
        };
        (self.start, kept)
    }

    pub(super) fn output(&self, index: usize) -> &Vector<'p> {
        &self.registers[self.program.outputs[index]]
    }

    /// Runs each morsel of `rows`, and hands those that keep any row to `sink`.
    pub(super) fn run(
        &mut self,
        rows: Range<usize>,
        sink: &mut dyn FnMut(&Machine<'p>) -> Result<()>,
    ) -> Result<()> {
        morsels(rows).try_for_each(|rows| if self.run_morsel(rows)? { sink(self) } else { Ok(()) })
    }

    fn run_morsel(&mut self, rows: Range<usize>) -> Result<bool> {
        self.controls.check()?;
        (self.start, self.len, self.is_filtered) = (rows.start, rows.len(), false);
        let mut passed = Mask::ALL;
        for (at, instruction) in self.program.code.iter().enumerate() {
            match instruction {
                Instruction::Compute { flow, reads, out } => self.compute(flow, reads, *out)?,
                Instruction::Within { column, interval, out } => {
                    self.test_within(column, *interval, *out)
                }
                Instruction::Filter { condition, live, may_wait } => {
                    passed &= self.registers[*condition].truths();
                    match passed.count() {
                        0 => return Ok(false),
                        count if count == self.len || (*may_wait && count * 8 > self.len) => {}
                        _ => {
                            self.keep(&std::mem::replace(&mut passed, Mask::ALL), live);
                            self.prefetch_after(at);
                        }
                    }
                }
            }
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

    /// If few rows are left, asks for all that the next steps read of them, so that the misses overlap.
    fn prefetch_after(&self, filter: usize) {
        const FEW: usize = MORSEL / 16;
        let (later, mut filters) = (&self.program.code[filter + 1..], 0);
        for instruction in later.iter().take_while(|_| self.len <= FEW) {
            match instruction {
                Instruction::Filter { .. } if filters == 1 => break,
                Instruction::Filter { .. } => filters += 1,
                Instruction::Within { column, .. } => {
                    column.prefetch_lanes(self.start, lanes_in(&self.lists, self.len))
                }
                Instruction::Compute { flow, .. } if let Source::Column(column) = &flow.source => {
                    column.prefetch_lanes(self.start, lanes_in(&self.lists, self.len))
                }
                _ => {}
            }
        }
    }

    fn test_within(&mut self, column: &'p Column, interval: Interval, out: Register) {
        let (rows, result) = (self.start..self.start + self.len, &mut self.registers[out]);
        match self.is_filtered.then(|| lanes_in(&self.lists, self.len)) {
            None if column.test_within(rows.clone(), interval, result).is_some() => return,
            None => column.read(rows, result),
            Some(lanes) => column.read_lanes(self.start, lanes, result),
        }
        result.bits = interval.lanes(result.words());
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
