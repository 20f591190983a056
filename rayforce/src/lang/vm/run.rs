//! The machine. A lambda that calls a lambda uses no native stack.

use std::error::Error;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, LazyLock};
use std::time::Instant;

use rayforce_syntax::Builtin;

use super::{Code, Instruction, Name, Operand, Visible, is_set, unset};
use crate::data::{Sym, Value};
use crate::lang::callable::Callee;
use crate::lang::{Session, code, functions, query};
use crate::plan::suggestion;
use crate::runtime::{ErrorKind, RayError, Result, bail, error};

/// How often `map`, `eval`, queries and the like may nest, each starting the machine again.
const MAX_RUNS: usize = 100;
const TICKS_PER_CHECK: u32 = 1024;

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
        other => other.as_f64() != Some(0.0),
    })
}

/// A call in progress. The function is on the stack just below `base`, and its slots from there.
struct Machine {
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

/// What the machine does on atoms that is too common to leave to a kernel. `None` leaves it.
#[inline(always)]
fn quickly(operator: Builtin, a: &Value, b: &Value) -> Option<Value> {
    use Builtin::*;
    fn compared<T: PartialOrd>(operator: Builtin, a: T, b: T) -> Option<Value> {
        Some(Value::B8(match operator {
            Eq => a == b,
            Ne => a != b,
            Lt => a < b,
            Le => a <= b,
            Gt => a > b,
            Ge => a >= b,
            _ => return None,
        }))
    }
    match (a, b, operator) {
        (&Value::I64(a), &Value::I64(b), _) => match operator {
            Add => a.checked_add(b).map(Value::I64),
            Subtract => a.checked_sub(b).map(Value::I64),
            Multiply => a.checked_mul(b).map(Value::I64),
            FloorDivide if b > 0 => Some(Value::I64(a.div_euclid(b))),
            Remainder if b > 0 => Some(Value::I64(a.rem_euclid(b))),
            _ => compared(operator, a, b),
        },
        (&Value::F64(a), &Value::F64(b), _) => match operator {
            Add => Some(Value::F64(a + b)),
            Subtract => Some(Value::F64(a - b)),
            Multiply => Some(Value::F64(a * b)),
            Divide => Some(Value::F64(a / b)),
            _ => compared(operator, a, b),
        },
        (Value::B8(a), Value::B8(b), And | Or) => {
            Some(Value::B8(if operator == And { a & b } else { a | b }))
        }
        _ => None,
    }
}

fn nanos_since_start() -> i64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as i64
}

impl Session {
    /// Calls any function.
    pub(in crate::lang) fn apply(&mut self, function: &Value, args: &[Value]) -> Result<Value> {
        self.tick()?;
        match Callee::of(function) {
            Some(Callee::Closure { lambda, captured, .. }) => {
                check_arity(lambda.params.len(), args.len())?;
                self.run(lambda.code().clone(), function, &mut args.iter().chain(captured))
            }
            Some(&Callee::Builtin(builtin)) => match args {
                [a, b] if let Some(value) = quickly(builtin, a, b) => Ok(value),
                _ => self.builtin(builtin, args),
            },
            Some(Callee::Native(native)) => native.call(self, args),
            Some(Callee::Form(name)) => {
                let (call, source) = code::call_of(name, args);
                query::run(self, &call, &source, &[])
            }
            Some(Callee::Host { name, body }) => catch_unwind(AssertUnwindSafe(|| body(args)))
                .unwrap_or_else(|panic| Err(RayError::of_panic(name, &*panic))),
            None => bail!(Type, "expected a function, found `{}`", functions::type_name(function)),
        }
    }

    /// Counts one more level of native recursion while `work` runs.
    #[inline]
    pub(in crate::lang) fn nested<T>(
        &mut self,
        work: impl FnOnce(&mut Session) -> Result<T>,
    ) -> Result<T> {
        if self.vm.runs == MAX_RUNS || self.vm.depth >= self.limits.depth {
            bail!(
                Limit,
                "calls through functions such as `map` and `eval` may nest {} deep",
                MAX_RUNS.min(self.limits.depth)
            );
        }
        let depth = self.vm.depth;
        (self.vm.runs, self.vm.depth) = (self.vm.runs + 1, depth + 1);
        let result = work(self);
        (self.vm.runs, self.vm.depth) = (self.vm.runs - 1, depth);
        result
    }

