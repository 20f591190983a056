//! Writes a lambda's body into a query's plan, if the engine can compute all of it.

use rayforce_syntax::{self as syntax, Form, NodeKind};

use super::exprs::{Resolved, is_collection};
use crate::data::{Sym, Value};
use crate::lang::callable::{Callee, Lambda};
use crate::lang::{Node, Session, literals};
use crate::plan::{Expr, Term};

/// The calls that one lambda may expand to. A recursive one runs out of them.
const MOST_CALLS: usize = 64;

/// Whether it has only builtins, and no collection.
pub(super) fn is_plain(expr: &Resolved<'_>) -> bool {
    !matches!(expr.form, Form::Other) && !is_collection(expr) && expr.args().iter().all(is_plain)
}

pub(super) fn lambda(
    session: &Session,
    lambda: &Lambda,
    captured: &[Value],
    args: Vec<Expr>,
) -> Option<Expr> {
    Inliner { session, calls: 0, depth: 0 }.lambda(lambda, captured, args)
}

struct Inliner<'s> {
    session: &'s Session,
    calls: usize,
    depth: usize,
}

/// A lambda's names never mean columns.
struct Scope {
    bound: Vec<(Sym, Expr)>,
    captured: Vec<(Sym, Value)>,
}

impl Inliner<'_> {
    fn lambda(&mut self, lambda: &Lambda, captured: &[Value], args: Vec<Expr>) -> Option<Expr> {
        self.calls += 1;
        if self.calls > MOST_CALLS || args.len() != lambda.params.len() {
            return None;
        }
        let bound = lambda.params.iter().cloned().zip(args).collect();
        self.block(&lambda.body, &mut Scope { bound, captured: lambda.locals(captured) })
    }

    /// Any `let`s, then the result.
    fn block(&mut self, body: &[Node], scope: &mut Scope) -> Option<Expr> {
        let ((last, lets), outer) = (body.split_last()?, scope.bound.len());
        for node in lets {
            let ("let", [name, value]) = node.as_call()? else { return None };
            let value = self.node(value, scope)?;
            scope.bound.push((name.as_name()?.into(), value));
        }
        let result = self.node(last, scope);
        scope.bound.truncate(outer);
        result
    }

    fn node(&mut self, node: &Node, scope: &mut Scope) -> Option<Expr> {
        self.expr(&syntax::resolve(node).ok()?, scope, false)
    }

    fn variable(&self, name: &str, scope: &Scope) -> Option<Value> {
        let captured =
            scope.captured.iter().find(|(known, _)| known == name).map(|(_, value)| value);
        captured.or_else(|| self.session.get(name)).cloned()
    }

    fn expr(&mut self, expr: &Resolved<'_>, scope: &mut Scope, is_setting: bool) -> Option<Expr> {
        self.depth += 1;
        let inlined =
            if self.depth > syntax::MAX_DEPTH { None } else { self.term(expr, scope, is_setting) };
        self.depth -= 1;
        inlined
    }

    fn term(&mut self, expr: &Resolved<'_>, scope: &mut Scope, is_setting: bool) -> Option<Expr> {
        let bound = |name: &str| {
            scope.bound.iter().rfind(|(known, _)| known == name).map(|(_, expr)| expr.clone())
        };
        // In a plan, a vector has an item for each row.
        let constant =
            |value: Value| (value.dtype().is_atom() || is_setting).then(|| Expr::literal(value));
        let head = expr.node.as_call().map(|(head, _)| head);
        let term = match &expr.form {
            Form::Literal(literal) => return Some(Expr::literal(literals::atom(literal))),
            Form::Vector(items) => return constant(literals::vector(items).ok()?),
            Form::Name(name) if is_setting && bound(name).is_some() => {
                return bound(name).filter(|expr| matches!(expr.term(), Term::Literal(_)));
            }
            Form::Name(name) => {
                return bound(name).or_else(|| constant(self.variable(name, scope)?));
            }
            _ if is_setting
                || is_collection(expr)
                || head.is_some_and(|head| bound(head).is_some()) =>
            {
                return None;
            }
            _ if let Some(function) = head.and_then(|head| self.variable(head, scope)) => {
                let (Callee::Closure { lambda, captured, .. }, NodeKind::Call(items)) =
                    (Callee::of(&function)?, &expr.node.kind)
                else {
                    return None;
                };
                let args =
                    items[1..].iter().map(|arg| self.node(arg, scope)).collect::<Option<_>>()?;
                return self.lambda(lambda, captured, args);
            }
            Form::Call(builtin, _) => Term::Call(*builtin),
            Form::Cast(dtype, _) => Term::Cast(*dtype),
            _ => {
                return expr
                    .node
                    .as_call()
                    .filter(|(head, _)| *head == "do")
                    .and_then(|(_, body)| self.block(body, scope));
            }
        };
        let has_setting = matches!(term, Term::Call(builtin) if builtin.ends_with_setting());
        let args = expr.args().iter().enumerate().map(|(index, arg)| {
            self.expr(arg, scope, has_setting && index + 1 == expr.args().len())
        });
        let args: Vec<Expr> = args.collect::<Option<_>>()?;
        // `(count "abc")` is about the constant, not the rows.
        let is_aggregate = matches!(term, Term::Call(builtin) if builtin.signature().class != syntax::Class::Scalar && builtin.signature().class != syntax::Class::Variadic);
        (!(is_aggregate && args.iter().all(|arg| matches!(arg.term(), Term::Literal(_)))))
            .then(|| Expr::new(term, args))
    }
}
