//! The machine. A lambda that calls a lambda uses no native stack.

use std::error::Error;
use std::fmt;
use std::sync::{Arc, LazyLock};
use std::time::Instant;

use super::atoms::{Atom, cut_to, push_clone, quickly};
use super::calls::check_arity;
use super::{Code, Instruction, Operand, Visible, is_set, unset};
use crate::data::{Sym, Value};
use crate::lang::callable::Callee;
use crate::lang::{Session, code, functions, query};
use crate::runtime::{ErrorKind, RayError, Result, bail};

/// The cause of the error that a vector as a test gives. A query then calls the lambda row by row.
#[derive(Debug)]
pub(in crate::lang) struct VectorTest;

impl fmt::Display for VectorTest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("outside a query, it must be an atom")
    }
}

impl Error for VectorTest {}

#[inline]
pub(in crate::lang) fn is_true(test: &Value) -> Result<bool> {
    Ok(match test {
        Value::B8(truth) => *truth,
        Value::Null(_) => false,
        Value::Vector(_) => {
            return Err(RayError::caused_by(ErrorKind::Type, "this test is a vector", VectorTest));
        }
        Value::Decimal(decimal) => decimal.units() != 0,
        other => other.as_f64() != Some(0.0),
    })
}

/// A call in progress. The function is on the stack just below `base`, and its slots from there.
pub(super) struct Machine {
    stack: Vec<Value>,
    code: Arc<Code>,
    next: usize,
    base: usize,
    callers: Vec<Caller>,
    handlers: Vec<Handler>,
}

struct Caller {
    /// None if it is the callee's too.
    code: Option<Arc<Code>>,
    next: usize,
    base: usize,
}

struct Handler {
    start: usize,
    stack: usize,
    callers: usize,
}

fn nanos_since_start() -> i64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as i64
}

impl Machine {
    pub(super) fn new(code: Arc<Code>, function: Value) -> Machine {
        let mut stack = Vec::with_capacity(code.slots + 8);
        stack.push(function);
        Machine { stack, code, next: 0, base: 1, callers: Vec::new(), handlers: Vec::new() }
    }

    /// Runs its code from the start. It may run again, unless this fails.
    #[inline(always)]
    pub(super) fn run(
        &mut self,
        session: &mut Session,
        args: &[Value],
        captured: &[Value],
    ) -> Result<Value> {
        args.iter().for_each(|value| push_clone(&mut self.stack, value));
        self.enter(captured);
        self.next = 0;
        session.nested(|session| {
            while let Err(error) = self.resume(session) {
                self.recover(session, error)?;
            }
            Ok(())
        })?;
        let result = Atom::of(self.top()).map_or_else(|| self.pop(), Atom::value);
        cut_to(&mut self.stack, 1);
        Ok(result)
    }

    /// Fills the slots that follow the arguments.
    #[inline(always)]
    fn enter(&mut self, captured: &[Value]) {
        if self.stack.len() < self.base + self.code.slots {
            captured.iter().for_each(|value| push_clone(&mut self.stack, value));
            self.stack.resize_with(self.base + self.code.slots, unset);
        }
    }

    /// Leaves the top in place of everything from `len` on.
    #[inline(always)]
    fn collapse(&mut self, len: usize) {
        match Atom::of(self.top()) {
            Some(atom) => {
                cut_to(&mut self.stack, len);
                atom.push_onto(&mut self.stack);
            }
            None => {
                let last = self.stack.len() - 1;
                self.stack.swap(len, last);
                cut_to(&mut self.stack, len + 1);
            }
        }
    }

    #[inline(always)]
    fn pop(&mut self) -> Value {
        self.stack.pop().expect("the compiler balances the stack")
    }

    #[inline(always)]
    fn top(&mut self) -> &mut Value {
        self.stack.last_mut().expect("the compiler balances the stack")
    }

    /// `from_top` counts from 1.
    #[inline(always)]
    fn operand(&self, operand: Operand, from_top: usize) -> &Value {
        match operand {
            Operand::Stack => &self.stack[self.stack.len() - from_top],
            Operand::Local(slot) => &self.stack[self.base + slot as usize],
            Operand::Constant(index) => &self.code.constants[index as usize],
        }
    }

