//! Compiles the forms that choose which of their arguments to evaluate.

use std::sync::{Arc, OnceLock};

use rayforce_syntax::{ByteSpan, NodeKind};

use super::Instruction::{self, *};
use super::compile::Compiler;
use crate::data::{Sym, Value};
use crate::lang::callable::Lambda;
use crate::lang::{Node, code, functions};
use crate::runtime::{Result, bail, error};

/// Each with its help. `if`, `and`, `or`, `set` and `eval` are functions too, and have theirs there.
pub(in crate::lang) const SPECIAL_FORMS: &[(&str, &str)] = &[
    ("let", "`(let name x)`: binds a local in the innermost `do` or lambda, and gives x."),
    ("del", "`(del name)`: unbinds a global."),
    ("do", "`(do x ..)`: evaluates each in a new scope, and gives the last."),
    ("while", "`(while test x ..)`: repeats while the test holds."),
    ("times", "`(times n x ..)`: repeats n times."),
    ("fn", "`(fn [params] x ..)`: a lambda, in which `self` is itself."),
    ("return", "`(return [x])`: leaves the innermost lambda."),
    (
        "try",
        "`(try x handler)`: x or, if it fails, the handler; a function is called with the error.",
    ),
    ("quote", "`(quote x)`: x, not evaluated."),
    ("timeit", "`(timeit x)`: the milliseconds that x takes."),
    (
        "explain",
        "`(explain query ['analyze|'graphviz|'mermaid])`: prints the query's plan, with measured rows and times or as a diagram.",
    ),
];

fn bindable(node: &Node) -> Result<&str> {
    let name = node.as_name_or_symbol().ok_or_else(|| error!(Type, "expected a name to bind"))?;
    functions::check_bindable(name).map(|()| name)
}

impl Compiler {
    /// Whether `name` is such a form. It emits nothing if it fails.
    pub(super) fn special_form(
        &mut self,
        name: &str,
        args: &[Node],
        span: ByteSpan,
    ) -> Result<bool> {
        match (name, args) {
            ("set" | "let", [target, value]) => {
                let target = bindable(target)?;
                let slot = (name == "let" && self.scopes.is_open())
                    .then(|| self.scopes.assign(target, false))
                    .flatten();
                if slot.is_some() && target.contains('.') {
                    bail!(Domain, "a local cannot have a dot in its name");
                }
                self.value(value);
                let store = slot.map_or_else(|| SetGlobal(self.name(target)), SetLocal);
                self.emit(store, span);
            }
            ("del", [target]) => self.call_on_name(functions::delete(), bindable(target)?, span),
            ("do", body) => {
                self.scopes
                    .open(0, body)
                    .into_iter()
                    .for_each(|slot| _ = self.emit(Unset(slot), span));
                self.sequence(body, span);
                self.scopes.close();
            }
            ("if", [_, _, ..]) => self.branches(args, span),
            ("and" | "or", [_, ..]) => self.logic(name, args, span),
            ("while", [test, body @ ..]) => {
                let top = self.here();
                self.value(test);
                self.repeat(top, JumpUnless(0), body, test.span);
                self.push(Value::NULL, span);
            }
            ("times", [count, body @ ..]) => {
                self.value(count);
                self.repeat(self.here(), Countdown(0), body, count.span);
                self.emit(Pop, span);
                self.push(Value::NULL, span);
            }
            ("fn", [params, _, ..]) => self.lambda(params, &args[1..], span)?,
            ("return", [] | [_]) => {
                self.sequence_of_values(args, span);
                self.emit(Return, span);
            }
            ("try", [body, handler]) => {
                let caught = self.emit(Try(0), span);
                self.value(body);
                self.emit(EndTry, span);
                let done = self.emit(Jump(0), span);
                self.land(caught);
                self.value(handler);
                self.emit(Handle, handler.span);
                self.land(done);
            }
            ("quote", [quoted]) => self.push(code::quote(quoted, &self.code.source)?, span),
            ("timeit", [timed]) => {
                self.emit(StartClock, span);
                self.value(timed);
                self.emit(StopClock, span);
            }
            ("eval", [code]) => {
                self.value(code);
                let deferred = self.defer(&Node { kind: NodeKind::Call(Vec::new()), span }, None);
                self.emit(Eval(deferred), span);
            }
            ("if", _) => bail!(Domain, "`if` needs a test and a value"),
            ("fn", _) => {
                bail!(Domain, "`fn` needs parameters and a body, as in `(fn [x] (* x 2))`")
            }
            ("while" | "times", _) => bail!(Domain, "`{name}` needs at least one argument"),
            ("let" | "del" | "return" | "try" | "quote" | "timeit", _) => {
                bail!(Arity, "`{name}` does not take {} arguments", args.len())
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn sequence_of_values(&mut self, nodes: &[Node], span: ByteSpan) {
        match nodes.first() {
            Some(node) => self.value(node),
            None => self.push(Value::NULL, span),
        }
    }

    fn call_on_name(&mut self, function: Value, name: &str, span: ByteSpan) {
        self.push(function, span);
        self.push(Value::Sym(name.into()), span);
        self.emit(Call(1), span);
    }

    fn branches(&mut self, args: &[Node], span: ByteSpan) {
        let ((pairs, otherwise), mut exits) = (args.as_chunks::<2>(), Vec::new());
        for [test, then] in pairs {
            self.value(test);
            let next = self.emit(JumpUnless(0), test.span);
            self.value(then);
            exits.push(self.emit(Jump(0), span));
            self.land(next);
        }
        match otherwise.first() {
            Some(node) => self.value(node),
            None => self.push(Value::I64(0), span),
        }
        exits.into_iter().for_each(|exit| self.land(exit));
    }

    /// The result so far is on the stack, and each argument is folded into it.
    fn logic(&mut self, name: &str, args: &[Node], span: ByteSpan) {
        let (truth, mut exits) = (name == "or", Vec::new());
        let operator =
            if truth { rayforce_syntax::Builtin::Or } else { rayforce_syntax::Builtin::And };
        self.value(&args[0]);
        for arg in &args[1..] {
            exits.push(self.emit(Decide { truth, done: 0 }, span));
            self.value(arg);
            let (name, stack) = (self.name(name), super::Operand::Stack);
            self.emit(Operate { operator, name, a: stack, b: stack }, span);
        }
        exits.into_iter().for_each(|exit| self.land(exit));
    }

    fn repeat(&mut self, top: u32, exit: Instruction, body: &[Node], span: ByteSpan) {
        let exit = self.emit(exit, span);
        for node in body {
            self.value(node);
            self.emit(Pop, node.span);
        }
        self.emit(Loop(top), span);
        self.land(exit);
    }

    fn lambda(&mut self, params: &Node, body: &[Node], span: ByteSpan) -> Result<()> {
        let NodeKind::Vector(params) = &params.kind else {
            bail!(Type, "`fn` needs its parameters in `[ ]`")
        };
        let params: Vec<Sym> =
            params.iter().map(|param| bindable(param).map(Sym::new)).collect::<Result<_>>()?;
        let mut visible = self.scopes.visible(Some(body));
        visible.retain(|(name, _)| !params.contains(name));
        let captures = visible.iter().map(|(name, _)| name.clone()).collect();
        let lambda = Lambda {
            params,
            captures,
            body: body.to_vec(),
            source: self.code.source.clone(),
            code: OnceLock::new(),
        };
        self.code.lambdas.push((Arc::new(lambda), visible));
        self.emit(Closure(self.code.lambdas.len() as u32 - 1), span);
        Ok(())
    }
}
