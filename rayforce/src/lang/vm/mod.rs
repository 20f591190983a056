//! Compiles expressions to bytecode for a stack machine, and runs it.

mod atoms;
mod calls;
mod compile;
mod forms;
mod run;
mod scopes;

use std::sync::Arc;

use rayforce_syntax::{Builtin, ByteSpan};

use super::callable::Lambda;
use super::script::Source;
use super::{Locals, Node, Session};
use crate::data::{Sym, Value};
use crate::runtime::{RayError, Result};

pub(super) use calls::Repeated;
pub(super) use forms::SPECIAL_FORMS;
pub(super) use run::{VectorTest, is_true};
pub(super) use scopes::mentions;

/// What a session keeps between runs of the machine.
#[derive(Default)]
pub(super) struct State {
    /// Calls of lambdas in progress.
    depth: usize,
    /// Runs of the machine in progress, each of which uses the native stack.
    runs: usize,
    /// Counts calls and turns of loops, to check the limits now and then.
    ticks: u32,
    pub(super) uncounted_bytes: usize,
    /// Whether a query is trying a function on whole columns, and would call it for each row instead.
    pub(super) is_on_columns: bool,
}

/// The body of a lambda, or one expression.
#[derive(Default)]
pub(super) struct Code {
    instructions: Vec<Instruction>,
    spans: Vec<ByteSpan>,
    constants: Vec<Value>,
    names: Vec<Name>,
    lambdas: Vec<(Arc<Lambda>, Vec<Visible>)>,
    /// Forms that are interpreted from their trees, with the locals that they may see.
    deferred: Vec<(Node, Vec<Visible>)>,
    /// Mistakes in forms, raised only if they are reached.
    errors: Vec<RayError>,
    /// The parameters, the captured values, then every `let`.
    slots: usize,
    source: Source,
}

struct Name {
    sym: Sym,
    hash: u64,
    /// What it means unless a variable hides it.
    builtin: Option<Value>,
}

/// A local's name, and the slots that may hold it, innermost first.
type Visible = (Sym, Vec<u32>);

/// Every jump holds the position to go to.
#[derive(Clone, Copy)]
enum Instruction {
    Push(Operand),
    /// Pushes a slot and jumps, if a `let` has set it.
    PushIfSet {
        slot: u32,
        done: u32,
    },
    Global(u32),
    /// Replaces the top with its part of this name.
    Field(u32),
    PushSelf,
    /// These two leave the value on the stack.
    SetGlobal(u32),
    SetLocal(u32),
    Unset(u32),
    Pop,
    Jump(u32),
    /// Jumps back.
    Loop(u32),
    JumpUnless(u32),
    /// In `and` or `or`: jumps if the top is an atom with this truth.
    Decide {
        truth: bool,
        done: u32,
    },
    /// Lowers the count on top, or jumps if it is used up.
    Countdown(u32),
    /// Pops the arguments, and the function under them.
    Call(u32),
    /// Calls the operator that has this name, unless a variable hides it.
    Operate {
        operator: Builtin,
        name: u32,
        a: Operand,
        b: Operand,
    },
    Closure(u32),
    Return,
    Try(u32),
    EndTry,
    /// Pops a handler, and the error under it.
    Handle,
    StartClock,
    StopClock,
    Query(u32),
    /// Pops code, and evaluates it among the locals of a deferred form.
    Eval(u32),
    Fail(u32),
}

#[derive(Clone, Copy)]
enum Operand {
    Stack,
    Local(u32),
    Constant(u32),
}

/// What a slot holds before its `let` has run. No text spells an empty name.
fn unset() -> Value {
    Value::Name(Sym::default())
}

fn is_set(value: &Value) -> bool {
    !matches!(value, Value::Name(name) if name.is_empty())
}

/// Whether a call of this name may leave some arguments unevaluated, or bind a name.
pub(super) fn is_special(name: &str) -> bool {
    matches!(name, "set" | "eval") || SPECIAL_FORMS.iter().any(|(form, _)| *form == name)
}

/// The builtins that the machine computes itself on two `i64`s or two `f64`s.
pub(super) fn operator(name: &str) -> Option<Builtin> {
    use Builtin::*;
    [Add, Subtract, Multiply, Divide, FloorDivide, Remainder, Eq, Ne, Lt, Le, Gt, Ge]
        .into_iter()
        .find(|builtin| builtin.name() == name)
}

impl Session {
    pub(super) fn on_columns<T>(
        &mut self,
        is_on_columns: bool,
        work: impl FnOnce(&mut Session) -> T,
    ) -> T {
        let outer = std::mem::replace(&mut self.vm.is_on_columns, is_on_columns);
        let result = work(self);
        self.vm.is_on_columns = outer;
        result
    }

    pub(super) fn evaluate(
        &mut self,
        node: &Node,
        source: &Source,
        locals: &Locals,
    ) -> Result<Value> {
        let names: Vec<Sym> = locals.iter().map(|(name, _)| name.clone()).collect();
        let code = compile::expression(node, source, &names);
        let values: Vec<Value> = locals.iter().map(|(_, value)| value.clone()).collect();
        run::Machine::new(Arc::new(code), Value::NULL).run(self, &values, &[])
    }
}

impl Lambda {
    #[inline]
    fn code(&self) -> &Arc<Code> {
        self.code.get_or_init(|| Arc::new(compile::lambda(self)))
    }

    /// The captured locals that were set, by name.
    pub(super) fn locals(&self, captured: &[Value]) -> Vec<(Sym, Value)> {
        self.captures
            .iter()
            .cloned()
            .zip(captured.iter().cloned())
            .filter(|(_, value)| is_set(value))
            .collect()
    }
}
