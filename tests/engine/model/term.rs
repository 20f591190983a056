//! The model's expressions: how to compute one for a row, and how to ask the engine for it.

use std::fmt;

use rayforce::{DataType, ErrorKind, Expr, col, lit, param};

use super::atom::{Atom, Fault, unit};
use crate::random::Random;

/// A builtin. Each is one entry of `scalars::ALL`, `aggregates::ALL` or `aggregates::COLLECTIONS`.
pub struct Op {
    pub name: &'static str,
    /// The result's type for these arguments, if it takes them.
    pub typing: fn(&[DataType]) -> Option<DataType>,
    pub build: fn(Args) -> Expr,
    pub compute: Compute,
    /// Replaces random arguments that would seldom or never make sense.
    pub adjust: fn(&mut Random, &mut [Term]),
    /// Whether an aggregate fails if the argument of any row does.
    pub uses_every_row: bool,
}

pub enum Compute {
    /// From one row's arguments. A null among them gives null without a call.
    Strict(fn(&Call<'_>) -> Result<Atom, Fault>),
    /// From one row's arguments, nulls included.
    Total(fn(&Call<'_>) -> Result<Atom, Fault>),
    /// From those of one row's arguments that it asks for, which may have failed.
    Lazy(fn(&mut dyn FnMut(Arg) -> Atom) -> Result<Atom, Fault>),
    /// From the arguments of each row of a group.
    Group(fn(&Group<'_>) -> Result<Atom, Fault>),
    /// Likewise, but only to within rounding, so that nothing may be computed from it.
    Rounded(fn(&Group<'_>) -> Result<Atom, Fault>),
}

/// An argument as it is, or in the result's type.
pub enum Arg {
    Own(usize),
    Promoted(usize),
}

pub struct Call<'a> {
    pub args: &'a [Atom],
    pub terms: &'a [Term],
    pub result: DataType,
}

impl Call<'_> {
    pub fn dtype(&self, arg: usize) -> DataType {
        self.terms[arg].dtype
    }

    /// An argument, in nanoseconds if it is temporal.
    pub fn measure(&self, arg: usize) -> Atom {
        measure(&self.args[arg], self.dtype(arg))
    }
}

/// The same value in a type of the same kind.
fn promote(atom: &Atom, from: DataType, to: DataType) -> Result<Atom, Fault> {
    match measure(atom, from) {
        Atom::Int(nanos) => Atom::Int(nanos / unit(to)).fit(to),
        other => Ok(other),
    }
}

pub fn measure(atom: &Atom, dtype: DataType) -> Atom {
    if let Atom::Int(count) = atom { Atom::Int(count * unit(dtype)) } else { atom.clone() }
}

pub struct Group<'a> {
    /// The arguments in each row.
    pub rows: &'a [Vec<Atom>],
    pub terms: &'a [Term],
    pub result: DataType,
}

/// The arguments of a call to the builder.
pub struct Args<'a> {
    pub terms: &'a [Term],
    pub result: DataType,
}

impl Args<'_> {
    pub fn at(&self, arg: usize) -> Expr {
        self.terms[arg].build()
    }
}

#[derive(Clone)]
pub struct Term {
    pub dtype: DataType,
    pub node: Node,
}

#[derive(Clone)]
pub enum Node {
    /// The name and position of a column, or of an earlier output.
    Column(String, usize),
    Literal(Atom),
    Parameter(Atom),
    Call(&'static Op, Vec<Term>),
}

/// The kinds of the errors met so far, whether or not the result depends on them.
pub type Raised = Vec<ErrorKind>;

impl Term {
    pub fn literal(dtype: DataType, atom: Atom) -> Term {
        Term { dtype, node: Node::Literal(atom) }
    }

    pub fn constant(&self) -> &Atom {
        let (Node::Literal(atom) | Node::Parameter(atom)) = &self.node else {
            panic!("{self:?} is not a constant")
        };
        atom
    }

    pub fn any(&self, test: &impl Fn(&Term) -> bool) -> bool {
        test(self) || matches!(&self.node, Node::Call(_, args) if args.iter().any(|a| a.any(test)))
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(
            self.node,
            Node::Call(Op { compute: Compute::Group(_) | Compute::Rounded(_), .. }, _)
        )
    }

    /// Whether it reads a column outside any aggregate.
    pub fn varies_by_row(&self) -> bool {
        match &self.node {
            Node::Call(_, args) => !self.is_aggregate() && args.iter().any(Term::varies_by_row),
            node => matches!(node, Node::Column(..)),
        }
    }

    pub fn build(&self) -> Expr {
        match &self.node {
            Node::Column(name, _) => col(name),
            Node::Literal(atom) => lit(atom.to_value(self.dtype)),
            Node::Parameter(atom) => param(atom.to_value(self.dtype)),
            Node::Call(op, terms) => (op.build)(Args { terms, result: self.dtype }),
        }
    }

    /// The same term with each aggregate replaced by its value over these rows.
    pub fn over(&self, rows: &[&[Atom]], raised: &mut Raised) -> Term {
        let Node::Call(op, terms) = &self.node else { return self.clone() };
        let terms: Vec<Term> = terms.iter().map(|term| term.over(rows, raised)).collect();
        let (Compute::Group(compute) | Compute::Rounded(compute)) = op.compute else {
            return Term { dtype: self.dtype, node: Node::Call(op, terms) };
        };
        let args = |row: &&[Atom]| terms.iter().map(|term| term.compute(row, raised)).collect();
        let rows: Vec<Vec<Atom>> = rows.iter().map(args).collect();
        if op.uses_every_row && rows.iter().flatten().any(Atom::has_failed) {
            return Term::literal(self.dtype, Atom::Failed);
        }
        let outcome = compute(&Group { rows: &rows, terms: &terms, result: self.dtype });
        Term::literal(self.dtype, self.settle(outcome, raised))
    }

    /// The value in one row of a term with no aggregates.
    pub fn compute(&self, row: &[Atom], raised: &mut Raised) -> Atom {
        let (op, terms) = match &self.node {
            Node::Column(_, position) => return row[*position].clone(),
            Node::Literal(atom) | Node::Parameter(atom) => return atom.clone(),
            Node::Call(op, terms) => (op, terms),
        };

        let outcome = match op.compute {
            Compute::Lazy(compute) => compute(&mut |arg| match arg {
                Arg::Own(arg) => terms[arg].compute(row, raised),
                Arg::Promoted(arg) => {
                    let atom = terms[arg].compute(row, raised);
                    self.settle(promote(&atom, terms[arg].dtype, self.dtype), raised)
                }
            }),
            Compute::Strict(compute) | Compute::Total(compute) => {
                let args: Vec<Atom> = terms.iter().map(|term| term.compute(row, raised)).collect();
                let is_strict = matches!(op.compute, Compute::Strict(_));
                if args.iter().any(Atom::has_failed) {
                    Ok(Atom::Failed)
                } else if is_strict && args.iter().any(Atom::is_null) {
                    Ok(Atom::Null)
                } else {
                    compute(&Call { args: &args, terms, result: self.dtype })
                }
            }
            Compute::Group(_) | Compute::Rounded(_) => panic!("`over` replaces aggregates"),
        };
        self.settle(outcome, raised)
    }

    fn settle(&self, outcome: Result<Atom, Fault>, raised: &mut Raised) -> Atom {
        outcome.and_then(|atom| atom.fit(self.dtype)).unwrap_or_else(|fault| {
            raised.extend(fault);
            Atom::Failed
        })
    }
}

impl fmt::Debug for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.node {
            Node::Column(name, _) => write!(f, "{name}")?,
            Node::Literal(atom) => write!(f, "{}", atom.to_value(self.dtype))?,
            Node::Parameter(atom) => write!(f, "#{}", atom.to_value(self.dtype))?,
            Node::Call(op, args) => {
                write!(f, "({}", op.name)?;
                args.iter().try_for_each(|arg| write!(f, " {arg:?}"))?;
                write!(f, ")")?;
            }
        }
        write!(f, ":{}", self.dtype)
    }
}

/// An operator whose random arguments need no adjusting.
pub const fn op(
    name: &'static str,
    typing: fn(&[DataType]) -> Option<DataType>,
    build: fn(Args) -> Expr,
    compute: Compute,
) -> Op {
    Op { name, typing, build, compute, adjust: |_, _| {}, uses_every_row: true }
}

impl Op {
    pub const fn adjusted(self, adjust: fn(&mut Random, &mut [Term])) -> Op {
        Op { adjust, ..self }
    }

    pub const fn sparing(self) -> Op {
        Op { uses_every_row: false, ..self }
    }
}
