//! Random well-typed expressions and steps.

mod chain;
mod ordered;
mod tables;

use std::sync::LazyLock;

use rayforce::DataType::{self, B8, Str};

pub use self::chain::Chain;
use self::chain::sound;
use super::steps::{Heading, Output, Rows, SortBy, Step};
use super::term::{Compute, Node, Op, Term};
use super::{aggregates, data, scalars, typing, windows};
use crate::random::Random;

/// Argument types that an operator takes, and the type that it gives for them.
pub type Signature = (Vec<DataType>, DataType);
type Signatures = Vec<(&'static Op, Vec<Signature>)>;

pub static SCALARS: LazyLock<Signatures> = LazyLock::new(|| {
    let pairs = typing::TYPES.into_iter().flat_map(|from| typing::TYPES.map(|to| (from, to)));
    let casts = pairs.filter(|&(from, to)| typing::can_cast(from, to));
    let mut all = signatures(scalars::ALL);
    all.push((&scalars::CAST, casts.map(|(from, to)| (vec![from], to)).collect()));
    all
});
pub static AGGREGATES: LazyLock<Signatures> = LazyLock::new(|| signatures(aggregates::ALL));
pub static COLLECTIONS: LazyLock<Signatures> =
    LazyLock::new(|| signatures(aggregates::COLLECTIONS));
pub static PLACED: LazyLock<Signatures> = LazyLock::new(|| signatures(windows::PLACED));

fn signatures(ops: &'static [Op]) -> Signatures {
    let longer = |shorter: &Vec<Vec<DataType>>| {
        let extend = |args: &Vec<DataType>| typing::TYPES.map(|last| [&args[..], &[last]].concat());
        Some(shorter.iter().flat_map(extend).collect())
    };
    let lists: Vec<Vec<DataType>> =
        std::iter::successors(Some(vec![Vec::new()]), longer).take(4).flatten().collect();
    let typed = |op: &Op| {
        let typed = lists.iter().filter_map(|args| Some((args.clone(), (op.typing)(args)?)));
        typed.collect()
    };
    ops.iter().map(|op| (op, typed(op))).collect()
}

/// What an expression may be made of.
#[derive(Clone, Copy, PartialEq)]
pub enum Leaves {
    Columns,
    Aggregates,
    Both,
}

pub struct Generator<'a> {
    pub random: &'a mut Random,
    /// The input's columns, then any earlier outputs.
    scope: Vec<Heading>,
    inputs: usize,
    /// With its rows in view, expressions may hold subqueries and running functions.
    input: Option<&'a Rows>,
}

impl<'a> Generator<'a> {
    pub fn new(random: &'a mut Random, headings: &[Heading]) -> Generator<'a> {
        Generator { random, scope: headings.to_vec(), inputs: headings.len(), input: None }
    }

    fn seeing(random: &'a mut Random, input: &'a Rows) -> Generator<'a> {
        Generator { input: Some(input), ..Generator::new(random, &input.headings) }
    }

    /// The columns that can be computed with.
    fn operands(&self) -> Vec<Term> {
        let usable = self.scope.iter().enumerate().filter(|(_, h)| h.is_exact && h.dtype.is_atom());
        usable.map(|(position, heading)| heading.term(position)).collect()
    }

    fn operand(&mut self) -> Term {
        let operands = self.operands();
        self.random.pick(&operands)
    }

    pub fn constant(&mut self, dtype: DataType) -> Term {
        let node = if self.random.one_in(3) { Node::Parameter } else { Node::Literal };
        Term { dtype, node: node(data::constant(self.random, dtype)) }
    }

    pub fn call(&mut self, op: &'static Op, dtype: DataType, mut args: Vec<Term>) -> Term {
        (op.adjust)(self.random, &mut args);
        Term { dtype, node: Node::Call(op, args) }
    }

    /// One of the operators that have a wanted signature, leaning to the types of the columns.
    fn choose(
        &mut self,
        among: &'static Signatures,
        wanted: impl Fn(&Op, DataType) -> bool,
    ) -> Option<(&'static Op, &'static Signature)> {
        let (op, signatures) = (0..200).find_map(|_| {
            let (op, signatures) = &among[self.random.below(among.len())];
            let mut tries = (0..8).map(|_| &signatures[self.random.below(signatures.len())]);
            tries.any(|(_, result)| wanted(op, *result)).then_some((*op, signatures))
        })?;
        let fitting: Vec<&Signature> =
            signatures.iter().filter(|(_, result)| wanted(op, *result)).collect();
        let is_absent =
            |&&dtype: &&DataType| self.scope.iter().all(|heading| heading.dtype != dtype);
        let tries: Vec<&Signature> = (0..6).map(|_| self.random.pick(&fitting)).collect();
        Some((op, tries.into_iter().min_by_key(|(args, _)| args.iter().filter(is_absent).count())?))
    }

