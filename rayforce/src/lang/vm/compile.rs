//! Trees to bytecode.

use rayforce_syntax::{ByteSpan, NodeKind, TableForm};

use super::scopes::Scopes;
use super::{Code, Instruction, Name, Operand, operator};
use crate::data::{Sym, Value};
use crate::lang::callable::Lambda;
use crate::lang::script::Source;
use crate::lang::{Node, code, functions, globals, query};
use crate::runtime::Result;

pub(super) struct Compiler {
    pub(super) code: Code,
    pub(super) scopes: Scopes,
    pub(super) is_lambda: bool,
}

/// An expression among these locals. Outside any `do`, its `let`s bind globals.
pub(super) fn expression(node: &Node, source: &Source, locals: &[Sym]) -> Code {
    let mut compiler = Compiler::new(source, false);
    locals.iter().for_each(|name| _ = compiler.scopes.declare(name.clone(), true));
    compiler.value(node);
    compiler.finish(node.span)
}

pub(super) fn lambda(lambda: &Lambda) -> Code {
    let mut compiler = Compiler::new(&lambda.source, true);
    lambda.params.iter().for_each(|name| _ = compiler.scopes.declare(name.clone(), true));
    lambda.captures.iter().for_each(|name| _ = compiler.scopes.declare(name.clone(), false));
    compiler.scopes.open(lambda.params.len() + lambda.captures.len(), &lambda.body);
    compiler.sequence(&lambda.body, lambda.body[0].span);
    compiler.finish(lambda.body[0].span)
}

/// A name's variable, and the dotted parts after it. A builtin's name may start with a dot.
pub(super) fn parts(name: &str) -> (&str, impl Iterator<Item = &str>) {
    let (first, rest) = name
        .split_once('.')
        .filter(|(first, _)| !first.is_empty())
        .map_or((name, None), |(first, rest)| (first, Some(rest)));
    (first, rest.into_iter().flat_map(|rest| rest.split('.')))
}

impl Compiler {
    fn new(source: &Source, is_lambda: bool) -> Compiler {
        Compiler {
            code: Code { source: source.clone(), ..Code::default() },
            scopes: Scopes::default(),
            is_lambda,
        }
    }

    fn finish(mut self, span: ByteSpan) -> Code {
        self.emit(Instruction::Return, span);
        for at in 0..self.code.instructions.len() {
            if let Instruction::Jump(to) = self.code.instructions[at]
                && let Instruction::Return = self.code.instructions[to as usize]
            {
                self.code.instructions[at] = Instruction::Return;
            }
        }
        Code { slots: self.scopes.slots, ..self.code }
    }

    pub(super) fn here(&self) -> u32 {
        self.code.instructions.len() as u32
    }

    pub(super) fn emit(&mut self, instruction: Instruction, span: ByteSpan) -> u32 {
        self.code.instructions.push(instruction);
        self.code.spans.push(span);
        self.here() - 1
    }

    /// Makes the jump at `at` go to the next instruction.
    pub(super) fn land(&mut self, at: u32) {
        use Instruction::*;
        let here = self.here();
        if let Jump(to)
        | JumpUnless(to)
        | Countdown(to)
        | Try(to)
        | PushIfSet { done: to, .. }
        | Decide { done: to, .. } = &mut self.code.instructions[at as usize]
        {
            *to = here;
        }
    }

    fn constant(&mut self, value: Value) -> Operand {
        self.code.constants.push(value);
        Operand::Constant(self.code.constants.len() as u32 - 1)
    }

    pub(super) fn push(&mut self, value: Value, span: ByteSpan) {
        let constant = self.constant(value);
        self.emit(Instruction::Push(constant), span);
    }

    pub(super) fn name(&mut self, name: &str) -> u32 {
        self.code.names.push(Name {
            sym: name.into(),
            hash: globals::hash(name),
            builtin: functions::named(name),
        });
        self.code.names.len() as u32 - 1
    }

