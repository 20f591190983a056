//! Random steps that take a second table, and subqueries.

use std::collections::HashMap;
use std::rc::Rc;

use rayforce::DataType::{self, *};
use rayforce::{JoinKind, WindowStart};

use super::{Generator, Leaves, named, sound};
use crate::model::atom::{Atom, unit};
use crate::model::changes::Merge;
use crate::model::joins::{Join, Kind, Matching, Subquery};
use crate::model::other::{Other, Source};
use crate::model::scalars::call;
use crate::model::steps::{Heading, Rows, Step};
use crate::model::term::{Node, Term, measure};
use crate::model::{data, typing};

/// Beyond this many pairs of rows, a key of the second table repeats at most once.
const MOST_PAIRS: usize = 4_000;

/// A column of a second table, and the column of the first that most of its values come from.
type Wanted = (Heading, Option<Term>);

/// The nearest value of another type, if there is one.
fn converted(atom: &Atom, from: DataType, to: DataType) -> Option<Atom> {
    match measure(atom, from) {
        Atom::Int(_) | Atom::Fraction(_) if from.is_decimal() || to.is_decimal() => {
            super::super::decimals::cast(atom, from, to).ok()?.fit(to).ok()
        }
        Atom::Int(count) => Atom::Int(count / unit(to)).fit(to).ok(),
        Atom::Float(x) if !to.is_float() => Atom::Int(x as i128).fit(to).ok(),
        atom => atom.fit(to).ok(),
    }
}

pub fn is_time(dtype: DataType) -> bool {
    typing::NUMERIC(dtype) || dtype.is_temporal()
}