    pub fn term(&mut self, dtype: DataType, depth: usize, leaves: Leaves) -> Term {
        if depth == 0 || self.random.one_in(5) {
            return self.leaf(dtype, leaves);
        }
        let Some((op, (types, _))) = self.choose(&SCALARS, |_, result| result == dtype) else {
            return self.leaf(dtype, leaves);
        };
        let mut args: Vec<Term> = Vec::new();
        for &dtype in types {
            // A repeated subexpression gives the optimizer something to share.
            let earlier =
                args.iter().find(|arg| arg.dtype == dtype).filter(|_| self.random.one_in(8));
            args.push(earlier.cloned().unwrap_or_else(|| self.term(dtype, depth - 1, leaves)));
        }
        if op.name == "as" && types == &[Str] && !self.random.one_in(4) {
            let printed = self.leaf(dtype, leaves);
            args[0] = self.call(op, Str, vec![printed]);
        }
        self.call(op, dtype, args)
    }

    fn leaf(&mut self, dtype: DataType, leaves: Leaves) -> Term {
        let is_exact =
            |op: &Op, result| result == dtype && !matches!(op.compute, Compute::Rounded(_));
        if let Some(input) =
            self.input.filter(|_| self.random.one_in(if dtype == B8 { 3 } else { 20 }))
        {
            return self.subquery(input, dtype, leaves);
        }
        let found = match leaves {
            _ if self.random.one_in(4) => None,
            Leaves::Aggregates => self.aggregate(&AGGREGATES, is_exact),
            Leaves::Both if self.input.is_some() && self.random.one_in(3) => self.running(is_exact),
            Leaves::Both if self.random.one_in(4) => self.aggregate(&AGGREGATES, is_exact),
            _ => {
                let mut columns = self.operands();
                columns.retain(|column| column.dtype == dtype);
                (!columns.is_empty()).then(|| self.random.pick(&columns))
            }
        };
        found.unwrap_or_else(|| self.constant(dtype))
    }

    fn aggregate(
        &mut self,
        among: &'static Signatures,
        wanted: impl Fn(&Op, DataType) -> bool,
    ) -> Option<Term> {
        let mut inner = Generator {
            input: self.input,
            ..Generator::new(self.random, &self.scope[..self.inputs])
        };
        (0..8).find_map(|_| {
            let (op, (types, dtype)) = inner.choose(among, &wanted)?;
            let depth = inner.random.below(2);
            let args: Vec<Term> =
                types.iter().map(|&t| inner.term(t, depth, Leaves::Columns)).collect();
            let has_rows = op.name == "ntile" || args.first().is_none_or(Term::varies_by_row);
            has_rows.then(|| inner.call(op, *dtype, args))
        })
    }

    /// An expression of any type that reads a column in each row.
    fn varying(&mut self, leaves: Leaves) -> Term {
        let column = self.operand();
        let dtype =
            if self.random.one_in(2) { column.dtype } else { self.random.pick(&typing::TYPES) };
        let depth = self.random.below(4);
        Some(self.term(dtype, depth, leaves)).filter(Term::varies_by_row).unwrap_or(column)
    }

    /// One value for a group: an aggregate, or an expression of exact ones.
    fn summary(&mut self) -> Term {
        let dtype = self.random.pick(&typing::TYPES);
        let term = match self.random.one_in(3) {
            true => Some(self.term(dtype, 2, Leaves::Aggregates)),
            false => self.aggregate(&AGGREGATES, |_, _| true),
        };
        term.filter(|term| term.any(&Term::is_aggregate))
            .unwrap_or_else(|| scalars::call("count", []))
    }

