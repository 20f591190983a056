//! The model's expressions: how to compute one for a row, and how to ask the engine for it.

use std::fmt;
use std::rc::Rc;

use rayforce::{DataType, ErrorKind, Expr, col, lit, param};

use super::atom::{Atom, Fault, unit};
use super::decimals::{self, FINEST, one};
use super::joins::Subquery;
use super::windows::{Place, sliding};
use crate::random::Random;

/// A builtin. Each is one entry of a table in `scalars`, `aggregates` or `windows`.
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
    /// From the arguments of each row of a partition, for one of its rows.
    Placed(fn(&Group<'_>, &Place) -> Result<Atom, Fault>),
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
        Atom::Int(_) | Atom::Fraction(_) if to.is_decimal() => {
            decimals::cast(atom, from, to)?.fit(to)
        }
        Atom::Int(nanos) => Atom::Int(nanos / unit(to)).fit(to),
        other => Ok(other),
    }
}

pub fn measure(atom: &Atom, dtype: DataType) -> Atom {
    match atom {
        Atom::Int(units) if units % one(dtype) != 0 => {
            Atom::Fraction(units * (FINEST / one(dtype)))
        }
        Atom::Int(count) => Atom::Int(count / one(dtype) * unit(dtype)),
        _ => atom.clone(),
    }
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
    /// An aggregate of this many rows up to each row, or of all up to it.
    Sliding(Box<Term>, Option<i64>),
    Subquery(Rc<Subquery>, Vec<Term>),
    /// What `over` leaves of a function that has a value for each row.
    Values(Rc<[Atom]>),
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

    pub fn name(&self) -> &str {
        let Node::Column(name, _) = &self.node else { panic!("{self:?} is not a column") };
        name
    }

    pub fn position(&self) -> usize {
        let Node::Column(_, position) = self.node else { panic!("{self:?} is not a column") };
        position
    }

    fn args(&self) -> &[Term] {
        if let Node::Call(_, args) | Node::Subquery(_, args) = &self.node { args } else { &[] }
    }

    pub fn any(&self, test: &impl Fn(&Term) -> bool) -> bool {
        test(self) || self.args().iter().any(|arg| arg.any(test))
    }

    pub fn is_rounded(&self) -> bool {
        match &self.node {
            Node::Sliding(aggregate, _) => aggregate.is_rounded(),
            node => matches!(node, Node::Call(Op { compute: Compute::Rounded(_), .. }, _)),
        }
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
            Node::Column(..) | Node::Sliding(..) => true,
            Node::Call(Op { compute: Compute::Placed(_), .. }, _) => true,
            Node::Subquery(subquery, _) if matches!(**subquery, Subquery::Exists(..)) => true,
            _ => !self.is_aggregate() && self.args().iter().any(Term::varies_by_row),
        }
    }

    pub fn build(&self) -> Expr {
        match &self.node {
            Node::Column(name, _) => col(name),
            Node::Literal(atom) => lit(atom.to_value(self.dtype)),
            Node::Parameter(atom) => param(atom.to_value(self.dtype)),
            Node::Call(op, terms) => (op.build)(Args { terms, result: self.dtype }),
            Node::Sliding(aggregate, rows) => {
                let Node::Call(op, args) = &aggregate.node else { unreachable!() };
                sliding(op.name, args[0].build(), *rows)
            }
            Node::Subquery(subquery, args) => subquery.build(args),
            Node::Values(_) => panic!("only the model computes with {self:?}"),
        }
    }

    /// The same term with each function of many rows replaced by its value over these.
    pub fn over(&self, rows: &[&[Atom]], raised: &mut Raised) -> Term {
        self.in_window(rows, None, raised)
    }

    /// Like `over`. With `places`, an aggregate has a value for each row's frame.
    pub fn in_window(
        &self,
        rows: &[&[Atom]],
        places: Option<&[Place]>,
        raised: &mut Raised,
    ) -> Term {
        let call = if let Node::Sliding(aggregate, _) = &self.node { aggregate } else { self };
        let terms: Vec<Term> =
            call.args().iter().map(|term| term.in_window(rows, places, raised)).collect();
        let with = |node| Term { dtype: self.dtype, node };
        let op = match &call.node {
            Node::Subquery(subquery, _) => return with(Node::Subquery(subquery.clone(), terms)),
            Node::Call(op @ Op { compute: Compute::Placed(_), .. }, _) => op,
            Node::Call(op, _) if call.is_aggregate() => op,
            Node::Call(op, _) => return with(Node::Call(op, terms)),
            _ => return self.clone(),
        };
        let args = |(at, row): (usize, &&[Atom])| {
            terms.iter().map(|term| term.compute(row, at, raised)).collect()
        };
        let rows: Vec<Vec<Atom>> = rows.iter().enumerate().map(args).collect();
        let mut value = |at: usize| {
            let mut place = places.map_or(Place::unordered(at, rows.len()), |all| all[at].clone());
            if let Node::Sliding(_, count) = self.node {
                place.frame =
                    count.map_or(0, |count| (at + 1).saturating_sub(count as usize))..at + 1;
            }
            let group = |rows| Group { rows, terms: &terms, result: self.dtype };
            let outcome = match (&op.compute, &rows[place.frame.clone()]) {
                (Compute::Placed(compute), _) => compute(&group(&rows), &place),
                (_, frame) if op.uses_every_row && frame.iter().flatten().any(Atom::has_failed) => {
                    Ok(Atom::Failed)
                }
                (Compute::Group(compute) | Compute::Rounded(compute), frame) => {
                    compute(&group(frame))
                }
                _ => unreachable!(),
            };
            self.settle(outcome, raised)
        };
        match self.is_aggregate() && places.is_none() {
            true => with(Node::Literal(value(0))),
            false => with(Node::Values((0..rows.len()).map(value).collect())),
        }
    }

    /// The value of a term that `over` gave, in the row at `at` among those that it was given.
    pub fn compute(&self, row: &[Atom], at: usize, raised: &mut Raised) -> Atom {
        let (op, terms) = match &self.node {
            Node::Column(_, position) => return row[*position].clone(),
            Node::Literal(atom) | Node::Parameter(atom) => return atom.clone(),
            Node::Values(atoms) => return atoms[at].clone(),
            Node::Subquery(subquery, args) => return subquery.compute(args, row, at, raised),
            Node::Sliding(..) => panic!("`over` replaces running functions"),
            Node::Call(op, terms) => (op, terms),
        };

        let outcome = match op.compute {
            Compute::Lazy(compute) => compute(&mut |arg| match arg {
                Arg::Own(arg) => terms[arg].compute(row, at, raised),
                Arg::Promoted(arg) => {
                    let atom = terms[arg].compute(row, at, raised);
                    self.settle(promote(&atom, terms[arg].dtype, self.dtype), raised)
                }
            }),
            Compute::Strict(compute) | Compute::Total(compute) => {
                let args: Vec<Atom> =
                    terms.iter().map(|term| term.compute(row, at, raised)).collect();
                let is_strict = matches!(op.compute, Compute::Strict(_));
                if args.iter().any(Atom::has_failed) {
                    Ok(Atom::Failed)
                } else if is_strict && args.iter().any(Atom::is_null) {
                    Ok(Atom::Null)
                } else {
                    compute(&Call { args: &args, terms, result: self.dtype })
                }
            }
            _ => panic!("`over` replaces aggregates"),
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
            Node::Sliding(aggregate, rows) => write!(f, "(sliding {rows:?} {aggregate:?})")?,
            Node::Subquery(subquery, args) => write!(f, "({args:?} {subquery:?})")?,
            Node::Values(atoms) => write!(f, "{atoms:?}")?,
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