    /// Runs until the outermost call has its result on top. The common instructions are here, and the rest apart,
    /// which keeps this frame small.
    fn resume(&mut self, session: &mut Session) -> Result<()> {
        loop {
            let instruction = self.code.instructions[self.next];
            self.next += 1;
            match instruction {
                Instruction::Push(operand) => match Atom::of(self.operand(operand, 1)) {
                    Some(atom) => atom.push_onto(&mut self.stack),
                    None => self.stack.push(self.operand(operand, 1).clone()),
                },
                Instruction::PushIfSet { slot, done } => {
                    let value = self.operand(Operand::Local(slot), 0);
                    if is_set(value) {
                        self.stack.push(value.clone());
                        self.next = done as usize;
                    }
                }
                Instruction::Global(name) => {
                    push_clone(&mut self.stack, session.global(&self.code.names[name as usize])?)
                }
                Instruction::SetLocal(slot) => {
                    self.stack[self.base + slot as usize] = self.top().clone()
                }
                Instruction::SetGlobal(name) => {
                    let value = self.top().clone();
                    session.assign(&self.code.names[name as usize].sym, value)?;
                }
                Instruction::Pop => {
                    let len = self.stack.len();
                    cut_to(&mut self.stack, len - 1);
                }
                Instruction::Jump(to) => self.next = to as usize,
                Instruction::Loop(to) => {
                    session.tick()?;
                    self.next = to as usize;
                }
                Instruction::JumpUnless(to) => {
                    if !is_true(&self.pop())? {
                        self.next = to as usize;
                    }
                }
                Instruction::Countdown(done) => match self.top() {
                    Value::I64(count @ 1..) => *count -= 1,
                    count => match count.as_i64() {
                        Some(n @ 1..) => *count = Value::I64(n - 1),
                        Some(_) => self.next = done as usize,
                        None => bail!(
                            Type,
                            "`times` needs an integer, not `{}`",
                            functions::type_name(count)
                        ),
                    },
                },
                Instruction::Operate { operator, name, a, b } => {
                    let [of_a, of_b] =
                        [a, b].map(|operand| usize::from(matches!(operand, Operand::Stack)));
                    let (a, b) = (self.operand(a, 1 + of_b), self.operand(b, 1));
                    let below = self.stack.len() - of_a - of_b;
                    let Some(atom) =
                        quickly(operator, a, b).filter(|_| !session.globals.hides_operator)
                    else {
                        let value = self.operate(session, name, [a, b])?;
                        cut_to(&mut self.stack, below);
                        self.stack.push(value);
                        continue;
                    };
                    cut_to(&mut self.stack, below);
                    match (atom, self.code.instructions[self.next]) {
                        (Atom::B8(true), Instruction::JumpUnless(_)) => self.next += 1,
                        (Atom::B8(false), Instruction::JumpUnless(to)) => self.next = to as usize,
                        _ => atom.push_onto(&mut self.stack),
                    }
                }
                Instruction::Call(count) => self.call(session, count as usize)?,
                Instruction::Return => {
                    while self
                        .handlers
                        .pop_if(|handler| handler.callers == self.callers.len())
                        .is_some()
                    {}
                    if self.callers.is_empty() {
                        return Ok(());
                    }
                    self.collapse(self.base - 1);
                    self.leave(session);
                }
                rare => self.step(session, rare)?,
            }
        }
    }

    #[inline(never)]
    fn operate(&self, session: &mut Session, name: u32, args: [&Value; 2]) -> Result<Value> {
        let function = session.global(&self.code.names[name as usize])?.clone();
        let value = session.apply(&function, &args.map(Value::clone))?;
        session.admit(&value, &self.stack).map(|()| value)
    }

    #[inline(always)]
    fn call(&mut self, session: &mut Session, count: usize) -> Result<()> {
        let base = self.stack.len() - count;
        let Some(Callee::Closure { lambda, captured, .. }) = Callee::of(&self.stack[base - 1])
        else {
            let value = session.apply(&self.stack[base - 1], &self.stack[base..])?;
            self.stack.truncate(base - 1);
            session.admit(&value, &self.stack)?;
            self.stack.push(value);
            return Ok(());
        };
        check_arity(lambda.params.len(), count)?;
        session.tick()?;
        if session.vm.depth >= session.limits.depth {
            bail!(Limit, "calls may nest {} deep", session.limits.depth);
        }
        session.vm.depth += 1;
        let code = lambda.code();
        let code = (!Arc::ptr_eq(code, &self.code))
            .then(|| std::mem::replace(&mut self.code, code.clone()));
        self.callers.extend(std::iter::once_with(|| Caller {
            code,
            next: self.next,
            base: self.base,
        }));
        (self.next, self.base) = (0, base);
        if self.code.slots > count {
            let captured = captured.to_vec();
            self.enter(&captured);
        }
        Ok(())
    }

