//! What each join and subquery means.

use std::collections::HashMap;
use std::rc::Rc;

use rayforce::{Expr, JoinKind, On, Query, WindowStart};

use super::atom::{Atom, Key};
use super::other::{Other, Source};
use super::scalars::call;
use super::steps::{Heading, Output, Rows, Trouble, exprs, summarize};
use super::term::{Raised, Term, measure};

/// What makes two rows match.
#[derive(Clone, Debug)]
pub struct Matching {
    /// A left column and a right column.
    pub keys: Vec<[Term; 2]>,
    /// Sees the columns of an inner join.
    pub condition: Option<Term>,
}

/// What values of any two comparable types have in common if they are equal.
fn match_key(atom: &Atom, term: &Term) -> Key {
    match measure(atom, term.dtype) {
        Atom::Float(x) if x.fract() == 0.0 && x.abs() < 1e30 => Key::Number(x as i128),
        Atom::Float(x) => Key::Text(x.to_string().into()),
        atom => atom.key(),
    }
}

/// `None` if any part is null.
fn key_of(keys: &[[Term; 2]], side: usize, row: &[Atom]) -> Option<Vec<Key>> {
    let parts = keys.iter().map(|pair| match_key(&row[pair[side].position()], &pair[side]));
    parts.map(|key| (key != Key::Null).then_some(key)).collect()
}

/// The numbers of the right rows with each key.
struct Lookup<'a> {
    keys: &'a [[Term; 2]],
    rows: HashMap<Vec<Key>, Vec<usize>>,
}

impl<'a> Lookup<'a> {
    fn new(keys: &'a [[Term; 2]], right: &Rows, order: impl Iterator<Item = usize>) -> Lookup<'a> {
        let mut rows = HashMap::<_, Vec<_>>::new();
        for number in order {
            if let Some(key) = key_of(keys, 1, &right.rows[number]) {
                rows.entry(key).or_default().push(number);
            }
        }
        Lookup { keys, rows }
    }

    fn equal_to(&self, left: &[Atom]) -> &[usize] {
        key_of(self.keys, 0, left).and_then(|key| self.rows.get(&key)).map_or(&[], Vec::as_slice)
    }
}

impl Matching {
    fn build(&self) -> On {
        let on = On::pairs(self.keys.iter().map(|[left, right]| (left.name(), right.name())));
        self.condition.iter().fold(on, |on, condition| on.and(condition.build()))
    }

    fn without_keys<'a, T>(&self, right: &'a [T]) -> impl Iterator<Item = &'a T> {
        let is_kept = |at: &usize| self.keys.iter().all(|[_, key]| key.position() != *at);
        (0..right.len()).filter(is_kept).map(|at| &right[at])
    }

    pub fn headings(&self, left: &[Heading], right: &[Heading]) -> Vec<Heading> {
        let has = |all: &[Heading], name: &str| all.iter().any(|heading| heading.name == name);
        let mut all = left.to_vec();
        for heading in self.without_keys(right) {
            let mut name = heading.name.clone();
            while has(&all, &name) || (name != heading.name && has(right, &name)) {
                name += "_right";
            }
            all.push(Heading { name, ..heading.clone() });
        }
        all
    }

    fn paired(&self, left: &[Atom], right: &[Atom]) -> Vec<Atom> {
        left.iter().chain(self.without_keys(right)).cloned().collect()
    }

    fn holds(&self, left: &[Atom], right: &[Atom], raised: &mut Raised) -> bool {
        let Some(condition) = &self.condition else { return true };
        condition.compute(&self.paired(left, right), 0, raised).truth() == Some(true)
    }
}

#[derive(Clone, Debug)]
pub enum Kind {
    Equal(JoinKind),
    Asof { inner: bool },
    Window { bounds: [Term; 2], start: WindowStart, outputs: Vec<Output> },
}

#[derive(Clone, Debug)]
pub struct Join {
    pub kind: Kind,
    pub matching: Matching,
    pub right: Other,
}

