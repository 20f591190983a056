//! The model's tables, and what each step of a query does to one.

use std::cmp::Ordering;
use std::collections::HashMap;

use rayforce::{DataType, ErrorKind, Expr, Query, SortKey};

use super::atom::{Atom, Key};
use super::changes::{Merge, Pivot, Update};
use super::joins::Join;
use super::other::Other;
use super::term::{Node, Raised, Term};
use super::windows::Window;

#[derive(Clone, Debug, PartialEq)]
pub struct Heading {
    pub name: String,
    pub dtype: DataType,
    /// Whether the model knows its values exactly, so that later steps may compute with them.
    pub is_exact: bool,
}

impl Heading {
    pub fn exact(name: impl Into<String>, dtype: DataType) -> Heading {
        Heading { name: name.into(), dtype, is_exact: true }
    }

    pub fn term(&self, position: usize) -> Term {
        Term { dtype: self.dtype, node: Node::Column(self.name.clone(), position) }
    }
}

#[derive(Clone)]
pub struct Rows {
    pub headings: Vec<Heading>,
    pub rows: Vec<Vec<Atom>>,
}

impl Rows {
    pub fn from_columns(columns: Vec<(Heading, Vec<Atom>)>) -> Rows {
        let row = |row: usize| columns.iter().map(|(_, atoms)| atoms[row].clone()).collect();
        let rows = (0..columns[0].1.len()).map(row).collect();
        Rows { headings: columns.into_iter().map(|(heading, _)| heading).collect(), rows }
    }

    pub fn column(&self, name: &str) -> Term {
        let position = self.headings.iter().position(|heading| heading.name == name).unwrap();
        self.headings[position].term(position)
    }

    pub fn slices(&self) -> Vec<&[Atom]> {
        self.rows.iter().map(Vec::as_slice).collect()
    }

    /// The values of some terms in each row, which decide where the row goes.
    pub fn values<'t>(
        &self,
        terms: impl IntoIterator<Item = &'t Term>,
        trouble: &mut Trouble,
    ) -> Vec<Vec<Atom>> {
        values(&self.slices(), terms, trouble)
    }

    /// Some of its row numbers, by the values of `keys` and in order of first appearance.
    pub fn partitions(
        &self,
        members: &[usize],
        keys: &[Term],
        trouble: &mut Trouble,
    ) -> Vec<Vec<usize>> {
        let rows: Vec<&[Atom]> = members.iter().map(|&at| &*self.rows[at]).collect();
        let keyed = values(&rows, keys, trouble).into_iter().zip(members.iter().copied());
        let sound = keyed.filter(|(key, _)| !key.iter().any(Atom::has_failed));
        groups(sound.collect()).into_iter().map(|(_, members)| members).collect()
    }

    /// Where each output goes: in place of the column of its name, or in a new one of nulls.
    pub fn make_room(&mut self, outputs: &[Output]) -> Vec<usize> {
        let position = |(new, _): &Output| {
            let known = self.headings.iter().position(|heading| heading.name == new.name);
            let position = known.unwrap_or_else(|| {
                self.headings.push(new.clone());
                self.rows.iter_mut().for_each(|row| row.push(Atom::Null));
                self.headings.len() - 1
            });
            self.headings[position] = new.clone();
            position
        };
        outputs.iter().map(position).collect()
    }
}

pub type Output = (Heading, Term);

#[derive(Clone, Debug)]
pub struct SortBy {
    pub term: Term,
    pub descending: bool,
    pub nulls_first: Option<bool>,
}

#[derive(Clone, Debug)]
pub enum Step {
    Filter(Term),
    /// A row for each row. An output finds the earlier ones after the input's columns.
    Select(Vec<Output>),
    /// One row of aggregates.
    Summarize(Vec<Output>),
    /// One collection over all rows, as a column.
    Spread(Output),
    Group {
        keys: Vec<Output>,
        outputs: Vec<Output>,
    },
    /// By these columns, or by all.
    Distinct(Option<Vec<Term>>),
    Sort(Vec<SortBy>),
    Head(usize),
    Tail(usize),
    Slice(usize, usize),
    Ungroup,
    Join(Box<Join>),
    Window(Window),
    Update(Update),
    Delete(Term),
    Merge(Merge, Other),
    Pivot(Pivot),
}

/// What went wrong on the way to a result.
#[derive(Default)]
pub struct Trouble {
    pub raised: Raised,
    /// Whether the latest step dropped a row because it failed to find whether or where to keep it.
    /// That gives the right result if the row turns out not to matter.
    pub lost_a_row: bool,
}

