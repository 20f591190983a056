//! Random windows, running functions, updates and pivots.

use rayforce::DataType::{self, *};

use super::tables::is_time;
use super::{AGGREGATES, Generator, Leaves, PLACED, output};
use crate::model::atom::{Atom, DAY, MILLI};
use crate::model::changes::{Pivot, Update};
use crate::model::steps::{Output, Step};
use crate::model::term::{Node, Op, Term};
use crate::model::typing;
use crate::model::windows::{Frame, MOVING, RUNNING, Window};

impl Generator<'_> {
    /// A function of the rows around each row.
    pub(super) fn running(&mut self, wanted: impl Fn(&Op, DataType) -> bool) -> Option<Term> {
        if self.random.one_in(2) {
            return self.aggregate(&PLACED, wanted);
        }
        let rows = self.random.pick(&[
            None,
            None,
            None,
            Some(1),
            Some(2),
            Some(3),
            Some(9),
            Some(i64::MAX),
        ]);
        let names = if rows.is_some() { MOVING } else { RUNNING };
        let aggregate =
            self.aggregate(&AGGREGATES, |op, dtype| names.contains(&op.name) && wanted(op, dtype))?;
        Some(Term { dtype: aggregate.dtype, node: Node::Sliding(Box::new(aggregate), rows) })
    }

    /// How far apart two values of this type might be. It is seldom negative.
    pub(super) fn distance(&mut self, dtype: DataType) -> Term {
        let count = self.random.pick(&[-1, 0, 1, 1, 2, 3, 50, 30_000]);
        match self.random.below(3) {
            0 if dtype.is_number() => Term::literal(F64, Atom::Float(count as f64 / 2.0)),
            0 | 1 if dtype.is_decimal() => {
                Term::literal(DataType::Decimal(2), Atom::Int(count * 25))
            }
            0 | 1 if dtype.is_temporal() => Term::literal(
                Timespan,
                Atom::Int(count * self.random.pick(&[MILLI / 2, DAY / 32, DAY / 2])),
            ),
            _ => Term::literal(I64, Atom::Int(count)),
        }
    }

    pub fn frame(&mut self, keys: &[DataType]) -> Frame {
        match keys {
            &[key] if is_time(key) && self.random.one_in(2) => Frame::Range([-1, 1].map(|sign| {
                let distance = self.distance(key);
                let signed = match distance.constant() {
                    Atom::Float(x) => Atom::Float(x * sign as f64),
                    count => Atom::Int(count.int() * sign),
                };
                (!self.random.one_in(4)).then(|| Term::literal(distance.dtype, signed))
            })),
            _ if self.random.one_in(3) => Frame::Rows([None, self.random.pick(&[None, Some(0)])]),
            _ => Frame::Rows([-1, 1].map(|sign| {
                let distance = self.random.pick(&[-2, -1, 0, 0, 1, 2, 5, 40, i64::MAX]);
                (!self.random.one_in(5)).then_some(sign * distance)
            })),
        }
    }

    fn none_or_several<T>(&mut self, make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        match self.random.below(4) {
            0 => Vec::new(),
            most => self.several(most.max(2) - 1, make),
        }
    }

    /// A window with no outputs yet.
    pub fn over(&mut self) -> Window {
        let (partition, order) =
            (self.none_or_several(Self::key), self.none_or_several(Self::sort_by));
        let frame = self.frame(&order.iter().map(|by| by.term.dtype).collect::<Vec<_>>());
        Window { partition, order, frame, outputs: Vec::new() }
    }

    /// Columns computed from many rows. The first may take the name of one that there is.
    fn assignments(&mut self, prefix: &str) -> Vec<Output> {
        let terms = self.several(3, |this| match this.random.below(3) {
            0 => this.summary(),
            1 => this.running(|_, _| true).unwrap_or_else(|| this.summary()),
            _ => this.varying(Leaves::Both),
        });
        let mut outputs = super::named(prefix, terms);
        if self.random.one_in(3) {
            outputs[0].0.name = self.operand().name().into();
        }
        outputs
    }

    pub fn window(&mut self, prefix: &str) -> Step {
        Step::Window(Window { outputs: self.assignments(prefix), ..self.over() })
    }

    pub fn update(&mut self, prefix: &str) -> Step {
        let filter = self.random.one_in(2).then(|| self.condition(Leaves::Both));
        let by = if self.random.one_in(2) { self.several(2, Self::key) } else { Vec::new() };
        let mut assignments = self.assignments(prefix);
        let replaced = self.scope.iter().find(|old| old.name == assignments[0].0.name).cloned();
        // Such a value must fit the column that it goes into.
        if let Some(old) = replaced.filter(|_| filter.is_some() || self.random.one_in(3)) {
            let dtype = self.akin(old.dtype, |from| typing::fits(from, old.dtype));
            let value = if filter.is_some() {
                self.term(dtype, 2, Leaves::Both)
            } else {
                self.constant(dtype)
            };
            assignments[0] = (old, value);
        }
        Step::Update(Update { filter, by, assignments })
    }

    pub fn pivot(&mut self) -> Option<Step> {
        let mut index = self.distinct_operands(3);
        let across = index.pop().filter(|_| !index.is_empty())?;
        let value = output(String::new(), self.aggregate(&AGGREGATES, |_, _| true)?);
        Some(Step::Pivot(Pivot { index, across, value }))
    }
}
