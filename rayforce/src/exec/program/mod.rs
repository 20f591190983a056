//! Register bytecode: filters and flows, fused into one pass over each morsel.

mod machine;

pub(super) use machine::Machine;
use smallvec::SmallVec;

use super::flow::{Flow, Source};
use super::memo::Memo;
use crate::data::Layout;
use crate::kernel::Shortcut;

type Register = usize;
type Few<T> = SmallVec<[T; 16]>;

pub(super) struct Program {
    code: Vec<Instruction>,
    outputs: SmallVec<[Register; 4]>,
    registers: usize,
    may_keep_rejected: bool,
}

enum Instruction {
    /// The guard, if the flow has one, is the last of `reads`.
    Compute { flow: Flow, reads: SmallVec<[Register; 4]>, out: Register },
    /// Tries to do the test that is this far ahead on its stored columns, and then skips past it.
    Shortcut { ahead: usize },
    Filter {
        condition: Register,
        /// What is still needed after the filter, and must lose the same lanes.
        live: SmallVec<[(Register, Layout); 2]>,
        /// If more than this many eighths pass, what follows is so cheap that it may as well see
        /// every lane.
        waits_above: usize,
    },
}

impl Instruction {
    fn reads(&self) -> &[Register] {
        match self {
            Instruction::Compute { reads, .. } => reads,
            Instruction::Shortcut { .. } => &[],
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

fn has_shortcut(flow: &Flow) -> bool {
    let is_narrow = |arg: &Flow| matches!(&arg.source, Source::Column(column) if column.is_narrow() && column.dtype().is_float() == arg.dtype.is_float());
    match &flow.source {
        Source::Kernel(kernel) => match kernel.shortcut {
            Some(Shortcut::Within(at, _)) => is_narrow(&flow.args[at]),
            Some(Shortcut::Less { .. }) => flow.args.iter().all(is_narrow),
            None => false,
        },
        _ => false,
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
        if !has_shortcut(flow) {
            let reads = flow.args.iter().chain(&flow.guard).map(|arg| self.emit(arg)).collect();
            return self.push(flow, reads);
        }
        // Nothing else may count on the arguments, since they may be skipped.
        self.code.push(Instruction::Shortcut { ahead: flow.args.len() + 1 });
        let reads = flow.args.iter().map(|arg| {
            let out = self.code.len();
            self.code.push(Instruction::Compute { flow: arg.clone(), reads: SmallVec::new(), out });
            out
        });
        let reads = reads.collect();
        self.push(flow, reads)
    }

    fn push(&mut self, flow: &Flow, reads: SmallVec<[Register; 4]>) -> Register {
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
                waits_above: 8,
            });
        }
        let outputs = outputs.into_iter().map(|flow| compiler.emit(flow)).collect();
        let mut program =
            Program { code: compiler.code, outputs, registers: 0, may_keep_rejected: false };
        program.mark_waits();
        program.share_registers();
        program
    }

    /// Lets a few rejected rows stay in their lanes, for a sink that can skip them.
    pub(super) fn keeping_rejected(mut self) -> Program {
        let last = self.code.iter().rposition(|step| matches!(step, Instruction::Filter { .. }));
        if let Some([Instruction::Filter { waits_above, .. }, rest @ ..]) =
            last.map(|at| &mut self.code[at..])
            && rest.iter().all(Instruction::is_cheap)
        {
            (*waits_above, self.may_keep_rejected) = (6, true);
        }
        self
    }

    fn mark_waits(&mut self) {
        let mut cheap_to_next_filter = false;
        for instruction in self.code.iter_mut().rev() {
            match instruction {
                Instruction::Filter { waits_above, .. } => {
                    *waits_above =
                        if std::mem::replace(&mut cheap_to_next_filter, true) { 1 } else { 8 }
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
            let mut born = None;
            match instruction {
                Instruction::Compute { flow, reads, out } => {
                    born = flow.as_constant().is_none().then_some((at, flow.layout));
                    assigned[at] = born.and_then(|_| free.pop()).unwrap_or(self.registers);
                    self.registers = self.registers.max(assigned[at] + 1);
                    reads.iter_mut().chain([out]).for_each(|value| *value = assigned[*value]);
                }
                Instruction::Shortcut { .. } => {}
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
}