impl Join {
    pub fn build(&self, left: &Query) -> Query {
        let (right, on) = (&self.right.build(left), self.matching.build());
        match &self.kind {
            Kind::Equal(JoinKind::Inner)
                if self.matching.keys.is_empty() && self.matching.condition.is_none() =>
            {
                left.cross_join(right)
            }
            Kind::Equal(kind) => left.join(right, *kind, on),
            Kind::Asof { inner: true } => left.inner_asof_join(right, on),
            Kind::Asof { inner: false } => left.asof_join(right, on),
            Kind::Window { bounds, start, outputs } => left.window_join(
                right,
                on,
                bounds.each_ref().map(Term::build),
                *start,
                exprs(outputs),
            ),
        }
    }

    pub fn apply(&self, left: &Rows, trouble: &mut Trouble) -> Rows {
        let right = &self.right.rows(left, trouble);
        match &self.kind {
            Kind::Equal(kind) => self.equal(*kind, left, right, trouble),
            Kind::Asof { inner } => self.asof(*inner, left, right),
            Kind::Window { bounds, start, outputs } => {
                let (timeline, raised) =
                    (Timeline::new(&self.matching, right), &mut trouble.raised);
                // The engine may compute an argument in a row that is in no window.
                summarize(&right.slices(), outputs, raised);
                let mut extend = |row: &Vec<Atom>| {
                    let [low, high] = bounds
                        .each_ref()
                        .map(|bound| measure(&bound.compute(row, 0, raised), bound.dtype));
                    trouble.lost_a_row |= low.has_failed() || high.has_failed();
                    let window = timeline.between(row, &low, &high, *start);
                    let window: Vec<&[Atom]> = window.iter().map(|&at| &*right.rows[at]).collect();
                    [row.clone(), summarize(&window, outputs, raised)].concat()
                };
                let added = outputs.iter().map(|(heading, _)| heading);
                Rows {
                    headings: left.headings.iter().chain(added).cloned().collect(),
                    rows: left.rows.iter().map(&mut extend).collect(),
                }
            }
        }
    }

    fn equal(&self, kind: JoinKind, left: &Rows, right: &Rows, trouble: &mut Trouble) -> Rows {
        let (matching, errors) = (&self.matching, trouble.raised.len());
        let lookup = Lookup::new(&matching.keys, right, 0..right.rows.len());
        let [no_left, no_right] = [left, right].map(|side| vec![Atom::Null; side.headings.len()]);
        let (mut pairs, mut is_matched) = (Vec::new(), vec![false; right.rows.len()]);
        for row in &left.rows {
            let mut matches = lookup.equal_to(row).to_vec();
            matches.retain(|&at| matching.holds(row, &right.rows[at], &mut trouble.raised));
            matches.iter().for_each(|&at| is_matched[at] = true);
            match (kind, matches.is_empty()) {
                (JoinKind::Semi, false)
                | (JoinKind::Anti | JoinKind::Left | JoinKind::Full, true) => {
                    pairs.push((row, &no_right));
                }
                (JoinKind::Semi | JoinKind::Anti, _) => {}
                _ => pairs.extend(matches.iter().map(|&at| (row, &right.rows[at]))),
            }
        }
        trouble.lost_a_row |= trouble.raised.len() > errors;
        if let JoinKind::Semi | JoinKind::Anti = kind {
            let rows = pairs.into_iter().map(|(row, _)| row.clone()).collect();
            return Rows { headings: left.headings.clone(), rows };
        }
        if kind == JoinKind::Full {
            let unmatched = right.rows.iter().zip(is_matched).filter(|(_, matched)| !matched);
            pairs.extend(unmatched.map(|(row, _)| (&no_left, row)));
        }
        let mut joined = Rows {
            headings: matching.headings(&left.headings, &right.headings),
            rows: pairs.iter().map(|(left, right)| matching.paired(left, right)).collect(),
        };
        for [ours, theirs] in matching.keys.iter().filter(|_| kind == JoinKind::Full) {
            let [first, second] =
                [(ours, 0), (theirs, 1)].map(|(key, at)| Heading::exact("", key.dtype).term(at));
            let either = call("fill", [second, first]);
            joined.headings[ours.position()].dtype = either.dtype;
            for (row, (left, right)) in joined.rows.iter_mut().zip(&pairs) {
                let keys = [left[ours.position()].clone(), right[theirs.position()].clone()];
                row[ours.position()] = either.compute(&keys, 0, &mut trouble.raised);
            }
        }
        joined
    }

