//! The steps of a typed query.
//!
//! Inside a step, columns go by their field names. A struct with `#[table(rename)]` is projected to
//! those names on the way in, and back on the way out.

use std::marker::PhantomData;
use std::rc::Rc;
use std::sync::Arc;

use super::cell::Present;
use super::expr::Operands;
use super::private::rules::Ordered;
use super::scope::{Columns, Name, Scope};
use crate::plan::{Expr, Relation, Select, SortKey, Step, Take};
use crate::query::{Query, Table};
use crate::runtime::{RayError, error};

/// What `from:` can read.
#[diagnostic::on_unimplemented(
    message = "`rayfall!` cannot read from `{Self}`",
    label = "expected a `Table<Row>` or a `Query<Row>`",
    note = "rows become a table with `.collect()`"
)]
pub trait Source {
    /// Its row type.
    type Row;

    /// A query of all its rows.
    fn to_query(&self) -> Query<Self::Row>;
}

#[diagnostic::do_not_recommend]
impl<S> Source for Table<S> {
    type Row = S;

    fn to_query(&self) -> Query<S> {
        self.query()
    }
}

#[diagnostic::do_not_recommend]
impl<S> Source for Query<S> {
    type Row = S;

    fn to_query(&self) -> Query<S> {
        self.clone()
    }
}

macro_rules! pointers {
    ($($pointer:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Source> Source for $pointer {
            type Row = T::Row;

            fn to_query(&self) -> Query<T::Row> {
                (**self).to_query()
            }
        }
    )*};
}

pointers!(&T, &mut T, Box<T>, Rc<T>, Arc<T>);

/// `from: table`.
pub fn source<T: Source<Row: Scope>>(table: &T) -> Query<<T::Row as Scope>::This> {
    Query::from_relation(table.to_query().relation().clone())
}

/// The columns that a step over `input` can name.
pub fn columns<S: Scope>(_input: &Query<S>) -> S::Cols<(), ()> {
    Columns::ALL
}

/// `(ungroup input)`.
pub fn ungroup<S: Scope>(input: &Query<S>) -> Query<S::Ungrouped> {
    Query::from_relation(input.ungroup().relation().clone())
}

/// A type that `where:` takes.
#[diagnostic::on_unimplemented(
    message = "expected a condition, found `{Self}`",
    label = "`where:` needs `true` or `false` for each row"
)]
pub trait Truth {}

/// The kind of such a type.
pub trait TruthKind {}

impl TruthKind for bool {}

#[diagnostic::do_not_recommend]
impl<T: Present<Kind: TruthKind>> Truth for T {}

/// The plan of a `where:`.
pub fn condition<T: Truth, N>(test: Operands<(T,), N>) -> Expr {
    test.only()
}

/// The plan of a key to group or sort by.
pub fn key<T: Ordered, N>(key: Operands<(T,), N>) -> Expr {
    key.only()
}

/// A number of rows.
#[diagnostic::on_unimplemented(message = "`take:` needs an integer, not `{Self}`")]
pub trait RowCount {
    /// Its value.
    fn widen(&self) -> i128;
}

macro_rules! row_counts {
    ($($integer:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl RowCount for $integer {
            fn widen(&self) -> i128 {
                *self as i128
            }
        }
    )*};
}

row_counts!(i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);

#[diagnostic::do_not_recommend]
impl<T: RowCount> RowCount for &T {
    fn widen(&self) -> i128 {
        (**self).widen()
    }
}

/// A parameter of `take:`.
pub fn row_count<T: RowCount>(count: &T) -> i64 {
    count.widen().try_into().unwrap_or(i64::MAX)
}

/// The clauses of one `select`.
#[derive(Default)]
pub struct Clauses {
    pub(super) select: Select,
    error: Option<RayError>,
}

impl Clauses {
    /// `where:`.
    pub fn filter(&mut self, condition: Expr) {
        self.select.filters.push(condition);
    }

    /// One key of `by:`.
    pub fn by(&mut self, name: &str, key: Expr) {
        self.select.by.push((name.into(), key));
    }

    /// One output.
    pub fn output(&mut self, name: &str, value: Expr) {
        self.select.outputs.push((name.into(), value));
    }

    /// One key of `asc:` or `desc:`.
    pub fn sort(&mut self, key: Expr, descending: bool) {
        self.select.order.push(SortKey::new(key, descending));
    }

    /// `take: count`.
    pub fn take(&mut self, count: i64) {
        self.select.take = Some(Take::signed(count));
    }

    /// `take: [start count]`.
    pub fn take_range(&mut self, start: i64, count: i64) {
        let size = |n: i64| usize::try_from(n).unwrap_or(usize::MAX);
        if start < 0 || count < 0 {
            self.error = Some(error!(Domain, "`take: [{start} {count}]` has a negative number"));
        }
        self.select.take = Some(Take::Range { start: size(start), count: size(count) });
    }

    /// Applies them to `input`, whose columns are `from`. The result has the columns `to`.
    pub(super) fn apply(self, input: &Relation, from: &[Name], to: &[Name]) -> Relation {
        if let Some(error) = self.error {
            return Relation::invalid(error);
        }
        let is_renamed = |names: &[Name]| names.iter().any(|name| name.field != name.column);
        let named = self.select.by.iter().chain(&self.select.outputs).map(|(name, _)| &**name);
        let wanted = to.iter().map(|name| name.field);
        let in_order = match self.select.by.is_empty() && self.select.outputs.is_empty() {
            true => wanted.eq(from.iter().map(|name| name.field)),
            false => !self.select.outputs.is_empty() && wanted.eq(named),
        };
        let mut relation = input.clone();
        if is_renamed(from) {
            relation = project(relation, from, |name| (name.field, name.column));
        }
        relation = relation.then(Step::Select(self.select));
        if is_renamed(to) || !in_order {
            relation = project(relation, to, |name| (name.column, name.field));
        }
        relation
    }
}

fn project(
    input: Relation,
    names: &[Name],
    new_and_old: fn(&Name) -> (&'static str, &'static str),
) -> Relation {
    let outputs = names.iter().map(new_and_old).map(|(new, old)| (new.into(), Expr::name(old)));
    input.then(Step::Select(Select { outputs: outputs.collect(), ..Select::default() }))
}

/// A `select` with no outputs, which keeps its source's type.
pub fn select_rows<S: Scope>(input: &Query<S>, clauses: Clauses) -> Query<S> {
    select(input, clauses, PhantomData)
}

/// A `select` whose keys and outputs are the fields of `R`.
pub fn select<S: Scope, R: Scope>(
    input: &Query<S>,
    clauses: Clauses,
    _row: PhantomData<R>,
) -> Query<R> {
    Query::from_relation(clauses.apply(input.relation(), S::NAMES, R::NAMES))
}