    #[inline]
    pub(super) fn run(
        &mut self,
        code: Arc<Code>,
        function: &Value,
        slots: &mut dyn Iterator<Item = &Value>,
    ) -> Result<Value> {
        self.nested(|session| {
            let mut stack = session.vm.spare_stacks.pop().unwrap_or_default();
            stack.push(function.clone());
            slots.for_each(|value| stack.push(value.clone()));
            stack.resize_with(1 + code.slots, unset);
            let mut machine = Machine {
                stack,
                code,
                next: 0,
                base: 1,
                callers: Vec::new(),
                handlers: Vec::new(),
            };
            let result = loop {
                match machine.resume(session) {
                    Ok(value) => break Ok(value),
                    Err(error) => {
                        if let Err(error) = machine.recover(session, error) {
                            break Err(error);
                        }
                    }
                }
            };
            machine.stack.clear();
            session.vm.spare_stacks.push(machine.stack);
            result
        })
    }

    #[inline]
    pub(in crate::lang) fn tick(&mut self) -> Result<()> {
        self.vm.ticks = self.vm.ticks.wrapping_add(1);
        if self.vm.ticks.is_multiple_of(TICKS_PER_CHECK) {
            self.context().check_cancelled()
        } else {
            Ok(())
        }
    }

    #[inline]
    fn global(&self, name: &Name) -> Result<Value> {
        match self.globals.find(&name.sym, name.hash).or(name.builtin.as_ref()) {
            Some(value) => Ok(value.clone()),
            None => Err(self.unbound(&name.sym)),
        }
    }

    #[cold]
    fn unbound(&self, name: &str) -> RayError {
        let known = self
            .globals
            .iter()
            .map(|(name, _)| name.as_str())
            .chain(functions::names().into_iter().map(|name| -> &str { name }));
        error!(Name, "`{name}` is not bound{}", suggestion(name, known))
    }
}

#[inline]
fn check_arity(wanted: usize, given: usize) -> Result<()> {
    if wanted != given {
        bail!(Arity, "this lambda takes {wanted} arguments, not {given}");
    }
    Ok(())
}

impl Machine {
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

    /// Runs until the outermost call returns. The common instructions are here, and the rest apart,
    /// which keeps this frame small.
    fn resume(&mut self, session: &mut Session) -> Result<Value> {
        loop {
            let instruction = self.code.instructions[self.next];
            self.next += 1;
            match instruction {
                Instruction::Push(operand) => self.stack.push(self.operand(operand, 1).clone()),
                Instruction::PushIfSet { slot, done } => {
                    let value = self.operand(Operand::Local(slot), 0);
                    if is_set(value) {
                        self.stack.push(value.clone());
                        self.next = done as usize;
                    }
                }
                Instruction::Global(name) => {
                    self.stack.push(session.global(&self.code.names[name as usize])?)
                }
                Instruction::SetLocal(slot) => {
                    self.stack[self.base + slot as usize] = self.top().clone()
                }
                Instruction::Pop => drop(self.pop()),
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
                    let value =
                        match quickly(operator, a, b).filter(|_| !session.globals.hides_operator) {
                            Some(value) => value,
                            None => self.operate(session, name, [a, b])?,
                        };
                    self.stack.truncate(self.stack.len() - of_a - of_b);
                    self.stack.push(value);
                }
                Instruction::Call(count) => self.call(session, count as usize)?,
                Instruction::Return => {
                    let value = self.pop();
                    while self
                        .handlers
                        .pop_if(|handler| handler.callers == self.callers.len())
                        .is_some()
                    {}
                    self.stack.truncate(self.base - 1);
                    if !self.leave(session) {
                        return Ok(value);
                    }
                    self.stack.push(value);
                }
                rare => self.step(session, rare)?,
            }
        }
    }

    #[inline(never)]
    fn operate(&self, session: &mut Session, name: u32, args: [&Value; 2]) -> Result<Value> {
        let function = session.global(&self.code.names[name as usize])?;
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
        if self.code.slots > count {
            let captured = captured.to_vec();
            self.stack.extend(captured);
            self.stack.resize_with(base + self.code.slots, unset);
        }
        self.callers.push(Caller { code, next: self.next, base: self.base });
        (self.next, self.base) = (0, base);
        Ok(())
    }

    /// Goes back to the caller, if there is one.
    #[inline(always)]
    fn leave(&mut self, session: &mut Session) -> bool {
        let Some(Caller { code, next, base }) = self.callers.pop() else { return false };
        if let Some(code) = code {
            self.code = code;
        }
        (self.next, self.base) = (next, base);
        session.vm.depth -= 1;
        true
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
            Instruction::SetGlobal(name) => {
                let value = self.top().clone();
                return session.assign(&self.code.names[name as usize].sym, value);
            }
            Instruction::Unset(slot) => {
                self.stack[self.base + slot as usize] = unset();
                return Ok(());
            }
            Instruction::Decide { truth, done } => {
                if !(self.top().dtype().is_number()
                    && !self.top().is_null()
                    && is_true(self.top())? == truth)
                {
                    return Ok(());
                }
                self.stack.truncate(self.stack.len() - 2);
                self.next = done as usize;
                Value::B8(truth)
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
