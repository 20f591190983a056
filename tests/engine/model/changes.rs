//! What the changes to a table, and a pivot, mean.

use std::collections::HashMap;

use rayforce::{DataType, Query};

use super::atom::{Atom, Key};
use super::other::Other;
use super::scalars::CAST;
use super::steps::{Heading, Output, Rows, Trouble, exprs, summarize};
use super::term::{Node, Raised, Term};

/// A value as its column holds it.
fn stored(atom: Atom, from: DataType, column: &Heading, raised: &mut Raised) -> Atom {
    if from == column.dtype {
        return atom;
    }
    let node = Node::Call(&CAST, vec![Term::literal(from, atom)]);
    Term { dtype: column.dtype, node }.compute(&[], 0, raised)
}

#[derive(Clone, Debug)]
pub struct Update {
    pub filter: Option<Term>,
    pub by: Vec<Term>,
    /// A heading has the type that the column ends with.
    pub assignments: Vec<Output>,
}

impl Update {
    pub fn build(&self, query: &Query) -> Query {
        let update =
            rayforce::Update::set(exprs(&self.assignments)).by(self.by.iter().map(Term::build));
        query
            .update(self.filter.iter().fold(update, |update, filter| update.filter(filter.build())))
    }

    pub fn apply(&self, input: &Rows, trouble: &mut Trouble) -> Rows {
        let mut result = input.clone();
        let positions = result.make_room(&self.assignments);
        let tests = input.values(&self.filter, trouble);
        let is_kept = |&at: &usize| tests[at].iter().all(|test| test.truth() == Some(true));
        let kept: Vec<usize> = (0..input.rows.len()).filter(is_kept).collect();
        for members in input.partitions(&kept, &self.by, trouble) {
            let rows: Vec<&[Atom]> = members.iter().map(|&at| &*input.rows[at]).collect();
            for ((heading, term), &position) in self.assignments.iter().zip(&positions) {
                let (term, raised) = (term.over(&rows, &mut trouble.raised), &mut trouble.raised);
                for (at, &member) in members.iter().enumerate() {
                    result.rows[member][position] =
                        stored(term.compute(rows[at], at, raised), term.dtype, heading, raised);
                }
            }
        }
        result
    }
}

#[derive(Clone, Debug)]
pub enum Merge {
    Union,
    Insert,
    /// By these columns of the table.
    Upsert(Vec<Term>),
}

impl Merge {
    pub fn build(&self, query: &Query, other: &Other) -> Query {
        let other = &other.build(query);
        match self {
            Merge::Union => query.union_all(other),
            Merge::Insert => query.insert(other),
            Merge::Upsert(keys) => query.upsert(keys.iter().map(Term::name), other),
        }
    }

    pub fn apply(&self, input: &Rows, other: &Other, trouble: &mut Trouble) -> Rows {
        let (other, mut result) = (other.rows(input, trouble), input.clone());
        let key = |row: &[Atom]| match self {
            Merge::Upsert(keys) => Some(keys.iter().map(|key| row[key.position()].key()).collect()),
            _ => None,
        };
        let numbered = input.rows.iter().enumerate().rev();
        let mut firsts: HashMap<Vec<Key>, usize> =
            numbered.filter_map(|(at, row)| Some((key(row)?, at))).collect();
        let positions: Vec<usize> =
            other.headings.iter().map(|heading| input.column(&heading.name).position()).collect();
        for given in &other.rows {
            let mut row = vec![Atom::Null; input.headings.len()];
            for ((atom, from), &at) in given.iter().zip(&other.headings).zip(&positions) {
                row[at] =
                    stored(atom.clone(), from.dtype, &input.headings[at], &mut trouble.raised);
            }
            if row.iter().any(Atom::has_failed) && matches!(self, Merge::Upsert(_)) {
                trouble.lost_a_row = true;
                continue;
            }
            let end = result.rows.len();
            match key(&row).map_or(end, |key| *firsts.entry(key).or_insert(end)) {
                first if first < end => {
                    positions.iter().for_each(|&at| result.rows[first][at] = row[at].clone());
                }
                _ => result.rows.push(row),
            }
        }
        result
    }
}

#[derive(Clone, Debug)]
pub struct Pivot {
    pub index: Vec<Term>,
    pub across: Term,
    pub value: Output,
}

impl Pivot {
    pub fn build(&self, query: &Query) -> Query {
        query.pivot(self.index.iter().map(Term::name), self.across.name(), self.value.1.build())
    }

    pub fn apply(&self, input: &Rows, trouble: &mut Trouble) -> Rows {
        let (all, across) = (Vec::from_iter(0..input.rows.len()), self.across.position());
        let heads = input.partitions(&all, std::slice::from_ref(&self.across), trouble);
        let heads: Vec<&Atom> =
            heads.iter().map(|members| &input.rows[members[0]][across]).collect();
        let is_total = matches!(self.value.1.node, Node::Call(op, _)
            if op.name.starts_with("count") || op.name.ends_with("sum"));
        let empty =
            if is_total { Atom::Int(0).fit(self.value.0.dtype).unwrap() } else { Atom::Null };

        let errors = trouble.raised.len();
        let partitions = input.partitions(&all, &self.index, trouble);
        let row = |members: Vec<usize>| {
            let cell = |head: &&Atom| {
                let rows = members.iter().map(|&at| &*input.rows[at]);
                match rows.filter(|row| row[across].key() == head.key()).collect::<Vec<_>>() {
                    none if none.is_empty() => empty.clone(),
                    rows => {
                        summarize(&rows, std::slice::from_ref(&self.value), &mut trouble.raised)
                            .remove(0)
                    }
                }
            };
            let index = self.index.iter().map(|key| input.rows[members[0]][key.position()].clone());
            index.chain(heads.iter().map(cell)).collect()
        };
        let rows = partitions.into_iter().map(row).collect();
        trouble.lost_a_row |= trouble.raised.len() > errors;

        let index = self.index.iter().map(|key| input.headings[key.position()].clone());
        let name = |head: &Atom| format!("{:#}", head.to_value(self.across.dtype));
        let cells = heads.iter().map(|head| Heading { name: name(head), ..self.value.0.clone() });
        Rows { headings: index.chain(cells).collect(), rows }
    }
}
