//! Calls of functions from Rust, and the limits that every call is under.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::Name;
use super::atoms::quickly;
use super::run::Machine;
use crate::data::Value;
use crate::lang::callable::Callee;
use crate::lang::{Session, code, functions, query};
use crate::plan::suggestion;
use crate::runtime::{RayError, Result, bail, error};

/// How often `map`, `eval`, queries and the like may nest, each starting the machine again.
const MAX_RUNS: usize = 100;
const TICKS_PER_CHECK: u32 = 1024;

/// A function that is called many times. A lambda keeps one machine for them all.
pub(in crate::lang) struct Repeated<'f> {
    function: &'f Value,
    lambda: Option<(Machine, usize, &'f [Value])>,
}

impl<'f> Repeated<'f> {
    pub(in crate::lang) fn new(function: &'f Value) -> Repeated<'f> {
        let lambda = match Callee::of(function) {
            Some(Callee::Closure { lambda, captured, .. }) => Some((
                Machine::new(lambda.code().clone(), function.clone()),
                lambda.params.len(),
                &captured[..],
            )),
            _ => None,
        };
        Repeated { function, lambda }
    }

    #[inline]
    pub(in crate::lang) fn call(&mut self, session: &mut Session, args: &[Value]) -> Result<Value> {
        let Some((machine, arity, captured)) = &mut self.lambda else {
            return session.apply(self.function, args);
        };
        check_arity(*arity, args.len())?;
        session.tick()?;
        machine.run(session, args, captured)
    }
}

impl Session {
    /// Calls any function.
    pub(in crate::lang) fn apply(&mut self, function: &Value, args: &[Value]) -> Result<Value> {
        self.tick()?;
        match Callee::of(function) {
            Some(Callee::Closure { .. }) => Repeated::new(function).call(self, args),
            Some(&Callee::Builtin(builtin)) => match args {
                [a, b] if let Some(atom) = quickly(builtin, a, b) => Ok(atom.value()),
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
    pub(in crate::lang) fn tick(&mut self) -> Result<()> {
        self.vm.ticks = self.vm.ticks.wrapping_add(1);
        if self.vm.ticks.is_multiple_of(TICKS_PER_CHECK) {
            self.context().check_cancelled()
        } else {
            Ok(())
        }
    }

    #[inline]
    pub(super) fn global<'s>(&'s self, name: &'s Name) -> Result<&'s Value> {
        match self.globals.find(&name.sym, name.hash).or(name.builtin.as_ref()) {
            Some(value) => Ok(value),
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
pub(super) fn check_arity(wanted: usize, given: usize) -> Result<()> {
    if wanted != given {
        bail!(Arity, "this lambda takes {wanted} arguments, not {given}");
    }
    Ok(())
}