    /// Goes back to the caller, if there is one.
    #[inline(always)]
    fn leave(&mut self, session: &mut Session) {
        let Some(Caller { code, next, base }) = self.callers.pop() else { return };
        if let Some(code) = code {
            self.code = code;
        }
        (self.next, self.base) = (next, base);
        session.vm.depth -= 1;
    }

    fn locals(&self, visible: &[Visible]) -> impl Iterator<Item = (Sym, Value)> {
        visible.iter().map(|(name, slots)| {
            let mut values = slots.iter().map(|&slot| self.operand(Operand::Local(slot), 0));
            (name.clone(), values.find(|value| is_set(value)).cloned().unwrap_or_else(unset))
        })
    }

    #[inline(never)]
    fn step(&mut self, session: &mut Session, instruction: Instruction) -> Result<()> {
        let value = match instruction {
            Instruction::Field(name) => {
                let whole = self.pop();
                session.field(&whole, &self.code.names[name as usize].sym)?
            }
            Instruction::PushSelf => self.stack[self.base - 1].clone(),
            Instruction::Unset(slot) => {
                self.stack[self.base + slot as usize] = unset();
                return Ok(());
            }
            Instruction::Decide { truth, done } => {
                let so_far = self.top();
                if so_far.dtype().is_atom() && !so_far.is_null() && is_true(so_far)? == truth {
                    self.next = done as usize;
                }
                return Ok(());
            }
            Instruction::Closure(index) => {
                let (lambda, visible) = &self.code.lambdas[index as usize];
                Callee::closure(
                    lambda.clone(),
                    self.locals(visible).map(|(_, value)| value).collect(),
                )
                .into()
            }
            Instruction::Try(start) => {
                self.handlers.push(Handler {
                    start: start as usize,
                    stack: self.stack.len(),
                    callers: self.callers.len(),
                });
                return Ok(());
            }
            Instruction::EndTry => {
                self.handlers.pop();
                return Ok(());
            }
            Instruction::Handle => match (self.pop(), self.pop()) {
                (handler @ Value::Function(_), error) => {
                    self.stack.extend([handler, error]);
                    return self.call(session, 1);
                }
                (value, _) => value,
            },
            Instruction::StartClock => Value::I64(nanos_since_start()),
            Instruction::StopClock => {
                let (now, _timed) = (nanos_since_start(), self.pop());
                Value::F64((now - self.pop().as_i64().unwrap_or(now)) as f64 / 1e6)
            }
            Instruction::Query(index) | Instruction::Eval(index) => {
                let code =
                    matches!(instruction, Instruction::Eval(_)).then(|| code::unquote(&self.pop()));
                let (node, visible) = &self.code.deferred[index as usize];
                let locals: Vec<_> =
                    self.locals(visible).filter(|(_, value)| is_set(value)).collect();
                match code {
                    Some((node, source)) => session.evaluate(&node, &source, &locals)?,
                    None => query::run(session, node, &self.code.source, &locals)?,
                }
            }
            Instruction::Fail(index) => return Err(self.code.errors[index as usize].clone()),
            _ => unreachable!("`resume` runs the others"),
        };
        session.admit(&value, &self.stack)?;
        self.stack.push(value);
        Ok(())
    }

    /// Goes to the innermost `try`'s handler, or gives the error back.
    #[cold]
    fn recover(&mut self, session: &mut Session, error: RayError) -> Result<()> {
        let error = self.code.source.blame(error, self.code.spans[self.next - 1]);
        let Some(handler) =
            self.handlers.pop().filter(|_| session.context().check_cancelled().is_ok())
        else {
            return Err(error);
        };
        while self.callers.len() > handler.callers {
            self.leave(session);
        }
        self.stack.truncate(handler.stack);
        self.stack.push(functions::caught(&error));
        self.next = handler.start;
        Ok(())
    }
}