    fn asof(&self, inner: bool, left: &Rows, right: &Rows) -> Rows {
        let (timeline, matching) = (Timeline::new(&self.matching, right), &self.matching);
        let (nulls, [time, _]) = (vec![Atom::Null; right.headings.len()], timeline.time);
        let join = |row: &Vec<Atom>| {
            let time = measure(&row[time.position()], time.dtype);
            match timeline.until(row, &time).last() {
                Some(&at) => Some(matching.paired(row, &right.rows[at])),
                None => (!inner).then(|| matching.paired(row, &nulls)),
            }
        };
        let rows = left.rows.iter().filter_map(join).collect();
        Rows { headings: matching.headings(&left.headings, &right.headings), rows }
    }
}

/// The right rows that have a time, by key and in its order.
struct Timeline<'a> {
    lookup: Lookup<'a>,
    time: &'a [Term; 2],
    times: Vec<Atom>,
}

impl<'a> Timeline<'a> {
    fn new(matching: &'a Matching, right: &Rows) -> Timeline<'a> {
        let (time, keys) = matching.keys.split_last().unwrap();
        let time_of = |row: &Vec<Atom>| measure(&row[time[1].position()], time[1].dtype);
        let times: Vec<Atom> = right.rows.iter().map(time_of).collect();
        let mut order: Vec<usize> = (0..times.len()).filter(|&at| !times[at].is_null()).collect();
        order.sort_by(|&a, &b| times[a].order(&times[b]));
        Timeline { lookup: Lookup::new(keys, right, order.into_iter()), time, times }
    }

    fn until(&self, left: &[Atom], end: &Atom) -> &[usize] {
        let rows = self.lookup.equal_to(left);
        &rows[..rows.partition_point(|&at| self.times[at].order(end).is_le())]
    }

    fn between(&self, left: &[Atom], low: &Atom, high: &Atom, start: WindowStart) -> &[usize] {
        if [low, high].iter().any(|bound| bound.is_null() || bound.has_failed()) {
            return &[];
        }
        let earlier = self.until(left, low);
        let skipped = match start {
            WindowStart::Bound => earlier.partition_point(|&at| self.times[at].order(low).is_lt()),
            WindowStart::Prevailing => earlier.len().saturating_sub(1),
        };
        self.until(left, high).get(skipped..).unwrap_or_default()
    }
}

#[derive(Debug)]
pub enum Subquery {
    /// Of one column, and at most one row.
    Scalar(Rc<Source>),
    /// Of one column. The call's argument is sought in it.
    In(Rc<Source>),
    /// For a left side of this many columns.
    Exists(Rc<Source>, Matching, usize),
}

impl Subquery {
    pub fn build(&self, args: &[Term]) -> Expr {
        match self {
            Subquery::Scalar(source) => source.query.scalar(),
            Subquery::In(source) => args[0].build().in_query(&source.query),
            Subquery::Exists(source, matching, _) => source.query.exists(matching.build()),
        }
    }

    pub fn compute(&self, args: &[Term], row: &[Atom], at: usize, raised: &mut Raised) -> Atom {
        match self {
            Subquery::Scalar(source) => {
                source.rows.rows.first().map_or(Atom::Null, |only| only[0].clone())
            }
            Subquery::In(source) => {
                let (sought, item) =
                    (args[0].compute(row, at, raised), source.rows.headings[0].term(0));
                if sought.has_failed() {
                    return Atom::Failed;
                }
                let sought = match_key(&sought, &args[0]);
                Atom::bool(source.rows.rows.iter().any(|row| match_key(&row[0], &item) == sought))
            }
            Subquery::Exists(source, matching, width) => {
                let (key, errors) = (key_of(&matching.keys, 0, row), raised.len());
                let is_match = |right: &&Vec<Atom>| {
                    key.is_some()
                        && key == key_of(&matching.keys, 1, right)
                        && matching.holds(&row[..*width], right, raised)
                };
                let is_found = source.rows.rows.iter().filter(is_match).count() > 0;
                if is_found || raised.len() == errors { Atom::bool(is_found) } else { Atom::Failed }
            }
        }
    }
}