    fn several<T>(&mut self, most: usize, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..=self.random.below(most)).map(|_| make(self)).collect()
    }

    fn key(&mut self) -> Term {
        if self.random.one_in(3) { self.varying(Leaves::Columns) } else { self.operand() }
    }

    fn sort_by(&mut self) -> SortBy {
        SortBy {
            term: self.key(),
            descending: self.random.one_in(2),
            nulls_first: self.random.pick(&[None, Some(true), Some(false)]),
        }
    }

    pub fn condition(&mut self, leaves: Leaves) -> Term {
        let terms = self.several(3, |this| this.term(B8, 2, leaves));
        let name = self.random.pick(&["and", "or"]);
        terms.into_iter().reduce(|a, b| scalars::call(name, [a, b])).unwrap()
    }

    fn select(&mut self, prefix: &str) -> Step {
        let mut outputs = vec![output(format!("{prefix}_0"), self.varying(Leaves::Columns))];
        for number in 1..=self.random.below(5) {
            self.scope.push(outputs[number - 1].0.clone());
            let (name, kept) = (format!("{prefix}_{number}"), self.random.below(self.inputs));
            outputs.push(match self.random.below(6) {
                0 => output(name, self.summary()),
                1 | 2 => {
                    (Heading { name, ..self.scope[kept].clone() }, self.scope[kept].term(kept))
                }
                _ => output(name, self.varying(Leaves::Both)),
            });
        }
        // Only the last output takes an input's name, as no other could then refer to the input.
        if self.random.one_in(3) {
            outputs.last_mut().unwrap().0.name =
                self.scope[self.random.below(self.inputs)].name.clone();
        }
        Step::Select(outputs)
    }

    fn group(&mut self, prefix: &str) -> Step {
        let keys = named(&format!("{prefix}_key"), self.several(3, Self::key));
        let terms = self.several(4, |this| match this.random.below(8) {
            0 => this.varying(Leaves::Both),
            1 => this.aggregate(&COLLECTIONS, |_, _| true).unwrap_or_else(|| this.summary()),
            2 if this.input.is_some() => {
                this.running(|_, _| true).unwrap_or_else(|| this.summary())
            }
            _ => this.summary(),
        });
        group(keys, named(prefix, terms))
    }

    /// A step of one table, whose new columns have names that start with `prefix`.
    pub fn step(&mut self, prefix: &str, rows: usize) -> Step {
        let mut count =
            || self.random.pick(&[0, 1, 2, 3, 10, rows / 2, rows, rows + 1, usize::MAX]);
        let (start, count) = (count(), count());
        let take =
            self.random.pick(&[Step::Head(count), Step::Tail(count), Step::Slice(start, count)]);
        if self.scope.iter().any(|heading| !heading.dtype.is_atom()) && self.random.one_in(2) {
            return Step::Ungroup;
        }
        if self.operands().is_empty() {
            return take;
        }
        let leaves = if self.random.one_in(4) { Leaves::Both } else { Leaves::Columns };
        match self.random.below(20) {
            0..=4 => Step::Filter(self.condition(leaves)),
            5..=7 => self.select(prefix),
            8..=11 => self.group(prefix),
            12 => Step::Summarize(named(prefix, self.several(4, Self::summary))),
            13 => match self.aggregate(&COLLECTIONS, |_, _| true) {
                Some(collection) => Step::Spread(output(prefix.into(), collection)),
                None => take,
            },
            14 if self.operands().len() == self.scope.len() && self.random.one_in(2) => {
                Step::Distinct(None)
            }
            14 => Step::Distinct(Some(self.several(2, Self::operand))),
            15..=17 => Step::Sort(self.several(3, Self::sort_by)),
            _ => take,
        }
    }
}

/// From one to `most` steps, to run on `input`.
pub fn steps(random: &mut Random, input: &Rows, most: usize) -> Vec<Step> {
    let (mut headings, count) = (input.headings.clone(), 1 + random.below(most));
    let step = |number| {
        let step = Generator::new(random, &headings).step(&format!("s{number}"), input.rows.len());
        let empty = Rows { headings: headings.clone(), rows: Vec::new() };
        headings = step.apply(&empty, &mut Default::default()).headings;
        step
    };
    (0..count).map(step).collect()
}

pub fn output(name: String, term: Term) -> Output {
    (Heading { name, dtype: term.dtype, is_exact: !term.is_rounded() }, term)
}

pub fn named(prefix: &str, terms: impl IntoIterator<Item = Term>) -> Vec<Output> {
    terms.into_iter().zip(0..).map(|(term, n)| output(format!("{prefix}_{n}"), term)).collect()
}

/// A grouping, in which an output that varies by row becomes a list.
pub fn group(keys: Vec<Output>, mut outputs: Vec<Output>) -> Step {
    for (heading, _) in outputs.iter_mut().filter(|(_, term)| term.varies_by_row()) {
        heading.dtype = heading.dtype.list();
    }
    Step::Group { keys, outputs }
}