impl Generator<'_> {
    /// The same type, or half of the time any that passes `test`.
    pub(super) fn akin(&mut self, dtype: DataType, test: impl Fn(DataType) -> bool) -> DataType {
        let others: Vec<_> = typing::TYPES.into_iter().filter(|&t| t == dtype || test(t)).collect();
        if self.random.one_in(2) { dtype } else { self.random.pick(&others) }
    }

    fn comparable(&mut self, dtype: DataType) -> DataType {
        self.akin(dtype, |other| typing::compare(&[dtype, other]).is_some())
    }

    /// A table with these columns first, and no others unless it `may_grow`.
    fn source(
        &mut self,
        input: &Rows,
        wanted: &[Wanted],
        len: usize,
        may_grow: bool,
    ) -> Rc<Source> {
        let types: Vec<_> = wanted.iter().map(|(heading, _)| heading.dtype).collect();
        let mut table = data::rows(self.random, &types, len);
        table.headings = wanted.iter().map(|(heading, _)| heading.clone()).collect();
        let mut repeats = HashMap::new();
        table.rows.retain_mut(|row| {
            let origin = input.rows.get(self.random.below(input.rows.len() * 5 / 4 + 1));
            let mut key = Vec::new();
            for (atom, (heading, from)) in row.iter_mut().zip(wanted) {
                let Some(from) = from else { continue };
                let copied = origin.filter(|_| !self.random.one_in(8));
                let copied = copied
                    .and_then(|row| converted(&row[from.position()], from.dtype, heading.dtype));
                *atom = copied.unwrap_or(atom.clone());
                key.push(atom.key());
            }
            let repeats = repeats.entry(key).and_modify(|count| *count += 1).or_insert(0);
            len * input.rows.len() <= MOST_PAIRS || *repeats <= len % 2
        });
        let source = Source::new(self.random, table);
        match self.random.one_in(3).then(|| self.keeping_step(&source.rows, may_grow)).flatten() {
            Some((step, rows)) => Rc::new(source.then(&step, rows)),
            None => Rc::new(source),
        }
    }

    /// A step that cannot fail, and leaves the columns as they were.
    fn keeping_step(&mut self, input: &Rows, may_grow: bool) -> Option<(Step, Rows)> {
        let prefix = self.fresh_name();
        (0..3).find_map(|_| {
            let step = Generator::new(self.random, &input.headings).any_step(&prefix, input);
            let rows = sound(&step, input)?;
            let fits = if may_grow {
                rows.headings.starts_with(&input.headings)
            } else {
                rows.headings == input.headings
            };
            (fits && rows.rows.len() <= 2 * input.rows.len()).then_some((step, rows))
        })
    }

    fn own(&mut self, input: &Rows, may_grow: bool) -> Other {
        Other::Own(self.keeping_step(input, may_grow).map(|(step, _)| Box::new(step)))
    }

    fn fresh_name(&mut self) -> String {
        format!("t{}", self.random.word() % 1_000_000)
    }

    fn other_len(&mut self) -> usize {
        match self.random.below(25) {
            0 => self.random.pick(&[200, 1_100, 1_101]),
            1..=3 => self.random.pick(&[0, 1, 2]),
            _ => 3 + self.random.below(25),
        }
    }

    /// Up to `most` different columns.
    pub(super) fn distinct_operands(&mut self, most: usize) -> Vec<Term> {
        let mut all = self.operands();
        all.retain(|column| column.position() < self.inputs);
        let count = self.random.pick(&[1, 1, most.min(2), most]).min(all.len());
        (0..count).map(|_| all.swap_remove(self.random.below(all.len()))).collect()
    }

    /// A table to match with these keys. Some of its names are those of the first.
    fn matched(&mut self, input: &Rows, keys: Vec<Term>, len: usize) -> (Rc<Source>, Matching) {
        let (prefix, mut wanted) = (self.fresh_name(), Vec::new());
        for (number, key) in keys.iter().enumerate() {
            let name = if self.random.one_in(2) {
                key.name().into()
            } else {
                format!("{prefix}_{number}")
            };
            wanted.push((Heading::exact(name, self.comparable(key.dtype)), Some(key.clone())));
        }
        for number in 0..=self.random.below(3) {
            let like = self.random.pick(&input.headings);
            let is_free = wanted.iter().all(|(heading, _)| heading.name != like.name);
            let name = if is_free && self.random.one_in(4) {
                like.name
            } else {
                format!("{prefix}_v{number}")
            };
            let dtype = self.akin(if like.dtype.is_atom() { like.dtype } else { I64 }, |_| true);
            wanted.push((Heading::exact(name, dtype), None));
        }
        let pairs = keys.into_iter().enumerate().map(|(at, key)| [key, wanted[at].0.term(at)]);
        let matching = Matching { keys: pairs.collect(), condition: None };
        (self.source(input, &wanted, len, true), matching)
    }

    /// Like `matched`, but sometimes the first table itself.
    fn right_side(&mut self, input: &Rows, keys: Vec<Term>, len: usize) -> (Other, Matching) {
        if input.rows.len().pow(2) > MOST_PAIRS || !self.random.one_in(5) {
            let (source, matching) = self.matched(input, keys, len);
            return (Other::Source(source), matching);
        }
        let pair = |key: Term| {
            let mut others = self.operands();
            others.retain(|other| typing::compare(&[key.dtype, other.dtype]).is_some());
            [key, self.random.pick(&others)]
        };
        let keys = keys.into_iter().map(pair).collect();
        (self.own(input, true), Matching { keys, condition: None })
    }

    /// Half of the conditions compare a column of each side.
    fn add_condition(&mut self, matching: &mut Matching, left: &[Heading], right: &[Heading]) {
        let mut both = Generator::new(self.random, &matching.headings(left, right));
        let (ours, theirs): (Vec<_>, Vec<_>) =
            both.operands().into_iter().partition(|column| column.position() < left.len());
        let pairs = ours.iter().flat_map(|a| theirs.iter().map(move |b| [a.clone(), b.clone()]));
        let pairs: Vec<_> =
            pairs.filter(|[a, b]| typing::compare(&[a.dtype, b.dtype]).is_some()).collect();
        let other = both.term(B8, 2, Leaves::Columns);
        if pairs.is_empty() || both.random.one_in(4) {
            return matching.condition = Some(other);
        }
        let compared = call(both.random.pick(&["<", ">=", "!=", "=="]), both.random.pick(&pairs));
        matching.condition = Some(match both.random.pick(&[None, None, Some("and"), Some("or")]) {
            Some(name) => call(name, [compared, other]),
            None => compared,
        });
    }

    pub fn equi_join(&mut self, input: &Rows, kind: JoinKind, len: usize) -> Step {
        let keys = if self.random.one_in(10) { Vec::new() } else { self.distinct_operands(3) };
        let (right, mut matching) = self.right_side(input, keys, len);
        if self.random.one_in(3) {
            let theirs = right.rows(input, &mut Default::default()).headings;
            self.add_condition(&mut matching, &input.headings, &theirs);
        }
        Step::Join(Box::new(Join { kind: Kind::Equal(kind), matching, right }))
    }

    pub fn any_equi_join(&mut self, input: &Rows) -> Step {
        use JoinKind::*;
        let (kind, len) = (self.random.pick(&[Inner, Left, Full, Semi, Anti]), self.other_len());
        self.equi_join(input, kind, len)
    }

    /// An as-of join or a window join.
    pub fn time_join(&mut self, prefix: &str, input: &Rows) -> Option<Step> {
        let (mut keys, len) = (self.distinct_operands(3), self.other_len());
        let time = keys.remove(keys.iter().position(|key| is_time(key.dtype))?);
        keys.push(time.clone());
        let (right, matching) = self.right_side(input, keys, len);
        let kind = match self.random.one_in(2) {
            true => Kind::Asof { inner: self.random.one_in(2) },
            false => {
                let bounds = ["-", "+"].map(|sign| match self.random.below(5) {
                    0 => time.clone(),
                    1 => {
                        let dtype = self.comparable(time.dtype);
                        self.term(dtype, 1, Leaves::Columns)
                    }
                    _ => call(sign, [time.clone(), self.distance(time.dtype)]),
                });
                let their_time = matching.keys.last()?[1].dtype;
                typing::within(&[their_time, bounds[0].dtype, bounds[1].dtype])?;
                let theirs = right.rows(input, &mut Default::default()).headings;
                let outputs = Generator::new(self.random, &theirs).several(3, Generator::summary);
                let start = self.random.pick(&[WindowStart::Bound, WindowStart::Prevailing]);
                Kind::Window { bounds, start, outputs: named(prefix, outputs) }
            }
        };
        Some(Step::Join(Box::new(Join { kind, matching, right })))
    }

    /// A union, an insert or an upsert.
    pub fn merge(&mut self, input: &Rows) -> Step {
        let keys = self.distinct_operands(3);
        let merge = self.random.pick(&[Merge::Union, Merge::Insert, Merge::Upsert(keys.clone())]);
        let is_union = matches!(merge, Merge::Union);
        if self.random.one_in(4) || (is_union && self.operands().len() < self.inputs) {
            return Step::Merge(merge, self.own(input, false));
        }
        let mut wanted = Vec::new();
        for column in self.operands() {
            let is_key = keys.iter().any(|key| key.position() == column.position());
            let dtype =
                self.akin(column.dtype, |from| !is_union && typing::fits(from, column.dtype));
            if is_union || is_key || !self.random.one_in(4) {
                let at = if is_union { wanted.len() } else { self.random.below(wanted.len() + 1) };
                wanted.insert(at, (Heading::exact(column.name(), dtype), is_key.then_some(column)));
            }
        }
        let len = self.other_len();
        Step::Merge(merge, Other::Source(self.source(input, &wanted, len, false)))
    }

    /// Of about the values that `input` has.
    pub(super) fn subquery(&mut self, input: &Rows, dtype: DataType, leaves: Leaves) -> Term {
        let (len, keys) = (self.other_len().min(30), self.distinct_operands(2));
        let (subquery, args) = match self.random.below(5) {
            0 | 1 if dtype == B8 && leaves != Leaves::Aggregates => {
                let (source, mut matching) = self.matched(input, keys, len);
                if self.random.one_in(2) {
                    self.add_condition(&mut matching, &input.headings, &source.rows.headings);
                }
                (Subquery::Exists(source, matching, self.inputs), Vec::new())
            }
            0..=3 if dtype == B8 && !keys.is_empty() => {
                let (key, depth) = (keys[0].clone(), self.random.below(2));
                let sought = self.term(key.dtype, depth, leaves);
                let wanted = (Heading::exact("item", self.comparable(key.dtype)), Some(key));
                (Subquery::In(self.source(input, &[wanted], len, false)), vec![sought])
            }
            _ => {
                let source =
                    self.source(input, &[(Heading::exact("only", dtype), None)], len, false);
                let rows = sound(&Step::Tail(1), &source.rows).unwrap();
                (Subquery::Scalar(Rc::new(source.then(&Step::Tail(1), rows))), Vec::new())
            }
        };
        Term { dtype, node: Node::Subquery(Rc::new(subquery), args) }
    }
}