pub fn exprs(outputs: &[Output]) -> Vec<(&str, Expr)> {
    outputs.iter().map(|(heading, term)| (heading.name.as_str(), term.build())).collect()
}

impl Step {
    pub fn build(&self, query: &Query) -> Query {
        match self {
            Step::Filter(condition) => query.filter(condition.build()),
            Step::Select(outputs) | Step::Summarize(outputs) => query.select(exprs(outputs)),
            Step::Spread(output) => query.select(exprs(std::slice::from_ref(output))),
            Step::Group { keys, outputs } => {
                query.group_by_exprs(exprs(keys)).aggregate(exprs(outputs))
            }
            Step::Distinct(None) => query.distinct(),
            Step::Distinct(Some(columns)) => query.distinct_by(columns.iter().map(Term::name)),
            Step::Sort(keys) => query.sort(keys.iter().map(SortBy::build)),
            Step::Head(count) => query.head(*count),
            Step::Tail(count) => query.tail(*count),
            Step::Slice(start, count) => query.slice(*start, *count),
            Step::Ungroup => query.ungroup(),
            Step::Join(join) => join.build(query),
            Step::Window(window) => window.build(query),
            Step::Update(update) => update.build(query),
            Step::Delete(condition) => query.delete(condition.build()),
            Step::Merge(merge, other) => merge.build(query, other),
            Step::Pivot(pivot) => pivot.build(query),
        }
    }

    fn headings(&self, input: &[Heading]) -> Vec<Heading> {
        let item = |heading: &Heading| match heading.dtype {
            DataType::List(item) => Heading { dtype: *item, ..heading.clone() },
            _ => heading.clone(),
        };
        let heading = |(heading, _): &Output| heading.clone();
        match self {
            Step::Select(outputs) | Step::Summarize(outputs) => {
                outputs.iter().map(heading).collect()
            }
            Step::Spread((heading, _)) => vec![item(heading)],
            Step::Group { keys, outputs } => keys.iter().chain(outputs).map(heading).collect(),
            Step::Ungroup => input.iter().map(item).collect(),
            _ => input.to_vec(),
        }
    }

    pub fn apply(&self, input: &Rows, trouble: &mut Trouble) -> Rows {
        let all = input.slices();
        let slice = |start, count| input.rows.iter().skip(start).take(count).cloned().collect();
        trouble.lost_a_row = false;
        let rows = match self {
            Step::Join(join) => return join.apply(input, trouble),
            Step::Window(window) => return window.apply(input, trouble),
            Step::Update(update) => return update.apply(input, trouble),
            Step::Merge(merge, other) => return merge.apply(input, other, trouble),
            Step::Pivot(pivot) => return pivot.apply(input, trouble),
            Step::Filter(condition) | Step::Delete(condition) => {
                let kept = keyed(&all, [condition], trouble).into_iter();
                kept.filter(|(key, _)| {
                    (key[0].truth() == Some(true)) == matches!(self, Step::Filter(_))
                })
                .map(|(_, row)| row.to_vec())
                .collect()
            }
            Step::Select(outputs) => {
                let raised = &mut trouble.raised;
                let terms: Vec<Term> =
                    outputs.iter().map(|(_, term)| term.over(&all, raised)).collect();
                let select = |(at, row): (usize, &&[Atom])| {
                    let mut extended = row.to_vec();
                    terms
                        .iter()
                        .for_each(|term| extended.push(term.compute(&extended, at, raised)));
                    extended.split_off(row.len())
                };
                all.iter().enumerate().map(select).collect()
            }
            Step::Summarize(outputs) => vec![summarize(&all, outputs, &mut trouble.raised)],
            Step::Spread(output) => {
                let row = summarize(&all, std::slice::from_ref(output), &mut trouble.raised);
                ungroup(&row, &[0], trouble)
            }
            Step::Group { keys, outputs } => {
                let groups = groups(keyed(&all, keys.iter().map(|(_, term)| term), trouble));
                let row = |(key, rows): Members<'_>| {
                    [key, summarize(&rows, outputs, &mut trouble.raised)].concat()
                };
                groups.into_iter().map(row).collect()
            }
            Step::Distinct(columns) => {
                let every = input.headings.iter().enumerate().map(|(at, heading)| heading.term(at));
                let columns = columns.clone().unwrap_or_else(|| every.collect());
                let groups = groups(keyed(&all, &columns, trouble));
                groups.into_iter().map(|(_, rows)| rows[0].to_vec()).collect()
            }
            Step::Sort(keys) => {
                let mut rows = keyed(&all, keys.iter().map(|by| &by.term), trouble);
                rows.sort_by(|(a, _), (b, _)| order_by(keys, a, b));
                rows.into_iter().map(|(_, row)| row.to_vec()).collect()
            }
            Step::Head(count) => slice(0, *count),
            Step::Tail(count) => slice(all.len().saturating_sub(*count), *count),
            Step::Slice(start, count) => slice(*start, *count),
            Step::Ungroup => {
                let is_list = |&at: &usize| !input.headings[at].dtype.is_atom();
                let lists: Vec<usize> = (0..input.headings.len()).filter(is_list).collect();
                all.iter().flat_map(|row| ungroup(row, &lists, trouble)).collect()
            }
        };
        Rows { headings: self.headings(&input.headings), rows }
    }
}

