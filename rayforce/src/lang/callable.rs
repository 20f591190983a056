//! Functions as values.

use std::any::Any;
use std::fmt;
use std::sync::{Arc, OnceLock};

use super::Node;
use super::functions::Native;
use super::script::Source;
use super::vm::Code;
use crate::data::{Callable, Function, Sym, Value};
use crate::runtime::Result;

type HostBody = dyn Fn(&[Value]) -> Result<Value> + Send + Sync;

pub(super) enum Callee {
    Closure {
        lambda: Arc<Lambda>,
        captured: Box<[Value]>,
        nesting: usize,
    },
    Native(&'static Native),
    Builtin(rayforce_syntax::Builtin),
    /// A query form, when it is called on values.
    Form(&'static str),
    Host {
        name: Sym,
        body: Arc<HostBody>,
    },
}

/// A `fn` as it is written.
pub(super) struct Lambda {
    pub(super) params: Vec<Sym>,
    /// The enclosing locals that it mentions.
    pub(super) captures: Vec<Sym>,
    pub(super) body: Vec<Node>,
    pub(super) source: Source,
    /// Compiled at the first call.
    pub(super) code: OnceLock<Arc<Code>>,
}

impl Callee {
    #[inline]
    pub(super) fn of(value: &Value) -> Option<&Callee> {
        let Value::Function(Function(function)) = value else { return None };
        (&**function as &dyn Any).downcast_ref()
    }

    pub(super) fn closure(lambda: Arc<Lambda>, captured: Box<[Value]>) -> Callee {
        let held = captured.iter().chain(&*lambda.source.hosts).map(Value::nesting).max();
        Callee::Closure { nesting: 1 + held.unwrap_or(0), lambda, captured }
    }

    /// The name of a function that the language provides.
    pub(super) fn builtin_name(&self) -> Option<&'static str> {
        match self {
            Callee::Native(native) => Some(native.name),
            Callee::Builtin(builtin) => Some(builtin.name()),
            Callee::Form(name) => Some(name),
            _ => None,
        }
    }
}

impl From<Callee> for Value {
    fn from(callee: Callee) -> Value {
        Value::Function(Function(Arc::new(callee)))
    }
}

impl Callable for Callee {
    fn nesting(&self) -> usize {
        if let Callee::Closure { nesting, .. } = self { *nesting } else { 0 }
    }
}

impl fmt::Display for Callee {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self, self.builtin_name()) {
            (Callee::Host { name, .. }, _) => write!(f, "<{name}>"),
            (_, Some(name)) => write!(f, "<{name}>"),
            _ => f.write_str("lambda"),
        }
    }
}