    /// Leaves the last value, or null.
    pub(super) fn sequence(&mut self, nodes: &[Node], span: ByteSpan) {
        if nodes.is_empty() {
            self.push(Value::NULL, span);
        }
        for (index, node) in nodes.iter().enumerate() {
            if index > 0 {
                self.emit(Instruction::Pop, node.span);
            }
            self.value(node);
            if let Some(("let", [name, _])) = node.as_call() {
                name.as_name_or_symbol().and_then(|name| self.scopes.assign(name, true));
            }
        }
    }

    pub(super) fn value(&mut self, node: &Node) {
        if let Err(error) = self.try_value(node) {
            self.code.errors.push(error);
            self.emit(Instruction::Fail(self.code.errors.len() as u32 - 1), node.span);
        }
    }

    /// Emits nothing if it fails.
    fn try_value(&mut self, node: &Node) -> Result<()> {
        match &node.kind {
            NodeKind::Name(name) => self.variable(name, node.span),
            NodeKind::Call(items) if !items.is_empty() => {
                return self.call(node, &items[0], &items[1..]);
            }
            _ => self.push(code::quote(node, &self.code.source)?, node.span),
        }
        Ok(())
    }

    fn variable(&mut self, name: &str, span: ByteSpan) {
        let (variable, fields) = parts(name);
        let (mut slots, is_certain) = self.scopes.find(variable);
        let last = match slots.pop_if(|_| is_certain) {
            Some(slot) => Instruction::Push(Operand::Local(slot)),
            None if variable == "self" && self.is_lambda => Instruction::PushSelf,
            None => Instruction::Global(self.name(variable)),
        };
        let tries: Vec<u32> = slots
            .into_iter()
            .map(|slot| self.emit(Instruction::PushIfSet { slot, done: 0 }, span))
            .collect();
        self.emit(last, span);
        tries.into_iter().for_each(|at| self.land(at));
        for field in fields {
            let field = self.name(field);
            self.emit(Instruction::Field(field), span);
        }
    }

    fn call(&mut self, node: &Node, head: &Node, args: &[Node]) -> Result<()> {
        let name =
            head.as_name().filter(|name| self.scopes.find(name).0.is_empty()).unwrap_or_default();
        if self.special_form(name, args, node.span)? {
            return Ok(());
        }
        if name == "->" && !node.is_query() {
            let Some(TableForm::Chain(nested)) = TableForm::parse(node, node.span)? else {
                unreachable!("it is a chain")
            };
            self.value(&nested);
        } else if query::is_form(name) {
            let deferred = self.defer(node, Some(args));
            self.emit(Instruction::Query(deferred), node.span);
        } else if let (Some(operator), [a, b]) = (operator(name), args) {
            // A local is read in place, so only if nothing that follows could change it.
            let is_simple = !matches!(b.kind, NodeKind::Call(_));
            let a =
                if is_simple || a.as_name().is_none() { self.operand(a) } else { self.on_stack(a) };
            let (b, name) = (self.operand(b), self.name(name));
            self.emit(Instruction::Operate { operator, name, a, b }, node.span);
        } else {
            [head].into_iter().chain(args).for_each(|item| self.value(item));
            self.emit(Instruction::Call(args.len() as u32), node.span);
        }
        Ok(())
    }

    pub(super) fn defer(&mut self, node: &Node, mentioning: Option<&[Node]>) -> u32 {
        self.code.deferred.push((node.clone(), self.scopes.visible(mentioning)));
        self.code.deferred.len() as u32 - 1
    }

    fn operand(&mut self, node: &Node) -> Operand {
        match &node.kind {
            NodeKind::Literal(literal) => self.constant(crate::lang::literals::atom(literal)),
            NodeKind::Name(name)
                if let (slots, true) = self.scopes.find(name)
                    && let [slot] = slots[..] =>
            {
                Operand::Local(slot)
            }
            _ => self.on_stack(node),
        }
    }

    fn on_stack(&mut self, node: &Node) -> Operand {
        self.value(node);
        Operand::Stack
    }
}