pub fn order_by(keys: &[SortBy], a: &[Atom], b: &[Atom]) -> Ordering {
    let mut orders = keys.iter().zip(a).zip(b).map(|((by, a), b)| by.order(a, b));
    orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
}

impl SortBy {
    pub fn build(&self) -> SortKey {
        let key = if self.descending { self.term.build().desc() } else { self.term.build().asc() };
        match self.nulls_first {
            Some(true) => key.nulls_first(),
            Some(false) => key.nulls_last(),
            None => key,
        }
    }

    pub fn order(&self, a: &Atom, b: &Atom) -> Ordering {
        let is_reversed = match a.is_null() || b.is_null() {
            true => !self.nulls_first.unwrap_or(!self.descending),
            false => self.descending,
        };
        if is_reversed { b.order(a) } else { a.order(b) }
    }
}

type Keyed<'a> = (Vec<Atom>, &'a [Atom]);
type Members<'a> = (Vec<Atom>, Vec<&'a [Atom]>);

fn values<'t>(
    rows: &[&[Atom]],
    terms: impl IntoIterator<Item = &'t Term>,
    trouble: &mut Trouble,
) -> Vec<Vec<Atom>> {
    let raised = &mut trouble.raised;
    let terms: Vec<Term> = terms.into_iter().map(|term| term.over(rows, raised)).collect();
    let of_row = |at| terms.iter().map(|term| term.compute(rows[at], at, raised)).collect();
    let values: Vec<Vec<Atom>> = (0..rows.len()).map(of_row).collect();
    trouble.lost_a_row |= values.iter().flatten().any(Atom::has_failed);
    values
}

/// Each row with the values of these terms, unless one of them fails.
fn keyed<'a, 't>(
    rows: &[&'a [Atom]],
    terms: impl IntoIterator<Item = &'t Term>,
    trouble: &mut Trouble,
) -> Vec<Keyed<'a>> {
    let keyed = values(rows, terms, trouble).into_iter().zip(rows.iter().copied());
    keyed.filter(|(key, _)| !key.iter().any(Atom::has_failed)).collect()
}

fn groups<T>(rows: Vec<(Vec<Atom>, T)>) -> Vec<(Vec<Atom>, Vec<T>)> {
    let (mut groups, mut numbers) = (Vec::new(), HashMap::<Vec<Key>, usize>::new());
    for (key, row) in rows {
        let number = *numbers.entry(key.iter().map(Atom::key).collect()).or_insert(groups.len());
        if number == groups.len() {
            groups.push((key, Vec::new()));
        }
        groups[number].1.push(row);
    }
    groups
}

pub fn summarize(rows: &[&[Atom]], outputs: &[Output], raised: &mut Raised) -> Vec<Atom> {
    let value = |(_, term): &Output| {
        let resolved = term.over(rows, raised);
        match term.varies_by_row() {
            true => Atom::List(
                (0..rows.len()).map(|at| resolved.compute(rows[at], at, raised)).collect(),
            ),
            false => resolved.compute(&[], 0, raised),
        }
    };
    outputs.iter().map(value).collect()
}

fn ungroup(row: &[Atom], lists: &[usize], trouble: &mut Trouble) -> Vec<Vec<Atom>> {
    let len = |&at: &usize| if let Atom::List(items) = &row[at] { Some(items.len()) } else { None };
    let Some(count) = len(&lists[0]).filter(|&count| lists.iter().all(|at| len(at) == Some(count)))
    else {
        trouble.raised.push(ErrorKind::Length);
        trouble.lost_a_row = true;
        return Vec::new();
    };
    let cell = |atom: &Atom, item: usize| match atom {
        Atom::List(items) => items[item].clone(),
        _ => atom.clone(),
    };
    (0..count).map(|item| row.iter().map(|atom| cell(atom, item)).collect()).collect()
}
