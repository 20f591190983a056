//! An expression as it is written: names are not yet resolved, nor types checked.

use std::sync::Arc;

use rayforce_syntax::{Builtin, Class, MAX_DEPTH, Measure};

use super::relation::{MAX_STEPS, NESTED_STEPS, too_deep};
use super::shape::Record;
use super::{Keys, Relation};
use crate::data::{ColumnType, DataType, Sym, Value};
use crate::kernel::UserFunction;
use crate::runtime::{RayError, error};

/// The most operations in one expression, counting a repeated part each time.
pub(super) const MAX_SIZE: usize = 1 << 20;

/// An expression over a query's columns. Start one with [`col`](crate::col) or
/// [`lit`](crate::lit). Mistakes in it are reported when its query runs.
#[derive(Clone)]
#[must_use]
pub struct Expr(Arc<Tree>);

struct Tree {
    term: Term,
    args: Vec<Expr>,
    depth: usize,
    size: usize,
    /// How deep its subqueries reach, if it has any.
    steps: usize,
}

#[derive(Clone)]
pub(crate) enum Term {
    /// An earlier output or a column; failing those, the value of a variable of that name.
    Name {
        name: Sym,
        otherwise: Option<Value>,
    },
    /// An atom; or a vector, as the set of `in` or with one item for each row.
    Literal(Value),
    /// Like a literal, but held in a slot of the plan, and typed by its declaration.
    Param(Value, ColumnType),
    /// `count` may have no argument, `if` any number of further test and value pairs, and a
    /// variadic builtin one argument or more. `within` takes its bounds as two arguments.
    Call(Builtin),
    Cast(DataType),
    Function(Arc<UserFunction>),
    Measure(Measure),
    Subquery(Relation, Subquery),
    /// Fails the query when it is bound.
    Invalid(RayError),
}

/// What an expression asks of another query.
#[derive(Clone)]
pub(crate) enum Subquery {
    /// Whether the argument is in its one column.
    In,
    /// The value in its one column and row; null if it has no row.
    Scalar,
    /// Whether a row of it matches, as in a semi join.
    Exists { keys: Keys, on: Option<Expr> },
}

impl Expr {
    pub(crate) fn new(term: Term, mut args: Vec<Expr>) -> Expr {
        // A long chain of `a.or(b).or(c)` stays flat, so that it never meets the depth limit.
        if let (Term::Call(outer), Some(first)) = (&term, args.first())
            && outer.signature().class == Class::Variadic
            && matches!(first.term(), Term::Call(inner) if inner == outer)
        {
            let mut flat =
                Arc::try_unwrap(args.remove(0).0).map_or_else(|t| t.args.clone(), |t| t.args);
            flat.append(&mut args);
            args = flat;
        }
        let depth = args.iter().map(|arg| arg.0.depth + 1).max().unwrap_or(0);
        let size = args.iter().map(|arg| arg.0.size).sum::<usize>() + 1;
        if depth > MAX_DEPTH || size > MAX_SIZE {
            return Expr::invalid(too_large());
        }
        let own = match &term {
            Term::Subquery(relation, Subquery::Exists { on: Some(on), .. }) => {
                relation.depth().max(on.steps() + on.0.depth) + NESTED_STEPS
            }
            Term::Subquery(relation, _) => relation.depth() + NESTED_STEPS,
            _ => 0,
        };
        let steps =
            args.iter().map(|arg| arg.steps() + usize::from(arg.steps() > 0)).fold(own, usize::max);
        if steps > MAX_STEPS {
            return Expr::invalid(too_deep());
        }
        Expr(Arc::new(Tree { term, args, depth, size, steps }))
    }

    pub(crate) fn name(name: impl Into<Sym>) -> Expr {
        Expr::new(Term::Name { name: name.into(), otherwise: None }, Vec::new())
    }

    pub(crate) fn literal(value: Value) -> Expr {
        Expr::new(Term::Literal(value), Vec::new())
    }

    pub(crate) fn call(builtin: Builtin, args: Vec<Expr>) -> Expr {
        Expr::new(Term::Call(builtin), args)
    }

    /// A literal vector among the arguments is one embedding, and not an item for each row.
    pub(crate) fn measure(measure: Measure, args: Vec<Expr>) -> Expr {
        let whole = |arg: Expr| match arg.term() {
            Term::Literal(vector @ Value::Vector(items)) if items.dtype().is_atom() => {
                let ty = ColumnType {
                    nullable_items: items.null_count() > 0,
                    ..ColumnType::new(vector.dtype(), false)
                };
                Expr::new(Term::Param(vector.clone(), ty), Vec::new())
            }
            _ => arg,
        };
        Expr::new(Term::Measure(measure), args.into_iter().map(whole).collect())
    }

    pub(crate) fn invalid(error: RayError) -> Expr {
        Expr::new(Term::Invalid(error), Vec::new())
    }

    /// Whether it is short, and calls nothing but builtins on columns and short constants.
    pub(super) fn is_brief(&self) -> bool {
        let is_short = |value: &Value| Record::default().value(value).is_some();
        let own = match self.term() {
            Term::Literal(value) | Term::Param(value, _) => is_short(value),
            Term::Name { otherwise, .. } => otherwise.iter().all(is_short),
            // Text can double at each step.
            Term::Call(Builtin::Concat | Builtin::Replace) => false,
            Term::Call(_) | Term::Cast(_) => true,
            _ => false,
        };
        own && self.0.size <= 32 && self.args().iter().all(Expr::is_brief)
    }

    pub(super) fn steps(&self) -> usize {
        self.0.steps
    }

    pub(crate) fn term(&self) -> &Term {
        &self.0.term
    }

    pub(crate) fn args(&self) -> &[Expr] {
        &self.0.args
    }
}

pub(super) fn too_large() -> RayError {
    error!(Limit, "an expression may nest {MAX_DEPTH} deep and have {MAX_SIZE} operations")
}
